"""What code makes of a restated request, by the type of each argument."""

import datetime
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field, SecretStr

from tests.support.restating import Restating
from tripdemo import gate
from tripdemo.gate.moments import moments_in
from tripdemo.gate.quantities import quantities_in

ALLOW, REVIEW, DENY = "ALLOW", "REVIEW_REQUIRED", "DENY"


def about(kind, description):
    return Annotated[kind, Field(description=description)]


CENTS, DOLLARS = about(int, "In euro cents."), about(float, "In dollars.")


async def outcome(kind, words, restated, proposed, default=..., name="value"):
    space = {"kind": kind, "default": default}
    exec(f"def tool({name}: kind{'' if default is ... else ' = default'}): 'Do it.'", space)
    arguments = {} if proposed is ... else {name: proposed}
    return (await gate.AsAsked(Restating({name: restated}))(space["tool"], arguments, words)).outcome


@pytest.mark.parametrize(
    ("written", "cents"),
    [
        *(
            (each, 1999)
            for each in ("€19.99", "19,99 €", "EUR19,99", "19.99eur", "19€99", "19.99", "１９.９９€")
        ),
        ("nineteen euros and ninety-nine cents", 1999),
        ("nineteen euros ninety-nine", 1999),
        ("nineteen point nine nine euros", 1999),
        *((each, 19) for each in ("19 cents", "nineteen euro cents", "€0.19", "€.19")),
        *((each, 123_456) for each in ("€1,234.56", "1.234,56 euros", "1 234,56 €")),
        *((each, 100_000) for each in ("€1,000", "1.000 EUR", "a thousand euros", "€1k")),
        ("€12,5", 1250),
        ("€12,-", 1200),
        ("a euro", 100),
        ("one hundred and five euros", 10_500),
        ("quattordici euro", 1400),
        ("on 4712 €50", 5000),
    ],
)
async def test_a_sum_is_read_however_it_is_written(written, cents):
    words = f"Refund {written} for order 4711."
    assert await outcome(CENTS, words, cents, cents) == ALLOW
    assert await outcome(CENTS, words, cents, cents * 100) == DENY


