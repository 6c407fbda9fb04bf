"""Checks the wishes about places: what is seen, where the trip starts and ends, and where the nights are."""

import itertools
from collections.abc import Callable

import numpy as np

from tripdemo.words import counted, listed
from tripdemo.workflows.trip.wishes.checks.planned import Check, Finding, Planned
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Spot, Stop
from tripdemo.world.atlas.drives import drive_named
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import is_shut
from tripdemo.world.names.spots import spot_holds

_SAME_TOWN_KM, _ON_THE_DRIVE_KM, _STEP_KM = 15, 12, 4
_MOST_OF_A_DRIVE = 0.8
_HALF_WAY = (0.35, 0.65)


def _km(spot: Spot | Stop, stop: Stop) -> int:
    return round(float(straight_km(spot.lat, spot.lon, stop.lat, stop.lon)))


def at_a_spot(check: Callable[[Wish, Planned, Spot], Finding]) -> Check:
    def checking(wish: Wish, planned: Planned) -> Finding:
        if spot := planned.spot(wish.name):
            return check(wish, planned, spot)
        return Finding(wish, False, f"“{wish.name}” is not in the gazetteer.")

    return checking


def _place(wish: Wish, planned: Planned, spot: Spot) -> Finding:
    # Picking up the car in a town is not seeing it, but it is not staying away either, unless they asked to.
    asked_ends = planned.wishes.of("start") or planned.wishes.of("finish") or planned.near.one_way
    counted_stops = planned.visits + planned.beds if wish.wanted or asked_ends else planned.stops
    for day, stop in counted_stops:
        if spot_holds(spot, stop.lat, stop.lon):
            first = planned.request.first_day
            if wish.wanted and is_shut(spot.name, first.month):
                return Finding(wish, False, f"{spot.name} cannot be seen in {first:%B}.", day, stop.name)
            where = stop.name if stop.name == spot.name else f"{stop.name}, at {spot.name}"
            return Finding(wish, wish.wanted, f"Day {day} stops at {where}.", day, stop.name)
    day, nearest = min(planned.stops, key=lambda each: _km(spot, each[1]))
    if not wish.wanted:
        return Finding(wish, True, f"No day stops at {spot.name}.")
    why = f"No day visits {spot.name}: the nearest stop is {nearest.name}, {_km(spot, nearest):,} km away."
    return Finding(wish, False, why, day, nearest.name)


def _end(wish: Wish, planned: Planned, spot: Spot) -> Finding:
    day, stop = planned.stops[0 if wish.kind == "start" else -1]
    there = spot_holds(spot, stop.lat, stop.lon) or (
        spot.kind != "region" and _km(spot, stop) <= _SAME_TOWN_KM
    )
    why = f"The trip {'starts' if wish.kind == 'start' else 'ends'} in {stop.name}"
    return Finding(
        wish,
        there,
        f"{why}." if there else f"{why}, {_km(spot, stop):,} km from {spot.name}.",
        day,
        stop.name,
    )


def _shape(wish: Wish, planned: Planned) -> Finding:
    (_, first), (day, last) = planned.stops[0], planned.stops[-1]
    returns = _km(first, last) <= _SAME_TOWN_KM
    why = f"The trip starts {'and ends in' if returns else f'in {first.name} and ends in'} {last.name}."
    return Finding(wish, returns == (wish.kind == "round_trip"), why, day, last.name)


def _stay(wish: Wish, planned: Planned, spot: Spot) -> Finding:
    there = [day for day, bed in planned.beds if spot_holds(spot, bed.lat, bed.lon)]
    # Nobody sleeps in a canyon or on a glacier, so for a landmark the town beside it counts.
    if not there and wish.wanted and spot.kind == "landmark":
        there = [day for day, bed in planned.beds if _km(spot, bed) <= spot.km + _SAME_TOWN_KM]
    runs = [len(list(run)) for _, run in itertools.groupby(enumerate(there), lambda each: each[1] - each[0])]
    why = f"The plan has {counted(len(there), 'night') if there else 'no night'} in {spot.name}."
    if not wish.wanted:
        kept = not there
    elif wish.detail:
        kept = len(there) >= max(1, wish.amount - (wish.detail == "days"))
    else:
        kept = wish.amount in (len(there), *runs)
    day = there[0] if there else min(planned.stops, key=lambda each: _km(spot, each[1]))[0]
    return Finding(wish, kept, why, day, planned.days[day - 1].overnight)


