"""Everything that a name can stand for, from a continent to a village, and what lies inside it."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import shapely

from tripdemo.world.atlas.drives import Drive, drives
from tripdemo.world.atlas.gazetteer import countries, gazetteer
from tripdemo.world.atlas.guide import Place, Region, guide, known_places, town_place
from tripdemo.world.atlas.land import KM_A_DEGREE, piece_at, straight_km
from tripdemo.world.atlas.landmarks import Landmark, landmarks
from tripdemo.world.atlas.mapped import roads
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.files import DATA, Floats, Ints, Mask, once, read_rows, read_shapes

if TYPE_CHECKING:
    from shapely.geometry.base import BaseGeometry

COMPASS = {
    "north": (1, 0), "south": (-1, 0), "east": (0, 1), "west": (0, -1), "north-east": (1, 1),
    "north-west": (1, -1), "south-east": (-1, 1), "south-west": (-1, -1), "central": (0, 0),
}  # fmt: skip
# Kinds of country that can be asked for, with the tag that marks each in the guide.
SCENERY = {
    "coast": "beach",
    "mountains": "mountain",
    "lakes": "lake",
    "countryside": "village",
    "islands": "",
}
_CONTINENTS = {
    "Europe": "EU", "Asia": "AS", "Africa": "AF", "Oceania": "OC",
    "North America": "NA", "South America": "SA",
}  # fmt: skip
# Where people mean the state, although a city has the same name.
_FEDERAL = ("US", "CA", "AU")


@dataclass(frozen=True, eq=False)
class Area:
    """`weight` says how likely a traveller is to mean this area, of all those that share its name."""

    key: str
    name: str
    kind: Literal["region", "country", "division", "land", "place"]
    weight: float
    codes: tuple[str, ...] = ()
    divisions: tuple[int, ...] = ()
    shape: BaseGeometry | None = None
    piece: int | None = None
    region: Region | None = None
    place: Place | None = None
    landmark: Landmark | None = None
    drive: Drive | None = None

    def holds(self, lat: Floats, lon: Floats, town: Ints | slice) -> Mask:
        """Whether points lie inside. Countries and provinces are told by each point's town."""
        towns, inside = gazetteer(), np.ones(len(lat), dtype=bool)
        if self.divisions:
            province, district = towns.province[town], towns.district[town]
            inside &= np.any(
                [(province == number) | (district == number) for number in self.divisions], axis=0
            )
        if self.codes:
            inside &= np.isin(towns.country[town], self.codes)
        if self.piece is not None:
            inside &= towns.piece[town] == self.piece
        if self.shape is not None:
            west, south, east, north = self.shape.bounds
            inside &= (lat >= south) & (lat <= north) & (lon >= west) & (lon <= east)
            if inside.any():
                # A copy, because a prepared shape must not be shared between threads.
                own = shapely.from_wkb(self.shape.wkb)
                inside[inside] = shapely.contains_xy(own, lon[inside], lat[inside])
        return inside

    def holds_places(self, places: Sequence[Place]) -> Mask:
        lat, lon = np.array([(place.lat, place.lon) for place in places]).reshape(-1, 2).T
        if self.kind == "country" and self.shape is None:
            return np.isin([place.country for place in places], self.codes)
        return self.holds(lat, lon, np.array([place.town for place in places], dtype=int))

    @functools.cached_property
    def known(self) -> list[Place]:
        """The guide's stops and the highlights that lie inside."""
        lat, lon, town, country = _known_columns()
        whole = self.kind == "country" and self.shape is None
        inside = np.isin(country, self.codes) if whole else self.holds(lat, lon, town)
        return [known_places()[at] for at in np.flatnonzero(inside)]

    @functools.cached_property
    def towns(self) -> Ints:
        towns = gazetteer()
        return np.flatnonzero(self.holds(towns.lat, towns.lon, slice(None))).astype(np.int32)

    @functools.cached_property
    def anchor(self) -> Place | None:
        """The one place that stands for the area; None if nobody lives there or near."""
        if self.place:
            return self.place
        if self.drive:
            return self.drive.places[0]
        if self.region:
            stops = stops_of(self)
            return next((stop for stop in stops if stop.name == self.region.pickup), stops[0])
        if len(self.towns):
            return town_place(int(self.towns[gazetteer().renown[self.towns].argmax()]))
        if self.known:
            return self.known[0]
        return _gateway(self.shape) if self.shape else None

    def labels(self) -> list[str]:
        """Ways to write the name in full, shortest first."""
        towns, anchor = gazetteer(), self.anchor
        if self.kind == "country" or anchor is None:
            return [self.name]
        country = countries()[anchor.country].name
        if self.name == country or (self.kind == "land" and len(set(towns.country[self.towns])) > 1):
            return [self.name]
        province, district = (
            towns.division(int(row[anchor.town])) for row in (towns.province, towns.district)
        )
        short, long = f"{self.name}, {country}", f"{self.name}, {province.name}, {country}"
        if self.kind == "division":
            kind = towns.division(self.divisions[0]).kind
            return [short, f"{self.name} {kind}, {country}" if kind.isalpha() else long]
        if self.kind != "place" or not province.name or (self.landmark and self.landmark.km > 30):
            return [short]
        return [
            *([] if anchor.country in _FEDERAL else [short]),
            long,
            f"{self.name}, {district.name}, {country}",
        ]


