"""The highlights judge: whether the route sees what people come for, and wastes no road on the way."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tripdemo.workflows.trip.review.route.complaints import CLEAR, SERIOUS, SLIGHT, Complaint
from tripdemo.workflows.trip.review.route.journey import Journey, Line, entry_for, lines_of, position
from tripdemo.world import RouteDay
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.drives import drive_named
from tripdemo.world.atlas.guide import Place, crow_km
from tripdemo.world.atlas.land import KM_A_DEGREE, piece_at
from tripdemo.world.atlas.things import things_at

_SEEN_KM, _WITHIN_REACH_KM = 8, 60
_MOST_MISSED = 3
_WASTED_KM, _CELL_KM = 100, 4

Roads = dict[int, list[set[tuple[int, int]]]]  # for each day that moves on, the cells that each leg passes


def highlights(journey: Journey) -> Iterator[Complaint]:
    if journey.request.trip_type == "business":
        return
    yield from _missed_on_a_drive(journey) if journey.route.drives else _missed_in_the_area(journey)
    yield from _backtracking(journey)
    moving_on = (day for day in journey.route.days if not _comes_back(day))
    roads = {day.day: [_cells(line) for _, line in lines_of(day)] for day in moving_on}
    yield from _needless_outings(journey, roads)
    yield from _same_road(journey, roads)


def _could_be_seen(journey: Journey, place: Place, day: int) -> bool:
    month, suits = journey.date_of(day).month, not things_at(place) or bool(journey.to_do(day, place))
    return suits and place.is_open(month) and not journey.refused(place)


def _missed_on_a_drive(journey: Journey) -> Iterator[Complaint]:
    for drive in filter(None, map(drive_named, journey.route.drives)):
        essential = (p for p, way in zip(drive.places, drive.waypoints, strict=True) if way.essential)
        points = SERIOUS if len(journey.route.days) >= drive.days else SLIGHT
        for place in essential:
            day, stop, km = journey.nearest(place)
            if km > _SEEN_KM and _could_be_seen(journey, place, day):
                text = f"{drive.name} is known for it, and the nearest stop is {stop.name}, {km:.0f} km away."
                yield Complaint("missed", day, place.name, text, points)


def _missed_in_the_area(journey: Journey) -> Iterator[Complaint]:
    """No trip sees everything. It is a fault to pass near a famous place and stop at a plain one."""
    spare = sum(
        stop.hours
        for _, stop in journey.visits
        if ((entry := entry_for(stop)) is None or entry.rank >= 3)
        and not journey.asked_for(stop)
        and set(stop.tags).isdisjoint(journey.wishes.wanted("interest"))
    )
    known = (place for key in journey.destination.keys for place in area_for(key).known)
    famous = {place.name: place for place in known if place.rank == 1}
    near = sorted(((place, *journey.nearest(place)) for place in famous.values()), key=lambda one: one[3])
    missed = 0
    for place, day, stop, km in near:
        if not _SEEN_KM < km <= _WITHIN_REACH_KM or not _could_be_seen(journey, place, day):
            continue
        ashore = len(set(piece_at(np.array([place.lat, stop.lat]), np.array([place.lon, stop.lon])))) == 1
        needed = (place.hours or 3) + 2 * km / 50
        if ashore and needed <= spare and missed < _MOST_MISSED:
            spare, missed = spare - needed, missed + 1
            text = f"it is famous and {km:.0f} km from {stop.name}, yet lesser stops get the time."
            yield Complaint("missed", day, place.name, text, SERIOUS if missed == 1 and km < 30 else CLEAR)


def _backtracking(journey: Journey) -> Iterator[Complaint]:
    """A bed that would save much road at another point of the trip."""
    days = journey.route.days
    chain = [days[0].stops[0], *(bed.stop for bed in journey.beds), days[-1].stops[-1]]
    savings = []
    for at, bed in enumerate(journey.beds, 1):
        rest = chain[:at] + chain[at + 1 :]
        detours = [crow_km(a, bed.stop) + crow_km(bed.stop, b) - crow_km(a, b) for a, b in pairwise(rest)]
        if sum(other.name == bed.stop.name for other in chain) == 1:
            savings.append((detours[at - 1] - min(detours), bed))
    if not savings or journey.route.drives:
        return
    saved, bed = max(savings, key=lambda saving: saving[0])
    if saved > max(_WASTED_KM, 0.1 * journey.route.km):
        text = f"the route doubles back for it. Another order would save some {round(saved, -1):.0f} km."
        yield Complaint("backtrack", bed.day, bed.stop.name, text, CLEAR)


def _needless_outings(journey: Journey, roads: Roads) -> Iterator[Complaint]:
    """A long day trip to a place that the route drives through anyway, on a day when it moves on."""
    if journey.wishes.of("one_base") or journey.wishes.of("stay_each"):
        return
    days = journey.route.days
    for day in days:
        base, seen = day.stops[0], [stop for stop in day.stops[1:-1] if stop.visit]
        if not _comes_back(day) or day.km < _WASTED_KM or not seen or journey.stay_asked_in(base):
            continue
        far = max(seen, key=lambda stop: crow_km(base, stop))
        [(x, y)] = _cells([(far.lon, far.lat)] * 2)
        around = {(x + east, y + north) for east in (-1, 0, 1) for north in (-1, 0, 1)}
        if passing := next((n for n, legs in roads.items() if any(around & leg for leg in legs)), None):
            text = f"a {day.km} km outing from {base.name}, though day {passing} drives through it."
            # With children, some extra road is a fair price for keeping the bed.
            points = SERIOUS if day.km > (2.5 if journey.family else 1.5) * _WASTED_KM else CLEAR
            yield Complaint("needless_outing", day.day, far.name, text, points)


def _comes_back(day: RouteDay) -> bool:
    return position(day.stops[0]) == position(day.stops[-1])


def _cells(line: Line) -> set[tuple[int, int]]:
    """The squares of a coarse grid that a line passes through."""
    lon, lat = np.array(line).T
    along = np.append(0, np.hypot(np.diff(lon) * np.cos(np.radians(lat[0])), np.diff(lat)).cumsum())
    steps = np.linspace(0, along[-1], 2 + int(along[-1] * KM_A_DEGREE))
    lon, lat = np.interp(steps, along, lon), np.interp(steps, along, lat)
    x, y = lon * np.cos(np.radians(lat.round())) * KM_A_DEGREE / _CELL_KM, lat * KM_A_DEGREE / _CELL_KM
    return set(zip(x.astype(int).tolist(), y.astype(int).tolist(), strict=True))


def _same_road(journey: Journey, roads: Roads) -> Iterator[Complaint]:
    """A day trip from a base comes back the way it went, so only the days that move on are counted."""
    driven: set[tuple[int, int]] = set()
    again = []
    for day in journey.route.days:
        for leg, cells in zip(day.legs, roads.get(day.day, ()), strict=False):
            again.append((leg.km * len(cells & driven) / len(cells), day.day, leg.end))
            driven |= cells
    twice = sum(km for km, _, _ in again)
    if twice > max(2 * _WASTED_KM, 0.3 * journey.route.km):
        _, number, place = max(again)
        text = f"the way here has been driven before, as have {round(twice, -1):,.0f} km of the trip in all."
        yield Complaint("same_road", number, place, text, CLEAR)
