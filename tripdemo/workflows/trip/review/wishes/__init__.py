"""Checks each wish against what was planned, without asking the planner whether it was kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.reader import destination_of
from tripdemo.workflows.trip.request.wishes import Wish, Wishes, WishResult
from tripdemo.workflows.trip.request.wording import in_words
from tripdemo.workflows.trip.review.wishes import driving, places, plan_checks, tastes
from tripdemo.workflows.trip.review.wishes.planned import Finding, Planned
from tripdemo.world import Route, RouteDay

if TYPE_CHECKING:
    from tripdemo.workflows.trip.plan import TripPlan

__all__ = ["Finding", "check_plan", "check_route"]

_OF_THE_ROUTE = places.CHECKS | driving.CHECKS
# The planner's name for each kind of wish, under which it says what stood in the way.
_OBSTACLES = {
    "place": ("must_see", "skip"), "drive": ("drive", "road"), "start": ("start",), "finish": ("finish",),
    "stay": ("stay", "no_night"), "stay_each": ("nights_each",), "half_way": ("half_way",),
    "drive_minutes": ("limit",), "drive_km": ("limit",), "flight": ("last_day",),
}  # fmt: skip


def check_route(request: TripRequest, wishes: Wishes, route: Route) -> list[Finding]:
    """One finding for each standing wish that a route alone can keep or break."""
    planned = Planned(request, wishes, destination_of(request, wishes), route.days)
    standing = [wish for wish in wishes.items if not wish.replaced_by]
    found = [_OF_THE_ROUTE[wish.kind](wish, planned) for wish in standing if wish.kind in _OF_THE_ROUTE]
    found += [tastes.interest(wish, planned) for wish in standing if tastes.is_up_to_the_route(wish, planned)]
    return [_with_reason(finding, route) for finding in found]


def check_plan(request: TripRequest, wishes: Wishes, route: Route, plan: TripPlan) -> tuple[WishResult, ...]:
    """One result for each wish and for each clause that was not understood, in the order of the text."""
    days = tuple(
        RouteDay(
            day=day.day,
            stops=day.stops,
            legs=day.legs,
            overnight=day.overnight_stop,
            km=day.drive_km,
            minutes=day.drive_minutes,
        )
        for day in plan.itinerary
    )
    texts = tuple(day.description for day in plan.itinerary)
    planned = Planned(request, wishes, destination_of(request, wishes), days, texts)
    results = [_result(_with_reason(_check(wish, planned, plan), route)) for wish in wishes.items]
    doubts = dict(wishes.doubts)
    results += [
        WishResult(
            said=said, understood_as="", status="not_understood", why=doubts.get(said, "Not planned for.")
        )
        for said in wishes.not_understood
    ]
    typed = f"{request.destination} {request.preferences}"
    return tuple(sorted(dict.fromkeys(results), key=lambda result: typed.find(result.said)))


def _check(wish: Wish, planned: Planned, plan: TripPlan) -> Finding:
    if wish.replaced_by:
        return Finding(wish, False, f"It gave way to your later “{wish.replaced_by}”.")
    if check := (_OF_THE_ROUTE | tastes.CHECKS).get(wish.kind):
        return check(wish, planned)
    return Finding(wish, *plan_checks.CHECKS[wish.kind](wish, planned, plan))


def _with_reason(finding: Finding, route: Route) -> Finding:
    """Only the planner knows why it fell short, so its reason is quoted after the verdict."""
    wish = finding.wish
    reasons = (
        unmet.why
        for unmet in route.unmet
        if unmet.kind in _OBSTACLES.get(wish.kind, ()) and (not wish.name or unmet.name == wish.name)
    )
    reason = "" if finding.kept or wish.replaced_by else next(reasons, "")
    return finding._replace(why=f"{finding.why} {reason}".strip())


def _result(finding: Finding) -> WishResult:
    wish = finding.wish
    return WishResult(
        said=wish.said,
        understood_as=in_words(wish),
        status="kept" if finding.kept else "not_kept",
        why=finding.why,
    )
