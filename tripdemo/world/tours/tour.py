"""Chooses stops and their order: most worth for the time that each adds, for as long as the days hold."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tripdemo.world.atlas.land import straight_km
from tripdemo.world.days.beds import DULL_BED
from tripdemo.world.days.calendar import Calendar
from tripdemo.world.days.day import Call
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.roads.network import MINUTES
from tripdemo.world.route import RouteBrief
from tripdemo.world.stops.tastes import Pace

_GLIMPSE_HOURS, _A_VISIT_HOURS = 2.5, 3
_LONGEST_OUTING_HOURS = 6.5
_MOST_CHECKS = 50  # after which a step gives up at its first miss
DETOUR_MINUTES_A_POINT = 45


class Menu(NamedTuple):
    """What the network's places offer, by node."""

    worth: Floats
    hours: Floats
    required: list[int]
    essential: list[int]
    """What the named drives are known for."""
    proposed: list[int]
    kept: list[int]
    """The stops of an earlier route, in order."""
    themes: list[list[int]]
    """For each interest, the places that serve it."""
    famous: list[int]
    onward: bool
    """Whether the trip is a journey along a road, rather than a tour of an area."""


def _turned(loop: list[Call]) -> list[Call]:
    return [loop[0], *loop[-2:0:-1], loop[-1]]


def _checked_at_the_end(grow: Callable[..., None]) -> Callable[..., None]:
    """Most changes fit, and checking is dear. So make them all, and go step by step only if that fails."""

    @functools.wraps(grow)
    def checked(tour: "Tour", *args: Any, **options: Any) -> None:
        before, tour.checking = tour.calls, False
        grow(tour, *args, **options)
        after, tour.calls, tour.checking = tour.calls, before, True
        if after is not before and not tour.accept(after, math.inf):
            grow(tour, *args, **options)

    return checked


