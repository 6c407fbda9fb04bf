"""A gate's cases as an experiment of the shared evaluator, with a set-up for each way."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from tripdemo.errors import ModelFailed
from tripdemo.evals import cases as rows
from tripdemo.evals.bench import Bench
from tripdemo.evals.experiment import Design, Subject
from tripdemo.evals.gates.cases import Case
from tripdemo.evals.gates.stand_ins import AlwaysYes, remembering
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.gates.tally import Scored
from tripdemo.evals.planning import Plan
from tripdemo.evals.rows import Row
from tripdemo.evals.setups import Setup
from tripdemo.evals.trials import Trial
from tripdemo.flow import Agent, Result, ToolCall, Workflow
from tripdemo.gate import Review
from tripdemo.gate.policy import UNAVAILABLE
from tripdemo.models import Engine
from tripdemo.words import listed


async def without_a_model(cases: Sequence[Case], gated: Gated) -> list[Scored]:
    async def assess(call: ToolCall) -> Review:
        return await gated.asking(partial(AlwaysYes, call=call)).assess(call)

    reviews = {case.id: await assess(case.request) for case in cases}
    return [
        Scored(id=key, way=gated.way, **_scores(review)) for key, review in reviews.items() if review.scores
    ]


def plan_for(path: Path, cases: Sequence[Case], ways: Sequence[Gated], engine: Engine | None) -> Plan:
    gated = {each.way: each.asking(remembering) for each in ways}
    model = listed(dict.fromkeys(gate.model.name for gate in ways[0].gates.values()))

    def workflow(case: rows.Case, setup: Setup) -> Workflow:
        async def gate(request: ToolCall) -> Review:
            review = await gated[setup.name].assess(request)
            if review.reason == UNAVAILABLE:
                raise ModelFailed(review.explanation, reason="no_answer")
            return review

        return Workflow(Agent("gate", gate, actor=model), inputs="request")

    async def measure(case: rows.Case, result: Result) -> tuple[float, dict[str, Any]]:
        return float(result.output.allowed == case.columns["allowEligible"]), _scores(result.output)

    subjects = [
        rows.Case(
            case.id,
            rows.title_of(case.request.user_request),
            {"request": case.request},
            Row(case.id, {}),
            {"allowEligible": case.allow_eligible},
        )
        for case in cases
    ]
    setups = [Setup(way, way.title()) for way in gated]
    design = Design(
        tripdemo_experiment=1,
        workflow="gate",
        source=path.name,
        fingerprint=model,
        setups={setup.name: setup.label for setup in setups},
        cases=tuple(Subject(key=case.key, title=case.title, where=case.key) for case in subjects),
        scorer="the labels",
        notes=(f"The model is {model}. Quality is 1 where a call was rightly allowed or held back.",),
    )
    return Plan(design, subjects, setups, Bench(workflow, measure), engine)


def scored_in(trial: Trial) -> Scored | None:
    """None for a case that code refused, or on which the model failed."""
    line = {"id": trial.case, "way": trial.setup, "seconds": round(trial.seconds, 3), **trial.measures}
    return Scored.model_validate(line) if trial.measures else None


def _scores(review: Review) -> dict[str, Any]:
    if review.scores is None:
        return {}
    return review.scores.model_dump(exclude={"intent_margin"}) | review.model_dump(
        include={"findings", "model"}
    )
