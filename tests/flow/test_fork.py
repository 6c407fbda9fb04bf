import asyncio
import re

import numpy as np
import pytest

from tests.flow.helpers import echo, stored
from tests.support.spans import of_type
from tripdemo import flow
from tripdemo.errors import InvalidRequest
from tripdemo.trace import Trace
from tripdemo.views import compare


def counting(key, goal, **options):
    judge = flow.Agent(f"{key}_judge", lambda **values: min(10, values[key]), inputs=[key])
    reviser = flow.Agent("add", lambda **values: values[key] + 1, inputs=[key], output=key)
    until = flow.score_at_least(goal)
    return flow.Loop(
        f"{key}_loop", judge, reviser, until=until, max_revisions=9, outcome=f"{key}_", **options
    )


def ran(result):
    spans = Trace(result.events).walk()
    return [span.started.path for span in spans if span.started.kind == "agent" and not span.started.reused]


def writing(model):
    steps = flow.ModelAgent("first", model, "A {topic}"), flow.ModelAgent("second", model, "B {first}")
    return flow.Workflow(flow.Sequence("all", *steps, flow.Ask("ok", "{second}?")), inputs="topic")


class EachWord(flow.Planner):
    async def plan(self, stage):
        runs = [stage.branch(self.steps[0], given={"title": word}) for word in stage.scope["title"].split()]
        stage.write("sizes", [written["size"] for written in await asyncio.gather(*runs)])


async def test_a_step_that_ran_many_times_gives_each_input_its_own_output():
    each = EachWord("each", flow.Agent("size", lambda title: len(title)), inputs=("title",), output="sizes")
    workflow = flow.Workflow(flow.Sequence("all", each, counting("a", 2)), inputs=["title", "a"])
    first = await workflow.run({"title": "a bb ccc", "a": 0})
    fork = await workflow.run({"title": "ccc dddd a", "a": 0}, fork=flow.Fork(first.events, 3))
    assert fork.scope["sizes"] == [3, 4, 1] and ran(fork) == ["all/each/size", "all/a_loop#3/a_judge"]
    second = [span.id for span in Trace(first.events).walk() if span.name == "size"][1]
    edited = await workflow.run(
        {"title": "a bb ccc", "a": 0}, fork=flow.Fork(first.events, step=second, output=9)
    )
    assert edited.scope["sizes"] == [1, 9, 3]


async def test_with_other_inputs_no_round_is_history():
    workflow = flow.Workflow(counting("a", 3), inputs="a")
    first = await workflow.run({"a": 0})
    assert (await workflow.run({"a": 7}, fork=flow.Fork(first.events, 3))).output == 7


@pytest.mark.parametrize("how", [{"loop": "b_loop"}, {}])
async def test_a_fork_starts_in_the_named_or_primary_loop(how):
    steps = flow.Sequence("all", counting("a", 1), counting("b", 2, primary=not how))
    workflow, inputs = flow.Workflow(steps, inputs=["a", "b"]), {"a": 0, "b": 0}
    fork = await workflow.run(
        inputs, fork=flow.Fork((await workflow.run(inputs)).events, 2, candidate=5, **how)
    )
    assert (fork.scope["a"], fork.scope["b"], ran(fork)) == (1, 5, ["all/b_loop#2/b_judge"])


async def test_a_fork_in_one_item_of_a_map_leaves_the_others():
    workflow = flow.Workflow(flow.Map("each", counting("a", 2), over="all", item="a"), inputs="all")
    first = await workflow.run({"all": [0, 0, 0]})
    fork = await workflow.run(
        {"all": [0, 0, 0]}, fork=flow.Fork(first.events, 2, candidate=8, loop="each[1]/a_loop")
    )
    assert (fork.output, ran(fork)) == ([2, 8, 2], ["each[1]/a_loop#2/a_judge"])


@pytest.mark.parametrize(
    ("change", "question"),
    [
        ({"output": "mine"}, "mine?"),
        ({"prompt": "C {topic} {first}"}, "echo: C x echo: A x?"),
        ({"model": echo("other")}, "other: B echo: A x?"),
    ],
)
async def test_a_step_is_edited_and_the_edit_outlasts_a_resume(change, question):
    model = echo()
    first = await writing(model).run({"topic": "x"})
    fork = await writing(model).run(
        {"topic": "x"}, fork=flow.Fork(stored(first.events), step="second", **change)
    )
    assert fork.question.text == question
    assert [event.name for event in of_type(fork.events, "span_started") if event.edited] == ["second"]
    again = await writing(model).resume(
        stored(fork.events[:2]), origin=first.events, model=change.get("model")
    )
    assert again.question.text == question and [request.text for request in model.requests].count("A x") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"step": "third"}, "No step 'third'"),
        ({"step": "ok", "prompt": "Hi"}, "asked no model"),
        ({"step": "second", "output": [1]}, "new output does not fit"),
        ({"step": "second", "prompt": "{"}, "a brace"),
        ({"step": "second", "prompt": "{nothing}"}, "cannot read"),
        ({"step": "second", "prompt": "{first.__class__}"}, "cannot read"),
    ],
)
async def test_an_edit_that_cannot_be_is_refused(change, message):
    first = await writing(echo()).run({"topic": "x"})
    with pytest.raises(InvalidRequest, match=message):
        await writing(echo()).run({"topic": "x"}, fork=flow.Fork(first.events, **change))


