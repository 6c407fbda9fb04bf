"""OTLP's export request as it travels: protobuf or JSON, perhaps compressed."""

import base64
import json
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span, SpanFlags, Status

from tripdemo.errors import InvalidRequest, TooLarge
from tripdemo.trace.plain import plain_text

_IDS = ("trace_id", "span_id", "parent_span_id")

_MAX_NESTING = 90  # protobuf reads back no more than 100 levels
_MAX_CONTAINERS = 3_000_000
_SHORT_LENGTHS = bytes(range(8))


@dataclass(slots=True)
class Piece:
    """The spans of one trace that came in one request."""

    request: ExportTraceServiceRequest = field(default_factory=ExportTraceServiceRequest)
    spans: int = 0
    events: int = 0
    has_root: bool = False
    has_error: bool = False


def from_protobuf(data: bytes) -> ExportTraceServiceRequest:
    # Tiny messages take far more memory than their bytes. Each has a short length byte, so those are counted.
    if len(data) - len(data.translate(None, _SHORT_LENGTHS)) > _MAX_CONTAINERS:
        raise TooLarge(f"This protobuf has too many small fields: the limit is {_MAX_CONTAINERS:,}.")
    try:
        request: ExportTraceServiceRequest = ExportTraceServiceRequest.FromString(data)
        return request
    except DecodeError:
        raise InvalidRequest("The body is not a protobuf ExportTraceServiceRequest.") from None


def from_json(data: bytes) -> ExportTraceServiceRequest:
    """Protobuf's own JSON parser would read OTLP's hex ids as base64, and is several times slower."""
    if data.count(b"{") + data.count(b"[") > _MAX_CONTAINERS:
        raise TooLarge(f"The request has more than {_MAX_CONTAINERS:,} JSON objects and arrays.")
    try:
        fields = _message(json.loads(data or b"{}"), ExportTraceServiceRequest.DESCRIPTOR, 0)
        return ExportTraceServiceRequest(**fields)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        cause = plain_text(str(error))[:200]
        raise InvalidRequest(f"The body is not an ExportTraceServiceRequest in JSON: {cause}.") from None


@cache
def _fields(message: Descriptor) -> dict[str, tuple[str, bool, FieldDescriptor]]:
    return {key: (f.name, f.is_repeated, f) for f in message.fields for key in (f.name, f.json_name)}


def _message(given: Any, message: Descriptor, depth: int) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError(f"{message.name} must be an object")
    if depth > _MAX_NESTING:
        raise ValueError("it is nested too deeply")
    known, fields = _fields(message), {}
    for key, value in given.items():
        if value is None or key not in known:
            continue
        name, repeated, kind = known[key]
        if not repeated:
            fields[name] = _value(value, kind, depth)
        elif isinstance(value, list):
            fields[name] = [_value(item, kind, depth) for item in value]
        else:
            raise ValueError(f"{key} must be an array")
    return fields


def _value(value: Any, kind: FieldDescriptor, depth: int) -> Any:
    if kind.message_type:
        return _message(value, kind.message_type, depth + 1)
    if kind.type in (kind.TYPE_STRING, kind.TYPE_BYTES) and not isinstance(value, str):
        raise ValueError(f"{kind.json_name} must be a string")
    match kind.type:
        case kind.TYPE_STRING:
            return plain_text(value)
        case kind.TYPE_BYTES:
            return _id(value) if kind.name in _IDS else base64.b64decode(value + "==", b"-_")
        case kind.TYPE_DOUBLE:
            return float(value)
        case kind.TYPE_BOOL | kind.TYPE_ENUM:
            return value
    return int(value)


def _id(text: str) -> bytes:
    """An id that cannot be read comes back too short, so that only its own span is refused."""
    try:
        return base64.b64decode(text, validate=True) if text.endswith("=") else bytes.fromhex(text)
    except ValueError:
        return b"?"


def is_root(span: Span) -> bool:
    """A span whose parent is in another process counts, as that process may report elsewhere."""
    return not any(span.parent_span_id) or bool(span.flags & SpanFlags.SPAN_FLAGS_CONTEXT_IS_REMOTE_MASK)


def count_spans(request: ExportTraceServiceRequest) -> int:
    return sum(len(scope.spans) for resource in request.resource_spans for scope in resource.scope_spans)


def split(request: ExportTraceServiceRequest, limit: int) -> tuple[dict[str, Piece], Counter[str]]:
    """The spans by trace id, and how many were refused for each reason.

    Each piece repeats its resource and scope, and the repeats may come to `limit` bytes.
    """
    pieces: dict[str, Piece] = {}
    refused = Counter[str]()
    for resource in request.resource_spans:
        for scope in resource.scope_spans:
            by_trace: dict[bytes, list[Span]] = {}
            for span in scope.spans:
                if fault := _fault(span):
                    refused[fault] += 1
                else:
                    by_trace.setdefault(span.trace_id, []).append(span)
            if by_trace:
                limit -= len(by_trace) * (resource.resource.ByteSize() + scope.scope.ByteSize())
            if limit < 0:
                raise TooLarge("The request's resource is too large to keep with each of its traces.")
            for trace_id, spans in by_trace.items():
                piece = pieces.setdefault(trace_id.hex(), Piece())
                holder = piece.request.resource_spans.add(resource=resource.resource)
                holder.scope_spans.add(scope=scope.scope).spans.extend(spans)
                piece.spans += len(spans)
                piece.events += sum(len(span.events) for span in spans)
                piece.has_root |= any(map(is_root, spans))
                piece.has_error |= any(span.status.code == Status.STATUS_CODE_ERROR for span in spans)
    return pieces, refused


def _fault(span: Span) -> str | None:
    if len(span.trace_id) != 16 or not any(span.trace_id):
        return "a trace id must be 16 bytes (32 hex digits), not all zero"
    if len(span.span_id) != 8 or not any(span.span_id):
        return "a span id must be 8 bytes (16 hex digits), not all zero"
    if len(span.parent_span_id) not in (0, 8) or span.parent_span_id == span.span_id:
        return "a parent's id must be 8 bytes (16 hex digits), and not the span's own"
    return None
