"""Starting the desk's workflows for a visitor, from the page and from REST alike."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from tripdemo.errors import InvalidRequest, ModelRequired, NotFound, TripdemoError
from tripdemo.flow import ToolCall, Workflow
from tripdemo.flow.reviewing import labelled
from tripdemo.gate.base import MAX_REQUEST
from tripdemo.models import Engine
from tripdemo.models.decision_choice import decision_model
from tripdemo.runs import Progress, Run, Runner, Visitor, labels, resuming
from tripdemo.runs.entry import Job
from tripdemo.runs.storing import stored
from tripdemo.settings import DeskSettings, Way, read_environment
from tripdemo.trace.events import RunStarted
from tripdemo.workflows.desk.clerk import Clerk
from tripdemo.workflows.desk.desk import Decision, Desk, QueuedReview
from tripdemo.workflows.desk.money import Order
from tripdemo.workflows.desk.policies import desk_gate
from tripdemo.workflows.desk.workflow import ChatMessage, DeskWorkflows

NO_ENGINE = "rules"
_TURNS_SHOWN, _TURNS_REMEMBERED = 20, 3
_LONGEST_MESSAGE = 8000  # characters. The gate reads fewer, and holds the rest for a person.
_SHARED = "rest"  # an owner is otherwise a hash, so no visitor has this name

T = TypeVar("T")


async def at_desk(method: Callable[..., T], *args: Any) -> T:
    """A plan can do without the database and the desk cannot, so it waits longer for it."""
    return await stored(method, *args, patience=30)


class DeskRuns:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.settings = read_environment(DeskSettings)

    def desk(self, visitor: Visitor) -> Desk:
        return Desk(self._runner.database, visitor.owner or _SHARED)

    async def review(
        self, call: ToolCall, visitor: Visitor, engine: str | None, way: Way | None = None
    ) -> Run:
        return await self._start(DeskWorkflows.review, "Assess", call, visitor, engine, way)

    async def execute(self, call: ToolCall, visitor: Visitor, engine: str | None) -> Run:
        """Always the host's way: a caller who could pick one would pick the weakest."""
        return await self._start(DeskWorkflows.execution, "Run", call, visitor, engine, None)

    async def chat(self, message: str, visitor: Visitor, engine_name: str | None) -> Run:
        if not message.strip() or len(message) > _LONGEST_MESSAGE:
            raise InvalidRequest(f"Type a message of 1 to {_LONGEST_MESSAGE:,} characters.", field="message")
        engine = self._runner.engines.get(engine_name, api_key=visitor.api_key, needs_model=True)
        if engine.base is None:
            raise ModelRequired(f"The chat needs a language model. {engine.advice}")
        workflow = self._workflows(visitor, engine, self.settings).chat(_clerk_of(engine))
        inputs = {"request": ChatMessage(message=message, earlier=_open_talk(await self.turns(visitor)))}
        run = await self._runner.launch(workflow, inputs, visitor, engine, f"Chat: {message[:80]}")
        await at_desk(self.desk(visitor).add_turn, run.id)
        return run

    async def turns(self, visitor: Visitor) -> list[Progress]:
        """The visitor's chat so far, but for runs that were deleted."""
        turns = []
        for run_id in await at_desk(self.desk(visitor).turns, _TURNS_SHOWN):
            with suppress(NotFound):
                turns.append(await self._runner.load(run_id))
        return turns

    async def decide(
        self, review_id: str, visitor: Visitor, *, approve: bool, changes: dict[str, Any] | None = None
    ) -> Decision:
        desk = self.desk(visitor)
        decision = await (
            at_desk(desk.approve, review_id, changes) if approve else at_desk(desk.reject, review_id)
        )
        if (queued := await at_desk(desk.review, review_id)).run_id:
            with suppress(TripdemoError):  # the decision stands, even if its run is gone
                trace = (await self._runner.load(queued.run_id)).trace
                # A chat's decision is kept when its run is told.
                if trace.roots and trace.started and "message" not in trace.started.inputs["request"]:
                    case = labelled(queued.call.model_dump(), _answer_to(queued))
                    whose = self._runner.database, visitor.owner or "", trace
                    await at_desk(labels.keep_review, *whose, trace.roots[0], case)
            await self.tell(queued.run_id, visitor)
        return decision

    async def tell(self, run_id: str, visitor: Visitor) -> None:
        """Answer a run that waits on a review which has been decided, or is gone from the queue."""
        with suppress(TripdemoError):  # the chat shows the decision even if the run cannot go on
            while question := (await self._runner.load(run_id)).trace.question:
                if question.step != "review":
                    return
                answer = None
                with suppress(NotFound):
                    queued = await at_desk(self.desk(visitor).review, question.data["verdict"]["reviewId"])
                    if queued.run_id == run_id and queued.status == "pending":
                        return
                    answer = _answer_to(queued) if queued.run_id == run_id else None
                run = await resuming.answer(
                    self._runner, run_id, visitor, answer or False, question.id, is_label=answer is not None
                )
                await asyncio.wait([run.task])
                if run.error:
                    return

    async def reset(self, visitor: Visitor) -> None:
        desk = self.desk(visitor)
        waiting = {item.run_id for item in await at_desk(desk.queue) if item.status == "pending"}
        await at_desk(desk.reset)
        for run_id in filter(None, waiting):
            await self.tell(run_id, visitor)

    def again(self, started: RunStarted, visitor: Visitor) -> Job:
        """The workflow of a stored run, to answer, resume or edit it."""
        facts, request, engine = started.settings, started.inputs["request"], None
        with suppress(ModelRequired, InvalidRequest):
            engine = self._runner.engines.get(facts.get("engine") or NO_ENGINE, api_key=visitor.api_key)
        runs_it = any(step.name == "gatedTool" for step in started.topology.children)
        way = self.settings.way if runs_it or "message" in request else facts["gate"]["way"]
        workflows = self._workflows(visitor, engine, self.settings.model_copy(update={"way": way}))
        if "message" not in request:
            workflow = workflows.execution() if runs_it else workflows.review()
            return Job(workflow, {"request": ToolCall.model_validate(request)}, engine)
        clerk = _clerk_of(engine) if engine and engine.base else Clerk(facts["clerk"], None)
        # Answering needs no model, so it takes no place in the local models' queue.
        needed = engine if engine and engine.name != "local" else None
        return Job(workflows.chat(clerk), {"request": ChatMessage.model_validate(request)}, needed)

    def _workflows(self, visitor: Visitor, engine: Engine | None, settings: DeskSettings) -> DeskWorkflows:
        model = decision_model(self._runner.settings, engine)
        return DeskWorkflows(self.desk(visitor), model, settings, engine=engine.name if engine else None)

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
        desk, engine, advice = self.desk(visitor), None, self._runner.engines.advice
        settings = self.settings.model_copy(update={"way": way or self.settings.way})
        # A call that code refuses must not wait for a model to be downloaded, or for its turn at one.
        refused = desk_gate(None, settings, await at_desk(desk.orders)).refuse(call)
        if not refused and not self._runner.settings.decision_url and engine_name != NO_ENGINE:
            try:
                engine = self._runner.engines.get(engine_name, api_key=visitor.api_key)
            except ModelRequired as error:
                advice = error.message
        model = None if refused else decision_model(self._runner.settings, engine)
        facts = {"engine": engine.name if engine else None, "advice": None if model or refused else advice}
        workflow = build(DeskWorkflows(desk, model, settings, **facts))
        title = f"{verb}: {call.user_request[:80]}"
        return await self._runner.launch(workflow, {"request": call}, visitor, engine, title)


def _answer_to(decided: QueuedReview) -> bool | dict[str, Any]:
    return {"arguments": decided.corrected} if decided.corrected else decided.status == "approved"


def _open_talk(turns: list[Progress]) -> tuple[dict[str, str], ...]:
    """The turns since a refund was last paid or queued: the words behind one must not ask for another."""
    talk: list[dict[str, str]] = []
    for turn in turns[-_TURNS_REMEMBERED:]:
        started, ended, spans = turn.trace.started, turn.trace.ended, turn.trace.walk()
        is_spent = any(s.started.kind == "ask" or (s.name, s.status) == ("issueRefund", "ok") for s in spans)
        said = started.inputs["request"]["message"] if started else ""
        if is_spent or len(said) > MAX_REQUEST or not (ended and ended.status == "ok"):
            talk = []
        else:
            talk.append({"role": "user", "content": said})
            talk.append({"role": "assistant", "content": str(ended.output)})
    return tuple(talk)


def _clerk_of(engine: Engine) -> Clerk:
    """A hosted base model is enough. Locally the gate's model is loaded anyway, and the other is weak."""
    model = engine.enhanced if engine.name == "local" else engine.base
    assert model
    return Clerk(model.name, model)
