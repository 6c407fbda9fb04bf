"""The trip workflow, wired as it is drawn."""

from __future__ import annotations

from collections.abc import Sequence as Names
from typing import TYPE_CHECKING, Literal

from tripdemo import world
from tripdemo.flow import (
    Escalation,
    Loop,
    Parallel,
    Sequence,
    Step,
    Vote,
    Workflow,
    score_above,
    score_at_least,
)
from tripdemo.settings import load_settings
from tripdemo.workflows.trip import agents
from tripdemo.workflows.trip.casts.cast import Cast
from tripdemo.workflows.trip.casts.hosted import HostedCast
from tripdemo.workflows.trip.casts.local import LocalCast
from tripdemo.workflows.trip.casts.rules import RulesCast
from tripdemo.workflows.trip.party import party_of
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.panel import panel_for
from tripdemo.workflows.trip.writeup.assemble import assemble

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
    destination, cast, options = _drivable(request), _cast_for(engine), request.options
    panel, escalation = panel_for(request, judges), escalation or score_above(options.escalate_above)

    review: list[Step] = []
    if panel.weights:
        voters = [agents.judge(cast, name) for name in panel.weights]
        loop = Loop(
            "vehicleReviewLoop",
            Vote("vehicleEvaluators", *voters, strategy=panel.strategy, weights=panel.weights, scale=(1, 10)),
            agents.vehicle_reviser(cast, panel, escalation),
            until=score_at_least(options.threshold),
            max_revisions=options.max_revisions,
            at_limit=at_limit,
        )
        review.append(loop)
    plan_trip = Sequence(
        "planTrip",
        Parallel("research", agents.vehicle_advisor(cast), agents.route_planner(cast, destination)),
        Parallel("refine", *review, agents.itinerary_writer(cast)),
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
    return Workflow(plan_trip, inputs="request", result=assemble, settings=settings)


def _drivable(request: TripRequest) -> world.Destination:
    """Refuses an unknown place, or a drive that cannot fit, before any model is called."""
    destination, brief = world.resolve(request.destination), party_of(request).brief()
    if destination.one_way or brief.start_at:
        world.plan_route(destination, brief)
    return destination


def _cast_for(engine: Engine) -> Cast:
    if engine.base is None or engine.enhanced is None:
        return RulesCast()
    if engine.name == "local":
        return LocalCast(engine.base, engine.enhanced, load_settings())
    return HostedCast(engine.base, engine.enhanced)
