"""Checks each wish against what was planned, without asking the planner whether it was kept."""

from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.checks import driving, places, plan_checks, tastes, timing
from tripdemo.workflows.trip.wishes.checks.planned import Finding, Planned
from tripdemo.workflows.trip.wishes.corrections import question_for
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.vocabulary import AT_A_PLACE, Wish, Wishes, WishResult
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world import Route
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.landmarks import is_shut
from tripdemo.world.names.near_trip import locate

__all__ = ["Finding", "check_plan", "check_route"]

_OF_THE_ROUTE = places.CHECKS | driving.CHECKS | timing.CHECKS
GAVE_WAY, GAVE_WAY_TO_A_FIELD = "It gave way to your later", "A field says"


def check_route(request: TripRequest, wishes: Wishes, route: Route) -> list[Finding]:
    """One finding for each wish that a route alone can keep or break, and is to blame for."""
    planned = Planned(
        request, wishes, destination_of(request, wishes), with_things(request, wishes, route).days
    )
    required = [wish for wish in wishes.standing if not wish.optional and _can_be_kept(wish, planned)]
    found = [_OF_THE_ROUTE[wish.kind](wish, planned) for wish in required if wish.kind in _OF_THE_ROUTE]
    found += [tastes.interest(wish, planned) for wish in required if tastes.is_up_to_the_route(wish, planned)]
    return [_with_reason(finding, route) for finding in found]


def _can_be_kept(wish: Wish, planned: Planned) -> bool:
    """No route is to blame for a place that is unknown, or closed."""
    if wish.kind not in AT_A_PLACE or not wish.name:
        return True
    if (spot := planned.spot(wish.name)) is None:
        return False
    area = locate(wish.name, [area_for(key) for key in planned.near.keys])
    month = planned.request.first_day.month
    closed = area and area.place and not area.place.is_open(month)
    return not wish.wanted or not (closed or is_shut(spot.name, month))


def check_plan(request: TripRequest, wishes: Wishes, route: Route, plan: TripPlan) -> tuple[WishResult, ...]:
    """One result for each wish and for each clause that was not understood, in the order of the text."""
    days = tuple(day.as_driven() for day in plan.itinerary)
    texts = tuple(day.description for day in plan.itinerary)
    planned = Planned(request, wishes, destination_of(request, wishes), days, texts)
    given = {wish.said for wish in wishes.standing if wish.from_field}
    shown = [wish for wish in wishes.items if not (wish.replaced_by and in_words(wish) in given)]
    results = [_result(_with_reason(_check(wish, planned, plan), route)) for wish in shown]
    doubts = dict(wishes.doubts)
    results += [
        WishResult(
            said=said, understood_as="", status="not_understood", why=doubts.get(said, "Not planned for.")
        )
        for said in wishes.not_understood
    ]
    results += [
        WishResult(said=wish.said, understood_as="", status="not_understood", why=question_for(wish))
        for wish in wishes.unsure
    ]
    typed = f"{request.destination} {request.preferences}"
    return tuple(sorted(dict.fromkeys(results), key=lambda result: typed.find(result.said)))


def _check(wish: Wish, planned: Planned, plan: TripPlan) -> Finding:
    if wish.replaced_by:
        rival = GAVE_WAY_TO_A_FIELD if wish.from_field else GAVE_WAY
        return Finding(wish, False, f"{rival} “{wish.replaced_by}”.")
    if check := (_OF_THE_ROUTE | tastes.CHECKS).get(wish.kind):
        found = check(wish, planned)
    else:
        found = Finding(wish, *plan_checks.CHECKS[wish.kind](wish, planned, plan))
    if found.kept and wish.unchecked:
        return Finding(wish, False, f"{found.why} But the plan cannot vouch for “{wish.unchecked}”.")
    return found


def _with_reason(finding: Finding, route: Route) -> Finding:
    """Only the planner knows why it fell short, so its reason is quoted after the verdict."""
    wish = finding.wish
    reasons = (
        unmet.why
        for unmet in route.unmet
        if (unmet.kind, unmet.wanted) == (wish.kind, wish.wanted)
        and wish.name in ("", unmet.name)
        and wish.kind != "interest"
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
