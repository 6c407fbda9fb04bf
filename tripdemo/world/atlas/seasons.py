"""The world's main passes and park roads that close for part of the year."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.climate import months_between
from tripdemo.world.atlas.land import KM_A_DEGREE
from tripdemo.world.files import Floats, once, read_toml

_NEAR = np.array([0.5, 0.2])  # degrees of longitude and latitude


class SeasonalRoad(NamedTuple):
    """A path takes the road if it comes within `km` of the point, which is its summit or its middle."""

    name: str
    lat: float
    lon: float
    km: float
    open: tuple[int, ...]
    """The months in which it is usually open for the most part."""
    instead: str = ""

    def km_from(self, lat: Floats, lon: Floats, to_lat: Floats, to_lon: Floats) -> Floats:
        """How near each straight stretch comes."""
        wide = np.cos(np.radians(self.lat))
        a = (lon - self.lon) * wide + 1j * (lat - self.lat)
        step = (to_lon - lon) * wide + 1j * (to_lat - lat)
        along = np.clip(-(a * step.conj()).real / (np.abs(step) ** 2 + 1e-12), 0, 1)
        return np.asarray(np.abs(a + along * step) * KM_A_DEGREE)


@once
def seasonal_roads() -> tuple[SeasonalRoad, ...]:
    found = []
    for name, road in read_toml("seasons.toml").items():
        (lat, lon), months = road["at"], months_between(*road["open"])
        found.append(SeasonalRoad(name, lat, lon, road.get("km", 2.5), months, road.get("instead", "")))
    return tuple(found)


def roads_on(path: Sequence[tuple[float, float]]) -> list[SeasonalRoad]:
    """The seasonal roads that a line of (lon, lat) points takes."""
    if len(path) < 2:
        return []
    points = np.array(path)
    (west, south), (east, north) = (
        (points.min(axis=0) - _NEAR).tolist(),
        (points.max(axis=0) + _NEAR).tolist(),
    )
    lon, lat = points.T
    return [
        road
        for road in seasonal_roads()
        if south < road.lat < north
        and west < road.lon < east
        and road.km_from(lat[:-1], lon[:-1], lat[1:], lon[1:]).min() <= road.km
    ]
