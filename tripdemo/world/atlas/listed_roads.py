"""Roads that the map lacks or draws badly, each with its real length and time."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np
import shapely

from tripdemo.world.atlas.land import KM_A_DEGREE, crosses, straight_km
from tripdemo.world.files import DATA, Floats, Mask, once, read_rows

_ROUNDABOUT = 1.45  # times the straight line
_WIDEST_KM = 14


class ListedRoad(NamedTuple):
    name: str
    km: float
    minutes: float
    gravel: bool
    points: tuple[tuple[float, float], ...]
    """Latitude and longitude."""

    def steps(self) -> Floats:
        """The straight km from each point to the next."""
        lat, lon = np.array(self.points).T
        return straight_km(lat[:-1], lon[:-1], lat[1:], lon[1:])


def _road(name: str, km: str, minutes: str, course: str, surface: str = "") -> ListedRoad:
    points = tuple((float(lat), float(lon)) for lat, lon in (point.split(",") for point in course.split()))
    return ListedRoad(name, float(km), float(minutes), surface == "gravel", points)


@once
def listed_roads() -> tuple[ListedRoad, ...]:
    return tuple(itertools.starmap(_road, read_rows(DATA / "listed-roads.tsv")))


@once
def _obstacles() -> shapely.STRtree:
    """Something lies between the ends of a roundabout road. It is drawn as a line across the straight way."""
    lines = []
    for road in listed_roads():
        start, end = road.points[0], road.points[-1]
        crow, wide = float(straight_km(*start, *end)), np.cos(np.radians(start[0]))
        if road.km > _ROUNDABOUT * crow:
            a, b = (complex(lon * wide, lat) for lat, lon in (start, end))
            across = 1j * (b - a) / abs(b - a) * min(0.6 * crow, _WIDEST_KM) / KM_A_DEGREE
            lines.append(
                [(tip.real / wide, tip.imag) for tip in ((a + b) / 2 - across, (a + b) / 2 + across)]
            )
    return shapely.STRtree([shapely.LineString(line) for line in lines])


def cuts_short(lat: Floats, lon: Floats, to_lat: Floats, to_lon: Floats) -> Mask:
    """Whether each straight line goes through what a listed road has to go round or over."""
    return crosses(_obstacles(), lat, lon, to_lat, to_lon)
