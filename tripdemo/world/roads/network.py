"""One trip's road network: the mapped roads of its zone, with lanes added between neighbouring places.

Every drive is the quickest path through it, so legs go round gulfs, lakes and closed passes, and stop at
closed borders.
"""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import shapely
from scipy import sparse
from shapely.geometry.base import BaseGeometry

from tripdemo.world.atlas import land, unsafe
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, crow_km, town_place
from tripdemo.world.atlas.mapped import GRAVEL, LANE, LISTED, MOTORWAY, Edges, roads, rules
from tripdemo.world.atlas.seasons import SeasonalRoad, roads_on, seasonal_roads
from tripdemo.world.atlas.sights import listed_towns
from tripdemo.world.files import Floats, Ints, Mask
from tripdemo.world.roads.lanes import INLET, LIKELY, LONG, WIDE_INLET, Nodes, presume_lanes
from tripdemo.world.route import Leg, Terrain

_MINUTES_SPAN, _AFLOAT_SPAN = 2.0**20, 2.0**13
_INLET_KM = 50
_STREET_MINUTES = 6
_FERRY_DISLIKE = 1.5
_ON_REQUEST = ("Channel Tunnel",)  # dearer than the ferry beside it
_LISTED_LIKING = 0.75
_UNCERTAIN_KM, _MOUNTAIN_LANE_KM = 20, 25
_SHORE_ROAD_PACE = np.array([0.96, 0.92, 0.87, 0.85, 1])
_TERRAINS: tuple[Terrain, ...] = ("flat", "hills", "mountain", "mountain", "desert", "coast", "gravel")
_COAST, _GRAVEL = 5, 6
MINUTES, AFLOAT, KM = range(3)


class Reach(NamedTuple):
    """From one node to each place and town."""

    table: Floats
    """A row each for minutes of driving, minutes for ferries and, if the network counts them, km."""
    travel: Floats
    """Minutes of driving and for ferries together."""
    before: Ints
    """For every node, the one before it on the way."""

    @property
    def minutes(self) -> Floats:
        return np.asarray(self.table[MINUTES])

    @property
    def afloat(self) -> Floats:
        return np.asarray(self.table[AFLOAT])


def closed_roads(month: int | None, avoid: Collection[str] = ()) -> list[SeasonalRoad]:
    return [road for road in seasonal_roads() if road.name in avoid or (month and month not in road.open)]


