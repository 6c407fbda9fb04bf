"""A day of a trip as the calls that it makes, and the rules that days must keep."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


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


def merged(calls: Sequence[Call]) -> Day:
    return [
        Call(node, round(sum(call.hours for call in same), 1))
        for node, same in itertools.groupby(calls, key=lambda call: call.node)
    ]
