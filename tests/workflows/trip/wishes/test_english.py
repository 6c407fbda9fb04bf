import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trips import request
from tripdemo.errors import UnknownDestination
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.reader import destination_of, read_wishes
from tripdemo.workflows.trip.wishes.wording import in_words

HERE = Path(__file__).parent
KNOWN_FAULTS = [
    json.loads(line) for line in (HERE.parent / "known_faults.jsonl").read_text("utf-8").splitlines()
]


def readings():
    destination = ""
    for line in (HERE / "readings.tsv").read_text("utf-8").splitlines()[2:]:
        if "\t" in line:
            yield destination, *line.split("\t")
        else:
            destination = line


def asked(destination, text=""):
    return request(destination=destination, preferences=text, days=10, tripType="roadtrip")


def heard(destination, text=""):
    wishes = read_wishes(asked(destination, text))
    standing = dict.fromkeys(in_words(wish) for wish in wishes.items if not wish.replaced_by)
    return "; ".join([*standing, *(f"?{clause}" for clause in wishes.not_understood)])


def assert_every_word_is_listed(wishes, text):
    listed = " ".join([*(wish.said for wish in wishes.items), *wishes.not_understood]).lower()
    joints = {"and", "or", "nor", "but", "so", "then", "n", "as", "plus", "who", "which", "where", "because"}
    assert {word for word in re.findall(r"[a-z]+", text.lower()) if word not in listed} <= joints


def test_texts_are_read_as_they_are_meant_and_no_word_is_lost():
    for destination, text, meant in readings():
        assert heard(destination, text) == meant, text
        assert_every_word_is_listed(read_wishes(asked(destination, text)), text)


def test_a_wish_in_words_reads_back_as_itself():
    worded = {
        (place, words) for place, _, each in readings() for words in each.split("; ") if words[0] != "?"
    }
    assert sorted(pair for pair in worded if heard(*pair) != pair[1]) == []


@pytest.mark.parametrize("case", KNOWN_FAULTS, ids=lambda case: case["request"]["destination"])
def test_english_is_read_and_no_other_language_is_misread(case):
    wishes = read_wishes(request(**{"preferences": ""} | case["request"]))
    assert bool(wishes.items) == ("preferences" in case["request"] and not case.get("needsModel"))
    assert_every_word_is_listed(wishes, case["request"].get("preferences", ""))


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
    assert destination_of(asked(text)).reading.startswith(reading)
    assert heard(text) == wishes


@pytest.mark.parametrize("text", ["Paris, Germany", "Narnia with kids", "somewhere warm"])
def test_a_wish_does_not_make_a_destination_of_what_is_none(text):
    with pytest.raises(UnknownDestination):
        destination_of(asked(text))


def test_a_budget_in_the_text_sets_the_limit_and_the_currency():
    wishes = read_wishes(asked("Wales", "no more than £100 a day, at most 150 miles a day"))
    assert (wishes.currency, wishes.miles) == ("GBP", True)
    assert wishes.limit == request(budget="£1,000").limit > 1000


@settings(max_examples=60)
@given(
    st.lists(
        st.sampled_from(" ".join(row[1] for row in readings()).split()) | st.text(max_size=4), max_size=14
    )
)
def test_any_text_gives_a_brief(words):
    wanted = asked("Tuscany", " ".join(words))
    wishes = read_wishes(wanted)
    assert 0 < brief_for(wanted, wishes).max_drive_minutes <= 720
    assert all(in_words(wish) and wish.said for wish in wishes.items)
    assert bool(wishes.items or wishes.not_understood) == bool(wanted.preferences)
