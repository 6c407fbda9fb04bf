from collections import Counter
from itertools import pairwise

import pytest

from tripdemo.world.atlas.drives import drive_named, drives
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import landmarks, landmarks_named
from tripdemo.world.atlas.seasons import roads_on, seasonal_roads
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.files import DATA


def km_to_a_town(lat, lon, country=None):
    towns = gazetteer()
    town = towns.nearest_in(country, lat, lon) if country else towns.nearest(lat, lon)[0]
    return straight_km(lat, lon, towns.lat[town], towns.lon[town])


def test_the_tables_say_that_a_model_wrote_them():
    tables = [DATA / name for name in ("drives.toml", "seasons.toml")]
    for path in [*tables, *(DATA / "landmarks").iterdir(), *(DATA / "things").iterdir()]:
        assert path.read_text(encoding="utf-8").startswith("# Model-written.")


def test_each_drive_starts_in_its_country_and_passes_real_places():
    assert len(drives()) >= 100
    for drive in drives():
        assert drive.places[0].country == drive.country, drive.name
        assert sum(point.essential for point in drive.waypoints) >= 2, drive.name
        for point, place in zip(drive.waypoints, drive.places, strict=True):
            assert straight_km(point.lat, point.lon, place.lat, place.lon) < 45, point
            assert place.rank < 4 or not place.sight or km_to_a_town(point.lat, point.lon) < 100, point


def test_no_waypoint_lies_off_the_line_of_its_drive():
    """A namesake in the wrong place shows as one hop far longer than the drive's others."""
    for drive in drives():
        hops = [straight_km(a.lat, a.lon, b.lat, b.lon) for a, b in pairwise(drive.waypoints)]
        assert max(hops) < max(120, 3 * sum(hops) / len(hops)), drive.name
        assert sum(hops) / drive.days < 330, drive.name


def test_a_name_belongs_to_one_drive():
    names = Counter(key for drive in drives() for key in set(map(fold, (drive.name, *drive.aliases))))
    assert [name for name, count in names.items() if count > 1] == []
    assert drive_named("the romantische strasse").name == "Romantic Road"
    assert drive_named("nc 500").loop
    assert drive_named("Route 67") is None


def test_each_landmark_has_a_stop_within_it_that_says_what_to_do():
    assert len(landmarks()) >= 800
    assert [mark.name for mark in landmarks() if not mark.holds(mark.place.lat, mark.place.lon)] == []
    assert [mark.name for mark in landmarks() if not mark.place.note or not mark.bed.beds] == []


def test_each_landmark_lies_in_its_country():
    assert [mark.name for mark in landmarks() if km_to_a_town(mark.lat, mark.lon, mark.country) > 150] == []


@pytest.mark.parametrize(
    ("name", "inside", "outside"),
    [
        ("lago di como", (46.01, 9.28), (46.01, 8.96)),  # Varenna, Lugano
        ("Douro Valley", (41.19, -7.55), (41.15, -8.61)),  # Pinhão, Porto
        ("Lake Maggiore", (45.88, 8.54), (45.80, 8.41)),  # Stresa, Orta
    ],
)
def test_a_landmark_is_smaller_than_its_region(name, inside, outside):
    [landmark] = landmarks_named(name)
    assert landmark.holds(*inside)
    assert not landmark.holds(*outside)


def test_a_seasonal_road_is_shut_in_its_winter_and_found_on_a_line_across_it():
    for road in seasonal_roads():
        assert 0 < len(road.open) < 12
        assert road in roads_on([(road.lon - 0.3, road.lat), (road.lon + 0.3, road.lat)])
        assert road.lat < 0 or 1 not in road.open
    assert roads_on([(8.55, 47.37), (7.45, 46.95)]) == []  # Zurich to Bern
