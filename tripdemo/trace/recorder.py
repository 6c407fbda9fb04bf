"""Emitting events from wherever a run's code happens to be. Outside a run, nothing is recorded."""

import itertools
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, Self

from tripdemo.errors import TripdemoError
from tripdemo.trace.events import (
    Event,
    Failure,
    InSpan,
    Noted,
    Question,
    RunEnded,
    RunResumed,
    RunStarted,
    SpanEnded,
    SpanEvent,
    SpanStarted,
    Status,
    TextStreamed,
    Usage,
)
from tripdemo.trace.showing import jsonable

Listener = Callable[[Event], object]

BEGAN_IN = "_tripdemo_step"
_GIST = (
    "type",
    "round",
    "judge",
    "step",
    "picked",
    "action",
    "attempt",
    "guardrail",
    "tier",
    "text",
    "label",
)

log = logging.getLogger(__name__)


class Waiting(BaseException):
    """Unwinds a run that needs a person's answer. It is no failure, so `except Exception` lets it by."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.text)
        self.question = question


def failure_of(error: BaseException) -> Failure:
    step = vars(error).get(BEGAN_IN)
    if isinstance(error, TripdemoError):
        return Failure(code=error.code, message=error.message, details=jsonable(error.details), step=step)
    return Failure(code=TripdemoError.code, message=f"{type(error).__name__}: {error}", step=step)


def status_of(error: BaseException | None) -> Status:
    if error is None:
        return "ok"
    if isinstance(error, Waiting):
        return "waiting"
    return "failed" if isinstance(error, Exception) else "cancelled"


@cache
def _all_fields(kind: type[Event]) -> set[str]:
    return set(kind.model_fields)


class Recorder:
    """Numbers, times and keeps one run's events. Listeners are called in order, from any thread.

    The events of a resumed run go on from the `earlier` ones, and its spans from the number `last_span`.
    """

    def __init__(
        self, listeners: Iterable[Listener] = (), earlier: Sequence[Event] = (), last_span: int = 0
    ) -> None:
        self.events: list[Event] = list(earlier)
        self.ended = False
        self.span_ids = itertools.count(last_span + 1)
        self._numbers = itertools.count(earlier[-1].seq + 1 if earlier else 0)
        self._listeners = tuple(listeners)
        self._began = time.perf_counter() - (earlier[-1].at if earlier else 0) / 1000
        self._lock = threading.RLock()

    def now(self) -> float:
        return int((time.perf_counter() - self._began) * 1e6) / 1000

    def add(self, event: Event) -> None:
        """Takes an event that nobody else holds, and stamps it: a copy would cost a fifth of a run's CPU."""
        with self._lock:
            if self.ended:  # a plain function's thread can outlive the run that was cancelled
                return
            fields = event.__dict__
            fields["seq"] = next(self._numbers)
            fields["at"] = event.at or self.now()
            # A set of its own would be half of an event's memory, and one more object for the collector.
            object.__setattr__(event, "__pydantic_fields_set__", _all_fields(type(event)))
            self.events.append(event)
            self.ended = event.type == "run_ended"
            for listener in self._listeners:
                try:
                    listener(event)
                except Exception:
                    log.exception("A listener failed; the run goes on")


def gist(event: Event) -> tuple[Any, ...]:
    """What makes two events of one span the same statement."""
    return tuple(map(vars(event).get, _GIST))