class Network:
    """Nodes are the given places in their order, then other towns, then points on roads."""

    def __init__(
        self,
        zone: BaseGeometry,
        places: Sequence[Place],
        *,
        towns: int = 700,
        month: int | None = None,
        avoid: Collection[str] = (),
        risked: Collection[str] = (),
        count_km: bool = False,
    ) -> None:
        """`avoid` holds names of seasonal roads, and any of "ferry", "gravel" and "motorway".

        No road leads into an unsafe area, unless its warning is among the `risked`.
        """
        world, known = roads(), gazetteer()
        west, south, east, north = zone.bounds
        box = land.Box(south, west, north, east)
        shapely.prepare(zone)
        self.places, self.surface, self._count_km = list(places), land.Surface(box), count_km
        self.avoid, self.risked = avoid, risked
        self.closed = [
            road
            for road in closed_roads(month, avoid)
            if south - 0.5 < road.lat < north + 0.5 and west - 1 < road.lon < east + 1
        ]
        self.cut: list[SeasonalRoad] = []
        """Those of the closed roads that the map has."""
        self.towns = _spread(known.inside(box), zone, towns, [p.town for p in places if not p.sight])
        self.settled = len(places) + len(self.towns)
        on_road = np.flatnonzero(box.holds(world.lat, world.lon))
        self._on_road = on_road = on_road[shapely.contains_xy(zone, world.lon[on_road], world.lat[on_road])]

        def column(field: str, own: Any) -> Any:
            return np.concatenate([own, getattr(known, field)[self.towns], getattr(world, field)[on_road]])

        self.lat: Floats = column("lat", [place.lat for place in places])
        self.lon: Floats = column("lon", [place.lon for place in places])
        self.country = column("country", [place.country for place in places])
        self._shore = self.surface.beside(self.lat, self.lon, land.SEA)
        mass = world.mass(column("piece", pieces_of(places)))
        loose = np.flatnonzero(np.append(np.ones(self.settled, dtype=bool), world.loose[on_road]))
        listed = np.append(np.zeros(self.settled, dtype=bool), world.listed[on_road])
        nodes = Nodes(
            places, self.settled, self.lat, self.lon, self.country, mass, self._shore, loose, listed
        )
        self._safe = np.isin(unsafe.warnings_at(self.lat, self.lon, self.country), ["", *risked])
        mapped, (lanes, doubt) = self._mapped(), presume_lanes(nodes, self.surface, self.closed)
        safe = self._are_safe(lanes)
        edges = self._with_lanes(mapped.where(self._are_safe(mapped)), lanes.where(safe), doubt[safe])

        def among(names: Collection[str]) -> Mask:
            firsts = [first for first, name in world.crossing_names.items() if name in names]
            return np.isin(edges.start, self.settled + np.flatnonzero(np.isin(on_road, firsts)))

        shunned = (edges.afloat > 0) & ~among(rules().trains) if "ferry" in avoid else among(_ON_REQUEST)
        shunned |= (edges.kind == GRAVEL) & ("gravel" in avoid)
        self._index(edges.where(~shunned), motorway_dislike=float("motorway" in avoid))
        self._reach: dict[int, Reach] = {}
        self._nearby: dict[int, tuple[float, Reach]] = {}
        self._measured: dict[tuple[int, int], Leg] = {}
        self._pace = 1.0

    def _are_safe(self, edges: Edges) -> Mask:
        ends = self.lat[edges.start], self.lon[edges.start], self.lat[edges.end], self.lon[edges.end]
        return np.asarray(
            self._safe[edges.start] & self._safe[edges.end] & ~unsafe.enters(*ends, self.risked)
        )

    def _mapped(self) -> Edges:
        world = roads()
        held = np.zeros(len(world.lat), dtype=bool)
        held[self._on_road] = True
        near = np.flatnonzero(held.take(world.edges.start))
        edges = world.edges.where(near[held[world.edges.end[near]]])
        start, end = self.settled + np.searchsorted(self._on_road, [edges.start, edges.end]).astype(np.int32)
        edges = edges._replace(start=start, end=end)
        ends = self.lat[edges.start], self.lon[edges.start], self.lat[edges.end], self.lon[edges.end]
        shut = np.zeros(len(edges.km), dtype=bool)
        for road in self.closed:
            near = np.flatnonzero((np.abs(ends[0] - road.lat) < 1) & (np.abs(ends[1] - road.lon) < 2))
            on_it = near[road.km_from(*(end[near] for end in ends)) <= road.km + 0.5]
            shut[on_it] = True
            if len(on_it):
                self.cut.append(road)
        return edges.where(~shut)

    def _with_lanes(self, mapped: Edges, lanes: Edges, doubt: Ints) -> Edges:
        edges = mapped.plus(lanes.where(doubt == LIKELY))
        # A doubted lane is believed only where nothing likelier leads to a place.
        part = self._parts(edges)
        edges = edges.plus(lanes.where((doubt == LONG) & (part[lanes.start] != part[lanes.end])))
        # Over a ridge or water, that is the one likeliest way in, so that it makes no short cut for others.
        part = self._parts(edges)
        low, high = np.sort([part[lanes.start], part[lanes.end]], axis=0).astype(np.int64)
        tried = np.flatnonzero(low != high)
        tried = tried[np.argsort((lanes.minutes * (1 + doubt) + 20 * doubt)[tried], kind="stable")]
        tried = tried[np.sort(np.unique(low[tried] * len(part) + high[tried], return_index=True)[1])]
        ranks = self._matrix(lanes._replace(start=low[tried], end=high[tried]), np.arange(1, len(tried) + 1))
        edges = edges.plus(
            lanes.where(tried[sparse.csgraph.minimum_spanning_tree(ranks).data.astype(int) - 1])
        )
        # An inlet can always be driven round, which bounds the error where the map lacks that road.
        inlets = lanes.where(np.isin(doubt, (INLET, WIDE_INLET)))
        km, minutes, guessed = (each + _INLET_KM for each in (inlets.km, inlets.minutes, inlets.guessed))
        return edges.plus(inlets._replace(km=km, minutes=minutes, guessed=guessed))

    def _parts(self, edges: Edges) -> Ints:
        return np.asarray(sparse.csgraph.connected_components(self._matrix(edges, edges.km + 1), False)[1])

    def _matrix(self, edges: Edges, values: Any) -> Any:
        return sparse.csr_array((values, (edges.start, edges.end)), shape=(len(self.lat),) * 2)

    def _index(self, edges: Edges, motorway_dislike: float) -> None:
        relief = land.relief_at(self.lat[edges.start], self.lon[edges.start])
        shore = self._shore[edges.start] & self._shore[edges.end] & (edges.kind != MOTORWAY)
        edges = edges._replace(
            minutes=edges.minutes / np.where(shore & (edges.kind != LISTED), _SHORE_ROAD_PACE[relief], 1)
        )
        edges = edges.plus(edges._replace(start=edges.end, end=edges.start))
        # Of ways that are about as quick, a listed road is likelier than a mapped one, and that than a lane.
        weight = edges.minutes * (1 + motorway_dislike * (edges.kind == MOTORWAY))
        weight *= np.where(edges.kind == LISTED, _LISTED_LIKING, 1)
        weight += _FERRY_DISLIKE * edges.afloat + 0.8 * edges.guessed + 0.01
        keys = edges.start.astype(np.int64) * len(self.lat) + edges.end
        order = np.argsort(keys + weight / (weight.max(initial=0) + 1))
        firsts = order[np.flatnonzero(np.diff(keys[order], prepend=-1))]
        self._keys, self._edges = keys[firsts], edges.where(firsts)
        terrain = np.where(edges.kind == GRAVEL, _GRAVEL, np.tile(np.where(shore, _COAST, relief), 2))
        self._terrain = terrain[firsts]
        # A search adds up one number an edge. Packing three into it gets the times summed at no extra cost.
        packed = np.ceil(8 * weight[firsts]) * _MINUTES_SPAN + np.round(16 * self._edges.minutes)
        self._graph = self._matrix(self._edges, packed * _AFLOAT_SPAN + np.round(self._edges.afloat))

    def place(self, node: int) -> Place:
        count = len(self.places)
        return self.places[node] if node < count else town_place(int(self.towns[node - count]))

    def reach(self, node: int) -> Reach:
        if node not in self._reach:
            self._reach[node] = self._search(node, np.inf)
        return self._reach[node]

    def nearby(self, node: int, minutes: float) -> Reach:
        """A quicker search, to which anything much more than `minutes` of travel away is out of reach."""
        if node not in self._reach and self._nearby.get(node, (-1, None))[0] < minutes:
            self._nearby[node] = minutes, self._search(node, 1.5 * minutes + 60)
        return self._reach.get(node) or self._nearby[node][1]

    def _search(self, node: int, most: float) -> Reach:
        """Times are rounded to five minutes here, once, so that a day's legs add up to what was planned."""
        limit = 8 * most * _MINUTES_SPAN * _AFLOAT_SPAN
        (sums,), (before,) = sparse.csgraph.dijkstra(self._graph, True, [node], True, limit=limit)
        found = np.isfinite(sums[: self.settled])
        packed, afloat = np.divmod(np.where(found, sums[: self.settled], 0), _AFLOAT_SPAN)
        minutes = np.where(found, (packed % _MINUTES_SPAN / 16 + _STREET_MINUTES) * self._pace, np.inf)
        km = np.where(found, self._km_from(node, before), 1e9) if self._count_km else np.zeros(self.settled)
        table = np.array([5 * np.round(minutes / 5), 5 * np.round(afloat / 5), km])
        table[:, node] = 0
        for pair, leg in self._measured.items():
            if node in pair:
                table[:, sum(pair) - node] = leg.minutes, leg.ferry_minutes, leg.km
        return Reach(table, table[MINUTES] + table[AFLOAT], before)

    def _km_from(self, node: int, before: Ints) -> Floats:
        taken = np.flatnonzero(before.take(self._edges.end) == self._edges.start)
        km, back = np.zeros(len(before)), np.where(before < 0, node, before).astype(np.intp)
        km[self._edges.end[taken]] = self._edges.km[taken]
        while (back[: self.settled] != node).any():  # sums along every path at once, in doubling strides
            km, back = km + km.take(back), back.take(back)
        return np.round(km[: self.settled]).clip(1)

    def apart(self, a: int, b: int) -> Floats:
        """A column of `Reach.table`. Roads are two-way, so a search already made from either end will do."""
        return np.asarray(self.reach(a).table[:, b] if a in self._reach else self.reach(b).table[:, a])

    def correct(self, measured: Mapping[tuple[int, int], Leg]) -> None:
        """Plan on a router's legs from now on. If they are slower, the other estimates are slowed alike."""
        estimated = sum(self.apart(*pair)[MINUTES] for pair in measured if pair not in self._measured)
        real = sum(leg.minutes for pair, leg in measured.items() if pair not in self._measured)
        self._pace *= max(1.0, real / estimated) if estimated else 1
        self.adopt(measured)

    def adopt(self, measured: Mapping[tuple[int, int], Leg]) -> None:
        """Take these legs' figures in the place of the estimates."""
        self._measured |= measured
        self._reach.clear()
        self._nearby.clear()

    def path(self, start: int, end: int) -> list[int]:
        if start not in self._reach and end in self._reach:
            return self.path(end, start)[::-1]
        before, nodes = self.reach(start).before, [end]
        while nodes[-1] != start:
            nodes.append(int(before[nodes[-1]]))
        return nodes[::-1]

    def leg(self, start: int, end: int) -> Leg:
        nodes, a, b = np.array(self.path(start, end)), self.place(start), self.place(end)
        numbers = np.searchsorted(self._keys, nodes[:-1].astype(np.int64) * len(self.lat) + nodes[1:])
        edges, (minutes, afloat, _) = self._edges.where(numbers), self.apart(start, end)
        terrains = self._terrain[numbers]
        shares = np.bincount(terrains, edges.km, len(_TERRAINS))
        shares[land.MOUNTAIN] += shares[land.ALPS]
        terrain = _TERRAINS[int((shares * [1, 1.2, 1.5, 0, 1.5, 1.5, 2]).argmax())]
        if a.region and b.region and terrain in ("flat", "hills", "mountain"):
            if a.region.terrain == "coast" and self._shore[start] and self._shore[end]:
                terrain = "coast"
            elif a.region.terrain == "desert":
                terrain = "desert"
        line = shapely.simplify(shapely.linestrings(self.lon[nodes], self.lat[nodes]), 0.003)
        course = [(lon, lat) for lon, lat in shapely.get_coordinates(line).round(3).tolist()]
        km = float(edges.km.sum())
        # A very long way round, with no known cause, may stand for a road that the map lacks.
        explained = self.cut or edges.km[edges.kind == LISTED].sum() > km / 3
        roundabout = not explained and km > 20 + 2.5 * crow_km(a, b)
        # Among mountains, the real road may have to go round by another valley.
        steep = ((terrains == land.MOUNTAIN) | (terrains == land.ALPS)) & (edges.kind == LANE)
        presumed = edges.km[steep].sum() > max(_MOUNTAIN_LANE_KM, km / 5)
        return Leg(
            start=a.name,
            end=b.name,
            km=max(1, round(km)),
            minutes=int(minutes),
            terrain=terrain,
            ferry=bool(afloat),
            ferry_minutes=int(afloat),
            crossings=sum(wet for wet, _ in groupby((edges.afloat > 0).tolist())),
            path=tuple(course[1:-1]),
            uncertain=bool(edges.guessed.sum() > max(_UNCERTAIN_KM, km / 7) or roundabout or presumed),
            seasonal_roads=tuple(road.name for road in roads_on(course)),
            crossing_names=self._crossings(edges),
            countries=self._countries(edges),
        )

    def _crossings(self, edges: Edges) -> tuple[str, ...]:
        low, high = np.minimum(edges.start, edges.end), np.maximum(edges.start, edges.end)
        firsts = self._on_road[low[(low >= self.settled) & (high == low + 1)] - self.settled].tolist()
        return tuple(roads().crossing_names[first] for first in firsts if first in roads().crossing_names)

    def _countries(self, edges: Edges) -> tuple[tuple[str, int, int], ...]:
        codes, fast = self.country[edges.end], edges.km * (edges.kind == MOTORWAY)
        return tuple(
            (code, round(float(edges.km[codes == code].sum())), round(float(fast[codes == code].sum())))
            for code in dict.fromkeys(codes.tolist())
        )