class Tour:
    """An order of calls from the start to the end, grown one stop at a time. It always fits its days."""

    def __init__(
        self, calendar: Calendar, menu: Menu, brief: RouteBrief, pace: Pace, fixed: Sequence[int]
    ) -> None:
        self.calendar, self.menu, self.brief, self.pace, self.fixed = calendar, menu, brief, pace, list(fixed)
        self.calls, self.days, self.checking = [Call(node) for node in fixed], brief.days, True
        self.loop = len(fixed) == 2 and fixed[0] == fixed[-1]
        self._shortfall = calendar.shortfall(self.calls, self.days)
        self._misplaced_nights = math.inf
        self._held = list(fixed)
        # A short trip cannot give two days to one city, and no outing can outlast the day.
        self.hours = np.minimum(
            menu.hours, min(9, max(3, brief.days // 2 + 1)) if menu.onward else 2 + brief.days
        )
        main = [*menu.required, *([fixed[0], fixed[-1]] if menu.onward else [])]
        self.hours[main] = np.minimum(menu.hours[main], min(1 + 3 * brief.days, 9 if menu.onward else 24))
        self.hours[menu.essential] = np.maximum(self.hours, np.minimum(menu.hours, 6))[menu.essential]
        outing = min(_LONGEST_OUTING_HOURS, pace.longest - 2)
        self.hours = np.where(
            np.isinf(calendar.bed[: len(self.hours)]), np.minimum(self.hours, outing), self.hours
        )
        lat, lon = calendar.network.lat[: len(self.hours)], calendar.network.lon[: len(self.hours)]
        self._straight = straight_km(lat[:, None], lon[:, None], lat, lon)
        self._most_driving, self._checks_left = self._driving_budget(), _MOST_CHECKS

    def _driving_budget(self) -> float:
        """The minutes beyond which a tour is too tight to be worth checking."""
        rules, (minutes, _, km) = self.calendar.rules, self.calendar.travel(self.calls)
        return 0.88 * self.brief.days * min(rules.minutes, rules.km * (minutes / km if km > 200 else 1.2))

    def _minutes(self, nodes: Sequence[int]) -> Floats:
        return np.array([self.calendar.network.reach(node).travel[: len(self.hours)] for node in nodes])

    def _length(self, calls: Sequence[Call]) -> float:
        """In hours, visits and travel together."""
        reach = self.calendar.network.reach
        travel = sum(reach(a.node).travel[b.node] for a, b in itertools.pairwise(calls))
        return sum(call.hours for call in calls) + float(travel) / 60

    def detours(self, calls: Sequence[Call], nodes: Ints) -> tuple[Floats, Ints]:
        """The least minutes that each node would add, and the position at which it would."""
        order = [call.node for call in calls]
        minutes = self._minutes(order)
        added = (
            minutes[:-1, nodes] + minutes[1:, nodes] - minutes[np.arange(len(calls) - 1), order[1:]][:, None]
        )
        return added.min(axis=0), added.argmin(axis=0) + 1

    def _untangled(self, calls: list[Call]) -> list[Call]:
        """Reverse stretches and move single stops while that shortens the drive and the line on the map."""
        nodes = [call.node for call in calls]
        cost = self._minutes(nodes)[:, nodes] + self._straight[nodes][:, nodes]
        cost, order, last = (cost + cost.T) / 2, np.arange(len(calls)), len(calls) - 1
        pinned, inner = np.array([node in self.fixed[1:-1] for node in nodes]), np.arange(last - 1)
        while last > 2:
            now = cost[order][:, order]
            step = np.diagonal(now, 1)
            reverse = np.triu(step[:, None] + step - now[:-1, :-1] - now[1:, 1:], 2)
            saved = step[:-1] + step[1:] - np.diagonal(now, 2)
            move = saved[:, None] - (now[1:-1, :-1] + now[1:-1, 1:] - step)
            move[inner, inner] = move[inner, inner + 1] = 0
            # The waypoints keep their order.
            passed = np.cumsum(pinned[order])[:-1]
            reverse[passed - passed[:, None] > 1] = move[pinned[order][1:-1]] = 0
            better = list(order)
            if reverse.max() > 1:
                i, j = np.unravel_index(reverse.argmax(), reverse.shape)
                better[i + 1 : j + 1] = better[j:i:-1]
            elif move.max() > 1:
                i, j = np.unravel_index(move.argmax(), move.shape)
                better.insert(int(j + (j <= i)), better.pop(i + 1))
            else:
                break
            order = np.array(better)
        return [calls[at] for at in order]

    def accept(self, calls: list[Call], fullness: float, *, whatever_breaks: bool = False) -> bool:
        """Take these calls if they fit, and keep the wishes about nights and the last day no worse."""
        if self._length(calls) > fullness * self.pace.usual * self.days:
            return False
        if self.checking:
            self._checks_left -= 1
            short = self.calendar.shortfall(calls, self.days)
            worse = short.broken > self._shortfall.broken or short.misplaced_nights > self._misplaced_nights
            if math.isinf(short.broken) or (worse and not whatever_breaks):
                return False
            self._shortfall = short
        self.calls = calls
        return True

    def _with(self, call: Call, position: int) -> list[Call]:
        """A place that the tour already passes is visited there."""
        nodes = [each.node for each in self.calls]
        if call.node in nodes:
            at = nodes.index(call.node)
            return [*self.calls[:at], call, *self.calls[at + 1 :]]
        return self._untangled([*self.calls[:position], call, *self.calls[position:]])

    def _reachable(self, nodes: Iterable[int]) -> Ints:
        taken, start = {call.node for call in self.calls if call.hours}, self._minutes(self.fixed[:1])[0]
        return np.array([n for n in dict.fromkeys(nodes) if n not in taken and start[n] < np.inf], dtype=int)

    def _require(self) -> None:
        """Take in what was asked for: the stays first, and then the nearest first."""
        waiting = self._reachable(self.menu.required)
        while len(waiting):
            detour, position = self.detours(self.calls, waiting)
            best = int((detour - 1e6 * np.isin(waiting, list(self.calendar.rules.stays))).argmin())
            node, waiting = int(waiting[best]), np.delete(waiting, best)
            calls = self._with(Call(node, min(1.0, float(self.hours[node]))), position[best])
            tries = itertools.product((False, True), [calls, _turned(calls)][: 1 + self.loop])
            if any(self.accept(each, math.inf, whatever_breaks=anyway) for anyway, each in tries):
                self._held.append(node)

    @_checked_at_the_end
    def _add(
        self,
        nodes: Sequence[int],
        *,
        fullness: float = 1,
        eagerness: float = 1,
        hours: float = 24,
        most: int = 99,
    ) -> None:
        """Add the best of these nodes in turn. `eagerness` scales the detour that a stop can justify."""
        waiting, onward = self._reachable(nodes), self.menu.onward
        waiting = waiting[
            (self.hours[waiting] > 0) & (waiting != self.fixed[0]) & (waiting != self.fixed[-1])
        ]
        misses = 0.0
        patience = eagerness * self.pace.roaming * DETOUR_MINUTES_A_POINT * (0.5 if onward else 1)
        span = self._straight[self.fixed[:-1], self.fixed[1:]].sum() + 1
        while len(waiting) and most and misses < (6 if self._checks_left > 0 or not self.checking else 0.5):
            detour, position = self.detours(self.calls, waiting)
            worth, stay = self.menu.worth[waiting], np.minimum(self.hours[waiting], hours)
            if onward:
                # Stops should be spread along the way, not bunched at one end.
                stops = [self.fixed[0], self.fixed[-1], *(call.node for call in self.calls if call.hours)]
                apart = self._straight[stops].min(axis=0)[waiting] * self.days / span
                worth = worth * np.clip(apart, np.clip(worth / 12, 0.25, 0.7), 1)
            spare = fullness * self.pace.usual * self.days - self._length(self.calls)
            possible = (detour <= patience * worth) & (stay + detour / 60 <= spare + 1)
            if self.brief.days > 4 and eagerness < 1e6:
                possible &= detour <= max(10, self._most_driving - self.calendar.travel(self.calls)[MINUTES])
            if onward and eagerness < 3:
                possible &= detour <= 60 + 11 * self.days
            if not possible.any():
                return
            best = int(np.where(possible, worth / (2 + 0.6 * stay + np.maximum(detour, 0) / 40), -1).argmax())
            calls = self._with(Call(int(waiting[best]), float(stay[best])), position[best])
            waiting = np.delete(waiting, best)
            if any(
                self.accept(each, fullness)
                for each in [calls, _turned(calls)][: 1 + (self.loop and eagerness > 1)]
            ):
                most, misses = most - 1, 0
            else:
                misses += 1 if eagerness <= 1 else 0.5

    @_checked_at_the_end
    def _linger(self, fullness: float, hours: float = 24, *, ends: bool = True) -> None:
        """Give visits that were cut short their usual length, as far as there is time."""
        stops = {call.node for call in self.calls if call.hours or call.node in self.menu.essential}
        for node in sorted(stops | {self.fixed[0], self.fixed[-1]} if ends else stops, key=self._by_worth):
            now = next(call.hours for call in self.calls if call.node == node)
            full = min(
                float(self.hours[node]),
                24 if hours >= _A_VISIT_HOURS and node in self.menu.required else hours,
            )
            if self.checking and self._checks_left < -_MOST_CHECKS and now:
                continue
            for length in dict.fromkeys((full, round((now + full) / 2))):
                if length <= now or self.accept(self._with(Call(node, length), 0), fullness):
                    break

    def _by_worth(self, node: int) -> tuple[float, int]:
        return -self.menu.worth[node], node

    def grow(self) -> list[Call]:
        """What is required comes first and gets its time. Then come interests, fame and the rest."""
        self._take_what_is_required()
        self._take_what_is_liked()
        self._linger(1.05, 4 if self.menu.onward and not self.menu.kept else 24)
        self._keep_free(0 if self.brief.days < 8 else max(1, round(self.brief.days / 7)))
        self._fill_the_days()
        self._choose_direction()
        self._drop_dead_ends()
        return self.calls

    def _take_what_is_required(self) -> None:
        menu, short = self.menu, self.brief.days <= 4
        self._require()
        # Each gets a look before any gets long.
        self._linger(1.4, 1, ends=False)
        self._linger(1.2, _GLIMPSE_HOURS, ends=bool(menu.kept) or not menu.onward or short)
        if short and not menu.kept:
            self._linger(1, 4 if menu.onward else 24)
        self._linger(1.05, _A_VISIT_HOURS, ends=False)
        if menu.essential:  # what is on a named drive comes before anything beside it
            self._add([n for n in self.fixed if self.calendar.network.places[n].sight], fullness=1.1, hours=1)

    def _take_what_is_liked(self) -> None:
        menu = self.menu
        for theme in menu.themes:
            if not any(call.hours and call.node in theme for call in self.calls):
                self._add(theme, fullness=1.1, eagerness=3, hours=_A_VISIT_HOURS, most=1)
        self._keep_good_beds()
        self._add(menu.proposed, fullness=1.05, eagerness=1.5 / self.pace.roaming, hours=2 * _GLIMPSE_HOURS)
        self._add(menu.kept, fullness=1.15, eagerness=1e6, hours=_A_VISIT_HOURS)
        if self.brief.days > 4 and not (menu.onward or menu.kept):
            self._add(menu.famous, fullness=1.12, eagerness=4, hours=_A_VISIT_HOURS)

    def _keep_good_beds(self) -> None:
        """From here on, no stop or free day may put one more night into the wrong place."""
        good = (self.calendar.bed[: len(self.hours)] < DULL_BED) & (self.menu.worth > 1)
        if good.sum() > self.brief.days / 2 and not self.menu.kept:
            self._misplaced_nights = self._shortfall.misplaced_nights + self.brief.days // (
                5 if self.menu.onward else 12
            )

    def _fill_the_days(self) -> None:
        """The emptier the days still are, the longer the detour that a stop can justify."""
        menu, places = self.menu, self.calendar.network.places
        wanted = np.flatnonzero((menu.worth > 0) & self._on_the_way()).tolist()
        vouched = [node for node in wanted if places[node].rank < 4]
        # An earlier route gains stops only where a change has left it with time on its hands.
        room = 0.85 if menu.kept else 1
        if menu.onward:  # a look at each famous place by the road comes before any detour
            best = [node for node in vouched if places[node].rank == 1]
            self._add(best, fullness=room, hours=_A_VISIT_HOURS, eagerness=0.8)
        for fullness, eagerness in ((1, 1), (0.88, 2), (0.68, 3.5)):
            self._add(vouched, fullness=fullness * room, eagerness=eagerness)
        # A town that only the gazetteer speaks for is there to save a thin trip, not to cram a full one.
        self._add(wanted, fullness=(0.72 if len(vouched) > 5 else 0.9) * room)
        if len(self.calls) == 2 and self.loop:  # a road trip needs somewhere to drive to
            self._add(wanted, fullness=1.25, eagerness=1e6, hours=_GLIMPSE_HOURS, most=1)

    def _on_the_way(self) -> Mask:
        """Going back from the start or on past the end is for trips with days to spare."""
        held = [call.node for call in self.calls if call.node in self._held]
        ends = self._minutes(held)
        direct = np.diagonal(ends[:, held], 1)[:, None]
        if self.menu.essential and self.menu.onward:  # a named drive is left only for what is worth it
            worthwhile = (25 + 7 * self.menu.worth.clip(0, 9)) * (1 + self.brief.days / 28)
            return np.asarray((ends[:-1] + ends[1:] - direct).min(axis=0) <= worthwhile)
        slack = 20 + max(0, 15 * self.brief.days - direct.sum() / 2)
        return np.asarray(
            (np.maximum(ends[:-1], ends[1:]) <= direct + slack).any(axis=0) | (not self.menu.onward)
        )

    def _drop_dead_ends(self) -> None:
        """A sight at the end of a side road is not driven to unless there is time to see it."""
        for node in self.fixed[1:-1]:
            rest = [call for call in self.calls if call != Call(node)]
            lesser = self.calendar.network.places[node].sight and node not in self.menu.essential
            if lesser and len(rest) > 1 and self._length(self.calls) - self._length(rest) > 0.3:
                self.accept(rest, math.inf)

    def _choose_direction(self) -> None:
        """Drive a loop the way that it went before, or so that what was asked for is not left until last."""
        inner = [call.node for call in self.calls[1:-1]]
        earlier = [self.menu.kept.index(node) for node in inner if node in self.menu.kept]
        asked = [at for at, node in enumerate(inner) if node in self.menu.required]
        if len(earlier) > 1:
            backwards = np.sign(np.diff(earlier)).sum() < 0
        else:
            backwards = bool(asked) and 2 * np.mean(asked) > len(inner) - 1
        if self.loop and backwards:
            self.accept(_turned(self.calls), math.inf)

    def _keep_free(self, count: int) -> None:
        """A road that takes most of the days leaves none to rest in. Long stays are rest enough."""
        if self.brief.rest_days is not None:
            count = self.brief.rest_days
        elif self.calendar.rules.nights_each > 1 or not count:
            return
        elif self.menu.onward:
            bare = self.calendar.days_needed(
                [Call(call.node) for call in self.calls if call.node in self._held]
            )
            count *= bare < 0.55 * self.brief.days
        for days in range(max(1, self.brief.days - count), self.brief.days + 1):
            short = self.calendar.shortfall(self.calls, days)
            if short.broken <= self._shortfall.broken and short.misplaced_nights <= self._misplaced_nights:
                self.days = days
                return
