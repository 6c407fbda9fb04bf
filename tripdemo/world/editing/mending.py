"""Makes an edited schedule drivable again, with the least change that will do."""

import heapq
import itertools
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tripdemo.words import duration, listed
from tripdemo.world.days.day import Call
from tripdemo.world.editing.ground import Ground
from tripdemo.world.editing.moves import breaks, rehousings, shortened, with_call
from tripdemo.world.editing.schedule import Schedule

# The price of each kind of change. What the traveller once asked for costs _WISHED more.
_SHORTER_VISITS, _OTHER_DAY, _OTHER_BED, _BORROWED_NIGHT, _DROPPED_STOP, _LONGER_TRIP = 0.3, 1, 3, 3.5, 3, 9
_WISHED = 10
_MINUTES_A_POINT, _OVERRUN_A_POINT = 90, 25
_MOST_STEPS, _WAYS_TRIED = 40, 2
_Change = tuple[float, Schedule, Sequence[int]]


class Terms(NamedTuple):
    """What a mending may not touch: the visits and the nights that the edit names."""

    visits: Collection[int] = ()
    beds: Collection[int] = ()
    wished: Collection[int] = ()
    """Nodes that were asked for earlier. They are the last to go."""
    most_days: int = 0
    """How long the trip may become. With 0, it keeps its length."""
    most_price: float = 30


class Mended(NamedTuple):
    schedule: Schedule
    said: tuple[str, ...]
    """What else was changed, and why."""


class _Attempt(NamedTuple):
    first: Schedule
    now: Schedule
    why: dict[int, str]
    """For each node that was changed, the fault that first led to it."""


def mended(ground: Ground, ways: Sequence[Schedule], terms: Terms) -> Mended | None:
    """The cheapest drivable schedule that is found from any of the `ways`, or None."""
    order, seen, least = itertools.count(), set[Schedule](), min(map(ground.minutes, ways))
    queue: list[tuple[float, int, float, _Attempt]] = []

    def offer(price: float, found: _Attempt) -> None:
        if found.now not in seen and price <= terms.most_price:
            over = sum(ground.overrun(found.now, at) for at in range(len(found.now.stages)))
            driving = (ground.minutes(found.now) - least) / _MINUTES_A_POINT
            heapq.heappush(queue, (price + driving + over / _OVERRUN_A_POINT, next(order), price, found))

    for rank, way in enumerate(ways):
        offer(rank / 10, _Attempt(way, way, {}))
    while queue and len(seen) < _MOST_STEPS:
        _, _, price, found = heapq.heappop(queue)
        if (schedule := found.now) in seen:
            continue
        seen.add(schedule)
        at = next((at for at in range(len(schedule.stages)) if ground.overrun(schedule, at)), None)
        if at is None:
            return Mended(schedule, tuple(_account(ground, found)))
        why = fault(ground, schedule, at)
        for more, changed, nodes in _changes(ground, schedule, at, terms):
            offer(price + more, _Attempt(found.first, changed, dict.fromkeys(nodes, why) | found.why))
    return None


def _account(ground: Ground, found: _Attempt) -> Iterator[str]:
    """The difference between the first schedule and the last. The steps between them are no news."""
    (first, now, why), name = found, ground.name
    lost, gained = Counter(first.beds) - Counter(now.beds), Counter(now.beds) - Counter(first.beds)
    if gained:
        reason, beds = why[next(iter(gained))], listed(map(name, gained))
        if days := len(now.stages) - len(first.stages):
            longer = "a day" if days == 1 else f"{days} days"
            yield f"The trip is {longer} longer, to sleep in {beds}, as {reason}."
        else:
            move = "A night moves" if lost.total() == 1 else f"{lost.total()} nights move"
            yield f"{move} from {listed(map(name, lost))} to {beds}, as {reason}."
    groups: dict[tuple[str, str], list[str]] = {}
    for node in why:
        had, has = ([call.hours for _, call in each.visits if call.node == node] for each in (first, now))
        if had and sum(has) < sum(had):
            groups.setdefault(
                ("There is less time at" if has else "There is no time for", why[node]), []
            ).append(name(node))
    yield from (f"{what} {listed(names)}, as {reason}." for (what, reason), names in groups.items())
    if why and not (gained or groups):
        yield f"The days are arranged differently, as {next(iter(why.values()))}."


