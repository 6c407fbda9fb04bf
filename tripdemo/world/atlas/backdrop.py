"""What a map shows behind a route when there are no street tiles."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import Box, land_shapes
from tripdemo.world.atlas.mapped import MAIN, MOTORWAY, ROAD, roads
from tripdemo.world.atlas.sights import suburbs
from tripdemo.world.files import once, read_shapes

_ROAD_STRETCHES = 4000
_TOWNS = 25

Line = list[tuple[float, float]]


class Outlines(NamedTuple):
    """Lines of (lon, lat). Land and lakes are closed rings: fill the land, then the lakes."""

    land: list[Line]
    lakes: list[Line]
    borders: list[Line]
    roads: list[Line]
    towns: list[tuple[str, float, float]]
    """Name, longitude and latitude, largest first."""


@once
def _borders() -> shapely.STRtree:
    _, points, owners = read_shapes("borders.tsv")
    lines: Any = shapely.linestrings(points, indices=owners)
    return shapely.STRtree(lines)


def _roads(box: Box) -> Any:
    """As many classes of road as the box has room for."""
    world = roads()
    inside = box.holds(world.lat, world.lon)
    edges = world.edges.where(np.flatnonzero(inside[world.edges.start] | inside[world.edges.end]))
    for least in (ROAD, MAIN, MOTORWAY):
        shown = edges.where((edges.kind <= least) & (edges.afloat == 0))
        if 0 < len(shown.km) <= _ROAD_STRETCHES:
            ends = np.c_[shown.start, shown.end]
            stretches: Any = shapely.linestrings(np.stack([world.lon[ends], world.lat[ends]], axis=-1))
            return shapely.line_merge(shapely.multilinestrings(stretches))
    return shapely.MultiLineString()


def _towns(box: Box) -> list[tuple[str, float, float]]:
    towns = gazetteer()
    rows = towns.inside(box)[: 4 * _TOWNS]
    rows = rows[~suburbs(rows)][:_TOWNS] if len(rows) else rows
    return [
        (towns.name[r], round(float(towns.lon[r]), 3), round(float(towns.lat[r]), 3)) for r in rows.tolist()
    ]


def outlines(south: float, west: float, north: float, east: float) -> Outlines:
    """Coasts, lakes, borders, main roads and towns inside a box, with the detail that a screen can show."""
    if not (south < north and west < east):
        raise ValueError("A map's south must be below its north, and its west left of its east.")
    shapes, box, frame = land_shapes(), Box(south, west, north, east), shapely.box(west, south, east, north)
    detail = max(north - south, east - west) / 900

    def clipped(geometries: Any) -> Any:
        return shapely.get_parts(shapely.clip_by_rect(geometries, west, south, east, north))

    def lines(geometries: Any) -> list[Line]:
        parts = shapely.simplify(geometries, detail, preserve_topology=False)
        points = (shapely.get_coordinates(part).round(3).tolist() for part in parts)
        return [[(lon, lat) for lon, lat in line] for line in points if len(line) > 1]

    def rings(polygons: Any) -> list[Line]:
        return lines(shapely.get_exterior_ring(polygons[shapely.area(polygons) > (2 * detail) ** 2]))

    near = shapes.tree.query(frame)
    tiles = shapely.make_valid(clipped(shapes.tree.geometries[near[shapes.kind[near] == "land"]]))
    land = shapely.get_parts(shapely.union_all(tiles))
    land = land[shapely.area(land) > 0]
    # The Caspian is a hole in the land, not a lake on it.
    holes: Any = [shapely.Polygon(hole) for part in land for hole in part.interiors]
    lakes = np.append(shapes.tree.geometries[near[shapes.kind[near] == "lake"]], holes)
    borders = _borders().geometries[_borders().query(frame)]
    return Outlines(
        rings(land), rings(clipped(lakes)), lines(clipped(borders)), lines(clipped(_roads(box))), _towns(box)
    )
