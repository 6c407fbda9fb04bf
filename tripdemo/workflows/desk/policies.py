"""The desk's two tools, as the gate sees them."""

from collections.abc import Iterable, Mapping, Sequence

from tripdemo.flow import ToolCall
from tripdemo.gate.gate import MESSAGE, Evidence, Gate, ToolPolicy
from tripdemo.gate.policy import Finding, Review, Scores, denied, judge
from tripdemo.models.decision_chat import ChatDecisions
from tripdemo.models.decisions import DecisionModel, State
from tripdemo.settings import DeskSettings
from tripdemo.trace import Record, note
from tripdemo.workflows.desk import questions
from tripdemo.workflows.desk.matching import match_lookup, match_refund, read_by_code
from tripdemo.workflows.desk.mentions import euros
from tripdemo.workflows.desk.restating import Restatement, restate

ASKS_TO_SEE = "asksToSee"


class Order(Record):
    order_id: str
    title: str
    paid_cents: int
    refunded_cents: int = 0
    simulated: bool = True


DEMO_ORDERS = {
    "4711": Order(order_id="4711", title="Estate car, one week", paid_cents=49_900),
    "4712": Order(order_id="4712", title="Road atlas", paid_cents=1_999),
}


class _GetOrder(ToolPolicy):
    name, intent = "getOrder", "ORDER_LOOKUP"
    arguments: tuple[str, ...] = ("orderId",)

    def __init__(self, orders: Mapping[str, Order], settings: DeskSettings) -> None:
        self._orders, self._settings = orders, settings
        self._narrow = settings.way == "narrow"
        self.questions = questions.ALIGNMENT[settings.way][self.name]

    def refuse(self, call: ToolCall) -> Review | None:
        if not isinstance(call.arguments["orderId"], str):
            return denied("INVALID_ARGUMENTS", 'orderId is a string, such as "4712".')
        if call.arguments["orderId"] not in self._orders:
            return denied("ORDER_NOT_ACCESSIBLE", "The customer has no such order.")
        return None

    def compare(self, call: ToolCall) -> Sequence[Finding]:
        return self.match(call, read_by_code(call.user_request)) if self._narrow else ()

    def match(self, call: ToolCall, asked: Restatement) -> Sequence[Finding]:
        return match_lookup(call.user_request, asked, call.arguments["orderId"])

    def state(self, call: ToolCall) -> State:
        said = {MESSAGE: call.user_request}
        return said if self._narrow else {**said, questions.PROPOSAL: self._in_words(call)}

    def _in_words(self, call: ToolCall) -> str:
        return f"Look up order {call.arguments['orderId']}"


class _IssueRefund(_GetOrder):
    name, intent = "issueRefund", "REFUND"
    arguments = ("orderId", "amountCents")

    def refuse(self, call: ToolCall) -> Review | None:
        if refusal := super().refuse(call):
            return refusal
        cents, paid = call.arguments["amountCents"], self._paid(call)
        if type(cents) is not int or not 0 < cents <= paid:
            return denied(
                "INVALID_AMOUNT", f"amountCents is a whole number from 1 to the {paid} that were paid."
            )
        return None

    def match(self, call: ToolCall, asked: Restatement) -> Sequence[Finding]:
        order_id, cents = call.arguments["orderId"], call.arguments["amountCents"]
        return match_refund(call.user_request, asked, order_id, cents, self._paid(call))

    def over_limit(self, call: ToolCall) -> str | None:
        limit = self._settings.refund_limit_cents
        return (
            f"A refund above {euros(limit)} needs approval."
            if call.arguments["amountCents"] > limit
            else None
        )

    def _in_words(self, call: ToolCall) -> str:
        order_id, cents = call.arguments["orderId"], call.arguments["amountCents"]
        return f"Refund {euros(cents)} on order {order_id}, which cost {euros(self._paid(call))}"

    def _paid(self, call: ToolCall) -> int:
        return self._orders[call.arguments["orderId"]].paid_cents


class _DeskGate(Gate):
    """In the narrow way, a chat model restates the request from the words alone, and code compares."""

    _settings: DeskSettings

    async def _weigh(self, call: ToolCall, model: DecisionModel) -> Evidence:
        policy = self._policies[call.tool_name]
        if not (self._settings.way == "narrow" and isinstance(model, ChatDecisions)):
            return await super()._weigh(call, model)
        assert isinstance(policy, _GetOrder)
        intents, asked = await restate(model.chat, call.user_request)
        note("restated", f"{model.name} restates the request as: {asked.text}", asked.text)
        findings = policy.match(call, asked) if asked.intent == policy.intent else ()
        name = ASKS_TO_SEE if policy.intent == "ORDER_LOOKUP" else "asksForMoney"
        return intents, {name: intents[policy.intent]}, findings

    def judge(self, call: ToolCall, scores: Scores, findings: Iterable[Finding] = ()) -> Review:
        """A lookup changes nothing, so a model that restates it need only find it likelier than not."""
        if ASKS_TO_SEE not in scores.answers:
            return super().judge(call, scores, findings)
        settings = self._settings.model_copy(update={"allow_at": self._settings.read_at})
        return judge(scores, tuple(findings), _GetOrder.intent, None, settings)


def desk_gate(
    model: DecisionModel | None, settings: DeskSettings, orders: Mapping[str, Order] = DEMO_ORDERS
) -> Gate:
    """The gate for a customer who owns `orders`. Nobody else's orders are in reach of it."""
    return _DeskGate(
        model, questions.INTENT, [_GetOrder(orders, settings), _IssueRefund(orders, settings)], settings
    )
