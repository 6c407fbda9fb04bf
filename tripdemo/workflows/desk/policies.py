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
from tripdemo.workflows.desk.money import DEMO_ORDERS, Order, euros, from_the_ledger, offer_in, read_by_code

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


_LOOKUP, _REFUND = Tool(Tools().getOrder, side_effects=False), Tool(Tools().issueRefund)


class _Policy(ToolPolicy):
    """The desk's rules on ownership and money, and what the ways without `AsAsked` need."""

    def __init__(self, tool: Tool, intent: str, orders: Mapping[str, Order], settings: DeskSettings) -> None:
        self.name, self.arguments, self.intent = tool.name, tuple(tool.parameters.model_fields), intent
        self.tool, self.orders, self._settings = tool, orders, settings
        self.questions = questions.alignment(settings.way, tool.name)

    def refuse(self, call: ToolCall) -> Review | None:
        order_id, cents = call.arguments["orderId"], call.arguments.get("amountCents")
        if not isinstance(order_id, str):
            return denied("INVALID_ARGUMENTS", 'orderId is a string, such as "4712".')
        if order_id not in self.orders:
            return denied("ORDER_NOT_ACCESSIBLE", "The customer has no such order.")
        paid = self.orders[order_id].paid_cents
        if "amountCents" in self.arguments and not (type(cents) is int and 0 < cents <= paid):
            return denied("INVALID_AMOUNT", f"amountCents is a whole number from 1 to the {paid} paid.")
        return None

    def over_limit(self, call: ToolCall) -> str | None:
        cents, limit = call.arguments.get("amountCents", 0), self._settings.refund_limit_cents
        return f"The refund is above the limit of {euros(limit)}." if cents > limit else None

    def compare(self, call: ToolCall) -> Sequence[Finding]:
        """Code stands in for the restating that a decision model cannot do."""
        if self._settings.way != "narrow":
            return ()
        asked, findings = read_by_code(call.messages, self.orders), offer_in(call)
        for each in Signature(self.tool).parameters:
            given, (value, said) = call.arguments[each.name], asked.get(each.name, (None, ""))
            findings.append(finding(each, given, compare(each, given, value, Source(said))))
        return findings

    def state(self, call: ToolCall) -> State:
        said = {MESSAGE: "\n".join(call.messages)}
        if self._settings.way == "narrow":
            return said
        order, cents = self.orders[call.arguments["orderId"]], call.arguments.get("amountCents", 0)
        refund = f"Refund {euros(cents)} on order {order.order_id}, which cost {euros(order.paid_cents)}"
        return said | {questions.PROPOSAL: refund if cents else f"Look up order {order.order_id}"}


class _DeskGate(Gate):
    """In the narrow way, with a chat model, `AsAsked` weighs the call."""

    settings: DeskSettings

    async def weigh(self, call: ToolCall) -> Evidence:
        if not (self.settings.way == "narrow" and isinstance(self.model, ChatDecisions)):
            return await super().weigh(call)
        policy = self.policies[call.tool_name]
        assert isinstance(policy, _Policy)
        known = from_the_ledger("\n".join(call.messages), policy.orders)
        results = (ToolResult(tool_name="readLedger", result=known),) if known else ()
        as_asked = AsAsked(self.model.chat, settings=self.settings).for_tool(policy.tool)
        _, answers, findings = await as_asked.weigh(call.model_copy(update={"results": results}))
        chance, question = answers[QUESTION], _ASKS_TO_SEE if policy.tool is _LOOKUP else QUESTION
        return {policy.intent: chance, "OTHER": 1 - chance}, {question: chance}, [*findings, *offer_in(call)]

    def threshold(self, scores: Scores) -> float:
        return threshold_for(scores, self.settings)


def threshold_for(scores: Scores, settings: DeskSettings) -> float:
    """A lookup changes nothing, so it has a threshold of its own."""
    return settings.read_at if _ASKS_TO_SEE in scores.answers else settings.allow_at


def desk_gate(
    model: DecisionModel | None, settings: DeskSettings, orders: Mapping[str, Order] = DEMO_ORDERS
) -> Gate:
    """The gate for a customer who owns `orders`. Nobody else's orders are in reach of it."""
    policies = (
        _Policy(_LOOKUP, "ORDER_LOOKUP", orders, settings),
        _Policy(_REFUND, "REFUND", orders, settings),
    )
    return _DeskGate(model, questions.intent(), policies, settings)


def in_each_way(model: DecisionModel | None) -> dict[str, Gate]:
    settings = read_environment(DeskSettings)
    return {way: desk_gate(model, settings.model_copy(update={"way": way})) for way in get_args(Way)}
