"""Turns a destination and a brief into a route."""

import copy
import itertools
import math
from dataclasses import replace

from tripdemo.errors import InvalidRequest
from tripdemo.world.atlas.backdrop import outlines
from tripdemo.world.days.day import Call, Day, merged
from tripdemo.world.days.enough import DriveFitter, Needs, calls_for, needs
from tripdemo.world.explain.report import write_route
from tripdemo.world.explain.why_not import unmet_wishes
from tripdemo.world.names.destination import resolve
from tripdemo.world.names.in_prose import places_named
from tripdemo.world.names.lookup import readings, well_known
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.route import MOST_DAYS, MOST_DRIVE_MINUTES, Destination, Route, RouteBrief
from tripdemo.world.stops.asked import Wished
from tripdemo.world.stops.candidates import pick_up_near
from tripdemo.world.stops.outline import Point
from tripdemo.world.tours.day_trips import best_base, day_trips
from tripdemo.world.tours.draft import Draft
from tripdemo.world.tours.free_days import with_evenings, with_free_days, with_outings
from tripdemo.world.tours.measuring import routed
from tripdemo.world.tours.other import other_route
from tripdemo.world.tours.survey import Survey, survey
from tripdemo.world.tours.timing import well_timed
from tripdemo.world.tours.tour import Tour

_ROAMING = (1, 0.55, 1.7)  # each further search roams less, or more
_MOST_TRIES = 3


def plan_route(
    destination: Destination, brief: RouteBrief, *, router_url: str | None = None, other: bool = False
) -> Route:
    """The same route for the same question. Raises InvalidRequest for an "A to B" that cannot be done.

    With `router_url`, the legs come from that OSRM server wherever it can supply them. With `other`, the
    route comes with a really different one, if the days allow one.
    """
    wished = Wished(destination, brief)
    found = _survey_that_fits(destination, wished)
    draft = _draft(found, wished)
    if router_url:
        draft = routed(draft, router_url, lambda: _draft(found, wished) if _fits(found, brief) else None)
    route = write_route(destination, wished, draft, unmet_wishes(wished, draft))
    second = other_route(draft, wished, lambda changed: _draft(changed, wished)) if other else None
    return route.model_copy(update={"other": second})


def _bare(found: Survey) -> list[Call]:
    return calls_for([Point(place) for place in found.gathered.bare], found.node)


def _fits(found: Survey, brief: RouteBrief) -> bool:
    return found.calendar.days_needed(_bare(found)) <= brief.days


def _survey_that_fits(destination: Destination, wished: Wished) -> Survey:
    """Wishes about where to start and finish are given up one by one, until the days are enough."""
    brief = wished.brief
    while not _fits(found := survey(wished), brief):
        calendar, bare = found.calendar, _bare(found)
        if math.isinf(calendar.travel(bare)[MINUTES]):
            because = "no open road, open border or known car ferry joins them"
            if not wished.give_up_one(because.replace("joins them", "leads there"), no_road=True):
                raise InvalidRequest(
                    f"{destination.reading} cannot be driven: {because}. "
                    "Plan a trip around one of them instead.",
                    field="destination",
                )
            continue
        more = needs(calendar, bare, brief.days)
        if not wished.give_up_one(f"that {more.phrase(brief)}", no_road=False):
            more = _tried(more, wished)
            km = sum(calendar.network.leg(a.node, b.node).km for a, b in itertools.pairwise(bare))
            offers = {"daysNeeded": more.days, "hoursNeeded": more.hours, "kmNeeded": more.km}
            raise InvalidRequest(
                f"{destination.reading} is about {round(km, -1):,} km. It {more.phrase(brief)}.",
                field="days" if any(more) else "destination",
                **{key: value for key, value in offers.items() if value},
            )
    return found


