"""A checked tree of steps that can be run any number of times, also at once, and resumed."""

import secrets
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from inspect import Parameter
from typing import TYPE_CHECKING, Any, Literal
from weakref import WeakValueDictionary

from pydantic import BaseModel, TypeAdapter

from tripdemo.errors import Conflict, InvalidRequest
from tripdemo.flow.ask import YES_OR_NO, Ask
from tripdemo.flow.calling import gathered
from tripdemo.flow.inputs import parameters_for, read, reader_of, request_in
from tripdemo.flow.replay.ahead import ahead_of
from tripdemo.flow.replay.asking import not_for_guests
from tripdemo.flow.replay.edits import models_named, replacement
from tripdemo.flow.replay.fork import NOT_GIVEN, Fork
from tripdemo.flow.replay.inputs import RecordedInputs
from tripdemo.flow.replay.journal import Checkpoint, Journal, Outset
from tripdemo.flow.replay.matching import hash_of
from tripdemo.flow.replay.past import Past, id_in, lineage
from tripdemo.flow.replay.values import Values
from tripdemo.flow.reviewing import ANSWER, is_review
from tripdemo.flow.step import Scope, Step
from tripdemo.trace.events import Event, ForkPoint, Question, RunResumed, RunStarted
from tripdemo.trace.exact import exact
from tripdemo.trace.recorder import Listener, Recorder, Waiting, each_jsonable, recording
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Trace

if TYPE_CHECKING:
    from networkx import DiGraph


def new_run_id() -> str:
    """Whoever knows a run's id can open it, so it cannot be guessed. It is a valid OTLP trace id too."""
    return secrets.token_hex(16)


def _joined(listeners: Iterable[Listener], run: RunStarted, earlier: Iterable[Event]) -> Iterable[Listener]:
    """In a program that has set up OpenTelemetry, a run's spans also join its trace."""
    if "opentelemetry.trace" not in sys.modules:
        return listeners
    from tripdemo.trace.otlp.joining import Joining, is_traced

    return [*listeners, Joining(run, earlier)] if is_traced() else listeners


@dataclass(frozen=True)
class Result:
    """A run that is "waiting" has a `question` and no output yet."""

    run_id: str
    output: Any
    scope: Scope
    events: list[Event]
    status: Literal["ok", "waiting"] = "ok"
    question: Question | None = None


