"""From a file to its traces."""

import gc
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from tripdemo.errors import InvalidRequest
from tripdemo.files import unzipped
from tripdemo.importing.decoding import documents
from tripdemo.importing.foreign import retell
from tripdemo.importing.formats import FoundRun, FoundSpan, RawSpan, find, read_span
from tripdemo.importing.limits import MAX_BYTES, MAX_EVENTS, MAX_SPANS, check_count, check_size
from tripdemo.importing.linking import link
from tripdemo.importing.own import checked, exported_events
from tripdemo.importing.pricing import Prices
from tripdemo.importing.values import mapping
from tripdemo.trace.events import Event

_GZIP = b"\x1f\x8b"


@contextmanager
def _without_collection() -> Iterator[None]:
    """Searching millions of new objects for garbage finds none, and takes a third of a large file's time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@_without_collection()
def read_traces(data: bytes, prices: Prices | None = None) -> list[list[Event]]:
    """The events of each trace in a file: at least one trace, and each begins with RunStarted.

    `prices` are the host's own, which come before the public list when a cost is estimated.
    Raises InvalidRequest or TooLarge. A `run_id` is whatever the file says, so store a run under a new one.
    """
    runs, spans = _survey(data)
    by_trace: defaultdict[str, list[RawSpan]] = defaultdict(list)
    for span in map(read_span, spans):
        by_trace[span.trace_id].append(span)
    linked = [link(trace) for trace in by_trace.values()]
    traces: list[list[Event]] = [checked(run.events, run.status) for run in runs]
    total = sum(map(len, traces))
    for trace in linked:
        traces.append(events_of(trace, prices or {}))
        check_count(total := total + len(traces[-1]), MAX_EVENTS, "events")
    return traces


def _survey(data: bytes) -> tuple[list[FoundRun], list[FoundSpan]]:
    runs: list[FoundRun] = []
    spans: list[FoundSpan] = []
    span_count = event_count = 0
    check_size(len(data))
    for found in _found(unzipped(data, MAX_BYTES) if data.startswith(_GZIP) else data):
        if isinstance(found, FoundRun):
            runs.append(found)
            span_count += sum(mapping(event).get("type") == "span_started" for event in found.events) or 1
            event_count += len(found.events)
        else:
            spans.append(found)
            span_count += 1
            event_count += found.event_count
        check_count(span_count, MAX_SPANS, "spans")
        check_count(event_count, MAX_EVENTS, "events")
    if not span_count:
        raise InvalidRequest(
            "This is not a trace: the file is JSON, but has no spans. "
            "OTLP, Jaeger, Zipkin, Phoenix, Langfuse, LangSmith and tripdemo's own JSON can be read."
        )
    return runs, spans


def _found(data: bytes) -> Iterator[FoundSpan | FoundRun]:
    from tripdemo.importing.protobuf import request_in, spans_in

    if request := request_in(data):
        return spans_in(request)
    return (found for document in documents(data) for found in find(document))


def events_of(
    spans: list[RawSpan], prices: Prices, numbers: Mapping[RawSpan, int] | None = None
) -> list[Event]:
    """One trace's linked spans as a run: our own if it is whole, and otherwise retold."""
    try:
        return _own(spans) or retell(spans, prices, numbers)
    finally:
        for span in spans:  # without the cycles, their memory is free at once
            span.children.clear()


def _own(spans: list[RawSpan]) -> list[Event] | None:
    if own := exported_events(spans):
        # A collector may have cut an attribute short or lost the root. The spans are still worth showing.
        with suppress(InvalidRequest):
            return checked(own)
    return None
