"""A run's spans inside the trace of a program that has set up OpenTelemetry for itself."""

import os
from collections.abc import Iterable
from contextvars import Token

from opentelemetry import context, trace

from tripdemo.trace.events import Event, RunStarted, SpanEnded, SpanResumed, SpanStarted, VoteCast
from tripdemo.trace.otlp import content
from tripdemo.trace.otlp.spans import SERVICE, Mapper, usage_of
from tripdemo.trace.plain import plain, plain_text

_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


def is_traced() -> bool:
    return not isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider | trace.NoOpTracerProvider)


class Joining:
    """A listener. It hears of a span in the context that runs it, so the program's own spans nest in ours.

    As the GenAI conventions ask, prompts, arguments and results stay out unless their variable is set.
    """

    def __init__(self, run: RunStarted, earlier: Iterable[Event]) -> None:
        self._mapper, self._tracer, self._run_id = Mapper(run), trace.get_tracer(SERVICE), run.run_id
        self._started = {event.span: event for event in earlier if isinstance(event, SpanStarted)}
        self._open: dict[int, tuple[trace.Span, Token[context.Context]]] = {}
        self._captures = os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")

    def __call__(self, event: Event) -> None:
        if isinstance(event, SpanStarted):
            self._started[event.span] = event
        if isinstance(event, SpanStarted | SpanResumed):
            self._begin(self._started[event.span])
        elif isinstance(event, SpanEnded) and event.span in self._open:
            self._end(event)
        elif isinstance(event, VoteCast) and event.span in self._open:
            name, attributes = content.of_event(event)
            kept = {k: v for k, v in attributes.items() if self._captures or k.endswith((".name", ".value"))}
            self._open[event.span][0].add_event(name, plain(kept))

    def _begin(self, started: SpanStarted) -> None:
        name, attributes = self._mapper.describe(started)
        attributes |= {"tripdemo.run_id": self._run_id} | (
            content.of_start(started) if self._captures else {}
        )
        kind = trace.SpanKind.CLIENT if started.kind == "chat" else trace.SpanKind.INTERNAL
        span = self._tracer.start_span(plain_text(name), kind=kind, attributes=plain(attributes))
        self._open[started.span] = span, context.attach(trace.set_span_in_context(span))

    def _end(self, ended: SpanEnded) -> None:
        span, token = self._open.pop(ended.span)
        context.detach(token)
        span.set_attributes({"tripdemo.status": ended.status, **usage_of(ended)})
        if self._captures:
            span.set_attributes(plain(content.of_end(ended, self._started[ended.span].kind)))
        if ended.error:
            span.set_attribute("error.type", ended.error.code)
            span.set_status(
                trace.StatusCode.ERROR, plain_text(ended.error.message) if self._captures else None
            )
        span.end()
