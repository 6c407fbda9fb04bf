"""Values to JSON and back. A value's shape is what its JSON lacks: the Python types in it.

A shape is None for plain JSON, a class's name, or a dict that describes a container. A name is only ever
looked up among the classes already loaded, so events cannot make a program import anything.
"""

import dataclasses
import sys
from collections.abc import Mapping
from functools import cache
from typing import Any, cast
from weakref import WeakValueDictionary

from pydantic import BaseModel, PydanticUserError, TypeAdapter
from pydantic_core import to_jsonable_python

_PLAIN = frozenset({str, int, bool, type(None)})
_CONTAINERS: dict[str, type] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_seen: WeakValueDictionary[str, type] = WeakValueDictionary()


class Unrestorable(ValueError):
    """The JSON does not hold enough to make the value again."""


def jsonable(value: Any) -> Any:
    """A JSON copy of `value`, so that later changes to it cannot reach an event."""
    if type(value) in _PLAIN:
        return value
    try:
        return to_jsonable_python(value, by_alias=True, inf_nan_mode="strings", fallback=repr)
    except ValueError:  # a cycle, or bytes that are not text
        return repr(value)


def class_name(kind: type) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    _seen[name] = kind
    return name


def class_named(name: str) -> type | None:
    if name in _seen:
        return _seen[name]
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    return found if isinstance(found, type) else None


def shape_of(value: Any, depth: int = 32) -> Any:
    kind = type(value)
    if kind in _PLAIN or (kind is float and value - value == 0):
        return None
    if kind is float:  # JSON has no infinity or NaN
        return {"of": "float", "items": repr(value)}
    if depth and kind in (list, tuple, set, frozenset):
        items = [shape_of(item, depth - 1) for item in value]
        if items and items.count(items[0]) < len(items):
            return {"of": kind.__name__, "items": items}
        each = items[0] if items else None
        return None if kind is list and each is None else {"of": kind.__name__, "each": each}
    if depth and kind is dict:
        if any(type(key) is not str for key in value):
            # A store may reorder an object's members, so each key is kept beside the text that stands for it.
            return {
                "of": "pairs",
                "items": [
                    [*jsonable({key: 0}), jsonable(key), shape_of(key), shape_of(item, depth - 1)]
                    for key, item in value.items()
                ],
            }
        inner = {key: shape for key, item in value.items() if (shape := shape_of(item, depth - 1))}
        return {"of": "dict", "items": inner} if inner else None
    fields = _untyped(cast(type, kind))
    loose = {key: shape for key in fields if (shape := shape_of(getattr(value, key), depth - 1))}
    return {"of": class_name(kind), "items": loose} if loose else class_name(kind)


@cache
def _untyped(kind: type) -> tuple[str, ...]:
    """The fields of a model whose annotations do not say what they hold."""
    fields = kind.model_fields if issubclass(kind, BaseModel) else {}
    return tuple(name for name, field in fields.items() if field.annotation is Any)


def rebuilt(data: Any, shape: Any) -> Any:
    """The value that had this JSON and this shape."""
    try:
        return _rebuilt(data, shape)
    except (ValueError, TypeError, LookupError, AttributeError, PydanticUserError) as error:
        raise Unrestorable(str(error)) from error


def _rebuilt(data: Any, shape: Any) -> Any:
    if shape is None:
        return jsonable(data)
    if isinstance(shape, str):
        if (kind := class_named(shape)) is None:
            raise LookupError(f"{shape} is not loaded")
        if issubclass(kind, BaseModel | Mapping) or dataclasses.is_dataclass(kind):
            return from_json(_adapter(kind), data)
        return _adapter(cast(type, kind)).validate_python(data)
    of, items = shape["of"], shape.get("items")
    if of in _CONTAINERS:
        shapes = [shape["each"]] * len(data) if items is None else items
        return _CONTAINERS[of](_rebuilt(*pair) for pair in zip(data, shapes, strict=True))
    if of == "float":
        return float(items)
    if of == "dict":
        return {key: _rebuilt(item, items.get(key)) for key, item in data.items()}
    if of == "pairs":
        return {_rebuilt(key, form): _rebuilt(data[text], inner) for text, key, form, inner in items}
    model = _rebuilt(data, of)
    return model.model_copy(update={key: _rebuilt(getattr(model, key), form) for key, form in items.items()})


def from_json(adapter: TypeAdapter[Any], data: Any) -> Any:
    """Not strict, since JSON has no tuple, set or date to offer a strict model."""
    return adapter.validate_python(jsonable(data), strict=False, by_alias=True, by_name=True)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
