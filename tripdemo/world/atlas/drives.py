"""The world's known drives, such as Route 66, each as the places that it passes in order."""

import functools
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tripdemo.world.atlas.climate import ALL_YEAR, months_between
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, as_known, listed_at, town_place
from tripdemo.world.atlas.landmarks import landmarks_named
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.atlas.things import open_months
from tripdemo.world.files import once, read_toml

_SAME_PLACE_KM = 12


class Waypoint(NamedTuple):
    """One that is `essential` is what the drive is known for. The others keep the route on its road."""

    name: str
    lat: float
    lon: float
    essential: bool


@dataclass(frozen=True)
class Drive:
    name: str
    aliases: tuple[str, ...]
    country: str
    """Where it starts."""
    loop: bool
    """A loop goes on from its last waypoint to its first. Any other drive is one way."""
    days: int
    """What people usually take for it."""
    months: tuple[int, ...]
    """The good season."""
    open: tuple[int, ...]
    """The months in which the whole of it can usually be driven."""
    waypoints: tuple[Waypoint, ...]

    @functools.cached_property
    def places(self) -> tuple[Place, ...]:
        """One for each waypoint, in order: the guide's entry, else a landmark's, else the town."""
        return tuple(map(_place, self.waypoints))


def _place(waypoint: Waypoint) -> Place:
    name, lat, lon, essential = waypoint
    towns = gazetteer()
    if listed := listed_at((name,), lat, lon, _SAME_PLACE_KM):
        return listed
    for landmark in landmarks_named(name):
        if landmark.holds(lat, lon):
            return landmark.place
    if (town := towns.find(name, lat, lon, km=_SAME_PLACE_KM)) is not None:
        known = as_known(town_place(town))
        return known if known.rank < 4 else replace(known, name=name, rank=2 if essential else 4)
    town = int(towns.nearest(lat, lon)[0])
    sight = Place(name, lat, lon, str(towns.country[town]), town, sight=True, beds=False, rank=3 - essential)
    return replace(sight, open=open_months(name, lat, lon))


def _waypoint(text: str) -> Waypoint:
    name, _, position = text.strip().partition("@")
    lat, lon = map(float, position.split(","))
    return Waypoint(name.lstrip("*"), lat, lon, name.startswith("*"))


def _drive(name: str, table: dict[str, Any]) -> Drive:
    return Drive(
        name=name,
        aliases=tuple(table.get("aliases", ())),
        country=table["country"],
        loop=table.get("loop", False),
        days=table["days"],
        months=months_between(*table["best"]),
        open=months_between(*table["open"]) if "open" in table else ALL_YEAR,
        waypoints=tuple(map(_waypoint, table["via"].split(">"))),
    )


@once
def drives() -> tuple[Drive, ...]:
    return tuple(_drive(name, table) for name, table in read_toml("drives.toml").items())


@once
def _by_name() -> dict[str, Drive]:
    return {fold(name): drive for drive in drives() for name in (drive.name, *drive.aliases)}


def drive_named(name: str) -> Drive | None:
    """Whatever the case, accents and spacing."""
    return _by_name().get(fold(name))
