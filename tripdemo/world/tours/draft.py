"""A planned trip as nodes of its network, before it is written out."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tripdemo.world.atlas.guide import Place
from tripdemo.world.days.day import Call, Day
from tripdemo.world.roads.network import Network
from tripdemo.world.route import Leg
from tripdemo.world.stops.outline import Point
from tripdemo.world.tours.survey import Survey

Pair = tuple[int, int]


@dataclass(frozen=True)
class Draft:
    survey: Survey
    followed: list[Point]
    """The part of the outline that is kept."""
    days: list[Day]
    measured: Mapping[Pair, Leg] = field(default_factory=dict)
    """The legs that a router supplied."""
    router_failure: str = ""

    @property
    def network(self) -> Network:
        return self.survey.calendar.network

    @cached_property
    def visits(self) -> list[Call]:
        return [call for day in self.days for call in day if call.hours]

    @cached_property
    def visited(self) -> list[Place]:
        return [self.network.place(node) for node in dict.fromkeys(call.node for call in self.visits)]

    @cached_property
    def legs(self) -> dict[Pair, Leg]:
        pairs = dict.fromkeys((a.node, b.node) for day in self.days for a, b in itertools.pairwise(day))
        return {pair: self.measured.get(pair) or self.network.leg(*pair) for pair in pairs}

    def legs_of(self, day: Day) -> list[Leg]:
        return [self.legs[a.node, b.node] for a, b in itertools.pairwise(day)]
