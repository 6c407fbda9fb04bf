"""Faults that a reader found in whole plans."""

import pytest

from tests.support.trips import request, run


async def planned(destination, days, start, preferences="", kind="romantic"):
    fields = {"destination": destination, "days": days, "startDate": start, "tripType": kind}
    return (await run(request(**fields, travelers=2, budget="luxury", preferences=preferences))).output


def words(plan):
    return " ".join(day.description for day in plan.itinerary)


async def test_no_border_is_crossed_for_an_interest():
    plan = await planned("Vermont", 3, "2031-10-01", "fall colors, cider")
    assert {stop.country for day in plan.itinerary for stop in day.stops} == {"US"}
    assert plan.wishes[0].status == "kept"


@pytest.mark.parametrize(("start", "held"), [("2031-11-09", True), ("2031-11-10", False)])
async def test_a_sunday_market_is_only_suggested_on_a_sunday(start, held):
    plan = await planned("Northern Thailand", 5, start, "start in Chiang Mai, markets")
    assert ("Sunday Walking Street" in plan.itinerary[0].description) == held


@pytest.mark.parametrize(("kind", "jumps"), [("romantic", False), ("adventure", True)])
async def test_only_the_adventurous_are_sent_on_a_bungee_jump(kind, jumps):
    plan = await planned("South Island", 12, "2031-02-22", "5 nights in Queenstown", kind)
    assert ("Bungy" in words(plan)) == jumps


async def test_the_last_night_can_be_where_the_trip_began():
    plan = await planned("Kyrgyzstan", 11, "2031-08-09", "last night in Bishkek", "adventure")
    assert plan.itinerary[-2].overnight_stop == "Bishkek"


async def test_a_wished_tour_of_a_whole_day_gets_a_day_without_driving():
    plan = await planned("Western Australia", 14, "2031-05-15", "We hope to swim with whale sharks.")
    assert [day.drive_minutes for day in plan.itinerary if "whale sharks" in day.description] == [0]


async def test_a_wish_that_is_kept_but_for_one_word_says_which():
    plan = await planned("Tuscany", 5, "2031-09-22", "We are after quiet hill towns.")
    assert plan.wishes[0].status == "not_kept"
    assert plan.wishes[0].why.endswith("But it cannot vouch for “quiet”.")


async def test_mayan_ruins_are_maya_ruins():
    plan = await planned("Yucatan", 7, "2031-02-13", "I really want to see some Mayan ruins.")
    assert [wish.status for wish in plan.wishes] == ["kept"]


async def test_wild_koalas_are_not_those_of_a_wildlife_park():
    plan = await planned("Melbourne to Adelaide", 4, "2031-04-02", "wild koalas, Great Ocean Road")
    assert plan.wishes[0].status == "kept" and "Mount Lofty" not in plan.wishes[0].why


@pytest.mark.parametrize(
    ("destination", "wish", "named"),
    [
        ("Kyushu", "must see Takachiho Gorge", "Takachiho"),
        ("Cappadocia", "We would love a balloon ride.", "balloon"),
    ],
)
async def test_a_wish_is_found_though_the_guide_words_it_otherwise(destination, wish, named):
    plan = await planned(destination, 6, "2031-05-12", wish)
    assert [wish.status for wish in plan.wishes] == ["kept"] and named in words(plan)


async def test_the_first_of_a_list_of_sights_is_not_the_start():
    wishes = "We love old stones. Mycenae, Olympia, Monemvasia. We get the car at Athens airport."
    plan = await planned("Peloponnese", 9, "2031-05-22", wishes)
    assert "Athens" in plan.itinerary[0].stops[0].name


async def test_a_day_does_not_lead_via_its_own_end():
    wishes = "from Dublin Airport and back, see Dingle, flight home at 3pm"
    plan = await planned("West of Ireland", 7, "2031-05-15", wishes)
    titles = [(day.overnight_stop, day.title.partition(", via ")[2]) for day in plan.itinerary]
    assert any(via for _, via in titles) and not any(bed in via for bed, via in titles)
