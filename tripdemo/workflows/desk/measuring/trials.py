"""The gate's cases as an experiment of the shared evaluator, with a set-up for each way."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tripdemo.errors import ModelFailed
from tripdemo.evals import cases as rows
from tripdemo.evals.bench import Bench
from tripdemo.evals.experiment import Design, Subject
from tripdemo.evals.planning import Plan
from tripdemo.evals.rows import Row
from tripdemo.evals.setups import Setup
from tripdemo.evals.trials import Trial
from tripdemo.flow import Agent, Result, ToolCall, Workflow
from tripdemo.gate import Review
from tripdemo.models import Engine
from tripdemo.models.decisions import Answer, DecisionModel, Question, State
from tripdemo.settings import DeskSettings
from tripdemo.workflows.desk.measuring.gate import Case, Scored
from tripdemo.workflows.desk.policies import desk_gate


class AlwaysYes:
    """The baseline: a stand-in that agrees with any call, which shows what code does without a model."""

    name = "always yes"

    def __init__(self, call: ToolCall) -> None:
        self._meant = {"yes", "REFUND" if call.tool_name == "issueRefund" else "ORDER_LOOKUP"}

    async def decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return {
            name: Answer(probabilities={each: float(each in self._meant) for each in question.outcomes})
            for name, question in questions.items()
        }


async def without_a_model(cases: Sequence[Case], settings: DeskSettings) -> list[Scored]:
    reviews = [await desk_gate(AlwaysYes(case.request), settings).assess(case.request) for case in cases]
    return [
        Scored(id=case.id, way=settings.way, **_scores(review))
        for case, review in zip(cases, reviews, strict=True)
        if review.scores
    ]


def plan_for(
    path: Path,
    cases: Sequence[Case],
    ways: Sequence[DeskSettings],
    model: DecisionModel,
    engine: Engine | None,
) -> Plan:
    settings: dict[str, DeskSettings] = {each.way: each for each in ways}

    def workflow(case: rows.Case, setup: Setup) -> Workflow:
        async def gate(request: ToolCall) -> Review:
            review = await desk_gate(model, settings[setup.name]).assess(request)
            if review.rule == 2:
                raise ModelFailed(review.explanation, reason="no_answer")
            return review

        return Workflow(Agent("gate", gate, actor=model.name), inputs="request")

    async def measure(case: rows.Case, result: Result) -> tuple[float, dict[str, Any]]:
        return float(result.output.allowed == case.columns["allowEligible"]), _scores(result.output)

    listed = [
        rows.Case(
            case.id,
            rows.title_of(case.request.user_request),
            {"request": case.request},
            Row(case.id, {}),
            {"allowEligible": case.allow_eligible},
        )
        for case in cases
    ]
    setups = [Setup(way, way.title()) for way in settings]
    design = Design(
        tripdemo_experiment=1,
        workflow="gate",
        source=path.name,
        fingerprint=model.name,
        setups={setup.name: setup.label for setup in setups},
        cases=tuple(Subject(key=case.key, title=case.title, where=case.key) for case in listed),
        scorer="the labels",
        notes=(f"The model is {model.name}. Quality is 1 where a call was rightly allowed or held back.",),
    )
    return Plan(design, listed, setups, Bench(workflow, measure), engine)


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
