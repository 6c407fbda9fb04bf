"""One trace's spans joined into trees, whatever is missing or repeated."""

from bisect import bisect_right
from collections import defaultdict

from tripdemo.errors import InvalidRequest
from tripdemo.importing.formats import RawSpan

# How many of the latest spans that share an id are tried as the parent of a span that names it.
_CANDIDATES = 8


def link(spans: list[RawSpan], *, refuse_cycles: bool = True) -> list[RawSpan]:
    """The spans with `parent` and `children` set, each before its children, and siblings by their start.

    A cycle of parents that is not refused is cut.
    """
    spans = sorted(_once_each(spans), key=_start)
    by_id: defaultdict[str, list[RawSpan]] = defaultdict(list)
    for span in spans:
        by_id[span.id].append(span)
    for span in spans:
        if span.parent_id and (namesakes := by_id.get(span.parent_id)):
            span.parent = _parent(span, namesakes)
        if span.parent:
            span.parent.children.append(span)
    ordered = _below([span for span in spans if span.parent is None])
    reached = set(ordered)
    for lost in (span for span in spans if span not in reached):
        span = _on_cycle(lost)
        if refuse_cycles or span.parent is None:
            raise cycle(span.name)
        span.parent.children.remove(span)
        span.parent = None
        ordered += (tree := _below([span]))
        reached.update(tree)
    return ordered


def _below(roots: list[RawSpan]) -> list[RawSpan]:
    ordered, stack = [], roots[::-1]
    while stack:
        ordered.append(span := stack.pop())
        stack.extend(reversed(span.children))
    return ordered


def cycle(name: str) -> InvalidRequest:
    return InvalidRequest(f"This trace has a parent cycle: the span {name[:80]!r} is its own ancestor.")


def _start(span: RawSpan) -> int:
    return span.start or 0


def _once_each(spans: list[RawSpan]) -> list[RawSpan]:
    """An export that was retried repeats spans, and Logfire announces each one before it is complete."""
    complete = {span.id for span in spans if not _is_pending(span)}
    kept: dict[object, RawSpan] = {}
    for span in spans:
        if _is_pending(span):
            if span.parent_id in complete:
                continue
            span.id, span.end = span.parent_id, None
            span.parent_id = str(span.attributes.get("logfire.pending_parent_id", ""))
        key = (span.id, span.name, span.start) if span.id else span
        if key not in kept or _fullness(span) > _fullness(kept[key]):
            kept[key] = span
    return list(kept.values())


def _is_pending(span: RawSpan) -> bool:
    return span.attributes.get("logfire.span_type") == "pending_span"


def _fullness(span: RawSpan) -> tuple[int, int]:
    return span.end or 0, len(span.attributes)


def _parent(span: RawSpan, namesakes: list[RawSpan]) -> RawSpan | None:
    """Of different spans with one id, the one that was running when its child began."""
    if namesakes[0] is span and (len(namesakes) > 1 or not span.id.strip("0")):
        return None
    after = bisect_right(namesakes, _start(span), key=_start)
    if span.parent_id != span.id:
        for other in reversed(namesakes[max(after - _CANDIDATES, 0) : after]):
            if other.end is None or other.end >= _start(span):
                return other
    return namesakes[0]


def _on_cycle(span: RawSpan) -> RawSpan:
    passed = set()
    while span.parent and span not in passed:
        passed.add(span)
        span = span.parent
    return span