class Workflow:
    """Raises WiringError at once if a step reads a key that neither `inputs` nor an earlier step gives.

    `inputs` are names, or a mapping from names to types; `examples` are sets of inputs to offer on a form.
    `result` makes the run's output from the final scope; by default that is the root step's output.
    `settings` are facts about this workflow to keep with each run, for comparing runs. `ignoring` lists
    parts of the inputs that only tune the wiring, such as "request.options": a fork may change those and
    still reuse the steps that were given them.
    """

    def __init__(
        self,
        root: Step,
        *,
        inputs: Iterable[str] | Mapping[str, Any] = (),
        result: Callable[[Scope], Any] | None = None,
        settings: Scope | None = None,
        examples: Iterable[Scope] = (),
        ignoring: Iterable[str] = (),
    ) -> None:
        self.inputs = (inputs,) if isinstance(inputs, str) else tuple(inputs)
        root.check(frozenset(self.inputs))
        self.name = root.name
        self.topology = root.describe(None)
        self.examples = tuple(map(dict, examples))
        self._types = dict(inputs) if isinstance(inputs, Mapping) else {}
        self._ignoring = (ignoring,) if isinstance(ignoring, str) else tuple(ignoring)
        self.root, self.result, self.settings = root, result, dict(settings or {})
        self.steps = dict(root.walk())  # by the id of each one's node, parents first
        for step in self.steps.values():
            step.check_in(self.inputs, self.steps.values())
        self._ahead = cache(partial(ahead_of, root, self.inputs if result else ()))
        # The models that forks have changed to, by run and name, for as long as their caller has them.
        self._lent: WeakValueDictionary[tuple[str, str], Any] = WeakValueDictionary()

    def graph(self) -> "DiGraph[str]":
        """The steps, with an edge wherever one may follow another or reads what it wrote."""
        from tripdemo.trace.graph import graph_of

        return graph_of(self.topology)

    def rewired(self, change: Callable[[Step], Step]) -> "Workflow":
        """A copy in which each step, parents first, is whatever `change` returns for it."""
        return Workflow(
            self.root.rewired(change),
            inputs=self._types or self.inputs,
            result=self.result,
            settings=self.settings,
            examples=self.examples,
            ignoring=self._ignoring,
        )

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Each input's `annotation` and `default`."""
        return parameters_for(self.root, self.inputs, self._types)

    @property
    def request(self) -> type[BaseModel] | None:
        """The type of the only input, if that is a pydantic model."""
        return request_in(self.parameters)

    @cached_property
    def _readers(self) -> dict[str, TypeAdapter[Any]]:
        return {name: reader_of(parameter) for name, parameter in self.parameters.items()}

    def read(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Inputs from their JSON, each as its type. Raises InvalidRequest for any that is wrong."""
        if strays := [key for key in given if key not in self.inputs]:
            takes = ", ".join(self.inputs) or "none"
            raise InvalidRequest(
                f"{self.name} has no input {strays[0]!r}. It takes: {takes}.", field=strays[0]
            )
        return self._complete({key: read(key, self._readers[key], value) for key, value in given.items()})

    def _complete(self, scope: dict[str, Any]) -> dict[str, Any]:
        for key in self.inputs:
            if key not in scope:
                if self.parameters[key].default is Parameter.empty:
                    raise InvalidRequest(f"{self.name} needs the input {key!r}.", field=key)
                scope[key] = self.parameters[key].default
        return scope

    async def run(
        self,
        inputs: Scope | None = None,
        *,
        listeners: Iterable[Listener] = (),
        run_id: str | None = None,
        fork: Fork | None = None,
        checkpoint: Checkpoint | None = None,
        events_only: bool = False,
    ) -> Result:
        """Each listener gets every event as it happens. Cancelling this coroutine cancels every call.

        `checkpoint` is awaited before and after a tool with side effects, to store the events so far. With
        `events_only`, no `inputs` will be given to `resume`, so the run cannot wait unless they are stored.
        """
        scope = self._complete({key: await gathered(value) for key, value in (inputs or {}).items()})
        values = Values(given_again=not events_only)
        shapes = {key: values.add(key, value, is_input=True) for key, value in scope.items()}
        started = RunStarted(
            run_id=run_id or new_run_id(),
            workflow=self.name,
            epoch_ms=time.time() * 1000,
            topology=self.topology,
            inputs=each_jsonable(scope),
            settings=jsonable(self.settings),
            forked_from=fork.run_id if fork else None,
            fork=self.check_fork(fork, scope) if fork else None,
            shapes={key: shape for key, shape in shapes.items() if shape},
            effects=tuple(fork._past.effects()) if fork else (),
        )
        models = self._models(started, fork._models if fork else {})
        journal = Journal(
            started, Past(), values, fork, models, None, checkpoint, self._ignoring, self._ahead
        )
        return await self._play(scope, Recorder(_joined(listeners, started, ())), started, journal)

    def check_fork(self, fork: Fork, inputs: Scope | None = None) -> ForkPoint:
        """Raises InvalidRequest if this workflow lacks the fork's step, or its new value does not fit."""
        point = fork.point
        step = self.steps.get(point.node)
        if step is None and (point.replaced or not point.round):
            raise InvalidRequest(f"{self.name} no longer has the step {point.node}.", field="step")
        for edit in point.edits if point.guest else ():
            inside = self.steps[edit.node].walk() if edit.node in self.steps and not edit.round else ()
            if edit.replaced and any(isinstance(each, Ask) for _, each in inside):
                raise not_for_guests("answer a question")
        if step and point.replaced:
            value = replacement(point, step.restore)
            for user in () if point.round else (step, self.steps.get(point.node.rpartition("/")[0])):
                if user and (fault := user._fault_in(step, value)):
                    raise InvalidRequest(f"The new output does not fit: {fault}", field="output")
        before, ignoring = fork._past.trace.started, self._ignoring
        if (
            before
            and inputs is not None
            and hash_of(before.inputs, ignoring) != hash_of(each_jsonable(inputs), ignoring)
        ):
            return point.model_copy(update={"earlier": tuple(e for e in point.earlier if not e.replaced)})
        return point

    def _models(self, started: RunStarted, given: Mapping[str, Any]) -> dict[str, Any]:
        """The model for each name in a fork's edits."""
        models = {}
        for name in models_named(started.fork):
            lent = (self._lent.get((run or "", name)) for run in (started.run_id, started.forked_from))
            own = (getattr(step, "_model", None) for step in self.steps.values())
            found = (model for model in (given.get(name), *lent, *own) if model and model.name == name)
            if (model := next(found, None)) is None:
                raise InvalidRequest(f"This fork changed a step's model to {name}. Give it.", field="model")
            models[name] = model
            with suppress(TypeError):  # some objects take no weak reference
                self._lent[started.run_id, name] = model
        return models

    async def resume(
        self,
        events: Iterable[Event],
        answer: Any = NOT_GIVEN,
        *,
        listeners: Iterable[Listener] = (),
        checkpoint: Checkpoint | None = None,
        inputs: Scope | None = None,
        origin: Iterable[Event] | None = None,
        model: Any = None,
        models: Iterable[Any] = (),
        question: str | None = None,
        events_only: bool = False,
    ) -> Result:
        """Go on with a run that waits for an `answer`, or that failed or was interrupted.

        It stays the same run: the listeners get the new events, and the result has all of them. Given the id
        of a `question`, the answer counts for no other. `inputs` are needed only for values that events
        cannot hold. For a fork, `origin` is the events of the run that it came from, and `model` or `models`
        what its edits changed to.
        """
        past = Past.of(events)
        trace, started = past.trace, self._start_of(past.trace)
        resumed, given = RunResumed(epoch_ms=time.time() * 1000), None
        if answer is not NOT_GIVEN:
            resumed, _ = self._answering(trace, answer, question)
            given = resumed.answered or 0, answer
        elif trace.question:
            raise InvalidRequest(f"This run waits for an answer to: {trace.question.text}", field="answer")
        if inputs:  # they may differ from those that a loop's rounds were made with
            past.paused.clear()
        values = Values(given_again=not events_only)
        scope = RecordedInputs(started, self.parameters, self._readers).scope(inputs or {}, values)
        if values.missing and trace.question:
            step = next(
                s.started.node for s in lineage(trace.spans[trace.question.span])[::-1] if s.started.node
            )
            values.require(self._ahead(step).needed if step in self.steps else ())
        journal = Journal(
            started,
            past,
            values,
            Fork._again(started.fork, origin) if started.fork and origin is not None else None,
            self._models(started, {each.name: each for each in (*models, model) if each is not None}),
            given,
            checkpoint,
            self._ignoring,
            self._ahead,
        )
        recorder = Recorder(_joined(listeners, started, past.events), past.events, past.last_span)
        recorder.ended = trace.ended is not None and trace.ended.status == "ok"
        return await self._play(scope, recorder, resumed, journal)

    def check_answer(self, events: Iterable[Event] | Trace, answer: Any) -> Any:
        """The answer as its type. Raises InvalidRequest unless the run waits for an answer such as this."""
        return self._answering(events if isinstance(events, Trace) else Trace(events), answer, None)[1]

    def _answering(self, trace: Trace, answer: Any, named: str | None) -> tuple[RunResumed, Any]:
        self._start_of(trace)
        if (question := trace.question) is None:
            raise InvalidRequest("This run is not waiting for an answer.", field="answer")
        if named not in (None, question.id):
            raise Conflict(f"This run waits for an answer to another question: {question.text}")
        asked = trace.spans.get(question.span)
        step = self.steps.get(asked.started.node or "") if asked else None
        reply = (step._answer if isinstance(step, Ask) else YES_OR_NO).adapter
        value = read("answer", ANSWER if asked and is_review(asked) else reply, answer)
        # It is kept as it was given, so that it is never validated twice, unless it is a secret.
        kept = value if exact(value).hidden else answer
        resumed = RunResumed(
            epoch_ms=time.time() * 1000,
            answered=question.span,
            answer=jsonable(kept),
            shape=exact(kept).shape,
        )
        return resumed, value

    def _start_of(self, trace: Trace) -> RunStarted:
        if trace.started is None or trace.started.workflow != self.name:
            raise InvalidRequest(f"These events are not those of a run of {self.name}.")
        return trace.started

    def inputs_of(self, started: RunStarted) -> dict[str, Any]:
        """The inputs of a recorded run. Raises InvalidRequest if one was not stored whole."""
        recorded = RecordedInputs(started, self.parameters, self._readers)
        return {key: recorded.whole(key) for key in started.inputs}

    async def _play(
        self, scope: dict[str, Any], recorder: Recorder, first: RunStarted | RunResumed, journal: Journal
    ) -> Result:
        assert journal.started
        run_id = journal.started.run_id
        # A fork that runs inside a step is another attempt by that step, which must not repeat its effects.
        if journal.around and journal.point:
            journal.around.step.of_step.try_again()
        try:
            with recording(recorder, first) as run:
                run.step = Outset(journal)
                try:
                    written = await self.root.execute(scope)
                except Waiting:
                    journal.values.check(journal.needed, afresh=True)
                    raise
                scope |= written
                if self.result:
                    run.output = self.result(scope)
                else:
                    run.output = scope.get(self.root.output) if self.root.output else dict(written)
        except Waiting as waiting:
            if waiting.question.id != id_in(journal.started, waiting.question.span):
                raise  # it is for the run around this one
            journal.past.leave_on(recorder.events[-1])
            return Result(run_id, None, scope, recorder.events, "waiting", waiting.question)
        return Result(run_id, run.output, scope, recorder.events)
