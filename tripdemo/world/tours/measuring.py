"""Puts a router's legs in the place of the estimates, and plans again if they make a day too long."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tripdemo.world.atlas import unsafe
from tripdemo.world.atlas.mapped import BOARDING_MINUTES
from tripdemo.world.atlas.seasons import roads_on
from tripdemo.world.days.day import Day
from tripdemo.world.roads.osrm import Road, Router, RouterDown
from tripdemo.world.route import Leg
from tripdemo.world.tours.draft import Draft, Pair

_REPLANS = 3
_OVERRUN_HOURS = 0.5
_GUIDE_POINTS = 3


def routed(draft: Draft, url: str, plan_again: Callable[[], Draft | None]) -> Draft:
    """`plan_again` uses the draft's network, which is corrected first. It gives None if nothing fits then."""
    with Router(url) as router:
        draft = _measured(draft, router)
        for _ in range(_REPLANS):
            if not draft.measured or not any(_too_long(draft, day) for day in draft.days):
                break
            draft.network.correct(draft.measured)
            if (again := plan_again()) is None:
                break
            draft = _measured(again, router)
    return draft


def _too_long(draft: Draft, day: Day) -> bool:
    legs, rules, visiting = draft.legs_of(day), draft.survey.calendar.rules, sum(call.hours for call in day)
    minutes = sum(leg.minutes for leg in legs)
    overfull = visiting > 0 and visiting + minutes / 60 > rules.hours + _OVERRUN_HOURS
    return overfull or minutes > rules.minutes or sum(leg.km for leg in legs) > rules.km


def _measured(draft: Draft, router: Router) -> Draft:
    legs, reasons = dict[Pair, Leg](), dict[str, int]()
    for pair, estimate in draft.legs.items():
        try:
            found = _leg(draft, pair, estimate, router)
        except RouterDown as down:
            found = str(down)
        if isinstance(found, Leg):
            legs[pair] = found
        else:
            reasons[found] = reasons.get(found, 0) + 1
    missing, total = sum(reasons.values()), len(draft.legs)
    share = (
        "the distances and times are"
        if missing == total
        else f"{missing} of the {total} legs {'is' if missing == 1 else 'are'}"
    )
    failure = f"The router {', or '.join(reasons)}, so {share} estimated." if reasons else ""
    measured = replace(draft, measured=legs, router_failure=failure)
    measured.legs.update(draft.legs | legs)  # correcting the network must not change this draft's estimates
    return measured


def _leg(draft: Draft, pair: Pair, estimate: Leg, router: Router) -> Leg | str:
    """The router's leg, or why there is none."""
    start, end = ((place.lon, place.lat) for place in map(draft.network.place, pair))
    closed = {road.name for road in draft.network.closed}

    def barred(road: Road) -> bool:
        ferry = road.ferries > estimate.ferry * estimate.crossings and "ferry" in draft.network.avoid
        lon, lat = np.array(road.line).T
        risky = unsafe.enters(lat[:-1], lon[:-1], lat[1:], lon[1:], draft.network.risked).any()
        return ferry or bool(risky) or any(each.name in closed for each in roads_on(road.line))

    road = router.road([start, end])
    if road is None:
        return "has no road on its map"
    if barred(road) or "motorway" in draft.network.avoid:
        # A router knows no seasons and no wishes, so it is led the way that the estimate takes.
        count = len(estimate.path)
        spots = dict.fromkeys(count * step // (_GUIDE_POINTS + 1) for step in range(1, _GUIDE_POINTS + 1))
        road = router.road([start, *(estimate.path[at] for at in spots), end]) if count else road
        if road is None or barred(road):
            return "offered only a road that is closed or to be avoided"
    share = road.km / max(1, sum(km for _, km, _ in estimate.countries))
    same_crossings = bool(road.ferries) == estimate.ferry
    return estimate.model_copy(
        update={
            "km": max(1, round(road.km)),
            "minutes": max(5, 5 * round(road.minutes / 5)),
            "ferry": road.ferries > 0,
            "ferry_minutes": 5 * round((road.ferry_minutes + BOARDING_MINUTES * road.ferries) / 5),
            "crossings": road.ferries,
            "path": road.line[1:-1],
            "source": "router",
            "uncertain": False,
            "seasonal_roads": tuple(each.name for each in roads_on(road.line)),
            "crossing_names": estimate.crossing_names if same_crossings else (),
            "countries": tuple(
                (code, round(km * share), round(fast * share)) for code, km, fast in estimate.countries
            ),
        }
    )
