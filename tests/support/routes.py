"""The rules that every route must keep, checked from the outside. Tests and the benchmark share them."""

import itertools

import numpy as np

from tripdemo.world import RouteBrief, plan_route, resolve
from tripdemo.world.atlas.drives import drives
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import known_places
from tripdemo.world.atlas.land import NO_LAND, piece_at, straight_km
from tripdemo.world.atlas.landmarks import landmarks
from tripdemo.world.atlas.mapped import roads, rules
from tripdemo.world.atlas.seasons import roads_on
from tripdemo.world.files import once

LONGEST_DAY_HOURS = 10.5
ZIGZAG = 1.25


def route(name, days, **brief):
    return plan_route(resolve(name), RouteBrief(days=days, **brief))


def visited(planned):
    return {stop.name for day in planned.days for stop in day.stops if stop.visit}


def unmet(planned):
    """As in ("place", "Tokyo"), with "no place" for a refused one and "maybe place" for an optional one."""
    return {
        (f"{'no ' * (not wish.wanted)}{'maybe ' * wish.optional}{wish.kind}", wish.name)
        for wish in planned.unmet
    }


def said(planned, words):
    return any(words in note for note in planned.notes)


def km(a, b):
    return float(straight_km(a.lat, a.lon, b.lat, b.lon))


def is_town(stop):
    return gazetteer().find(stop.name, stop.lat, stop.lon, 15) is not None


@once
def _listed_places():
    waypoints = (place for drive in drives() for place in drive.places)
    return [*known_places(), *waypoints, *(landmark.place for landmark in landmarks())]


def listed(stop):
    return [place for place in _listed_places() if place.name == stop.name and km(place, stop) < 1]


def seasonal_roads_taken(days):
    """Found from the lines on the map, and not from what the legs say of themselves."""
    ends = (
        (a, leg, b) for day in days for a, leg, b in zip(day.stops, day.legs, day.stops[1:], strict=False)
    )
    return {road for a, leg, b in ends for road in roads_on([(a.lon, a.lat), *leg.path, (b.lon, b.lat)])}


def zigzag(stops):
    """The straight-line length of the stops as ordered, over the shortest order that 2-opt finds."""
    apart = [[km(a, b) for b in stops] for a in stops]
    order = list(range(len(stops)))

    def length():
        return sum(apart[a][b] for a, b in itertools.pairwise(order))

    given, improved = length(), True
    while improved:
        improved = False
        for i, j in itertools.combinations(range(1, len(stops) - 1), 2):
            a, b, c, d = order[i - 1], order[i], order[j], order[j + 1]
            if apart[a][c] + apart[b][d] < apart[a][b] + apart[c][d] - 0.01:
                order[i : j + 1], improved = order[i : j + 1][::-1], True
    return given / max(length(), 30)


def day_faults(day, limit):
    if sum(leg.minutes for leg in day.legs) > limit:
        yield "too much driving"
    if sum(stop.hours for stop in day.stops) + sum(leg.minutes for leg in day.legs) / 60 > LONGEST_DAY_HOURS:
        yield "too long a day"
    lat, lon = np.array([(stop.lat, stop.lon) for stop in day.stops]).T
    masses = itertools.pairwise(roads().mass(piece_at(lat, lon)))
    for (a, b), leg, (here, there) in zip(itertools.pairwise(day.stops), day.legs, masses, strict=True):
        if not leg.ferry and here != there and NO_LAND not in (here, there):
            yield f"across the sea to {b.name}"
        if not leg.ferry and leg.km + 1 < km(a, b):
            yield f"shorter than the straight line to {b.name}"
        if not leg.ferry and rules().border_minutes(a.country, b.country) == np.inf:
            yield f"across a closed border to {b.name}"
    yield from (f"unknown place {stop.name}" for stop in day.stops if not is_town(stop) and not listed(stop))
    if not is_town(day.stops[-1]) and not any(place.beds for place in listed(day.stops[-1])):
        yield f"no bed at {day.stops[-1].name}"


def faults(days, *, count, limit=360, round_trip=True, one_base=False):
    """Each rule that the days break, as a phrase. They may be a route's days or a plan's."""
    found = [f"day {day.day}: {fault}" for day in days for fault in day_faults(day, limit)]
    first, last, beds = days[0].stops[0], days[-1].stops[-1], [day.stops[-1].name for day in days]
    visits = [(s.name, s.lat) for day in days for s in day.stops if s.visit]
    stays = [name for name, _ in itertools.groupby(visits)]
    sights = {(s.name, s.lat): s for day in days for s in day.stops if s.visit}
    broken = {
        "wrong number of days": [day.day for day in days] != list(range(1, count + 1)),
        "a gap between days": any(km(a.stops[-1], b.stops[0]) > 0 for a, b in itertools.pairwise(days)),
        "ends in the wrong place": (km(first, last) == 0) != round_trip,
        "more than one base": one_base and round_trip and len(set(beds[:-1])) > 1,
        "a place visited twice": len(stays) != len(set(stays)),
        "nothing to see": round_trip and not visits,
        "no rest on a long trip": round_trip and count >= 10 and all(day.legs for day in days),
        "zigzags": not one_base and zigzag([first, *sights.values(), last]) > ZIGZAG,
    }
    return found + [rule for rule, is_broken in broken.items() if is_broken]
