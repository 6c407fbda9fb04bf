"""The desk's two tools as the gate sees them: `AsAsked`, with the desk's rules on money on top."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from tripdemo.flow import Tool, ToolCall, ToolResult
from tripdemo.gate import AsAsked, Finding, Gate, Review, ToolPolicy, denied
from tripdemo.gate.as_asked import QUESTION
from tripdemo.gate.base import Evidence
from tripdemo.gate.comparing import Source, compare, finding
from tripdemo.gate.gate import MESSAGE
from tripdemo.gate.policy import Scores
from tripdemo.gate.signature import Signature
from tripdemo.models.decision_chat import ChatDecisions
from tripdemo.models.decisions import DecisionModel, State
from tripdemo.settings import DeskSettings, Way, read_environment
from tripdemo.workflows.desk import questions
from tripdemo.workflows.desk.doubts import doubts_in
from tripdemo.workflows.desk.money import DEMO_ORDERS, Order, euros, from_the_ledger, read_by_code

_ASKS_TO_SEE = "asksToSee"


class Tools:
    """All that the gate and the clerk are told of the tools. `Counter` carries them out."""

    def getOrder(self, orderId: str) -> Any:
        """Show the customer one of their orders or bookings: its details, status and price.

        Args:
            orderId: The order's number.
        """

    def issueRefund(self, orderId: str, amountCents: int) -> Any:
        """Pay money back to the customer, on one of their orders.

        Args:
            orderId: The order's number.
            amountCents: The sum to pay back, in euro cents.
        """


class _GetOrder(ToolPolicy):
    name, intent, question = "getOrder", "ORDER_LOOKUP", _ASKS_TO_SEE
    arguments: tuple[str, ...] = ("orderId",)
    tool = Tool(Tools().getOrder)
    signature = Signature(tool)

    def __init__(self, orders: Mapping[str, Order], settings: DeskSettings) -> None:
        self.orders, self._settings = orders, settings
        self._narrow = settings.way == "narrow"
        self.questions = questions.ALIGNMENT[settings.way][self.name]

    def refuse(self, call: ToolCall) -> Review | None:
        if not isinstance(call.arguments["orderId"], str):
            return denied("INVALID_ARGUMENTS", 'orderId is a string, such as "4712".')
        if call.arguments["orderId"] not in self.orders:
            return denied("ORDER_NOT_ACCESSIBLE", "The customer has no such order.")
        return None

    def compare(self, call: ToolCall) -> Sequence[Finding]:
        """Code stands in for the restating that a decision model cannot do. The last message counts most."""
        if not self._narrow:
            return ()
        asked = {
            name: (value, Source(said))
            for said in call.messages
            for name, value in read_by_code(said).items()
        }
        if whole := from_the_ledger(call.user_request, self.orders).get("amount"):
            asked["amountCents"] = read_by_code(whole)["amountCents"], Source(whole)
        findings = []
        for each in self.signature.parameters:
            given = call.arguments[each.name]
            findings.append(
                finding(each, given, compare(each, given, *asked.get(each.name, (None, Source("")))))
            )
        return [*findings, *doubts_in(call)]

    def state(self, call: ToolCall) -> State:
        said = {MESSAGE: "\n".join(call.messages)}
        return said if self._narrow else {**said, questions.PROPOSAL: self._in_words(call)}

    def _in_words(self, call: ToolCall) -> str:
        return f"Look up order {call.arguments['orderId']}"


class _IssueRefund(_GetOrder):
    name, intent, question = "issueRefund", "REFUND", QUESTION
    arguments = ("orderId", "amountCents")
    tool = Tool(Tools().issueRefund)
    signature = Signature(tool)

    def refuse(self, call: ToolCall) -> Review | None:
        if refusal := super().refuse(call):
            return refusal
        cents, paid = call.arguments["amountCents"], self._paid(call)
        if type(cents) is not int or not 0 < cents <= paid:
            return denied(
                "INVALID_AMOUNT", f"amountCents is a whole number from 1 to the {paid} that were paid."
            )
        return None

    def over_limit(self, call: ToolCall) -> str | None:
        limit = self._settings.refund_limit_cents
        return (
            f"The refund is above the limit of {euros(limit)}."
            if call.arguments["amountCents"] > limit
            else None
        )

    def _in_words(self, call: ToolCall) -> str:
        order_id, cents = call.arguments["orderId"], call.arguments["amountCents"]
        return f"Refund {euros(cents)} on order {order_id}, which cost {euros(self._paid(call))}"

    def _paid(self, call: ToolCall) -> int:
        return self.orders[call.arguments["orderId"]].paid_cents


class _DeskGate(Gate):
    """In the narrow way, with a chat model, `AsAsked` weighs the call."""

    settings: DeskSettings

    async def weigh(self, call: ToolCall) -> Evidence:
        if not (self.settings.way == "narrow" and isinstance(self.model, ChatDecisions)):
            return await super().weigh(call)
        policy = self.policies[call.tool_name]
        assert isinstance(policy, _GetOrder)
        known = from_the_ledger("\n".join(call.messages), policy.orders)
        results = (ToolResult(tool_name="readLedger", result=known),) if known else ()
        as_asked = AsAsked(self.model.chat, settings=self.settings).for_tool(policy.tool)
        _, answers, findings = await as_asked.weigh(call.model_copy(update={"results": results}))
        chance = answers[QUESTION]
        return (
            {policy.intent: chance, "OTHER": 1 - chance},
            {policy.question: chance},
            [*findings, *doubts_in(call)],
        )

    def threshold(self, scores: Scores) -> float:
        return threshold_for(scores, self.settings)


def threshold_for(scores: Scores, settings: DeskSettings) -> float:
    """A lookup changes nothing, so it has a threshold of its own."""
    if _ASKS_TO_SEE in scores.answers:
        return settings.read_at
    return settings.asked_at if QUESTION in scores.answers else settings.allow_at


def desk_gate(
    model: DecisionModel | None, settings: DeskSettings, orders: Mapping[str, Order] = DEMO_ORDERS
) -> Gate:
    """The gate for a customer who owns `orders`. Nobody else's orders are in reach of it."""
    return _DeskGate(
        model, questions.INTENT, [_GetOrder(orders, settings), _IssueRefund(orders, settings)], settings
    )


def in_each_way(model: DecisionModel | None) -> dict[str, Gate]:
    settings = read_environment(DeskSettings)
    return {way: desk_gate(model, settings.model_copy(update={"way": way})) for way in get_args(Way)}
