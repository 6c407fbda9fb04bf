"""A value as the events show it: JSON for people to read. `exact.py` keeps what this leaves out."""

import dataclasses
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from tripdemo.trace.plain import MAX_DEPTH

SCALARS = frozenset({str, int, bool, type(None)})
_LEAVES = SCALARS | {float}
_COLLECTIONS = (list, tuple, set, frozenset, deque)
# The parts of a pydantic schema that say nothing of what they hold.
_OPEN = ("any", "generator", "is-instance", "function-plain")
_OPEN_WITHOUT = {"list": "items_schema", "deque": "items_schema", "dict": "values_schema"}
_CHANGEABLE = ("list", "deque", "dict", "set", "dataclass", "typed-dict", "call")


def jsonable(value: Any) -> Any:
    """A JSON copy of `value`, so that later changes to it cannot reach an event. No iterator is read."""
    if type(value) in SCALARS:
        return value
    if type(value) is list and SCALARS.issuperset(map(type, value)):
        return value.copy()
    return _shown(value, set())


def _shown(value: Any, seen: set[int], depth: int = MAX_DEPTH) -> Any:
    """Part by part where there is a cycle, an iterator, bytes that are not text or a key that JSON lacks."""
    try:
        if not holds_iterator(value):
            return _dumped(value)
    except Exception:
        pass
    if not (isinstance(value, _COLLECTIONS) or _members(value)):
        return repr(value)
    if id(value) in seen or depth == 0:
        return "..."
    seen.add(id(value))
    if isinstance(value, _COLLECTIONS):
        return [_shown(item, seen, depth - 1) for item in value]
    shown: dict[str, Any] = {}
    for name, item in _members(value).items():
        with suppress(Exception):
            if isinstance(value, BaseModel) and not holds_iterator(item):
                shown |= _dumped(value, include={name})  # as the model itself would hide or mask it
                continue
        if not getattr(getattr(type(value), "__pydantic_fields__", {}).get(name), "exclude", False):
            shown[str(name)] = _shown(item, seen, depth - 1)
    return shown


def _dumped(value: Any, include: set[str] | None = None) -> Any:
    return to_jsonable_python(value, include=include, by_alias=True, inf_nan_mode="strings", fallback=repr)


def holds_iterator(value: Any) -> bool:
    kind: type = type(value)
    if kind in _LEAVES or is_closed(kind):
        return False
    if hasattr(kind, "__next__"):
        return True
    inside = value if isinstance(value, _COLLECTIONS) else _members(value).values()
    return not _LEAVES.issuperset(map(type, inside)) and any(map(holds_iterator, inside))


def _members(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(type(value)):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return {}


@cache
def is_closed(kind: type) -> bool:
    """Whether this is a model whose types say what it holds at every depth, so that it needs no search."""
    if (
        not issubclass(kind, BaseModel)
        or kind.__private_attributes__
        or kind.model_config.get("extra") == "allow"
    ):
        return False
    return not any(
        part["type"] in _OPEN or (part["type"] in _OPEN_WITHOUT and _OPEN_WITHOUT[part["type"]] not in part)
        for part in _parts(kind)
    )


@cache
def is_constant(kind: type) -> bool:
    """Whether this is a model in which nothing can change, at any depth."""
    return is_closed(kind) and not any(
        part["type"] in _CHANGEABLE
        or (part["type"] == "model" and not part["cls"].model_config.get("frozen"))
        for part in _parts(kind)
    )


def _parts(kind: Any) -> Iterator[dict[str, Any]]:
    """The schema of a model, and of all that is in it."""
    parts: list[Any] = [dict(kind.__pydantic_core_schema__)]
    for part in parts:
        if isinstance(part, dict) and isinstance(part.get("type"), str):
            yield part
            parts += (inner for key, inner in part.items() if key not in ("default", "serialization"))
        elif isinstance(part, dict | list):
            parts += part.values() if isinstance(part, dict) else part
