"""The world's main roads, bridges, ferries and borders, and how fast each kind of road is."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import NO_LAND, piece_at, relief_at, straight_km
from tripdemo.world.files import Floats, Ints, Mask, once, read_shapes, read_toml

MOTORWAY, MAIN, ROAD, LANE, GRAVEL = range(5)
# A row for each kind of road; columns for flat, hills, mountain, high mountain and desert.
# Mapped roads need only a little adding for bends. Lanes and gravel are measured as the crow flies.
WINDING = np.array(
    [
        [1.02, 1.03, 1.06, 1.10, 1.02],
        [1.03, 1.05, 1.10, 1.17, 1.03],
        [1.04, 1.08, 1.14, 1.24, 1.04],
        [1.22, 1.33, 1.55, 1.85, 1.25],
        [1.25, 1.33, 1.55, 1.85, 1.25],
    ]
)
KMH = np.array(
    [
        [112, 108, 100, 92, 114],
        [86, 82, 72, 62, 92],
        [73, 68, 60, 51, 80],
        [56, 51, 45, 40, 62],
        [60, 54, 42, 36, 62],
    ]
)
BOARDING_MINUTES = 30
_FERRY_KMH = 22

Codes = NDArray[np.str_]


class Rules(NamedTuple):
    closed: frozenset[str]
    open: frozenset[str]
    dangerous: frozenset[str]
    roadless: frozenset[str]
    wide_open: frozenset[str]
    pace: dict[str, float]
    pace_elsewhere: float
    ferries: frozenset[str]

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
        frozenset(table["dangerous"].split()),
        frozenset(table["roadless"].split()),
        frozenset(table["wide_open"].split()),
        {code: float(pace) for pace, codes in table["pace"].items() for code in codes.split()},
        elsewhere,
        frozenset(table["ferries"]),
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
    """The ends of bridges and ferries, which still have to be joined to the roads near them."""
    edges: Edges
    crossing_names: dict[int, str]
    """By the first node of each listed bridge and ferry, whose other end is the next node."""
    masses: Ints

    def mass(self, piece: Ints) -> Ints:
        """Pieces of land that bridges and tunnels join are one land mass."""
        return np.where(piece == NO_LAND, NO_LAND, self.masses[piece])


@once
def roads() -> Roads:
    rows, points, owners = read_shapes("roads.tsv")
    kinds = np.array([["motorway", "main", "road", "ferry", "track"].index(row[0]) for row in rows])
    pieces, steps = np.array([(int(row[1]), int(row[2])) for row in rows]).T
    codes = np.array([row[3][:2] for row in rows])[owners]
    first_points = np.searchsorted(owners, np.arange(len(rows)))
    for row, first in zip(rows, first_points, strict=True):
        if len(row[3]) > 2:
            codes[first : first + (len(row[3]) + 1) // 3] = row[3].split(",")
    del rows
    _, firsts, node = np.unique(points[:, 0] + 1j * points[:, 1], return_index=True, return_inverse=True)
    at = np.flatnonzero(owners[:-1] == owners[1:])
    start, end, kind, km = node[at], node[at + 1], kinds[owners[at]], steps[owners[at]] / 10
    ferry = kind == LANE
    afloat = np.where(ferry, BOARDING_MINUTES + km * 60 / _FERRY_KMH, 0)

    table = read_toml("crossings.toml")
    crossings = [*table["bridges"].values(), *table["ferries"].values()]
    ends = np.array([point for crossing in crossings for point in crossing[:2]])
    lat, lon = np.append(points[firsts, 1], ends[:, 0]), np.append(points[firsts, 0], ends[:, 1])
    near = len(firsts) + 2 * np.arange(len(crossings))
    loose = np.arange(len(lat)) >= len(firsts)
    loose[start[ferry]] = loose[end[ferry]] = True
    piece = np.append(pieces[owners[firsts]], np.zeros(len(ends), int))
    piece[loose] = piece_at(lat[loose], lon[loose])
    country = np.append(codes[firsts], ["--"] * len(ends))
    unknown = country == "--"
    country[unknown] = gazetteer().country[gazetteer().nearest(lat[unknown], lon[unknown])]

    sailing = np.array([BOARDING_MINUTES + c[2] if len(c) > 2 else 0 for c in crossings])
    start, end, afloat = np.append(start, near), np.append(end, near + 1), np.append(afloat, sailing)
    crow = straight_km(lat[start], lon[start], lat[end], lon[end])
    km = np.maximum(np.append(km, 1.1 * crow[-len(near) :]), crow)
    kind = np.append(kind, np.full(len(near), MAIN))
    relief = relief_at((lat[start] + lat[end]) / 2, (lon[start] + lon[end]) / 2)
    km = np.where(afloat > 0, 0, km * WINDING[kind, relief])
    minutes = local_minutes(km, km * 60 / KMH[kind, relief], kind == MOTORWAY, country[start], country[end])
    # A listed crossing is open even where the land border is not.
    minutes[-len(near) :][sailing > 0] = 0
    edges = Edges(
        start.astype(np.int32),
        end.astype(np.int32),
        km,
        minutes,
        afloat,
        kind.astype(np.int8),
        np.zeros(len(km), np.float32),
    )

    joined = np.array([piece[near], piece[near + 1]])[:, sailing == 0]
    joined = joined[:, (joined != NO_LAND).all(axis=0)]
    size = int(max(piece.max(), gazetteer().piece.max())) + 10_000
    bridged = sparse.coo_array((np.ones(joined.shape[1]), tuple(joined)), shape=(size, size))
    names = dict(zip(near.tolist(), itertools.chain(table["bridges"], table["ferries"]), strict=True))
    masses = sparse.csgraph.connected_components(bridged, directed=False)[1]
    return Roads(lat, lon, country, piece, loose, edges.where(np.isfinite(minutes)), names, masses)
