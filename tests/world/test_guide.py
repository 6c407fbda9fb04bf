import numpy as np
import pytest

from tripdemo.world import RouteBrief, plan_route, resolve
from tripdemo.world.atlas.gazetteer import countries, gazetteer
from tripdemo.world.atlas.guide import guide, highlight_rows, known_places, read_highlight, read_regions
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.mapped import roads
from tripdemo.world.files import DATA, read_rows
from tripdemo.world.names.lookup import readings
from tripdemo.world.roads.network import pieces_of

FILES = sorted((DATA / "guide").glob("*.toml"))
REGIONS = [region for path in FILES for region in read_regions(path)]


def test_the_guide_covers_every_inhabited_continent():
    assert len(guide()) == len(REGIONS) >= 150
    assert {countries()[r.country].continent for r in REGIONS} == {"AF", "AS", "EU", "NA", "OC", "SA"}
    assert [r.name for r in REGIONS if len(r.stops) < 10] == []
    assert all(path.read_text(encoding="utf-8").startswith("# Model-written.") for path in FILES)


def test_each_stop_is_a_town_of_the_gazetteer_or_a_sight_near_one():
    towns, wrong = gazetteer(), []
    for region in REGIONS:
        for stop in region.stops:
            nearest = towns.nearest(*stop.at)[0]
            empty = straight_km(*stop.at, towns.lat[nearest], towns.lon[nearest]) > 45
            km = 10 if stop.near is None else 150 if empty or region.terrain in ("desert", "gravel") else 60
            town = towns.find(stop.near or stop.name, *stop.at, km=km)
            if town is None or (
                stop.near is None and towns.country[town] != (stop.country or region.country)
            ):
                wrong.append(f"{region.name}: {stop.name}")
    assert wrong == []


def test_each_region_starts_in_a_town_and_stays_on_its_land_mass():
    wrong = []
    for region, places in guide().values():
        start = [place.name for place in places if not place.sight].count(region.pickup)
        masses = roads().mass(pieces_of(places))
        if start != 1 or len(set(masses)) != 1 or not any(stop.rank == 1 for stop in region.stops):
            wrong.append(region.name)
    assert wrong == []


def test_each_region_is_found_by_its_name_and_country():
    lost = [
        region.name for region in REGIONS if not any(area.region == region for area in readings(region.name))
    ]
    assert lost == []


def test_each_highlight_is_borne_out_by_the_gazetteer():
    assert [row for row in highlight_rows() if read_highlight(*row) is None] == []
    # One without tags is a roadhouse, listed only because there is no town to sleep in.
    towns, sights = gazetteer(), [place for place in known_places() if place.sight and place.tags]
    rows = [place.town for place in sights]
    away = straight_km(*np.array([(p.lat, p.lon) for p in sights]).T, towns.lat[rows], towns.lon[rows])
    assert [place.name for place, km in zip(sights, away, strict=True) if km > 150] == []
    assert [place.name for place in sights if towns.country[place.town] != place.country] == []


def test_what_to_do_at_a_highlight_is_one_short_sentence_of_its_own():
    notes = [place.note for place in known_places() if place.note and not place.region]
    assert len(set(notes)) == len(notes) > 1900
    assert [note for note in notes if not 7 <= len(note.split()) <= 18] == []
    assert [note for note in notes if not note[0].isupper() or note.find(".") != len(note) - 1] == []


def test_a_plan_says_what_to_do_at_a_highlight():
    route = plan_route(resolve("Heidelberg"), RouteBrief(days=3))
    stops = [stop for day in route.days for stop in day.stops if stop.name == "Heidelberg"]
    assert any("castle" in stop.note and stop.hours > 0 for stop in stops)


def test_a_highlight_needs_no_sentence():
    place = read_highlight("DE", "Heidelberg:h")
    assert (place.tags, place.note) == (("history",), "")


def test_each_informal_area_has_somewhere_to_go():
    names = [name for names, _ in read_rows(DATA / "areas.tsv") for name in names.split("|")]
    assert [name for name in names if not readings(name)] == []


def test_an_invented_highlight_is_not_borne_out():
    assert read_highlight("IT", "San Fittizio:h") is None
    assert read_highlight("FR", "Siena:h") is None


@pytest.mark.parametrize("text", ["[[region]\n", "[[region]]\nname = 'Nowhere'\n", "name = 'x'\n"])
def test_a_broken_file_is_named_in_the_error(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    with pytest.raises(ValueError, match=r"mine\.toml is not a valid guide file"):
        read_regions(tmp_path / "mine.toml")
