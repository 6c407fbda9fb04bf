import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.trips import request
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.english import by_rules, read_english
from tripdemo.workflows.trip.wishes.reader import read_wishes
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


def heard(wishes):
    return set(map(in_words, wishes.standing))


def examples_in_the_manual():
    def table(page, head):
        return (HERE.parents[3] / "docs" / page).read_text("utf-8").partition(head)[2].partition("\n\n")[0]

    cells = re.findall(r"([^|]+) \|$", table("trips.md", "| examples |"), re.MULTILINE)
    cells += re.findall(r"^\| ([^|]+)", table("editing.md", "| short note | effect |"), re.MULTILINE)
    return [example.strip() for cell in cells for example in cell.split(";")]


def test_the_rules_alone_read_the_manuals_examples_whole():
    examples = examples_in_the_manual()
    assert len(examples) > 40
    for example in examples:
        read = read_english(example, asked("Italy"), destination_of(asked("Italy")))
        assert read.reader == "rules" and all(clause.wishes for clause in read.clauses), example


@pytest.mark.parametrize(
    "text",
    [
        "Pisa is off",
        "Done Siena to death",
        "rather Lucca than Pisa",
        "never Pisa",
        "Pisa?",
        "Seen already:; Pisa",
    ],
)
def test_the_rules_leave_a_text_with_any_word_that_they_cannot_account_for(text):
    assert set(by_rules(text, destination_of(asked("Tuscany")))) == {None}


def test_short_texts_are_read_as_they_are_meant_or_are_asked_about():
    """The rules are never wrong. The model is held to a share, since its sums differ by processor."""
    by_model, wrong, asks = 0, [], 0
    for destination, text, label in readings():
        wishes, meant = read_wishes(asked(destination, text)), set(label.split("; ")) - {"-"}
        if wishes.reader == "rules":
            assert heard(wishes) == meant, text
            continue
        by_model, asks = by_model + 1, asks + bool(wishes.unsure)
        if heard(wishes) - meant or (meant - heard(wishes) and not (wishes.unsure or wishes.not_understood)):
            wrong.append(text)
        opposites = {
            in_words(wish.model_copy(update={"wanted": not wish.wanted})) for wish in wishes.standing
        }
        assert not meant & opposites - heard(wishes), text
    assert len(wrong) <= 0.07 * by_model, wrong
    assert asks <= 0.15 * by_model


@pytest.mark.parametrize(
    ("destination", "text", "meant"),
    [
        ("Scotland", "Done Edinburgh to death", {"skip Edinburgh"}),
        ("Tuscany", "Pisa is off", {"skip Pisa"}),
        ("Portugal", "we'd rather see Tomar than Coimbra", {"see Tomar", "skip Coimbra"}),
        ("Illinois", "We need to call on our daughter in Chicago.", {"see Chicago"}),
        ("Italy", "We land at Milan Malpensa.", {"start in Milan"}),
        ("Scotland", "Skye is top of our list. TIA", {"see Skye"}),
        ("Spain", "hotels under €100 a night", set()),
    ],
)
def test_prose_is_never_ticked_as_what_it_does_not_mean(destination, text, meant):
    wishes = read_wishes(asked(destination, text))
    assert heard(wishes) - {"hotels"} == meant or (wishes.unsure and heard(wishes) < meant)


@pytest.mark.parametrize("case", KNOWN_FAULTS, ids=lambda case: case["request"]["destination"])
def test_english_is_read_and_no_other_language_is_misread(case):
    wishes = read_wishes(request(**{"preferences": ""} | case["request"]))
    if case.get("needsModel"):
        assert wishes.not_understood and not wishes.items
    else:
        assert bool(wishes.items or wishes.unsure) == ("preferences" in case["request"])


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
    listed = wishes.items or wishes.not_understood or wishes.unsure or wishes.chatter
    assert bool(listed) == bool(re.search(r"\w", wanted.preferences))
