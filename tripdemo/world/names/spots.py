"""Says where a name is on the map, and whether a stop is there."""

import functools

import numpy as np

from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.names.near_trip import km_between, locate, radius_km, remoteness
from tripdemo.world.route import Destination, Spot

_WAYPOINT_KM = 15.0


@functools.lru_cache(maxsize=2048)
def find_place(name: str, near: Destination | None = None) -> Spot | None:
    """The town, landmark, region or named drive that the planner takes this name for, on a trip to `near`."""
    within = [area_for(key) for key in near.keys] if near else []
    area = locate(name, within)
    if area is None or (anchor := area.anchor) is None:
        return None
    centre = area.landmark or anchor
    spot = Spot(
        name=area.name,
        kind="landmark" if area.landmark or anchor.sight else "town",
        lat=centre.lat,
        lon=centre.lon,
        km=radius_km(area),
        country=anchor.country,
        key=area.key,
        away_km=round(remoteness(area, within)),
    )
    if area.drive:
        waypoints = tuple((place.name, place.lat, place.lon) for place in area.drive.places)
        return spot.model_copy(update={"kind": "drive", "km": _WAYPOINT_KM, "waypoints": waypoints})
    if area.place:
        return spot
    km = round(float(km_between([anchor, *area.known], [anchor]).max()), 1)
    return spot.model_copy(update={"kind": "region", "km": max(km, spot.km)})


def spot_holds(spot: Spot, lat: float, lon: float) -> bool:
    if spot.kind == "region":
        lats, lons = np.array([lat]), np.array([lon])
        return bool(area_for(spot.key).holds(lats, lons, gazetteer().nearest(lats, lons))[0])
    centres = np.array([point[1:] for point in spot.waypoints] or [(spot.lat, spot.lon)])
    return bool(straight_km(lat, lon, *centres.T).min() <= spot.km)
