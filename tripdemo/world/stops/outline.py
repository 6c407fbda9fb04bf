"""The points that a trip passes in order: its start, any towns or named drives on the way, its end."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tripdemo.world.atlas.areas import Area, area_for
from tripdemo.world.atlas.drives import Drive
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, as_known, crow_km, guide, town_place
from tripdemo.world.atlas.land import Box, straight_km
from tripdemo.world.files import Mask
from tripdemo.world.names.near_trip import km_between, remoteness
from tripdemo.world.roads.network import closed_roads
from tripdemo.world.stops.asked import Wished
from tripdemo.world.stops.candidates import pick_up_near

_ON_THE_DRIVE_KM = 40


class Point(NamedTuple):
    """A point of a named drive can be left out if the days are too few. Any other cannot."""

    place: Place
    drive: Drive | None = None
    essential: bool = False


def _clear_of_closures(place: Place, wished: Wished) -> Place:
    """The place, or the nearest town if it or the road to it is closed."""
    month, towns = wished.brief.month, gazetteer()
    closed = np.reshape([(road.lat, road.lon, road.km) for road in closed_roads(month)], (-1, 3, 1))

    def cut_off(lat: ArrayLike, lon: ArrayLike) -> Mask:
        return np.asarray(
            (straight_km(closed[:, 0], closed[:, 1], lat, lon) <= closed[:, 2] + 0.5).any(axis=0)
        )

    if not month or not ((place.open and month not in place.open) or cut_off(place.lat, place.lon)):
        return place
    rows = towns.inside(Box.around(place.lat, place.lon, 200))
    rows = rows[~cut_off(towns.lat[rows], towns.lon[rows])]
    away = straight_km(place.lat, place.lon, towns.lat[rows], towns.lon[rows])
    return as_known(town_place(int(rows[away.argmin()]))) if len(rows) else place


def _is_at(place: Place, area: Area) -> bool:
    return bool(area.holds_places([place])[0])


def ends_of_a_to_b(wished: Wished) -> list[Point]:
    """A wished start or finish takes the place of an end that it lies in, and otherwise comes on top."""
    areas, start, finish = wished.ground, wished.start, wished.finish
    if start and _is_at(start, areas[-1]) and not _is_at(start, areas[0]):
        areas = areas[::-1]
    places = [as_known(area.anchor) for area in areas if area.anchor]
    if start:
        places = [
            start,
            *places[_is_at(start, areas[0]) and (not areas[0].place or crow_km(start, places[0]) < 8) :],
        ]
    if finish:
        same = _is_at(finish, areas[-1]) and (not areas[-1].place or crow_km(finish, places[-1]) < 8)
        places = [*places[: len(places) - same], finish]
    elif wished.round_trip:
        places.append(places[0])
    return [Point(_clear_of_closures(place, wished)) for place in places]


def ends_of_a_tour(start: Place, finish: Place, wished: Wished) -> list[Point]:
    return [Point(_clear_of_closures(place, wished)) for place in (start, finish)]


def _points(drive: Drive, wished: Wished) -> list[Point]:
    """Of a drive that goes far beyond the destination, only the part inside it is meant."""
    points = [
        Point(place, drive, way.essential) for place, way in zip(drive.places, drive.waypoints, strict=True)
    ]
    too_long = drive.days > wished.brief.days
    areas = [area for area in wished.ground if not area.place and (too_long or not area.region)]
    if areas and not wished.one_way and not drive.loop and not any(a.drive is drive for a in wished.areas):
        inside = np.flatnonzero(np.any([area.holds_places(drive.places) for area in areas], axis=0))
        if 2 <= len(inside) < 0.5 * len(points):
            return points[inside[0] : inside[-1] + 1]
    return points


def main_drive(wished: Wished) -> Drive | None:
    """The drive that the whole trip is about: the destination itself, or one that takes most of the days."""
    for drive in wished.drives.values():
        days = drive.days * len(_points(drive, wished)) / len(drive.waypoints)
        there = remoteness(area_for(f"drive:{drive.name}"), wished.areas) < 150
        if not wished.ground or (there and not wished.one_way and days >= 0.6 * wished.brief.days):
            return drive
    return None


def _nearest(points: Sequence[Point], place: Place) -> tuple[int, float]:
    away = km_between([point.place for point in points], [place])
    return int(away.argmin()), float(away.min())


def _ways_to_drive(points: list[Point], before: Place | None, after: Place | None) -> Iterator[list[Point]]:
    """The drive in its own direction, then the other way."""
    drive = points[0].drive
    assert drive
    if drive.loop:
        entry = _nearest(points, before or after)[0] if before or after else 0  # type: ignore[arg-type]
        points = [*points[entry:], *points[: entry + 1]]
    yield points
    yield points[::-1]


def _joined(points: list[Point], before: Place | None, after: Place | None) -> tuple[float, list[Point]]:
    """The best way to take a drive between two places, and how many km it takes to get to it and away."""

    def approach(way: list[Point]) -> float:
        ends = (before, way[0].place), (after, way[-1].place)
        return sum(crow_km(end, place) for end, place in ends if end)

    own, other = _ways_to_drive(points, before, after)
    way = other if approach(other) < approach(own) - 30 else own
    return approach(way), way


def _between(points: list[Point], start: Place | None, finish: Place | None) -> list[Point]:
    """Whoever sets out from a town on a drive does not first go back to its beginning."""
    drive = points[0].drive
    if not drive or drive.loop or (start and finish and start.identity == finish.identity):
        return points
    first, first_km = _nearest(points, start) if start else (0, 0)
    last, last_km = _nearest(points, finish) if finish else (len(points) - 1, 0)
    reach = 200 if start and finish else _ON_THE_DRIVE_KM
    if max(first_km, last_km) > reach:
        return points
    if not finish and first > len(points) / 2:
        last = 0
    if not start and last < len(points) / 2:
        first = len(points) - 1
    low, high = sorted((first, last))
    return points[low : high + 1] if high - low > 1 else points


def along_drive(drive: Drive, wished: Wished) -> list[Point]:
    """One way, unless the drive is a loop or a round trip was asked for."""
    towns = [area.place for area in wished.ground if area.place]
    start, finish = wished.start or next(iter(towns), None), wished.finish
    points = _points(drive, wished)
    if not finish and (drive.loop or wished.round_trip):
        start = finish = start or _hire_town(points[0].place, wished)
    elif drive.loop:
        start = start or _hire_town(points[0].place, wished)
    points = _joined(_between(points, start, finish), start, finish)[1]
    first = Point(start) if start else Point(_hire_town(points[0].place, wished), drive)
    last = points[-1].place
    end = (
        Point(finish)
        if finish
        else Point(as_known(pick_up_near(last, 70, wished.allows)) if last.sight else last, drive)
    )
    return [first, *points, end]


def _hire_town(place: Place, wished: Wished) -> Place:
    """The guide's pick-up for the place's region, if that is near."""
    region = place.region if gazetteer().population[place.town] < 100_000 else None
    for stop in guide()[f"{region.country}/{region.name}"][1] if region else ():
        if region and stop.name == region.pickup and crow_km(stop, place) < 110 and wished.allows(stop):
            return stop
    return as_known(pick_up_near(place, 110, wished.allows))


def with_drive(outline: list[Point], drive: Drive, wished: Wished) -> list[Point]:
    """The outline with a drive put in where it adds least, but not in the middle of another."""
    points = _points(drive, wished)
    if wished.one_way:
        points = _between(points, outline[0].place, outline[-1].place)
    options = []
    for at, (a, b) in enumerate(itertools.pairwise(outline), 1):
        if not a.drive or a.drive is not b.drive or at == len(outline) - 1:
            km, way = _joined(points, a.place, b.place)
            options.append((km - crow_km(a.place, b.place), at, way))
    _, at, way = min(options, key=lambda option: option[:2])
    return [*outline[:at], *way, *outline[at:]]


def with_detours(places: list[Place], extra: Sequence[Place]) -> list[Place]:
    """The places, with each of the extra ones where it adds least as the crow flies."""
    for place in extra:
        added = [crow_km(a, place) + crow_km(place, b) - crow_km(a, b) for a, b in itertools.pairwise(places)]
        at = int(np.argmin(added)) + 1
        places = [*places[:at], place, *places[at:]]
    return places
