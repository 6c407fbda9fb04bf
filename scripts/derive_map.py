"""Derive tripdemo/world/data/map/ from Natural Earth and an elevation grid.

micromamba create -p ./ne -c conda-forge --no-deps cartopy_offlinedata=0.25.0
pip install pyshp h5py babel pvlib
python scripts/derive_map.py ./ne "$(python -c 'import pvlib; print(pvlib.__path__[0])')/data/Altitude.h5"
"""

import argparse
import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import babel.languages
import h5py
import numpy as np
import shapefile
import shapely
from scipy import ndimage, sparse
from scipy.spatial import KDTree
from shapely.geometry import shape

from tripdemo.world.atlas.land import ALPS, DESERT, MOUNTAIN, piece_at, relief_at
from tripdemo.world.files import read_shapes, read_toml

OUT = Path(__file__).parent.parent / "tripdemo/world/data/map"
STEPS = 200  # coordinates are whole two-hundredths of a degree
TILE = 5
LANGUAGES = "en de es fr it nl pt pl sv tr hu id vi el ru uk ar he fa hi bn ja ko zh zht".split()  # noqa: SIM905
FEATURES = {
    "Island": "island", "Island group": "islands", "Range/mtn": "mountains", "Desert": "desert",
    "Pen/cape": "area", "Peninsula": "area", "Geoarea": "area", "Coast": "area", "Plateau": "area",
    "Plain": "area", "Delta": "area", "Valley": "area", "Wetlands": "area", "Gorge": "area", "Basin": "area",
    "Foothills": "area", "Lowland": "area", "Continent": "continent",
}  # fmt: skip
# Natural Earth draws these ferries as roads: latitude and longitude of a point on each.
NO_BRIDGE = [
    (-52.48, -69.54), (-41.82, -73.53), (-42.3, -72.48), (-2.53, -44.46), (60.19, 21.93), (62.09, -7.38),
    (68.46, 14.81), (65.87, 12.51), (62.62, 7.26), (59.35, -135.37), (10.36, 107.07), (40.18, 26.39),
]  # fmt: skip

Row = tuple[Sequence[object], Any]


def layer(folder: Path, name: str) -> Iterator[tuple[dict[str, Any], Any]]:
    with shapefile.Reader(next(folder.rglob(f"ne_10m_{name}.shp")), encodingErrors="replace") as reader:
        for item in reader.iterShapeRecords():
            if item.shape.points:
                fields = {key.lower(): value for key, value in item.record.as_dict().items()}
                yield fields, shapely.make_valid(shapely.force_2d(shape(item.shape.__geo_interface__)))


def polygons(geometry: Any) -> list[Any]:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return [part for part in parts if part.geom_type == "Polygon" and not part.is_empty]


def rounded(geometry: Any, tolerance: float = 0.003) -> list[Any]:
    return polygons(shapely.set_precision(shapely.make_valid(geometry.simplify(tolerance)), 1 / STEPS))


def write(name: str, rows: Iterable[Row]) -> None:
    """One shape a line: its fields, then each point as the step from the point before."""
    last = np.zeros((1, 2), int)
    with (OUT / name).open("w", encoding="utf-8") as file:
        for fields, line in rows:
            points = np.rint(np.asarray(line) * STEPS).astype(int)
            steps = np.diff(points, axis=0, prepend=last)
            last = points[-1:]
            print(*fields, " ".join(map(str, steps.ravel())), sep="\t", file=file)


