"""A trace that arrives in pieces, in any order and some of them twice."""

from dataclasses import dataclass, replace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tripdemo.importing.conventions import MODELS, interpret
from tripdemo.importing.foreign import failure_of, name_of
from tripdemo.importing.formats import RawSpan, read_span
from tripdemo.importing.linking import link
from tripdemo.importing.pricing import Prices
from tripdemo.importing.protobuf import spans_in
from tripdemo.importing.reader import events_of
from tripdemo.importing.wire import Piece
from tripdemo.trace.events import Event, Status

_NAMING = {*MODELS, "gen_ai.agent.name", "agent.name"}
_OWN_STATUSES: dict[object, Status] = {status: status for status in ("cancelled", "interrupted", "waiting")}


@dataclass(frozen=True, slots=True)
class Headline:
    """What a list of runs says of a trace. It has no status until its root has come."""

    name: str
    service: str
    status: Status | None


def headline(piece: Piece) -> Headline:
    """As much as one piece tells. Only a piece with an error in it is read whole."""
    if not piece.has_root:
        service = next(spans_in(piece.request)).service
        return Headline(service or "trace", service, None)
    found = spans_in(piece.request, only_roots=not piece.has_error)
    spans = link([read_span(each) for each in found], refuse_cycles=False)
    meanings = {span: interpret(span) for span in spans}
    roots = [span for span in spans if span.parent is None]
    own = _OWN_STATUSES.get(str(roots[0].attributes.get("tripdemo.status")))
    status = own or ("failed" if failure_of(roots, meanings) else "ok")
    return Headline(name_of(roots, meanings), roots[0].service, status)


def names_in(piece: Piece) -> list[str]:
    """Those of its spans, agents and models, for a search."""
    scopes = (scope for resource in piece.request.resource_spans for scope in resource.scope_spans)
    spans = [span for scope in scopes for span in scope.spans]
    named = (pair.value.string_value for span in spans for pair in span.attributes if pair.key in _NAMING)
    return [*(span.name for span in spans), *named]


class Growing:
    def __init__(self, prices: Prices) -> None:
        self._prices = prices
        self._spans: list[RawSpan] = []

    def add(self, piece: bytes) -> None:
        self._spans += map(read_span, spans_in(ExportTraceServiceRequest.FromString(piece)))

    def events(self) -> list[Event]:
        """The whole run told anew, as a late parent changes what came before. A span keeps its number."""
        spans = [_fresh(span) for span in self._spans]
        firsts: dict[object, int] = {}
        numbers = {s: firsts.setdefault((s.id, s.name, s.start), len(firsts) + 1) for s in spans}
        return events_of(link(spans, refuse_cycles=False), self._prices, numbers)


def _fresh(span: RawSpan) -> RawSpan:
    """Linking and retelling change a span and its events."""
    moments = [replace(moment, attributes=dict(moment.attributes)) for moment in span.moments]
    return replace(span, moments=moments, children=[])
