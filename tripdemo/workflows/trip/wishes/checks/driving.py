"""Checks the wishes about the driving: its length each day, the kinds of road, and the flight home."""

from collections.abc import Callable

from tripdemo.words import counted, duration
from tripdemo.workflows.trip.request.field_values import KM_A_MILE
from tripdemo.workflows.trip.wishes.checks.planned import Check, Finding, Planned
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Leg
from tripdemo.world.prices import costs

_AT_THE_AIRPORT, _EARLIEST_START, _AIRPORT_RUN = 180, 360, 45


def _minutes(wish: Wish, planned: Planned) -> Finding:
    day = max(planned.days, key=lambda day: day.minutes)
    why = f"The longest drive is {duration(day.minutes)}, on day {day.day}."
    return Finding(wish, day.minutes <= wish.amount, why, day.day, day.overnight)


def _distance(wish: Wish, planned: Planned) -> Finding:
    day = max(planned.days, key=lambda day: day.km)
    far = f"{round(day.km / KM_A_MILE):,} miles" if wish.detail == "miles" else f"{day.km:,} km"
    return Finding(
        wish, day.km <= wish.amount, f"The longest drive is {far}, on day {day.day}.", day.day, day.overnight
    )


def _rest_days(wish: Wish, planned: Planned) -> Finding:
    free = sum(not day.km for day in planned.days)
    return Finding(wish, free >= wish.amount, f"The plan has {counted(free, 'day')} with no driving.")


def _flight(wish: Wish, planned: Planned) -> Finding:
    day = planned.days[-1]
    visits = round(60 * sum(stop.hours for stop in day.stops if stop.visit))
    needed = day.minutes + visits + sum(leg.ferry_minutes for leg in day.legs)
    set_out = wish.amount * 60 - _AT_THE_AIRPORT - needed
    why = f"The last day has {duration(needed)} of driving and visits" if needed else "The last day is free"
    if needed > _AIRPORT_RUN and set_out < _EARLIEST_START:
        return Finding(wish, False, f"{why}, which is too much before the flight.", day.day, day.overnight)
    by = f": set out by {set_out // 60}:{set_out % 60:02} to be at the airport three hours early"
    return Finding(wish, True, f"{why}{by if needed and set_out > 0 else ''}.")


def _by_tunnel(leg: Leg) -> bool:
    return "Channel Tunnel" in leg.crossing_names


_USES: dict[str, Callable[[Leg], bool]] = {
    "ferry": lambda leg: leg.ferry and not _by_tunnel(leg),
    "tunnel": _by_tunnel,
    "gravel": lambda leg: leg.terrain == "gravel",
    "motorway": lambda leg: any(km for _, _, km in leg.countries),
    "toll": lambda leg: any(km and costs.figure("tolls", country) for country, _, km in leg.countries),
}


def _road(wish: Wish, planned: Planned) -> Finding:
    roads = terms("road")[wish.name].name
    for day in planned.days:
        for leg in filter(_USES[wish.name], day.legs):
            why = f"The way from {leg.start} to {leg.end} on day {day.day} uses {roads}."
            return Finding(wish, wish.wanted, why, day.day, leg.end)
    return Finding(wish, not wish.wanted, f"By the map, no leg uses {roads}.")


CHECKS: dict[str, Check] = {
    "drive_minutes": _minutes,
    "drive_km": _distance,
    "rest_days": _rest_days,
    "flight": _flight,
    "road": _road,
}
