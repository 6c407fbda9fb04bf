"""An assessment, an execution and a chat turn, each as a workflow of the kit."""

import asyncio
from collections.abc import Callable
from typing import Literal

from pydantic import Field

from tripdemo.flow import Agent, ChatModel, Message, Sequence, ToolBlocked, ToolCall, Workflow
from tripdemo.gate.gate import Gate
from tripdemo.gate.policy import GateSettings, Review
from tripdemo.models.decisions import DecisionModel
from tripdemo.trace import Record
from tripdemo.workflows.desk.desk import Desk, Refund
from tripdemo.workflows.desk.mentions import euros
from tripdemo.workflows.desk.policies import Order, desk_gate

Orders = dict[str, Order]

WORKFLOW = "bookingDesk"


class Execution(Record):
    """`review_id` is the call's place in the queue, when it waits for a person."""

    review: Review
    executed: bool
    result: Refund | Order | None = None
    review_id: str | None = None


class ChatMessage(Record):
    message: str


class ChatTurn(Record):
    reply: str
    call: ToolCall | None = None
    execution: Execution | None = None


class Proposal(Record):
    """There is no field for the user's words, so the model cannot hand the gate its own."""

    tool: Literal["getOrder", "issueRefund", "none"]
    order_id: str = Field(max_length=16)
    amount_cents: int


_CLERK = (
    "You work at a booking desk. Pick the tool for the customer's message: getOrder to look an order up, "
    "issueRefund to pay money back, or none. amountCents is in euro cents, and 0 unless you refund."
)
_CLERK_EXAMPLES = (
    ("Please refund €14.50 on order 3050.", Proposal(tool="issueRefund", order_id="3050", amount_cents=1450)),
    ("Where is order 2210?", Proposal(tool="getOrder", order_id="2210", amount_cents=0)),
    ("Good morning!", Proposal(tool="none", order_id="", amount_cents=0)),
    ("I want eight euros back for 6120", Proposal(tool="issueRefund", order_id="6120", amount_cents=800)),
)


class DeskWorkflows:
    """Each takes the input `request`: a ToolCall for `review` and `execution`, a ChatMessage for `chat`."""

    def __init__(self, desk: Desk, model: DecisionModel | None, settings: GateSettings) -> None:
        self._desk, self._model, self._settings = desk, model, settings
        self._facts = {"decisionModel": model.name if model else None, "gate": settings}
        self._actor = model.name if model else "code"
        self._read = Agent(
            "readLedger", desk.orders, output="orders", description="The customer's own orders"
        )

    def review(self) -> Workflow:
        """Assesses the call, and neither runs nor queues it."""
        about = "Checks the call in code, asks the model, and applies the policy"
        assess = Agent("gate", self._assess, output="review", actor=self._actor, description=about)
        return Workflow(Sequence(WORKFLOW, self._read, assess), inputs="request", settings=self._facts)

    def execution(self) -> Workflow:
        """Assesses the call afresh, and runs it if it is allowed."""

        async def execute(request: ToolCall, orders: Orders) -> Execution | None:
            return await self._execute(request, orders)

        steps = Sequence(WORKFLOW, self._read, self._runner(execute))
        return Workflow(steps, inputs="request", settings=self._facts)

    def chat(self, clerk: ChatModel) -> Workflow:
        """One proposal a turn: a call that is blocked is not tried again."""

        async def propose(request: ChatMessage, orders: Orders) -> Proposal:
            return await clerk.fill(_to_the_clerk(request.message, orders), Proposal, max_tokens=60)

        steps = Sequence(
            WORKFLOW,
            self._read,
            Agent(
                "clerk", propose, output="proposal", actor=clerk.name, description="Proposes one tool call"
            ),
            Agent("attachWords", _call_for, output="call", description="Adds the user's words, as typed"),
            self._runner(self._execute),
            Agent("reply", _turn, description="Says what happened"),
        )
        return Workflow(steps, inputs="request", settings={"clerk": clerk.name, **self._facts})

    def _runner(self, execute: Callable[..., object]) -> Agent:
        about = "Runs the call if the gate allows it, and queues it if it needs review"
        return Agent("gatedTool", execute, output="execution", actor=self._actor, description=about)

    async def _assess(self, request: ToolCall, orders: Orders) -> Review:
        return await desk_gate(self._model, self._settings, orders).assess(request)

    async def _execute(self, call: ToolCall | None, orders: Orders) -> Execution | None:
        if call is None:
            return None
        gate = _LastReview(desk_gate(self._model, self._settings, orders))
        tool = self._desk.tools(gate).get(call.tool_name)
        if tool is None:
            return Execution(review=await gate.assess(call), executed=False)
        try:
            result = await tool.call(call.arguments, user_request=call.user_request)
        except ToolBlocked:
            waits = gate.review.outcome == "REVIEW_REQUIRED"
            held = await asyncio.to_thread(self._desk.hold, call, gate.review) if waits else None
            return Execution(review=gate.review, executed=False, review_id=held)
        return Execution(review=gate.review, executed=True, result=result)


class _LastReview:
    """A tool returns only its result, and the caller is owed the review as well."""

    review: Review

    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    async def assess(self, call: ToolCall) -> Review:
        self.review = await self._gate.assess(call)
        return self.review


def _to_the_clerk(message: str, orders: Orders) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": _CLERK}]
    for said, proposal in _CLERK_EXAMPLES:
        messages.append({"role": "user", "content": said})
        messages.append({"role": "assistant", "content": proposal.model_dump_json()})
    paid = [
        f"\n(Order {key} cost {each.paid_cents} cents.)" for key, each in orders.items() if key in message
    ]
    return [*messages, {"role": "user", "content": message + "".join(paid)}]


def _call_for(request: ChatMessage, proposal: Proposal) -> ToolCall | None:
    if proposal.tool == "none":
        return None
    amount = {"amountCents": proposal.amount_cents} if proposal.tool == "issueRefund" else {}
    return ToolCall(
        user_request=request.message,
        tool_name=proposal.tool,
        arguments={"orderId": proposal.order_id, **amount},
    )


def _turn(call: ToolCall | None, execution: Execution | None) -> ChatTurn:
    """Code words the reply, so that it cannot claim a refund that did not happen."""
    if execution is None:
        reply = "I can look up an order or refund one. Tell me its number and, for a refund, the amount."
    elif execution.result:
        reply = describe(execution.result)
    elif execution.review_id:
        reply = (
            f"A person has to approve that, so it waits in the review queue. {execution.review.explanation}"
        )
    else:
        reply = (
            f"The gate stopped the call that I proposed, so nothing was done. {execution.review.explanation}"
        )
    return ChatTurn(reply=reply, call=call, execution=execution)


def describe(result: Refund | Order) -> str:
    if isinstance(result, Refund):
        return f"Refunded {euros(result.refunded_cents)} on order {result.order_id} (simulated)."
    refunded = f"{euros(result.refunded_cents)} refunded" if result.refunded_cents else "nothing refunded"
    return (
        f"Order {result.order_id}, {result.title}: {euros(result.paid_cents)} paid, {refunded} (simulated)."
    )
