"""The land on either side of the quickest road through a row of places."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from tripdemo.world.atlas.areas import Area
from tripdemo.world.atlas.guide import Place, crow_km
from tripdemo.world.atlas.land import KM_A_DEGREE, Box
from tripdemo.world.roads.network import Network
from tripdemo.world.stops.asked import Wished

_SHORT_HOP_KM = 50

Hop = tuple[Place, Place]


def box_around(places: Sequence[Place], km: float) -> BaseGeometry:
    box = Box.around([place.lat for place in places], [place.lon for place in places], km)
    return shapely.box(box.west, box.south, box.east, box.north)


def roadside(hops: Sequence[Hop], straight: Sequence[Hop], wished: Wished) -> Area:
    """It is wider the more time there is. The `straight` hops are short steps along a named drive."""
    far = [hop for hop in hops if crow_km(*hop) > _SHORT_HOP_KM]
    lines = [[(a.lon, a.lat), (b.lon, b.lat)] for a, b in (*hops, *straight) if (a, b) not in far]
    codes = {place.country for hop in (*hops, *straight) for place in hop}
    if far:
        ends = list(dict.fromkeys(itertools.chain(*far)))
        zone = shapely.union_all([box_around(hop, min(400 + crow_km(*hop) / 2, 1200)) for hop in far])
        network = Network(zone, ends, towns=500, month=wished.brief.month, avoid=wished.avoid_roads)
        for a, b in ((ends.index(a), ends.index(b)) for a, b in far):
            if math.isfinite(network.apart(a, b)[0]):
                path = network.path(a, b)
                lines.append(np.c_[network.lon[path], network.lat[path]].tolist())
                codes |= {*network.country[path].tolist()}
    road = shapely.MultiLineString(lines).simplify(0.1)
    days = wished.brief.days
    span = max([sum(crow_km(*hop) for hop in straight), *(crow_km(*hop) for hop in hops)])
    km = float(np.clip(55 * days - span / 8, 45, max(60, min(span / 3, 200), min(14 * days, 110))))
    return Area(
        "roadside", "", "land", 0, tuple(sorted(codes)), shape=road.buffer(km / KM_A_DEGREE, quad_segs=3)
    )
