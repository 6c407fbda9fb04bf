import asyncio
import dataclasses
import datetime
import enum
from decimal import Decimal

import pytest
from pydantic import BaseModel

from tests.flow.helpers import cut_after, echo, stored
from tests.support.spans import of_type, outline
from tripdemo import flow
from tripdemo.errors import GuardrailViolation, InvalidRequest, InvalidVote
from tripdemo.flow.replay.memo import once
from tripdemo.trace import Trace


class Note(BaseModel):
    approved: bool
    tags: frozenset[str] = frozenset()


@dataclasses.dataclass
class Point:
    x: int


class Colour(enum.Enum):
    RED = "red"


def approving(value, reply=bool):
    steps = flow.Agent("made", value), flow.Ask("approve", "Publish {title}?", reply=reply, show="made")
    return flow.Workflow(
        flow.Sequence("all", *steps, flow.Agent("both", lambda made, approve: (made, approve))),
        inputs="title",
    )


async def test_a_run_waits_and_goes_on_with_the_answer():
    waiting = await approving(lambda: 1).run({"title": "Rome"})
    assert (waiting.status, waiting.question.text, waiting.output) == ("waiting", "Publish Rome?", None)
    assert outline(waiting.events) == ["all waiting", "  made", "  approve waiting"]
    heard = []
    done = await approving(lambda: 2).resume(stored(waiting.events), answer=False, listeners=[heard.append])
    assert (done.run_id, done.output) == (waiting.run_id, (1, False))
    assert done.events[len(waiting.events) :] == heard
    assert outline(done.events) == ["all", "  made", "  approve", "  both"]


async def test_a_wrong_missing_or_second_answer_is_refused():
    workflow = approving(lambda: 1, Note)
    waiting = await workflow.run({"title": "Rome"})
    with pytest.raises(InvalidRequest, match="approved: Field required"):
        await workflow.resume(waiting.events, answer={})
    with pytest.raises(InvalidRequest, match="waits for an answer to: Publish Rome"):
        await workflow.resume(waiting.events)
    done = await workflow.resume(waiting.events, answer={"approved": True})
    assert done.output == (1, Note(approved=True))
    with pytest.raises(InvalidRequest, match="not waiting"):
        await workflow.resume(done.events, answer={"approved": False})


@pytest.mark.parametrize(
    "value",
    [
        (1, [2, (3,)]),
        {1: Point(2), (2, 3): {Colour.RED}},
        [Note(approved=True, tags={"a", "b"}), datetime.date(2027, 5, 1), Decimal("1.10"), float("inf")],
        flow.Attempt(round=1, candidate=Point(1), evaluation=(1,)),
        b"bytes",
        None,
    ],
    ids=lambda value: type(value).__name__,
)
async def test_a_value_keeps_its_types_without_an_annotation(value):
    waiting = await approving(lambda: value).run({"title": value})
    done = await approving(lambda: 1 / 0).resume(stored(waiting.events), answer=True)
    assert done.output == (value, True) and done.scope["title"] == value


async def test_a_value_that_json_cannot_hold_is_made_again_and_never_passed_on_as_text():
    class Handle:
        pass

    workflow = approving(lambda: Handle())
    waiting = await workflow.run({"title": "Rome"})
    assert isinstance((await workflow.resume(stored(waiting.events), answer=True)).output[0], Handle)
    waiting = await workflow.run({"title": Handle()})
    with pytest.raises(InvalidRequest, match="'title' cannot be made again"):
        await workflow.resume(waiting.events, answer=True)
    assert (await workflow.resume(waiting.events, answer=True, inputs={"title": Handle()})).status == "ok"


async def test_the_branches_beside_a_question_finish_first():
    async def slow():
        await asyncio.sleep(0.01)
        return "paid for"

    both = flow.Parallel("both", flow.Ask("ask", "Well?"), flow.Agent("slow", slow))
    assert outline((await flow.Workflow(both).run()).events) == ["both waiting", "  ask waiting", "  slow"]


