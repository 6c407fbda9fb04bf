"""Another framework's spans, retold as the events of a run."""

from collections.abc import Iterator, Mapping
from typing import Any

from tripdemo.importing.conventions import Figures, Meaning, interpret
from tripdemo.importing.formats import Moment, RawSpan
from tripdemo.importing.pricing import Prices, priced
from tripdemo.importing.topology import infer
from tripdemo.importing.usage import count_once
from tripdemo.importing.values import first, label
from tripdemo.trace.events import Event, Failure, Noted, RunEnded, RunStarted, SpanEnded, SpanStarted, Status
from tripdemo.trace.otlp.spans import EXACT_START

_REPEATED = "Usage that this span repeats from the spans inside it is counted there."
_MOST_NAMED = 8

_Draft = tuple[type[SpanStarted | SpanEnded | Noted], int, dict[str, Any]]  # the type, time and fields


def retell(spans: list[RawSpan], prices: Prices, numbers: Mapping[RawSpan, int] | None = None) -> list[Event]:
    """`spans` are one trace's, linked, with parents first. `numbers` gives them other ids than 1, 2, 3."""
    times = [time for span in spans for time in (span.start, span.end) if time is not None]
    origin, finish = min(times, default=0), max(times, default=0)
    unfinished = _fill_times(spans, origin, finish)
    meanings = {span: interpret(span) for span in spans}
    counted = count_once(spans, meanings)
    usage = priced(spans, meanings, counted, prices)
    roots = [span for span in spans if span.parent is None]
    head, name = roots[0], name_of(roots, meanings)
    topology, nodes = infer(name, roots, meanings)
    several_services = len({span.service for span in spans}) > 1

    # The drafts are in the order of a walk around the tree, which the sort by time keeps among equals.
    drafts: list[tuple[int, _Draft]] = []
    ids: dict[RawSpan | None, int] = {}
    stack = [(root, origin, False) for root in reversed(roots)]
    while stack:
        span, earliest, closing = stack.pop()
        meaning, start, end = meanings[span], span.start or 0, span.end or 0
        if closing:
            status: Status = "failed" if span.error else "interrupted" if span in unfinished else "ok"
            ending = {"status": status, "output": meaning.output, "error": span.error}
            ending |= {"span": ids[span], "usage": usage.get(span)}
            drafts.append((max(end, earliest), (SpanEnded, end, ending)))
            continue
        # By another clock a child may start before its parent. It keeps its time, but is told after.
        earliest = max(earliest, start)
        ids[span] = numbers[span] if numbers else len(ids) + 1
        opening: dict[str, Any] = {"span": ids[span], "parent": ids.get(span.parent), "node": nodes.get(span)}
        opening |= {"name": meaning.name, "kind": meaning.kind, "actor": meaning.actor}
        opening["inputs"] = meaning.inputs | ({"service": span.service} if several_services else {})
        drafts.append((earliest, (SpanStarted, start, opening)))
        notes = _notes(span, meaning, counted[span])
        if span is head:
            notes += [(start, {"topic": "import", "text": text}) for text in _doubts(spans, meanings)]
        for time, note in notes:
            drafts.append((max(time, earliest), (Noted, time, note | {"span": ids[span]})))
        stack.append((span, earliest, True))
        stack.extend((child, earliest, False) for child in reversed(span.children))
    drafts.sort(key=lambda draft: draft[0])

    started = RunStarted(
        run_id=label(head.trace_id, 64) or "imported",
        workflow=name,
        epoch_ms=origin / 1_000_000,
        topology=topology,
        settings=({"service": head.service} if head.service else {}) | {EXACT_START: str(origin)},
    )
    events: list[Event] = [started]
    for _, (kind, time, fields) in drafts:
        events.append(kind(seq=len(events), at=(time - origin) / 1_000_000, **fields))
    error = failure_of(roots, meanings)
    status = "failed" if error else "ok" if unfinished.isdisjoint(roots) else "interrupted"
    return [*events, RunEnded(seq=len(events), at=(finish - origin) / 1_000_000, status=status, error=error)]


def name_of(roots: list[RawSpan], meanings: Mapping[RawSpan, Meaning]) -> str:
    tops = [root for root in roots if not root.is_orphan] or roots
    return meanings[tops[0]].name if len(tops) == 1 or not tops[0].service else tops[0].service


def failure_of(roots: list[RawSpan], meanings: Mapping[RawSpan, Meaning]) -> Failure | None:
    """A run failed if a root did, or if it gave no output and the last thing in it was an agent that failed.

    Some frameworks close the spans around an agent as ok whatever became of it.
    """
    for root in roots:
        span = root
        while not span.error and span.children and meanings[span].output is None:
            span = max(span.children, key=lambda child: child.end or 0)
        if span.error and (span is root or meanings[span].kind in ("agent", "workflow")):
            return span.error.model_copy(update={"step": meanings[span].name})
    return None


def _doubts(spans: list[RawSpan], meanings: Mapping[RawSpan, Meaning]) -> Iterator[str]:
    if fields := {name for span in spans for name in span.unread}:
        yield (
            "This format is only partly understood, so statuses, nesting and figures may be incomplete. "
            f"These fields are listed among each span's attributes: {_some(fields)}."
        )
    if counts := {name for span in spans for name in meanings[span].unread}:
        yield f"Usage is only partly understood. These attributes are not in the totals: {_some(counts)}."


def _some(names: set[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(label(name, 60) for name in sorted(names)[:_MOST_NAMED]) + more


def _fill_times(spans: list[RawSpan], origin: int, finish: int) -> set[RawSpan]:
    """Give every span a start and an end no earlier, and return those that never ended."""
    unfinished = {span for span in spans if span.end is None}
    for span in spans:
        if span.start is None:
            span.start = span.end or (span.parent and span.parent.start) or origin
        span.end = max(span.start, span.end or (span.parent and span.parent.end) or finish)
    return unfinished


def _notes(span: RawSpan, meaning: Meaning, counted: Figures) -> list[tuple[int, dict[str, Any]]]:
    start, end = span.start or 0, span.end or 0
    notes = [(min(max(moment.time or start, start), end), _note(moment)) for moment in span.moments]
    notes += [(min(max(time or end, start), end), note) for time, note in meaning.evaluations]
    if span.pause is not None:
        notes.append((end, {"topic": "pause", "text": f"It paused for a person. {label(span.pause, 1000)}"}))
    if span.is_orphan and not span.remote_parent:
        notes.append((start, {"topic": "parent", "text": "This span's parent is not in the file."}))
    if meaning.twin:
        text = f"Another library recorded this same call as {meaning.twin}, and it is counted there."
        notes.append((start, {"topic": "usage", "text": text}))
    elif any((kept or 0) < (given or 0) for kept, given in zip(counted, meaning.figures, strict=True)):
        notes.append((start, {"topic": "usage", "text": _REPEATED}))
    return notes


def _note(moment: Moment) -> dict[str, Any]:
    values, topic, text = moment.attributes, "event", moment.name
    if moment.name == "exception":
        topic, text = "exception", label(first(values, "exception.message", "exception.type"), 1000) or text
    return {"topic": topic, "text": text, "data": values or None}
