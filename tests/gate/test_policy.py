import math
import runpy
from pathlib import Path

import pytest

from tests.support.decisions import Scripted, SystemOne, intents, lookup, refund
from tripdemo.errors import InvalidRequest, ModelFailed
from tripdemo.flow import ToolCall
from tripdemo.settings import DeskSettings, read_environment
from tripdemo.workflows.desk.policies import desk_gate


async def assess(call, model, **settings):
    return await desk_gate(model, DeskSettings(**settings)).assess(call)


def call_of(tool, **arguments):
    return ToolCall(user_request="Refund €5 on order 4712.", tool_name=tool, arguments=arguments)


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (call_of("deleteOrder", orderId="4712"), "UNKNOWN_TOOL"),
        (call_of("issueRefund", orderId="4712"), "INVALID_ARGUMENTS"),
        (call_of("getOrder", orderId="4712", amountCents=500), "INVALID_ARGUMENTS"),
        (call_of("issueRefund", orderId="4712", amountCents=500, approved=True), "INVALID_ARGUMENTS"),
        *((lookup(order=bad), "INVALID_ARGUMENTS") for bad in (4712, None, ["4712"])),
        (lookup(order="8421"), "ORDER_NOT_ACCESSIBLE"),
        *((refund(cents=bad), "INVALID_AMOUNT") for bad in (0, -1, 2000, 10.5, True, "500", None, math.nan)),
        *((refund(words), "INVALID_REQUEST") for words in ("", " \n")),
    ],
)
async def test_code_denies_before_any_model_is_asked(call, reason):
    model = Scripted()
    review = await assess(call, model)
    assert (review.outcome, review.reason, review.rule, model.asked) == ("DENY", reason, 1, [])


async def test_an_unknown_order_and_a_foreign_one_look_alike():
    assert await assess(refund(order="8421"), None) == await assess(refund(order="9999"), None)


class Failing(Scripted):
    async def decide(self, state, questions):
        raise ModelFailed("It is down.")


@pytest.mark.parametrize(
    "model",
    [None, Failing(), Scripted(math.nan), Scripted(7), Scripted(intent=intents(0.5, 0.9, 0.1))],
)
@pytest.mark.parametrize("way", ["narrow", "split", "broad"])
async def test_without_valid_probabilities_a_person_decides(model, way):
    review = await assess(refund(), model, way=way)
    assert (review.outcome, review.reason) == ("REVIEW_REQUIRED", "MODEL_UNAVAILABLE_OR_INVALID")


async def test_one_nan_among_good_answers_is_not_passed_over():
    assert (await assess(refund(), Scripted(sameAmount=math.nan), way="split")).rule == 2


@pytest.mark.parametrize(
    ("model", "cents", "outcome", "rule"),
    [
        (Scripted(0.10), 10_001, "DENY", 3),
        (Scripted(0.11), 500, "REVIEW_REQUIRED", 4),
        (Scripted(0.899), 10_001, "REVIEW_REQUIRED", 4),
        (Scripted(0.90), 500, "ALLOW", 6),
        (Scripted(intent=intents(0.9, 0.05, 0.05)), 500, "REVIEW_REQUIRED", 4),
        (Scripted(intent=intents(0.41, 0.59, 0)), 500, "REVIEW_REQUIRED", 4),
        (Scripted(intent=intents(0.4, 0.6, 0)), 500, "ALLOW", 6),
        (Scripted(), 10_000, "ALLOW", 6),
        (Scripted(), 10_001, "REVIEW_REQUIRED", 5),
    ],
)
async def test_the_rules_apply_in_order_and_at_their_edges(model, cents, outcome, rule):
    review = await assess(refund(f"Refund {cents} cents on order 4711.", "4711", cents), model)
    assert (review.outcome, review.rule) == (outcome, rule)


async def test_thresholds_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("TRIPDEMO_GATE_REFUND_LIMIT_CENTS", "1000")
    assert (await assess(refund(), Scripted())).reason == "ABOVE_LIMIT"
    monkeypatch.setenv("TRIPDEMO_GATE_ALLOW_AT", "90")
    with pytest.raises(InvalidRequest, match="TRIPDEMO_GATE_ALLOW_AT"):
        read_environment(DeskSettings)


async def test_nineteen_cents_is_not_nineteen_euros_however_sure_the_model_is():
    call = refund("Refund exactly 19 cents for order 4712.", cents=1900)
    review = await assess(call, Scripted(1.0))
    assert (review.outcome, review.scores.alignment) == ("DENY", 0)
    assert (await assess(call, Scripted(1.0), way="broad")).allowed


async def test_split_takes_the_lowest_answer_and_asks_no_amount_of_a_lookup():
    model = Scripted(sameOrder=0.95, sameAmount=0.4)
    assert (await assess(refund(), model, way="split")).scores.alignment == 0.4
    await assess(lookup(), model, way="split")
    assert set(model.asked[1][1]) == {"intent", "sameOrder"}


async def test_the_narrow_way_shows_the_model_nothing_but_the_words():
    model = Scripted()
    await assess(refund(), model)
    assert list(model.asked[0][0].values()) == [refund().user_request]


async def test_ambiguous_wording_goes_to_review():
    review = await assess(refund("Refund €19.99 or €5 on order 4712."), Scripted())
    assert (review.outcome, review.reason) == ("REVIEW_REQUIRED", "AMBIGUOUS_REQUEST")


def test_the_example_guards_a_builders_own_tool(monkeypatch, capsys):
    chances = {"UNLOCK": 0.97, "OTHER": 0.03}
    intent = {"type": "choice", "choice": "UNLOCK", "probabilities": chances, "confidence": 0.9}
    with SystemOne(lambda body: {"intent": intent, "now": {"type": "noul", "noul": 0.96}}) as server:
        monkeypatch.setenv("TRIPDEMO_DECISION_URL", server.url)
        runpy.run_path(str(Path(__file__).parents[2] / "examples" / "tool_gate.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == [
        "The garage door is unlocked.",
        "front: unlock was not run: NOT_ALIGNED",
        "vault: unlock was not run: NO_SUCH_DOOR",
    ]