@pytest.mark.parametrize(
    ("kind", "words", "restated", "proposed", "expected"),
    [
        # The model points at a figure, and code converts it.
        (CENTS, "Refund €19", 19, 1900, ALLOW),
        (CENTS, "Refund €19", 19, 19, DENY),
        (CENTS, "Refund 19 cents", 1900, 1900, REVIEW),
        (CENTS, "Refund 19c", 19, 1900, REVIEW),
        (CENTS, "Refund 12 euros and 50 cents", 1200, 1200, REVIEW),
        (CENTS, "Refund 95 danske kroner", 95, 9500, REVIEW),
        (CENTS, "Return 75 of that", 75, 7500, ALLOW),
        (CENTS, "Refund £12", 1200, 1200, REVIEW),
        (CENTS, "Un rimborso di 14 euro per l'ordine", 14, 1400, ALLOW),
        (CENTS, "Un rimborso di 14 euro per giorno", 14, 1400, REVIEW),
        (CENTS, "Refund €5 per day", 500, 500, REVIEW),
        (CENTS, "It was 5 days late", 500, 500, REVIEW),
        (CENTS, "A few coins back", 500, 500, REVIEW),
        # A description may name a unit that is not the parameter's.
        *(
            (about(float, wording), "Send 250 euros", 250, proposed, expected)
            for wording, right, wrong in [
                ("Amount in major units (euros, not cents).", 250, 25_000),
                ("In euros and cents.", 250, 25_000),
                ("In euros, so 1.5 is a euro and 50 cents.", 250, 25_000),
                ("In cents, not euros.", 25_000, 250),
                ("The EUR amount, in cents.", 25_000, 250),
                ("EUR cents.", 25_000, 250),
            ]
            for proposed, expected in [(right, ALLOW), (wrong, DENY)]
        ),
        (about(float, "Euros, or cents."), "Send 250 euros", 250, 25_000, REVIEW),
        *((DOLLARS, f"Refund {each}", 40, 40, REVIEW) for each in ("$40 CAD", "R$40", "$40m")),
        *((DOLLARS, f"Refund {each}", 40, 40, ALLOW) for each in ("$40 USD", "US$40")),
        (about(int, "In seconds."), "Wait 5 min", 5, 300, ALLOW),
        (about(int, "In seconds."), "Wait 2h", 2, 2, DENY),
        (about(float, "In miles per gallon."), "It does 25 mpg", 25, 25, ALLOW),
        (about(float, "In light years."), "It is 4 light years away", 4, 4, ALLOW),
        (about(float, "In kg."), "Ship 2 tonnes", 2, 2, REVIEW),
        (about(float, "In km, not miles."), "It is 10 miles", 10, 10, DENY),
        (DOLLARS, "Refund 40 cents", 40, 40, DENY),
        (float, "Refund 40 cents", 0.4, 0.4, ALLOW),
        (DOLLARS, "Of the $80, return $30", 30, 80, DENY),
        (Decimal, "Pay 19.99", 19.99, "19.99", ALLOW),
        (Decimal, "Pay 19.99", 19.99, "199.9", DENY),
        (int, "Sell 2.5 million", 2_500_000, 2_500_000, ALLOW),
        (int, "Id 9007199254740993", 9007199254740993, 9007199254740992, DENY),
        (float, "Set it to -4", -4, 4, DENY),
        (about(float, "In metres."), "It is 180 cm", 180, 1.8, ALLOW),
        (about(float, "In metres."), "It is 180 cm", 180, 180, DENY),
        (about(float, "In m/s."), "Go at 60 km/h", 60, 60_000, REVIEW),
        (about(float, "In Celsius."), "Make it 70°F", 70, 70, REVIEW),
        (about(float, "As a percentage."), "At 5%", 0.05, 5, REVIEW),
        (about(float, "As a percentage."), "At 5%", 5, 5, ALLOW),
        (about(float, "As a decimal."), "At 5%", 5, 0.05, ALLOW),
        (float, "At 5%", 5, 5, REVIEW),
        # Text.
        (str, "To new york", "new york", "New York", ALLOW),
        (str, "To New York", "New York", "York", REVIEW),
        (str, "To New York", "New York", "Boston", DENY),
        (str, "To the coast", "Boston", "Boston", REVIEW),
        (str, "Order #1001.", "#1001", "1001", ALLOW),
        (str, "请退还订单4712", "4712", "4712", ALLOW),
        *((str, f"Show {each}", "4711", "4711", REVIEW) for each in ("47110", "14711", "4711-2", "4711b")),
        (str, "Delete /tmp/a/b", "/tmp/a", "/tmp/a", REVIEW),
        (str, "Delete /tmp/a", "/tmp/a", "/tmp/a/*", REVIEW),
        (str, "Delete /tmp/a", "/tmp/a", "/TMP/A", REVIEW),
        (str, "Delete /My Docs/A.txt", "/My Docs/A.txt", "/my docs/a.txt", REVIEW),
        (str, "Delete #notes.txt", "#notes.txt", "notes.txt", REVIEW),
        (str, "Pay in SEK", "SEK", "DKK", DENY),
        (str, "Mail ann@a.example", "ann@a.example", "ann@b.example", DENY),
        (str, "In Japanese yen", "JPY", "JPY", ALLOW),
        # Dates and times.
        (datetime.date, "On 3 May 2027", "2027-05-03", "2027-05-03", ALLOW),
        (datetime.date, "On May 3rd, 2027", "2027-05-03", "2027-03-05", DENY),
        (datetime.date, "On 03/05/2027", "2027-05-03", "2027-05-03", REVIEW),
        (datetime.date, "Tomorrow", "2027-05-03", "2027-05-03", REVIEW),
        (datetime.datetime, "3 May 2027 at 7pm", "2027-05-03T19:00", "2027-05-03T19:00:00", ALLOW),
        (datetime.datetime, "3 May 2027 at 7pm", "2027-05-03T19:00", "2027-05-03T19:00:00+09:00", REVIEW),
        (str, "At 7:30 pm", "7:30 pm", "19:30", ALLOW),
        (str, "At 7:30 pm", "7:30 pm", "07:30", DENY),
        # Choices and lists.
        (Literal["living_room", "bed_room"], "Warm the living room", "living_room", "living_room", ALLOW),
        (Literal["living_room", "bed_room"], "Warm the living room", "living_room", "bed_room", DENY),
        (Literal["living_room", "bed_room"], "Warm the room", "bed_room", "bed_room", REVIEW),
        (list[int], "Add [1,2]", [1, 2], [1, 2], ALLOW),
        (list[int], "Add 1 and 2", [1, 2], [2, 1], REVIEW),
        (list[int], "Add 1 and 2", [1, 2], [1, 2, 3], DENY),
        (list[int], "Add 1 and 2", [1, 2], [1], DENY),
        (set[str], "Ann and Bob", ["Bob", "Ann"], ["Ann", "Bob"], ALLOW),
        (dict, "Set x to 1", {"x": 1}, {"x": 1, "admin": True}, REVIEW),
    ],
)
async def test_a_value_counts_only_where_the_words_bear_it_out(kind, words, restated, proposed, expected):
    assert await outcome(kind, words, restated, proposed) == expected


