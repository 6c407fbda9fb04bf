import pytest

from tests.support.routes import route, said, seasonal_roads_taken


def taken(planned):
    return {road.name for road in seasonal_roads_taken(planned.days)}


@pytest.mark.parametrize(
    ("name", "road", "winter_km"),
    [
        ("Mammoth Lakes to Yosemite", "Tioga Pass", 450),
        ("Estes Park to Granby, Colorado", "Trail Ridge Road", 170),
        ("Bormio to Prato allo Stelvio", "Stelvio Pass", 100),
        ("Åndalsnes to Geiranger", "Trollstigen", 125),
        ("Kranjska Gora to Bovec", "Vršič Pass", 55),
    ],
)
def test_a_pass_is_taken_in_summer_and_gone_round_in_winter(name, road, winter_km):
    brief = {"max_drive_minutes": 600, "max_day_hours": 1}  # no time for detours
    summer, winter = route(name, 1, month=8, **brief), route(name, 1, month=1, **brief)
    assert road in taken(summer) - taken(winter)
    assert road in summer.days[0].legs[0].seasonal_roads
    assert summer.km < winter_km < winter.km
    assert said(winter, f"{road} is usually closed in January")


@pytest.mark.parametrize("name", ["Swiss Alps", "French Alps", "Norwegian Fjords", "Yellowstone", "Colorado"])
def test_a_winter_tour_takes_no_closed_road(name):
    assert all(2 in road.open for road in seasonal_roads_taken(route(name, 8, month=2).days))


def test_an_open_pass_can_be_avoided_by_name():
    assert "Furka Pass" in taken(route("Andermatt to Brig", 1, month=8))
    assert "Furka Pass" not in taken(route("Andermatt to Brig", 1, month=8, avoid_roads=("Furka Pass",)))


def test_a_trip_to_a_snowed_in_place_ends_at_the_nearest_town_and_says_so():
    planned = route("Billings to Old Faithful", 2, month=1)
    assert planned.days[-1].overnight == "West Yellowstone"
    assert said(planned, "Old Faithful itself is out of reach")


def test_dark_days_are_shorter_and_go_less_far():
    summer, winter = route("Iceland", 7, month=7), route("Iceland", 7, month=1)
    assert winter.km < 0.8 * summer.km
    assert max(day.minutes / 60 + sum(stop.hours for stop in day.stops) for day in winter.days) <= 7.1
