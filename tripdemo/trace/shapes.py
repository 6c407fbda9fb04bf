"""Making a value from its JSON and its shape, which says what that JSON lacks.

A shape is None for plain JSON, or what `exact` recorded. A *loose* shape only names the types in a value,
and the JSON is validated as those. It serves for JSON that a person edited, and for format 2.
"""

import dataclasses
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any, cast

from pydantic import BaseModel, PydanticUserError, TypeAdapter

from tripdemo.trace.classes import class_name, class_named
from tripdemo.trace.exact import exact
from tripdemo.trace.restoring import COLLECTIONS, restore
from tripdemo.trace.showing import SCALARS, jsonable

AS_DECLARED = {"declared": True}  # a loose shape that leaves the types to whichever step reads the JSON


class Unrestorable(ValueError):
    """The events do not hold enough to make the value again."""


def is_loose(shape: Any) -> bool:
    return shape is not None and not (isinstance(shape, dict) and ("exact" in shape or "lost" in shape))


def is_lost(shape: Any) -> bool:
    return isinstance(shape, dict) and "lost" in shape


def loose_shape(value: Any, depth: int = 32) -> Any:
    kind = type(value)
    if kind in SCALARS or (kind is float and value - value == 0):
        return None
    if kind is float:  # JSON has no infinity or NaN
        return {"of": "float", "items": repr(value)}
    if depth and kind in (list, tuple, set, frozenset):
        items = [loose_shape(item, depth - 1) for item in value]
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
                    [*jsonable({key: 0}), jsonable(key), loose_shape(key), loose_shape(item, depth - 1)]
                    for key, item in value.items()
                ],
            }
        inner = {key: shape for key, item in value.items() if (shape := loose_shape(item, depth - 1))}
        return {"of": "dict", "items": inner} if inner else None
    fields = _untyped(cast(type, kind))
    loose = {key: shape for key in fields if (shape := loose_shape(getattr(value, key), depth - 1))}
    return {"of": class_name(kind), "items": loose} if loose else class_name(kind)


@cache
def _untyped(kind: type) -> tuple[str, ...]:
    """The fields of a model whose annotations do not say what they hold."""
    fields = kind.model_fields if issubclass(kind, BaseModel) else {}
    return tuple(name for name, field in fields.items() if field.annotation is Any)


def rebuilt(data: Any, shape: Any) -> Any:
    """The value that had this JSON and this shape."""
    if is_lost(shape):
        raise Unrestorable("It was not recorded whole.")
    try:
        return _rebuilt(data, shape) if shape is None or is_loose(shape) else restore(shape["exact"])
    except (ValueError, TypeError, LookupError, AttributeError, PydanticUserError) as error:
        raise Unrestorable(str(error)) from error


def _rebuilt(data: Any, shape: Any) -> Any:
    if shape is None:
        return jsonable(data)
    if isinstance(shape, str):
        kind = class_named(shape)
        if issubclass(kind, BaseModel | Mapping) or dataclasses.is_dataclass(kind):
            return from_json(_adapter(kind), data)
        return _adapter(cast(type, kind)).validate_python(data)
    of, items = shape["of"], shape.get("items")
    if of in COLLECTIONS:
        shapes = [shape["each"]] * len(data) if items is None else items
        return COLLECTIONS[of](_rebuilt(*pair) for pair in zip(data, shapes, strict=True))
    if of == "float":
        return float(items)
    if of == "dict":
        return {key: _rebuilt(item, items.get(key)) for key, item in data.items()}
    if of == "pairs":
        return {_rebuilt(key, form): _rebuilt(data[text], inner) for text, key, form, inner in items}
    model = _rebuilt(data, of)
    return model.model_copy(update={key: _rebuilt(getattr(model, key), form) for key, form in items.items()})


def from_json(adapter: TypeAdapter[Any], data: Any) -> Any:
    """Not strict, since JSON has no tuple, set or date to offer a strict model.

    A value that is already of the type is not validated a second time.
    """
    if exact(data).shape is not None:
        with suppress(ValueError):
            return adapter.validate_python(data, strict=False, by_alias=True, by_name=True)
    return adapter.validate_python(jsonable(data), strict=False, by_alias=True, by_name=True)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
