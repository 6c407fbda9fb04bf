"""Starting the desk's workflows for a visitor, from the page and from REST alike."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from tripdemo.errors import InvalidRequest, ModelRequired
from tripdemo.flow import ToolCall, Workflow
from tripdemo.gate.gate import MAX_REQUEST
from tripdemo.gate.policy import Way, load_gate_settings
from tripdemo.models.decision_choice import decision_model
from tripdemo.runs import Progress, Run, Runner, Visitor
from tripdemo.runs.history import stored
from tripdemo.workflows.desk.desk import Desk
from tripdemo.workflows.desk.policies import Order, desk_gate
from tripdemo.workflows.desk.tables import Ledger
from tripdemo.workflows.desk.workflow import ChatMessage, DeskWorkflows

NO_ENGINE = "rules"
_SHARED = "rest"  # an owner is otherwise a hash, so no visitor has this name


T = TypeVar("T")


async def at_desk(method: Callable[..., T], *args: Any) -> T:
    """A plan can do without the database and the desk cannot, so it waits longer for it."""
    return await stored(method, *args, patience=30)


def is_desk_run(progress: Progress) -> bool:
    started = progress.trace.started
    return bool(started and not progress.imported and "gate" in started.settings)


class DeskRuns:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.settings = load_gate_settings()

    def desk(self, visitor: Visitor) -> Desk:
        runner = self._runner
        return Desk(Ledger(runner.database, visitor.owner or _SHARED, runner.settings.retention_days))

    async def review(
        self, call: ToolCall, visitor: Visitor, engine: str | None, way: Way | None = None
    ) -> Run:
        return await self._start(DeskWorkflows.review, "Assess", call, visitor, engine, way)

    async def execute(self, call: ToolCall, visitor: Visitor, engine: str | None) -> Run:
        """Always the host's way: a caller who could pick one would pick the weakest."""
        return await self._start(DeskWorkflows.execution, "Run", call, visitor, engine, None)

    async def chat(self, message: str, visitor: Visitor, engine_name: str | None) -> Run:
        if not message.strip() or len(message) > MAX_REQUEST:
            raise InvalidRequest(f"Type a message of 1 to {MAX_REQUEST:,} characters.", field="message")
        engine = self._runner.engines.get(engine_name, api_key=visitor.api_key)
        if engine.enhanced is None:
            raise ModelRequired("The chat needs a language model. Without one, propose a call yourself.")
        model = decision_model(self._runner.settings, engine)
        workflow = DeskWorkflows(self.desk(visitor), model, self.settings).chat(engine.enhanced)
        inputs = {"request": ChatMessage(message=message)}
        return await self._runner.launch(workflow, inputs, visitor, engine, f"Chat: {message[:80]}")

    async def book(self, run_id: str, visitor: Visitor) -> Order:
        """Add the plan of a finished trip run to the visitor's orders, at its total. Twice is once."""
        progress = await self._runner.load(run_id)
        ended = progress.trace.ended
        match ended.output if ended else None:
            case {"costs": {"total": int(total)}} if (
                progress.heading.workflow == "planTrip" and 0 < total < 1e9
            ):
                return await at_desk(self.desk(visitor).book, run_id, progress.heading.title, total * 100)
        raise InvalidRequest("Only a finished trip plan can be booked.")

    async def _start(
        self,
        build: Callable[[DeskWorkflows], Workflow],
        verb: str,
        call: ToolCall,
        visitor: Visitor,
        engine_name: str | None,
        way: Way | None,
    ) -> Run:
        desk, engine = self.desk(visitor), None
        settings = self.settings.model_copy(update={"way": way or self.settings.way})
        # A call that code refuses must not wait for a model to be downloaded, or for its turn at one.
        refused = desk_gate(None, settings, await at_desk(desk.orders)).refuse(call)
        if not refused and not self._runner.settings.decision_url and engine_name != NO_ENGINE:
            with suppress(ModelRequired):
                engine = self._runner.engines.get(engine_name, api_key=visitor.api_key)
        model = None if refused else decision_model(self._runner.settings, engine)
        workflow = build(DeskWorkflows(desk, model, settings))
        title = f"{verb}: {call.user_request[:80]}"
        return await self._runner.launch(workflow, {"request": call}, visitor, engine, title)
