"""The words for each day and for the whole route, made from the route's own facts."""

import re
from typing import NamedTuple

from tripdemo.words import counted, duration, listed
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.visits import identity, with_things
from tripdemo.world import Leg, Route, RouteDay, Stop
from tripdemo.world.atlas.landmarks import is_shut, landmarks_named

_WAY = {
    "flat": "", "hills": " through the hills", "coast": " along the coast",
    "mountain": " through the mountains", "desert": " across the desert", "gravel": ", partly on gravel,",
}  # fmt: skip
_NOTHING_MORE = "The guide knows of nothing more to do here, so the day is yours."
_LONG_LEG = 150
_TO_THE_PORT = 15
_PASS = re.compile(r"\bPass\b|^Col |joch$")


class _Drive(NamedTuple):
    """From one halt to the next, `via` the places that are only driven through."""

    leg: Leg
    to: Stop
    via: tuple[str, ...] = ()


def _drives(day: RouteDay) -> list[_Drive]:
    found: list[_Drive] = []
    for leg, stop in zip(day.legs, day.stops[1:], strict=True):
        if not found or found[-1].to.visit or found[-1].leg.ferry or leg.ferry:
            found.append(_Drive(leg, stop))
            continue
        first, passed, via = found.pop()
        whole = {
            "start": first.start,
            "km": first.km + leg.km,
            "minutes": first.minutes + leg.minutes,
            "seasonal_roads": first.seasonal_roads + leg.seasonal_roads,
        }
        found.append(_Drive(leg.model_copy(update=whole), stop, (*via, passed.name)))
    return found


def describe_days(request: TripRequest, wishes: Wishes, route: Route) -> list[DayText]:
    route = with_things(request, wishes, route)
    writer = _Writer(request, wishes, route)
    return [writer.describe(day) for day in route.days]


