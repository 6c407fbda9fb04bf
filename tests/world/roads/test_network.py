import csv
import statistics
from pathlib import Path

import pytest
import shapely

from tripdemo.world import outlines, resolve
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import town_place
from tripdemo.world.atlas.land import Box, straight_km
from tripdemo.world.atlas.listed_roads import listed_roads
from tripdemo.world.atlas.mapped import roads
from tripdemo.world.roads.network import Network

US_LEGS = Path(__file__).parents[4] / "shared/reference/driving_legs_us.csv"


def network(ends, margin=250):
    south, west, north, east = Box.around([end.lat for end in ends], [end.lon for end in ends], margin)
    return Network(shapely.box(west, south, east, north), ends)


def between(text):
    return network([area_for(key).anchor for key in resolve(text).keys])


def speed(text):
    leg = between(text).leg(0, 1)
    return 60 * leg.km / leg.minutes


@pytest.mark.parametrize(
    ("text", "least_km"),
    [("Milwaukee to Grand Rapids", 380), ("Taranto to Crotone", 210), ("Zermatt to Breuil-Cervinia", 120)],
)
def test_a_leg_goes_round_lakes_gulfs_and_ridges(text, least_km):
    leg = between(text).leg(0, 1)
    assert leg.km > least_km
    assert not leg.ferry


@pytest.mark.parametrize(
    "text", ["Copenhagen to Malmö", "Miami to Key West", "Venice to Padua", "Inverness to Portree"]
)
def test_a_bridge_is_a_road(text):
    assert not between(text).leg(0, 1).ferry


def test_a_strait_takes_a_ferry():
    assert between("Reggio Calabria to Catania").leg(0, 1).ferry


def test_a_closed_border_is_not_crossed():
    assert between("Oujda to Tlemcen").reach(0).minutes[1] == float("inf")


def test_coast_mountain_and_short_legs_are_clearly_slower_than_the_motorway():
    assert speed("Paris to Lyon") > 90
    assert (
        max(map(speed, ["Sorrento to Amalfi", "Bolzano to Cortina d'Ampezzo", "Pienza to Montepulciano"]))
        < 55
    )


@pytest.mark.skipif(not US_LEGS.exists(), reason="the reference data is not here")
def test_long_legs_are_close_to_measured_ones():
    errors = []
    for row in list(csv.DictReader(US_LEGS.read_text(encoding="utf-8").splitlines()))[::6]:
        lat, lon = ([float(row[f"{end}_{axis}"]) for end in ("from", "to")] for axis in ("lat", "lon"))
        leg = network([town_place(town) for town in gazetteer().nearest(lat, lon)]).leg(0, 1)
        errors.append((abs(leg.km / float(row["km"]) - 1), abs(leg.minutes / float(row["minutes"]) - 1)))
    distance, time = map(statistics.median, zip(*errors, strict=True))
    assert distance < 0.08
    assert time < 0.12


def test_outlines_show_land_water_borders_roads_and_towns_inside_the_box():
    drawn = outlines(43.5, 7, 46.5, 11.5)
    land = shapely.union_all([shapely.make_valid(shapely.Polygon(ring)) for ring in drawn.land])
    assert land.contains(shapely.Point(9.19, 45.46))
    assert not land.contains(shapely.Point(9, 43.9))
    assert any(shapely.Polygon(ring).contains(shapely.Point(10.63, 45.55)) for ring in drawn.lakes)
    assert drawn.borders
    assert drawn.roads
    assert drawn.towns[0][0] == "Milan"
    lines = [*drawn.land, *drawn.lakes, *drawn.borders, *drawn.roads]
    assert all(7 <= lon <= 11.5 and 43.5 <= lat <= 46.5 for line in lines for lon, lat in line)


def test_open_sea_has_no_outlines_and_an_inverted_box_is_refused():
    assert not any(outlines(-40, -140, -38, -138))
    with pytest.raises(ValueError, match="south must be below"):
        outlines(46, 7, 44, 11)


def test_no_stretch_of_road_is_shorter_than_the_straight_line():
    world = roads()
    start, end, km, _, afloat, *_ = world.edges
    crow = straight_km(world.lat[start], world.lon[start], world.lat[end], world.lon[end])
    assert (km >= crow)[afloat == 0].all()


@pytest.mark.parametrize(
    ("text", "km"),
    [
        ("El Calafate to Torres del Paine", 260),
        ("El Calafate to El Chaltén", 215),
        ("Cong to Oughterard", 41),
        ("Ouray to Telluride", 80),
        ("Bryce Canyon to Capitol Reef", 190),
        ("Oukaimeden to Imlil", 45),
    ],
)
def test_a_leg_in_hard_country_is_near_its_real_length(text, km):
    assert between(text).leg(0, 1).km == pytest.approx(km, rel=0.15)


def test_no_lane_crosses_an_ice_cap():
    assert between("Höfn to Mývatn").leg(0, 1).km > 350


def test_a_leg_that_rests_on_a_long_presumed_lane_is_marked():
    assert between("Ouzoud Falls to Dades Gorge").leg(0, 1).uncertain
    assert not between("Paris to Lyon").leg(0, 1).uncertain


def test_a_leg_names_its_countries():
    leg = between("Odense to Malmö").leg(0, 1)
    assert [code for code, _, _ in leg.countries] == ["DK", "SE"]
    assert sum(km for _, km, _ in leg.countries) == pytest.approx(leg.km, abs=1)


def test_every_listed_road_is_about_as_long_as_its_course_and_can_be_driven_in_its_time():
    for road in listed_roads():
        assert 0.9 < road.km / road.steps().sum() < 3, road.name
        assert 20 < 60 * road.km / road.minutes < 100, road.name
