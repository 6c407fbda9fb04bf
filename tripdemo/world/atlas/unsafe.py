"""Areas that are occupied or at war. Each is known by the sentence that warns of it."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from tripdemo.world.atlas.areas import Area
from tripdemo.world.atlas.gazetteer import countries, gazetteer
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.land import crosses
from tripdemo.world.files import Floats, Mask, once, read_shapes, read_toml

Warnings = NDArray[np.object_]
_MOSTLY, _SAMPLE = 0.8, 200


@once
def _areas() -> tuple[shapely.STRtree, Warnings]:
    table = read_toml("unsafe.toml")["areas"]
    rows, points, owners = read_shapes("unsafe.tsv")
    shapes: Any = shapely.polygons(shapely.linearrings(points, indices=owners))
    drawn = {name: np.array(area["outline"])[:, ::-1] for name, area in table.items() if "outline" in area}
    names = [*(name for (name,) in rows), *drawn]
    warnings = np.array([f"{name} {table[name]['why']}." for name in names], dtype=object)
    return shapely.STRtree([*shapes, *map(shapely.Polygon, drawn.values())]), warnings


@once
def _countries() -> dict[str, str]:
    why = "is at war or unsafe, and many governments advise against all travel there"
    return {
        code: f"{countries()[code].name} {why}." for code in read_toml("unsafe.toml")["countries"].split()
    }


def warnings_at(lat: Floats, lon: Floats, country: NDArray[np.str_]) -> Warnings:
    """For each point, the warning of the smallest unsafe area that holds it, or an empty string."""
    codes, which = np.unique(country, return_inverse=True)
    found = np.array([_countries().get(code, "") for code in codes], dtype=object)[which]
    tree, warnings = _areas()
    if len(lat):
        for at in tree.query(shapely.box(lon.min(), lat.min(), lon.max(), lat.max())):
            # A copy, because the test prepares its shape, which must then not be shared between threads.
            found[shapely.contains_xy(shapely.from_wkb(tree.geometries[at].wkb), lon, lat)] = warnings[at]
    return found


def warnings_for(places: Sequence[Place]) -> Warnings:
    lat, lon = np.array([(place.lat, place.lon) for place in places]).reshape(-1, 2).T
    return warnings_at(lat, lon, np.array([place.country for place in places], dtype=str))


def warning_of(area: Area) -> str:
    """To name Sukhumi or Abkhazia is to name an unsafe area. To name Georgia or the Caucasus is not."""
    if area.place or not len(area.towns):
        return str(warnings_for([area.anchor])[0]) if area.anchor else ""
    towns, rows = gazetteer(), area.towns[:: 1 + len(area.towns) // _SAMPLE]
    warnings = warnings_at(towns.lat[rows], towns.lon[rows], towns.country[rows]).tolist()
    mostly = sum(map(bool, warnings)) >= _MOSTLY * len(warnings)
    return max(filter(None, warnings), key=warnings.count) if mostly else ""


def enters(lat: Floats, lon: Floats, to_lat: Floats, to_lon: Floats, but: Collection[str]) -> Mask:
    """Whether each straight line passes through an unsafe area, other than those with these warnings."""
    tree, warnings = _areas()
    shunned = shapely.STRtree(tree.geometries[[warning not in but for warning in warnings]])
    return crosses(shunned, lat, lon, to_lat, to_lon)
