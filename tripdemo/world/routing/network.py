"""One trip's road network: the mapped roads of its zone, with lanes added between neighbouring places.

Every drive is the quickest path through it, so legs go round gulfs and lakes and stop at closed borders.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import sparse
from scipy.spatial import KDTree
from shapely.geometry.base import BaseGeometry

from tripdemo.world.atlas import land
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, town_place
from tripdemo.world.files import Floats, Ints
from tripdemo.world.route import Leg, Terrain
from tripdemo.world.routing.roads import (
    GRAVEL,
    KMH,
    LANE,
    MOTORWAY,
    WINDING,
    Edges,
    local_minutes,
    roads,
    rules,
)

_LANE_KM = 70
_WET_KM = 0.5
_INLET_KM = 50
_STREET_MINUTES = 6
_FERRY_DISLIKE = 1.5
_SHORE_ROAD_PACE = np.array([0.95, 0.9, 0.82, 0.82, 1])
_TERRAINS: tuple[Terrain, ...] = ("flat", "hills", "mountain", "mountain", "desert", "coast", "gravel")
_COAST, _GRAVEL = 5, 6


class Reach(NamedTuple):
    """From one node to each node: minutes of driving, minutes for ferries, and the node before it."""

    minutes: Floats
    afloat: Floats
    before: Ints


class Network:
    """Nodes are the given places in their order, then other towns, then points on roads."""

    def __init__(self, zone: BaseGeometry, places: Sequence[Place], *, towns: int = 700) -> None:
        world, known = roads(), gazetteer()
        west, south, east, north = zone.bounds
        box = land.Box(south, west, north, east)
        shapely.prepare(zone)
        self.places = list(places)
        self.surface = land.Surface(box)
        self.towns = _spread(known.inside(box), zone, towns, [p.town for p in places if not p.sight])
        self.settled = len(places) + len(self.towns)
        on_road = np.flatnonzero(box.holds(world.lat, world.lon))
        self._on_road = on_road = on_road[shapely.contains_xy(zone, world.lon[on_road], world.lat[on_road])]

        def column(field: str, own: Any) -> Any:
            return np.concatenate([own, getattr(known, field)[self.towns], getattr(world, field)[on_road]])

        self.lat: Floats = column("lat", [place.lat for place in places])
        self.lon: Floats = column("lon", [place.lon for place in places])
        self.country = column("country", [place.country for place in places])
        self.mass = world.mass(column("piece", pieces_of(places)))
        self._shore = self.surface.beside(self.lat, self.lon, land.SEA)

        renumber = np.full(len(world.lat), -1, dtype=np.int32)
        renumber[on_road] = self.settled + np.arange(len(on_road))
        mapped = world.edges._replace(start=renumber[world.edges.start], end=renumber[world.edges.end])
        mapped = mapped.where((mapped.start >= 0) & (mapped.end >= 0))
        loose = np.flatnonzero(np.append(np.ones(self.settled, dtype=bool), world.loose[on_road]))
        lanes, doubt = self._lanes(loose)
        edges = mapped.plus(lanes.where(doubt == 0))
        # A lane that is long or wet is believed only where nothing likelier leads to a place.
        for level in np.unique(doubt[doubt > 0]):
            part = sparse.csgraph.connected_components(self._matrix(edges, edges.km + 1), directed=False)[1]
            edges = edges.plus(lanes.where((doubt == level) & (part[lanes.start] != part[lanes.end])))
        # An inlet can always be driven round, which bounds the error where the map lacks that road.
        inlets = lanes.where(np.isin(doubt, (2, 3)))
        self._index(edges.plus(inlets._replace(km=inlets.km + _INLET_KM, minutes=inlets.minutes + _INLET_KM)))
        self._reach: dict[int, Reach] = {}

    def _matrix(self, edges: Edges, values: Any) -> Any:
        return sparse.csr_array((values, (edges.start, edges.end)), shape=(len(self.lat),) * 2)

    def _index(self, edges: Edges) -> None:
        relief = land.relief_at(self.lat[edges.start], self.lon[edges.start])
        shore = self._shore[edges.start] & self._shore[edges.end] & (edges.kind != MOTORWAY)
        edges = edges._replace(minutes=edges.minutes / np.where(shore, _SHORE_ROAD_PACE[relief], 1))
        edges = edges.plus(edges._replace(start=edges.end, end=edges.start))
        weight = edges.minutes + _FERRY_DISLIKE * edges.afloat + 0.01
        keys = edges.start.astype(np.int64) * len(self.lat) + edges.end
        order = np.argsort(keys + weight / (weight.max(initial=0) + 1))
        self._keys, firsts = np.unique(keys[order], return_index=True)
        self._edges = edges.where(order[firsts])
        terrain = np.where(edges.kind == GRAVEL, _GRAVEL, np.tile(np.where(shore, _COAST, relief), 2))
        self._terrain = terrain[order[firsts]]
        self._graph = self._matrix(self._edges, weight[order[firsts]])

    def _pairs(self, loose: Ints) -> tuple[Ints, Ints]:
        """Each loose node with its nearest towns and road points; each place with its nearest places."""
        points, count = land.in_space(self.lat, self.lon), len(self.places)
        found = []
        for sources, targets, many in (
            (loose, loose, 6),
            (loose, np.arange(self.settled, len(points)), 3),
            (np.arange(count), np.arange(self.settled, len(points)), 7),
            (np.arange(count), np.arange(count), 8),
        ):
            if many := min(many, len(targets)):
                near = KDTree(points[targets]).query(points[sources], k=np.arange(1, many + 1))[1]
                a, b = np.repeat(sources, many).astype(np.int64), targets[np.ravel(near)]
                found.append(np.minimum(a, b) * len(points) + np.maximum(a, b))
        return np.divmod(np.unique(np.concatenate(found)), len(points))

    def _lanes(self, loose: Ints) -> tuple[Edges, Ints]:
        """Unmapped roads, presumed between neighbours with land between them, and the doubt about each."""
        a, b = self._pairs(loose)
        km = land.straight_km(self.lat[a], self.lon[a], self.lat[b], self.lon[b])
        # The guide vouches that its stops can be driven to, and says where the roads are gravel.
        told = np.full(len(self.lat), "", dtype="U8")
        told[: len(self.places)] = [place.region.terrain if place.region else "" for place in self.places]
        vouched = told[a] != ""
        empty = np.isin(told[a], ["desert", "gravel"])
        wanted = (a != b) & (self.mass[a] == self.mass[b]) & (self.mass[a] != land.NO_LAND)
        wanted &= (km <= np.where(vouched, 300, _LANE_KM)) & ~np.isin(self.country[a], list(rules().roadless))
        a, b, km, vouched, empty = a[wanted], b[wanted], km[wanted], vouched[wanted], empty[wanted]

        counts = np.ceil(km / 0.9).astype(int) + 1
        lane = np.repeat(np.arange(len(a)), counts)
        along = (np.arange(len(lane)) - (np.cumsum(counts) - counts)[lane] + 0.5) / counts[lane]
        lat = self.lat[a][lane] + along * (self.lat[b] - self.lat[a])[lane]
        lon = self.lon[a][lane] + along * (self.lon[b] - self.lon[a])[lane]
        under, relief = self.surface.at(lat, lon), land.relief_at(lat, lon)

        def mean(values: Any) -> Floats:
            return np.asarray(np.bincount(lane, values, len(a)) / counts)

        # The outlines are rough, so a shore road can seem to run just inside the water.
        afloat = under != land.LAND
        afloat[afloat] = ~self.surface.beside(lat[afloat], lon[afloat], land.LAND, km=1.2)
        wet = km * mean(afloat)
        blocked = land.barred(self.lat[a], self.lon[a], self.lat[b], self.lon[b])
        high = km * mean(relief == land.ALPS)
        kind = np.where((told[a] == "gravel") & (km > 25), GRAVEL, LANE)
        road_km = km * mean(WINDING[kind[lane], relief]) + 3 * np.maximum(wet - _WET_KM, 0)
        cliffs = (told[a] == "coast") & self._shore[a] & self._shore[b] & (mean(relief != land.FLAT) > 0.5)
        road_km *= np.where(cliffs, 1.15, 1)
        minutes = road_km * 60 / mean(KMH[kind[lane], relief]) * np.where(cliffs, 1.1, 1)
        minutes = local_minutes(road_km, minutes, kind == MOTORWAY, self.country[a], self.country[b])
        # A border in the mountains follows a crest.
        crest = (self.country[a] != self.country[b]) & (
            mean(np.isin(relief, [land.MOUNTAIN, land.ALPS])) > 0.6
        )
        unlikely = (high > 20) | (crest & (km > 12)) | (km > np.where(empty, 200, _LANE_KM))
        doubt = np.where(wet > _WET_KM, 2 + np.digitize(wet, [2, 5, 10]), unlikely)
        possible = np.isfinite(minutes) & ~blocked & (wet <= np.where(vouched, 22, 4))
        return Edges(a, b, road_km, minutes, np.zeros(len(a)), kind).where(possible), doubt[possible]

    def place(self, node: int) -> Place:
        count = len(self.places)
        return self.places[node] if node < count else town_place(int(self.towns[node - count]))

    def _between(self, start: Any, end: Any) -> Ints:
        return np.asarray(
            np.searchsorted(self._keys, np.asarray(start, dtype=np.int64) * len(self.lat) + end)
        )

    def reach(self, node: int) -> Reach:
        """Times are rounded to five minutes here, once, so that a day's legs add up to what was planned."""
        if node not in self._reach:
            (weight,), (before,) = sparse.csgraph.dijkstra(
                self._graph, True, [node], return_predecessors=True
            )
            afloat = np.zeros(len(weight))
            ferries = np.flatnonzero(self._edges.afloat)
            taken = ferries[before[self._edges.end[ferries]] == self._edges.start[ferries]]
            if len(taken):
                afloat[self._edges.end[taken]] = self._edges.afloat[taken]
                back = np.where(before < 0, node, before)
                while (back != node).any():  # sums along every path at once, in doubling strides
                    afloat, back = afloat + afloat[back], back[back]
            weight, afloat = weight[: self.settled], afloat[: self.settled]
            minutes = 5 * np.round((weight - _FERRY_DISLIKE * afloat + _STREET_MINUTES) / 5)
            minutes[node] = 0
            self._reach[node] = Reach(minutes, 5 * np.round(afloat / 5), before)
        return self._reach[node]

    def path(self, start: int, end: int) -> list[int]:
        before, nodes = self.reach(start).before, [end]
        while nodes[-1] != start:
            nodes.append(int(before[nodes[-1]]))
        return nodes[::-1]

    def ferries(self, start: int, end: int) -> list[str]:
        """The name of each ferry on the way; "" for a short one that has none."""
        nodes = self.path(start, end)
        edges = self._edges.where(self._between(nodes[:-1], nodes[1:]))
        ports = np.minimum(edges.start, edges.end)[edges.afloat > 0]
        return [roads().ferry_names.get(int(self._on_road[port - self.settled]), "") for port in ports]

    def leg(self, start: int, end: int) -> Leg:
        nodes, reach = self.path(start, end), self.reach(start)
        edges, a, b = self._between(nodes[:-1], nodes[1:]), self.place(start), self.place(end)
        km = self._edges.km[edges]
        shares = np.bincount(self._terrain[edges], km, len(_TERRAINS))
        shares[land.MOUNTAIN] += shares[land.ALPS]
        terrain = _TERRAINS[int((shares * [1, 1.2, 1.5, 0, 1.5, 1.5, 2]).argmax())]
        if a.region and b.region and terrain in ("flat", "hills", "mountain"):
            if a.region.terrain == "coast" and self._shore[start] and self._shore[end]:
                terrain = "coast"
            elif a.region.terrain == "desert":
                terrain = "desert"
        return Leg(
            start=a.name,
            end=b.name,
            km=max(1, round(float(km.sum()))),
            minutes=int(reach.minutes[end]),
            terrain=terrain,
            ferry=bool(reach.afloat[end]),
            ferry_minutes=int(reach.afloat[end]),
            crossings=int(np.count_nonzero(np.diff(self._edges.afloat[edges] > 0, prepend=False)) + 1) // 2,
            path=self._course(nodes),
        )

    def _course(self, nodes: list[int]) -> tuple[tuple[float, float], ...]:
        line = shapely.LineString(np.c_[self.lon[nodes], self.lat[nodes]])
        points = shapely.get_coordinates(line.simplify(max(0.01, line.length / 80))).round(2).tolist()
        return tuple((lon, lat) for lon, lat in points[1:-1])


