"""The wishes that are fields, and the corrections that change them."""

import pytest
from pydantic import ValidationError

from tests.support.trips import plan, request
from tripdemo.trip import follow_up
from tripdemo.workflows.trip.wishes.corrections import reading_of, rows_of
from tripdemo.workflows.trip.wishes.reader import read_wishes

FIELDS = {
    "start": "Porto", "finish": "Faro", "mustSee": ["Évora"], "maybeSee": ["Tomar"], "skip": ["Coimbra"],
    "nights": {"Lisbon": 2}, "ownCar": True, "maxDrivingHours": 4,
}  # fmt: skip
NOTES = (
    "start in Porto, finish in Faro, see Évora, maybe Tomar, skip Coimbra, 2 nights in Lisbon, own car, "
    "4 hours a day"
)


def reading(**fields):
    return reading_of(read_wishes(request(destination="Portugal", days=8, **fields))).model_dump(mode="json")


def test_fields_and_notes_are_one_vocabulary():
    assert reading(**FIELDS) == reading(preferences=NOTES) == FIELDS


def test_the_plan_keeps_every_field_over_rest(app):
    made = app.plan(destination="Portugal", days=8, **FIELDS).json()
    days = made["itinerary"]
    stops = [stop["name"] for day in days for stop in day["stops"]]
    assert (stops[0], stops[-1], made["costs"]["rental"]) == ("Porto", "Faro", 0)
    assert {"Évora", "Tomar"} <= set(stops) and "Coimbra" not in stops
    assert [day["overnightStop"] for day in days].count("Lisbon") == 2
    assert max(day["driveMinutes"] for day in days) <= 240
    assert (made["reading"], made["readFrom"], made["questions"]) == (FIELDS, [], [])


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("start in Lisbon", "start", "Porto"),
        ("a round trip", "finish", "Faro"),
        ("skip Tomar", "mustSee", ["Tomar"]),
        ("see Tomar", "maybeSee", ["Tomar"]),
        ("2 nights in Lisboa", "skip", ["Lisbon"]),
        ("3 nights in Lisbon", "nights", {"Lisbon": 1}),
        ("own car", "ownCar", False),
        ("200 km a day", "maxDrivingHours", 5),
    ],
)
def test_a_field_wins_over_the_text(text, field, value):
    wishes = read_wishes(request(destination="Portugal", preferences=text, **{field: value}))
    assert [bool(wish.replaced_by) for wish in wishes.items if wish.said == text] == [True]
    assert reading(preferences=text, **{field: value}) == reading(**{field: value})


async def test_the_words_that_gave_way_get_no_tick():
    made = await plan(preferences="skip Siena", mustSee="Siena")
    assert {(wish.said, wish.status) for wish in made.wishes} == {
        ("skip Siena", "not_kept"),
        ("see Siena", "kept"),
    }


@pytest.mark.parametrize(
    ("field", "typed", "clean"),
    [
        ("mustSee", " Siena ,Lucca, ", ["Siena", "Lucca"]),
        ("skip", "Portland, Maine; Salem", ["Portland, Maine", "Salem"]),
        ("nights", "Siena=2, three nights in Lucca, Pisa 1n", {"Siena": 2, "Lucca": 3, "Pisa": 1}),
        ("maxDrivingHours", "3,5 h", 3.5),
        ("ownCar", "Yes", True),
        ("start", " ", None),
    ],
)
def test_a_field_as_people_type_it(field, typed, clean):
    assert request(**{field: typed}) == request(**{field: clean})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"nights": "Siena"}, "not a place and a number"),
        ({"nights": "Siena 2, Siena 3"}, "once"),
        ({"mustSee": "Pisa", "skip": "pisa"}, "also among the places to see"),
        ({"skip": [f"Town {n}" for n in range(31)]}, "the limit is 30"),
        ({"maxDrivingHours": 13}, "12"),
        ({"preferences": "wine " * 500}, "the limit is 2,000"),
    ],
)
def test_a_mistake_in_a_field_is_named(fields, cause):
    with pytest.raises(ValidationError, match=cause):
        request(**fields)


def test_every_correction_changes_its_own_row():
    fields = {"destination": "Portugal", "days": 8, "preferences": NOTES}
    asked = request(**fields)
    rows = rows_of(asked, read_wishes(asked))
    assert [row.field for row in rows] == list(FIELDS)
    assert all(row.said in NOTES and row.choices for row in rows)
    for row in rows:
        for choice in row.choices:
            corrected = reading(preferences=NOTES, **choice.fields)
            changed = {field for field in FIELDS if corrected[field] != FIELDS[field]}
            assert changed == {row.field, *choice.fields}, choice


def test_a_later_line_wins_over_a_field():
    changed = follow_up(request(skip="Pisa, Lucca", maxDrivingHours=2), "see Pisa, 4 hours a day")
    now = reading_of(read_wishes(changed))
    assert (now.must_see, now.skip, now.max_driving_hours) == (("Pisa",), ("Lucca",), 4)
