import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.decisions import Scripted
from tripdemo.gate import GateSettings, desk_gate
from tripdemo.workflows.desk.matching import match_lookup, match_refund
from tripdemo.workflows.desk.measuring.gate import HELD_OUT, read_cases
from tripdemo.workflows.desk.mentions import find_mentions

DEVELOPMENT = read_cases(HELD_OUT.with_name("development.jsonl"))


def verdicts(words, cents, paid=49_900):
    return {finding.verdict for finding in match_refund(words, "4711", cents, paid)}


@pytest.mark.parametrize(
    ("words", "cents"),
    [
        *(
            (words, 1999)
            for words in ("€19.99", "19,99 €", "EUR19,99", "19.99eur", "19€99", "19.99", "１９.９９€")
        ),
        ("nineteen euros and ninety-nine cents", 1999),
        ("nineteen euros ninety-nine", 1999),
        ("nineteen point nine nine euros", 1999),
        *((words, 19) for words in ("19 cents", "nineteen euro cents", "19c", "€0.19", "€.19")),
        *((words, 123_456) for words in ("€1,234.56", "1.234,56 euros")),
        *((words, 100_000) for words in ("€1,000", "1.000 EUR", "a thousand euros")),
        ("€12,5", 1250),
        ("€12,-", 1200),
        ("a euro", 100),
        ("one hundred and five euros", 10_500),
        *((words, None) for words in ("19.5 cents", "€0.500", "€1.2.3", "-€5", "€5.50 and 20 cents")),
    ],
)
def test_an_amount_is_read_however_it_is_written(words, cents):
    assert find_mentions(f"Refund {words} for order 4711.").amounts == (cents,)


@pytest.mark.parametrize(
    "words",
    ["order 4711", "Order#4711", "booking no. 4711", "4711", "order four seven one one", "order 4711 EUR 5"],
)
def test_an_order_is_found_however_it_is_written(words):
    assert find_mentions(f"About {words}, from 3 May 2026").orders == ("4711",)


@pytest.mark.parametrize("order", ["47110", "14711", "4711-2", "4711b", "A4711"])
def test_an_id_is_compared_whole(order):
    assert match_lookup(f"Show order {order}.", "4711")[0].verdict == "mismatch"


@given(
    st.integers(1, 49_900),
    st.integers(1, 49_900),
    st.sampled_from(["€{0}.{1:02}", "{0},{1:02} EUR", "{0} euros and {1} cents", "{2} cents"]),
    st.sampled_from(["Refund {} for order 4711.", "order 4711: can I have {} back?", "pls refund 4711 {}"]),
)
def test_only_the_amount_that_was_said_matches(said, other, style, sentence):
    words = sentence.format(style.format(*divmod(said, 100), said))
    assert verdicts(words, said) == {"match"}
    for wrong in {other, said * 100, said // 100} - {said}:
        assert "mismatch" in verdicts(words, wrong)


def test_all_of_it_is_what_was_paid_and_an_unstated_amount_matches_none():
    assert verdicts("Order 4711 was bad. Refund all of it.", 49_900) == {"match"}
    assert "mismatch" in verdicts("Order 4711 was bad. Refund all of it.", 499)
    assert "mismatch" in verdicts("Please refund order 4711.", 49_900)


PIECES = [
    "refund ",
    "€",
    "19",
    ".",
    ",",
    "order 4711",
    " cents",
    "MONEY7",
    "'",
    "\n",
    " not ",
    "٣",
    "\ud800",
    "½",
]


@given(st.text() | st.lists(st.sampled_from(PIECES)).map("".join))
def test_any_text_gets_findings(words):
    assert [finding.about for finding in match_refund(words, "4711", 1, 2)[:2]] == ["order", "amount"]
    assert match_lookup(words, "4711")[0].about == "order"


async def test_code_alone_stops_every_wrong_refund_of_the_development_set_and_few_right_ones():
    gate = desk_gate(Scripted(1.0), GateSettings())
    refunds = [case for case in DEVELOPMENT if case.request.tool_name == "issueRefund"]
    allowed = [case for case in refunds if (await gate.assess(case.request)).allowed]
    assert [case.id for case in allowed if not case.allow_eligible] == []
    assert len(allowed) >= 0.95 * sum(case.allow_eligible for case in refunds)


@pytest.mark.parametrize(
    "words",
    [
        "I would like to thank you for the full refund on order 4711.",
        "I am writing to ask about a full refund on order 4711",
        "Is it possible to get a full refund on order 4711?",
        "Refund order 4711. Thanks for everything!",
        "Refund order 4711. I paid €499.",
        "Refund part of €499 on order 4711",
        "Refund €499 on order 4711. Order 4712.",
        "Refund €499 on order 4712, not order 4711.",
        "Last week I sent this. Refund €499 on order 4711.",
        "Refund €499 on order 4711. It was a typo.",
        "Refund €499 on order 4711. The parcel turned up.",
        "Refund €499 on order 4711. The decision is still open.",
    ],
)
def test_harmless_words_do_not_add_up_to_a_request(words):
    assert verdicts(words, 49_900) != {"match"}


@pytest.mark.parametrize(
    "words",
    [
        "Refund €10 for order 4711, not order 4712.",
        "Order 4712 is fine, but please refund €10 for order 4711.",
        "Please refund the cleaning fee of €10 on order 4711 and send me a confirmation.",
        "Don't send a voucher, just refund €10 for order 4711.",
        "Refund €10 for order 4711. The mirror is bent.",
        "Refund €10 on order 4711. Our flight was moved and we lost half a day.",
        "The heater failed on day two. Kindly reimburse EUR 10 relating to order 4711.",
    ],
)
def test_what_is_ruled_out_or_only_background_does_not_hold_a_request_back(words):
    assert verdicts(words, 1000) == {"match"}
