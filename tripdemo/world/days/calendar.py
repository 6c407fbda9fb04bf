"""Cuts an ordered tour into even days, and chooses the bed for each night.

A tour's visits are laid out as a row of slots, a long visit taking several. A night is a number of slots done
and a bed near that point, and a day leads from one night to the next. The cheapest chain of days is the plan.
A bed need not be on the way, so one town can be the base for several days.
"""

import copy
import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from tripdemo.world.atlas.land import straight_km
from tripdemo.world.days.beds import DULL_BED, GOOD_BED
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.roads.network import AFLOAT, KM, MINUTES, Network

_HALF_DAY_HOURS = 4
_FERRY_AWAKE_MINUTES = 540  # the rest of a longer crossing is slept through
_PICK_UP_HOURS = HAND_BACK_HOURS = 1
_WASTED_MINUTES, _AN_EVENING_AWAY = 90, 75
_BROKEN_WISH = 100_000  # more than any plan costs that breaks none
_FREE_DAY, _SHORT_MOVE, _MISPLACED_NIGHT = 30, 45, 40
_FIRST_NIGHT, _MOST_FOR_A_FIRST_NIGHT = 2, 35


class Call(NamedTuple):
    """Time spent at a node of the network; none where the party only passes or sleeps."""

    node: int
    hours: float = 0


Day = list[Call]


@dataclass(frozen=True)
class DayRules:
    """The first three are never broken. The others are wishes, kept wherever the days allow."""

    minutes: int
    km: float = math.inf
    hours: float = 10
    last_day_minutes: int | None = None
    last_day_afloat: int | None = None
    """A ferry that is cancelled on the last day leaves no way home."""
    nights_each: int = 1
    stays: dict[int, tuple[int, int | None]] = field(default_factory=dict)
    """The fewest and the most nights in a row at a node, which is a call of the tour."""
    first_night: int | None = None
    last_night: int | None = None
    earlier: dict[int, int] = field(default_factory=dict)
    """The nights in a row that an earlier route had at a node."""
    moving: float = 13
    """The price of changing beds."""
    wished_towns: tuple[int, ...] = ()
    """Those that should get an evening, and not only a call from far away."""
    liked: dict[int, float] = field(default_factory=dict)
    """How much more a night at a node is worth to this party than to others. The first is worth most."""


class Shortfall(NamedTuple):
    """How a tour's best days fall short. Both are infinite if it does not fit."""

    broken: float
    """The wishes in the rules that they break."""
    misplaced_nights: float
    """The fewest nights that would have to be in the wrong place."""


class _Days(NamedTuple):
    """Every possible day, as a step between two nights. The first night is the start, the last the finish."""

    slots: list[Call]
    done: Ints
    bed: Ints
    start: Ints
    end: Ints
    minutes: Floats
    hours: Floats
    broken: Floats
    """How many wishes each day breaks."""
    misplaced: Floats
    """Whether each day ends in a dull town, or sees a wished town with no night near it."""


