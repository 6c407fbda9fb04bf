"""The shape of the land: distances, land masses, water, relief and outlines for a map."""

from __future__ import annotations

import functools
import itertools
import math
import re
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from tripdemo.world.files import DATA, Floats, Ints, Mask, once, read_shapes, read_toml

KM_A_DEGREE = 111.2
FLAT, HILLS, MOUNTAIN, ALPS, DESERT = range(5)
SEA, LAND, LAKE, ICE = range(4)
NO_LAND = -1
_OFFSHORE_DEGREES = 0.03  # the outlines are generalised, so a harbour town can fall this far out to sea


class Box(NamedTuple):
    south: float
    west: float
    north: float
    east: float

    @classmethod
    def around(cls, lat: ArrayLike, lon: ArrayLike, km: float) -> Box:
        south, north = float(np.min(lat)) - km / KM_A_DEGREE, float(np.max(lat)) + km / KM_A_DEGREE
        wide = km / KM_A_DEGREE / np.cos(np.radians(min(80, max(abs(south), abs(north)))))
        return cls(south, float(np.min(lon) - wide), north, float(np.max(lon) + wide))

    def holds(self, lat: Floats, lon: Floats) -> Mask:
        return (lat >= self.south) & (lat <= self.north) & (lon >= self.west) & (lon <= self.east)


def straight_km(lat: ArrayLike, lon: ArrayLike, to_lat: ArrayLike, to_lon: ArrayLike) -> Floats:
    a, b, across = np.radians(lat), np.radians(to_lat), np.radians(np.subtract(to_lon, lon))
    half = np.sin((b - a) / 2) ** 2 + np.cos(a) * np.cos(b) * np.sin(across / 2) ** 2
    return np.asarray(2 * 6371 * np.arcsin(np.sqrt(np.minimum(half, 1))))


def km_apart(lat: float, lon: float, to_lat: float, to_lon: float) -> float:
    """`straight_km` for one pair of points, for which numpy takes ten times as long."""
    a, b, across = math.radians(lat), math.radians(to_lat), math.radians(to_lon - lon)
    half = math.sin((b - a) / 2) ** 2 + math.cos(a) * math.cos(b) * math.sin(across / 2) ** 2
    return 2 * 6371 * math.asin(math.sqrt(min(half, 1)))


def in_space(lat: ArrayLike, lon: ArrayLike) -> Floats:
    """Points in km from the Earth's centre, for nearest-neighbour trees."""
    a, b = np.radians(lat, dtype=float), np.radians(lon, dtype=float)
    return np.asarray(6371 * np.column_stack([np.cos(a) * np.cos(b), np.cos(a) * np.sin(b), np.sin(a)]))


class Shapes(NamedTuple):
    tree: shapely.STRtree
    kind: NDArray[np.str_]
    piece: Ints


@once
def land_shapes() -> Shapes:
    rows, points, owners = read_shapes("land.tsv")
    polygons: Any = shapely.polygons(shapely.linearrings(points, indices=owners))
    kinds, pieces = zip(*rows, strict=True)
    return Shapes(shapely.STRtree(polygons), np.array(kinds), np.array(pieces, dtype=np.int32))


def piece_at(lat: Floats, lon: Floats, offshore: float = _OFFSHORE_DEGREES) -> Ints:
    """The number of the continent or island under each point, or NO_LAND."""
    shapes, found = land_shapes(), np.full(len(lat), NO_LAND, dtype=np.int32)
    solid = shapes.kind != "lake"
    for start in range(0, len(lat), 20_000):
        points: Any = shapely.points(lon[start : start + 20_000], lat[start : start + 20_000])
        part = found[start : start + 20_000]
        near = np.unique(shapes.tree.query(points)[1])
        near = near[solid[near]]
        # Islands in lakes come last in the file, so they overwrite the land around them.
        shape, point = shapely.STRtree(points).query(shapes.tree.geometries[near], "intersects")
        part[point] = shapes.piece[near[shape]]
        wet = np.flatnonzero(part == NO_LAND)
        point, shape = shapes.tree.query(points[wet], "dwithin", offshore)
        point, shape = wet[point[solid[shape]]], shape[solid[shape]]
        order = np.argsort(-shapely.distance(points[point], shapes.tree.geometries[shape]))
        part[point[order]] = shapes.piece[shape[order]]
    return found


@once
def _relief() -> NDArray[np.uint8]:
    runs = re.findall(r"(\d+)(\D)", (DATA / "map/relief.txt").read_text(encoding="utf-8"))
    kinds = np.array(["fhmad".index(kind) for _, kind in runs], dtype=np.uint8)
    return np.repeat(kinds, [int(count) for count, _ in runs]).reshape(1080, 2160)