def _stay_each(wish: Wish, planned: Planned) -> Finding:
    if not planned.stays:
        return Finding(wish, False, "A trip of one day has no night.")
    shortest = min(planned.stays, key=len)
    day, bed = shortest[0]
    why = f"The shortest stay is {counted(len(shortest), 'night')}, in {bed.name}."
    return Finding(wish, len(shortest) >= wish.amount, why, day, bed.name)


def _one_base(wish: Wish, planned: Planned) -> Finding:
    towns, spot = [stay[0] for stay in planned.stays], planned.spot(wish.name) if wish.name else None
    if len(towns) > 1:
        why = f"The nights are in {listed(dict.fromkeys(bed.name for _, bed in towns))}."
        return Finding(wish, False, why, towns[1][0], towns[1][1].name)
    _, bed = towns[0] if towns else planned.stops[0]
    return Finding(
        wish,
        spot is None or spot_holds(spot, bed.lat, bed.lon),
        f"Every night is in {bed.name}.",
        1,
        bed.name,
    )


def _half_way(wish: Wish, planned: Planned) -> Finding:
    driven = list(itertools.accumulate(day.km for day in planned.days))
    if not (planned.beds and driven[-1]):
        return Finding(wish, False, "The trip has no night on the way.")
    day, bed = min(planned.beds, key=lambda each: abs(driven[each[0] - 1] / driven[-1] - 0.5))
    kept = _HALF_WAY[0] <= driven[day - 1] / driven[-1] <= _HALF_WAY[1]
    return Finding(
        wish,
        kept,
        f"The night in {bed.name} comes after {driven[day - 1]:,} of {driven[-1]:,} km.",
        day,
        bed.name,
    )


def _track(planned: Planned) -> np.typing.NDArray[np.float64]:
    """The (lat, lon) of a point every few kilometres along the whole route."""
    corners = [(planned.stops[0][1].lat, planned.stops[0][1].lon)]
    for day in planned.days:
        for leg, stop in zip(day.legs, day.stops[1:], strict=True):
            corners += [*((lat, lon) for lon, lat in leg.path), (stop.lat, stop.lon)]
    steps = (
        np.linspace(a, b, 2 + int(straight_km(*a, *b) // _STEP_KM)) for a, b in itertools.pairwise(corners)
    )
    return np.concatenate([np.array(corners[:1]), *steps])


def _in_order(passings: list[np.typing.NDArray[np.intp]]) -> int:
    """The most waypoints that can be passed one after another, given where on the track each is passed."""
    earliest: list[int] = []  # for each length of chain, how early on the track it can end
    for points in passings:
        for length in range(len(earliest), -1, -1):
            later = points[points >= (earliest[length - 1] if length else 0)]
            if len(later):
                earliest[length : length + 1] = [min(int(later[0]), *earliest[length : length + 1], 10**9)]
    return len(earliest)


def _drive(wish: Wish, planned: Planned) -> Finding:
    spot = planned.spot(wish.name)
    if (drive := drive_named(wish.name) or drive_named(spot.name if spot else "")) is None:
        return Finding(wish, False, f"“{wish.name}” is not among the known drives.")
    lats, lons = _track(planned).T
    passings = [
        np.flatnonzero(straight_km(p.lat, p.lon, lats, lons) <= _ON_THE_DRIVE_KM) for p in drive.waypoints
    ]
    starts = range(len(passings)) if drive.loop else [0]
    passed = max(_in_order(way[at:] + way[:at]) for way in (passings, passings[::-1]) for at in starts)
    why = f"The route passes {passed} of the {len(passings)} waypoints of {drive.name} in order"
    if not wish.wanted:
        return Finding(wish, passed <= max(2, len(passings) // 4), f"{why}.")
    stops = np.array([(stop.lat, stop.lon) for _, stop in planned.stops]).T
    essential = (point for point in drive.waypoints if point.essential)
    missed = [p.name for p in essential if straight_km(p.lat, p.lon, *stops).min() > _ON_THE_DRIVE_KM]
    kept = not missed and passed >= _MOST_OF_A_DRIVE * len(passings)
    return Finding(wish, kept, f"{why}, and does not stop at {listed(missed[:4])}." if missed else f"{why}.")


CHECKS: dict[str, Check] = {
    "place": at_a_spot(_place),
    "start": at_a_spot(_end),
    "finish": at_a_spot(_end),
    "stay": at_a_spot(_stay),
    "round_trip": _shape,
    "one_way": _shape,
    "stay_each": _stay_each,
    "one_base": _one_base,
    "half_way": _half_way,
    "drive": _drive,
}