class Calendar:
    def __init__(self, network: Network, rules: DayRules, bed: Floats, ends: Collection[int]) -> None:
        """`bed` is the price of a night at each node. The trip's `ends` may always serve as bases."""
        self.network, self.rules, self.bed = network, rules, bed
        self._bases = {*ends, *rules.stays, *rules.earlier}
        self._between: dict[tuple[int, int], tuple[list[int], float]] = {}

    def limited_to(self, minutes: int, km: float) -> "Calendar":
        other = copy.copy(self)
        other.rules, other._between = replace(self.rules, minutes=minutes, km=km), {}
        return other

    def beds_between(self, start: int, end: int) -> tuple[list[int], float]:
        """The best bed at each end and in each stretch of a drive.

        With them come the most minutes that one day of it can travel, or 0 if it takes only a day.
        """
        if (start, end) not in self._between:
            out, back = self.network.reach(start), self.network.reach(end)
            direct, afloat, km = out.table[:, end]
            limit = min(self.rules.minutes, self.rules.km * direct / km if km else math.inf)
            chosen = [node for node in (start, end) if self.bed[node] < math.inf]
            dislike = self.bed + _MISPLACED_NIGHT / 2 * (self.bed >= DULL_BED)
            dislike[list(self.rules.liked)] -= list(self.rules.liked.values())
            for reach, node in ((out, start), (back, end)):
                if self.bed[node] > GOOD_BED:
                    away = np.where(reach.minutes > limit, np.inf, reach.travel)
                    prices = (dislike + away * weight for weight in (0.3, 1.2))
                    chosen += [int(price.argmin()) for price in prices if price.min() < np.inf]
            if limit / 4 < direct < math.inf:
                along = out.travel
                detour = along + back.travel - along[end]
                towns = np.flatnonzero((detour <= max(90, min(direct / 4, 180))) & np.isfinite(self.bed))
                towns = towns[np.argsort(detour[towns] / 2.5 + dislike[towns], kind="stable")]
                stretches = along[towns] // max(10, limit / 7)
                chosen += towns[np.unique(stretches, return_index=True)[1]].tolist()
            self._between[start, end] = list(dict.fromkeys(chosen)), (limit + afloat) * (direct > limit)
        return self._between[start, end]

    def beds_near(self, node: int) -> list[int]:
        """The best few other beds around one."""
        price = self.bed + self.network.reach(node).travel / 3
        return [
            bed
            for bed in np.argsort(price, kind="stable")[:4].tolist()
            if bed != node and price[bed] < np.inf
        ]

    def _nights(self, slots: list[Call]) -> tuple[Ints, Ints, dict[int, float]]:
        """Each night as slots done and a bed, and the beds from which a whole day may be spent driving."""
        nodes = [slot.node for slot in slots]
        good = {node for node in nodes if self.bed[node] <= GOOD_BED} | self._bases
        bases = np.array(sorted(node for node in good if self.bed[node] < math.inf), dtype=int)
        reaches = [self.network.reach(node) for node in nodes]
        tables = np.array([reach.travel[bases] for reach in reaches])
        following = np.concatenate([tables[1:], tables[:1]])
        away = np.minimum(tables, following)
        price = np.where(away <= min(self.rules.minutes / 2, 150), away + 2 * self.bed[bases], np.inf)
        # A base must not be driven back to from what the next day passes anyway.
        onward = [reach.travel[node] for reach, node in zip(reaches, [*nodes[1:], nodes[-1]], strict=True)]
        wasted = tables + following - np.minimum(onward, 1e7)[:, None]
        too_far = wasted > _WASTED_MINUTES * max(1, self.rules.nights_each - 1)
        asked = np.array([base in self.rules.stays for base in bases.tolist()], dtype=bool)
        kept = np.array([base in self.rules.earlier for base in bases.tolist()], dtype=bool)
        price[too_far & ~asked & ~kept] = np.inf
        price[:, asked] -= 1000
        best = np.argsort(price, axis=1, kind="stable")[:, : 4 if self.rules.nights_each < 3 else 8]
        done, beds, halts = [0], [nodes[0]], dict[int, float]()
        for at, (here, there) in enumerate(itertools.pairwise([*nodes, nodes[-1]])):
            between, a_day = self.beds_between(here, there)
            near = best[at][price[at, best[at]] < np.inf]
            if here == there and at < len(nodes) - 1:  # nobody drives far to go on with the same visit
                near = near[away[at, near] <= 30]
            elif not slots[at].hours and at:  # nor to a mere waypoint and back
                near = near[tables[(at + 1) % len(nodes), near] < self.network.reach(here).minutes[there]]
            found = dict.fromkeys([*between, *bases[near].tolist()])
            done += [at + 1] * len(found)
            beds += found
            halts |= dict.fromkeys(between if a_day else (), a_day)
        return np.array([*done, len(nodes)]), np.array([*beds, nodes[-1]]), halts

    def _possible_days(self, tour: Sequence[Call]) -> _Days:
        slots, rules, firsts = list[Call](), self.rules, dict[int, int]()
        for node, hours in tour:
            firsts.setdefault(node, len(slots))
            parts = max(1, math.ceil(hours / _HALF_DAY_HOURS)) if self.bed[node] < math.inf else 1
            slots += [Call(node, hours / parts)] * parts
        nodes = [slot.node for slot in slots]
        done, bed, halts = self._nights(slots)
        searched = {node: self.network.nearby(node, minutes) for node, minutes in halts.items()}
        searched |= {node: self.network.reach(node) for node in nodes}
        # Minutes, ferry minutes and km from each searched node to each bed. The last row is for the others.
        table = np.array([reach.table.take(bed, axis=1) for reach in searched.values()])
        table = np.concatenate([table, np.full((1, *table.shape[1:]), np.inf)])
        row = np.full(len(self.bed), -1)
        row[list(searched)] = np.arange(len(searched))
        steps = [self.network.reach(a).table[:, b] for a, b in itertools.pairwise(nodes)]
        travelled = np.cumsum([np.zeros(3), *np.minimum(steps, 1e7)], axis=0)
        visited = np.cumsum([0, *(slot.hours for slot in slots)])

        # A day can begin at any night from which the visits alone do not overfill it.
        earliest = np.searchsorted(done, np.searchsorted(visited, visited[done] - rules.hours - 0.01))
        counts = np.minimum(np.searchsorted(done, done, side="right"), len(bed) - 1) - earliest
        counts[0] = 0
        end = np.repeat(np.arange(len(bed)), counts)
        start = np.arange(len(end)) - (np.cumsum(counts) - counts - earliest)[end]
        first, last, slot_row = np.minimum(done[start], len(slots) - 1), done[end] - 1, row[nodes]
        travel = table[slot_row[first], :, start] + table[slot_row[last], :, end]
        travel += travelled[last] - travelled[first]
        idle = np.flatnonzero(done[start] == done[end])
        a, b = start[idle], end[idle]
        travel[idle] = np.minimum(table[row[bed[a]], :, b], table[row[bed[b]], :, a])
        travel[idle[bed[a] == bed[b]]] = 0

        minutes, afloat = travel[:, MINUTES], travel[:, AFLOAT]
        visiting = visited[done[end]] - visited[done[start]]
        final = end == len(bed) - 1
        hours = visiting + (minutes + np.minimum(afloat, _FERRY_AWAKE_MINUTES)) / 60 + HAND_BACK_HOURS * final
        hours += _PICK_UP_HOURS * ((start == 0) & ~final)
        fits = (minutes <= rules.minutes) & (travel[:, KM] <= rules.km)
        fits &= ((hours <= rules.hours + 0.01) | (visiting == 0)) & (
            (afloat <= 300) | (minutes <= rules.minutes / 2)
        )
        start, end, minutes, hours, final = (each[fits] for each in (start, end, minutes, hours, final))
        broken = 1.0 * final * (afloat[fits] > (rules.last_day_afloat or math.inf))
        if (most := rules.last_day_minutes) is not None:
            over = np.maximum(minutes - most, 60 * (hours - HAND_BACK_HOURS - 2) - most)
            broken += final * np.ceil(over.clip(0) / 60)
        if rules.first_night is not None:
            broken += (start == 0) & (bed[end] != rules.first_night)
        if rules.last_night is not None:
            broken += final & (bed[start] != rules.last_night)
        if rules.nights_each > 1:  # an idle day in a dull town is not what a longer stay is for
            broken += (hours == 0) & (self.bed[bed[end]] >= GOOD_BED - 1)
        for node in rules.stays.keys() & firsts.keys():
            there = ((bed[start] == node) & (start > 0)) | ((bed[end] == node) & ~final)
            broken += 40 * ((done[start] <= firsts[node]) & (firsts[node] < done[end]) & ~there)
        misplaced = 1.0 * ((self.bed[bed[end]] >= DULL_BED) & ~final)
        for node in firsts.keys() & rules.wished_towns:
            away = self.network.reach(node).minutes[bed]
            seen = (done[start] <= firsts[node]) & (firsts[node] < done[end])
            misplaced += seen & (np.minimum(away[start], away[end]) > _AN_EVENING_AWAY)
        return _Days(slots, done, bed, start, end, minutes, hours, broken, misplaced)

    def days_needed(self, tour: Sequence[Call]) -> float:
        """Infinite where some stretch has no bed within a day's drive."""
        days = self._possible_days(tour)
        reached = np.arange(len(days.bed)) == 0
        count, known = 0, 0
        while not reached[-1] and reached.sum() > known:
            count, known = count + 1, int(reached.sum())
            reached[days.end[reached[days.start]]] = True
        return count if reached[-1] else math.inf

    def shortfall(self, tour: Sequence[Call], most_days: int) -> Shortfall:
        rules, days = self.rules, self._possible_days(tour)
        fewest = np.where(np.arange(len(days.bed)) == 0, 0, np.inf)
        for _ in range(most_days):
            np.minimum.at(fewest, days.end, fewest[days.start] + days.misplaced)
        broken = 0.0 if fewest[-1] < math.inf else math.inf
        wishful = (
            rules.stays
            or rules.nights_each > 1
            or rules.last_day_afloat
            or rules.last_day_minutes is not None
        )
        if wishful and not broken:
            broken = float(np.floor(_Chain(self, days, most_days, 0).totals.min() / _BROKEN_WISH + 0.1))
        return Shortfall(broken, float(fewest[-1]))

    def split(self, tour: Sequence[Call], most_days: int, *, leisurely: bool) -> list[Day]:
        """As many days as the tour fills, up to `most_days`. It must fit in that many."""
        days = self._possible_days(tour)
        # With time to spare, a price of h² a day makes days of h hours the cheapest; the rest are free.
        usual = min(4.3 if leisurely else 6.2, self.hours(tour) / (0.7 * most_days))
        chain = _Chain(self, days, most_days, usual**2)
        nights = chain.nights(int(chain.totals.argmin()) + 1)
        if all(self.is_capped(bed) for bed in days.bed[nights[1:-1] or nights[:1]].tolist()):
            nights = chain.nights(most_days)  # no bed could take the days left over
        return [
            merged([Call(int(days.bed[a])), *days.slots[days.done[a] : days.done[b]], Call(int(days.bed[b]))])
            for a, b in itertools.pairwise(nights)
        ]

    def is_capped(self, node: int) -> bool:
        """Whether no night may be added here."""
        return math.isinf(self.bed[node]) or self.rules.stays.get(node, (1, None))[1] is not None

    def travel(self, day: Sequence[Call]) -> Floats:
        """Minutes of driving, minutes for ferries and km."""
        steps = [self.network.apart(a.node, b.node) for a, b in itertools.pairwise(day)]
        return sum(steps, np.zeros(3))

    def hours(self, day: Sequence[Call]) -> float:
        return sum(call.hours for call in day) + float(self.travel(day)[:KM].sum()) / 60

    def within_limits(self, day: Sequence[Call]) -> bool:
        minutes, _, km = self.travel(day)
        return bool(minutes <= self.rules.minutes and km <= self.rules.km)


