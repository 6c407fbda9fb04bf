"""Finding the spans in a document, and reading each into one shape whichever exporter wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tripdemo.importing import platforms
from tripdemo.importing.values import (
    attributes,
    first,
    identifier,
    label,
    mapping,
    mappings,
    nanoseconds,
)
from tripdemo.trace.events import Failure
from tripdemo.trace.plain import to_json

_ENVELOPES = (
    *("resourceSpans", "resource_spans", "batches"),
    *("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans"),
    *("data", "result", "trace", "traces", "spans", "runs"),
)
_NESTED = ("child_runs", "child_spans", "childSpans", "children")
_SPAN_IDS = ("spanId", "span_id", "spanID", "SpanID", "context.span_id")
_TRACE_IDS = ("traceId", "trace_id", "traceID", "TraceID", "context.trace_id")
_PARENT_IDS = ("parentSpanId", "parent_span_id", "parentSpanID", "parentId", "parent_id", "ParentSpanId")
_NAMES = ("name", "Name", "operationName", "span_name")
_CONTEXTS = ("context", "spanContext", "SpanContext")
_STARTS = ("startTimeUnixNano", "start_time_unix_nano")
_MOMENTS = ("events", "Events", "logs", "annotations")
_ATTRIBUTES = ("attributes", "Attributes", "span_attributes", "tags")
# Frameworks raise these to steer a run, and instrumentations record them as errors. Most wait for a person.
_SIGNAL = re.compile(
    r"(?:\A|\]\s*\n\n)(?:<class ')?(?:\w+\.){0,5}"
    r"(?:(?P<pause>(?:Graph|Node|[(\[])Interrupt|ApprovalRequired|CallDeferred)|ParentCommand|GraphBubbleUp)\b"
)
_FAILED = re.compile(r"^2$|error|fail|timeout|timed.out|cancel|abort|exception|crash", re.IGNORECASE)
_SOUND = re.compile(r"|0|1|(status_?code[._])?(ok|unset)|success|succeeded|completed?|pending|running")
_REMOTE_PARENT = 0x200
# Every field of a span in the formats that are known: those that are read, and those that say nothing more.
_KNOWN = {
    *(*_SPAN_IDS, *_TRACE_IDS, *_PARENT_IDS, *_CONTEXTS, *_STARTS, *_MOMENTS, *_ATTRIBUTES, *_NESTED),
    *("id", "name", "Name", "operationName", "span_name", "span_kind", "references", "parentSpanContext"),
    *("Parent", "parent", "endTimeUnixNano", "end_time_unix_nano", "startTime", "start_time", "StartTime"),
    *(
        "timestamp",
        "endTime",
        "end_time",
        "EndTime",
        "duration",
        "started_at",
        "ended_at",
        "status",
        "Status",
    ),
    *("status_code", "status_message", "error", "resource", "Resource", "process", "processID", "flags"),
    *("localEndpoint", "remoteEndpoint", "kind", "SpanKind", "links", "Links", "traceState", "trace_state"),
    *("warnings", "shared", "debug", "ChildSpanCount", "conversation", "latency_ms"),
}
_BOOKKEEPING = ("attributes.", "dropped", "Dropped", "instrumentation", "Instrumentation")
_MAX_NESTING = 16


@dataclass(frozen=True, slots=True)
class Moment:
    """A span event, log or annotation."""

    name: str
    time: int | None
    attributes: dict[str, Any]


@dataclass(eq=False, slots=True)
class RawSpan:
    trace_id: str
    id: str
    parent_id: str
    name: str
    start: int | None
    end: int | None
    attributes: dict[str, Any]
    moments: list[Moment]
    error: Failure | None
    service: str
    scope: str = ""  # the library that recorded it
    remote_parent: bool = False
    unread: tuple[str, ...] = ()  # fields of a format that is not known
    pause: str | None = None  # what it stopped to ask a person
    parent: "RawSpan | None" = field(default=None, repr=False)
    children: list["RawSpan"] = field(default_factory=list, repr=False)

    @property
    def is_orphan(self) -> bool:
        """Whether it names a parent that is not there. Ask once the spans are linked."""
        return self.parent is None and bool(self.parent_id.strip("0")) and self.parent_id != self.id


@dataclass(frozen=True, slots=True)
class FoundSpan:
    """Not read yet, so that a file with too many spans is refused at once."""

    source: dict[str, Any]
    service: str
    scope: str = ""

    @property
    def event_count(self) -> int:
        return len(mappings(first(self.source, *_MOMENTS)))


@dataclass(frozen=True, slots=True)
class FoundRun:
    events: list[Any]
    status: Any = None


def find(value: Any, service: str = "", scope: str = "", depth: int = 0) -> Iterator[FoundSpan | FoundRun]:
    if depth > _MAX_NESTING:
        return
    if _is_run(value):
        yield FoundRun(value)
    elif isinstance(value, list):
        for item in value:
            if item and isinstance(item, dict | list):
                yield from find(item, service, scope, depth + 1)
    elif not isinstance(value, dict):
        return
    elif _is_run(value.get("events")):
        yield FoundRun(value["events"], value.get("status"))
    elif observations := platforms.with_scores(value):
        yield from find(observations, label(value.get("name")), scope, depth + 1)
    elif _is_span(value):
        yield from (FoundSpan(source, service, scope) for source in _unnested(value))
    else:
        service = _service(value) or service
        scope = label(mapping(first(value, "scope", "instrumentationLibrary")).get("name")) or scope
        processes = {key: _service({"process": p}) for key, p in mapping(value.get("processes")).items()}
        for key in filter(value.__contains__, _ENVELOPES):
            for found in find(value[key], service, scope, depth + 1):
                if processes and isinstance(found, FoundSpan):
                    named = processes.get(label(found.source.get("processID")), service)
                    found = FoundSpan(found.source, named)
                yield found


def _unnested(top: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A span and those written inside it, which need not name their parent or their trace."""
    stack: list[tuple[dict[str, Any], dict[str, Any]]] = [(top, {})]
    while stack:
        given, inherited = stack.pop()
        source = platforms.restated(given)
        if inherited and not _parent(source):
            source = source | {"parent_id": inherited["parent_id"]}
        if inherited and not first(_ids(source), *_TRACE_IDS):
            source = source | {"trace_id": inherited["trace_id"]}
        yield source
        if inside := mappings(first(given, *_NESTED)):
            ids = _ids(source)
            family = {"trace_id": first(ids, *_TRACE_IDS), "parent_id": first(ids, *_SPAN_IDS, "id")}
            stack += [(child, family) for child in reversed(inside)]


