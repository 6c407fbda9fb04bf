"""The Plan tab. It is built anew at every live update, so each part is cached by what it shows."""

from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from markupsafe import Markup
from pydantic_core import to_json

from tripdemo.trace import Trace
from tripdemo.views import Panel
from tripdemo.words import duration, euros
from tripdemo.workflows.trip.edits.differences import route_changes, way_of
from tripdemo.workflows.trip.exports.chart import chart_of, colour_of, spot
from tripdemo.workflows.trip.exports.notices import notices_of
from tripdemo.workflows.trip.exports.phrases import last_stop, templates
from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import Day, Heard, TripPlan, Vehicle
from tripdemo.workflows.trip.request.fields import DAYS_OF_NOTICE, TripRequest
from tripdemo.workflows.trip.view.controls import additions, controls_of, other_cars
from tripdemo.workflows.trip.view.draft import Text, draft_of
from tripdemo.workflows.trip.view.map import route_map
from tripdemo.workflows.trip.view.revision import CANDIDATES
from tripdemo.workflows.trip.wishes.corrections import FIELDS, field_of, questions_of, rows_of
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.workflows.trip.writeup.days import overview
from tripdemo.world import Route

_html = templates(
    "tripdemo.workflows.trip.view",
    colour_of=colour_of,
    spot=spot,
    timedelta=timedelta,
    FIELDS=FIELDS,
)
_RUNS = 128  # more than can be going on at once


def plan_panel(trace: Trace) -> Panel:
    """The plan so far. A run that ended early keeps what it had."""
    started, ended = trace.started, trace.ended
    if started is None:
        return Panel("Plan", "", candidates=CANDIDATES)
    draft, request = draft_of(trace), _request(to_json(started.inputs["request"]))
    drive = _drive(to_json(draft.route)) if draft.route else None
    plan = _plan(to_json(ended.output)) if ended and ended.status == "ok" else None
    wishes = Wishes.model_validate(draft.wishes) if draft.wishes else None
    asked_on = date.fromtimestamp(started.epoch_ms / 1000)
    first = plan.itinerary[0].date if plan else request.start_date or asked_on + timedelta(DAYS_OF_NOTICE)

    vehicle = plan.vehicle if plan else Vehicle.model_validate(draft.vehicle) if draft.vehicle else None
    units = Units(plan.currency, plan.miles) if plan else Units()

    editable = _editable(started.run_id, to_json(ended.output)) if plan and ended else None
    if plan:
        days = [(Text(day.title, day.description), day.charge_minutes) for day in plan.itinerary]
    else:
        days = [(text, 0) for text in (*draft.texts, *[Text()] * request.days)]
    cards = [
        _card(drive, number, first, text, charging, units, last_stop(vehicle), editable)
        for number, (text, charging) in enumerate(days[: len(drive.route.days)] if drive else (), 1)
    ]
    html = _render(
        "plan",
        run_id=started.run_id,
        ended=ended,
        request=request,
        first=first,
        units=units,
        notices=notices_of(plan) if plan else None,
        heard=_heard(wishes, plan),
        wishes=wishes,
        rows=rows_of(request, wishes) if wishes else (),
        questions=questions_of(request, wishes) if wishes else (),
        draft=draft,
        vehicle=vehicle,
        drive=drive,
        cards=cards,
        plan=plan,
        changed=_changed(request, drive, plan),
        additions=additions(plan) if plan else (),
        cars=other_cars(request, wishes, plan) if plan and wishes else (),
    )
    return Panel(
        "Plan", str(html), {"map": drive.figure} if drive else {}, CANDIDATES, summary=_summary(plan)
    )


def _changed(request: TripRequest, drive: "_Drive | None", plan: TripPlan | None) -> Sequence[str]:
    """Until the plan is priced, as while a car awaits approval, the route's part of it."""
    if plan or not (drive and request.keep and request.keep.was):
        return plan.changed if plan else ()
    return [*route_changes(request.keep.was.way, way_of(drive.route.days)), *request.keep.said]


def _summary(plan: TripPlan | None) -> dict[str, str]:
    if plan is None:
        return {}
    return {
        "trip cost": euros(plan.costs.total),
        "distance": f"{plan.summary.km:,} km",
        "driving": duration(plan.summary.minutes),
    }


def _heard(wishes: Wishes | None, plan: TripPlan | None) -> Heard:
    """The wishes that have not been checked: those of a run with no plan yet, or of a plan with no check."""
    if plan or wishes is None:
        return plan.preferences if plan and not plan.wishes else Heard()
    others = dict.fromkeys(in_words(wish) for wish in wishes.standing if not field_of(wish))
    return Heard(understood=tuple(others), not_understood=wishes.not_understood)


class _Drive:
    """All that follows from a route alone."""

    def __init__(self, route: Route) -> None:
        chart = chart_of(route.days)
        self.route, self.overview, self.figure = route, overview(route), route_map(chart, route.left_out)
        self.pins = {spot(pin.stop): pin for pin in chart.pins}
        self.map = _render("map", route=route)


@lru_cache(_RUNS)
def _request(json: bytes) -> TripRequest:
    return TripRequest.model_validate_json(json)


@lru_cache(_RUNS)
def _drive(json: bytes) -> _Drive:
    return _Drive(Route.model_validate_json(json))


@lru_cache(_RUNS // 4)
def _plan(json: bytes) -> TripPlan:
    return TripPlan.model_validate_json(json)


class _Editable:
    """A finished plan and its run. It is a key of the cards' cache, by identity."""

    def __init__(self, run_id: str, json: bytes) -> None:
        self.run_id, self.plan = run_id, _plan(json)


_editable = lru_cache(_RUNS // 4)(_Editable)


@lru_cache(_RUNS * 16)
def _card(
    drive: _Drive,
    number: int,
    first: date,
    text: Text,
    charge_minutes: int,
    units: Units,
    end: str,
    editable: _Editable | None,
) -> Markup:
    driven = drive.route.days[number - 1]
    day = Day(
        day=number,
        date=first + timedelta(number - 1),
        title=text.title or " to ".join(dict.fromkeys([driven.stops[0].name, driven.overnight])),
        description=text.description,
        overnight_stop=driven.overnight,
        drive_km=driven.km,
        drive_minutes=driven.minutes,
        charge_minutes=charge_minutes,
        stops=driven.stops,
        legs=driven.legs,
    )
    return _render(
        "day",
        day=day,
        bed=end if number == len(drive.route.days) else "Overnight",
        pins=drive.pins,
        run_id=editable and editable.run_id,
        controls=editable and controls_of(day, editable.plan),
        units=units,
    )


def _render(template: str, **values: Any) -> Markup:
    return Markup(_html(template, **values))
