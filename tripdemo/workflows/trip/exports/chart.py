"""A route laid out flat, for the map on the page and the one on paper.

The plane is Web Mercator, like street tiles: x runs east and y north, and the world is `WORLD` units wide.
Longitudes are unwound, so a route across the date line stays in one piece.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal, NamedTuple

from tripdemo import world
from tripdemo.workflows.trip.plan import Day
from tripdemo.world import Leg, RouteDay, Stop

WORLD = 2**20
COLOURS = (
    "#0d8a7f", "#dd520b", "#5b5bea", "#d6247a", "#4d8a10",
    "#0a7cc0", "#a8690a", "#9a3fe8", "#d92d2d", "#5f7189",
)  # fmt: skip
_LEAST_KM = 24
_EQUATOR_KM = 40_075
# The ground reaches far enough for a frame of any shape between these, margins included.
_WIDEST, _TALLEST, _MARGIN = 2.5, 1.15, 1.45

Point = tuple[int, int]
Days = Sequence[RouteDay | Day]
Spot = tuple[float, float, str]


class Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        return cls(x - width / 2, y - height / 2, x + width / 2, y + height / 2)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    @property
    def size(self) -> tuple[float, float]:
        return self.right - self.left, self.top - self.bottom

    def overlaps(self, other: "Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top


@dataclass
class Pin:
    """A place, numbered in the order in which it is first reached. `days` are those spent there."""

    number: int
    stop: Stop
    at: Point
    days: list[int] = field(default_factory=list)
    nights: int = 0
    hours: float = 0

    @property
    def colour(self) -> str:
        return colour_of(self.days[0])


class Stroke(NamedTuple):
    day: int
    style: Literal["road", "ferry", "uncertain"]
    points: list[Point]


class Ground(NamedTuple):
    """SVG paths, in the order of painting."""

    land: str
    lakes: str
    roads: str
    borders: str


class Chart(NamedTuple):
    """`pins` has the most important first, for where there is no room for all. `frame` holds the route."""

    pins: list[Pin]
    strokes: list[Stroke]
    frame: Box
    extent: Box
    ground: Ground
    towns: list[tuple[str, Point]]


def colour_of(day: int) -> str:
    return COLOURS[(day - 1) % len(COLOURS)]


def spot(stop: Stop) -> Spot:
    return stop.lat, stop.lon, stop.name


def project(lon: float, lat: float, near: float = 0) -> Point:
    """Of the copies of a point that repeat round the world, the one closest to x = `near`."""
    x, y = lon / 360, math.asinh(math.tan(math.radians(max(-85, min(85, lat))))) / math.tau
    return round((x + round(near / WORLD - x)) * WORLD), round(y * WORLD)


def _latitude(y: float) -> float:
    return math.degrees(math.atan(math.sinh(y / WORLD * math.tau)))


def km_a_unit(y: float) -> float:
    return _EQUATOR_KM / WORLD * math.cos(math.radians(_latitude(y)))


def pins_of(days: Days) -> dict[Spot, Pin]:
    pins: dict[Spot, Pin] = {}
    near = 0
    for day in days:
        for index, stop in enumerate(day.stops):
            pin = pins.setdefault(spot(stop), Pin(len(pins) + 1, stop, project(stop.lon, stop.lat, near)))
            near, pin.hours = pin.at[0], pin.hours + stop.hours
            if stop.note and not pin.stop.note:
                pin.stop = stop
            only_leaving = index == 0 and day.legs and not stop.visit
            if day.day not in pin.days and not (pin.days and only_leaving):
                pin.days.append(day.day)
        pins[spot(day.stops[-1])].nights += day is not days[-1]
    return pins


def chart_of(days: Days) -> Chart:
    pins = pins_of(days)
    strokes = [
        Stroke(day.day, _style(leg), _way(pins[spot(start)].at, pins[spot(end)].at, leg))
        for day in days
        for start, end, leg in zip(day.stops, day.stops[1:], day.legs, strict=False)
    ]
    frame = frame_of([*(pin.at for pin in pins.values()), *(p for line in strokes for p in line.points)])
    width, height = frame.size
    extent = Box.around(
        *frame.centre, _MARGIN * max(width, height * _WIDEST), _MARGIN * max(height, width * _TALLEST)
    )
    ends = (spot(days[0].stops[0]), spot(days[-1].stops[-1]))
    ranked = sorted(pins.values(), key=lambda pin: (spot(pin.stop) not in ends, -pin.nights, -pin.hours))
    ground, towns = _ground(extent)
    named = {pin.stop.name for pin in ranked}
    return Chart(ranked, strokes, frame, extent, ground, [town for town in towns if town[0] not in named])


def frame_of(points: Iterable[Point]) -> Box:
    xs, ys = zip(*points, strict=True)
    tight = Box(min(xs), min(ys), max(xs), max(ys))
    least = _LEAST_KM / km_a_unit(tight.centre[1])
    return Box.around(*tight.centre, max(tight.size[0], least), max(tight.size[1], least))


def _style(leg: Leg) -> Literal["road", "ferry", "uncertain"]:
    return "ferry" if leg.ferry else "uncertain" if leg.uncertain else "road"


def _way(start: Point, end: Point, leg: Leg) -> list[Point]:
    """A router's line as it is, or the rough course of an estimate with its corners cut."""
    points = [start, *(project(lon, lat, start[0]) for lon, lat in leg.path), end]
    if leg.source == "router":
        return points
    cut = (
        (round(x + (to_x - x) * part), round(y + (to_y - y) * part))
        for (x, y), (to_x, to_y) in pairwise(points)
        for part in (0.2, 0.8)
    )
    return [start, *cut, end]


def _ground(extent: Box) -> tuple[Ground, list[tuple[str, Point]]]:
    south, north = _latitude(extent.bottom), _latitude(extent.top)
    paths: dict[str, list[str]] = {layer: [] for layer in Ground._fields}
    towns: list[tuple[str, Point]] = []
    for turn in range(math.floor(extent.left / WORLD + 0.5), math.ceil(extent.right / WORLD + 0.5)):
        west, east = ((x / WORLD - turn) * 360 for x in (extent.left, extent.right))
        found = world.outlines(south, max(west, -180), north, min(east, 180))
        for layer, parts in paths.items():
            for line in getattr(found, layer):
                points = (project(lon, lat, (turn + lon / 360) * WORLD) for lon, lat in line)
                parts.append(path_of(points) + ("Z" if layer in ("land", "lakes") else ""))
        towns += [(name, project(lon, lat, turn * WORLD)) for name, lon, lat in found.towns]
    return Ground(*("".join(parts) for parts in paths.values())), towns


def path_of(points: Iterable[tuple[float, float]]) -> str:
    return "M" + "L".join(f"{x},{y}" for x, y in points)
