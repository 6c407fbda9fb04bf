import re

import pytest
import shapely

from tests.support.plans import day_through
from tripdemo.workflows.trip.exports.chart import WORLD, chart_of, km_a_unit, pins_of, project

GENOA, CAMOGLI, PISA = ("Genoa", 44.405, 8.944), ("Camogli", 44.349, 9.155), ("Pisa", 43.72, 10.4)


def covers(path, point):
    rings = (re.findall(r"(-?\d+),(-?\d+)", ring) for ring in path.split("Z")[:-1])
    return any(shapely.contains_xy(shapely.Polygon([(int(x), int(y)) for x, y in r]), *point) for r in rings)


def test_the_plane_is_that_of_street_tiles():
    x, y = project(13.3777, 52.5163)  # the Brandenburg Gate, on tile 10/550/335
    assert (int((0.5 + x / WORLD) * 2**10), int((0.5 - y / WORLD) * 2**10)) == (550, 335)


def test_a_place_keeps_its_number_when_the_route_comes_back():
    days = [
        day_through(GENOA, CAMOGLI),
        day_through(CAMOGLI, day=2),
        day_through(CAMOGLI, PISA, GENOA, day=3),
    ]
    assert [(pin.number, pin.stop.name, pin.days, pin.nights) for pin in pins_of(days).values()] == [
        (1, "Genoa", [1, 3], 0),
        (2, "Camogli", [1, 2, 3], 2),
        (3, "Pisa", [3], 0),
    ]


def test_land_sea_lakes_and_borders_lie_where_they_are():
    ground = chart_of([day_through(GENOA, ("Bern", 46.95, 7.45))]).ground
    assert covers(ground.land, project(9.19, 45.46))  # Milan
    assert not covers(ground.land, project(8.9, 44.1))  # the Gulf of Genoa
    assert covers(ground.lakes, project(6.6, 46.45))  # Lake Geneva
    assert ground.borders


@pytest.mark.parametrize("step", [1, -1])
def test_a_route_across_the_date_line_stays_in_one_piece_with_land_on_both_sides(step):
    places = [("Labasa", -16.5, 179.4), ("Taveuni", -16.8, -179.93)][::step]
    chart = chart_of([day_through(*places)])
    assert 50 < chart.frame.size[0] * km_a_unit(chart.frame.top) < 100
    assert all(covers(chart.ground.land, pin.at) for pin in chart.pins)


def test_a_trip_in_one_town_still_has_its_surroundings():
    chart = chart_of([day_through(GENOA)])
    assert chart.frame.size[0] * km_a_unit(chart.frame.centre[1]) == pytest.approx(24)
    assert chart.ground.land
