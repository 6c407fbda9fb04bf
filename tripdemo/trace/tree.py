"""Events folded into a tree of spans, and the totals over it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from tripdemo.trace.events import (
    Abstained,
    Event,
    Failure,
    JournalEntry,
    ModelChosen,
    Noted,
    Question,
    Record,
    RunEnded,
    RunResumed,
    RunStarted,
    SpanEnded,
    SpanEvent,
    SpanStarted,
    Status,
    Usage,
)

N = TypeVar("N", int, float)


@dataclass(eq=False, slots=True)
class Span:
    started: SpanStarted
    parent: "Span | None" = field(default=None, repr=False)
    ended: SpanEnded | None = None
    status: Status | Literal["running"] = "running"
    children: list["Span"] = field(default_factory=list)
    events: list[SpanEvent] = field(default_factory=list)
    streamed: str = ""
    journal: list[JournalEntry] = field(default_factory=list)

    @property
    def id(self) -> int:
        return self.started.span

    @property
    def name(self) -> str:
        return self.started.name

    @property
    def actor(self) -> str | None:
        """Who did the work in the end, a fallback included."""
        for event in reversed(self.events):
            if isinstance(event, ModelChosen):
                return event.actor
            if isinstance(event, Noted) and event.topic == "actor" and isinstance(event.data, str):
                return event.data
        if self.started.kind == "cascade" and self.children:
            return self.children[-1].actor
        return self.started.actor

    @property
    def output(self) -> Any:
        if self.ended is None:
            return None
        writes = self.ended.writes
        return next(iter(writes.values())) if len(writes) == 1 else writes or self.ended.output

    @property
    def is_call(self) -> bool:
        """Whether a model was called here. A fork also shows the calls that it reused, which cost nothing."""
        return self.started.kind == "chat" and not self.started.reused

    @property
    def usage(self) -> Usage | None:
        return self.ended.usage if self.ended else None

    @property
    def error(self) -> Failure | None:
        return self.ended.error if self.ended else None

    def walk(self) -> Iterator["Span"]:
        """This span and all below it, parents first. An imported trace may be too deep to recurse."""
        stack = [self]
        while stack:
            span = stack.pop()
            yield span
            stack.extend(reversed(span.children))


class Totals(Record):
    """Sums over the calls that reported a figure; None when none did."""

    spans: int
    model_calls: int
    calls_without_usage: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    duration_ms: float
    cost_estimated: bool = False


class Trace:
    """A run as far as its events go. It can be extended as more arrive."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.started: RunStarted | None = None
        self.ended: RunEnded | None = None
        self.resumed: list[RunResumed] = []
        self.spans: dict[int, Span] = {}
        self.roots: list[Span] = []
        self.duration_ms = 0.0
        self._running: set[Span] = set()
        self.extend(events)

    @property
    def question(self) -> Question | None:
        """What the run waits for now, if it does."""
        return self.ended.question if self.ended else None

    @property
    def reused_steps(self) -> int:
        return sum(span.started.reused for span in self.spans.values() if span.started.node)

    @property
    def origin_ms(self) -> float | None:
        """The clock time from which the newest events count their `at`."""
        if self.resumed:
            return self.resumed[-1].epoch_ms - self.resumed[-1].at
        return self.started.epoch_ms if self.started else None

    def extend(self, events: Iterable[Event]) -> None:
        for event in events:
            if event.at > self.duration_ms:
                self.duration_ms = event.at
            # By `type`, since isinstance is slow on pydantic's classes and a resumed run reads them all.
            if event.type == "span_started":
                parent = None if event.parent is None else self.spans.get(event.parent)
                self.spans[event.span] = opened = Span(event, parent)
                (parent.children if parent else self.roots).append(opened)
                self._running.add(opened)
            elif event.type == "run_started":
                self.started = event
            elif event.type == "run_ended":
                self.ended = event
                self._settle(event.status)
            elif event.type == "run_resumed":
                self.ended = None
                self.resumed.append(event)
                self._settle("waiting")
            elif span := self.spans.get(event.span):
                if event.type == "span_ended":
                    span.ended, span.status = event, event.status
                    self._running.discard(span)
                elif event.type == "text_streamed":
                    span.streamed += event.text
                elif event.type == "span_resumed":
                    _reopen(span)
                    self._running.add(span)
                elif event.type == "remembered" or event.type == "effect_marked":
                    span.journal.append(event)
                else:
                    span.events.append(event)

    def _settle(self, status: Status) -> None:
        while self._running:
            self._running.pop().status = "cancelled" if status == "cancelled" else "interrupted"
        for span in self.spans.values() if status in ("ok", "cancelled") else ():
            if span.status == "waiting":
                span.status = "cancelled"

    def walk(self) -> Iterator[Span]:
        for root in self.roots:
            yield from root.walk()

    def totals(self) -> Totals:
        used = [span.usage for span in self.spans.values() if span.usage]
        calls = [span for span in self.spans.values() if span.is_call]
        return Totals(
            spans=len(self.spans),
            model_calls=len(calls),
            calls_without_usage=sum(not call.usage or call.usage.input_tokens is None for call in calls),
            input_tokens=known_sum(usage.input_tokens for usage in used),
            output_tokens=known_sum(usage.output_tokens for usage in used),
            cost_usd=known_sum(usage.cost_usd for usage in used),
            duration_ms=self.duration_ms,
            cost_estimated=any(usage.estimated for usage in used),
        )


def _reopen(span: Span) -> None:
    if span.status == "failed":  # a vote that fell short of its quorum asks its absent judges again
        span.events = [event for event in span.events if not isinstance(event, Abstained)]
    span.ended, span.status = None, "running"


def known_sum(values: Iterable[N | None]) -> N | None:
    known = [value for value in values if value is not None]
    return sum(known) if known else None
