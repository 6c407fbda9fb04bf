"""Cuts an ordered tour into even days, each ending where there are beds."""

import itertools
import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.files import Floats, Mask
from tripdemo.world.routing.network import Network

_HALF_DAY_HOURS = 4
_FERRY_AWAKE_MINUTES = 540  # the rest of a longer crossing is slept through
_HAND_BACK_HOURS = 1


class Call(NamedTuple):
    """Time spent at a node of the network; none where the party only passes or sleeps."""

    node: int
    hours: float = 0


Day = list[Call]


class _Layout(NamedTuple):
    """A tour as a row of slots: its calls, long ones in parts, with towns between that may serve as beds.

    The matrices describe a day that begins after slot i and ends with slot j.
    """

    slots: list[Call]
    wanted: Mask
    drive: Floats
    hours: Floats
    allowed: Mask


class Calendar:
    def __init__(self, network: Network, limit: int, longest_day: float, banned: Collection[int]) -> None:
        self.network, self.limit, self.longest_day = network, limit, longest_day
        towns, places = gazetteer(), network.places
        rows = np.append([place.town for place in places], network.towns).astype(int)
        # What it costs, in squared hours of unevenness, to sleep at each node.
        self.bed: Floats = 8 + 5 * np.clip(10 - towns.renown[rows].astype(float), 0, None)
        gateways = {place.town for place in places if place.sight}
        for node, place in enumerate(places):
            town = straight_km(place.lat, place.lon, towns.lat[place.town], towns.lon[place.town])
            if place.sight and place.beds and town < 5:  # the town is the sight's own lodges
                self.bed[node] = 3
            elif place.sight:
                self.bed[node] = 10 if place.beds and town > 20 else np.inf
            elif place.rank < 4 or place.town in gateways:
                self.bed[node] = (self.bed[node] - 8) * (0.15 if place.rank < 3 else 0.3) + place.rank
        self.bed[list(banned)] = np.inf
        self._between: dict[tuple[int, int], list[int]] = {}

    def _beds_between(self, start: int, end: int) -> list[int]:
        """The best town to break the drive in each stretch of it."""
        if (start, end) not in self._between:
            out, back = self.network.reach(start), self.network.reach(end)
            direct, chosen = out.minutes[end], dict[int, int]()
            if direct > self.limit / 3 or np.isinf(self.bed[[start, end]]).any():
                along = out.minutes + out.afloat
                with np.errstate(invalid="ignore"):
                    detour = along + back.minutes + back.afloat - along[end]
                near = (out.minutes < self.limit / 12) & np.isfinite(self.bed[start])
                near |= (back.minutes < self.limit / 12) & np.isfinite(self.bed[end])
                near[[start, end]] = True
                towns = np.flatnonzero(
                    (detour <= max(70, min(direct / 4, 180))) & np.isfinite(self.bed) & ~near
                )
                for town in towns[np.argsort(-(detour[towns] / 5 + self.bed[towns]), kind="stable")]:
                    chosen[int(along[town] // max(10, self.limit / 7))] = int(town)
            self._between[start, end] = [chosen[stretch] for stretch in sorted(chosen)]
        return self._between[start, end]

    def _lay_out(self, tour: Sequence[Call]) -> _Layout:
        slots, wanted, reach = [Call(tour[0].node)], [True], self.network.reach
        # Driving and ferry minutes from the start to each slot, and on to the next call if one sleeps there.
        arrive, leave, clock = [np.zeros(2)], [np.zeros(2)], np.zeros(2)
        long_gaps = []

        def between(start: int, end: int) -> Floats:
            return np.array([reach(start).minutes[end], reach(start).afloat[end]])

        for previous, (node, hours) in zip([None, *tour], tour, strict=False):
            if previous:
                after = clock + between(previous.node, node)
                towns = self._beds_between(previous.node, node)
                if after[0] - clock[0] > self.limit:
                    long_gaps.append(range(len(slots), len(slots) + len(towns)))
                for town in towns:
                    slots.append(Call(town))
                    wanted.append(False)
                    arrive.append(clock + between(previous.node, town))
                    leave.append(after - between(node, town))
                clock = after
            parts = math.ceil(hours / _HALF_DAY_HOURS) if np.isfinite(self.bed[node]) else int(hours > 0)
            for share in [0.0] * bool(previous) + [hours / max(parts, 1)] * parts:
                slots.append(Call(node, share))
                wanted.append(True)
                arrive.append(clock)
                leave.append(clock)

        drive, afloat = np.array(arrive).T[:, None, :] - np.array(leave).T[:, :, None]
        calls, spare = np.cumsum(wanted), ~np.array(wanted)
        drive[(calls[:, None] == calls) & spare[:, None]] = np.inf
        for gap in long_gaps:
            nodes = [slots[slot].node for slot in gap]
            for slot, node in zip(gap, nodes, strict=True):
                drive[slot, gap], afloat[slot, gap] = reach(node).minutes[nodes], reach(node).afloat[nodes]
        spent = np.cumsum([slot.hours for slot in slots])
        visiting = spent - spent[:, None]
        hours_out = visiting + (drive + np.minimum(afloat, _FERRY_AWAKE_MINUTES)) / 60
        hours_out[:, -1] += _HAND_BACK_HOURS
        beds = np.isfinite(self.bed[[slot.node for slot in slots]])
        beds[-1] = True
        fits = (drive <= self.limit) & ((hours_out <= self.longest_day) | (visiting == 0))
        fits &= (afloat <= 300) | (drive <= self.limit / 2)
        return _Layout(slots, ~spare, drive, hours_out, np.triu(fits & beds, 1))

    def days_needed(self, tour: Sequence[Call]) -> float:
        """Infinite where some stretch has no bed within a day's drive."""
        allowed = self._lay_out(tour).allowed
        reached = np.arange(len(allowed)) == 0
        for day in range(1, len(allowed) + 1):
            reached = np.asarray(allowed[reached].any(axis=0))
            if reached[-1]:
                return day
        return math.inf

    def split(self, tour: Sequence[Call], most_days: int, *, leisurely: bool) -> list[Day]:
        """As many days as the tour fills, up to `most_days`. It must fit in that many."""
        slots, wanted, drive, hours, allowed = self._lay_out(tour)
        bed = self.bed[[slot.node for slot in slots]]
        bed[-1] = 0
        strain = 3 * np.clip(drive / 60 - self.limit / 90, 0, None) ** 2
        cost = np.where(allowed, hours**2 + strain + bed + 5 * np.clip(4 - hours, 0, None) ** 2, np.inf)
        usual = min(4.3 if leisurely else 6.2, hours[0, -1] / (0.7 * most_days))
        best, steps, totals = np.where(np.arange(len(slots)) == 0, 0, np.inf), [], []
        for day in range(1, most_days + 1):
            sums = best[:, None] + cost
            best = sums.min(axis=0)
            steps.append(sums.argmin(axis=0))
            # With time to spare, a price of h² a day makes days of h hours the cheapest; the rest are free.
            totals.append(best[-1] + day * usual**2)
        ends = [len(slots) - 1]
        for step in reversed(steps[: int(np.argmin(totals)) + 1]):
            ends.append(int(step[ends[-1]]))
        days = []
        for start, end in itertools.pairwise(reversed(ends)):
            calls = [slots[at] for at in range(start + 1, end) if wanted[at]]
            days.append(_merged([Call(slots[start].node), *calls, slots[end]]))
        return self._settle(days)

    def minutes(self, day: Day) -> float:
        return float(sum(self.network.reach(a.node).minutes[b.node] for a, b in itertools.pairwise(day)))

    def hours(self, day: Day) -> float:
        afloat = sum(self.network.reach(a.node).afloat[b.node] for a, b in itertools.pairwise(day))
        return sum(call.hours for call in day) + (self.minutes(day) + float(afloat)) / 60

    def _settle(self, days: list[Day]) -> list[Day]:
        """Keep the same bed another night where moving would save next to no driving."""
        for at in range(len(days) - 1):
            today, tomorrow = days[at], days[at + 1]
            bed = Call(today[0].node)
            if (
                bed.node == today[-1].node
                or np.isinf(self.bed[bed.node])
                or (today[-1].hours and tomorrow[0].hours)
            ):
                continue
            stay = (
                _merged([*(today if today[-1].hours else today[:-1]), bed]),
                _merged([bed, *(tomorrow if tomorrow[0].hours or len(tomorrow) == 1 else tomorrow[1:])]),
            )
            extra = sum(map(self.minutes, stay)) - self.minutes(today) - self.minutes(tomorrow)
            fits = all(
                self.minutes(day) <= self.limit and self.hours(day) <= self.longest_day - 0.5 for day in stay
            )
            if fits and extra <= 30 and self.hours(stay[0]) > 1:
                days[at : at + 2] = stay
        return days


def _merged(calls: Sequence[Call]) -> Day:
    return [
        Call(node, round(sum(call.hours for call in same), 1))
        for node, same in itertools.groupby(calls, key=lambda call: call.node)
    ]


def with_rest_days(days: list[Day], total: int, appeal: dict[int, float]) -> list[Day]:
    """Make up the total with free days, spread out and in the most appealing beds."""
    rests = [0] * len(days)
    still = [at for at, day in enumerate(days) if len(day) == 1]
    # A free day comes after the last drive only on a trip that has few drives to put it between.
    nights = range(max(1, len(days) - (total < 2 * (len(days) - len(still)) + 2)))
    for _ in range(total - len(days)):

        def worth(night: int) -> float:
            bed = days[night][-1].node
            taken = sum(rests[other] for other in nights if days[other][-1].node == bed)
            breaks = [-1, len(days), *still, *(at - 1 for at in still), *(at for at in nights if rests[at])]
            gap = min(4, *(abs(night - other) for other in breaks))
            return (1 + appeal.get(bed, 0)) * (1 + gap) / (1 + taken) / (1 + rests[night] / 2)

        rests[max(nights, key=worth)] += 1
    return [
        each for day, rest in zip(days, rests, strict=True) for each in (day, *[[Call(day[-1].node)]] * rest)
    ]
