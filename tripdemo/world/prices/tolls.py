"""What a leg costs in tolls: by the kilometre, and for the big bridges and tunnels on its way."""

from itertools import pairwise
from math import cos, hypot, radians

import shapely

from tripdemo.world.atlas.land import KM_A_DEGREE
from tripdemo.world.files import read_toml
from tripdemo.world.prices import costs
from tripdemo.world.route import Leg, Stop, Terrain

_TABLES = read_toml("tolls.toml")
# The share of a leg that is on main roads, where the map shows no more motorway than this.
_MAIN_ROAD: dict[Terrain, float] = {
    "flat": 1, "hills": 0.5, "coast": 0.6, "mountain": 0.3, "desert": 0.5, "gravel": 0,
}  # fmt: skip
_LONG_KM, _MAIN_ROAD_WHEN_LONG = 120, 0.75


def by_distance(start: Stop, leg: Leg, end: Stop) -> float:
    usual = _MAIN_ROAD[leg.terrain]
    if leg.km > _LONG_KM and leg.terrain != "gravel":
        usual = max(usual, _MAIN_ROAD_WHEN_LONG)
    stretches = leg.countries or ((end.country, leg.km, 0),)
    toll = sum(max(km * usual, motorway) * costs.figure("tolls", at) for at, km, motorway in stretches)
    return toll * _share_tolled(_line(start, leg, end))


def crossings(start: Stop, leg: Leg, end: Stop) -> dict[str, int]:
    """The bridges, tunnels and roads on the way that have a price of their own, with that price."""
    line, found = shapely.LineString(_line(start, leg, end)), {}
    west, south, east, north = line.bounds
    for name, crossing in _TABLES["crossings"].items():
        lat, lon = crossing["at"]
        if south - 0.1 < lat < north + 0.1 and west - 0.2 < lon < east + 0.2:
            wide = (cos(radians(lat)), 1)
            flat = shapely.LineString((shapely.get_coordinates(line) - (lon, lat)) * wide)
            if flat.distance(shapely.Point(0, 0)) * KM_A_DEGREE <= crossing["km"]:
                found[name] = crossing["euros"]
    return found


def ferry_fares(leg: Leg, cars: int, people: int) -> int:
    """For all the ferries of a leg. One with no fare of its own is priced by the hour."""
    if not leg.ferry:
        return 0
    known = [fare for name in leg.crossing_names if (fare := _TABLES["fares"].get(name))]
    by_the_hour = costs.ferry_fare(leg.ferry_minutes // leg.crossings, cars, people)
    fares = [max(by_the_hour, cars * int(fare)) for fare in known] + [by_the_hour] * leg.crossings
    return sum(fares[: leg.crossings])


def _line(start: Stop, leg: Leg, end: Stop) -> list[tuple[float, float]]:
    return [(start.lon, start.lat), *leg.path, (end.lon, end.lat)]


def _share_tolled(line: list[tuple[float, float]]) -> float:
    tolled = whole = 0.0
    for (x, y), (to_x, to_y) in pairwise(line):
        lon, lat, length = (x + to_x) / 2, (y + to_y) / 2, hypot(to_x - x, to_y - y) + 1e-9
        free = any(s <= lat <= n and w <= lon <= e for s, w, n, e in _TABLES["free"].values())
        tolled, whole = tolled + length * (not free), whole + length
    return tolled / whole