def pieces_of(places: Sequence[Place]) -> Ints:
    """A sight that the rough outlines put at sea is on its nearest town's land."""
    pieces = gazetteer().piece[[place.town for place in places]]
    sights = np.flatnonzero([place.sight for place in places])
    own = land.piece_at(*np.array([(place.lat, place.lon) for place in places])[sights].T)
    pieces[sights[own != land.NO_LAND]] = own[own != land.NO_LAND]
    return pieces


def _spread(largest_first: Ints, zone: BaseGeometry, most: int, taken: list[int]) -> Ints:
    """The largest town in each cell of a grid over the zone."""
    towns = gazetteer()
    lat, lon = towns.lat[largest_first], towns.lon[largest_first]

    def firsts(degrees: float) -> Ints:
        return np.unique(np.floor(lat / degrees) * 8000 + np.floor(lon / degrees), return_index=True)[1]

    degrees = max(0.07, (zone.area / most / 4) ** 0.5)
    while True:
        kept = np.sort(firsts(degrees))
        kept = kept[shapely.contains_xy(zone, lon[kept], lat[kept])]
        largest_first, lat, lon = largest_first[kept], lat[kept], lon[kept]
        if len(kept) <= most:
            return largest_first[~np.isin(largest_first, taken)]
        degrees *= 1.25
