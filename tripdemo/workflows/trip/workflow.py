"""The trip workflow, wired as it is drawn."""

from collections.abc import Sequence as Names
from functools import partial
from typing import Literal

from tripdemo.flow import (
    Ask,
    Escalation,
    Loop,
    Parallel,
    Sequence,
    Step,
    Vote,
    When,
    Workflow,
    score_above,
    score_at_least,
)
from tripdemo.flow.loop import ExitRule
from tripdemo.models import Engine
from tripdemo.settings import load_settings
from tripdemo.workflows.trip import agents
from tripdemo.workflows.trip.casts.hosted import HostedCast
from tripdemo.workflows.trip.casts.local import LocalCast
from tripdemo.workflows.trip.casts.rules import Cast
from tripdemo.workflows.trip.plan import Vehicle
from tripdemo.workflows.trip.planning import Planning
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.result import finished_plan
from tripdemo.workflows.trip.review.car import agents as car
from tripdemo.workflows.trip.review.car.notes import Approval
from tripdemo.workflows.trip.review.car.panel import Panel, panel_for
from tripdemo.workflows.trip.review.route import agents as route
from tripdemo.workflows.trip.review.route import panel as route_panel
from tripdemo.workflows.trip.wishes.reader import wish_reader

AtLimit = Literal["fail", "best"]
_MOST_REJECTIONS = 10


def build(
    request: TripRequest,
    engine: Engine,
    *,
    at_limit: AtLimit = "fail",
    judges: Names[str] | None = None,
    escalation: Escalation | None = None,
) -> Workflow:
    """Run it as `await workflow.run({"request": request})`; its output is a TripPlan.

    With `at_limit="best"`, a car that did not pass is priced anyway. `judges` and `escalation` override the
    request's options for the car, for comparisons; with no judges there is no loop on the car.
    """
    options, cast, planning = request.options, cast_for(engine), Planning(load_settings().router_url)
    panel = panel_for(request, judges)
    escalation = escalation or score_above(options.escalate_above)

    steps: list[Step] = [
        wish_reader(engine),
        *([] if cast.actor("route") == "rules" else [agents.drive_check(planning)]),
        Parallel("research", car.vehicle_advisor(cast), agents.route_planner(cast, planning, request)),
    ]
    if options.route_review:
        steps.append(_route_review(request, cast, planning))
    car_review = [_car_review(request, cast, panel, escalation, at_limit)] if panel.weights else []
    steps.append(Parallel("refine", *car_review, agents.itinerary_writer(cast)))
    if options.approve and panel.weights:
        steps.append(_approval(cast, panel))
    plan_trip = Sequence("planTrip", *steps, agents.cost_estimator())

    settings = options.model_dump() | {
        "engine": engine.name,
        "baseModel": cast.actor("base"),
        "enhancedModel": cast.actor("enhanced"),
        "escalateAbove": escalation.threshold,
        "judges": list(panel.weights),
        "atLimit": at_limit,
    }
    return Workflow(
        plan_trip, inputs="request", result=finished_plan, settings=settings, ignoring=["request.options"]
    )


def cast_for(engine: Engine) -> Cast:
    if engine.base is None or engine.enhanced is None:
        return Cast()
    if engine.name != "local":
        return HostedCast(engine.base, engine.enhanced)
    models, settings = {"base": engine.base, "enhanced": engine.enhanced}, load_settings()
    return LocalCast(judge=models[settings.local_judge], advisor=models[settings.local_advisor])


def _route_review(request: TripRequest, cast: Cast, planning: Planning) -> Step:
    judges = route.route_judges(cast)
    return Loop(
        "routeReviewLoop",
        Vote(
            "routeEvaluators",
            *judges,
            strategy=route_panel.halfway_to_lowest,
            scale=(1, 10),
            veto=route_panel.VETOES,
            # A model that cannot answer abstains, and the rules judges decide.
            quorum=len(route_panel.JUDGES) if len(judges) > len(route_panel.JUDGES) else None,
            output="route_evaluation",
        ),
        route.route_reviser(cast, planning),
        until=score_at_least(route_panel.PASS_MARK),
        max_revisions=0 if request.edited_route else route_panel.MOST_REVISIONS,
        gives_up=partial(route.nothing_left_to_try, request),
        at_limit="best",
        outcome="route_outcome",
    )


def _car_review(
    request: TripRequest, cast: Cast, panel: Panel, escalation: Escalation, at_limit: AtLimit
) -> Step:
    review = Loop(
        "vehicleReviewLoop",
        _car_vote(cast, panel),
        car.vehicle_reviser(cast, panel, escalation),
        until=score_at_least(request.options.threshold),
        max_revisions=request.options.max_revisions,
        gives_up=partial(car.is_kept, request),
        at_limit="best" if request.keep else at_limit,  # an edit never takes the plan away
        primary=True,
    )
    return When(_the_car_is_hired, review, otherwise={"evaluation": None})


def _approval(cast: Cast, panel: Panel) -> Step:
    question = (
        "Take the {vehicle.model} ({vehicle.type}, {vehicle.seats} seats, {vehicle.boot_litres} L of boot)? "
        "The panel gave it {evaluation.score:.1f} of 10."
    )
    approval = Loop(
        "approvalLoop",
        Ask("approve", question, reply=Approval, output="approval"),
        Sequence("reconsider", car.note_reviser(cast, panel), _car_vote(cast, panel), output="vehicle"),
        until=ExitRule("the traveller approves", lambda answer: answer.approved),
        max_revisions=_MOST_REJECTIONS,
        outcome="approval_outcome",
    )
    return When(_the_car_is_hired, approval)


def _car_vote(cast: Cast, panel: Panel) -> Step:
    judges = [car.vehicle_judge(cast, name) for name in panel.weights]
    return Vote("vehicleEvaluators", *judges, strategy=panel.strategy, weights=panel.weights, scale=(1, 10))


def _the_car_is_hired(vehicle: Vehicle) -> bool:
    return vehicle.hired
