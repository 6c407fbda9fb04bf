"""What there is to do at a stop, with the months, the effort and the time of day of each thing."""

from dataclasses import dataclass
from typing import Literal, Protocol

from tripdemo.world.route import Effort

Exertion = Literal["easy", "steps", "hike"]
TimeOfDay = Literal["any", "morning", "evening"]
_WITHIN = {"step_free": ("easy",), "gentle": ("easy", "steps"), "any": ("easy", "steps", "hike")}


class Spot(Protocol):
    """A `Place` of the guide or a `Stop` of a route."""

    @property
    def name(self) -> str: ...
    @property
    def lat(self) -> float: ...
    @property
    def lon(self) -> float: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def note(self) -> str: ...


@dataclass(frozen=True)
class Activity:
    text: str
    months: frozenset[int]
    effort: Exertion
    when: TimeOfDay

    def suits(self, month: int | None, effort: Effort = "any") -> bool:
        return (month is None or month in self.months) and self.effort in _WITHIN[effort]


def activities(spot: Spot) -> tuple[Activity, ...]:
    """The things that a spot's note names, in its order."""
    return (Activity(spot.note, frozenset(range(1, 13)), "easy", "any"),) if spot.note else ()