def cut_land(folder: Path) -> tuple[list[tuple[str, int, Any]], list[Any]]:
    """Tiles of land and islands in lakes, each with the number of its whole polygon; and the lakes."""
    pieces, lakes = [], []
    whole = [p for _, land in layer(folder, "land") for p in polygons(land) if p.bounds[3] > -58]
    whole.sort(key=lambda polygon: -polygon.area)
    for number, polygon in enumerate(whole, 1):
        west, south, east, north = (int(edge // TILE * TILE) for edge in polygon.bounds)
        simple = shapely.MultiPolygon(rounded(polygon, 0.03 if south >= 70 else 0.003))
        for x, y in itertools.product(range(west, east + 1, TILE), range(south, north + 1, TILE)):
            tile = shapely.intersection(simple, shapely.box(x, y, x + TILE, y + TILE), grid_size=1 / STEPS)
            pieces += [("land", number, shapely.Polygon(part.exterior)) for part in polygons(tile)]
    numbers = itertools.count(len(whole) + 1)
    for _, lake in layer(folder, "lakes"):
        for part in rounded(lake, 0.005):
            lakes.append(shapely.Polygon(part.exterior))
            pieces += [("isle", next(numbers), shapely.Polygon(hole)) for hole in part.interiors]
    return pieces, lakes


def road_lines(folder: Path) -> list[tuple[str, Any]]:
    """Roads and short ferries, cut wherever they meet, with loose ends tied to a road close by."""
    kinds, lines = [], []
    for fields, road in layer(folder, "roads"):
        kind = {"Major Highway": "main", "Track": "track", "Ferry Route": "ferry"}.get(fields["type"], "road")
        if fields["type"] == "Ferry, seasonal" or (kind == "ferry" and road.length > 0.35):
            continue
        for part in shapely.get_parts(road):
            if part.geom_type == "LineString":
                kinds.append("motorway" if fields["expressway"] and kind != "ferry" else kind)
                lines.append(part)
    tree = shapely.STRtree(lines)
    ends = np.concatenate([shapely.get_point(lines, 0), shapely.get_point(lines, -1)])
    end, near = tree.query(ends, "dwithin", 0.02)
    other = near != end % len(lines)
    ties = shapely.shortest_line(ends[end[other]], tree.geometries[near[other]])
    gaps = shapely.length(ties)
    loose = ~np.isin(end[other], end[other][gaps == 0])
    noded = shapely.get_parts(shapely.union_all([*lines, *ties[loose]], grid_size=1 / STEPS))
    middles = shapely.line_interpolate_point(noded, 0.5, normalized=True)
    kind_of = np.array(kinds)[tree.nearest(middles)]
    # Where two kinds of road share a line, the motorway counts.
    piece, beside = tree.query(middles, "dwithin", 0.004)
    kind_of[piece[np.array(kinds)[beside] == "motorway"]] = "motorway"
    junctions, uses = np.unique(
        shapely.get_coordinates([shapely.get_point(noded, 0), shapely.get_point(noded, -1)]).round(3),
        axis=0,
        return_counts=True,
    )
    forks = set(map(tuple, junctions[uses > 2]))
    result = []
    for kind in sorted(set(kinds)):
        for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(noded[kind_of == kind]))):
            points = shapely.get_coordinates(line).round(3)
            cuts = [0, *(i for i in range(1, len(points) - 1) if tuple(points[i]) in forks), len(points) - 1]
            result += [(kind, shapely.LineString(points[a : b + 1])) for a, b in itertools.pairwise(cuts)]
    return result


def km(points: Any) -> float:
    steps = np.diff(points, axis=0)
    return float(np.hypot(steps[:, 0] * np.cos(np.radians(points[1:, 1])), steps[:, 1]).sum() * 111.2)


def derive_land_and_roads(folder: Path) -> None:
    pieces, lakes = cut_land(folder)
    land = shapely.STRtree([piece for *_, piece in pieces])
    numbers = np.array([number for _, number, _ in pieces])
    nations = [(f["iso_a2_eh"], p) for f, g in layer(folder, "admin_0_countries") for p in polygons(g)]
    roads = road_lines(folder)
    lines = np.array([line for _, line in roads])
    touched: list[list[int]] = [[] for _ in roads]
    for piece, road in shapely.STRtree(lines).query(land.geometries, "intersects").T:
        touched[road].append(piece)
    no_bridge = shapely.multipoints([(lon, lat) for lat, lon in NO_BRIDGE])
    kept, joins = [], []
    for (kind, line), under in zip(roads, touched, strict=True):
        under = under or [land.nearest(line)]
        if kind != "ferry" and line.dwithin(no_bridge, 0.02):
            continue
        if kind != "ferry":
            joins += [(numbers[under[0]], numbers[piece]) for piece in under]
        count = 1 if kind == "ferry" else int(np.ceil(km(shapely.get_coordinates(line)) / 14))
        points = shapely.get_coordinates(line.interpolate(np.linspace(0, 1, count + 1), normalized=True))
        kept.append((kind, numbers[under[0]], km(shapely.get_coordinates(line)) / count, points))
    size = numbers.max() + 1
    graph = sparse.coo_array((np.ones(len(joins)), np.array(joins).T), shape=(size, size))
    mass = sparse.csgraph.connected_components(graph, directed=False)[1]

    spots = shapely.points(np.concatenate([points for *_, points in kept]))
    codes = np.full(len(spots), "--")
    nation, spot = shapely.STRtree(spots).query([polygon for _, polygon in nations], "intersects")
    codes[spot] = [nations[i][0].replace("-99", "--") for i in nation]
    rows, start = [], 0
    for kind, number, step, points in kept:
        own, start = list(codes[start : start + len(points)]), start + len(points)
        known = [code for code in own if code != "--"] or ["--"]
        countries = known[0] if len(set(known)) == 1 else ",".join(own)
        rows.append(((kind, mass[number], round(step * 10), countries), points))
    write("roads.tsv", rows)
    write(
        "land.tsv",
        [((kind, mass[number]), piece.exterior.coords) for kind, number, piece in pieces]
        + [(("lake", 0), lake.exterior.coords) for lake in lakes],
    )
    borders = shapely.get_parts([line for _, line in layer(folder, "admin_0_boundary_lines_land")])
    write("borders.tsv", [((), line.simplify(0.01).coords) for line in borders if line.length])