def fault(ground: Ground, schedule: Schedule, at: int) -> str:
    day = schedule.day(at)
    (minutes, _, km), rules = ground.travel(day), ground.calendar.rules
    start, end = (ground.name(day[end].node) for end in (0, -1))
    way = f"the day in {start}" if len(day) == 1 else f"the day from {start} to {end}"
    way = way.replace(f"from {start} to {start}", f"out from {start}")
    if cut_off := [call.node for call in day if not ground.has_road(call.node)]:
        return f"no open road leads to {ground.name(cut_off[0])}"
    driving = f"{way} would have {duration(int(minutes))} of driving"
    if km > rules.km:
        return f"{way} would be {km:,.0f} km, over the limit of {rules.km:,.0f}"
    if minutes > rules.minutes:
        return f"{driving}, over the limit of {duration(rules.minutes)}"
    if ground.too_far(schedule, at):
        return f"{driving} before the flight home"
    return f"{way} would last {minutes / 60 + sum(call.hours for call in day):.0f} hours, with its visits"


def _changes(ground: Ground, schedule: Schedule, at: int, terms: Terms) -> Iterator[_Change]:
    """Each change that might help day `at`, with its price and the nodes that it changes."""
    calls = schedule.stages[at].calls
    if not ground.too_far(schedule, at) and (shorter := shortened(ground, schedule, at)) != schedule:
        yield _SHORTER_VISITS, shorter, [c.node for c in calls if c not in shorter.stages[at].calls]
    for index, call in enumerate(calls):
        rest = schedule.calling(at, calls[:index] + calls[index + 1 :])
        if call.node not in terms.visits or any(other.node == call.node for _, other in rest.visits):
            yield from _elsewhere(ground, rest, at, call, terms)
    for night in (at - 1, at):
        if 0 <= night < len(schedule.beds) and (bed := schedule.beds[night]) not in terms.beds:
            for way in rehousings(ground, schedule, [night], terms.beds)[:_WAYS_TRIED]:
                price = _OTHER_BED + _WISHED * (bed in terms.wished)
                yield price, way, [way.beds[night]]
    if ground.too_far(schedule, at) or len(calls) > 1:
        yield from _with_another_night(ground, schedule, at, terms)


def _elsewhere(ground: Ground, rest: Schedule, at: int, call: Call, terms: Terms) -> Iterator[_Change]:
    """`rest` is the schedule without the call, which goes on another day or is dropped."""
    menu = ground.survey.menu
    if not call.hours or any(other.node == call.node for _, other in rest.visits):
        yield _OTHER_DAY, rest, [call.node]
    else:
        others = (
            with_call(ground, rest, day, call) for day in range(len(rest.stages)) if 0 < abs(day - at) < 4
        )
        for way in sorted(others, key=ground.strain)[:_WAYS_TRIED]:
            yield _OTHER_DAY, way, [call.node]
        worth = float(menu.worth[call.node]) if call.node < len(menu.worth) else 0
        yield _DROPPED_STOP + min(worth, 9) / 3 + _WISHED * (call.node in terms.wished), rest, [call.node]


def _with_another_night(ground: Ground, schedule: Schedule, at: int, terms: Terms) -> Iterator[_Change]:
    ways = [way for way in breaks(ground, schedule, at) if way.beds[at] not in terms.beds]
    for way in ways[:_WAYS_TRIED]:
        beds = way.beds
        if len(way.stages) <= terms.most_days:
            yield _LONGER_TRIP, way, [beds[at]]
        spare = [n for n, each in enumerate(beds) if each not in (*terms.beds, beds[at])]
        for night in sorted(spare, key=lambda night: loss(ground, way, night, terms))[:_WAYS_TRIED]:
            price = _BORROWED_NIGHT + _WISHED * (beds[night] in terms.wished) + (beds.count(beds[night]) == 1)
            yield price, way.joined(night), [beds[at]]


def loss(ground: Ground, schedule: Schedule, night: int, terms: Terms) -> float:
    """How much a night would be missed. One of several at a place, beside an idle day, is missed least."""
    bed, joined = schedule.beds[night], schedule.joined(night)
    hours = sum(call.hours for call in joined.stages[night].calls) + ground.travel(joined.day(night))[0] / 60
    over = 3 * ground.too_far(joined, night) + 20 * ground.too_full(joined, night)
    return over + 5 * hours + 60 * (bed not in joined.beds) + 1000 * (bed in terms.wished)
