"""Runs that say they are tripdemo's. Anyone can write such a file, so every event is checked."""

import json
from collections import Counter
from itertools import chain, islice, pairwise
from typing import Any

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.importing.formats import RawSpan
from tripdemo.importing.limits import MAX_EVENTS, MAX_SPANS, check_count
from tripdemo.importing.linking import cycle
from tripdemo.importing.values import label, mapping
from tripdemo.trace.events import (
    BATCH,
    FORMAT_VERSION,
    Event,
    RunEnded,
    RunResumed,
    RunStarted,
    SpanEnded,
    SpanStarted,
    TextStreamed,
)
from tripdemo.trace.otlp import content
from tripdemo.trace.plain import plain
from tripdemo.trace.upgrading import upgraded

MAX_NODES = 2_000
# A view joins a reply's pieces one by one, which copies the text so far each time.
_MAX_COPIED = 5 * 10**9
_LARGEST = 10**13
_RANGES = {
    **dict.fromkeys(("at", "epoch_ms", "input_tokens", "output_tokens", "cost_usd"), (0, _LARGEST)),
    **dict.fromkeys(("round", "best_round", "attempt"), (0, MAX_SPANS)),
}
_PAYLOADS = ("output", "data", "candidate", "before", "after", "answer", "value", "shape")
_BATCH = 1_000


def exported_events(spans: list[RawSpan]) -> list[Any] | None:
    """The unchecked events in our own OTLP export, or None if the spans are not all of one."""
    if not all(
        content.STARTED in span.attributes or content.RUN_STARTED in span.attributes for span in spans
    ):
        return None
    holders = [span.attributes for span in spans] + [m.attributes for span in spans for m in span.moments]
    try:
        events = islice(chain.from_iterable(map(content.restore, holders)), MAX_EVENTS + 1)
        return sorted(events, key=lambda event: event.get("seq", 0))
    except (ValueError, TypeError):
        return None


def checked(given: list[Any], status: Any = None) -> list[Event]:
    """Raises InvalidRequest unless the events are one run that every view can take."""
    check_count(len(given), MAX_EVENTS, "events")
    version = mapping(given[0]).get("formatVersion")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InvalidRequest("This run was saved by a newer tripdemo. Upgrade this one to open it.")
    events: list[Event] = []
    for first in range(0, len(given), _BATCH):
        batch = enumerate(given[first : first + _BATCH], first)
        try:
            text = json.dumps([plain(mapping(event)) | {"seq": seq} for seq, event in batch])
            events += BATCH.validate_json(text, strict=True)
        except ValidationError as error:
            problem = error.errors(include_input=False)[0]
            seq, *place = problem["loc"] or (0,)
            cause = invalid([{**problem, "loc": place[1:]}], whole="type").message
            raise _damaged(f"event {first + int(seq)}, {label(cause, 120).rstrip('.')}") from None
    for event in events:
        _check_numbers(event)
    _check_order(events)
    if status == "interrupted" and not isinstance(events[-1], RunEnded):
        events.append(RunEnded(seq=len(events), at=max(event.at for event in events), status="interrupted"))
    return upgraded(_with_parents(events))


def _damaged(cause: str) -> InvalidRequest:
    return InvalidRequest(f"This tripdemo run is damaged ({cause}).")


def _check_numbers(event: Event) -> None:
    fields = vars(event) | (vars(event.usage) if isinstance(event, SpanEnded) and event.usage else {})
    for name, value in fields.items():
        if type(value) in (int, float) and name not in _PAYLOADS:
            low, high = _RANGES.get(name, (-_LARGEST, _LARGEST))
            if not low <= value <= high:
                raise _damaged(f"event {event.seq}, {name} is out of range")
    if (scale := fields.get("scale")) and not -_LARGEST <= scale[0] < scale[1] <= _LARGEST:
        raise _damaged(f"event {event.seq}, scale is out of range")


def _check_order(events: list[Event]) -> None:
    started = events[0]
    if not isinstance(started, RunStarted) or any(isinstance(event, RunStarted) for event in events[1:]):
        raise _damaged("it must start once, with its first event")
    if any(isinstance(a, RunEnded) and not isinstance(b, RunResumed) for a, b in pairwise(events)):
        raise _damaged("it has events after its end")
    nodes = list(started.topology.walk())
    check_count(len(nodes), MAX_NODES, "steps in a topology")
    if len({node.id for node in nodes}) < len(nodes):
        raise _damaged("two steps of its topology share an id")
    lengths, copied = Counter[int](), 0
    for event in events:
        if isinstance(event, TextStreamed):
            lengths[event.span] += len(event.text)
            copied += lengths[event.span]
    if copied > _MAX_COPIED:
        raise _damaged("its streamed replies are too long")


def _with_parents(events: list[Event]) -> list[Event]:
    """A span whose parent is absent becomes a root. Any other follows its parent, which rules out cycles."""
    spans = [event for event in events if isinstance(event, SpanStarted)]
    by_id = {span.span: span for span in spans}
    if len(by_id) < len(spans):
        raise _damaged("two spans share an id")
    for span in spans:
        if span.parent is None:
            continue
        if span.parent not in by_id:
            events[span.seq] = span.model_copy(update={"parent": None})
        elif by_id[span.parent].seq >= span.seq:
            seen, ancestor = set(), span
            while ancestor.span not in seen and ancestor.parent in by_id:
                seen.add(ancestor.span)
                ancestor = by_id[ancestor.parent]
            raise cycle(ancestor.name) if ancestor.span in seen else _damaged("a span precedes its parent")
    return events
