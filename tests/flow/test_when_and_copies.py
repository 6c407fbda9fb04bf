import pytest

from tests.flow.helpers import stored
from tripdemo import flow
from tripdemo.errors import WiringError

DOUBLE = flow.Agent("double", lambda n: 2 * n, output="twice")


def is_small(n):
    return n < 10


@pytest.mark.parametrize(("n", "twice", "notes"), [(2, 4, 0), (20, 0, 1)])
async def test_a_step_runs_only_if_its_condition_holds(n, twice, notes):
    end = flow.Agent("end", lambda twice: twice)
    workflow = flow.Workflow(
        flow.Sequence("all", flow.When(is_small, DOUBLE, otherwise={"twice": 0}), end), inputs="n"
    )
    result = await workflow.run({"n": n})
    told = [event.text for event in result.events if event.type == "noted"]
    assert (result.output, told) == (twice, ["double was skipped. It runs only if is small."] * notes)
    assert [(node.id, node.condition) for node in workflow.topology.children] == [
        ("all/double", "is small"),
        ("all/end", None),
    ]


def test_a_later_step_cannot_count_on_what_may_be_skipped():
    root = flow.Sequence("all", flow.When(is_small, DOUBLE), flow.Agent("end", lambda twice: twice))
    with pytest.raises(WiringError, match="end reads 'twice'"):
        flow.Workflow(root, inputs="n")
    with pytest.raises(WiringError, match="reads 'other'"):
        flow.Workflow(flow.When(lambda other: True, DOUBLE), inputs="n")


async def test_it_serves_as_the_root_and_in_a_map():
    assert (await flow.Workflow(flow.When(is_small, DOUBLE), inputs="n").run({"n": 20})).output is None
    each = flow.Map("each", flow.When(is_small, DOUBLE), over="all", item="n")
    assert (await flow.Workflow(each, inputs="all").run({"all": [1, 20]})).output == [2, None]


async def test_a_question_under_a_condition_is_answered_and_a_skip_is_told_once():
    steps = (
        flow.When(lambda n: n > 99, DOUBLE),
        flow.When(is_small, flow.Ask("ok", "Go on with {n}?", reply=bool)),
    )
    workflow = flow.Workflow(flow.Sequence("all", *steps), inputs="n")
    done = await workflow.resume(stored((await workflow.run({"n": 1})).events), True)
    assert (done.output, sum(event.type == "noted" for event in done.events)) == (True, 1)


async def test_a_changed_copy_leaves_the_original_alone():
    judge = flow.Vote("panel", flow.Agent("low", lambda n: n), flow.Agent("high", lambda n: 10))
    loop = flow.Loop(
        "up", judge, flow.Agent("add", lambda n: n + 1, output="n"), until=flow.score_at_least(6)
    )
    workflow = flow.Workflow(flow.When(is_small, loop), inputs={"n": int})

    def stricter(step):
        if step is loop:
            return loop.replace(max_revisions=9)
        return judge.replace(strategy=flow.lowest) if step is judge else step

    copy = workflow.rewired(stricter)
    assert [(await each.run({"n": 0})).output for each in (workflow, copy)] == [2, 6]
    assert ("after 9 revisions" in copy.topology.rule, copy.topology.children[0].rule) == (True, "lowest")
    with pytest.raises(WiringError, match="quorum"):
        judge.replace(quorum=3)
    with pytest.raises(WiringError, match="name cannot be replaced"):
        loop.replace(name="other")