def stops_of(area: Area) -> list[Place]:
    """A guide region's stops; none for any other area."""
    return guide()[f"{area.region.country}/{area.region.name}"][1] if area.region else []


@once
def _known_columns() -> tuple[Any, ...]:
    rows = ((place.lat, place.lon, place.town, place.country) for place in known_places())
    return tuple(map(np.array, zip(*rows, strict=True)))


def known_within(places: Sequence[Place], km: float) -> set[Place]:
    lat, lon = _known_columns()[:2]
    near = np.any([straight_km(place.lat, place.lon, lat, lon) < km for place in places], axis=0)
    return {known_places()[at] for at in np.flatnonzero(near)}


def _gateway(shape: BaseGeometry) -> Place | None:
    """The town from which to visit a range or lake where nobody lives, if there is one close by."""
    lon, lat = shapely.get_coordinates(shape.representative_point()).T
    town = town_place(int(gazetteer().nearest(lat, lon)[0]))
    near = straight_km(lat, lon, town.lat, town.lon)[0] < 130
    return town if near and piece_at(lat, lon)[0] == gazetteer().piece[town.town] else None


def circle(lat: float, lon: float, km: float) -> BaseGeometry:
    turn, reach = np.linspace(0, 2 * np.pi, 24, endpoint=False), km / KM_A_DEGREE
    east, north = reach * np.cos(turn) / np.cos(np.radians(lat)), reach * np.sin(turn)
    return shapely.Polygon(np.column_stack([lon + east, lat + north]))


def place_area(key: str, place: Place, weight: float) -> Area:
    return Area(key, place.name, "place", weight, shape=circle(place.lat, place.lon, 25), place=place)


def town_weight(town: int) -> float:
    towns = gazetteer()
    return float(10 * np.log10(towns.population[town] + 300) + 3 * np.log2(towns.spellings[town]))


def _division(number: int) -> Area:
    towns = gazetteer()
    division = towns.division(number)
    people = float(np.log10(towns.division_people[number] + 300))
    weight = min(17 + 9 * people - 10 * (not division.code) - 2 * (division.level != "1"), 84)
    state = division.code[:2] in _FEDERAL and division.code != "US-DC"
    return Area(f"division:{number}", division.name, "division", 90 if state else weight, divisions=(number,))


def _written_area(name: str, extent: str) -> Area:
    """A line of areas.tsv: ISO codes, circles strung together, or an island under a point."""
    parts = extent.split()
    codes = tuple(part for part in parts if len(part) == 2 and part.isalpha())
    divisions = tuple(gazetteer().coded[part] for part in parts if part[0].isalpha() and "-" in part)
    spots = [tuple(map(float, part.split(","))) for part in parts if not part[0].isalpha()]
    area = Area(f"land:{name}", name, "land", 86, codes=codes, divisions=divisions)
    if not spots:
        return area
    rings = [circle(*spot) for spot in spots]
    shape = shapely.union_all([(a | b).convex_hull for a, b in zip(rings, rings[1:] or rings, strict=False)])
    piece = piece_at(np.array([spots[0][0]]), np.array([spots[0][1]]))[0] if "island" in parts else None
    return replace(area, shape=shape, piece=None if piece is None else int(piece))


def _features() -> Iterator[tuple[Area, list[str]]]:
    rows, points, owners = read_shapes("features.tsv")
    rings: Any = shapely.polygons(shapely.linearrings(points, indices=owners))
    starts = [number for number, (_, names) in enumerate(rows) if names]
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=True):
        kind, names = rows[start][0], rows[start][1].split("|")
        name = names[0].title() if names[0].isupper() else names[0][0].upper() + names[0][1:]
        shape = shapely.MultiPolygon(list(rings[start:end]))
        weight = float(np.clip(70 + 5 * np.log10(shape.area), 60, 82)) - 8 * (kind == "lake")
        if kind == "lake" and not any(
            word in name.lower() for word in ("lake", "loch", "lough", "reservoir", "sea", "lag", "ozero")
        ):
            name, names = f"Lake {name}", [f"Lake {name}", *names]
        if name in _CONTINENTS:
            codes = tuple(
                code for code, country in countries().items() if country.continent == _CONTINENTS[name]
            )
            yield Area(f"feature:{start}", name, "country", 95, codes=codes), names
        elif kind != "continent":
            yield Area(f"feature:{start}", name, "land", weight, shape=shape), names


