"""Optional places, order, weekdays, directions and one night of a kind, checked in the plan itself."""

import pytest
import shapely

from tests.support.trips import plan


def visits(made):
    return [(day, stop.name) for day in made.itinerary for stop in day.stops if stop.visit]


@pytest.mark.parametrize("way", ["clockwise", "anticlockwise"])
async def test_a_loop_runs_the_way_that_was_asked(way):
    made = await plan(destination="Northern Thailand", days=6, preferences=f"from Chiang Mai and back, {way}")
    ring = shapely.LinearRing([(stop.lon, stop.lat) for day in made.itinerary for stop in day.stops])
    assert ring.is_ccw == (way == "anticlockwise")
    assert {wish.status for wish in made.wishes} == {"kept"}


@pytest.mark.parametrize(("first", "second"), [("Siena", "Lucca"), ("Lucca", "Siena")])
async def test_one_place_comes_before_another(first, second):
    names = [name for _, name in visits(await plan(days=5, preferences=f"{first} before {second}"))]
    assert names.index(first) < names.index(second)


@pytest.mark.parametrize("weekday", ["Tuesday", "Thursday", "Sunday"])
async def test_a_weekday_is_ticked_only_if_it_is_kept(weekday):
    made = await plan(days=5, preferences=f"Siena on {weekday}")  # Monday to Friday
    there = {f"{day.date:%A}" for day, name in visits(made) if name == "Siena"}
    ticked = {wish.understood_as for wish in made.wishes if wish.status == "kept"}
    assert (weekday in there) == (f"Siena on {weekday}" in ticked) == (weekday != "Sunday")


async def test_a_first_night_is_not_a_start():
    made = await plan(destination="Seattle to San Francisco", days=6, preferences="first night in Portland")
    assert (made.itinerary[0].stops[0].name, made.itinerary[0].overnight_stop) == ("Seattle", "Portland")


async def test_what_is_required_comes_before_a_maybe():
    made = await plan(
        destination="Italy", days=3, start="Milan", finish="Milan", mustSee="Venice", maybeSee="Florence"
    )
    assert {name for _, name in visits(made)} & {"Venice", "Florence"} == {"Venice"}


async def test_one_night_in_the_desert_leaves_the_other_beds_alone():
    made = await plan(destination="Oman", days=8, preferences="We'd love a night in a desert camp.")
    assert "campsite" not in made.budget.lodging
    assert any("Wahiba" in day.overnight_stop for day in made.itinerary)


async def test_a_business_trip_has_one_base_only_if_asked():
    fields = {"destination": "Germany", "days": 5, "tripType": "business", "mustSee": "Hamburg, Munich"}
    assert {"Hamburg", "Munich"} <= {name for _, name in visits(await plan(**fields))}
    based = await plan(tripType="business", days=4, preferences="one base")
    assert len({day.overnight_stop for day in based.itinerary[:-1]}) == 1