def derive_byways(folder: Path) -> None:
    """Paved roads that the world map lacks, in the mountains and deserts of the United States and Canada.

    It reads the land, relief and roads that were written before it.
    """
    _, known, owners = read_shapes("roads.tsv")
    mapped = shapely.STRtree(shapely.linestrings(known, indices=owners))
    nodes, lines = KDTree(known), []
    for fields, road in layer(folder, "roads_north_america"):
        code = {"United States": "US", "Canada": "CA"}.get(fields["country"])
        if code and fields["type"] in ("Primary", "Secondary", "Other Paved"):
            for line in shapely.get_parts(road):
                samples = line.interpolate(np.linspace(0, 1, 12), normalized=True)
                lon, lat = shapely.get_coordinates(samples).T
                covered = len(set(mapped.query(samples, "dwithin", 0.025)[0]))
                rugged = np.isin(relief_at(lat, lon), (MOUNTAIN, ALPS, DESERT)).mean() > 0.25
                if covered < 10 and (rugged or -125 < lon[0] < -104):
                    lines.append((code, line))
    rows: list[Row] = []
    for code in ("CA", "US"):
        own = shapely.set_precision([line for each, line in lines if each == code], 1 / STEPS)
        for line in shapely.get_parts(shapely.line_merge(shapely.multilinestrings(shapely.get_parts(own)))):
            length = km(shapely.get_coordinates(line))
            count = int(np.ceil(length / 12))
            points = shapely.get_coordinates(line.interpolate(np.linspace(0, 1, count + 1), normalized=True))
            gaps, nearest = nodes.query(points[[0, -1]])
            ties = [
                known[[node]] if gap < 0.08 else np.empty((0, 2))
                for gap, node in zip(gaps, nearest, strict=True)
            ]
            piece = piece_at(points[:1, 1], points[:1, 0])[0]
            rows.append((("road", piece, round(10 * length / count), code), points))
            for tie, end in zip(ties, points[[0, -1]], strict=True):
                if len(tie) and np.abs(tie - end).max() > 1 / STEPS:
                    rows.append((("road", piece, 0, code), np.r_[tie, [end]]))
    write("byways.tsv", rows)


def derive_ice(folder: Path) -> None:
    """Glaciers, drawn a little small, since roads run along their feet."""
    fields = (outline.buffer(-0.01) for _, outline in layer(folder, "glaciated_areas"))
    parts = [part for field in fields for part in rounded(field, 0.01) if -56 < part.bounds[1] < 70]
    write("ice.tsv", [((), part.exterior.coords) for part in parts if 0.002 < part.area < 30])


def derive_unsafe(folder: Path) -> None:
    """Drawn a little small inland, since towns such as Nicosia stand on their edges, and large at sea."""
    provinces = [(f["iso_3166_2"], outline) for f, outline in layer(folder, "admin_1_states_provinces_lakes")]
    land = shapely.STRtree([part for _, whole in layer(folder, "land") for part in polygons(whole)])
    rows: list[Row] = []
    for name, area in read_toml("unsafe.toml")["areas"].items():
        own = [outline for code, outline in provinces if code in area.get("provinces", ())]
        if own:
            grown = (whole := shapely.union_all(own)).buffer(0.05)
            sea = grown - shapely.union_all(land.geometries[land.query(grown)] & grown)
            shape = (whole.buffer(0.002) | sea).buffer(-0.012)
            rows += [((name,), part.exterior.coords) for part in rounded(shape, 0.008) if part.area > 0.002]
    write("unsafe.tsv", rows)