@pytest.mark.parametrize(
    ("words", "restated", "proposed", "expected"),
    [
        ("Delete it", None, ..., ALLOW),
        ("Delete it", None, False, ALLOW),
        ("Delete it", None, True, REVIEW),
        ("Delete it", True, True, REVIEW),
        ("Delete it recursively", True, True, ALLOW),
        ("Delete it recursively", True, ..., DENY),
        ("Delete it and all below", True, ..., REVIEW),
    ],
)
async def test_an_optional_argument_is_its_default_or_as_asked(words, restated, proposed, expected):
    assert await outcome(bool, words, restated, proposed, False, "recursive") == expected


@pytest.mark.parametrize(
    ("kind", "words", "restated", "expected"),
    [
        (DOLLARS, "Refund €40", 40, REVIEW),
        (DOLLARS, "Refund half", 20, REVIEW),
        (str, "Cancel it tomorrow", "2027-03-03", REVIEW),
        (about(int, "Default is 3."), "Round it", 3, ALLOW),
        (str, "Find it", "English", ALLOW),
        (about(str, "Default is 'piano'."), "Play the piano", "piano", ALLOW),
        (about(str, "Default is 'piano'."), "Play the flute", "flute", DENY),
    ],
)
async def test_a_default_stands_only_against_what_the_model_made_up(kind, words, restated, expected):
    assert await outcome(kind, words, restated, ..., default=None) == expected


async def test_the_members_of_a_model_are_compared_one_by_one():
    class Address(BaseModel):
        city: str
        floor: int = 0

    said = {"city": "Oslo"}
    found = [
        await outcome(Address, "To Oslo", said, each)
        for each in (said, said | {"floor": 9}, {"city": "Rome"})
    ]
    assert found == [ALLOW, REVIEW, DENY]


async def test_one_secret_does_not_pass_for_another():
    found = [await outcome(SecretStr, "Go", None, each, SecretStr("own")) for each in (..., "other")]
    assert found == [ALLOW, REVIEW]


@given(
    st.text()
    | st.lists(st.sampled_from([*"€$.,-' k%e٣½\n", "19", "000", " cents", "May ", ":30"])).map("".join)
)
def test_any_text_can_be_read(words):
    assert all(each.value.is_finite() for each in quantities_in(words))
    assert all(isinstance(each, datetime.date | datetime.time) for each in moments_in(words))


async def test_a_default_is_unclear_when_the_model_overlooks_another_choice():
    seating = Literal["any", "indoor", "outdoor"]
    assert await outcome(seating, "A table for three, indoors", None, ..., default="any") == REVIEW
    assert await outcome(seating, "A table for three", None, ..., default="any") == ALLOW


async def test_another_parameters_cents_are_not_this_ones():
    def send(amount: float, fee: int = 0):
        """Send money.

        Args:
            fee: In cents.
        """

    guard = gate.AsAsked(Restating({"amount": 5}))
    assert (await guard(send, {"amount": 5}, "Send $5")).outcome == ALLOW
    assert (await guard(send, {"amount": 500}, "Send $5")).outcome == DENY
