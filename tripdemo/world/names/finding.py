"""Finds what a name means near a trip, and says whether a point is there."""

import functools

import numpy as np

from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.names.wishes import km_between, locate
from tripdemo.world.route import Destination, Spot


@functools.lru_cache(maxsize=2048)
def find_place(name: str, near: Destination | None = None) -> Spot | None:
    """The town, landmark, region or named drive that the planner takes this name for, on a trip to `near`."""
    within = [area_for(key) for key in near.keys] if near else []
    area = locate(name, within)
    if area is None or (anchor := area.anchor) is None:
        return None
    inside = not within or any(other.holds_places([anchor])[0] for other in within)
    away = 0 if inside else km_between([anchor], [other.anchor for other in within if other.anchor])[0]
    km = 6.0 if area.place or not area.known else float(km_between(area.known, [anchor]).max())
    return Spot(
        name=area.name,
        kind="region" if not area.place else "landmark" if anchor.sight else "town",
        lat=anchor.lat,
        lon=anchor.lon,
        km=round(km, 1),
        country=anchor.country,
        key=area.key,
        away_km=round(float(away)),
    )


def spot_holds(spot: Spot, lat: float, lon: float) -> bool:
    if spot.kind != "region":
        return bool(straight_km(spot.lat, spot.lon, lat, lon) <= spot.km)
    lats, lons = np.array([lat]), np.array([lon])
    return bool(area_for(spot.key).holds(lats, lons, gazetteer().nearest(lats, lons))[0])
