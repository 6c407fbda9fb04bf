"""Prices each possible day, and finds the cheapest chain of them from the start to the finish."""

from typing import Any, NamedTuple

import numpy as np

from tripdemo.world.atlas.land import straight_km
from tripdemo.world.days.day import Call, DayRules
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.roads.network import Network

BROKEN_WISH = 100_000  # more than any plan costs that breaks none
_FREE_DAY, _SHORT_MOVE, MISPLACED_NIGHT = 30, 45, 40
_FIRST_NIGHT, _MOST_FOR_A_FIRST_NIGHT = 2, 35


class PossibleDays(NamedTuple):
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


class Chain:
    """The cheapest chains of days. A state is a night, and how many nights in a row its bed has had."""

    def __init__(
        self,
        network: Network,
        rules: DayRules,
        bed_price: Floats,
        days: PossibleDays,
        most_days: int,
        day_price: float,
    ) -> None:
        count = len(days.bed)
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
            BROKEN_WISH * wrong * (1 + 2 * asked) + rules.moving * (1 + (runs == 1) / 2) + 200 * asked
        )
        self._leaving += 40 * np.abs(runs - before) * (before > 0) * ~asked
        liked = np.array([rules.liked.get(node, 0) for node in days.bed.tolist()])
        self._leaving -= np.minimum(_FIRST_NIGHT * liked, _MOST_FOR_A_FIRST_NIGHT)
        self._leaving[:, 0] = 0

        final, hours = days.end == count - 1, days.hours
        strain = 3 * np.clip(days.minutes / 60 - rules.minutes / 90, 0, None) ** 2 + days.minutes / 3.3
        busy = day_price + hours**2 + strain + 5 * np.clip(4 - hours, 0, None) ** 2
        bed = np.where(final, 0, bed_price[days.bed[days.end]])
        cost = (
            np.where(hours > 0, busy, _FREE_DAY * (bed >= 0) + bed.clip(0)) + bed + BROKEN_WISH * days.broken
        )
        cost += MISPLACED_NIGHT * days.misplaced - liked[days.end] * ~final
        stays = (days.bed[days.start] == days.bed[days.end]) & (days.start > 0) & ~final
        lat, lon = network.lat[days.bed], network.lon[days.bed]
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
