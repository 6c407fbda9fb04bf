"""Turns a tour round, or moves a stop in it, so that it runs the way and reaches places when asked."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import shapely

from tripdemo.world.days.day import Call, Day
from tripdemo.world.names.near_trip import locate
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.route import Timing
from tripdemo.world.stops.asked import Wished, lie_in
from tripdemo.world.tours.tour import Tour

_MOST_TRIES = 16
_MOST_DRIVING = 1.4  # times that of the best order
_HEADINGS = {"north": (1, 0), "south": (-1, 0), "east": (0, 1), "west": (0, -1)}


def runs(direction: str, points: Sequence[tuple[float, float]]) -> bool:
    """Whether a way through these latitudes and longitudes runs in one of the DIRECTIONS."""
    if direction in _HEADINGS:
        return bool(np.subtract(points[-1], points[0]) @ _HEADINGS[direction] > 0)
    if len(set(points)) < 3:
        return False
    return bool(shapely.LinearRing(np.array(points)[:, ::-1]).is_ccw) == (direction == "anticlockwise")


def well_timed(tour: Tour, wished: Wished, days_of_tour: Callable[[], list[Day]]) -> list[Day]:
    """The days of the first order that misses the fewest wishes of direction and timing."""
    brief, network = wished.brief, tour.calendar.network
    if not (brief.direction or brief.timings):
        return days_of_tour()
    places = [network.place(node) for node in range(network.settled)]
    names = {name for timing in brief.timings for name in (timing.place, timing.before) if name}
    areas = {name: locate(name, wished.areas) for name in names}
    nodes = {
        name: set(np.flatnonzero(lie_in(places, area)).tolist() if area else ())
        for name, area in areas.items()
    }

    def misses(days: list[Day]) -> int:
        way = [(places[call.node].lat, places[call.node].lon) for day in days for call in day]
        wrong_way = bool(brief.direction and not runs(brief.direction, way))
        return wrong_way + sum(not _is_kept(timing, days, nodes) for timing in brief.timings)

    grown, best = tour.calls, days_of_tour()
    movable = set().union(*nodes.values()) - set(tour.fixed)
    for calls in itertools.islice(_other_orders(tour, wished, movable), _MOST_TRIES):
        if not misses(best):
            break
        if tour.accept(calls, math.inf):
            best = min(best, days_of_tour(), key=misses)
    tour.calls = grown
    return best


def _is_kept(timing: Timing, days: list[Day], nodes: dict[str, set[int]]) -> bool:
    there = nodes[timing.place]
    if timing.night:
        return any(day[-1].node in there for number, day in enumerate(days[:-1], 1) if number in timing.days)
    visits = [(number, call.node) for number, day in enumerate(days, 1) for call in day if call.hours]
    if timing.before:
        first = next((node for _, node in visits if node in there | nodes[timing.before]), None)
        return first in there
    return any(number in timing.days and node in there for number, node in visits)


def _other_orders(tour: Tour, wished: Wished, movable: set[int]) -> Iterator[list[Call]]:
    """The other way round, and then each timed stop somewhere else, the least driving first."""
    calls, ways = tour.calls, [tour.calls]
    if calls[0].node == calls[-1].node:
        ways.append([calls[0], *calls[-2:0:-1], calls[-1]])
    elif not (wished.start or wished.finish or wished.one_way):
        ways.append(calls[::-1])
    yield from ways[1:]

    def minutes(order: list[Call]) -> float:
        return float(tour.calendar.travel(order)[MINUTES])

    moved = []
    for way, at in itertools.product(ways, range(1, len(calls) - 1)):
        if way[at].node in movable:
            rest = [*way[:at], *way[at + 1 :]]
            moved += [[*rest[:to], way[at], *rest[to:]] for to in range(1, len(rest)) if to != at]
    yield from (
        order for order in sorted(moved, key=minutes) if minutes(order) <= _MOST_DRIVING * minutes(calls)
    )
