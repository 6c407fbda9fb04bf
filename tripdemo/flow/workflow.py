"""A checked tree of steps that can be run any number of times, also at once, and resumed."""

import secrets
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import Parameter
from typing import Any, Literal

from pydantic import BaseModel, TypeAdapter

from tripdemo.errors import InvalidRequest
from tripdemo.flow.ask import YES_OR_NO, Ask
from tripdemo.flow.fork import NOT_GIVEN, Fork
from tripdemo.flow.inputs import parameters_for, read, reader_of, request_in
from tripdemo.flow.journal import Checkpoint, Journal, Outset, replacement
from tripdemo.flow.step import Scope, Step
from tripdemo.trace.events import Event, ForkPoint, Question, RunResumed, RunStarted
from tripdemo.trace.recorder import Listener, Recorder, Waiting, each_jsonable, recording
from tripdemo.trace.shapes import Unrestorable, jsonable, rebuilt, shape_of
from tripdemo.trace.tree import Trace


def new_run_id() -> str:
    """Whoever knows a run's id can open it, so it cannot be guessed. It is a valid OTLP trace id too."""
    return secrets.token_hex(16)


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
        self._root, self._result, self._settings = root, result, dict(settings or {})

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Each input's `annotation` and `default`."""
        return parameters_for(self._root, self.inputs, self._types)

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
    ) -> Result:
        """Each listener gets every event as it happens. Cancelling this coroutine cancels every call.

        `checkpoint` is awaited before and after a tool with side effects, to store the events so far.
        """
        scope = self._complete(dict(inputs or {}))
        point = self.check_fork(fork) if fork else None
        started = RunStarted(
            run_id=run_id or new_run_id(),
            workflow=self.name,
            epoch_ms=time.time() * 1000,
            topology=self.topology,
            inputs=each_jsonable(scope),
            settings=jsonable(self._settings),
            forked_from=fork.run_id if fork else None,
            fork=point,
            shapes={key: shape for key, value in scope.items() if (shape := shape_of(value))},
        )
        journal = Journal((), fork, point, fork._model if fork else None, self._ignoring, checkpoint)
        return await self._play(started.run_id, scope, Recorder(listeners), started, journal)

    def check_fork(self, fork: Fork) -> ForkPoint:
        """Raises InvalidRequest if this workflow lacks the fork's step, or its new value does not fit."""
        point = fork.point
        step = dict(self._root._walk()).get(point.node)
        if step is None and (point.replaced or not point.round):
            raise InvalidRequest(f"{self.name} no longer has the step {point.node}.", field="step")
        if step and point.replaced:
            replacement(point, step.restore)
        return point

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
    ) -> Result:
        """Go on with a run that waits for an `answer`, or that failed or was interrupted.

        It stays the same run: the listeners get the new events, and the result has all of them. `inputs` are
        needed only for values that JSON cannot hold. For a fork, `origin` is the events of the run that it
        came from, and `model` the model that it changed to.
        """
        earlier = list(events)
        trace = Trace(earlier)
        started = self._start_of(trace)
        resumed = RunResumed(epoch_ms=time.time() * 1000)
        if answer is not NOT_GIVEN:
            question, value = self._checked(trace, answer)
            resumed = resumed.model_copy(update={"answered": question.span, "answer": value})
        elif trace.question:
            raise InvalidRequest(f"This run waits for an answer to: {trace.question.text}", field="answer")
        point = started.fork
        if point and point.model and model is None:
            raise InvalidRequest(
                f"This fork changed a step's model to {point.model}. Give it.", field="model"
            )
        scope = {key: self._input(started, key) for key in started.inputs if key not in (inputs or {})}
        fork = Fork._again(point, origin) if point and origin is not None else None
        journal = Journal([*earlier, resumed], fork, point, model, self._ignoring, checkpoint)
        recorder = Recorder(listeners, earlier)
        recorder.ended = trace.ended is not None and trace.ended.status == "ok"
        return await self._play(started.run_id, scope | dict(inputs or {}), recorder, resumed, journal)

    def check_answer(self, events: Iterable[Event], answer: Any) -> None:
        """Raises InvalidRequest unless the run waits for an answer such as this."""
        self._checked(Trace(events), answer)

    def _checked(self, trace: Trace, answer: Any) -> tuple[Question, Any]:
        self._start_of(trace)
        if (question := trace.question) is None:
            raise InvalidRequest("This run is not waiting for an answer.", field="answer")
        asked = trace.spans.get(question.span)
        step = dict(self._root._walk()).get(asked.started.node or "") if asked else None
        adapter = step._adapter if isinstance(step, Ask) else YES_OR_NO
        return question, jsonable(read("answer", adapter, answer))

    def _start_of(self, trace: Trace) -> RunStarted:
        if trace.started is None or trace.started.workflow != self.name:
            raise InvalidRequest(f"These events are not those of a run of {self.name}.")
        return trace.started

    def _input(self, started: RunStarted, key: str) -> Any:
        data, shape = started.inputs[key], started.shapes.get(key)
        if key in self.inputs and (shape is not None or started.format_version == 1):
            try:
                value = read(key, self._readers[key], data)
                if shape is None or shape_of(value) == shape:
                    return value
            except InvalidRequest:
                pass
        try:
            return rebuilt(data, shape)
        except Unrestorable:
            problem = f"The input {key!r} cannot be made again from its JSON. Give it in `inputs`."
            raise InvalidRequest(problem, field=key) from None

    async def _play(
        self,
        run_id: str,
        scope: dict[str, Any],
        recorder: Recorder,
        first: RunStarted | RunResumed,
        journal: Journal,
    ) -> Result:
        try:
            with recording(recorder, first) as run:
                run.step = Outset(journal)
                written = await self._root.execute(scope)
                scope |= written
                if self._result:
                    run.output = self._result(scope)
                else:
                    run.output = scope.get(self._root.output) if self._root.output else dict(written)
        except Waiting as waiting:
            return Result(run_id, None, scope, recorder.events, "waiting", waiting.question)
        return Result(run_id, run.output, scope, recorder.events)