def _ids(source: dict[str, Any]) -> dict[str, Any]:
    context = mapping(first(source, *_CONTEXTS))
    return context | source if context else source


def _is_run(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and mapping(value[0]).get("type") == "run_started"


def _is_span(value: dict[str, Any]) -> bool:
    if not value.keys().isdisjoint(_STARTS) or platforms.is_record(value):
        return True
    if first(value, *_NAMES) is None and "duration" not in value and "started_at" not in value:
        return False  # a log record has a span's id too
    ids = mapping(first(value, *_CONTEXTS)) or value
    return first(ids, *_SPAN_IDS) is not None or ("id" in value and first(value, *_TRACE_IDS) is not None)


def _service(holder: dict[str, Any]) -> str:
    if resource := first(holder, "resource", "Resource"):
        return label(attributes(mapping(resource).get("attributes", resource)).get("service.name"))
    return label(mapping(first(holder, "process", "localEndpoint")).get("serviceName"))


def read_span(found: FoundSpan) -> RawSpan:
    source = found.source
    ids = _ids(source)
    values = attributes(first(source, *_ATTRIBUTES))
    # Phoenix has the kind beside the attributes, and its data frames have a column for each of them.
    if columns := {key[11:]: value for key, value in source.items() if key.startswith("attributes.")}:
        values |= attributes(columns)
    if kind := label(source.get("span_kind")):
        values.setdefault("openinference.span.kind", kind)
    unread = _unread(source)
    values = attributes({key: source[key] for key in unread}) | values if unread else values
    start, end = _times(source)
    moments = [_moment(event) for event in mappings(first(source, *_MOMENTS))]
    error = _error(source, values, moments)
    signal = error and (_SIGNAL.match(error.code) or _SIGNAL.search(error.message))
    pause = error.message.partition("Traceback")[0].strip() if error and signal and signal["pause"] else None
    if signal:
        moments = [moment for moment in moments if moment.name not in ("exception", "error")]
    return RawSpan(
        trace_id=identifier(first(ids, *_TRACE_IDS), 32),
        id=identifier(first(ids, *_SPAN_IDS, "id"), 16),
        parent_id=identifier(_parent(source), 16),
        name=label(first(source, *_NAMES)) or "(unnamed)",
        start=start,
        end=end,
        attributes=values,
        moments=moments,
        error=None if signal else error,
        service=_service(source) or found.service,
        scope=found.scope or label(first(values, "otel.scope.name", "otel.library.name")),
        remote_parent=type(flags := source.get("flags")) is int and bool(flags & _REMOTE_PARENT),
        unread=tuple(map(label, unread)),
        pause=pause,
    )


def _unread(source: dict[str, Any]) -> list[str]:
    """OTLP may gain fields, which a reader is to ignore. In another format they may hold what matters."""
    if not source.keys().isdisjoint(_STARTS):
        return []
    unread = [
        key
        for key, value in source.items()
        if key not in _KNOWN and not key.startswith(_BOOKKEEPING) and value not in (None, "", [], {})
    ]
    status = label(_status_code(source))
    understood = _SOUND.fullmatch(status.lower()) or _FAILED.search(status)
    return unread if understood else [*unread, *(source.keys() & {"status", "Status", "status_code"})]


def _status_code(source: dict[str, Any]) -> Any:
    given = first(source, "status", "Status", "status_code")
    return first(given, "code", "Code", "status_code") if isinstance(given, dict) else given


def _parent(source: dict[str, Any]) -> Any:
    references = mappings(source.get("references"))
    references.sort(key=lambda reference: reference.get("refType") != "CHILD_OF")
    trace = identifier(source.get("traceID"), 32)
    near = (r for r in references if "traceID" not in r or identifier(r["traceID"], 32) == trace)
    context = mapping(first(source, "parentSpanContext", "Parent", "parent"))
    given = first(next(near, context), *_SPAN_IDS)
    return first(source, *_PARENT_IDS) if given is None else given


def _times(source: dict[str, Any]) -> tuple[int | None, int | None]:
    if source.keys().isdisjoint(_STARTS) and "duration" in source:  # Jaeger and Zipkin count microseconds
        start = nanoseconds(first(source, "startTime", "timestamp", "start_time"), 1000)
        duration = nanoseconds(source["duration"], 1000)
        if start is not None and duration is not None and first(source, "endTime", "end_time") is None:
            return start, nanoseconds(start + duration)
    start = _time(source, _STARTS, ("startTime", "start_time", "StartTime", "started_at", "timestamp"))
    end = _time(
        source, ("endTimeUnixNano", "end_time_unix_nano"), ("endTime", "end_time", "EndTime", "ended_at")
    )
    # Protobuf writes zero for a time that was never set.
    if start == 0 and (end is None or end > 10**17 or end == 0):
        start = None
    return start, end or None


def _time(source: dict[str, Any], exact: tuple[str, ...], loose: tuple[str, ...]) -> int | None:
    given = first(source, *exact)
    return nanoseconds(first(source, *loose), None) if given is None else nanoseconds(given)


def _moment(event: dict[str, Any]) -> Moment:
    values = attributes(first(event, "attributes", "Attributes", "fields"))
    name = label(first(event, "name", "Name", "value")) or label(first(values, "event", "message")) or "log"
    return Moment(
        name, _time(event, ("timeUnixNano", "time_unix_nano"), ("timestamp", "time", "Time")), values
    )


def _error(source: dict[str, Any], values: dict[str, Any], moments: list[Moment]) -> Failure | None:
    status = mapping(first(source, "status", "Status"))
    # Zipkin puts the message in a tag, and formats other than OpenTelemetry's in a field.
    flag = first(source, "error", "exception", "errorMessage", "error_message", "isError", "is_error")
    flag = flag or (values.get("error") if "tags" in source else None)
    if isinstance(flag, dict | list):
        flag = flag and (mapping(flag).get("message") or to_json(flag))
    code = label(_status_code(source) or values.get("otel.status_code"))
    level = label(values.get("langfuse.observation.level") or source.get("level")).lower()
    if not (
        _FAILED.search(code)
        or label(flag).lower() not in ("", "false", "0", "none", "null")
        or level in ("error", "fatal")
        or source.get("success") is False
        # The conventions set this only on an operation that ended in an error.
        or (first(values, "error.type") and not code.lower().endswith(("1", "ok")))
    ):
        return None
    raised = next((m.attributes for m in reversed(moments) if m.name in ("exception", "error")), {})
    message = (
        first(status, "message", "description", "Description")
        or first(source, "status_message", "statusMessage")
        or first(values, "langfuse.observation.status_message")
        or first(values, "otel.status_description", "error.message", "exception.message")
        or first(raised, "exception.message", "message")
        or (flag if label(flag).lower() != "true" else None)
    )
    return Failure(
        code=label(first(values, "error.type") or first(raised, "exception.type", "error.kind")) or "error",
        message=label(message, 10_000) or "The span ended with an error.",
    )
