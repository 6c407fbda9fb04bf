"""Checks the wishes for when to be somewhere, and for which way round to drive."""

from datetime import timedelta

from tripdemo.words import listed
from tripdemo.workflows.trip.wishes.brief import timing_of
from tripdemo.workflows.trip.wishes.checks.places import at_a_spot
from tripdemo.workflows.trip.wishes.checks.planned import Check, Finding, Planned
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Spot
from tripdemo.world.names.spots import spot_holds
from tripdemo.world.tours.timing import runs


def _when(wish: Wish, planned: Planned, spot: Spot) -> Finding:
    timing = timing_of(wish, planned.request)
    stops = planned.beds if timing.night else planned.visits
    there = [at for at, (_, stop) in enumerate(stops) if spot_holds(spot, stop.lat, stop.lon)]
    if not there:
        return Finding(
            wish, False, f"No {'night is spent in' if timing.night else 'day visits'} {spot.name}."
        )
    days = list(dict.fromkeys(stops[at][0] for at in there))
    dated = listed(f"day {day} ({planned.request.first_day + timedelta(day - 1):%A})" for day in days)
    why = f"{spot.name} is on {dated}."
    if timing.before:
        other = planned.spot(timing.before)
        later = [at for at, (_, stop) in enumerate(stops) if other and spot_holds(other, stop.lat, stop.lon)]
        kept = bool(later) and there[0] < later[-1]
    elif wish.detail in ("first", "last"):  # leaving aside the towns where the trip starts and ends
        ends = {planned.stops[0][1].name, planned.stops[-1][1].name}
        order = [at for at, (_, stop) in enumerate(stops) if at in there or stop.name not in ends]
        kept = order[0 if wish.detail == "first" else -1] in there or days[0] == (
            1 if wish.detail == "first" else planned.request.days
        )
    else:
        kept = not set(days).isdisjoint(timing.days)
    return Finding(wish, kept, why, days[0], spot.name)


def _direction(wish: Wish, planned: Planned) -> Finding:
    kept = runs(wish.name, [(stop.lat, stop.lon) for _, stop in planned.stops])
    way = wish.name if "clockwise" in wish.name else f"to the {wish.name}"
    return Finding(wish, kept, f"The route {'runs' if kept else 'does not run'} {way}.")


CHECKS: dict[str, Check] = {"when": at_a_spot(_when), "direction": _direction}
