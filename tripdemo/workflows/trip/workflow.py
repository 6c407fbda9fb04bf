"""The trip workflow, wired as it is drawn."""

from __future__ import annotations

from collections.abc import Sequence as Names
from typing import TYPE_CHECKING, Literal

from tripdemo.flow import (
    Escalation,
    Loop,
    Parallel,
    Scope,
    Sequence,
    Step,
    Vote,
    Workflow,
    score_above,
    score_at_least,
)
from tripdemo.flow.step import Check
from tripdemo.workflows.trip import agents
from tripdemo.workflows.trip.casts.cast import Cast
from tripdemo.workflows.trip.casts.hosted import HostedCast
from tripdemo.workflows.trip.casts.local import LocalCast
from tripdemo.workflows.trip.casts.rules import RulesCast
from tripdemo.workflows.trip.planning import Planning
from tripdemo.workflows.trip.request.brief import brief_for
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.reader import destination_of, read_wishes, reader_name
from tripdemo.workflows.trip.result import finished_plan
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.review.car.panel import panel_for
from tripdemo.world.prices.fleet import find_car

if TYPE_CHECKING:
    from tripdemo.models import Engine


def build(
    request: TripRequest,
    engine: Engine,
    *,
    at_limit: Literal["fail", "best"] = "fail",
    judges: Names[str] | None = None,
    escalation: Escalation | None = None,
) -> Workflow:
    """Run it as `await workflow.run({"request": request})`; its output is a TripPlan.

    With `at_limit="best"`, a car that did not pass is priced anyway. `judges` and `escalation` override the
    request's options, for comparisons; with no judges there is no loop.
    """
    cast, options, planning = _cast_for(engine), request.options, _planning_for(request, engine)
    needs, escalation = (
        car_needs(request, read_wishes(request)),
        escalation or score_above(options.escalate_above),
    )
    panel = panel_for(request, () if needs.wishes.own_car else judges)
    accepted = bool(request.keep and request.keep.accepted and find_car(request.keep.car) in needs.cars)

    car_review: list[Step] = []
    if panel.weights:
        voters = [agents.vehicle_judge(cast, name) for name in panel.weights]
        loop = _HireReview(
            "vehicleReviewLoop",
            Vote("vehicleEvaluators", *voters, strategy=panel.strategy, weights=panel.weights, scale=(1, 10)),
            agents.vehicle_reviser(cast, panel, escalation),
            until=score_at_least(options.threshold),
            max_revisions=0 if accepted else options.max_revisions,
            at_limit="best" if accepted else at_limit,
        )
        car_review.append(loop)
    plan_trip = Sequence(
        "planTrip",
        agents.wish_reader(request, engine),
        Parallel("research", agents.vehicle_advisor(cast, needs), agents.route_planner(cast, planning)),
        Parallel("refine", *car_review, agents.itinerary_writer(cast)),
        agents.cost_estimator(),
    )

    settings = options.model_dump() | {
        "engine": engine.name,
        "baseModel": cast.actor("base"),
        "enhancedModel": cast.actor("enhanced"),
        "escalateAbove": escalation.threshold,
        "judges": list(panel.weights),
        "atLimit": at_limit,
    }
    return Workflow(plan_trip, inputs="request", result=finished_plan, settings=settings)


class _HireReview(Loop):
    """Does not run for the travellers' own car, which a model may only find out about during the run."""

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        return await super().execute(scope, check) if scope["vehicle"].hired else {}


def _planning_for(request: TripRequest, engine: Engine) -> Planning:
    """Refuses an unknown place, or a drive that cannot fit, before any model is called."""
    planning = Planning(destination_of(request))
    brief = brief_for(request, read_wishes(request))
    # A model may yet read a wish, such as longer days, that makes the drive fit.
    settled = reader_name(request, engine) == "rules" or not request.preferences
    if settled and (planning.destination.one_way or brief.start_at or brief.finish_at):
        planning.now(brief)
    return planning


def _cast_for(engine: Engine) -> Cast:
    if engine.base is None or engine.enhanced is None:
        return RulesCast()
    if engine.name == "local":
        return LocalCast()
    return HostedCast(engine.base, engine.enhanced)