def _named_areas() -> Iterator[tuple[Area, Sequence[str]]]:
    for key, (region, stops) in guide().items():
        hull = shapely.MultiPoint([(stop.lon, stop.lat) for stop in stops]).convex_hull.buffer(0.1)
        codes = tuple({stop.country for stop in stops})
        area = Area(
            f"region:{key}", region.name, "region", 101 - region.fame, codes, shape=hull, region=region
        )
        yield area, region.aliases
    for code, country in countries().items():
        yield Area(f"country:{code}", country.name, "country", 102, codes=(code,)), country.aliases
    for names, extent in read_rows(DATA / "areas.tsv"):
        if not extent.startswith("="):
            yield _written_area(names.partition("|")[0], extent), names.split("|")
    yield from _features()
    for drive in drives():
        points = [(point.lon, point.lat) for point in drive.waypoints]
        verge = shapely.LineString(points + points[:1] * drive.loop).buffer(0.25, quad_segs=2)
        yield Area(f"drive:{drive.name}", drive.name, "land", 103, shape=verge, drive=drive), drive.aliases
    for mark in landmarks():
        key = f"landmark:{mark.country} {mark.name}"
        name = mark.place.name if fold(mark.place.name).startswith(fold(mark.name)) else mark.name
        yield Area(key, name, "place", 70, place=mark.place, landmark=mark), (mark.name, *mark.aliases)
    for place in known_places():
        size = 0 if place.sight else town_weight(place.town)
        weight = max(
            size + (9 if place.region else 5),
            (84 if place.region else 78 if place.sight else 68) - 4 * place.rank,
        )
        key = f"sight:{place.identity}" if place.sight else f"town:{place.town}"
        yield Area(key, place.name, "place", weight, place=place), place.aka


class Catalogue(NamedTuple):
    """The areas that are not plain rows of the gazetteer."""

    by_key: dict[str, Area]
    by_name: dict[str, list[Area]]


@once
def catalogue() -> Catalogue:
    found = Catalogue({}, {})
    for area, aliases in _named_areas():
        if area.key not in found.by_key or area.weight > found.by_key[area.key].weight:
            found.by_key[area.key] = area
        for key in {fold(name) for name in (area.name, *aliases)} - {""}:
            found.by_name.setdefault(key, []).append(area)
    for names, extent in read_rows(DATA / "areas.tsv"):
        if extent.startswith("="):
            meant = [replace(area, weight=area.weight + 12) for area in found.by_name[fold(extent)]]
            for name in names.split("|"):
                found.by_name.setdefault(fold(name), []).extend(meant)
    return found


def _scenery(area: Area, kind: str) -> BaseGeometry:
    """An area's islands, or the land around its known places of one kind. It is empty if there are none."""
    if tag := SCENERY[kind]:
        places = [place for place in area.known if tag in place.tags]
        return shapely.union_all([circle(p.lat, p.lon, max(12, 50 - 4 * len(places))) for p in places])
    towns, masses = gazetteer(), roads().mass(gazetteer().piece[area.towns])
    islands = [area.towns[masses == mass] for mass, count in Counter(masses).most_common(40)[1:] if count > 2]
    outlines = (shapely.MultiPoint(np.c_[towns.lon[rows], towns.lat[rows]]).convex_hull for rows in islands)
    return shapely.union_all([outline.buffer(0.04) for outline in outlines])


def _part(area: Area, part: str) -> Area:
    """The share of an area that is in one country, has one kind of scenery, or lies towards one side."""
    area = replace(area, drive=None)
    key, kind = f"{area.key}|{part}", "land" if area.kind == "region" else area.kind
    if part in SCENERY:
        name = f"{part.capitalize()} of {area.name}"
        return replace(area, key=key, name=name, kind=kind, region=None, shape=_scenery(area, part))
    if part not in COMPASS:
        return replace(area, key=key, codes=(part,))
    towns, (north, east) = gazetteer(), COMPASS[part]
    # Far-off islands must not shift the middle: Lisbon is not in the north, for all that Madeira is south.
    lat, lon = towns.lat[area.towns], towns.lon[area.towns]
    away = straight_km(lat, lon, np.median(lat), np.median(lon))
    main = away <= 2.5 * np.percentile(away, 75)
    south_edge, north_edge = np.percentile(lat[main], [2, 98])
    west_edge, east_edge = np.percentile(lon[main], [4, 98])

    def span(low: float, high: float, side: int, other: int) -> tuple[float, float]:
        share = (high - low) * (0.5 if other else 0.38)
        if side:
            return (high - share, high + 20) if side > 0 else (low - 20, low + share)
        return (low - 20, high + 20) if other else (low + share * 0.7, high - share * 0.7)

    (south, top) = span(south_edge, north_edge, north, east)
    (west, right) = span(west_edge, east_edge, east, north)
    box = shapely.box(west, south, right, top)
    name = f"{part.capitalize()}{'' if part == 'central' else 'ern'} {area.name}"
    return replace(area, key=key, name=name, kind=kind, region=None, shape=box & (area.shape or box))


@functools.lru_cache(maxsize=512)
def area_for(key: str) -> Area:
    """Raises KeyError for a key that `resolve` did not make."""
    whole, _, part = key.rpartition("|")
    if whole:
        return _part(area_for(whole), part)
    kind, _, number = key.partition(":")
    if area := catalogue().by_key.get(key):
        return replace(area, shape=circle(area.place.lat, area.place.lon, 25) if area.place else area.shape)
    if kind == "town":
        return place_area(key, town_place(int(number)), town_weight(int(number)))
    if kind == "division":
        return _division(int(number))
    raise KeyError(key)
