"""Chooses stops and their order: most worth for the time that each adds, for as long as the days hold."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.land import straight_km
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.route import RouteBrief
from tripdemo.world.routing.days import Calendar, Call, Day, with_rest_days

_GLIMPSE_HOURS = 2.5
_LONGEST_OUTING_HOURS = 6.5
_DETOUR_MINUTES_A_POINT = 45


class Menu(NamedTuple):
    """What the network's places offer, by node."""

    worth: Floats
    hours: Floats
    required: list[int]
    proposed: list[int]
    themes: list[list[int]]
    """For each interest, the places that serve it."""
    famous: list[int]


def day_hours(brief: RouteBrief) -> tuple[float, float]:
    """The usual and the longest day, visits and driving together."""
    usual = 8.3 if brief.days <= 4 else 7.8 if brief.days <= 9 else 7.3
    return (usual - 0.8, 9) if brief.style == "family" else (usual, 10)


def _visit_hours(calendar: Calendar, menu: Menu, days: int) -> Floats:
    """A short trip cannot give two days to one city, and no outing can outlast the day."""
    hours = np.minimum(menu.hours, 2 + days)
    hours[menu.required] = np.minimum(menu.hours[menu.required], 1 + 3 * days)
    return np.where(np.isinf(calendar.bed[: len(hours)]), np.minimum(hours, _LONGEST_OUTING_HOURS), hours)


def _turned(loop: list[Call]) -> list[Call]:
    return [loop[0], *loop[-2:0:-1], loop[-1]]


