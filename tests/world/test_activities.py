import pytest

from tripdemo.world import Stop
from tripdemo.world.atlas.activities import activities, sentence_of
from tripdemo.world.atlas.guide import known_places
from tripdemo.world.stops.sights import suited


def place(name):
    return next(place for place in known_places() if place.name == name)


def possible(spot, month, effort="any"):
    return sentence_of([thing for thing in activities(spot) if thing.suits(month, effort)])


def test_the_activities_of_a_place_add_up_to_its_sentence():
    for spot in known_places()[::7]:
        assert sentence_of([thing for thing in activities(spot) if not thing.spare]) == spot.note


@pytest.mark.parametrize(
    ("name", "words", "open_in", "shut_in"),
    [
        ("Banff", "cruise", 7, 1),
        ("Lake Louise", "teahouse", 8, 1),
        ("Lake Louise", "Moraine Lake", 8, 4),
        ("Lauterbrunnen", "Trümmelbach", 6, 1),
        ("Skógafoss", "behind Seljalandsfoss", 7, 1),
        ("Collioure", "Swim", 8, 1),
        ("Mar del Plata", "wim", 1, 7),
        ("Hermanus", "whales", 9, 2),
        ("Furano", "lavender", 7, 10),
    ],
)
def test_an_activity_has_its_months(name, words, open_in, shut_in):
    assert words in possible(place(name), open_in)
    assert words not in possible(place(name), shut_in)
    assert possible(place(name), shut_in)


def test_the_tropics_swim_and_the_fjords_sail_all_year():
    assert "swim" in possible(place("Bridgetown"), 1)
    assert "ruise" in possible(place("Milford Sound"), 7)


@pytest.mark.parametrize("name", ["Amalfi", "Positano", "Kotor", "Yosemite", "Reine"])
def test_nothing_step_free_climbs(name):
    text = possible(place(name), 7, "step_free").lower()
    assert text
    assert not any(word in text for word in ("climb", "steps", "hike", "descend"))


def test_a_sight_that_only_a_hike_reaches_gets_no_hours_without_one():
    path = place("Path of the Gods")
    assert suited(path, 5, "any").hours == path.hours
    assert suited(path, 5, "gentle").hours == 0
    assert suited(place("Amalfi"), 5, "step_free").hours > 0


@pytest.mark.parametrize(
    ("note", "by_day"),
    [
        ("See the stacks at sunset.", "see the stacks"),
        ("Watch the sunset from the pier.", None),
        ("Watch little penguins come ashore at dusk.", None),
    ],
)
def test_a_time_of_day_is_dropped_unless_it_is_the_point(note, by_day):
    thing = activities(Stop(name="Here", lat=-38.6, lon=143.1, country="AU", note=note))[0]
    assert thing.at(["evening"]) == thing
    assert getattr(thing.at(["morning"]), "text", None) == by_day
