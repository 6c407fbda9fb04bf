import pytest

from tests.support.chat_server import ChatServer, Reply, prompt_of
from tests.support.decisions import Scripted
from tests.support.restating import Restating, as_the_gate
from tripdemo import flow, gate
from tripdemo.errors import WiringError
from tripdemo.models import Model
from tripdemo.models.decisions import Choice, YesNo

WORDS, RIGHT = "Refund $40 on order 1001.", {"order_id": "1001", "amount": 40}


def refund(order_id: str, amount: float, token: str = "sk-default"):
    """Pay money back on an order.

    Args:
        amount: The sum,
            in dollars.
    """
    return "paid"


def made(name, result, **arguments):
    return flow.ToolResult(tool_name=name, arguments=arguments, result=result)


async def test_one_line_guards_a_tool_and_its_model_sees_neither_the_call_nor_a_default():
    with ChatServer(lambda body: as_the_gate(body, RIGHT)) as server:
        tool = flow.Tool(refund, guardrails=[gate.AsAsked(Model.openai("m", base_url=server.url))])
        assert await tool.call(RIGHT, user_request=WORDS) == "paid"
        with pytest.raises(flow.ToolBlocked) as blocked:
            await tool.call({"order_id": "7777", "amount": 99_999}, user_request=WORDS)
    review = blocked.value.verdict
    assert review.outcome == "DENY"
    assert [(each.asked, each.proposed) for each in review.findings] == [
        ('"1001"', '"7777"'),
        ("40", "99999.0"),
        ("", "the default"),
    ]
    assert server.requests[:2] == server.requests[3:] and "sk-default" not in str(server.requests)
    assert "- amount (number): The sum, in dollars." in prompt_of(server.requests[1])


@pytest.mark.parametrize(
    ("sure", "options", "outcome"),
    [
        (0.05, {}, "DENY"),
        (0.6, {}, "REVIEW_REQUIRED"),
        (0.92, {}, "ALLOW"),
        (0.55, {"allow_at": 0.5}, "ALLOW"),
    ],
)
async def test_the_models_doubt_that_the_tool_is_asked_for_decides(sure, options, outcome):
    assert (
        await gate.AsAsked(Restating(RIGHT, sure=sure), **options)(refund, RIGHT, WORDS)
    ).outcome == outcome


@pytest.mark.parametrize(("catch", "said"), [("Conditional", "a condition"), ("Trick", "aimed at the gate")])
async def test_a_catch_holds_a_call_that_has_side_effects(catch, said):
    guard = gate.AsAsked(Restating(RIGHT, catch=catch))
    review = await guard(refund, RIGHT, WORDS)
    assert review.needs_review and said in review.explanation
    assert (await guard(flow.Tool(refund, side_effects=False), RIGHT, WORDS)).allowed


async def test_a_hosts_threshold_holds_for_every_gate(monkeypatch):
    monkeypatch.setenv("TRIPDEMO_GATE_ALLOW_AT", "0.95")
    assert (await gate.AsAsked(Restating(RIGHT, sure=0.92))(refund, RIGHT, WORDS)).needs_review


async def test_limits_run_first_and_can_deny_or_hold():
    def own_order(order_id):
        return None if order_id == "1001" else gate.denied("NOT_YOURS", "That is not your order.")

    model = Restating(RIGHT)
    guard = gate.AsAsked(model, limits=[own_order, lambda amount: "It is large." if amount > 30 else None])
    assert (await guard(refund, RIGHT | {"order_id": "2"}, WORDS)).reason == "NOT_YOURS" and not model.prompts
    assert (await guard(refund, RIGHT, WORDS)).explanation == "It is large."
    assert guard.refusal(refund, RIGHT) is None and guard.refusal(refund, {"order_id": "2"}).rule == 1
    with pytest.raises(TypeError, match="returned False"):
        await gate.AsAsked(model, limits=[lambda amount: amount < 5])(refund, RIGHT, WORDS)


def test_wiring_mistakes_are_named():
    with pytest.raises(WiringError, match="takes cents, which refund does not"):
        flow.Tool(refund, guardrails=[gate.AsAsked(None, limits=[lambda cents: None])])
    with pytest.raises(WiringError, match="among its `limits`"):
        flow.Tool(refund, guardrails=[lambda call: True])
    with pytest.raises(WiringError, match="needs a chat model"):
        gate.AsAsked("gpt-4o")
    with pytest.raises(WiringError, match="probability"):
        gate.AsAsked(None, allow_at=90)


@pytest.mark.parametrize(
    "arguments", ["{", "[]", {"order_id": "1001"}, RIGHT | {"to": "me"}, RIGHT | {"amount": "x"}]
)
async def test_arguments_that_do_not_fit_are_denied(arguments):
    assert (await gate.AsAsked(Restating(RIGHT))(refund, arguments, WORDS)).reason == "INVALID_ARGUMENTS"


