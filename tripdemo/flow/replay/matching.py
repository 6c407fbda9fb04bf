"""Finding the recorded span whose inputs are those that a step has now."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from tripdemo.flow.replay.past import is_spoilt
from tripdemo.trace.exact import ADDRESS, digest
from tripdemo.trace.plain import plain
from tripdemo.trace.shapes import loose_shape, rebuilt
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span


class Shelf:
    """The recorded spans of one place. Each is given out once, in the order in which they ran."""

    def __init__(self, spans: Iterable[Span] = ()) -> None:
        self._left: dict[Span, None] = {}
        self._by_hash: dict[str | None, list[Span]] = defaultdict(list)
        for span in spans:
            self.put(span)

    def put(self, span: Span) -> None:
        if not is_spoilt(span):
            self._left[span] = None
            self._by_hash[span.started.input_hash].append(span)

    def left(self) -> list[Span]:
        return list(self._left)

    def take(self, hashed: str, agrees: Callable[[Span], bool], fits: Callable[[Span], bool]) -> Span | None:
        """One that `agrees` and has this hash, or else one that agrees and `fits`."""
        found = next(filter(agrees, self._by_hash.get(hashed, ())), None)
        if found := found or next(filter(fits, filter(agrees, self._left)), None):
            del self._left[found]
            self._by_hash[found.started.input_hash].remove(found)
        return found


def hash_of(inputs: dict[str, Any], ignoring: Iterable[str], digest: Callable[[Any], str] = digest) -> str:
    for path in ignoring:
        inputs = with_part(inputs, path.split("."), None)
    return digest(inputs) if inputs else ""


def is_same(recorded: Any, value: Any) -> bool:
    """Whether `recorded` is the JSON of `value`, though a set came in another order or a model has grown."""
    if plain(recorded) == plain(jsonable(value)):
        return True
    try:
        return (shape := loose_shape(value)) is not None and bool(rebuilt(recorded, shape) == value)
    except (ValueError, TypeError):
        return False


def is_same_object(recorded: Any, value: Any) -> bool:
    """As `is_same`, for a foreign object at whatever address it now has. Its seal vouches for its state."""
    first, second = (
        ADDRESS.sub("", json.dumps(each, sort_keys=True)) for each in (recorded, jsonable(value))
    )
    return first == second


def holds(new: Any, old: Any) -> bool:
    """Whether the JSON `new` has all that is in `old`. It may have more members, and a set another order."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and holds(new[key], item) for key, item in old.items())
    if isinstance(old, list) and isinstance(new, list) and len(new) == len(old):
        return all(map(holds, new, old)) or sorted(new, key=repr) == sorted(old, key=repr)
    return bool(new == old)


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
