"""The world's main roads, bridges, ferries and borders, and how fast each kind of road is."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import ALPS, HILLS, MOUNTAIN, NO_LAND, barred, piece_at, relief_at, straight_km
from tripdemo.world.atlas.listed_roads import listed_roads
from tripdemo.world.files import Floats, Ints, Mask, once, read_shapes, read_toml

MOTORWAY, MAIN, ROAD, LANE, GRAVEL, LISTED = range(6)
# A row for each kind of road; columns for flat, hills, mountain, high mountain and desert.
# Mapped roads need only a little adding for bends. Lanes and gravel are measured as the crow flies.
WINDING = np.array(
    [
        [1.02, 1.03, 1.06, 1.10, 1.02],
        [1.03, 1.04, 1.08, 1.13, 1.03],
        [1.04, 1.06, 1.11, 1.17, 1.04],
        [1.24, 1.35, 1.6, 1.85, 1.25],
        [1.25, 1.33, 1.55, 1.85, 1.25],
        [1.00, 1.00, 1.00, 1.00, 1.00],
    ]
)
KMH = np.array(
    [
        [112, 108, 100, 92, 114],
        [86, 82, 72, 62, 92],
        [73, 69, 62, 54, 80],
        [58, 53, 47, 41, 62],
        [60, 54, 42, 36, 62],
        [60, 60, 60, 60, 60],
    ]
)
BOARDING_MINUTES = 30
_FERRY_KMH = 22
_BESIDE_DEGREES = 0.04

Codes = NDArray[np.str_]


class Rules(NamedTuple):
    closed: frozenset[str]
    open: frozenset[str]
    roadless: frozenset[str]
    wide_open: frozenset[str]
    pace: dict[str, float]
    pace_elsewhere: float
    ferries: frozenset[str]
    trains: frozenset[str]

    def border_minutes(self, a: str, b: str) -> float:
        if a == b or {a, b} <= self.open:
            return 0
        return np.inf if self.closed & {a, b, f"{a} {b}", f"{b} {a}"} else 30


@once
def rules() -> Rules:
    table = read_toml("crossings.toml")
    elsewhere = table["pace"].pop("elsewhere")
    return Rules(
        frozenset(table["closed"]),
        frozenset(table["open"].split()),
        frozenset(table["roadless"].split()),
        frozenset(table["wide_open"].split()),
        {code: float(pace) for pace, codes in table["pace"].items() for code in codes.split()},
        elsewhere,
        frozenset(table["ferries"]),
        frozenset(name for name in table["ferries"] if name.endswith(("Tunnel", "train"))),
    )


def local_minutes(km: Floats, minutes: Floats, motorway: Mask, start: Codes, end: Codes) -> Floats:
    """Driving times corrected for the country's roads and for borders; a closed one takes for ever."""
    known = rules()
    codes, which = np.unique(start, return_inverse=True)
    pace = np.array([known.pace.get(code, known.pace_elsewhere) for code in codes])[which]
    wide_open = np.array([code in known.wide_open for code in codes], dtype=bool)[which]
    # Poor surfaces and traffic cost the same time per km on a slow road as on a fast one.
    result = minutes / np.where(wide_open & ~motorway, 1.2, 1) + km * (1 / pace - 1) * 60 / 80
    for edge in np.flatnonzero(start != end):
        result[edge] += known.border_minutes(start[edge], end[edge])
    return np.asarray(result)


class Edges(NamedTuple):
    """Two-way stretches between numbered nodes. `minutes` is driving and `afloat` the time for a ferry."""

    start: Ints
    end: Ints
    km: Floats
    minutes: Floats
    afloat: Floats
    kind: Ints
    guessed: Floats
    """The km that rest on a presumed road, counted in full where it is most in doubt."""

    def where(self, wanted: Mask | Ints) -> "Edges":
        return Edges._make(column[wanted] for column in self)

    def plus(self, other: "Edges") -> "Edges":
        return Edges._make(np.concatenate(pair) for pair in zip(self, other, strict=True))


class Roads(NamedTuple):
    lat: Floats
    lon: Floats
    country: Codes
    piece: Ints
    loose: Mask
    """The ends of bridges, ferries and listed roads, which still have to be joined to the roads near them."""
    listed: Mask
    """The points of listed roads."""
    edges: Edges
    crossing_names: dict[int, str]
    """By the first node of each listed bridge and ferry, whose other end is the next node."""
    masses: Ints

    def mass(self, piece: Ints) -> Ints:
        """Pieces of land that bridges and tunnels join are one land mass."""
        return np.where(piece == NO_LAND, NO_LAND, self.masses[piece])


