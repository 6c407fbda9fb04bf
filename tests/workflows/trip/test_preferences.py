import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trips import plan, request
from tripdemo.workflows.trip.party import party_of
from tripdemo.world.prices.fleet import find_car

SHORT = "at most 2 h 30 min of driving a day"
READINGS = {
    "beaches and wine": ["beaches", "wine"],
    "We love museums but hate beaches": ["art and museums", "avoid beaches"],
    "museums are not our thing": ["avoid art and museums"],
    "wine instead of museums": ["wine", "avoid art and museums"],
    "no museums just beaches": ["avoid art and museums", "beaches"],
    "no beaches, lakes or nightlife": ["avoid beaches", "avoid lakes", "avoid nightlife"],
    "no hiking, wine": ["avoid hiking", "wine"],
    "skip florence, pisa and lucca, beaches": ["skip Florence", "skip Pisa", "skip Lucca", "beaches"],
    "We don't want to go to Florence": ["skip Florence"],
    "leave Pisa out": ["skip Pisa"],
    "don't miss Pisa": ["see Pisa"],
    "We have never been to Pisa": ["see Pisa"],
    "must see Lake Como": ["see Lake Como"],
    "I want to see St. Ives": ["see St. Ives"],
    "Starting from Nice, nice beaches": ["start in Nice", "beaches"],
    "skip Florence; must see florence": ["see Florence"],
    "NO SUV, ELECTRIC": ["no SUV", "an electric car"],
    "no SUV and automatic": ["no SUV", "an automatic"],
    "avoid SUVs and vans": ["no SUV", "no van or people carrier"],
    "Neither SUV nor diesel": ["no SUV", "no diesel"],
    "anything but a diesel": ["no diesel"],
    "I can’t drive manual": ["no manual"],
    "electric or hybrid": ["an electric car or hybrid"],
    "electric; actually diesel": ["a diesel"],
    "automatic; don't mind a manual": [],
    "we'd like a small automatic car": ["a small car", "an automatic"],
    "two kids aged 4 and 7, and a dog": ["2 children in the party", "room for a dog"],
    "a baby and a toddler": ["2 children in the party"],
    "diesel? no thanks": ["no diesel"],
    "kids 4 and 7, 2 hours a day": ["2 children in the party", "at most 2 h of driving a day"],
    "from Bologna": ["start in Bologna"],
    "kids (5 and 9)": ["2 children in the party"],
    "my son is 6 and my daughter is 9": ["2 children in the party"],
    "two kids; my son loves castles": ["2 children in the party", "history"],
    "leaving the dog at home": ["without a dog"],
    "been to Florence already": ["skip Florence"],
    "Pisa must be seen": ["see Pisa"],
    "stay in Siena the whole time": ["start in Siena", "one base"],
    "ski gear": ["room for ski gear"],
    "no more than 2.5h of driving per day": [SHORT],
    "two and a half hours a day": [SHORT],
    "We don't want to drive more than three hours a day": ["at most 3 h of driving a day"],
    "keep drives under 90 minutes": ["at most 1 h 30 min of driving a day"],
    "up to 9 hours of driving": ["at most 6 h of driving a day"],
    "no long drives": [SHORT],
    "less driving, more beaches": [SHORT, "beaches"],
    "max 2 hours a day; no limit on driving": [],
    "stay in one place": ["one base"],
}


def heard(text):
    return party_of(request(preferences=text, tripType="roadtrip")).heard()


@pytest.mark.parametrize("text", READINGS)
def test_ordinary_phrasing_is_understood(text):
    assert (list(heard(text).understood), heard(text).not_understood) == (READINGS[text], ())


@pytest.mark.parametrize(
    ("text", "understood", "not_understood"),
    [
        ("wine, a hotel with a pool", ("wine",), ("a hotel with a pool",)),
        ("vegetarian food", ("food",), ("vegetarian",)),
        ("avoid motorways and tolls", (), ("avoid motorways and tolls",)),
        ("we live in Munich, love castles", ("history",), ("we live in Munich",)),
        ("start in Lucca, end in Pisa", ("start in Lucca",), ("end in Pisa",)),
        ("no driving at night", (), ("no driving at night",)),
        ("no rush; avoid rain", (), ("no rush", "avoid rain")),
        ("we like Roman history", ("history",), ("Roman",)),
    ],
)
def test_what_was_not_understood_is_given_back(text, understood, not_understood):
    assert (heard(text).understood, heard(text).not_understood) == (understood, not_understood)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(" ".join(READINGS).split()) | st.text(max_size=4), max_size=12))
def test_any_text_leaves_a_car_and_a_brief(words):
    party = party_of(request(preferences=" ".join(words)))
    assert party.cars
    assert 0 < party.brief().max_drive_minutes <= 240


async def test_the_plan_keeps_the_wishes():
    made = await plan(
        days=6, preferences="skip Siena, must see Volterra, automatic, no SUV, max 2 hours a day"
    )
    names = {stop.name for day in made.itinerary for stop in day.stops}
    assert "Volterra" in names
    assert "Siena" not in names
    assert max(day.drive_minutes for day in made.itinerary) <= 120
    assert made.vehicle.automatic
    assert find_car(made.vehicle.model).body != "suv"


async def test_a_name_that_is_no_place_is_not_called_understood():
    made = await plan(preferences="must see Qwxzland")
    assert (made.preferences.understood, made.preferences.not_understood) == ((), ("Qwxzland",))


@pytest.mark.parametrize(
    ("travelers", "wish", "count"),
    [(9, "electric", 1), (10, "", 2), (8, "no van", 2), (7, "", 1), (6, "convertible", 2)],
)
async def test_a_second_vehicle_comes_only_where_it_is_needed(travelers, wish, count):
    made = await plan(travelers=travelers, preferences=wish)
    assert made.vehicle.count == count
    assert (made.vehicle.fuel == "electric") >= (wish == "electric")


@pytest.mark.parametrize(
    ("fields", "wish"),
    [({"preferences": "convertible", "travelers": 10}, "a convertible"),
     ({"preferences": "a luxury car", "budget": "economy"}, "a luxury car"),
     ({"preferences": "manual; electric"}, "a manual")],
)  # fmt: skip
async def test_a_wish_that_the_fleet_cannot_meet_is_a_warning(fields, wish):
    assert any(f"You asked for {wish}, but" in warning for warning in (await plan(**fields)).warnings)
