"""The model-written guide: road-trip regions with their stops, and a shorter list of highlights elsewhere."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import km_apart
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.atlas.things import open_months
from tripdemo.world.files import DATA, once, read_rows
from tripdemo.world.route import Stop, Tag, Terrain

Month = Annotated[int, Field(ge=1, le=12)]


class GuideStop(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    name: str
    aka: tuple[str, ...] = ()
    near: str | None = None
    country: str | None = None
    at: tuple[Annotated[float, Field(ge=-90, le=90)], Annotated[float, Field(ge=-180, le=180)]]
    rank: Literal[1, 2, 3]
    hours: float = Field(gt=0, le=24)
    tags: tuple[Tag, ...]
    do: str
    beds: bool = False
    open: tuple[Month, ...] = ()


class Region(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    name: str
    aliases: tuple[str, ...] = ()
    country: str
    terrain: Terrain
    months: tuple[Month, ...]
    pickup: str
    fame: Literal[1, 2, 3]
    stops: tuple[GuideStop, ...] = Field(min_length=1)


@dataclass(frozen=True, eq=False, slots=True)
class Place:
    """Somewhere to stop or sleep. `town` is its row in the gazetteer or, for a sight, its nearest town's."""

    name: str
    lat: float
    lon: float
    country: str
    town: int
    sight: bool = False
    beds: bool = True
    rank: int = 4
    hours: float = 0
    tags: tuple[str, ...] = ()
    note: str = ""
    aka: tuple[str, ...] = ()
    open: tuple[int, ...] = ()
    region: Region | None = None

    def is_open(self, month: int | None) -> bool:
        return not (month and self.open) or month in self.open

    @property
    def identity(self) -> int | str:
        """The same for one place, whichever region or list it came from."""
        return f"{self.country} {fold(self.name)}" if self.sight else self.town


def town_place(town: int) -> Place:
    towns = gazetteer()
    lat, lon = round(float(towns.lat[town]), 4), round(float(towns.lon[town]), 4)
    return Place(towns.name[town], lat, lon, str(towns.country[town]), int(town))


def crow_km(one: Place | Stop, other: Place | Stop) -> float:
    return km_apart(one.lat, one.lon, other.lat, other.lon)


def read_regions(path: Path) -> list[Region]:
    try:
        return [Region(**table) for table in tomllib.loads(path.read_text(encoding="utf-8"))["region"]]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{path.name} is not a valid guide file: {error}") from error


def _place(stop: GuideStop, region: Region) -> Place:
    towns, sight = gazetteer(), stop.near is not None
    town = towns.find(stop.near or stop.name, *stop.at, km=200 if sight else 15)
    return Place(
        stop.name,
        *stop.at,
        country=stop.country or region.country,
        town=towns.nearest_in(stop.country or region.country, *stop.at) if town is None else town,
        sight=sight or town is None,
        beds=stop.beds or not sight,
        rank=stop.rank,
        hours=stop.hours,
        tags=stop.tags,
        note=stop.do,
        aka=stop.aka,
        open=stop.open or (open_months(stop.name, *stop.at) if sight else ()),
        region=region,
    )


@once
def guide() -> dict[str, tuple[Region, list[Place]]]:
    """Each region and its stops, by "country/name"."""
    found = {}
    for path in sorted((DATA / "guide").glob("*.toml")):
        for region in read_regions(path):
            found[f"{region.country}/{region.name}"] = region, [_place(s, region) for s in region.stops]
    return found


_TAG_LETTERS = {
    "b": "beach", "l": "lake", "m": "mountain", "n": "nature", "z": "wildlife", "k": "hiking", "s": "scenic",
    "h": "history", "a": "art", "f": "food", "w": "wine", "c": "city", "v": "village", "p": "spa",
    "d": "desert", "t": "waterfall", "i": "ski",
}  # fmt: skip


def read_tags(letters: str) -> tuple[str, ...]:
    return tuple(_TAG_LETTERS[letter] for letter in letters if letter != "o")


def read_highlight(code: str, entry: str, do: str = "") -> Place | None:
    """One row of a file in highlights/, or None if the gazetteer does not bear it out."""
    towns, country = gazetteer(), code[:2]
    text, _, letters = entry.partition(":")
    name, _, position = text.lstrip("*").partition("@")
    if position:
        lat, lon = map(float, position.split(","))
        town = towns.nearest_in(country, lat, lon)
    else:
        named = [town for town in towns.named(fold(name)) if towns.country[town] == country]
        named = [t for t in named if code in (country, towns.division(int(towns.province[t])).code)]
        if not named:
            return None
        town = max(named, key=lambda town: towns.renown[town] + 2 * (fold(towns.name[town]) == fold(name)))
        lat, lon = round(float(towns.lat[town]), 4), round(float(towns.lon[town]), 4)
    rank = 1 if text.startswith("*") else 2
    return Place(
        name,
        lat,
        lon,
        country,
        town,
        sight=bool(position),
        beds=not position or "o" in letters,
        rank=rank,
        tags=read_tags(letters),
        note=do,
        open=open_months(name, lat, lon) if position else (),
    )


def highlight_rows() -> list[list[str]]:
    return [row for path in sorted((DATA / "highlights").glob("*.tsv")) for row in read_rows(path)]


@once
def known_places() -> list[Place]:
    """Every stop of the guide, then every highlight."""
    highlights = filter(None, (read_highlight(*row) for row in highlight_rows()))
    return [*(place for _, places in guide().values() for place in places), *highlights]


@once
def _best_known() -> dict[int | str, Place]:
    return {
        place.identity: place for place in sorted(known_places(), key=lambda p: (not p.region, p.rank))[::-1]
    }


def as_known(place: Place) -> Place:
    """The guide's own entry for a town, if it has one."""
    return place if place.rank < 4 else _best_known().get(place.identity, place)


@once
def _by_name() -> dict[str, list[Place]]:
    found: dict[str, list[Place]] = {}
    for place in sorted(known_places(), key=lambda place: (not place.region, place.rank)):
        for name in (place.name, *place.aka):
            found.setdefault(fold(name), []).append(place)
    return found


def listed_at(names: Iterable[str], lat: float, lon: float, km: float) -> Place | None:
    """The stop or highlight that has one of these names and lies within `km`."""
    named = (place for name in names for place in _by_name().get(fold(name), ()))
    return next((place for place in named if km_apart(lat, lon, place.lat, place.lon) <= km), None)