class _Part(NamedTuple):
    """Nodes, and edges that are numbered within them."""

    lat: Floats
    lon: Floats
    country: Codes
    """Two dashes where it is not known yet."""
    piece: Ints
    loose: Mask
    edges: Edges
    """Their minutes are NaN where they still have to be estimated."""


def _edges(start: Ints, end: Ints, km: Floats, minutes: Floats, afloat: Floats, kind: Ints) -> Edges:
    unguessed = np.zeros(len(km), np.float32)
    return Edges(
        start.astype(np.int32), end.astype(np.int32), km, minutes, afloat, kind.astype(np.int8), unguessed
    )


def _mapped() -> _Part:
    (rows, points, owners), (more, more_points, more_owners) = map(read_shapes, ("roads.tsv", "byways.tsv"))
    main, points, owners = len(points), np.r_[points, more_points], np.r_[owners, more_owners + len(rows)]
    rows += more
    kinds = np.array([["motorway", "main", "road", "ferry", "track"].index(row[0]) for row in rows])
    pieces, steps = np.array([(int(row[1]), int(row[2])) for row in rows]).T
    codes = np.array([row[3][:2] for row in rows])[owners]
    for row, first in zip(rows, np.searchsorted(owners, np.arange(len(rows))), strict=True):
        if len(row[3]) > 2:
            codes[first : first + (len(row[3]) + 1) // 3] = row[3].split(",")
    _, firsts, node = np.unique(points[:, 0] + 1j * points[:, 1], return_index=True, return_inverse=True)
    at = np.flatnonzero(owners[:-1] == owners[1:])
    at = at[node[at] != node[at + 1]]
    start, end, kind, km = node[at], node[at + 1], kinds[owners[at]], steps[owners[at]] / 10
    ferry = kind == LANE
    afloat = np.where(ferry, BOARDING_MINUTES + km * 60 / _FERRY_KMH, 0)
    loose = (firsts >= main) & (np.bincount(np.r_[start, end], minlength=len(firsts)) == 1)
    loose[start[ferry]] = loose[end[ferry]] = True
    edges = _edges(start, end, km, np.full(len(km), np.nan), afloat, np.where(ferry, MAIN, kind))
    lon, lat = points[firsts].T
    edges = edges.where(~barred(lat[start], lon[start], lat[end], lon[end], mapped=True))
    return _Part(lat, lon, codes[firsts], pieces[owners[firsts]], loose, edges)


def _unplaced(points: Sequence[Sequence[float]], loose: Mask, edges: Edges) -> _Part:
    lat, lon = np.array(points).T
    return _Part(lat, lon, np.full(len(lat), "--"), np.full(len(lat), NO_LAND), loose, edges)


def _crossings(table: dict[str, list[Any]]) -> _Part:
    ends = np.array([point for crossing in table.values() for point in crossing[:2]])
    start, sailing = 2 * np.arange(len(table)), np.array([sum(crossing[2:]) for crossing in table.values()])
    km = 1.1 * straight_km(*ends[start].T, *ends[start + 1].T)
    # A listed ferry sails even where the land border is closed.
    minutes, afloat = np.where(sailing, 0, np.nan), np.where(sailing, sailing + BOARDING_MINUTES, 0)
    edges = _edges(start, start + 1, km, minutes, afloat, np.full(len(km), MAIN))
    return _unplaced(ends.tolist(), np.ones(len(ends), dtype=bool), edges)


def _listed() -> _Part:
    """A road's km and minutes are shared out along its points. Roads that have a point in common meet."""
    nodes, parts = dict[tuple[float, float], int](), []
    for road in listed_roads():
        crow = road.steps()
        own = np.array([nodes.setdefault(point, len(nodes)) for point in road.points])
        share, kind = crow / crow.sum(), np.full(len(crow), GRAVEL if road.gravel else LISTED)
        parts.append(_edges(own[:-1], own[1:], road.km * share, road.minutes * share, 0 * share, kind))
    edges = Edges._make(map(np.concatenate, zip(*parts, strict=True)))
    loose = np.isin(
        np.arange(len(nodes)), [nodes[road.points[at]] for road in listed_roads() for at in (0, -1)]
    )
    return _unplaced(list(nodes), loose, edges)


def _as_listed(mapped: _Part) -> _Part:
    """Where the map has a listed road too, its stretches take that road's bends and speed."""
    edges = mapped.edges
    lines = [shapely.LineString(np.array(road.points)[:, ::-1]) for road in listed_roads()]
    cells = np.floor(mapped.lat) * 1000 + np.floor(mapped.lon)
    lon, lat = np.floor(shapely.get_coordinates(lines)).T
    near = np.flatnonzero(np.isin(cells, lat * 1000 + lon))
    points: Any = shapely.points(mapped.lon[near], mapped.lat[near])
    which, beside = shapely.STRtree(points).query(lines, "dwithin", _BESIDE_DEGREES)
    tried = np.flatnonzero(
        np.isin(edges.start, near[beside]) & (edges.kind != MOTORWAY) & (edges.afloat == 0)
    )
    start, end = edges.start[tried], edges.end[tried]
    crow = straight_km(mapped.lat[start], mapped.lon[start], mapped.lat[end], mapped.lon[end])
    for number, road in enumerate(listed_roads()):
        own = near[beside[which == number]]
        same = np.isin(start, own) & np.isin(end, own)
        edges.km[tried[same]] = crow[same] * road.km / road.steps().sum()
        edges.minutes[tried[same]] = edges.km[tried[same]] * road.minutes / road.km
    return mapped


def _estimated(edges: Edges, lat: Floats, lon: Floats, country: Codes) -> Edges:
    start, end, kind = edges.start, edges.end, edges.kind
    relief = relief_at((lat[start] + lat[end]) / 2, (lon[start] + lon[end]) / 2)
    # Where there is room, a main road through the mountains keeps to broad valleys.
    broad = np.isin(country[start], list(rules().wide_open)) & (kind != GRAVEL)
    relief = np.where(
        broad & (relief == MOUNTAIN), HILLS, np.where(broad & (relief == ALPS), MOUNTAIN, relief)
    )
    km = np.maximum(edges.km, straight_km(lat[start], lon[start], lat[end], lon[end]))
    unknown = np.isnan(edges.minutes)
    km = np.where(edges.afloat > 0, 0, km * np.where(unknown, WINDING[kind, relief], 1))
    minutes = local_minutes(km, km * 60 / KMH[kind, relief], kind == MOTORWAY, country[start], country[end])
    edges = edges._replace(km=km, minutes=np.where(unknown, minutes, edges.minutes))
    return edges.where(np.isfinite(edges.minutes))


@once
def roads() -> Roads:
    table = read_toml("crossings.toml")
    named = table["bridges"] | table["ferries"]
    parts = [_as_listed(_mapped()), _crossings(named), _listed()]
    offsets = np.cumsum([0, *(len(part.lat) for part in parts)]).tolist()
    lat, lon, country, piece, loose = (
        np.concatenate(column) for column in list(zip(*parts, strict=True))[:5]
    )
    edges = functools.reduce(
        Edges.plus,
        (
            part.edges._replace(start=part.edges.start + offset, end=part.edges.end + offset)
            for part, offset in zip(parts, offsets, strict=False)
        ),
    )
    unplaced = loose | (piece == NO_LAND)
    piece[unplaced] = piece_at(lat[unplaced], lon[unplaced])
    unknown = country == "--"
    country[unknown] = gazetteer().country[gazetteer().nearest(lat[unknown], lon[unknown])]

    firsts = offsets[1] + 2 * np.arange(len(named))
    joined = np.array([piece[firsts], piece[firsts + 1]])[:, : len(table["bridges"])]
    joined = joined[:, (joined != NO_LAND).all(axis=0)]
    size = int(max(piece.max(), gazetteer().piece.max())) + 10_000
    from scipy import sparse

    bridged = sparse.coo_array((np.ones(joined.shape[1]), tuple(joined)), shape=(size, size))
    masses = sparse.csgraph.connected_components(bridged, directed=False)[1]
    names = dict(zip(firsts.tolist(), named, strict=True))
    listed = np.arange(len(lat)) >= offsets[2]
    return Roads(lat, lon, country, piece, loose, listed, _estimated(edges, lat, lon, country), names, masses)