class Tour:
    """An order of calls from the start to the end, grown one stop at a time. It always fits its days."""

    def __init__(self, calendar: Calendar, menu: Menu, brief: RouteBrief, fixed: Sequence[int]) -> None:
        self.calendar, self.menu, self.brief, self.fixed = calendar, menu, brief, list(fixed)
        self.calls = [Call(node) for node in fixed]
        self.usual = day_hours(brief)[0]
        self.hours = _visit_hours(calendar, menu, brief.days)
        self.days, self.one_way = brief.days, fixed[0] != fixed[-1]
        if self.one_way:
            self.hours = np.minimum(self.hours, min(9, max(3, brief.days // 2 + 1)))
            self.hours[self.fixed] = np.minimum(menu.hours[self.fixed], 9)
        network, count = calendar.network, len(menu.worth)
        lat, lon = network.lat[:count], network.lon[:count]
        self._straight = straight_km(lat[:, None], lon[:, None], lat, lon)

    def _minutes(self, calls: Sequence[Call]) -> Floats:
        reaches = (self.calendar.network.reach(call.node) for call in calls)
        return np.array([(reach.minutes + reach.afloat)[: len(self.hours)] for reach in reaches])

    def detours(self, calls: Sequence[Call], nodes: Ints) -> tuple[Floats, Ints]:
        """The least minutes that each node would add, and the position at which it would."""
        minutes, order = self._minutes(calls), [call.node for call in calls]
        added = (
            minutes[:-1, nodes] + minutes[1:, nodes] - minutes[np.arange(len(calls) - 1), order[1:]][:, None]
        )
        return added.min(axis=0), added.argmin(axis=0) + 1

    def untangled(self, calls: list[Call]) -> list[Call]:
        """Reverse stretches and move single stops while that shortens the drive and the line on the map."""
        nodes = [call.node for call in calls]
        cost = self._minutes(calls)[:, nodes] + self._straight[np.ix_(nodes, nodes)]
        cost, order, last = (cost + cost.T) / 2, np.arange(len(calls)), len(calls) - 1
        waypoints = self.fixed[1:-1]
        while last > 2:
            now = cost[np.ix_(order, order)]
            step = np.diagonal(now, 1)
            reverse = np.triu(step[:, None] + step - now[:-1, :-1] - now[1:, 1:], 2)
            saved = step[:-1] + step[1:] - np.diagonal(now, 2)
            move = saved[:, None] - (now[1:-1, :-1] + now[1:-1, 1:] - step)
            move[np.arange(last - 1), np.arange(last - 1)] = move[np.arange(last - 1), np.arange(1, last)] = 0
            better = list(order)
            if reverse.max() > 1:
                i, j = np.unravel_index(reverse.argmax(), reverse.shape)
                better[i + 1 : j + 1] = better[j:i:-1]
            elif move.max() > 1:
                i, j = np.unravel_index(move.argmax(), move.shape)
                better.insert(int(j + (j <= i)), better.pop(i + 1))
            else:
                break
            if [nodes[at] for at in better[1:-1] if nodes[at] in waypoints] != waypoints:
                break
            order = np.array(better)
        return [calls[at] for at in order]

    def _accept(self, calls: list[Call], fullness: float) -> bool:
        fits = self.calendar.hours(calls) <= fullness * self.usual * self.days
        if fits := fits and self.calendar.days_needed(calls) <= self.days:
            self.calls = calls
        return fits

    def _stay(self, node: int, hours: float, fullness: float) -> bool:
        at = [call.node for call in self.calls].index(node)
        return self._accept([*self.calls[:at], Call(node, hours), *self.calls[at + 1 :]], fullness)

    def _add(
        self,
        nodes: Iterable[int],
        *,
        fullness: float = 1,
        eagerness: float = 1,
        hours: float = 24,
        most: int = 99,
    ) -> None:
        """Add the best of these nodes in turn. `eagerness` scales the detour that a stop can justify."""
        start = self.calendar.network.reach(self.calls[0].node).minutes
        taken = {call.node for call in self.calls}
        waiting = np.array(
            [n for n in dict.fromkeys(nodes) if n not in taken and start[n] < np.inf], dtype=int
        )
        misses, patience = 0, eagerness * _DETOUR_MINUTES_A_POINT * (0.5 if self.one_way else 1)
        while len(waiting) and most and misses < 8:
            detour, position = self.detours(self.calls, waiting)
            worth, stay = self.menu.worth[waiting], np.minimum(self.hours[waiting], hours)
            if self.one_way:
                # Stops should be spread along the way, not bunched at one end.
                nearest = self._straight[[call.node for call in self.calls]].min(axis=0)[waiting]
                apart = nearest * self.days / (self._straight[self.fixed[0], self.fixed[-1]] + 1)
                worth = worth * np.clip(apart, np.clip(worth / 12, 0.25, 0.7), 1)
            spare = fullness * self.usual * self.days - self.calendar.hours(self.calls)
            possible = (detour <= patience * worth) & (stay + detour / 60 <= spare + 1)
            if self.one_way and eagerness < 3:
                possible &= detour <= 80 + 15 * self.days
            if not possible.any():
                return
            best = int(np.where(possible, worth / (2 + 0.6 * stay + np.maximum(detour, 0) / 40), -1).argmax())
            call, at = Call(int(waiting[best]), float(stay[best])), position[best]
            waiting = np.delete(waiting, best)
            calls = self.untangled([*self.calls[:at], call, *self.calls[at:]])
            tries = [calls] if self.one_way or eagerness <= 1 else [calls, _turned(calls)]
            if any(self._accept(each, fullness) for each in tries):
                most, misses = most - 1, 0
            else:
                misses += eagerness <= 1

    def _linger(self, fullness: float, hours: float = 24) -> None:
        """Give visits that were cut short their usual length, as far as there is time."""
        for node in sorted(
            {call.node for call in self.calls}, key=lambda node: (-self.menu.worth[node], node)
        ):
            now = next(call.hours for call in self.calls if call.node == node)
            full = min(float(self.hours[node]), hours)
            for length in (full, round((now + full) / 2)):
                if length <= now or self._stay(node, length, fullness):
                    break

    def plan(self) -> list[Day]:
        menu, brief = self.menu, self.brief
        self._add(menu.required, fullness=2, eagerness=math.inf, hours=_GLIMPSE_HOURS)
        self._add(menu.required, fullness=2, eagerness=math.inf, hours=1)
        self._linger(1.2, _GLIMPSE_HOURS)
        if brief.days <= 4:
            self._linger(1, 4 if self.one_way else 24)
        self._keep_rest_days(brief.days // 10)
        for theme in menu.themes:
            if not any(call.hours and call.node in theme for call in self.calls):
                self._add(theme, fullness=1.1, eagerness=3, hours=_GLIMPSE_HOURS + 1, most=1)
        self._add(menu.proposed, fullness=1.05, eagerness=1.5, hours=2 * _GLIMPSE_HOURS)
        if brief.days > 4:
            self._add(menu.famous, fullness=1.12, eagerness=4, hours=_GLIMPSE_HOURS + 0.5)
        self._add(menu.famous, eagerness=1.5)
        self._linger(1.05, 4 if self.one_way else 24)
        self._keep_rest_days(0 if brief.days < 8 else max(1, round(brief.days / 7)))
        wanted = np.flatnonzero((menu.worth > 0) & self._on_the_way()).tolist()
        vouched = [node for node in wanted if self.calendar.network.places[node].rank < 4]
        if self.one_way:  # a look at each famous place by the road comes before any detour
            best = [node for node in vouched if self.calendar.network.places[node].rank == 1]
            self._add(best, hours=_GLIMPSE_HOURS + 0.5, eagerness=0.8)
        self._add(vouched)
        self._linger(1.05)
        self._add(
            [n for n in vouched if self.hours[n] <= 2 * _GLIMPSE_HOURS], hours=_GLIMPSE_HOURS, eagerness=0.6
        )
        # A town that only the gazetteer speaks for is there to save a thin trip, not to cram a full one.
        self._add(vouched, fullness=0.95, eagerness=2)
        self._add(vouched, fullness=0.78, eagerness=3.5)
        self._add(wanted, fullness=0.72 if len(vouched) > 5 else 0.9)
        self._add(wanted, fullness=0.55, eagerness=2.5)
        if len(self.calls) == 2 and not self.one_way:  # a road trip needs somewhere to drive to
            self._add(wanted, fullness=1.25, eagerness=math.inf, hours=_GLIMPSE_HOURS, most=1)
        self._best_first()
        days = self.calendar.split(self.calls, self.days, leisurely=brief.days < 7)
        return with_rest_days(
            days, brief.days, {c.node: float(menu.worth[c.node]) ** 0.5 for c in self.calls}
        )

    def _on_the_way(self) -> Mask:
        """Going back from the start or on past the end is for trips with days to spare."""
        ends = self._minutes([Call(node) for node in self.fixed])
        direct = np.diagonal(ends[:, self.fixed], 1)[:, None]
        slack = 20 + max(0, 15 * self.brief.days - direct.sum() / 2)
        return np.asarray(
            (np.maximum(ends[:-1], ends[1:]) <= direct + slack).any(axis=0) | (not self.one_way)
        )

    def _best_first(self) -> None:
        """Drive a loop the way round that does not leave what was asked for until last."""
        positions = [at for at, call in enumerate(self.calls[1:-1]) if call.node in self.menu.required]
        if not self.one_way and positions and 2 * np.mean(positions) > len(self.calls) - 3:
            self._accept(_turned(self.calls), math.inf)

    def _keep_rest_days(self, count: int) -> None:
        """A road that takes most of the days leaves none to rest in."""
        bare = self.calendar.days_needed([Call(node) for node in self.fixed]) if self.one_way else 0
        count = count if bare < 0.55 * self.brief.days else 0
        self.days = int(max(self.brief.days - count, self.calendar.days_needed(self.calls)))


def day_trips(calendar: Calendar, menu: Menu, brief: RouteBrief, base: int) -> list[Day]:
    """Every night in one town, with a round of the best places left on some of the days."""
    tour, business = Tour(calendar, menu, brief, [base, base]), brief.style == "business"
    outings = math.ceil(brief.days * 0.6) if business else brief.days - brief.days // 5
    day_length, at_base = tour.usual - 1.5 * business, min(float(tour.hours[base]), 6)
    waiting = [n for n in np.flatnonzero(menu.worth > 0).tolist() if n != base]
    waiting = [n for n in waiting if calendar.network.reach(base).minutes[n] <= calendar.limit / 2]
    unserved, days = [set(theme) - {base} for theme in menu.themes if base not in theme], list[Day]()
    while len(days) < outings or (len(days) < brief.days and set(waiting) & set(menu.required)):
        day = [Call(base, 0 if days else at_base), Call(base)]
        # The first outing is made even if nothing is worth much.
        first = bool(days) and all(len(done) == 1 for done in days)
        patience = _DETOUR_MINUTES_A_POINT * (8 if first else 2)
        while waiting:
            nodes = np.array(waiting)
            detour, position = tour.detours(day, nodes)
            required = np.isin(nodes, menu.required)
            stretch = required | (first and len(day) == 2)
            worth = menu.worth[nodes] * (
                1 + 3 * np.isin(nodes, list(set[int]().union(*unserved))) + 50 * required
            )
            worth *= 1 + 2 * np.isin(nodes, menu.proposed)
            spare = np.where(stretch, calendar.longest_day, day_length) - calendar.hours(day) - detour / 60
            stay = np.minimum(np.minimum(tour.hours[nodes], 6), np.floor(2 * spare) / 2)
            possible = (stay >= np.minimum(tour.hours[nodes], 3)) & (detour <= patience * worth)
            possible &= calendar.minutes(day) + detour <= np.where(
                stretch, calendar.limit, min(calendar.limit, 240)
            )
            if not possible.any():
                break
            best = int(np.where(possible, worth / (3 + detour / 60), -1).argmax())
            longer = [
                *day[: position[best]],
                Call(waiting.pop(best), float(stay[best])),
                *day[position[best] :],
            ]
            if calendar.minutes(longer) <= calendar.limit:
                day, unserved = longer, [theme for theme in unserved if nodes[best] not in theme]
        if days and len(day) == 2:
            break
        days.append(day if len(day) > 2 else day[:1])
    return with_rest_days(days, brief.days, {})
