"""A run's events as spans of the OpenTelemetry GenAI conventions. The file and the collector share them."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from tripdemo.trace.events import (
    Event,
    RunEnded,
    RunResumed,
    RunStarted,
    SpanEnded,
    SpanResumed,
    SpanStarted,
    TextStreamed,
)
from tripdemo.trace.otlp import content
from tripdemo.trace.otlp.content import Attributes
from tripdemo.trace.plain import plain, plain_text

SERVICE = "tripdemo"
# The setting in which an imported trace keeps its exact start, as `epoch_ms` is too coarse for nanoseconds.
EXACT_START = "startTimeUnixNano"

_OPERATIONS = {
    "agent": "invoke_agent",
    "chat": "chat",
    "tool": "execute_tool",
    "embedding": "embeddings",
    "retrieval": "retrieval",
    "span": None,
}
_SUBJECTS = {
    # The conventions renamed a workflow's name to an agent's, and backends read one or the other.
    "invoke_workflow": ("gen_ai.workflow.name", "gen_ai.agent.name"),
    "invoke_agent": ("gen_ai.agent.name",),
    "execute_tool": ("gen_ai.tool.name",),
    "chat": ("gen_ai.request.model",),
    "embeddings": ("gen_ai.request.model",),
}
_PARAMETERS = {"max_tokens": int, "seed": int, "temperature": float, "top_p": float}


def service_name() -> str:
    """As the standard variables have it."""
    pairs = (pair.partition("=") for pair in os.environ.get("OTEL_RESOURCE_ATTRIBUTES", "").split(","))
    listed = {key.strip(): unquote(value.strip()) for key, _, value in pairs}
    return os.environ.get("OTEL_SERVICE_NAME") or listed.get("service.name") or SERVICE


@dataclass(frozen=True, slots=True)
class Exported:
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    client: bool
    start: int
    end: int
    attributes: Attributes
    events: list[tuple[str, int, Attributes]]
    error: str | None


@dataclass(eq=False, slots=True)
class Gathered:
    """The events of one span."""

    started: SpanStarted | None = None
    ended: SpanEnded | None = None
    events: list[Event] = field(default_factory=list)
    pieces: list[TextStreamed] = field(default_factory=list)


class Mapper:
    """Takes one run's events in order, and hands back each span as it ends, for `export`.

    The run and its first step are one span, which also holds any event that belongs to no open span. A span
    that is resumed is handed back again, with its earlier end among its events.
    """

    def __init__(self, run: RunStarted) -> None:
        self._run = run
        self._ended: RunEnded | None = None
        self._root = Gathered()
        self._open: dict[int, Gathered] = {}
        self._stopped: dict[int, Gathered] = {}
        self._now = 0.0
        valid = re.fullmatch("(?!0+$)[0-9a-f]{32}", run.run_id)
        self._trace_id = run.run_id if valid else _digest(run.run_id, 16)
        exact = re.fullmatch("[0-9]{1,19}", str(run.settings.get(EXACT_START)))
        self._origin = int(exact[0]) if exact else round(run.epoch_ms * 1000) * 1000

    def add(self, event: Event) -> list[Gathered]:
        self._now = max(self._now, event.at)
        if isinstance(event, RunStarted):
            return []
        if isinstance(event, RunEnded):
            self._ended = event
            return self.unfinished()
        if isinstance(event, RunResumed):
            self._root.events += [self._ended, event] if self._ended else [event]
            self._ended = None
            return []
        if isinstance(event, SpanStarted):
            opened = self._open[event.span] = Gathered() if self._root.started else self._root
            opened.started = event
            return []
        if isinstance(event, SpanResumed | SpanEnded) and (stopped := self._stopped.pop(event.span, None)):
            stopped.events += [stopped.ended] if stopped.ended else []
            stopped.ended, self._open[event.span] = None, stopped
        span = self._open.get(event.span, self._root)
        if isinstance(event, TextStreamed):
            span.pieces.append(event)
        elif isinstance(event, SpanEnded) and event.span in self._open:
            self._open.pop(event.span).ended = event
            if event.status != "ok":
                self._stopped[event.span] = span
            return [] if span is self._root else [span]
        else:
            span.events.append(event)
        return []

    def unfinished(self) -> list[Gathered]:
        """The root and every span that is still open, which end at the latest event."""
        return [self._root, *(span for span in self._open.values() if span is not self._root)]

    def _time(self, at: float) -> int:
        return min(self._origin + round(at * 1_000_000), 2**64 - 1)

    def _id(self, span: int) -> str:
        return _digest(f"{self._trace_id} {span}", 8)

    def export(self, span: Gathered) -> Exported:
        started = span.started or SpanStarted(name=self._run.workflow, kind="workflow", node="")
        name, attributes = self.describe(started)
        if span.started:
            attributes |= content.of_start(started)
        if span.ended:
            attributes |= content.of_end(span.ended, started.kind) | usage_of(span.ended)
        if span.pieces:
            attributes[content.STREAM] = content.of_stream(span.pieces)
        outcome: SpanEnded | RunEnded | None = span.ended
        if span is self._root:
            attributes |= content.of_run(self._run, attributes)
            if self._ended:
                attributes |= content.of_run(self._ended, attributes)
                outcome = outcome if outcome and self._ended.status == "ok" else self._ended
        status = outcome.status if outcome else "interrupted" if self._ended else "running"
        attributes["tripdemo.status"] = status
        error = None
        if status not in ("ok", "running", "waiting"):
            failure = outcome.error if outcome else None
            attributes["error.type"], error = (failure.code, failure.message) if failure else (status, status)
        return Exported(
            trace_id=self._trace_id,
            span_id=self._id(started.span),
            parent_id=None if started.parent is None else self._id(started.parent),
            name=plain_text(name),
            client=started.kind in ("chat", "embedding"),
            start=self._time(started.at),
            end=self._time(max(started.at, span.ended.at if span.ended else self._now)),
            attributes=plain(attributes),
            events=[self._event(event) for event in span.events],
            error=plain(error),
        )

    def _event(self, event: Event) -> tuple[str, int, Attributes]:
        name, attributes = content.of_event(event)
        return name, self._time(event.at), plain(attributes)

    def describe(self, started: SpanStarted) -> tuple[str, Attributes]:
        operation = _OPERATIONS.get(started.kind, None if started.node is None else "invoke_workflow")
        attributes: Attributes = {"tripdemo.kind": started.kind}
        if started.actor:
            attributes["tripdemo.actor"] = started.actor
        if started.round:
            attributes["tripdemo.round"] = started.round
        if operation is None:
            return started.name, attributes
        subject = started.name
        if operation in ("chat", "embeddings"):
            subject = started.actor or subject
            engine = str(self._run.settings.get("engine", "unknown"))[:100]
            attributes["gen_ai.provider.name"] = "llama.cpp" if engine == "local" else engine
            for key, number in _PARAMETERS.items():
                if type(value := started.inputs.get(key)) in (int, number):
                    attributes[f"gen_ai.request.{key}"] = number(value)
        if operation == "invoke_workflow":  # the one operation that Phoenix has no kind for
            attributes["openinference.span.kind"] = "CHAIN"
        attributes["gen_ai.operation.name"] = operation
        return f"{operation} {subject}", attributes | dict.fromkeys(_SUBJECTS.get(operation, ()), subject)


def usage_of(ended: SpanEnded) -> Attributes:
    if ended.usage is None:
        return {}
    figures = {
        "gen_ai.usage.input_tokens": ended.usage.input_tokens,
        "gen_ai.usage.output_tokens": ended.usage.output_tokens,
        "tripdemo.cost_usd": ended.usage.cost_usd,
    }
    return {key: figure for key, figure in figures.items() if figure is not None}


def _digest(text: str, size: int) -> str:
    return hashlib.blake2b(plain_text(text).encode(), digest_size=size).hexdigest()
