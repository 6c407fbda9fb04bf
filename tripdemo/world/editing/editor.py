"""The edits of a route. Each either leaves a drivable schedule, or changes nothing and says why."""

import calendar
import math
from collections.abc import Collection, Iterable, Sequence

from tripdemo.errors import InvalidRequest
from tripdemo.words import listed
from tripdemo.world.days.day import Call
from tripdemo.world.editing.ground import Ground
from tripdemo.world.editing.mending import Terms, fault, loss, mended
from tripdemo.world.editing.moves import breaks, recut, rehousings, tidied, with_call
from tripdemo.world.editing.schedule import Schedule, runs_of
from tripdemo.world.explain.left_out import left_out_nodes
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.phrases import nights
from tripdemo.world.route import MOST_DAYS
from tripdemo.world.tours.free_days import left_to_do

_LONGEST_NEW_VISIT, _MOST_DAYS_ADDED = 4, 2
_WAYS_TRIED, _SAME_TOWN_KM, _A_FAIR_DAY_HOURS = 3, 6, 3


class CannotEdit(InvalidRequest):
    """An edit that cannot be made. The plan is as it was."""


class Editor:
    """Days are numbered from 1, as in a plan. `said` gathers what else had to change, and why."""

    def __init__(self, ground: Ground, wished: Collection[int], *, may_grow: bool) -> None:
        """`wished` are the nodes that the traveller asked for before this edit."""
        self.ground, self.schedule, self.said = ground, ground.schedule, list[str]()
        self._wished, self._may_grow = set(wished), may_grow
        self._visits, self._beds = set[int](), set[int]()

    def is_wished(self, node: int) -> bool:
        return node in self._wished or node in self._visits

    def _settle(
        self,
        ways: Sequence[Schedule],
        what: str,
        *said: str,
        visits: Iterable[int] = (),
        beds: Iterable[int] = (),
        grow: bool = True,
        most_price: float = 30,
    ) -> None:
        """Takes the best of the ways, mended. The `visits` and `beds` are then left alone by later edits."""
        if not ways:
            raise CannotEdit(f"{what}: no other bed is within reach.")
        most_days = min(MOST_DAYS, len(ways[0].stages) + _MOST_DAYS_ADDED) if grow and self._may_grow else 0
        terms = Terms({*self._visits, *visits}, {*self._beds, *beds}, self._wished, most_days, most_price)
        if (found := mended(self.ground, ways[:_WAYS_TRIED], terms)) is None:
            worst = max(range(len(ways[0].stages)), key=lambda at: self.ground.overrun(ways[0], at))
            raise CannotEdit(f"{what}: {fault(self.ground, ways[0], worst)}.")
        self.schedule, self._visits, self._beds = found.schedule, set(terms.visits), set(terms.beds)
        self.said += [*said, *found.said]

    def _day(self, number: int) -> int:
        if not 1 <= number <= len(self.schedule.stages):
            raise CannotEdit(f"There is no day {number}: the trip has {len(self.schedule.stages)}.")
        return number - 1

    def check_open(self, node: int) -> str:
        """Gives the name of a place that can be reached and is open."""
        place, month = self.ground.network.place(node), self.ground.wished.brief.month
        if month and not place.is_open(month):
            raise CannotEdit(f"{place.name} is usually closed in {calendar.month_name[month]}.")
        if not self.ground.has_road(node):
            raise CannotEdit(f"No open road or car ferry that the planner knows leads to {place.name}.")
        return place.name

    def _visit(self, node: int) -> Call:
        return Call(node, min(max(1, self.ground.network.place(node).hours), _LONGEST_NEW_VISIT))

    def _seen(self, schedule: Schedule, node: int) -> Schedule:
        """A new bed gets a look, on whichever of its days has the most room."""
        if any(call.node == node for _, call in schedule.visits):
            return schedule
        days = {day for night in schedule.nights_at([node]) for day in (night, night + 1)}
        ways = [with_call(self.ground, schedule, day, self._visit(node)) for day in sorted(days)]
        return min([*ways, schedule], key=self.ground.strain)

    def add(self, node: int, day: int | None = None, *, most_price: float = 30) -> None:
        name = self.check_open(node)
        had = [(at, call) for at, call in self.schedule.visits if call.node == node]
        if had and day in (None, *(at + 1 for at, _ in had)):
            self._wished.add(node)
            raise CannotEdit(f"{name} is already in the plan, on day {day or had[0][0] + 1}.")
        rest, call = self.schedule.without([node]), had[0][1] if had else self._visit(node)
        days = range(len(rest.stages)) if day is None else [self._day(day)]
        ways = sorted((with_call(self.ground, rest, at, call) for at in days), key=self.ground.strain)
        self._settle(ways, f"{name} does not fit", visits=[node], most_price=most_price)

    def remove(self, nodes: Collection[int], why: str = "") -> None:
        """Any nights there go to another bed, so the trip keeps its length."""
        ground, old = self.ground, self.schedule
        names = listed(dict.fromkeys(map(ground.name, nodes)))
        ways, said = [old.without(nodes)], [why] if why else []
        ends = [end for end in (old.start, old.stages[-1].bed) if end in nodes]
        if ways[0] == old and not old.nights_at(nodes):
            raise CannotEdit(f"The trip only starts or ends in {names}. Choose another start or finish.")
        barred = self._at(nodes)
        for run in runs_of(old.nights_at(nodes)):
            ways = ways and rehousings(ground, ways[0], run, barred)
        with_beds = ground.calendar.bed
        ground.calendar.bed = with_beds.copy()
        ground.calendar.bed[barred] = math.inf
        said += [f"The trip still starts or ends in {ground.name(ends[0])}."] if ends else []
        try:
            self._settle(ways, f"{names} cannot be left out", *said, beds=barred)
        finally:
            ground.calendar.bed = with_beds
        self._say_where_nights_went(old, nodes)

    def _at(self, nodes: Collection[int]) -> list[int]:
        """These nodes, and the towns on their doorstep."""
        places = [self.ground.network.place(node) for node in range(self.ground.network.settled)]
        away = km_between(places, [places[node] for node in nodes])
        return [
            n
            for n, km in enumerate(away)
            if n in nodes or (km < _SAME_TOWN_KM and n not in self.schedule.beds)
        ]

    def _say_where_nights_went(self, old: Schedule, nodes: Collection[int]) -> None:
        new = self.schedule.beds
        takers = [bed for bed in dict.fromkeys(new) if new.count(bed) > old.beds.count(bed)]
        if (count := len(old.nights_at(nodes))) and takers:
            verb = "moves" if count == 1 else "move"
            names = listed(self.ground.name(node) for node in nodes if node in old.beds)
            self.said.append(
                f"{nights(count)} {verb} from {names} to {listed(map(self.ground.name, takers))}."
            )

    def sleep(self, node: int | None, moved: Sequence[int]) -> None:
        """Moves these nights, counted from 0, to a node or else to the best other bed."""
        ground, old = self.ground, self.schedule
        left = {old.beds[night] for night in moved}
        if node is None:
            ways = [old]
            for run in runs_of(moved):
                ways = ways and rehousings(ground, ways[0], run, self._at(left))
            self._settle(ways, "Those nights cannot be moved", beds=self._at(left))
            return
        name, way = self.check_open(node), self._seen_once(old.sleeping(moved, node), left)
        if left == {node}:
            raise CannotEdit(f"The plan already sleeps in {name} then.")
        for night in moved:
            way = recut(ground, way, night)
        way = tidied(ground, way, sorted({day for night in moved for day in (night, night + 1)}))
        self._settle([way], f"The nights cannot move to {name}", beds=[node, *left])

    def _seen_once(self, schedule: Schedule, nodes: Collection[int]) -> Schedule:
        """Nobody drives twice to a town that they no longer sleep in, so its longest visit alone stays."""
        for node in set(nodes) - set(schedule.beds):
            own = sorted(
                ((call.hours, at) for at, call in schedule.visits if call.node == node), reverse=True
            )
            for _, at in own[1:]:
                schedule = schedule.calling(at, (c for c in schedule.stages[at].calls if c.node != node))
        return schedule

    def nights(self, node: int, count: int, other: int | None = None, *, same_length: bool = False) -> None:
        """The `other` node gives or takes the difference. With `same_length`, the planner chooses which."""
        name = self.check_open(node) if count else self.ground.name(node)
        way = self.schedule
        said = list[str]()
        if not (more := count - way.beds.count(node)):
            raise CannotEdit(f"The plan already has {nights(count)} in {name}.")
        if other is not None and more > (had := way.beds.count(other)):
            raise CannotEdit(f"{self.ground.name(other)} has {nights(had)}, so it cannot give {more}.")
        if not (same_length or other is not None) and len(way.stages) + more > MOST_DAYS:
            raise CannotEdit(f"A trip can have at most {MOST_DAYS} days.")
        if other is not None and more < 0:
            self.check_open(other)
        for _ in range(abs(more)):
            way = self._with_night(way, node) if more > 0 else self._without_night(way, node)
            if other is not None:
                way = self._without_night(way, other) if more > 0 else self._with_night(way, other)
            elif same_length:
                way = self._shorter(way, [node], said) if more > 0 else self._longer(way, [node], said)
        named = [node] if other is None else [node, other]
        way = self._seen(way, node) if more > 0 else way
        what = f"{name} cannot have {nights(count).replace('no night', 'no nights')}"
        self._settle([way], what, *dict.fromkeys(said), beds=named, grow=more > 0)

    def _with_night(self, schedule: Schedule, node: int) -> Schedule:
        if runs := runs_of(schedule.nights_at([node])):
            return schedule.lingering(max(runs, key=len)[-1])
        seen = [at for at, call in schedule.visits if call.node == node]
        ways = (breaks(self.ground, schedule, at, node)[0] for at in seen or range(len(schedule.stages)))
        return min(ways, key=self.ground.strain)

    def _without_night(self, schedule: Schedule, node: int) -> Schedule:
        return schedule.joined(
            min(schedule.nights_at([node]), key=lambda n: loss(self.ground, schedule, n, Terms()))
        )

    def _shorter(self, schedule: Schedule, besides: Collection[int], said: list[str]) -> Schedule:
        """Without the night that would be missed least."""
        terms = Terms(wished=self._wished)
        spare = [at for at, bed in enumerate(schedule.beds) if bed not in (*besides, *self._beds)]
        if not spare:
            raise CannotEdit("No other place has a night to give. Make the trip longer.")
        night = min(spare, key=lambda night: loss(self.ground, schedule, night, terms))
        said.append(
            f"The night comes from {self.ground.name(schedule.beds[night])}, where it is missed least."
        )
        return schedule.joined(night)

    def _longer(self, schedule: Schedule, besides: Collection[int], said: list[str]) -> Schedule:
        """With one more night where most is left to do, or else with an outing to a place nearby."""
        ground, beds = self.ground, schedule.beds or [schedule.start]
        free = [at for at, bed in enumerate(beds) if bed not in (*besides, *self._beds)]
        if not free:
            raise CannotEdit("No other bed could take the night. Make the trip shorter.")
        left = {at: left_to_do(ground.survey, schedule.days, beds[at]) for at in free}
        night = max(free, key=lambda at: (beds[at] not in self._wished, left[at], at))
        name = ground.name(beds[night])
        longer = (
            schedule.lingering(night) if schedule.beds else schedule.broken(0, 99, schedule.stages[0].bed)
        )
        if left[night] < _A_FAIR_DAY_HOURS:
            for node in left_out_nodes(ground.draft(longer), day=night + 1):
                if node not in self._beds and not ground.overrun(
                    way := longer.calling(night + 1, [self._visit(node)]), night + 1
                ):
                    said.append(f"A night goes to {name}, for a day out to {ground.name(node)}.")
                    return way
        said.append(f"A night goes to {name}, where most is left to do.")
        return longer

    def resize(self, days: int) -> None:
        way, said = self.schedule, list[str]()
        while len(way.stages) != days:
            way = (self._longer if days > len(way.stages) else self._shorter)(way, (), said)
        self._settle([way], "The trip does not fit in that time", *dict.fromkeys(said), grow=False)

    def split(self, day: int, node: int | None = None) -> None:
        at, ground = self._day(day), self.ground
        if node is not None:
            self.check_open(node)
        if len(self.schedule.stages) == MOST_DAYS:
            raise CannotEdit(f"A trip can have at most {MOST_DAYS} days.")
        if not (whole := sum(ground.travel(self.schedule.day(at))[:2])):
            raise CannotEdit(f"Day {day} has no driving to split.")
        ways = breaks(ground, self.schedule, at, node)
        if node is None:  # a night at either end would only leave the same drive for another day
            ways = [w for w in ways if all(sum(ground.travel(w.day(n))[:2]) < whole for n in (at, at + 1))]
        if not ways:
            raise CannotEdit(f"Day {day} passes no town to spend a night in.")
        bed = ways[0].beds[at]
        way = self._seen(ways[0], bed) if node is not None else ways[0]
        self._settle([way], f"Day {day} cannot be split there", beds=[bed], grow=False)

    def reverse(self) -> None:
        if (turned := self.schedule.reversed()) == self.schedule:
            raise CannotEdit("This route is the same either way round.")
        self.schedule = turned

    def swap(self, day: int, other: int) -> None:
        a, b, old = self._day(day), self._day(other), self.schedule
        if old.stages[a].calls == old.stages[b].calls:
            raise CannotEdit(f"Days {day} and {other} have the same stops.")
        way = tidied(self.ground, old.calling(a, old.stages[b].calls).calling(b, old.stages[a].calls), (a, b))
        moved = [call.node for at in (a, b) for call in old.stages[at].calls]
        what = f"Days {day} and {other} cannot change places"
        self._settle([way], what, visits=moved, beds=old.beds, grow=False, most_price=1)

    def drop(self, day: int) -> None:
        at, old = self._day(day), self.schedule
        if not old.beds:
            raise CannotEdit("A trip needs at least one day.")
        bare = old.calling(at, ())
        ways = [bare.joined(night) for night in (at, at - 1) if 0 <= night < len(old.beds)]
        self._settle(sorted(ways, key=self.ground.strain), f"Day {day} cannot be dropped", grow=False)

    def move_end(self, start: int | None, finish: int | None) -> None:
        way, last = self.schedule, len(self.schedule.stages) - 1
        names = [self.check_open(node) for node in (start, finish) if node is not None]
        way = way if start is None else way._replace(start=start)
        way = way if finish is None else way.sleeping([last], finish)
        what = f"The trip cannot start or end in {names[0]}"
        self._settle([tidied(self.ground, way, (0, last))], what, grow=False, most_price=8)

    def fit_limits(self) -> None:
        """After the limits or the roads have changed."""
        self._settle([self.schedule], "The days cannot be kept", grow=False)
