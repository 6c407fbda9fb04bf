import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support.spans import of_type, outline
from tripdemo.errors import WiringError
from tripdemo.flow import (
    Agent,
    BooleanEvaluation,
    EvaluatorOptimizer,
    Fork,
    ModelAgent,
    NumericEvaluation,
    Parallel,
    Sequence,
    Vote,
    Workflow,
    score_at_least,
)
from tripdemo.testing import ScriptedModel


def start(size: int) -> str:
    return "x"


def long_enough(size: int, text: str) -> BooleanEvaluation:
    return BooleanEvaluation(passed=len(text) >= size, feedback="Longer")


async def grow(size: int, text: str, evaluation) -> str:
    return text + "x"


def growing(**more):
    return EvaluatorOptimizer(**{"generate": start, "evaluate": long_enough, "optimize": grow, **more})


async def test_generate_alone_is_a_plain_task_that_claims_no_verdict():
    result = await EvaluatorOptimizer(generate=str.upper).run("a")
    assert (result.response, result.passed, result.evaluation, result.evaluations) == ("A", None, None, 0)


async def test_five_steps_run_on_the_loop():
    events = []
    steps = growing(name="pad", initialize=int, finalize=lambda size, text: [size, text])
    result = await steps.run("2", listeners=[events.append])
    assert (result.response, result.draft, result.passed, result.evaluations) == ([2, "xx"], "xx", True, 2)
    assert outline(events) == [
        "pad",
        "  initialize",
        "  generate",
        "  padLoop",
        "    evaluate #1",
        "    optimize #1",
        "    evaluate #2",
        "  finalize",
    ]
    assert [event.action for event in of_type(events, "round_decided")] == ["revise", "finish"]


async def test_it_stops_at_three_evaluations_with_a_draft_that_was_judged():
    result = await growing().run(9)
    assert (result.response, result.passed, result.evaluations) == ("xxx", False, 3)


@pytest.mark.parametrize(("size", "passed"), [(1, True), (2, False)])
async def test_an_evaluator_without_an_optimizer_evaluates_once(size, passed):
    events = []
    result = await growing(optimize=None).run(size, listeners=[events.append])
    assert (result.response, result.passed, result.evaluations) == ("x", passed, 1)
    assert outline(events) == ["evaluatorOptimizer", "  generate", "  evaluate"]


@given(scores=st.lists(st.integers(0, 100), min_size=1, max_size=6))
async def test_the_evaluation_returned_is_that_of_the_draft_returned(scores):
    result = await EvaluatorOptimizer(
        generate=lambda _: 0,
        evaluate=lambda _, at: NumericEvaluation(score=scores[at], feedback=str(at)),
        optimize=lambda _, at, evaluation: at + 1,
        max_evaluations=len(scores),
    ).run(None)
    passing = [score for score in scores if score >= 80]
    assert result.evaluation.feedback == str(result.draft)
    assert result.evaluation.score == (passing[0] if passing else max(scores))
    assert result.passed is bool(passing)


async def test_an_evaluation_of_ones_own_needs_a_predicate():
    @dataclass
    class Gap:
        missing: int

    def measure(size, text):
        return Gap(size - len(text))

    result = await growing(evaluate=measure, passes=lambda gap: gap.missing == 0).run(2)
    assert (result.evaluation, result.passed) == (Gap(0), True)
    with pytest.raises(WiringError, match=r"Gap, does not say.*passes="):
        await growing(evaluate=measure).run(2)


@pytest.mark.parametrize("score", [-1, 100.5, float("nan")])
def test_a_numeric_evaluation_is_from_0_to_100(score):
    with pytest.raises(ValidationError):
        NumericEvaluation(score=score)


async def test_every_step_may_be_a_model():
    replies = "brief", "one", {"passed": False, "feedback": "More"}, "two", {"passed": True}, "done"
    model = ScriptedModel(*replies)
    writer = ModelAgent("writer", model, "Do {task}")
    result = await EvaluatorOptimizer(
        initialize=ModelAgent("briefer", model, "Read {request}"),
        generate=writer,
        evaluate=ModelAgent("judge", model, "Judge {draft}", reply=BooleanEvaluation),
        optimize=ModelAgent("editor", model, "{task}: {draft}: {evaluation.feedback}"),
        finalize=ModelAgent("wrapper", model, "Wrap {draft}"),
    ).run("this")
    prompts = ["Read this", "Do brief", "Judge one", "brief: one: More", "Judge two", "Wrap two"]
    assert [request.text for request in model.requests] == prompts
    assert (result.response, result.draft, result.passed) == ("done", "two", True)
    assert writer.output == "writer"


async def test_a_vote_may_be_the_evaluator():
    panel = Vote("panel", Agent("length", lambda draft: len(draft)), Agent("kind", lambda: 3))
    result = await growing(evaluate=panel, passes=score_at_least(2.5)).run(0)
    assert (result.response, result.evaluation.score) == ("xx", 2.5)


async def test_two_nest_side_by_side_and_leave_only_their_results():
    both = Parallel("both", growing(name="left", input="a"), growing(name="right", input="b"))
    join = Agent("join", lambda left, right, draft: (left.response, right.passed, draft))
    workflow = Workflow(Sequence("all", both, join), inputs=["a", "b", "draft"])
    result = await workflow.run({"a": 2, "b": 9, "draft": "mine"})
    assert result.output == ("xx", False, "mine")
    assert set(result.scope) == {"a", "b", "draft", "left", "right", "join"}


async def test_a_fork_reuses_earlier_rounds_and_their_types():
    first = await Workflow(growing(), inputs=["request"]).run({"request": 5})
    longer = growing(max_evaluations=5)
    second = await Workflow(longer, inputs=["request"]).run({"request": 5}, fork=Fork(first.events, 3))
    assert (second.output.response, second.output.passed) == ("xxxxx", True)
    assert sum("reused" in line for line in outline(second.events)) == 5
    assert longer.restore(second.events[-1].output) == second.output


async def never(evaluation):
    return False


@pytest.mark.parametrize(
    ("mistake", "said"),
    [
        ({"generate": None}, "needs a generate step"),
        ({"evaluate": None}, "needs an evaluate step"),
        ({"max_evaluations": 0}, "1 or more"),
        ({"passes": never}, "plain function"),
        ({"evaluate": lambda text: True}, r"must take \(task, draft\)"),
        ({"optimize": "gpt-4o"}, "not a function or a step"),
        ({"evaluate": Vote("panel", Agent("a", lambda: 1), output="tally")}, "must write 'evaluation'"),
        ({"generate": Agent("writer", lambda topic: topic)}, "reads 'topic'"),
    ],
)
def test_mistakes_are_named_before_anything_runs(mistake, said):
    with pytest.raises(WiringError, match=said):
        Workflow(growing(**mistake), inputs=["request"])


def test_its_five_types_are_inferred_and_enforced():
    usage = Path(__file__).with_name("typing") / "evaluator_optimizer_usage.py"
    command = [sys.executable, "-m", "mypy", "--strict", usage]
    checked = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])
    assert checked.returncode == 0, checked.stdout
