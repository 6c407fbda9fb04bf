import pytest

from tests.support.trips import plan, request
from tripdemo.errors import UnknownDestination
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.wording import in_words


@pytest.mark.parametrize(
    ("text", "reading", "wishes"),
    [
        ("Iceland in a camper", "Iceland", "a camper"),
        ("Portugal, 2 nights in Porto", "Portugal", "2 nights in Porto"),
        ("Spain but not Madrid", "Spain", "skip Madrid"),
        ("Route 66 with kids", "Route 66", "children in the party"),
        ("Italy (fly into Rome, out of Milan)", "Italy", "start in Rome; finish in Milan"),
        (
            "Start in Munich, finish in Vienna",
            "Munich, Germany to Vienna",
            "start in Munich; finish in Vienna",
        ),
    ],
)
def test_the_destination_may_hold_wishes(text, reading, wishes):
    asked = request(destination=text)
    assert destination_of(asked).reading.startswith(reading)
    assert "; ".join(map(in_words, read_wishes(asked).standing)) == wishes


@pytest.mark.parametrize("text", ["Paris, Germany", "Narnia with kids", "somewhere warm"])
def test_a_wish_does_not_make_a_destination_of_what_is_none(text):
    with pytest.raises(UnknownDestination):
        destination_of(request(destination=text))


@pytest.mark.parametrize(
    ("text", "fields", "named"),
    [
        ("San Jose", {}, "Costa Rica"),
        ("San Jose", {"preferences": "We want to see a bit of California on the way."}, "California"),
        ("Georgia", {"mustSee": "Savannah"}, "United States"),
        ("Georgia", {"start": "Kutaisi"}, "Georgia"),
        ("Washington to Annapolis", {}, "Annapolis, Maryland"),
        ("French and Italian Riviera", {}, "Italian Riviera"),
    ],
)
def test_the_rest_of_the_request_chooses_among_namesakes(text, fields, named):
    reading = destination_of(request(destination=text, **fields)).reading
    assert named in reading
    assert ("United States" in reading) == (named in ("California", "United States", "Annapolis, Maryland"))


@pytest.mark.parametrize(
    ("text", "typed", "meant"), [("Morroco", "Morroco", "Morocco"), ("Lisbon to Prto", "Prto", "Porto")]
)
async def test_a_plain_misspelling_is_taken_and_said(text, typed, meant):
    made = await plan(destination=text)
    assert meant in made.summary.reading
    assert any(typed in warning and meant in warning for warning in made.warnings)


def test_another_reading_keeps_what_else_was_typed():
    (other, *_) = destination_of(request(destination="Georgia in a camper")).alternatives
    asked = request(destination=other)
    assert destination_of(asked).country != destination_of(request(destination="Georgia")).country
    assert read_wishes(asked).camper
