"""The fields that a model keeps out of its JSON, or masks there. The events must not hold them either."""

from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import cache
from typing import Any, get_args

from pydantic import PlainSerializer, WrapSerializer
from pydantic_core import to_jsonable_python

from tripdemo.trace.showing import holds_iterator

# A serialiser that changes one of these is taken to format it.
_FORMATTED = (date, time, timedelta, float, Decimal, Enum, set, frozenset)


def hidden_fields(owner: Any, fields: dict[str, Any]) -> list[str]:
    """Of a model or a dataclass, whose `fields` are given."""
    kind: Any = type(owner)
    return [name for name in _suspects(kind) if name in fields and _is_hidden(owner, name, fields[name])]


def _is_hidden(owner: Any, name: str, value: Any) -> bool:
    with suppress(Exception):
        if not holds_iterator(value):
            dump = owner.__pydantic_serializer__.to_python
            shown = dump(owner, mode="json", include={name}, by_alias=False, warnings=False)[name]
            return not isinstance(value, _FORMATTED) and shown != to_jsonable_python(value, by_alias=False)
    return True


@cache
def _suspects(kind: Any) -> tuple[str, ...]:
    """The fields that may be excluded, or that have a serialiser."""
    fields = getattr(kind, "__pydantic_fields__", {})
    if not fields:
        return ()
    own = kind.__pydantic_decorators__
    named = {name for each in own.field_serializers.values() for name in each.info.fields}
    if own.model_serializers or "*" in named:
        return tuple(fields)
    return tuple(
        name
        for name, field in fields.items()
        if name in named
        or field.exclude
        or field.exclude_if
        or _serialises(field.annotation, *field.metadata)
    )


def _serialises(*parts: Any) -> bool:
    return any(
        isinstance(part, PlainSerializer | WrapSerializer) or _serialises(*get_args(part)) for part in parts
    )