class _Chain:
    """The cheapest chains of days. A state is a night, and how many nights in a row its bed has had."""

    def __init__(self, calendar: Calendar, days: _Days, most_days: int, day_price: float) -> None:
        rules, count = calendar.rules, len(days.bed)
        fewest, most = np.full(count, min(rules.nights_each, most_days)), np.full(count, np.inf)
        for node, (least, cap) in rules.stays.items():
            fewest[days.bed == node], most[days.bed == node] = least, cap or np.inf
        before = np.array([rules.earlier.get(bed, 0) for bed in days.bed.tolist()] if rules.earlier else [0])
        runs = np.arange(
            1, max(2, fewest.max(), before.max() + 1, *(most[most < np.inf] + 1).astype(int)) + 1
        )[:, None]
        asked = np.isin(days.bed, list(rules.stays))
        wrong = (fewest - runs).clip(0) + (runs > most)
        self._leaving = (
            _BROKEN_WISH * wrong * (1 + 2 * asked) + rules.moving * (1 + (runs == 1) / 2) + 200 * asked
        )
        self._leaving += 40 * np.abs(runs - before) * (before > 0) * ~asked
        liked = np.array([rules.liked.get(node, 0) for node in days.bed.tolist()])
        self._leaving -= np.minimum(_FIRST_NIGHT * liked, _MOST_FOR_A_FIRST_NIGHT)
        self._leaving[:, 0] = 0

        final, hours = days.end == count - 1, days.hours
        strain = 3 * np.clip(days.minutes / 60 - rules.minutes / 90, 0, None) ** 2 + days.minutes / 3.3
        busy = day_price + hours**2 + strain + 5 * np.clip(4 - hours, 0, None) ** 2
        bed = np.where(final, 0, calendar.bed[days.bed[days.end]])
        cost = (
            np.where(hours > 0, busy, _FREE_DAY * (bed >= 0) + bed.clip(0)) + bed + _BROKEN_WISH * days.broken
        )
        cost += _MISPLACED_NIGHT * days.misplaced - liked[days.end] * ~final
        stays = (days.bed[days.start] == days.bed[days.end]) & (days.start > 0) & ~final
        lat, lon = calendar.network.lat[days.bed], calendar.network.lon[days.bed]
        moved = straight_km(lat[days.start], lon[days.start], lat[days.end], lon[days.end])
        # Packing up for a hotel down the road is the move that people mind most.
        cost += _SHORT_MOVE * np.clip(1.7 - moved / 42, 0, 1) * (~stays & (days.start > 0) & ~final)
        self._moves, self._stays = ((days.start[k], days.end[k], cost[k]) for k in (~stays, stays))

        best = np.full((len(runs), count), np.inf)
        best[0, 0] = 0
        self._best = [best]
        onward = (np.minimum(runs, len(runs) - 1) * count + self._stays[1]).ravel()
        for _ in range(most_days):
            start, end, cost = self._moves
            after: Any = np.full(best.size, np.inf)
            np.minimum.at(after, end, (best + self._leaving).min(axis=0)[start] + cost)
            np.minimum.at(after, onward, (best[:, self._stays[0]] + self._stays[2]).ravel())
            best = after.reshape(best.shape)
            self._best.append(best)
        self.totals: Floats = np.array([best[0, -1] for best in self._best[1:]])

    def nights(self, days: int) -> list[int]:
        """The cheapest chain of that many days, from the start to the finish."""
        run, nights = 0, [self._best[0].shape[1] - 1]
        for best in reversed(self._best[:days]):
            start, end, cost = self._stays if run else self._moves
            into: Mask = end == nights[-1]
            sums = (best if run else best + self._leaving)[:, start[into]] + cost[into]
            if run:
                sums[np.minimum(np.arange(len(best)) + 1, len(best) - 1) != run] = np.inf
            run, which = divmod(int(sums.argmin()), sums.shape[1])
            nights.append(int(start[into][which]))
        return nights[::-1]


def merged(calls: Sequence[Call]) -> Day:
    return [
        Call(node, round(sum(call.hours for call in same), 1))
        for node, same in itertools.groupby(calls, key=lambda call: call.node)
    ]