async def test_a_failed_step_is_tried_again_without_its_finished_calls():
    model, events, faults = echo(), [], [RuntimeError("once")]

    async def work():
        first = await once("first", lambda: model.write([{"content": "a"}]))
        if faults:
            raise faults.pop()
        return first

    workflow = flow.Workflow(flow.Agent("work", work))
    with pytest.raises(RuntimeError):
        await workflow.run(listeners=[events.append])
    assert events[-1].error.step == "work"
    assert ((await workflow.resume(stored(events))).output, [request.text for request in model.requests]) == (
        "echo: a",
        ["a"],
    )


async def test_answers_that_were_all_rejected_are_asked_for_afresh():
    model, events, strict = echo(), [], [True]
    agent = flow.ModelAgent("a", model, "Hi", guardrails=[lambda text: flow.retry("No.") if strict else None])
    with pytest.raises(GuardrailViolation):
        await flow.Workflow(agent).run(listeners=[events.append])
    strict.clear()
    await flow.Workflow(agent).resume(stored(events))
    assert len(model.requests) == 4


async def test_a_vote_that_failed_asks_only_the_judge_without_a_ballot():
    scores, events = [11, 11, 11, 4, 6], []
    judges = flow.Agent("wild", lambda: scores.pop(0)), flow.Agent("calm", scores.pop, inputs=())
    workflow = flow.Workflow(flow.Vote("panel", *judges))
    with pytest.raises(InvalidVote):
        await workflow.run(listeners=[events.append])
    done = await workflow.resume(stored(events))
    assert done.output.score == 5 and len(of_type(done.events, "vote_cast")) == 2


async def test_a_judge_who_was_late_stays_so():
    calls = []

    async def slow():
        calls.append(1)
        await asyncio.Event().wait()

    async def quick():
        return 8

    vote = flow.Vote("panel", flow.Agent("slow", slow), flow.Agent("quick", quick), quorum=1, timeout=0.01)
    workflow = flow.Workflow(flow.Sequence("all", vote, flow.Ask("ask", "{evaluation.score}?")))
    done = await workflow.resume(stored((await workflow.run()).events), answer="yes")
    forked = await workflow.run(fork=flow.Fork(done.events, step="ask"))
    assert calls == [1] and done.scope["evaluation"].abstained == ("slow",)
    assert [event.cause for event in of_type(forked.events, "abstained")] == ["late"]


@pytest.mark.parametrize("again", [True, False])
async def test_a_side_effect_whose_end_is_missing_is_repeated_only_if_a_person_says_so(again):
    paid, events, saved = [], [], []

    async def save():
        saved.append((events[-1].type, len(paid)))

    async def pay():
        return await flow.Tool(lambda cents: paid.append(cents), name="pay").call({"cents": 5})

    workflow = flow.Workflow(flow.Agent("clerk", pay))
    await workflow.run(listeners=[events.append], checkpoint=save)
    assert saved == [("effect_marked", 0), ("span_ended", 1)]
    await workflow.resume(cut_after(events, lambda event: event.type == "span_ended"))
    killed = cut_after(events, lambda event: event.type == "effect_marked")
    assert (await workflow.run(fork=flow.Fork(killed, step="clerk"))).status == "waiting"
    waiting = await workflow.resume(killed)
    assert "pay(cents=5) was begun before" in waiting.question.text and paid == [5]
    if not again:
        with pytest.raises(flow.ToolDeclined):
            await workflow.resume(waiting.events, answer=False)
        return
    done = await workflow.resume(waiting.events, answer=True)
    assert paid == [5, 5]
    killed_again = cut_after(done.events, lambda e: e.type == "effect_marked" and e.seq > len(killed))
    assert Trace((await workflow.resume(killed_again)).events).question and paid == [5, 5]
