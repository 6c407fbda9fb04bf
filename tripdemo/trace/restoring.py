"""The value that `exact.py` wrote as a tree. No foreign object is ever made."""

import base64
import dataclasses
from copy import deepcopy
from datetime import datetime, time
from enum import Enum
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import PydanticUndefined

from tripdemo.trace.classes import class_named
from tripdemo.trace.exact import ARGUMENTS, FROM_TEXT, built_in_base, default_of, private_defaults

COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MADE = {kind.__name__: kind for kind in ARGUMENTS}


def restore(tree: Any) -> Any:
    """Raises LookupError or TypeError if a class is gone, or is no longer as it was."""
    if not isinstance(tree, list):
        return tree
    match tree:
        case ["model", name, fields, unset]:
            return _model(_model_class(name), _each(fields), unset)
        case ["validated", name, data]:
            return _model_class(name).model_validate(
                deepcopy(data), strict=False, by_alias=True, by_name=True
            )
        case ["dict", items]:
            return _each(items)
        case [("list" | "tuple" | "set" | "frozenset") as tag, *items]:
            return COLLECTIONS[tag](map(restore, items))
        case ["pairs", *pairs]:
            return {restore(key): restore(item) for key, item in pairs}
        case ["bytes", text]:
            return base64.b64decode(text)
        case [("datetime" | "time") as tag, clock, zone, fold]:
            naive = datetime.fromisoformat(clock) if tag == "datetime" else time.fromisoformat(clock)
            return naive.replace(tzinfo=restore(zone), fold=fold)
        case ["made", name, *arguments]:
            return _MADE[name](*map(restore, arguments))
        case ["class", name]:
            return class_named(name)
        case ["enum", name, [value]]:
            return _class(name, Enum)(restore(value))
        case ["enum", name, member]:
            return _class(name, Enum)[member]
        case ["subclass", name, plain]:
            return _subclass(class_named(name), restore(plain))
        case ["dataclass", name, fields]:
            return _dataclass(class_named(name), _each(fields))
        case ["text", name, text]:
            return _class(name, FROM_TEXT)(text)
    raise LookupError(f"{tree[:1]} is no tag")


def _each(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: restore(tree) for name, tree in fields.items()}


def _class(name: str, base: Any) -> Any:
    if not issubclass(kind := class_named(name), base):
        raise TypeError(f"{name} is now another kind of class")
    return kind


def _model_class(name: str) -> Any:
    """A generic model equals one without its parameters, should no such class have been made yet."""
    generic, _, parameters = name.partition("[")
    kind = _class(generic, BaseModel)
    made = (each for each in kind.__subclasses__() if each.__name__.partition("[")[2] == parameters)
    found = next(made, None) if parameters else kind
    if found is None and issubclass(kind, RootModel):
        raise LookupError(f"{name} is not loaded")
    return found or kind


def _subclass(kind: type, plain: Any) -> Any:
    if (base := built_in_base(kind)) is not type(plain):
        raise TypeError(f"{kind.__name__} is now another kind of class")
    value = base.__new__(kind, plain)
    base.__init__(value, *([plain] if base in (list, set, dict) else []))
    return value


def _model(kind: type[BaseModel], recorded: dict[str, Any], unset: list[str]) -> BaseModel:
    fields = _completed(kind, list(kind.__pydantic_fields__), recorded)
    extra = {name: value for name, value in recorded.items() if name not in fields}
    takes_extra = kind.model_config.get("extra") == "allow"
    if extra and not takes_extra:
        raise LookupError(f"{kind.__name__} no longer has {min(extra)}")
    model = kind.__new__(kind)
    model.__setstate__(
        {
            "__dict__": fields,
            "__pydantic_fields_set__": recorded.keys() - unset,
            "__pydantic_extra__": extra if takes_extra else None,
            "__pydantic_private__": private_defaults(kind) if kind.__private_attributes__ else None,
        }
    )
    return model


def _dataclass(kind: Any, recorded: dict[str, Any]) -> Any:
    fields = _completed(kind, [field.name for field in dataclasses.fields(kind)], recorded)
    if gone := recorded.keys() - fields.keys():
        raise LookupError(f"{kind.__name__} no longer has {min(gone)}")
    value = object.__new__(kind)
    for name, item in fields.items():
        object.__setattr__(value, name, item)
    return value


def _completed(kind: Any, names: list[str], recorded: dict[str, Any]) -> dict[str, Any]:
    """A field that was left out, or that the class has gained since, takes its default."""
    fields = {name: recorded[name] if name in recorded else default_of(kind, name) for name in names}
    if missing := [name for name, value in fields.items() if value is PydanticUndefined]:
        raise LookupError(f"{kind.__name__} now needs {missing[0]}")
    return fields
