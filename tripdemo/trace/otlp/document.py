"""OTLP's JSON encoding: hex ids, enums as numbers and 64-bit integers as strings."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from tripdemo.trace.events import Event, RunStarted
from tripdemo.trace.otlp.content import Attributes
from tripdemo.trace.otlp.spans import SERVICE, Exported, Gathered, Mapper, service_name

_INTERNAL, _CLIENT = 1, 3
_ERROR = 2


def to_otlp(events: Iterable[Event]) -> dict[str, Any]:
    """One run, finished or not, as the JSON of an export request. Before its first event it has no spans."""
    return _envelope(list(_spans(events)))


def otlp_text(events: Iterable[Event]) -> Iterator[str]:
    """The same document as text, a span at a time, so that a large one is never in memory whole."""
    before, _, after = json.dumps(_envelope([])).rpartition("[]")
    yield f"{before}["
    for place, span in enumerate(_spans(events)):
        yield f"{', ' if place else ''}{json.dumps(span)}"
    yield f"]{after}"


def _envelope(spans: list[dict[str, Any]]) -> dict[str, Any]:
    resource = {"attributes": _attributes({"service.name": service_name()})}
    return {
        "resourceSpans": [
            {"resource": resource, "scopeSpans": [{"scope": {"name": SERVICE}, "spans": spans}]}
        ]
    }


def _spans(events: Iterable[Event]) -> Iterator[dict[str, Any]]:
    run = list(events)
    if started := next((event for event in run if isinstance(event, RunStarted)), None):
        mapper = Mapper(started)
        gathered = dict.fromkeys(
            [*(span for event in run for span in mapper.add(event)), *mapper.unfinished()]
        )
        for span in sorted(gathered, key=_order):
            yield _span(mapper.export(span))


def _order(span: Gathered) -> tuple[float, bool]:
    return (span.started.at, span.started.parent is not None) if span.started else (0, False)


def _span(span: Exported) -> dict[str, Any]:
    return {
        "traceId": span.trace_id,
        "spanId": span.span_id,
        **({"parentSpanId": span.parent_id} if span.parent_id else {}),
        "name": span.name,
        "kind": _CLIENT if span.client else _INTERNAL,
        "startTimeUnixNano": str(span.start),
        "endTimeUnixNano": str(span.end),
        "attributes": _attributes(span.attributes),
        "events": [
            {"name": name, "timeUnixNano": str(time), "attributes": _attributes(attributes)}
            for name, time, attributes in span.events
        ],
        "status": {} if span.error is None else {"code": _ERROR, "message": span.error},
    }


def _attributes(attributes: Attributes) -> list[dict[str, Any]]:
    return [{"key": key, "value": _value(value)} for key, value in attributes.items()]


def _value(value: str | int | float) -> dict[str, Any]:
    if isinstance(value, str):
        return {"stringValue": value}
    return {"intValue": str(value)} if isinstance(value, int) else {"doubleValue": value}
