import re

import pytest

from tests.support.routes import route, visited
from tests.support.trips import plan, request, run
from tripdemo.world import Thing
from tripdemo.world.atlas.guide import known_places
from tripdemo.world.atlas.landmarks import landmarks
from tripdemo.world.atlas.things import doable, things_at
from tripdemo.world.files import read_toml


def place(name):
    return next(place for place in known_places() if place.name == name)


def test_every_place_of_the_guide_has_things_to_do_and_a_famous_one_several():
    assert [spot.name for spot in known_places() if not things_at(spot)] == []
    assert [
        spot.name for spot in known_places() if spot.rank == 1 and spot.beds and len(things_at(spot)) < 3
    ] == []


def test_nothing_that_is_called_easy_says_to_climb():
    hard = re.compile(r"^(?:Climb|Hike|Trek|Scramble|Kayak|Cycle)\b")
    assert [
        t.text for spot in known_places() for t in doable(spot, None, "step_free") if hard.match(t.text)
    ] == []


@pytest.mark.parametrize(
    ("name", "words", "open_in", "shut_in"),
    [
        ("Banff", "Minnewanka", 8, 2),
        ("Lauterbrunnen", "Trümmelbach", 6, 1),
        ("Jökulsárlón", "ice cave", 1, 7),
        ("Hermanus", "whale watching", 9, 2),
        ("Furano", "lavender", 7, 10),
    ],
)
def test_a_thing_has_its_months(name, words, open_in, shut_in):
    assert words in str(doable(place(name), open_in))
    assert words not in str(doable(place(name), shut_in))
    assert doable(place(name), shut_in)


@pytest.mark.parametrize(
    ("destination", "name", "closes"),
    [
        ("Canadian Rockies", "Moraine Lake", True),
        ("Norway", "Vøringsfossen", True),
        ("Bavaria", "Eagle's Nest", True),
        ("Italian Lakes", "Lake Orta", False),
    ],
)
async def test_a_season_closes_a_place(destination, name, closes):
    for month, kept in ((2, not closes), (8, True)):
        asked = request(destination=destination, days=6, startDate=f"2031-{month:02}-10", mustSee=name)
        (wish,) = (await run(asked, at_limit="best")).output.wishes
        assert (wish.status == "kept", "closed in February" in wish.why) == (kept, not kept)


def test_each_closure_is_of_a_landmark():
    assert set(read_toml("closures.toml")) <= {landmark.name for landmark in landmarks()}


def test_a_sight_that_is_known_for_a_hike_is_left_out_without_one():
    assert "Path of the Gods" not in visited(route("Amalfi Coast", 10, month=5, effort="step_free"))


@pytest.mark.parametrize("destination", ["Iceland", "Canadian Rockies"])
async def test_hot_springs_are_found(destination):
    made = await plan(
        destination=destination, days=6, startDate="2031-02-10", preferences="hot springs", budget="luxury"
    )
    assert [wish.status for wish in made.wishes] == ["kept"]


async def test_what_the_guide_lacks_is_not_said_to_be_missing_from_the_world():
    (wish,) = (await plan(preferences="penguins")).wishes
    assert (wish.status, wish.why.startswith("The guide does not know")) == ("not_kept", True)


def test_a_presumed_mountain_road_is_uncertain():
    legs = route("Kutaisi to Mestia", 1, month=9, max_drive_minutes=500).days[0].legs
    assert [leg.uncertain for leg in legs] == [True]


@pytest.mark.parametrize(
    ("text", "weekdays"),
    [
        ("Browse the Sunday market", [6]),
        ("Shop at the Tuesday and Saturday market", [1, 5]),
        ("Ride the weekend steam train", [5, 6]),
        ("Take the ferry to Friday Harbor", list(range(7))),
    ],
)
def test_what_names_a_weekday_is_on_that_day_alone(text, weekdays):
    fields = {"kinds": (), "months": (), "hours": 1, "effort": "easy", "suits": "all", "time": "any"}
    assert list(filter(Thing(text=text, **fields).is_on, range(7))) == weekdays
