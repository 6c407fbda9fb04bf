"""Counting each token once, although agents, wrappers and second libraries repeat the usage of a call."""

from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Mapping

from tripdemo.importing.conventions import Figures, Meaning
from tripdemo.importing.formats import RawSpan
from tripdemo.trace.tree import known_sum

UNKNOWN: Figures = [None, None, None]
_CALLS = ("chat", "embedding")
_CANDIDATES = 64  # how many of the spans that began just before one are compared with it
_SLACK = 1_000_000  # nanoseconds, for clocks that count milliseconds


def count_once(spans: list[RawSpan], meanings: Mapping[RawSpan, Meaning]) -> dict[RawSpan, Figures]:
    """What each span reports beyond what others account for. `spans` has parents first."""
    counted = _beyond_children(spans, meanings)
    _drop_twins(spans, meanings, counted)
    _credit_orphans(spans, meanings, counted)
    return counted


def _beyond_children(spans: list[RawSpan], meanings: Mapping[RawSpan, Meaning]) -> dict[RawSpan, Figures]:
    """A "chat" around another is only a wrapper, and is given the kind "chain". But a model call that ran a
    tool is a call of its own, apart from any that the tool made.
    """
    below: defaultdict[RawSpan | None, Figures] = defaultdict(lambda: UNKNOWN)
    wrapped: defaultdict[RawSpan | None, Figures] = defaultdict(lambda: UNKNOWN)
    wrappers: set[RawSpan | None] = set()
    counted: dict[RawSpan, Figures] = {}
    for span in reversed(spans):
        meaning = meanings[span]
        is_chat = meaning.kind == "chat"
        is_call = is_chat and span not in wrappers and meaning.figures != below[span]
        own = counted[span] = list(map(_beyond, meaning.figures, wrapped[span] if is_call else below[span]))
        if is_chat and span in wrappers:
            meaning.kind = "chain"
        below[span.parent] = _total(below[span.parent], below[span], own)
        if meaning.kind != "tool":
            wrapped[span.parent] = _total(wrapped[span.parent], wrapped[span], own)
            if is_chat or span in wrappers:
                wrappers.add(span.parent)
    return counted


def _drop_twins(
    spans: list[RawSpan], meanings: Mapping[RawSpan, Meaning], counted: dict[RawSpan, Figures]
) -> None:
    """Of two libraries' records of one call, the first takes the figures and the second becomes a "chain"."""
    calls = sorted((span for span in spans if meanings[span].kind in _CALLS), key=_start)
    libraries = len({span.scope for span in calls})
    alike: defaultdict[object, deque[RawSpan]] = defaultdict(lambda: deque(maxlen=_CANDIDATES))
    taken: set[tuple[RawSpan, str]] = set()  # a call, and a library whose record of it was found
    for span in calls:
        meaning = meanings[span]
        keys = filter(None, (meaning.response, libraries > 1 and tuple(meaning.figures[:2])))
        groups = [alike[key] for key in keys]
        running = (each for group in groups for each in group if _end(each) > _start(span))
        free = (each for each in running if (each, span.scope) not in taken)
        if twin := next((each for each in free if _is_twin(each, span, meanings)), None):
            taken.add((twin, span.scope))
            counted[twin], counted[span] = list(map(_larger, counted[twin], counted[span])), UNKNOWN
            meanings[twin].actor = meanings[twin].actor or meaning.actor
            meaning.kind, meaning.twin = "chain", meanings[twin].name
        else:
            for group in groups:
                group.append(span)


def _is_twin(earlier: RawSpan, later: RawSpan, meanings: Mapping[RawSpan, Meaning]) -> bool:
    first, second = meanings[earlier], meanings[later]
    if first.kind != second.kind or (earlier.scope, earlier.name) == (later.scope, later.name):
        return False
    if first.response and second.response:
        return first.response == second.response
    same_tokens = first.figures[:2] == second.figures[:2] and all(first.figures[:2])
    models = sorted(((each.actor or "").rpartition("/")[2] for each in (first, second)), key=len)
    return (
        earlier.scope != later.scope
        and same_tokens
        and models[1].startswith(models[0])
        and (_encloses(earlier, later) or _encloses(later, earlier))
    )


def _credit_orphans(
    spans: list[RawSpan], meanings: Mapping[RawSpan, Meaning], counted: dict[RawSpan, Figures]
) -> None:
    """A span whose parent was not exported is taken out of the innermost span around it that repeats it."""
    top: dict[RawSpan, RawSpan] = {}
    totals: defaultdict[RawSpan, Figures] = defaultdict(lambda: UNKNOWN)
    if not any(span.is_orphan for span in spans):
        return
    for span in spans:
        top[span] = top[span.parent] if span.parent else span
        totals[top[span]] = _total(totals[top[span]], counted[span])
    hosts = sorted((span for span in spans if counted[span] != UNKNOWN), key=_start)
    # A call can repeat only one other call, but an agent may be far behind its latest one.
    groups = [[span for span in hosts if (meanings[span].kind in _CALLS) == calls] for calls in (True, False)]
    settled: set[RawSpan] = set()
    orphans = (root for root in totals if root.is_orphan and totals[root] != UNKNOWN)
    for orphan in sorted(orphans, key=lambda span: _end(span) - _start(span)):
        settled.add(orphan)
        used = totals[orphan]
        around = [
            host
            for group in groups
            for after in [bisect_right(group, _start(orphan) + _SLACK, key=_start)]
            for host in group[max(after - _CANDIDATES, 0) : after]
            if top[host] not in settled
            and _encloses(host, orphan)
            and _repeats(host, meanings[host], counted[host], orphan, used)
        ]
        if around:
            host = min(around, key=lambda span: (counted[span][:2] != used[:2], _end(span) - _start(span)))
            counted[host] = list(map(_beyond, counted[host], used))
            if meanings[host].kind in _CALLS:
                meanings[host].kind = "chain"


def _repeats(host: RawSpan, meaning: Meaning, spare: Figures, orphan: RawSpan, used: Figures) -> bool:
    if meaning.kind in _CALLS:  # calls made side by side enclose each other by chance
        return spare[:2] == used[:2] and host.name != orphan.name and host.parent_id != orphan.parent_id
    both = [
        (has, needs) for has, needs in zip(spare, used, strict=True) if has is not None and needs is not None
    ]
    return bool(both) and all(has >= needs - 1e-9 for has, needs in both[:2])


def _start(span: RawSpan) -> int:
    return span.start or 0


def _end(span: RawSpan) -> int:
    return span.end or 0


def _encloses(outer: RawSpan, inner: RawSpan) -> bool:
    return _start(outer) - _SLACK <= _start(inner) and _end(inner) <= _end(outer) + _SLACK


def _beyond(reported: float | None, inside: float | None) -> float | None:
    if reported is None or inside is None:
        return reported
    return reported - inside if reported - inside > 1e-9 else None


def _larger(*figures: float | None) -> float | None:
    return max((figure for figure in figures if figure is not None), default=None)


def _total(*rows: Figures) -> Figures:
    return [known_sum(column) for column in zip(UNKNOWN, *rows, strict=True)]
