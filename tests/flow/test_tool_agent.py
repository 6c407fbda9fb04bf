import asyncio

import pytest

from tests.flow.helpers import caller, stored
from tripdemo import flow
from tripdemo.errors import ModelFailed
from tripdemo.trace import Record, Trace


class Verdict(Record):
    allowed: bool
    needs_review: bool
    reason: str = "It is a lot."


class Limit:
    def __init__(self):
        self.seen = []

    async def assess(self, call):
        self.seen.append((call.user_request, call.arguments))
        return Verdict(allowed=call.arguments["cents"] < 10, needs_review=call.arguments["cents"] < 100)


def clerk(model, paid, limit=None, **options):
    async def pay(cents: int) -> str:
        paid.append(cents)
        return f"paid {cents}"

    tool = flow.Tool(pay, guardrails=[limit or Limit()])
    agent = flow.ToolAgent("clerk", model, "Help: {words}", tools=[tool], user_request="{words}", **options)
    return flow.Workflow(agent, inputs="words")


def told(model):
    return [message["content"] for message in model.requests[-1].messages if message["role"] == "tool"]


async def test_the_calls_of_one_turn_run_at_once():
    both = asyncio.Barrier(2)

    async def meet(name: str):
        await both.wait()
        return {"met": name}

    model = caller([("meet", {"name": "a"}), ("meet", {"name": "b"})], "Done.")
    assert (await flow.Workflow(flow.ToolAgent("host", model, "Go", tools=[meet])).run()).output == "Done."
    assert [(m["tool_call_id"], m["content"]) for m in model.requests[1].messages[2:]] == [
        ("call_1", '{"met": "a"}'),
        ("call_2", '{"met": "b"}'),
    ]


async def test_bad_and_blocked_calls_go_back_to_the_model_and_a_guardrail_sees_only_valid_ones():
    calls = [
        ("pay", "{"),
        ("buy", {}),
        ("pay", {"cents": "x"}),
        ("pay", {"cents": 500}),
        ("pay", {"cents": "5"}),
    ]
    model, paid, limit = caller(calls, "Done."), [], Limit()
    await clerk(model, paid, limit).run({"words": "Pay"})
    expected = ["one JSON object", "no tool 'buy'", "cents: Input should be", "was not run", "paid 5"]
    assert all(part in text for part, text in zip(expected, told(model), strict=True))
    assert (paid, limit.seen) == ([5], [("Pay", {"cents": 500}), ("Pay", {"cents": 5})])


async def test_the_turn_limit_holds():
    model, paid = caller([("pay", {"cents": 1})]), []
    with pytest.raises(ModelFailed, match="after 3 turns"):
        await clerk(model, paid, max_turns=3).run({"words": "Pay"})
    assert (len(model.requests), paid) == (3, [1, 1])


@pytest.mark.parametrize(
    ("answer", "expected", "text"), [(True, [5, 50], "paid 50"), (False, [5], "declined")]
)
async def test_a_call_that_needs_review_waits_and_nothing_is_done_twice(answer, expected, text):
    model, paid, limit = caller([("pay", {"cents": 50}), ("pay", {"cents": 5})], "Done."), [], Limit()
    waiting = await clerk(model, paid, limit).run({"words": "Pay"})
    assert (waiting.question.text, paid) == ("Run pay(cents=50)? It is a lot.", [5])
    done = await clerk(model, paid, limit).resume(stored(waiting.events), answer=answer)
    assert (done.output, paid, len(model.requests), len(limit.seen)) == ("Done.", expected, 2, 2)
    assert text in told(model)[0]


async def test_no_cut_repeats_a_payment_unasked():
    model = caller([("pay", {"cents": 1}), ("pay", {"cents": 1})], [("pay", {"cents": 1})], "Done.")
    events = (await clerk(model, []).run({"words": "Pay"})).events
    for end in range(1, len(events)):
        paid, before = [], stored(events[:end])
        result = await clerk(model, paid).resume(before)
        while result.status == "waiting":
            result = await clerk(model, paid).resume(result.events, answer=False)
        begun = sum(event.type == "effect_marked" for event in before)
        assert (result.output, begun + len(paid)) == ("Done.", 3)
        assert sum(span.started.kind == "tool" for span in Trace(result.events).walk()) == 3
