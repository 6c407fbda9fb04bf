"""What the request for a changed plan carries over from the plan before it."""

import itertools
from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from tripdemo.trace import Record
from tripdemo.world.route import Route, RouteDay, Stop

_Name = Annotated[str, Field(max_length=120)]
_LARGEST_FIGURE = 20_000
_STORED_ONLY = ("added", "brief", "accepted")  # in runs up to 3e00e97, which planned a changed trip again


class Rejected(Record):
    """A car that the traveller turned down, and what they wrote about it."""

    model: _Name
    note: Annotated[str, Field(max_length=500)] = ""


class Offer(Record):
    """A control that comes near what a line asked for. Send its `edits` to take it."""

    label: str
    edits: tuple[dict[str, Any], ...]


class Way(Record):
    """A route in brief: where each day ends, and the first day of each visit."""

    start: str
    ends: Annotated[tuple[str, ...], Field(min_length=1)]
    visits: tuple[tuple[str, int], ...]
    km: int
    minutes: int


class Glance(Record):
    """As much of a plan as it takes to say how the next one differs."""

    way: Way
    first_day: date
    travelers: int
    car: str
    lodging: str
    meals: str
    total: int
    limit: int | None
    wishes: tuple[tuple[str, str], ...]
    """Each with its status."""
    warnings: tuple[str, ...]


class Keep(Record):
    model_config = ConfigDict(extra="forbid")

    route: Route | None = None
    """The route as it was edited. It is used only while the request still has this `shape`."""
    shape: str = ""
    stops: Annotated[tuple[_Name, ...], Field(max_length=120)] = ()
    nights: Annotated[tuple[_Name, ...], Field(max_length=30)] = ()
    """What the planner keeps as far as it can, if the trip has to be planned again."""
    above: Annotated[int, Field(ge=0)] = 0
    """The earlier total, if the party has grown. Beds and meals do not step down so far as to undercut it."""
    car: _Name = ""
    """The car, if the wishes still allow it. The panel scores it, and no reviser replaces it."""
    car_why: str = "Kept from the plan that you changed."
    rejected: tuple[Rejected, ...] = ()
    was: Glance | None = None
    said: tuple[str, ...] = ()
    """What else the edit had to change and why, and what of it could not be done."""
    offers: tuple[Offer, ...] = ()
    previous: Annotated[str, Field(pattern="^[0-9a-f]{0,32}$")] = ""
    """The run whose plan was changed."""

    def __hash__(self) -> int:
        """A request is the key of several caches, and a whole route is slow to hash."""
        return hash((self.shape, self.nights, self.car, self.rejected))

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return (
            {k: v for k, v in stored.items() if k not in _STORED_ONLY} if isinstance(stored, dict) else stored
        )

    @model_validator(mode="after")
    def _is_a_drive(self) -> "Keep":
        for number, day in enumerate(self.route.days if self.route else (), 1):
            if day.day != number or not _is_a_day(day):
                raise ValueError(f"Day {number} of the route is not a day that the planner made.")
        other = self.route and self.route.other
        if other and not (other.days and all(stops and _on_earth(stops) for stops in other.days)):
            raise ValueError("The other route is not one that the planner made.")
        return self


def _on_earth(stops: Sequence[Stop], *paths: Sequence[tuple[float, float]]) -> bool:
    points = itertools.chain(((stop.lon, stop.lat) for stop in stops), *paths)
    return all(abs(lon) <= 360 and abs(lat) <= 90 for lon, lat in points)


def _is_a_day(day: RouteDay) -> bool:
    figures = [day.km, day.minutes, *(stop.hours for stop in day.stops)]
    figures += [
        n for leg in day.legs for n in (leg.km, leg.minutes, leg.ferry_minutes, leg.crossings - leg.ferry)
    ]
    return (
        len(day.stops) == len(day.legs) + 1
        and day.overnight == day.stops[-1].name
        and _on_earth(day.stops, *(leg.path for leg in day.legs))
        and all(0 <= figure <= _LARGEST_FIGURE for figure in figures)
    )