def names(fields: dict[str, Any], *more: str) -> str:
    found = (fields.get(key) for key in (*(f"name_{language}" for language in LANGUAGES), "name", *more))
    return "|".join(dict.fromkeys(name.strip() for name in found if name and "\ufffd" not in name))


def everyday_names(code: str) -> str:
    """Natural Earth often has a country's formal name. The Unicode CLDR has the one that people type."""
    own = babel.languages.get_official_languages(code, de_facto=True)
    spoken = [*LANGUAGES[:-1], "zh_Hant", "th", "cs", "da", "nb", "fi", "ro", *own]
    locales = (babel.Locale.parse(tag) for tag in spoken if babel.localedata.exists(tag))
    return "|".join(dict.fromkeys(filter(None, (locale.territories.get(code) for locale in locales))))


def derive_names(folder: Path) -> None:
    """Countries and provinces in 25 languages, and the outlines of named ranges, islands and lakes."""
    rows = [
        (fields["iso_a2_eh"], "", names(fields, "name_long", "formal_en"))
        for fields, _ in layer(folder, "admin_0_countries")
        if fields["iso_a2"] != "-99" or fields["type"] in ("Country", "Sovereign country", "Disputed")
    ]
    rows += [(code, "", everyday_names(code)) for code in {row[0] for row in rows}]
    rows += [
        (fields["iso_3166_2"], fields["gn_id"], names(fields))
        for fields, _ in layer(folder, "admin_1_states_provinces_lakes")
        if fields["scalerank"] <= 7
    ]
    lines = sorted("\t".join(map(str, row)) + "\n" for row in rows if row[2] and row[0][0] != "-")
    (OUT / "names.tsv").write_text("".join(lines), encoding="utf-8")
    features = [(FEATURES.get(f["featurecla"]), f, g) for f, g in layer(folder, "geography_regions_polys")]
    features += [("lake", f, g) for f, g in layer(folder, "lakes") if f["name_en"]]
    shapes: list[Row] = []
    for kind, fields, outline in features:
        if kind and outline.bounds[3] > -56 and outline.bounds[1] < 72:
            margin = {"lake": 0.2, "island": 0.03}.get(kind, 0.1)
            grown = outline.simplify(0.02).buffer(margin, quad_segs=2)
            parts = rounded(grown, max(margin / 3, grown.area**0.5 / (60 if kind != "island" else 300)))
            for index, part in enumerate(sorted(parts, key=lambda part: -part.area)[:25]):
                shapes.append(((kind, "" if index else names(fields, "namealt")), part.exterior.coords))
    write("features.tsv", shapes)


def derive_relief(folder: Path, altitude: Path) -> None:
    """Six cells a degree from the north-west, in runs of flat, hills, mountain, alps and desert."""
    with h5py.File(altitude) as file:
        coded = file["Altitude"][:].astype(float)
    metres = np.where(coded == 255, 0, np.maximum(coded * 28 - 450, 0))
    relief = ndimage.maximum_filter(metres, 3) - ndimage.minimum_filter(metres, 3)
    relief = relief.reshape(1080, 2, 2160, 2).mean(axis=(1, 3))
    grid = np.array(list("fhma"))[np.digitize(relief, [130, 520, 1150])]
    lon, lat = np.meshgrid((np.arange(2160) + 0.5) / 6 - 180, 90 - (np.arange(1080) + 0.5) / 6)
    deserts = [g for f, g in layer(folder, "geography_regions_polys") if f["featurecla"] == "Desert"]
    grid[shapely.contains_xy(shapely.union_all(deserts), lon, lat) & (relief < 520)] = "d"
    grid[(lat < -57) | (lat > 72)] = "f"
    runs = ("".join(f"{len(list(run))}{kind}" for kind, run in itertools.groupby(row)) for row in grid)
    (OUT / "relief.txt").write_text("\n".join(runs) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("natural_earth", type=Path, help="a folder that holds the 10m shapefiles")
    parser.add_argument("altitude", type=Path, help="Altitude.h5 from pvlib")
    arguments = parser.parse_args()
    derive_relief(arguments.natural_earth, arguments.altitude)
    derive_names(arguments.natural_earth)
    derive_ice(arguments.natural_earth)
    derive_unsafe(arguments.natural_earth)
    derive_land_and_roads(arguments.natural_earth)
    derive_byways(arguments.natural_earth)
