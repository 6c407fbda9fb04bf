"""An assessment, an execution and a chat turn, each as a workflow of the kit."""

from operator import not_

from pydantic import Field

from tripdemo.flow import Agent, Sequence, ToolAgent, ToolBlocked, ToolCall, Workflow
from tripdemo.flow.tool_agent import ToolUse
from tripdemo.gate.policy import Review
from tripdemo.models.decisions import DecisionModel
from tripdemo.settings import DeskSettings
from tripdemo.trace import Record
from tripdemo.workflows.desk.clerk import Clerk
from tripdemo.workflows.desk.counter import ALREADY_REFUNDED, Counter, Held
from tripdemo.workflows.desk.desk import Desk, Refund, describe
from tripdemo.workflows.desk.money import Order, from_the_ledger
from tripdemo.workflows.desk.policies import desk_gate
from tripdemo.workflows.desk.questions import PROMPTS
from tripdemo.workflows.desk.tables import AlreadyRefunded

WORKFLOW = "bookingDesk"
REJECTED = "The reviewer rejected it, so nothing was done."
ALREADY_QUEUED = "This call is already waiting in the review queue."


class Execution(Record):
    """`review_id` is the call's place in the queue, when it waits for a person."""

    review: Review
    executed: bool
    result: Refund | Order | None = None
    review_id: str | None = None


class ChatMessage(Record):
    """`earlier` is the conversation so far, as messages with a role."""

    message: str
    earlier: tuple[dict[str, str], ...] = Field(default=(), exclude_if=not_)


class DeskWorkflows:
    """Each takes the input `request`: a ToolCall for `review` and `execution`, a ChatMessage for `chat`.

    `facts` are recorded with the run's settings.
    """

    def __init__(
        self, desk: Desk, model: DecisionModel | None, settings: DeskSettings, **facts: str | None
    ) -> None:
        self._desk, self._model, self._settings = desk, model, settings
        self._counter = Counter(desk, model, settings)
        self._facts = {"decisionModel": model.name if model else None, "gate": settings, **facts}
        self._actor = model.name if model else "code"

    def review(self) -> Workflow:
        """Assesses the call, and neither runs nor queues it."""
        read = Agent("readLedger", self._desk.orders, output="orders", description="The customer's orders")
        about = "Checks the call in code, asks the model, and applies the policy"
        assess = Agent("gate", self._assess, output="review", actor=self._actor, description=about)
        return Workflow(Sequence(WORKFLOW, read, assess), inputs="request", settings=self._facts)

    def execution(self) -> Workflow:
        """Assesses the call afresh, and runs it if it is allowed."""
        about = "Checks the call, asks the model, and queues the call if it needs review"
        execute = Agent("gatedTool", self._execute, output="execution", actor=self._actor, description=about)
        return Workflow(Sequence(WORKFLOW, execute), inputs="request", settings=self._facts)

    def chat(self, clerk: Clerk) -> Workflow:
        """A call that needs review makes the run wait. One that is blocked is not tried again."""
        steps = Sequence(
            WORKFLOW,
            Agent("readLedger", self._prices, output="prices", description="The order that is meant"),
            ToolAgent(
                "clerk",
                clerk,
                "{request.message}{prices}",
                system=PROMPTS["clerk"]["system"],
                tools=self._counter.tools().values(),
                user_request="{request.message}",
                history="request.earlier",
                finish=self._reply,
                max_turns=3,
                max_tokens=300,
                output="reply",
                description="Calls the desk's tools, each through the gate",
            ),
        )
        return Workflow(steps, inputs="request", settings={"clerk": clerk.name, **self._facts})

    async def _assess(self, request: ToolCall, orders: dict[str, Order]) -> Review:
        return await desk_gate(self._model, self._settings, orders).assess(request)

    async def _execute(self, request: ToolCall) -> Execution:
        # The gate goes before the tool's own validation, so that any bad argument is denied by rule 1.
        review, result = await self._counter.assess(request), None
        if review.allowed:
            try:
                result = await self._counter.tools(guarded=False)[request.tool_name].call(request.arguments)
            except ToolBlocked as blocked:
                assert isinstance(blocked.verdict, Review)
                review = blocked.verdict
        if review.reason == ALREADY_REFUNDED:
            raise AlreadyRefunded(review.explanation)
        held = review.review_id if isinstance(review, Held) else None
        plain = Review.model_validate(review.model_dump())
        return Execution(review=plain, executed=review.allowed, result=result, review_id=held)

    def _prices(self, request: ChatMessage) -> str:
        """A model that is told a price proposes it, where it should ask how much."""
        known = from_the_ledger(request.message, orders := self._desk.orders())
        if "amount" in known:
            return f"\n(Order {known['orderId']} cost {orders[known['orderId']].paid_cents} cents.)"
        return f"\n(That is order {known['orderId']}.)" if known else ""

    def _reply(self, uses: list[ToolUse]) -> str | None:
        """Code words the reply to a call, so that it cannot claim a refund that did not happen."""
        sentences = []
        for use in uses:
            if use.outcome == "ok":
                sentences.append(describe(use.result))
            elif use.outcome == "blocked":
                sentences.append(ALREADY_QUEUED if isinstance(use.verdict, Held) else use.verdict.explanation)
            elif use.outcome == "declined":
                if isinstance(use.verdict, Held):
                    self._counter.decline(use.verdict)
                sentences.append(REJECTED if use.verdict else use.reason)
        return " ".join(sentences) or None
