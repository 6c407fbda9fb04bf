"""The days that a wish is checked against, and what a check finds."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tripdemo import world
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world import Destination, RouteDay, Spot, Stop


class Finding(NamedTuple):
    """Whether a wish is kept. `day` and `place` say where it fails, or where it comes nearest."""

    wish: Wish
    kept: bool
    why: str
    day: int | None = None
    place: str = ""


@dataclass(frozen=True)
class Planned:
    request: TripRequest
    wishes: Wishes
    near: Destination
    days: tuple[RouteDay, ...]
    texts: tuple[str, ...] = ()
    """Each day's description, once it has been written."""

    def spot(self, name: str) -> Spot | None:
        return world.find_place(name, self.near)

    @cached_property
    def stops(self) -> list[tuple[int, Stop]]:
        return [(day.day, stop) for day in self.days for stop in day.stops]

    @cached_property
    def visits(self) -> list[tuple[int, Stop]]:
        return [(day, stop) for day, stop in self.stops if stop.visit]

    @cached_property
    def beds(self) -> list[tuple[int, Stop]]:
        """One for each night."""
        return [(day.day, day.stops[-1]) for day in self.days[:-1]]

    @cached_property
    def stays(self) -> list[list[tuple[int, Stop]]]:
        """The nights, in runs at one bed."""
        return [list(run) for _, run in itertools.groupby(self.beds, key=lambda bed: bed[1].name)]


Check = Callable[[Wish, Planned], Finding]
