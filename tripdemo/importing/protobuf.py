"""Spans from OTLP's protobuf encoding, in a file or as the receiver stored them."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from tripdemo.errors import InvalidRequest
from tripdemo.importing.formats import FoundSpan
from tripdemo.importing.limits import MAX_SPANS
from tripdemo.importing.values import label
from tripdemo.importing.wire import count_spans, from_protobuf, is_root


def request_in(data: bytes) -> ExportTraceServiceRequest | None:
    """A file's spans, or None if it is not protobuf.

    It has requests one after another, or each after its length as the Collector's file exporter writes them.
    """
    try:
        request = from_protobuf(data if data.startswith(b"\n") and data[1:2] != b"\0" else _unframed(data))
    except InvalidRequest:
        return None
    return request if count_spans(request) else None


def _unframed(data: bytes) -> bytes:
    parts: list[bytes] = []
    at = 0
    while data[at + 4 : at + 5] == b"\n" and len(parts) <= MAX_SPANS:
        end = at + 4 + int.from_bytes(data[at : at + 4])
        parts.append(data[at + 4 : end])
        at = end
    return b"".join(parts) if at == len(data) else b""


def spans_in(request: ExportTraceServiceRequest, *, only_roots: bool = False) -> Iterator[FoundSpan]:
    for resource in request.resource_spans:
        named = (pair for pair in resource.resource.attributes if pair.key == "service.name")
        service = label(_pairs(named).get("service.name"))
        for scope in resource.scope_spans:
            for span in filter(is_root, scope.spans) if only_roots else scope.spans:
                yield FoundSpan(_source(span), service, scope.scope.name)


def _source(span: Span) -> dict[str, Any]:
    return {
        "traceId": span.trace_id.hex(),
        "spanId": span.span_id.hex(),
        "parentSpanId": span.parent_span_id.hex(),
        "flags": span.flags,
        "name": span.name,
        "startTimeUnixNano": span.start_time_unix_nano,
        "endTimeUnixNano": span.end_time_unix_nano,
        "attributes": _pairs(span.attributes),
        "events": [
            {"name": event.name, "timeUnixNano": event.time_unix_nano, "attributes": _pairs(event.attributes)}
            for event in span.events
        ],
        "status": {"code": span.status.code, "message": span.status.message},
    }


def _pairs(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _pairs(value.kvlist_value.values)
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
    return kind and getattr(value, kind)
