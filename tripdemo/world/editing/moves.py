"""The ways in which a visit or a night can be put into a schedule, or taken out. None checks the limits."""

import itertools
import math
from collections.abc import Collection, Iterable, Iterator

from tripdemo.world.days.day import Call
from tripdemo.world.editing.ground import Ground
from tripdemo.world.editing.schedule import Schedule, Stage

_MINUTES_A_BED_POINT = 3
_COUNTED_BED = 240  # in minutes of driving, for adding to a stay whose nights the traveller has set
_MOST_REORDERED = 5


def with_call(ground: Ground, schedule: Schedule, at: int, call: Call) -> Schedule:
    """At the point of the day where it adds the least driving, and of such points the latest."""
    calls = schedule.stages[at].calls
    ways = (schedule.calling(at, (*calls[:to], call, *calls[to:])) for to in range(len(calls), -1, -1))
    return min(ways, key=lambda way: sum(ground.travel(way.day(at))[:2]))


def tidied(ground: Ground, schedule: Schedule, days: Iterable[int]) -> Schedule:
    """These days in the order that drives least. One that follows a named drive keeps its order."""
    for at in days:
        calls = schedule.stages[at].calls
        if len(calls) <= _MOST_REORDERED and all(call.hours for call in calls):
            ways = (schedule.calling(at, order) for order in itertools.permutations(calls))
            schedule = min(ways, key=lambda way, at=at: sum(ground.travel(way.day(at))[:2]))  # type: ignore[misc]
    return schedule


def recut(ground: Ground, schedule: Schedule, night: int) -> Schedule:
    """Once a night has moved, a stop may lie better on the other side of it."""
    first, second = schedule.stages[night : night + 2]
    calls, before = (*first.calls, *second.calls), len(first.calls)

    def cut_at(cut: int) -> Schedule:
        return schedule.spliced(night, 2, Stage(calls[:cut], first.bed), Stage(calls[cut:], second.bed))

    def price(cut: int) -> float:
        way = cut_at(cut)
        days = (
            sum(ground.travel(way.day(at))[:2]) + 3 * ground.overrun(way, at) for at in (night, night + 1)
        )
        return sum(days) + 20 * abs(cut - before)

    return cut_at(min(range(len(calls) + 1), key=price))


def bed_price(ground: Ground, bed: int) -> float:
    """In minutes of driving that people would give for a better bed."""
    return _MINUTES_A_BED_POINT * max(0, float(ground.calendar.bed[bed]))


def beds_on(ground: Ground, schedule: Schedule, at: int) -> Iterator[tuple[int, int]]:
    """Where a day could be broken: how many of its calls come first, and the bed."""
    calls, end = schedule.stages[at]
    nodes = [schedule.wake(at), *(call.node for call in calls), end]
    for cut, (a, b) in enumerate(itertools.pairwise(nodes)):
        yield from ((cut, bed) for bed in ground.calendar.beds_between(a, b)[0])


def breaks(ground: Ground, schedule: Schedule, at: int, bed: int | None = None) -> list[Schedule]:
    """The ways to make two days of one, the most even first. The new night is in `bed`, if that is given."""

    def price(way: Schedule) -> float:
        days = [way.day(at), way.day(at + 1)]
        driving = [sum(ground.travel(day)[:2]) for day in days]
        hours = [minutes / 60 + sum(c.hours for c in day) for day, minutes in zip(days, driving, strict=True)]
        over = sum(ground.overrun(way, each) for each in (at, at + 1))
        return (
            sum(driving) + max(driving) + 12 * max(hours) + 3 * over + bed_price(ground, way.stages[at].bed)
        )

    cuts = range(len(schedule.stages[at].calls) + 1)
    points = beds_on(ground, schedule, at) if bed is None else ((cut, bed) for cut in cuts)
    return sorted((schedule.broken(at, *point) for point in dict.fromkeys(points)), key=price)


def rehousings(
    ground: Ground, schedule: Schedule, nights: list[int], barred: Collection[int]
) -> list[Schedule]:
    """These nights in a row in another bed, the best first: the bed before, the one after, or one nearby."""
    first, last = nights[0], nights[-1]
    neighbours = [schedule.beds[at] for at in (first - 1, last + 1) if 0 <= at < len(schedule.beds)]
    old, called = schedule.beds[first], [c.node for s in schedule.stages[first : last + 2] for c in s.calls]
    way = [schedule.wake(first), *called, schedule.stages[last + 1].bed]
    beds = [*neighbours, *ground.calendar.beds_near(old)]
    beds += [bed for a, b in itertools.pairwise(way) for bed in ground.calendar.beds_between(a, b)[0]]
    beds = [
        bed
        for bed in dict.fromkeys(beds)
        if bed not in (old, *barred) and ground.calendar.bed[bed] < math.inf
    ]
    ways = {bed: recut(ground, recut(ground, schedule.sleeping(nights, bed), first), last) for bed in beds}

    def price(bed: int) -> float:
        awkward = 25 * (bed not in neighbours) + _COUNTED_BED * (bed in ground.calendar.rules.stays)
        return ground.strain(ways[bed]) + len(nights) * bed_price(ground, bed) + awkward

    return [ways[bed] for bed in sorted(beds, key=price)]


def shortened(ground: Ground, schedule: Schedule, at: int) -> Schedule:
    """The day's visits cut by as much as it is too full, as far as each still gets a fair look."""
    calls, over = schedule.stages[at].calls, ground.too_full(schedule, at)

    def least(call: Call) -> float:
        return min(call.hours, 2 if ground.calendar.bed[call.node] < math.inf else max(1, call.hours / 2))

    spare = sum(call.hours - least(call) for call in calls)
    if not (over and spare):
        return schedule
    share = min(1, over / spare)
    hours = (max(least(c), math.floor(2 * (c.hours - share * (c.hours - least(c)))) / 2) for c in calls)
    return schedule.calling(at, (Call(call.node, each) for call, each in zip(calls, hours, strict=True)))