def pieces_of(places: Sequence[Place]) -> Ints:
    """A sight that the outlines put at sea is on its town's land, and a listed town on the nearest."""
    pieces = gazetteer().piece[[place.town for place in places]]
    sights = np.flatnonzero([place.sight for place in places])
    own = land.piece_at(*np.array([(place.lat, place.lon) for place in places])[sights].T)
    pieces[sights[own != land.NO_LAND]] = own[own != land.NO_LAND]
    for at in np.flatnonzero(pieces == land.NO_LAND).tolist():
        if places[at].rank < 4:
            pieces[at] = land.piece_at(np.array([places[at].lat]), np.array([places[at].lon]), 0.1)[0]
    return pieces


def _spread(largest_first: Ints, zone: BaseGeometry, most: int, taken: list[int]) -> Ints:
    """One town in each cell of a grid over the zone: one that the guide lists, or else the largest."""
    towns = gazetteer()
    rows = largest_first[np.argsort(listed_towns()[largest_first] == 4, kind="stable")]
    lat, lon = towns.lat[rows], towns.lon[rows]

    def firsts(degrees: float) -> Ints:
        return np.unique(np.floor(lat / degrees) * 8000 + np.floor(lon / degrees), return_index=True)[1]

    degrees = max(0.07, (zone.area / most / 4) ** 0.5)
    while True:
        kept = np.sort(firsts(degrees))
        kept = kept[shapely.contains_xy(zone, lon[kept], lat[kept])]
        rows, lat, lon = rows[kept], lat[kept], lon[kept]
        if len(kept) <= most:
            return rows[~np.isin(rows, taken)]
        degrees *= 1.25
