"""The days of a route as a value that can be changed one piece at a time."""

import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tripdemo.world.days.day import Call, Day, merged


class Stage(NamedTuple):
    """One day: what it calls at, and the node where it ends."""

    calls: tuple[Call, ...]
    bed: int


class Schedule(NamedTuple):
    """Days are counted from 0 here. Night `at` follows day `at`, and the last day has none."""

    start: int
    stages: tuple[Stage, ...]

    @classmethod
    def of(cls, days: Sequence[Day]) -> "Schedule":
        def calls(day: Day) -> tuple[Call, ...]:
            return tuple(call for at, call in enumerate(day) if call.hours or 0 < at < len(day) - 1)

        return cls(days[0][0].node, tuple(Stage(calls(day), day[-1].node) for day in days))

    def wake(self, at: int) -> int:
        return self.stages[at - 1].bed if at else self.start

    def day(self, at: int) -> Day:
        calls, bed = self.stages[at]
        return merged([Call(self.wake(at)), *calls, Call(bed)])

    @property
    def days(self) -> list[Day]:
        return [self.day(at) for at in range(len(self.stages))]

    @property
    def beds(self) -> list[int]:
        return [stage.bed for stage in self.stages[:-1]]

    @property
    def visits(self) -> list[tuple[int, Call]]:
        return [(at, call) for at, stage in enumerate(self.stages) for call in stage.calls if call.hours]

    def nights_at(self, nodes: Iterable[int]) -> list[int]:
        wanted = set(nodes)
        return [at for at, bed in enumerate(self.beds) if bed in wanted]

    def spliced(self, at: int, count: int, *stages: Stage) -> "Schedule":
        """With these stages in the place of `count` days from `at` on."""
        return self._replace(stages=(*self.stages[:at], *stages, *self.stages[at + count :]))

    def calling(self, at: int, calls: Iterable[Call]) -> "Schedule":
        return self.spliced(at, 1, self.stages[at]._replace(calls=tuple(calls)))

    def sleeping(self, nights: Iterable[int], bed: int) -> "Schedule":
        moved = set(nights)
        stages = (stage._replace(bed=bed) if at in moved else stage for at, stage in enumerate(self.stages))
        return self._replace(stages=tuple(stages))

    def without(self, nodes: Iterable[int]) -> "Schedule":
        """No day calls at them, though a night may still be spent there."""
        gone = set(nodes)
        stages = (Stage(tuple(c for c in calls if c.node not in gone), bed) for calls, bed in self.stages)
        return self._replace(stages=tuple(stages))

    def broken(self, at: int, cut: int, bed: int) -> "Schedule":
        """A day longer: day `at` ends at `bed` after `cut` of its calls, and a new day has the rest."""
        calls, end = self.stages[at]
        return self.spliced(at, 1, Stage(calls[:cut], bed), Stage(calls[cut:], end))

    def lingering(self, night: int) -> "Schedule":
        """A day longer, with one more night in that night's bed."""
        return self.spliced(night + 1, 0, Stage((), self.stages[night].bed))

    def joined(self, night: int) -> "Schedule":
        """A day shorter: the days on either side of that night become one."""
        first, second = self.stages[night : night + 2]
        return self.spliced(night, 2, Stage(tuple(merged([*first.calls, *second.calls])), second.bed))

    def reversed(self) -> "Schedule":
        return Schedule.of([day[::-1] for day in self.days[::-1]])


def runs_of(nights: Sequence[int]) -> list[list[int]]:
    """Nights that follow one another go together."""
    return [[at for _, at in run] for _, run in itertools.groupby(enumerate(nights), lambda n: n[1] - n[0])]
