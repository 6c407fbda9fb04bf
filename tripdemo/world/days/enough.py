"""For a trip that does not fit its days: how much more it would take, and which part of a drive to keep."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.words import counted, duration, listed
from tripdemo.world.atlas.drives import Drive
from tripdemo.world.atlas.guide import Place
from tripdemo.world.days.calendar import Calendar
from tripdemo.world.days.day import Call, merged
from tripdemo.world.roads.network import KM, MINUTES
from tripdemo.world.route import MOST_DRIVE_MINUTES, RouteBrief
from tripdemo.world.stops.outline import Point

_SHORTEST_VISIT_HOURS = 0.5
_COMFORTABLE = 0.75  # of the limit, day after day
_TRIES = 8


def daily_limit(brief: RouteBrief) -> str:
    km = f" and {brief.max_drive_km:,} km" if brief.max_drive_km is not None else ""
    return f"{duration(brief.max_drive_minutes)}{km} of driving a day"


class Needs(NamedTuple):
    """What a tour would take: more days at the same limit, or the same days at a higher one."""

    days: int | None
    hours: int | None
    km: int | None

    def phrase(self, brief: RouteBrief) -> str:
        ways = [f"at least {self.days} days at {daily_limit(brief)}"] if self.days else []
        if limits := [f"{most:,} {unit}" for most, unit in ((self.hours, "h"), (self.km, "km")) if most]:
            ways.append(f"{listed(limits)} a day to fit in {counted(brief.days, 'day')}")
        if not ways:
            return f"cannot be done at {daily_limit(brief)}, because the towns on the way are too far apart"
        return f"needs {', or '.join(ways)}"


def needs(calendar: Calendar, tour: Sequence[Call], days: int) -> Needs:
    """For a tour that does not fit in `days`."""
    rules, (minutes, _, km) = calendar.rules, calendar.travel(tour)
    more = calendar.days_needed(tour)
    if math.isinf(more) and rules.minutes and minutes / rules.minutes > days:
        more = math.ceil(minutes / rules.minutes)
    more_days = None if math.isinf(more) else int(more)
    least = max(math.ceil(minutes / days / 60), math.ceil(rules.minutes / 60), 1)
    for hours in range(least, MOST_DRIVE_MINUTES // 60 + 1):
        if calendar.limited_to(60 * hours, math.inf).days_needed(tour) <= days:
            far = max(rules.km, 50 * math.ceil(km / days / 50))
            while calendar.limited_to(60 * hours, far).days_needed(tour) > days if far < math.inf else False:
                far += 50
            return Needs(
                more_days, hours if 60 * hours > rules.minutes else None, int(far) if far > rules.km else None
            )
    return Needs(more_days, None, None)


def calls_for(points: Sequence[Point], node: Mapping[Place, int], hours: float = 0) -> list[Call]:
    """A tour has a first and a last call, even if they are at one place and there is nothing between."""
    calls = merged([Call(node[point.place], hours * point.essential) for point in points])
    return calls if len(calls) > 1 else [calls[0], Call(calls[0].node)]


class DriveFitter:
    """Keeps as much of the outline's named drives as the days allow."""

    def __init__(self, calendar: Calendar, node: Mapping[Place, int], brief: RouteBrief) -> None:
        self.calendar, self.node = calendar, node
        lingering = sum(least - 1 for least, _ in calendar.rules.stays.values())
        self.days = max(1, brief.days - lingering)
        self._visit = _SHORTEST_VISIT_HOURS * (brief.nights_each == 1)
        self._moves = min(self.days, (self.days - 1) // brief.nights_each + 1)

    def calls(self, points: Sequence[Point]) -> list[Call]:
        return calls_for(points, self.node, _SHORTEST_VISIT_HOURS)

    def _load(self, points: Sequence[Point]) -> float:
        """The driving, as a share of what the limits allow."""
        travel, rules = self.calendar.travel(self.calls(points)), self.calendar.rules
        return float(
            max(travel[MINUTES] / max(1, rules.minutes), travel[KM] / max(1, rules.km)) / self._moves
        )

    def _fits(self, points: Sequence[Point]) -> bool:
        calls = calls_for(points, self.node, self._visit)
        return self._load(points) <= 1 and self.calendar.days_needed(calls) <= self._moves

    def fit(self, points: list[Point]) -> list[Point]:
        """First the longest detours to lesser waypoints go, and then the ends of each drive."""
        drives = list(dict.fromkeys(point.drive for point in points if point.drive))
        if not drives:
            return points
        kept = self._without_byways(points)
        for drive in reversed(drives):
            if not self._fits(kept):
                kept = self._best_stretch(kept, drive)
        return kept

    def _without_byways(self, points: list[Point]) -> list[Point]:
        def minutes(*some: Point) -> float:
            return float(self.calendar.travel([Call(self.node[point.place]) for point in some])[:KM].sum())

        while self._load(points) > _COMFORTABLE or not self._fits(points):
            threes = zip(points, points[1:], points[2:], strict=False)
            saved = [
                minutes(a, b, c) - minutes(a, c) if b.drive and not b.essential else 0 for a, b, c in threes
            ]
            if max(saved, default=0) <= 20:
                break
            at = int(np.argmax(saved)) + 1
            points = [*points[:at], *points[at + 1 :]]
        return points

    def _best_stretch(self, points: list[Point], drive: Drive) -> list[Point]:
        own = [at for at, point in enumerate(points) if point.drive is drive]
        marks = [at for at in own if points[at].essential or at in (own[0], own[-1])]
        options = []
        for first, last in itertools.combinations_with_replacement(marks, 2):
            part = [p for at, p in enumerate(points) if p.drive is not drive or first <= at <= last]
            ends_have_beds = all(not end.drive or not end.place.sight for end in (part[0], part[-1]))
            if ends_have_beds and (load := self._load(part)) <= _COMFORTABLE + 0.1:
                seen = {
                    p.place: 1 + (p.place.rank == 1) / 2 for p in part if p.drive is drive and p.essential
                }
                options.append((load - sum(seen.values()), part))
        options.sort(key=lambda option: option[0])
        fitting = (part for _, part in options[:_TRIES] + options[_TRIES::4] if self._fits(part))
        return next(fitting, [point for point in points if point.drive is not drive] or points[:1])
