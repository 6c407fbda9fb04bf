"""What there is to do at the guide's places, from the model-written files in data/things/."""

import functools
from collections.abc import Sequence
from typing import Protocol, get_args

from tripdemo.world.atlas.climate import ALL_YEAR, months_between
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.files import DATA, once, read_rows
from tripdemo.world.route import Effort, Tag, Thing

_SAME_PLACE_DEGREES = 0.15


class Spot(Protocol):
    """A `Place` of the guide or a `Stop` of a route."""

    @property
    def name(self) -> str: ...
    @property
    def lat(self) -> float: ...
    @property
    def lon(self) -> float: ...


@once
def _rows() -> dict[str, list[tuple[float, float, list[list[str]]]]]:
    """By the place's folded name. A row becomes a `Thing` only when its place is asked about."""
    found: dict[str, list[tuple[float, float, list[list[str]]]]] = {}
    own: list[list[str]] = []
    for row in (row for path in sorted((DATA / "things").glob("*.tsv")) for row in read_rows(path)):
        if row[0]:
            lat, lon = map(float, row[1].split(","))
            own = []
            for name in row[0].split("|"):
                found.setdefault(fold(name), []).append((lat, lon, own))
        else:
            own.append(row[1:])
    return found


def _rows_at(name: str, lat: float, lon: float) -> list[list[str]]:
    namesakes = ((max(abs(y - lat), abs(x - lon)), rows) for y, x, rows in _rows().get(fold(name), ()))
    away, rows = min(namesakes, default=(0, []))
    return rows if away <= _SAME_PLACE_DEGREES else []


@functools.cache
def _months(span: str) -> tuple[int, ...]:
    return ALL_YEAR if span == "all" else months_between(*map(int, span.split("-")))


@functools.cache
def _kinds(names: str) -> tuple[str, ...]:
    if unknown := set(names.split()) - set(get_args(Tag)):
        raise ValueError(f"“{unknown.pop()}” in data/things/ is not one of the tags.")
    return tuple(names.split())


@functools.lru_cache(maxsize=4096)
def _things(name: str, lat: float, lon: float) -> tuple[Thing, ...]:
    return tuple(
        Thing.model_validate(
            {"kinds": _kinds(kinds), "months": _months(months)}
            | dict(zip(("hours", "effort", "suits", "time", "text"), rest, strict=True))
        )
        for kinds, months, *rest in _rows_at(name, lat, lon)
    )


def things_at(spot: Spot) -> tuple[Thing, ...]:
    """The best known first. There are none for a place that the guide does not know."""
    return _things(spot.name, spot.lat, spot.lon)


def wordings(spot: Spot) -> list[tuple[Sequence[str], str]]:
    """The kinds and the text of each thing, which is quicker to get for a search of the whole guide."""
    return [(_kinds(row[0]), row[-1]) for row in _rows_at(spot.name, spot.lat, spot.lon)]


def doable(spot: Spot, month: int | None, effort: Effort = "any") -> list[Thing]:
    return [thing for thing in things_at(spot) if thing.fits(month, effort)]


def open_months(name: str, lat: float, lon: float) -> tuple[int, ...]:
    """A sight is closed while nothing can be done there. One that never closes has no months."""
    months = {month for row in _rows_at(name, lat, lon) for month in _months(row[1])}
    return tuple(sorted(months)) if len(months) < len(ALL_YEAR) else ()
