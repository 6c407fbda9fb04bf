"""Sending spans to a collector through the OpenTelemetry SDK. A run only ever adds to a bounded queue."""

import atexit
import functools
import os
import threading
from collections.abc import Iterable

from tripdemo.trace.events import Event, RunStarted
from tripdemo.trace.otlp.spans import SERVICE, Exported, Mapper, service_name
from tripdemo.trace.recorder import Listener

EXIT_SECONDS = 2.0

_PATH = "/v1/traces"


def otlp_listener(endpoint: str | None = None, earlier: Iterable[Event] = ()) -> Listener:
    """A listener for one run, which sends each span as it ends to the OTLP/HTTP collector at `endpoint`.

    With no `endpoint`, the standard variables name the collector. For a run that is being resumed, `earlier`
    has its events so far. The first call loads the SDK, so make it off the event loop.
    """
    url = _url(endpoint) if endpoint else _standard_url()
    if url is None or _variable("SDK_DISABLED").lower() == "true" or _variable("TRACES_EXPORTER") == "none":
        return lambda event: None
    sender = _sender(url if "://" in url else f"http://{url}")
    mapper: Mapper | None = None

    def listen(event: Event, *, send: bool = True) -> None:
        nonlocal mapper
        if isinstance(event, RunStarted):
            mapper = Mapper(event)
        elif mapper:
            for span in mapper.add(event):
                if send:
                    sender.send(mapper.export(span))

    for event in earlier:
        listen(event, send=False)
    return listen


def _url(base: str) -> str:
    return base.strip().rstrip("/").removesuffix(_PATH) + _PATH


def _standard_url() -> str | None:
    """The variable for traces alone is the whole address, and the general one is its base."""
    base = _variable("EXPORTER_OTLP_ENDPOINT")
    return _variable("EXPORTER_OTLP_TRACES_ENDPOINT") or (_url(base) if base else None)


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip()


class _Sender:
    def __init__(self, url: str) -> None:
        from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
        from opentelemetry.sdk.resources import Resource
        from opentelemetry.sdk.trace.export import BatchSpanProcessor
        from opentelemetry.sdk.util.instrumentation import InstrumentationScope

        self._resource = Resource.create({"service.name": service_name()})
        self._scope = InstrumentationScope(SERVICE)
        delay = None if os.environ.get("OTEL_BSP_SCHEDULE_DELAY") else 500
        self._processor = BatchSpanProcessor(OTLPSpanExporter(url), schedule_delay_millis=delay)
        # The SDK's shutdown waits 30 s for a collector that hangs, so it gets a thread that can be left
        # behind. That thread starts now, as an interpreter that is exiting may refuse to start one.
        self._exiting = threading.Event()
        self._flusher = threading.Thread(target=self._flush_on_exit, name="otlp-exit", daemon=True)
        self._flusher.start()
        atexit.register(self._exit)

    def _flush_on_exit(self) -> None:
        self._exiting.wait()
        self._processor.shutdown()  # type: ignore[no-untyped-call]

    def _exit(self) -> None:
        self._exiting.set()
        self._flusher.join(EXIT_SECONDS)

    def send(self, span: Exported) -> None:
        from opentelemetry.sdk import trace as sdk
        from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

        def context(span_id: str) -> SpanContext:
            return SpanContext(
                int(span.trace_id, 16), int(span_id, 16), False, TraceFlags(TraceFlags.SAMPLED)
            )

        # A tracer would pick its own ids and times, which would then differ from the exported file's.
        finished = sdk.ReadableSpan(
            span.name,
            context(span.span_id),
            context(span.parent_id) if span.parent_id else None,
            resource=self._resource,
            attributes=span.attributes,
            events=[sdk.Event(name, attributes, time) for name, time, attributes in span.events],
            kind=SpanKind.CLIENT if span.client else SpanKind.INTERNAL,
            status=Status() if span.error is None else Status(StatusCode.ERROR, span.error),
            start_time=span.start,
            end_time=span.end,
            instrumentation_scope=self._scope,
        )
        self._processor.on_end(finished)


_sender = functools.cache(_Sender)
