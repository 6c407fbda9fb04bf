"""A step that changes a value that it was given. Where the step is reused, the change is made again."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from tripdemo.trace.exact import exact
from tripdemo.trace.shapes import is_lost, rebuilt
from tripdemo.trace.showing import jsonable


def changes(values: Mapping[str, Any], before: Mapping[str, Any]) -> dict[str, Any]:
    """The JSON and the shape of each of a step's inputs that is no longer as it was `before`."""
    found = {}
    for key, value in values.items():
        if _can_change(value) and (now := jsonable(value)) != before[key]:
            found[key] = [now, exact(value).shape]
    return {key: record for key, record in found.items() if not is_lost(record[1])}


def make_again(value: Any, record: list[Any]) -> None:
    new = rebuilt(*record)
    if isinstance(value, list):
        value[:] = new
    elif isinstance(value, dict | set):
        value.clear()
        value.update(new)
    elif isinstance(value, BaseModel):
        value.__setstate__(new.__getstate__())
    else:
        for field in dataclasses.fields(value):
            object.__setattr__(value, field.name, getattr(new, field.name))


def _can_change(value: Any) -> bool:
    if isinstance(value, BaseModel):
        return not value.model_config.get("frozen")
    return isinstance(value, list | dict | set) or dataclasses.is_dataclass(type(value))