def relief_at(lat: ArrayLike, lon: ArrayLike) -> NDArray[np.uint8]:
    row = np.clip((90 - np.asarray(lat)) * 6, 0, 1079).astype(int)
    return np.asarray(_relief()[row, ((np.asarray(lon) + 180) * 6).astype(int) % 2160])


@once
def _ice() -> shapely.STRtree:
    _, points, owners = read_shapes("ice.tsv")
    fields: Any = shapely.polygons(shapely.linearrings(points, indices=owners))
    return shapely.STRtree(fields)


@functools.cache
def _barriers(mapped: bool) -> shapely.STRtree:
    table = read_toml("crossings.toml")
    lines = [*table["impassable"].values(), *(() if mapped else table["barriers"].values())]
    return shapely.STRtree([shapely.LineString(np.array(line)[:, ::-1]) for line in lines])


def barred(lat: Floats, lon: Floats, to_lat: Floats, to_lon: Floats, *, mapped: bool = False) -> Mask:
    """Whether each straight line crosses a canyon, ridge or narrow water. Most let `mapped` roads over."""
    return crosses(_barriers(mapped), lat, lon, to_lat, to_lon)


def crosses(lines: shapely.STRtree, lat: Floats, lon: Floats, to_lat: Floats, to_lon: Floats) -> Mask:
    """Whether each straight line meets any of the `lines`."""
    low, high = np.minimum([lon, lat], [to_lon, to_lat]), np.maximum([lon, lat], [to_lon, to_lat])
    near = np.zeros(len(lat), dtype=bool)
    frame = shapely.box(*low.min(axis=1, initial=180), *high.max(axis=1, initial=-180))
    for west, south, east, north in shapely.bounds(lines.geometries[lines.query(frame)]):
        near |= (high[0] >= west) & (low[0] <= east) & (high[1] >= south) & (low[1] <= north)
    if not near.any():
        return near
    suspects = np.flatnonzero(near)
    own: Any = shapely.linestrings(np.c_[lon, lat, to_lon, to_lat][suspects].reshape(-1, 2, 2))
    return np.isin(np.arange(len(lat)), suspects[lines.query(own, "intersects")[0]])


class Surface:
    """A picture of the land, water and ice in a box, for testing thousands of straight lines at once."""

    def __init__(self, box: Box) -> None:
        shapes = land_shapes()
        self._corner = np.array([box.west, box.south])
        self._scale = min(160, 2000 / max(box.north - box.south, box.east - box.west))
        width, height = self._pixels(np.array([box.east, box.north])).astype(int) + 1
        image = Image.new("L", (int(width), int(height)), SEA)
        pen = ImageDraw.Draw(image)
        frame = shapely.box(box.west, box.south, box.east, box.north)
        near = shapes.tree.query(frame)
        layers = [
            shapes.tree.geometries[near[shapes.kind[near] == kind]] for kind in ("land", "lake", "isle")
        ]
        layers.append(_ice().geometries[_ice().query(frame)])
        for layer, colour in zip(layers, (LAND, LAKE, LAND, ICE), strict=True):
            points, owners = shapely.get_coordinates(layer, return_index=True)
            pixels = self._pixels(points).astype(int)
            moved = np.diff(pixels, axis=0, prepend=-1).any(axis=1) | (np.diff(owners, prepend=-1) > 0)
            flat = pixels[moved].ravel().tolist()
            starts = 2 * np.flatnonzero(np.diff(owners[moved], prepend=-1))
            for start, end in itertools.pairwise([*starts.tolist(), len(flat)]):
                if end - start > 2:
                    pen.polygon(flat[start:end], colour)
        self._image = np.asarray(image)

    def _pixels(self, points: Floats) -> Floats:
        return np.asarray((points - self._corner) * self._scale)

    def at(self, lat: Floats, lon: Floats) -> NDArray[np.uint8]:
        height, width = self._image.shape
        row = np.clip((lat - self._corner[1]) * self._scale, 0, height - 1).astype(int)
        column = np.clip((lon - self._corner[0]) * self._scale, 0, width - 1).astype(int)
        return np.asarray(self._image.take(row * width + column))

    def beside(self, lat: Floats, lon: Floats, what: int, km: float = 3.5) -> Mask:
        turn, reach = np.linspace(0, 2 * np.pi, 8, endpoint=False)[:, None], km / KM_A_DEGREE
        ring = self.at(lat + reach * np.sin(turn), lon + reach * np.cos(turn) / np.cos(np.radians(lat)))
        return np.asarray((ring == what).any(axis=0))
