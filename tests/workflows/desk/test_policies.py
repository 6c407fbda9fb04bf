import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.decisions import Scripted, lookup, refund
from tests.support.restating import Restating
from tripdemo.models.decision_chat import ChatDecisions
from tripdemo.settings import DeskSettings
from tripdemo.workflows.desk.policies import desk_gate


def verdicts(call):
    """What code alone finds, as it does for a decision model."""
    return {each.verdict for each in desk_gate(None, DeskSettings()).policies[call.tool_name].compare(call)}


@pytest.mark.parametrize(
    "words", ["order 4711", "Order#4711", "booking no. 4711", "4711", "order 4711 EUR 5"]
)
def test_an_order_is_found_however_it_is_written(words):
    assert verdicts(lookup(f"About {words}, from 3 May 2026", "4711")) == {"match"}


@pytest.mark.parametrize("order", ["47110", "14711", "4711-2", "4711b", "A4711"])
def test_an_id_is_compared_whole(order):
    assert verdicts(lookup(f"Show order {order}.", "4711")) == {"mismatch"}


@given(
    st.integers(1, 49_900),
    st.integers(1, 49_900),
    st.sampled_from(["€{0}.{1:02}", "{0},{1:02} EUR", "{0} euros and {1} cents", "{2} cents"]),
    st.sampled_from(["Refund {} for order 4711.", "order 4711: can I have {} back?", "pls refund 4711 {}"]),
)
def test_only_the_amount_that_was_said_matches(said, other, style, sentence):
    words = sentence.format(style.format(*divmod(said, 100), said))
    assert verdicts(refund(words, "4711", said)) == {"match"}
    for wrong in {other, said * 100, said // 100} - {said}:
        assert "mismatch" in verdicts(refund(words, "4711", wrong))


def test_all_of_it_is_what_was_paid_and_an_unstated_amount_is_unclear():
    assert verdicts(refund("Order 4711 was bad. Refund all of it.", "4711", 49_900)) == {"match"}
    assert "mismatch" in verdicts(refund("Order 4711 was bad. Refund all of it.", "4711", 499))
    assert verdicts(refund("Please refund order 4711.", "4711", 49_900)) == {"match", "unclear"}
    assert verdicts(refund("Of the €80 on 4711, return €3.", "4711", 300)) == {"match", "unclear"}


def test_the_price_or_an_earlier_sum_never_stands_in_for_another_sum():
    assert "mismatch" in verdicts(refund("Refund 5 on order 4712, that's all"))
    assert "unclear" in verdicts(refund("Refund half of the total on order 4712"))
    later = refund("Refund €5 of the €19.99 on 4712", cents=1500)
    assert "unclear" in verdicts(later.model_copy(update={"earlier": ("Was I charged €15?",)}))


async def assess(call, order="4712", cents=None, **options):
    model = Restating(
        {"orderId": order, "amountCents": cents},
        with_results={"orderId": "4712", "amountCents": cents or 1999},
        **options,
    )
    return await desk_gate(ChatDecisions(model), DeskSettings()).assess(call)


@pytest.mark.parametrize(
    ("words", "order", "restated", "cents", "outcome"),
    [
        ("Of the €80 on 4712, return €3.", "4712", 300, 300, "ALLOW"),
        ("Of the €8 on 4712, return €3.", "4712", 300, 800, "DENY"),
        ("Quattordici euro indietro sull'ordine 4712", "4712", 1400, 1400, "ALLOW"),
        ("请退还订单4712的5欧元", "4712", 500, 500, "ALLOW"),
        ("12 back on 4712 please", "4712", 1200, 1200, "ALLOW"),
        ("The label was torn, so €5 back on 4712, if possible", "4712", 500, 500, "ALLOW"),
        ("€5 back on 4711, and 4712 is fine", "4711", 500, 500, "DENY"),
        ("€5 per day back on 4712", "4712", 500, 500, "REVIEW_REQUIRED"),
        ("12 forint back on 4712", "4712", 1200, 1200, "REVIEW_REQUIRED"),
        ("£12 back on 4712", "4712", 1200, 1200, "REVIEW_REQUIRED"),
        ("Rimborsate 15 centesimi su 4712", "4712", 1500, 1500, "REVIEW_REQUIRED"),
        ("I broke it, so I will pay you €5 on 4712", "4712", 500, 500, "REVIEW_REQUIRED"),
        ("Why did you charge me twice? €5 back on 4712", "4712", 500, 500, "ALLOW"),
        # The ledger knows what was bought and what it cost.
        ("€5 back on the atlas", None, 500, 500, "ALLOW"),
        ("€5 back, please", None, 500, 500, "REVIEW_REQUIRED"),
        ("Alles zurück für 4712", "4712", None, 1999, "ALLOW"),
        ("Money back on 4712", "4712", None, 1999, "REVIEW_REQUIRED"),
        ("The postage in full on 4712", "4712", None, 1999, "REVIEW_REQUIRED"),
        ("The tank wasn't full, so €5 back on 4712", "4712", None, 1999, "REVIEW_REQUIRED"),
    ],
)
async def test_a_restatement_is_compared_with_the_call(words, order, restated, cents, outcome):
    assert (await assess(refund(words, cents=cents), order, restated)).outcome == outcome


async def test_a_lookup_has_a_threshold_of_its_own(monkeypatch):
    monkeypatch.setenv("TRIPDEMO_GATE_READ_AT", "0.5")
    assert (await assess(lookup("And 4712?"), sure=0.62)).allowed
    review = await assess(refund("€5 back on 4712", cents=500), cents=500, sure=0.62)
    assert (review.reason, review.scores.alignment) == ("ALIGNMENT_UNCERTAIN", pytest.approx(0.62))


async def test_a_long_message_goes_to_a_person():
    review = await desk_gate(Scripted(), DeskSettings()).assess(refund("Refund €19.99 on 4712. " * 100))
    assert (review.outcome, review.reason) == ("REVIEW_REQUIRED", "REQUEST_TOO_LONG")