class OpenSpan:
    """The span that is running. Set `output`, `writes` and `usage` before it ends."""

    recorder: Recorder | None = None
    id: int | None = None
    node: str | None = None
    path = ""
    rounds: tuple[int, ...] = ()  # one for each enclosing loop, outermost first
    item: int | None = None
    step: Any = None  # the kit's own record of the step that is running
    candidate: Any = None  # what the innermost loop is judging
    output: Any = None
    usage: Usage | None = None
    calls = 0  # on a step: the model calls that have been recorded in it
    shape: Any = None
    changes: dict[str, Any] | None = None
    opening: InSpan | None = None
    silent = False  # it ended before the run was resumed, so it has nothing to add
    said: Counter[tuple[Any, ...]] | None = None  # before the run was resumed

    def __init__(self, parent: "OpenSpan | None" = None) -> None:
        self.writes: dict[str, Any] = {}
        if parent is not None:
            self.recorder, self.node, self.path = parent.recorder, parent.node, parent.path
            self.rounds, self.item, self.step = parent.rounds, parent.item, parent.step
            self.candidate = parent.candidate

    def add(self, event: InSpan) -> None:
        if self.recorder is None or self.silent:
            return
        fields = event.__dict__
        fields["span"], fields["round"] = self.id or 0, self.rounds[-1] if self.rounds else None
        if self.said and self.said[key := gist(event)] > 0:
            self.said[key] -= 1
        else:
            self.recorder.add(event)

    def __enter__(self) -> Self:
        if self.opening:
            self.add(self.opening)
        self._token = _current.set(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _current.reset(self._token)
        if self.opening:
            self.add(
                SpanEnded(
                    status=status_of(error),
                    output=jsonable(self.output),
                    writes=each_jsonable(self.writes),
                    changes=self.changes,
                    usage=self.usage,
                    error=failure_of(error) if isinstance(error, Exception) else None,
                    shape=self.shape,
                )
            )


_OUTSIDE = OpenSpan()
_current: ContextVar[OpenSpan] = ContextVar("tripdemo_span", default=_OUTSIDE)
current = _current.get


@contextmanager
def recording(recorder: Recorder, started: RunStarted | RunResumed) -> Iterator[OpenSpan]:
    """Record a run from its start, or from where it is resumed, to its end."""
    run = OpenSpan()
    run.recorder = recorder
    recorder.add(started)
    try:
        with run:
            yield run
    except BaseException as error:
        failure = failure_of(error) if isinstance(error, Exception) else None
        question = error.question if isinstance(error, Waiting) else None
        recorder.add(RunEnded(status=status_of(error), error=failure, question=question))
        raise
    recorder.add(RunEnded(status="ok", output=jsonable(run.output)))


def span(
    kind: str,
    name: str,
    *,
    actor: str | None = None,
    inputs: Mapping[str, Any] | None = None,
) -> OpenSpan:
    """Record a `with` block as a child of the running span."""
    parent = current()
    opened = OpenSpan(parent)
    if kind == "chat" and parent.step:
        parent.step.calls += 1
    if parent.recorder is not None:
        opened.id = next(parent.recorder.span_ids)
        opened.opening = SpanStarted(
            parent=parent.id,
            name=name,
            kind=kind,
            actor=actor,
            inputs=each_jsonable(inputs or {}),
            item=parent.item,
        )
    return opened


def each_jsonable(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: jsonable(value) for key, value in values.items()}


def within(suffix: str = "", *, of: OpenSpan | None = None) -> OpenSpan:
    """A part of a span, by default the running one, for a `with` block. Its steps' paths carry `suffix`."""
    outer = of or current()
    part = OpenSpan(outer)
    part.id, part.path, part.silent, part.said = outer.id, outer.path + suffix, outer.silent, outer.said
    return part


def in_round(number: int) -> OpenSpan:
    """Tag a block's events and spans with a round of the running loop."""
    part = within(f"#{number}")
    part.rounds += (number,)
    return part


def in_item(index: int) -> OpenSpan:
    """Tag a block's spans with an item of the running map."""
    part = within(f"[{index}]")
    part.item = index
    return part


def emit(event: SpanEvent | TextStreamed) -> None:
    """Add a new event to the running span, which fills in its number, time, span and round."""
    current().add(event)


def note(topic: str, text: str, data: Any = None) -> None:
    """Say something about the running span that a reader of the trace should know."""
    emit(Noted(topic=topic, text=text, data=jsonable(data)))


def events_so_far() -> list[Event]:
    recorder = current().recorder
    return list(recorder.events) if recorder else []