async def test_a_run_of_the_first_format_forks():
    workflow = flow.Workflow(counting("a", 3), inputs="a")
    bare = {"path": None, "input_hash": None}
    started, *rest = (await workflow.run({"a": 0})).events
    rest = [e.model_copy(update=bare) if e.type == "span_started" else e for e in rest]
    events = stored([started.model_copy(update={"format_version": 1}), *rest])
    assert stored(events) == events
    assert ran(await workflow.run({"a": 0}, fork=flow.Fork(events, 4))) == ["a_loop#4/a_judge"]
    assert len(ran(await workflow.run({"a": 1}, fork=flow.Fork(events, 4)))) == 5


async def test_an_input_that_was_recorded_only_in_part_is_not_trusted():
    total = flow.Agent("a", lambda array: int(array.sum()))
    workflow, other = (
        flow.Workflow(flow.Sequence("all", total, counting("a", 0)), inputs="array"),
        np.zeros(5000),
    )
    first = await workflow.run({"array": other.copy()})
    other[2500] = 4
    assert (await workflow.run({"array": other}, fork=flow.Fork(first.events, 1))).output == 4


async def test_a_fork_of_a_fork_keeps_the_edits_and_compare_shows_them():
    workflow, other, inputs = writing(echo()), echo("other"), {"topic": "x"}
    runs = [await workflow.run(inputs)]
    for change in (
        {"step": "second", "prompt": "C {first}"},
        {"step": "second", "model": other},
        {"step": "first", "prompt": "D {topic}"},
    ):
        runs.append(await workflow.run(inputs, fork=flow.Fork(stored(runs[-1].events), **change)))
    assert [run.question.text for run in runs[2:]] == ["other: C echo: A x?", "other: C echo: D x?"]
    edits = compare(*(Trace(run.events) for run in runs[2:]))["panel"]["html"].partition("Edits")[2]
    rows = re.findall(r'<tr( class="td-differs")?><th scope="row">(\w+ › \w+)', edits)[:3]
    assert {name: bool(differs) for differs, name in rows} == {
        "second › prompt": False,
        "second › model": False,
        "first › prompt": True,
    }

    elsewhere, events = writing(echo()), runs[-1].events
    with pytest.raises(InvalidRequest, match="changed a step's model to other"):
        await elsewhere.run(inputs, fork=flow.Fork(events, step="first"))
    again = await elsewhere.run(inputs, fork=flow.Fork(events, step="first", models=[other]))
    assert again.question.text == runs[-1].question.text


async def test_an_edited_output_carries_over_for_the_same_inputs_alone():
    vote = flow.Vote("panel", flow.Agent("judge", lambda a: a))
    steps = flow.Agent("a", lambda: 1), vote, flow.Agent("b", lambda a: a), flow.Agent("c", lambda: 0)
    workflow = flow.Workflow(flow.Sequence("all", *steps))
    events = (await workflow.run()).events
    for step, output in (("panel", {"score": 9, "suggestions": "", "votes": []}), ("b", 7), ("c", 1)):
        events = (result := await workflow.run(fork=flow.Fork(events, step=step, output=output))).events
    assert (result.scope["evaluation"].score, result.scope["b"]) == (9, 7)
    same, other = [await workflow.run(fork=flow.Fork(events, step="a", output=a)) for a in (1, 2)]
    assert (same.scope["b"], other.scope["b"], other.scope["evaluation"].score) == (7, 2, 2)


async def test_a_reused_step_keeps_its_prompt_and_reply_at_no_cost():
    workflow = writing(echo())
    events = (await workflow.run({"topic": "x"})).events
    for _ in range(2):
        events = (await workflow.run({"topic": "x"}, fork=flow.Fork(stored(events), step="second"))).events
    trace = Trace(events)
    [call] = next(span for span in trace.walk() if span.name == "first").children
    assert (call.started.inputs["messages"][0]["content"], call.output) == ("A x", "echo: A x")
    assert (trace.totals().model_calls, trace.reused_steps) == (1, 1)