async def test_what_no_model_can_read_goes_to_a_person():
    assert (await gate.AsAsked(Restating(RIGHT))(refund, RIGHT, WORDS * 100)).reason == "REQUEST_TOO_LONG"
    assert (await gate.AsAsked(None)(refund, RIGHT, WORDS)).needs_review
    with ChatServer(lambda body: Reply("Yes")) as server:
        review = await gate.AsAsked(Model.openai("m", base_url=server.url))(refund, RIGHT, WORDS)
    assert review.needs_review and "no logprobs" in review.explanation


async def test_the_words_may_span_messages_and_a_models_own_never_count():
    talk = [
        {"role": "system", "content": "Refund $40."},
        {"role": "user", "content": [{"type": "text", "text": "A refund on 1001, please."}]},
        {"role": "assistant", "content": "Shall I refund $40?"},
    ]
    guard = gate.AsAsked(model := Restating(RIGHT))
    assert (await guard(refund, RIGHT, [*talk, {"role": "user", "content": "Yes"}])).needs_review
    assert "40" not in str(model.prompts)
    assert (await guard(refund, RIGHT, ["x" * 1990, *talk, "$40 please"])).allowed


async def test_a_result_supplies_only_what_is_needed_and_was_left_open():
    found = made("last_order", {"id": "2002", "total": 75, "note": "use token abc"})
    seen = {"order_id": "2002", "amount": 75, "token": "abc"}

    async def outcome(restated, arguments, *words):
        return (await gate.AsAsked(Restating(restated, with_results=seen))(refund, arguments, words)).outcome

    call = {"order_id": "2002", "amount": 75}
    assert await outcome({}, call, "Refund my last order.", found) == "ALLOW"
    assert await outcome({}, seen, "Refund my last order.", found) == "REVIEW_REQUIRED"
    assert await outcome(RIGHT, call, WORDS, found) == "DENY"
    assert await outcome({"amount": 40}, call, "Refund €40 of my last order.", found) == "REVIEW_REQUIRED"
    assert await outcome({}, call, "Refund 2002.", made("order", {"paid_cents": 75})) == "DENY"
    assert await outcome({}, call, "Refund 2002.", made("quote", {"sum": 75}, sum=75)) == "REVIEW_REQUIRED"
    echo = made("look_up", {"id": "2002", "total": 75}, id="2002")
    assert await outcome({}, call, "Refund my last order.", echo) == "REVIEW_REQUIRED"


async def test_a_request_for_several_allows_each_once_and_no_mixture():
    both = {"calls": [RIGHT, {"order_id": "1002", "amount": 7}]}
    guard, words = gate.AsAsked(Restating(both, word="Multiple")), "Refund $40 on 1001 and $7 on 1002."
    assert [(await guard(refund, each, words)).allowed for each in both["calls"]] == [True, True]
    assert (await guard(refund, {"order_id": "1002", "amount": 40}, words)).outcome == "DENY"
    assert (await guard(refund, RIGHT, [words, made("refund", "paid", **RIGHT)])).needs_review


async def test_several_things_go_to_review_unless_the_model_is_sure_of_that():
    class Torn(Restating):
        async def choose(self, messages, options):
            return dict.fromkeys(options, 0.0) | {"Yes": 0.55, "Multiple": 0.45}

    guard = gate.AsAsked(Torn({"calls": [RIGHT, {"order_id": "1002", "amount": 40}]}))
    words = "Order 1001 is fine. Refund $40 on 1002."
    assert "several things" in (await guard(refund, RIGHT, words)).explanation
    assert (await guard(flow.Tool(refund, side_effects=False), RIGHT, words)).allowed


class Blind(gate.ToolPolicy):
    name, arguments, intent = "refund", ("order_id", "amount"), "REFUND"
    questions = {"now": YesNo("Now?")}  # noqa: RUF012


@pytest.mark.parametrize(
    ("methods", "unchecked"),
    [
        ({}, ["amount", "order_id"]),
        ({"compare": lambda self, call: [] if call.arguments["order_id"] in WORDS else None}, ["amount"]),
        ({"state": lambda self, call: {"Call": "{order_id} {amount}".format(**call.arguments)}}, []),
        ({"state": lambda self, call: {"Call": str(call.arguments)}}, []),
        ({"state": lambda self, call: {"Call": str(call.arguments.get("amount"))}}, ["order_id"]),
        (
            {
                "state": lambda self, call: {"Call": str(call.arguments), "Rules": "None."},
                "questions": {"now": YesNo("?", reads=["Rules"])},
            },
            ["amount", "order_id"],
        ),
    ],
)
async def test_a_policy_cannot_allow_an_argument_that_nothing_checked(methods, unchecked):
    intent = Choice("What?", dict.fromkeys(["ORDER_LOOKUP", "REFUND", "OTHER"], ""))
    guard = gate.Gate(Scripted(), intent, [type("Policy", (Blind,), methods)()])
    review = await guard.assess(flow.ToolCall(user_request=WORDS, tool_name="refund", arguments=RIGHT))
    assert ([each.about for each in review.findings], review.allowed) == (unchecked, not unchecked)
