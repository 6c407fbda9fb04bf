"""Lanes: the small roads that the map lacks, presumed between neighbouring places with land between them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tripdemo.world.atlas import land
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.listed_roads import cuts_short
from tripdemo.world.atlas.seasons import SeasonalRoad
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.routing.roads import GRAVEL, KMH, LANE, WINDING, Codes, Edges, local_minutes, rules

_LONGEST_KM = 70
_WET_KM = 0.5
_BESIDE_A_PASS_KM = 3
# How much a lane is doubted. Over more water than an inlet, the doubt goes on rising with the width.
LIKELY, UNLIKELY, INLET, WIDE_INLET = range(4)
_OVER_ICE = 6


class Nodes(NamedTuple):
    """A network's points: its places, then other towns up to `settled`, then points on roads."""

    places: Sequence[Place]
    settled: int
    lat: Floats
    lon: Floats
    country: Codes
    mass: Ints
    shore: Mask
    loose: Ints
    """Those that are not on a mapped road, and have to be joined to one."""


def _neighbours(nodes: Nodes) -> tuple[Ints, Ints]:
    """Each loose node with its nearest towns and road points; each place with its nearest places."""
    points, places = land.in_space(nodes.lat, nodes.lon), np.arange(len(nodes.places))
    on_roads, found = np.arange(nodes.settled, len(points)), []
    for targets, asked in (
        (nodes.loose, [(nodes.loose, 6)]),
        (on_roads, [(nodes.loose, 3), (places, 7)]),
        (places, [(places, 8)]),
    ):
        tree = KDTree(points[targets], balanced_tree=False, compact_nodes=False)
        for sources, most in asked:
            if many := min(most, len(targets)):
                near = tree.query(points[sources], k=np.arange(1, many + 1))[1]
                a, b = np.repeat(sources, many).astype(np.int64), targets[np.ravel(near)]
                found.append(np.minimum(a, b) * len(points) + np.maximum(a, b))
    return np.divmod(np.unique(np.concatenate(found)), len(points))


def presume_lanes(nodes: Nodes, surface: land.Surface, closed: Sequence[SeasonalRoad]) -> tuple[Edges, Ints]:
    """The lanes, and the doubt about each."""
    a, b = _neighbours(nodes)
    km = land.straight_km(nodes.lat[a], nodes.lon[a], nodes.lat[b], nodes.lon[b])
    # The guide vouches that its stops can be driven to, and says where the roads are gravel.
    terrains = np.full(len(nodes.lat), "", dtype="U8")
    terrains[: len(nodes.places)] = [place.region.terrain if place.region else "" for place in nodes.places]
    listed = np.zeros(len(nodes.lat), dtype=bool)
    listed[: len(nodes.places)] = [place.rank < 4 for place in nodes.places]
    wanted = (a != b) & (nodes.mass[a] == nodes.mass[b]) & (nodes.mass[a] != land.NO_LAND)
    wanted &= km <= np.where(terrains[a] != "", 300, np.where(listed[a], 150, _LONGEST_KM))
    wanted &= ~np.isin(nodes.country[a], list(rules().roadless))
    a, b, km = a[wanted], b[wanted], km[wanted]
    told, ends = terrains[a], (nodes.lat[a], nodes.lon[a], nodes.lat[b], nodes.lon[b])

    counts = np.ceil(km / 0.9).astype(int) + 1
    lane = np.repeat(np.arange(len(a)), counts)
    along = (np.arange(len(lane)) - (np.cumsum(counts) - counts)[lane] + 0.5) / counts[lane]
    lat = ends[0][lane] + along * (ends[2] - ends[0])[lane]
    lon = ends[1][lane] + along * (ends[3] - ends[1])[lane]
    under, relief = surface.at(lat, lon), land.relief_at(lat, lon)

    def mean(values: Any) -> Floats:
        return np.asarray(np.bincount(lane, values, len(a)) / counts)

    # The outlines are rough, so a shore road can seem to run just inside the water.
    afloat = (under == land.SEA) | (under == land.LAKE)
    afloat[afloat] = ~surface.beside(lat[afloat], lon[afloat], land.LAND, km=1.2)
    wet, icy, high = km * mean(afloat), km * mean(under == land.ICE), km * mean(relief == land.ALPS)
    mountainous = mean((relief == land.MOUNTAIN) | (relief == land.ALPS))

    kind = np.where((told == "gravel") & (km > 25), GRAVEL, LANE)
    road_km = km * mean(WINDING[kind[lane], relief]) + 3 * np.maximum(wet - _WET_KM, 0) + 2 * icy
    cliffs = (told == "coast") & nodes.shore[a] & nodes.shore[b] & (mean(relief != land.FLAT) > 0.5)
    road_km *= np.where(cliffs, 1.15, 1)
    minutes = road_km * 60 / mean(KMH[kind[lane], relief]) * np.where(cliffs, 1.1, 1)
    minutes = local_minutes(road_km, minutes, np.zeros(len(a), bool), nodes.country[a], nodes.country[b])

    # A border in the mountains follows a crest.
    crest = (nodes.country[a] != nodes.country[b]) & (mountainous > 0.6) & (km > 8)
    empty = np.isin(told, ["desert", "gravel"]) & (mountainous < 0.2)
    unlikely = (high > 20) | (km * mountainous > 40) | crest | (km > np.where(empty, 200, _LONGEST_KM))
    blocked = land.barred(*ends)
    unlikely |= cuts_short(*ends)
    for road in closed:
        gap = road.km_from(*ends)
        blocked |= gap <= road.km + 0.5
        unlikely |= gap <= road.km + _BESIDE_A_PASS_KM
    doubt = np.where(wet > _WET_KM, INLET + np.digitize(wet, [2, 5, 10]), unlikely)
    doubt[icy > 1.5] = _OVER_ICE
    possible = np.isfinite(minutes) & ~blocked & (wet <= np.where(told != "", 22, 4))
    guessed = np.where(doubt == LIKELY, high + (km * mountainous - high) / 2 + km / 6, km)
    lanes = Edges(a, b, road_km, minutes, np.zeros(len(a)), kind, guessed)
    return lanes.where(possible), doubt[possible]