def _tried(more: Needs, wished: Wished) -> Needs:
    """Other days or hours bring other towns into the survey, so an offer is tried before it is made."""

    def fits(**changed: int | None) -> bool:
        trial = copy.copy(wished)
        trial.brief, trial.unmet = wished.brief.model_copy(update=changed), []
        return _fits(survey(trial), trial.brief)

    days, hours, km = more
    if days and days <= MOST_DAYS:
        days = next((each for each in range(days, MOST_DAYS + 1)[:_MOST_TRIES] if fits(days=each)), None)
    if hours:
        longer = range(hours, MOST_DRIVE_MINUTES // 60 + 1)[:_MOST_TRIES]
        far = km or wished.brief.max_drive_km
        hours = next((each for each in longer if fits(max_drive_minutes=60 * each, max_drive_km=far)), None)
        km = km if hours else None
    return Needs(days, hours, km)


def _draft(found: Survey, wished: Wished) -> Draft:
    brief, calendar, menu = wished.brief, found.calendar, found.menu
    followed = DriveFitter(calendar, found.node, brief).fit(_drivable(found, wished))
    fixed = [call.node for call in calls_for(followed, found.node)]
    if (base := _only_base(found, fixed, wished)) is not None:
        town = calendar.network.place(base)
        if (
            not (wished.start or wished.finish or menu.onward)
            and pick_up_near(town, 0, wished.allows) is town
        ):
            fixed, followed = [base, base], [Point(found.gathered.places[base])] * 2
        return Draft(found, followed, day_trips(found, Tour(calendar, menu, brief, found.pace, fixed), base))
    if brief.one_base and not menu.onward:
        calendar.rules = replace(calendar.rules, nights_each=max(1, brief.days - 1))
    paces = [
        found.pace._replace(roaming=found.pace.roaming * each)
        for each in _ROAMING[: brief.search if brief.days <= 15 else 1]
    ]
    tours = [Tour(calendar, menu, brief, pace, fixed) for pace in paces]
    best = max(tours, key=lambda tour: _merit(found, tour.grow()))
    return Draft(found, followed, well_timed(best, wished, lambda: _days(found, best)))


def _only_base(found: Survey, fixed: list[int], wished: Wished) -> int | None:
    """The town for every night, if that is the wish and both ends are within a day of it."""
    calendar, stays, brief = found.calendar, found.calendar.rules.stays, wished.brief
    every_night = brief.days > 2 and [least for least, _ in stays.values()] == [brief.days - 1]
    if len(fixed) > 2 or not (every_night or (brief.one_base and not stays and not found.menu.onward)):
        return None
    # Whoever names a town, or sets out from one that lies among the sights, is based there.
    named = wished.start or any(area.place for area in wished.areas)
    inside = found.gathered.bare[len(found.gathered.bare) // 2 if len(found.gathered.bare) > 2 else 0]
    near = calendar.network.apart(fixed[0], found.node[inside])[MINUTES] <= 45
    if stays or (named and (near or not inside.beds)):
        base = next(iter(stays), fixed[0])
    else:
        base = best_base(found, fixed, brief.max_drive_minutes)
    at_base = fixed == [base, base]
    reachable = all(calendar.within_limits([Call(end), Call(base)]) for end in fixed)
    return base if at_base or (reachable and brief.days > 1 and calendar.bed[base] < math.inf) else None


def _drivable(found: Survey, wished: Wished) -> list[Point]:
    """The outline without the waypoints that are skipped, shut or cut off."""
    points, reach = found.gathered.outline, found.calendar.network.reach
    sure = next((point for point in points if not point.drive), None)
    if sure is None:
        nodes = [found.node[point.place] for point in points]
        sure = max(points, key=lambda point: (reach(found.node[point.place]).minutes[nodes] < math.inf).sum())
    minutes = reach(found.node[sure.place]).minutes
    return [
        point
        for point in points
        if not point.drive
        or (
            wished.allows(point.place)
            and point.place not in found.shut
            and minutes[found.node[point.place]] < math.inf
        )
    ] or [sure]


def _merit(found: Survey, tour: list[Call]) -> float:
    menu = found.menu
    seen = sum(menu.worth[node] * (hours / menu.hours[node]) ** 0.5 for node, hours in tour if hours)
    return float(seen - found.calendar.travel(tour)[MINUTES] / 45)


def _days(found: Survey, tour: Tour) -> list[Day]:
    calendar, brief = found.calendar, tour.brief
    most = brief.days if brief.keep_nights and brief.rest_days is None else tour.days
    days = calendar.split(tour.calls, most, leisurely=brief.days < 7 or brief.rest_days is not None)
    days = [_without_backtracking(tour, day) for day in days]
    days = with_free_days(found, days, brief.days)
    days = with_outings(found, days, int(brief.days >= 10) if brief.rest_days is None else brief.rest_days)
    hours = found.menu.hours * [place.rank < 4 for place in calendar.network.places]
    return with_evenings(calendar, days, hours, min(found.pace.usual + 0.7, found.pace.longest))


def _without_backtracking(tour: Tour, day: Day) -> Day:
    """A stop that was cheap on the way can become dear once the beds are chosen. Then it is let go."""
    calendar, menu = tour.calendar, tour.menu
    sure = {*menu.required, *menu.famous, *menu.kept, *menu.proposed, *tour.fixed}
    for call in [call for call in day[1:-1] if call.node not in sure]:
        shorter = merged([each for each in day if each != call])
        others = [each for each in tour.calls if each.node != call.node]
        now = calendar.travel(day) - calendar.travel(shorter)
        planned = calendar.travel(tour.calls) - calendar.travel(others)
        if (now - planned)[MINUTES] > 100 + 15 * menu.worth[call.node] and calendar.within_limits(shorter):
            day = shorter
    return day


def warm_up() -> None:
    """Load all the data now, so that the first plan does not wait for it."""
    plan_route(resolve("Tuscany"), RouteBrief(days=2))
    well_known()
    readings("Heathrow")
    places_named("Rome")
    outlines(43, 11, 44, 12)
