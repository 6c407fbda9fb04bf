"""Lanes: the small roads that the map lacks, presumed between neighbouring places with land between them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

from tripdemo.world.atlas import land
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.listed_roads import cuts_short
from tripdemo.world.atlas.mapped import GRAVEL, KMH, LANE, WINDING, Codes, Edges, local_minutes, rules
from tripdemo.world.atlas.seasons import SeasonalRoad
from tripdemo.world.files import Floats, Ints, Mask

_LONGEST_KM = 70
_WET_KM = 0.5
_ONTO_A_ROAD_KM = 6
_BESIDE_A_PASS_KM = 3
_SNOWED_IN_KM = 25  # where a known pass is closed, so are the unknown ones near it
# How much a lane is doubted. Over more water than an inlet, the doubt goes on rising with the width.
LIKELY, LONG, STEEP, INLET, WIDE_INLET = range(5)
_OVER_ICE = 7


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
    listed: Mask
    """Those on a listed road, whose length is known. A lane may lead onto it, but not cut its corners."""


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
    pairs = np.sort(np.concatenate(found))
    return np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(points))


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
    inner = nodes.listed.copy()
    inner[nodes.loose] = False
    wanted &= ~(inner[a] | inner[b]) | (km < _ONTO_A_ROAD_KM)
    wanted &= ~(nodes.listed[a] & nodes.listed[b]) | (km < _ONTO_A_ROAD_KM)
    wanted &= ~np.isin(nodes.country[a], list(rules().roadless))
    a, b, km = a[wanted], b[wanted], km[wanted]
    told, ends = terrains[a], (nodes.lat[a], nodes.lon[a], nodes.lat[b], nodes.lon[b])

    counts = np.ceil(km / 0.9).astype(int) + 1
    firsts = np.cumsum(counts) - counts
    along = (np.arange(counts.sum()) - firsts.repeat(counts) + 0.5) / counts.repeat(counts)
    lat = ends[0].repeat(counts) + along * (ends[2] - ends[0]).repeat(counts)
    lon = ends[1].repeat(counts) + along * (ends[3] - ends[1]).repeat(counts)
    under, relief = surface.at(lat, lon), land.relief_at(lat, lon)

    def mean(values: Any) -> Floats:
        return np.asarray(np.add.reduceat(values, firsts, dtype=float) / counts)

    # The outlines are rough, so a shore road can seem to run just inside the water.
    afloat = (under == land.SEA) | (under == land.LAKE)
    afloat[afloat] = ~surface.beside(lat[afloat], lon[afloat], land.LAND, km=1.2)
    wet, icy, high = km * mean(afloat), km * mean(under == land.ICE), km * mean(relief == land.ALPS)
    mountainous = mean((relief == land.MOUNTAIN) | (relief == land.ALPS))

    kind = np.where((told == "gravel") & (km > 25), GRAVEL, LANE)
    ground = kind.repeat(counts) * WINDING.shape[1] + relief
    road_km = km * mean(WINDING.take(ground)) + 3 * np.maximum(wet - _WET_KM, 0) + 2 * icy
    cliffs = (told == "coast") & nodes.shore[a] & nodes.shore[b] & (mean(relief != land.FLAT) > 0.5)
    # Valleys have a village every few km, so a long way without one is likely to climb over a ridge.
    road_km *= np.where(cliffs, 1.15, 1) * (1 + np.clip(high - 9, 0, 12) / 30)
    minutes = road_km * 60 / mean(KMH.take(ground)) * np.where(cliffs, 1.1, 1)
    minutes = local_minutes(road_km, minutes, np.zeros(len(a), bool), nodes.country[a], nodes.country[b])

    # A border in the mountains follows a crest.
    crest = (nodes.country[a] != nodes.country[b]) & (mountainous > 0.6) & (km > 8)
    empty = np.isin(told, ["desert", "gravel"]) & (mountainous < 0.2)
    steep = (high > 20) | (km * mountainous > 40) | crest | cuts_short(*ends)
    blocked = land.barred(*ends)
    snow = np.select([high > 12, km * mountainous > 9], [2 * _SNOWED_IN_KM, _SNOWED_IN_KM], _BESIDE_A_PASS_KM)
    for road in closed:
        near = np.flatnonzero((np.abs(ends[0] - road.lat) < 1.5) & (np.abs(ends[1] - road.lon) < 3))
        gap = road.km_from(*(end[near] for end in ends))
        blocked[near] |= gap <= road.km + 0.5
        steep[near] |= (gap <= road.km + snow[near]) & (km[near] > 2)
    long = km > np.where(empty, 200, _LONGEST_KM)
    doubt = np.select([wet > _WET_KM, steep, long], [INLET + np.digitize(wet, [2, 5, 10]), STEEP, LONG])
    doubt[icy > 1.5] = _OVER_ICE
    possible = np.isfinite(minutes) & ~blocked & (wet <= np.where(told != "", 22, 4))
    guessed = np.where(doubt == LIKELY, high + (km * mountainous - high) / 2 + km / 6, km)
    lanes = Edges(a, b, road_km, minutes, np.zeros(len(a)), kind, guessed)
    return lanes.where(possible), doubt[possible]