class _Writer:
    """Remembers what it has said, so that a second day in a place does not repeat the first."""

    def __init__(self, request: TripRequest, wishes: Wishes, route: Route) -> None:
        self._request, self._wishes, self._route = request, wishes, route
        self._seen: set[tuple[str, int]] = set()
        self._named: set[str] = set()
        self._landmarks = [mark for name in wishes.wanted("place") for mark in landmarks_named(name)]
        kind = "camper" if wishes.camper else "car"
        self._vehicle = f"the {kind}s" if car_needs(request, wishes).vehicles > 1 else f"the {kind}"

    def describe(self, day: RouteDay) -> DayText:
        title, parts = self._title(day), [self._opening(day), self._before_driving(day)]
        drives = _drives(day)
        for index, drive in enumerate(drives):
            parts += [self._drive(day, drives[: index + 1]), self._visit(drive.to) if drive.to.visit else ""]
        parts += [self._closing(day), self._evening(day)]
        if unsure := [leg.end for leg in day.legs if leg.uncertain]:
            parts.append(f"The map lacks part of the road to {listed(unsure)}, so check the distance.")
        return DayText(title=title, description=" ".join(filter(None, parts)))

    def _opening(self, day: RouteDay) -> str:
        if day.day > 1:
            return ""
        start = day.stops[0].name
        return (
            f"Load {self._vehicle} in {start}."
            if self._wishes.own_car
            else f"Pick up {self._vehicle} in {start}."
        )

    def _closing(self, day: RouteDay) -> str:
        where = "there" if day.legs and not day.stops[-1].visit else f"in {day.overnight}"
        if day.day == len(self._route.days):
            if self._wishes.own_car:
                return f"The trip ends {where}."
            flight = ", three hours before your flight" if self._wishes.of("flight") else ""
            return f"Hand back {self._vehicle} {where}{flight}."
        if not day.legs and day.day > 1:
            return ""
        night = (
            "another night"
            if day.day > 1 and identity(day.stops[-1]) == identity(day.stops[0])
            else "the night"
        )
        if self._wishes.beds == "campsite":
            return f"Stay {night} at a campsite near {day.overnight}."
        return f"Stay {night} {where}."

    def _evening(self, day: RouteDay) -> str:
        """What there is to do in a town that is only slept in."""
        bed = day.stops[-1]
        if not (bed.things and day.legs) or bed.visit:
            return ""
        return (
            bed.note
            if bed.things[0].time == "evening"
            else f"Once there, {bed.note[0].lower()}{bed.note[1:]}"
        )

    def _before_driving(self, day: RouteDay) -> str:
        here = day.stops[0]
        if not here.visit:
            return here.note if day.legs else self._free_day(day)
        if identity(here) in self._seen:
            if day.legs:
                return f"Take the morning in {here.name}. {here.note}".strip()
            return f"Take another day in {here.name}. {here.note or _NOTHING_MORE}"
        opening = f"{'Start' if day.legs else 'Spend'} the day in {here.name}. " if day.day > 1 else ""
        return opening + self._visit(here)

    def _title(self, day: RouteDay) -> str:
        start, end = day.stops[0].name, day.stops[-1].name
        if not day.legs:
            fresh = day.stops[0].visit and identity(day.stops[0]) not in self._seen
            if self._request.trip_type == "business" and not fresh:
                return f"Working day in {start}"
            free = day.rest and not day.stops[0].things
            return f"A day in {start}" if fresh else f"Rest day in {start}" if free else f"More of {start}"
        on_the_way = (stop for stop in day.stops if stop.visit and stop.name not in (start, end))
        between = sorted(on_the_way, key=lambda stop: -stop.hours)[:2]
        sights = listed(stop.name for stop in day.stops[1:-1] if stop in between)
        if identity(day.stops[0]) == identity(day.stops[-1]):
            return f"{sights}, from {start}" if sights else f"Around {start}"
        return f"{start} to {end}, via {sights}" if sights else f"{start} to {end}"

    def _drive(self, day: RouteDay, so_far: list[_Drive]) -> str:
        """The last of the day's drives so far."""
        (leg, stop, via), index = so_far[-1], len(so_far) - 1
        if leg.ferry and leg.km < _TO_THE_PORT:
            allow = duration(leg.minutes + leg.ferry_minutes)
            return f"Take {_ferries(leg)} to {stop.name}, and allow about {allow}."
        back = identity(stop) == identity(day.stops[0]) or (identity(stop) in self._seen and not stop.visit)
        verb = "Head back" if back else ("Drive", "Continue", "Then drive")[index and 2 - index % 2]
        if index == 0 and day.day > 1 and not day.stops[0].visit:
            verb = f"From {leg.start}, {verb.lower()}"
        changed = leg.km >= 40 and (index == 0 or so_far[-2].leg.terrain != leg.terrain)
        way, pause = _WAY[leg.terrain] * changed, _breaks(leg.minutes)
        if leg.ferry:
            way, pause = "", f", with {_ferries(leg)} on the way, adding about {duration(leg.ferry_minutes)}"
        passes = [name for name in leg.seasonal_roads if _PASS.search(name) and name not in self._named]
        if through := [*via, *(name for name in passes if name not in (*via, leg.start, leg.end))]:
            way = f" by way of {listed(through)}"
        self._named.update(passes)
        return f"{verb}{way} to {stop.name} ({leg.km:,} km, {duration(leg.minutes)}){pause}."

    def _visit(self, stop: Stop) -> str:
        if identity(stop) in self._seen:
            return stop.note or "Take the time to see what you missed."
        self._seen.add(identity(stop))
        text = stop.note or f"Allow about {counted(max(1, round(stop.hours)), 'hour')} to look round."
        here = [mark for mark in self._landmarks if mark.holds(stop.lat, stop.lon)]
        here = [mark for mark in here if not is_shut(mark.name, self._request.first_day.month)]
        self._landmarks = [mark for mark in self._landmarks if mark not in here]
        unnamed = [mark.name for mark in here if mark.name not in text and stop.name not in mark.name]
        unnamed = [name for name in unnamed if name not in stop.name]
        return f"{text} On your list here: {listed(unnamed)}." if unnamed else text

    def _free_day(self, day: RouteDay) -> str:
        here = day.stops[0]
        if self._request.trip_type == "business":
            return f"The day is free for work in {here.name}, with no driving planned. {here.note}".strip()
        return f"A day without driving in {here.name}. {here.note or _NOTHING_MORE}"


def _breaks(minutes: int) -> str:
    if minutes >= 2 * _LONG_LEG:
        return ", with a break every two hours"
    return ", with a break on the way" if minutes >= _LONG_LEG else ""


def _ferries(leg: Leg) -> str:
    trains = [name for name in leg.crossing_names if name.endswith(("Channel Tunnel", "train"))]
    if leg.crossings > 1:
        return f"{leg.crossings} car ferries{' or trains' if trains else ''}"
    return "a car train" if trains else "a car ferry"


def overview(route: Route) -> str:
    stops = [stop for day in route.days for stop in day.stops]
    start, end = stops[0].name, stops[-1].name
    visits = {stop.name: stop.hours for stop in stops if stop.visit and stop.name not in (start, end)}
    longest = sorted(visits, key=lambda name: -visits[name])[: 7 if len(visits) == 7 else 6]
    sights = [name for name in visits if name in longest]
    sights += [counted(len(visits) - len(sights), "more stop")] if len(visits) > len(sights) else []
    days = counted(len(route.days), "day")
    if not route.km:
        return f"{route.reading}: {days} in {start}, with no driving planned."
    shape = f"from {start} and back" if start == end else f"from {start} to {end}"
    text = f"{route.reading}: {days} {shape}" + (f", taking in {listed(sights)}." if sights else ".")
    text += f" About {route.km:,} km and {duration(route.minutes)} at the wheel"
    most = max(day.minutes for day in route.days)
    return f"{text}, with no more than {duration(most)} on any day." if most < route.minutes else f"{text}."
