"""Cuts an ordered tour into even days, and chooses the bed for each night.

A tour's visits are laid out as a row of slots, a long visit taking several. A night is a number of slots done
and a bed near that point, and a day leads from one night to the next. The cheapest chain of days is the plan.
A bed need not be on the way, so one town can be the base for several days.
"""

import copy
import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tripdemo.world.days.beds import DULL_BED, GOOD_BED
from tripdemo.world.days.chain import BROKEN_WISH, MISPLACED_NIGHT, Chain, PossibleDays
from tripdemo.world.days.day import Call, Day, DayRules, merged
from tripdemo.world.files import Floats, Ints
from tripdemo.world.roads.network import AFLOAT, KM, MINUTES, Network

_HALF_DAY_HOURS = 4
_FERRY_AWAKE_MINUTES = 540  # the rest of a longer crossing is slept through
_PICK_UP_HOURS = HAND_BACK_HOURS = 1
_WASTED_MINUTES, _AN_EVENING_AWAY = 90, 75


class Shortfall(NamedTuple):
    """How a tour's best days fall short. Both are infinite if it does not fit."""

    broken: float
    """The wishes in the rules that they break."""
    misplaced_nights: float
    """The fewest nights that would have to be in the wrong place."""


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
            dislike = self.bed + MISPLACED_NIGHT / 2 * (self.bed >= DULL_BED)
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

    def _possible_days(self, tour: Sequence[Call]) -> PossibleDays:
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
        return PossibleDays(slots, done, bed, start, end, minutes, hours, broken, misplaced)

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
            broken = float(
                np.floor(
                    Chain(self.network, rules, self.bed, days, most_days, 0).totals.min() / BROKEN_WISH + 0.1
                )
            )
        return Shortfall(broken, float(fewest[-1]))

    def split(self, tour: Sequence[Call], most_days: int, *, leisurely: bool) -> list[Day]:
        """As many days as the tour fills, up to `most_days`. It must fit in that many."""
        days = self._possible_days(tour)
        # With time to spare, a price of h² a day makes days of h hours the cheapest; the rest are free.
        usual = min(4.3 if leisurely else 6.2, self.hours(tour) / (0.7 * most_days))
        chain = Chain(self.network, self.rules, self.bed, days, most_days, usual**2)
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
