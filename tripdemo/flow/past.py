"""Reading a run's events as a journal: where each step ran, with what inputs, and what still stands."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

from tripdemo.errors import TripdemoError
from tripdemo.trace.events import Abstained, Event
from tripdemo.trace.plain import plain
from tripdemo.trace.recorder import BEGAN_IN
from tripdemo.trace.shapes import Unrestorable, class_name, class_named, jsonable, rebuilt, shape_of
from tripdemo.trace.tree import Span, Trace

# A failure in one of these always ends it, except where a judge abstains.
_KIT_PLANNERS = ("sequence", "parallel", "loop", "vote", "map", "route")
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_canonical = json.JSONEncoder(sort_keys=True, check_circular=False, separators=(",", ":")).encode


def digest(data: Any) -> str:
    """A hash of JSON, whatever the order of its members."""
    return hashlib.blake2b(_canonical(data).encode(), digest_size=10).hexdigest() if data else ""


def is_same(recorded: Any, value: Any) -> bool:
    """Whether `recorded` is the JSON of `value`, though a set came in another order or a model has grown."""
    if plain(recorded) == plain(jsonable(value)):
        return True
    try:
        return (shape := shape_of(value)) is not None and bool(rebuilt(recorded, shape) == value)
    except ValueError:
        return False


def is_same_object(recorded: Any, value: Any) -> bool:
    """Within one run, an object that JSON cannot hold is taken for itself at whatever address it now has."""
    return _ADDRESS.sub("", _canonical(recorded)) == _ADDRESS.sub("", _canonical(jsonable(value)))


def with_part(data: Any, path: list[str], source: Any) -> Any:
    """A copy of `data` that has at `path` what `source` has there, or nothing."""
    if not isinstance(data, dict):
        return data
    key, *rest = path
    other = source if isinstance(source, dict) else {}
    if rest:
        return data | {key: with_part(data[key], rest, other.get(key))} if key in data else data
    return {name: item for name, item in data.items() if name != key} | (
        {key: other[key]} if key in other else {}
    )


def lineage(span: Span) -> list[Span]:
    """From the root down to this span."""
    line = [span]
    while line[-1].parent:
        line.append(line[-1].parent)
    return line[::-1]


def path_of(span: Span) -> str | None:
    """None for a call that is not in the journal. Format 1 has no paths, but they follow from the rounds."""
    if span.started.path is not None or span.started.node is None:
        return span.started.path
    path = ""
    for step in lineage(span):
        in_loop = step.parent and step.parent.started.kind == "loop"
        path += f"{f'#{step.started.round}' if in_loop else ''}/{step.name}"
    return path[1:]


def owner_of(span: Span | None) -> int | None:
    """The nearest span in the journal, from this one upwards."""
    while span and span.started.path is None and span.started.node is None:
        span = span.parent
    return span.id if span else None


def is_spoilt(span: Span) -> bool:
    """Whether a vote threw this judge's answer out."""
    return span.error is not None and "spoilt" in span.error.details


def abstention(span: Span) -> Abstained | None:
    vote = span.parent
    if vote is None or vote.status == "failed":
        return None
    return next((e for e in vote.events if isinstance(e, Abstained) and e.judge == span.name), None)


def error_shape(error: Exception) -> dict[str, Any]:
    """Enough to raise it again. Only our own errors' attributes are kept: others may hold a key."""
    ours = isinstance(error, TripdemoError)
    state = {key: item for key, item in vars(error).items() if ours and key != BEGAN_IN}
    return {"error": class_name(type(error)), "state": jsonable(state), "shape": shape_of(state)}


def error_in(span: Span) -> Exception | None:
    """The error that ended a span, if it can be made again."""
    shape = span.ended.shape if span.ended else None
    kind = class_named(str(shape.get("error"))) if isinstance(shape, dict) else None
    if span.error is None or not isinstance(shape, dict) or kind is None or not issubclass(kind, Exception):
        return None
    with suppress(Unrestorable, TypeError):
        error = kind.__new__(kind)
        error.args = (span.error.message.removeprefix(f"{kind.__name__}: "),)
        vars(error).update(rebuilt(shape.get("state", {}), shape.get("shape")))
        str(error)
        return error
    return None


class Past:
    """An earlier run, or the earlier part of this one."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.trace = Trace(events)
        self._settled: dict[int, bool] = {}

    def is_settled(self, span: Span) -> bool:
        """Whether its end stands: it finished, or it failed or was cancelled and the run went on anyway."""
        if span.id not in self._settled:
            parent = span.parent
            self._settled[span.id] = span.status == "ok" or (
                span.status in ("failed", "cancelled")
                and parent is not None
                and (abstention(span) is not None or self.is_settled(parent) or self._went_on(parent, span))
            )
        return self._settled[span.id]

    def _went_on(self, parent: Span, span: Span) -> bool:
        if parent.started.kind in _KIT_PLANNERS or span.ended is None:
            return False
        if span.error is not None and span.error == parent.error:
            return False
        if span.status == "cancelled" and parent.status in ("failed", "cancelled"):
            return False
        ended = span.ended.seq
        paused = min((seq for seq in self._pauses if seq > ended), default=float("inf"))
        return any(ended < sibling.started.seq < paused for sibling in reversed(parent.children))

    @cached_property
    def _pauses(self) -> list[int]:
        return [event.seq for event in self.trace.resumed]


class Shelf:
    """Recorded spans by their place and inputs. Each is given out once, in the order in which they ran."""

    def __init__(self) -> None:
        self._places: dict[Any, dict[str | None, list[Span]]] = defaultdict(dict)

    def put(self, place: Any, span: Span) -> None:
        self._places[place].setdefault(span.started.input_hash, []).append(span)

    def take(self, place: Any, hashed: str, fits: Callable[[Span], bool]) -> Span | None:
        """`fits` looks at the spans whose hash is missing or is not `hashed`."""
        by_hash = self._places.get(place, {})
        alike = (span for spans in by_hash.values() for span in spans if fits(span))
        found = by_hash[hashed][0] if hashed in by_hash else next(alike, None)
        if found:
            by_hash[key := found.started.input_hash].remove(found)
            if not by_hash[key]:
                del by_hash[key]
        return found
