"""The six set-ups of the car's review that `tripdemo eval` compares."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tripdemo.errors import InvalidRequest
from tripdemo.evals.cases import Case, Sheet, cases_in, names_in
from tripdemo.evals.experiment import Design, Subject
from tripdemo.evals.planning import Plan, Source, line_of
from tripdemo.evals.setups import Setup
from tripdemo.evals.trials import Bench
from tripdemo.flow import Escalation, Result, Workflow
from tripdemo.models import Engine
from tripdemo.workflows.trip.entry import ENTRY
from tripdemo.workflows.trip.measuring.scoring import score
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.workflow import build

TRIPS = Path(__file__).with_name("trips.jsonl")
_METHOD = (
    "Quality, from 1 to 10, is the mean of the comfort, cost and fuel scores that rules give the final car, "
    "even one that failed its review. Where those rules are the judges too, the panel marks its own work."
)


class Review(NamedTuple):
    label: str
    judges: tuple[str, ...] | None = None  # None is the request's own panel
    when_high: bool = True  # whether the enhanced model revises after a score above `escalateAbove`
    when_low: bool = False


SETUPS = {
    "no-loop": Review("No loop", judges=()),
    "one-judge": Review("One judge (comfort)", judges=("comfort",)),
    "panel": Review("Panel, escalate high"),
    "low": Review("Panel, escalate low", when_high=False, when_low=True),
    "base": Review("Panel, always base", when_high=False),
    "enhanced": Review("Panel, always enhanced", when_low=True),
}


def key_of(request: TripRequest) -> str:
    return request.model_dump_json(exclude_defaults=True)


def name_of(engine: Engine) -> str:
    models = [model.name for model in (engine.base, engine.enhanced) if model]
    return f"{engine.name} ({' and '.join(models)})" if models else engine.name


def plan_for(engine: Engine, path: Path, names: Sequence[str], limit: int | None) -> Plan:
    """A trip that is given twice counts once."""
    wanted = {name.strip().lower() for name in names} or set(SETUPS)
    if not wanted <= set(SETUPS):
        raise InvalidRequest(f"--setup is one of {', '.join(SETUPS)}.")
    parameters = Source.of_entry(ENTRY, engine).parameters
    rows = cases_in(Sheet(path, names_in(parameters), "trips"), parameters, {})
    trips = {key_of(case.inputs["request"]): case for case in rows}
    cases = [
        replace(case, key=key, title=ENTRY.title(case.inputs["request"])) for key, case in trips.items()
    ][:limit]
    setups = [Setup(name, review.label) for name, review in SETUPS.items() if name in wanted]

    async def workflow(case: Case, setup: Setup) -> Workflow:
        request, review = case.inputs["request"], SETUPS[setup.name]
        mark = request.options.escalate_above
        rule = Escalation(
            review.label, lambda score: review.when_high if score > mark else review.when_low, mark
        )
        return build(request, engine, at_limit="best", judges=review.judges, escalation=rule)

    async def measure(case: Case, result: Result) -> tuple[float, dict[str, Any]]:
        measures = score(case.inputs["request"], result.output, result.scope, result.events)
        return measures.pop("quality"), measures

    design = Design(
        tripdemo_experiment=1,
        workflow=ENTRY.name,
        source=path.name,
        fingerprint=name_of(engine),
        setups={setup.name: setup.label for setup in setups},
        cases=tuple(Subject(key=case.key, title=case.title, where=line_of(case)) for case in cases),
        scorer="the rules for cars",
        notes=(f"The engine is {name_of(engine)}.", _METHOD),
    )
    return Plan(design, cases, setups, Bench(workflow, measure, loop="vehicleReviewLoop"), engine)
