"""Recording a value so that it comes back equal, or else knowing that it cannot.

A value becomes a tree of JSON, in which anything but a scalar is a list that begins with a tag. Making the
value again runs no validator that could change it. Values are of three kinds:

- one that the tree holds whole is *kept*;
- any other object, such as a client or an array, is *foreign*. Its state may hold a key, so only a hash of it
  is recorded, which tells whether the step that made it makes the same again;
- a secret, an excluded field and an iterator are *hidden*. Nothing at all is recorded of them.
"""

import base64
import dataclasses
import hashlib
import ipaddress
import json
import re
from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from enum import Enum
from functools import cache, cached_property
from numbers import Number
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

from pydantic import AnyUrl, BaseModel, Secret, SecretBytes, SecretStr
from pydantic_core import PydanticUndefined, TzInfo

from tripdemo.trace.classes import class_name
from tripdemo.trace.hiding import hidden_fields
from tripdemo.trace.showing import SCALARS, jsonable

ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_DEEPEST = 80  # a level of a value takes up to two of JSON, and pydantic reads 200
_WRITTEN_IN_C = 1 << 8  # the flag of a class that cannot be changed
canonical = json.JSONEncoder(sort_keys=True, check_circular=False, separators=(",", ":")).encode

_NETWORKS = (ipaddress.IPv4Address, ipaddress.IPv6Address, ipaddress.IPv4Network, ipaddress.IPv6Network)
FROM_TEXT = (Number, PurePath, UUID, AnyUrl, *_NETWORKS)
# For each of these types, the arguments that make a value of it again.
ARGUMENTS: dict[type, Any] = {
    date: lambda v: (v.year, v.month, v.day),
    timedelta: lambda v: (v.days, v.seconds, v.microseconds),
    timezone: lambda v: v.__getinitargs__(),
    TzInfo: lambda v: (v.utcoffset(None).total_seconds(),),
    ZoneInfo: lambda v: (v.key,),
    range: lambda v: (v.start, v.stop, v.step),
    bytearray: lambda v: (bytes(v),),
    deque: lambda v: (list(v), v.maxlen),
    OrderedDict: lambda v: (list(v.items()),),
    defaultdict: lambda v: (v.default_factory, dict(v)),
}


class Exact(NamedTuple):
    """`shape` goes into an event beside the value's JSON, and is None if that JSON is the value itself."""

    shape: Any = None
    foreign: str = ""  # the name of the first foreign type in it
    hidden: str = ""  # the first hidden thing in it, in words

    @property
    def lost(self) -> str:
        """In words, what keeps the value from being stored, if anything does."""
        return self.hidden or (self.foreign and f"a {self.foreign}")


def digest(data: Any) -> str:
    """A hash of JSON, whatever the order of its members."""
    return digest_of_text(canonical(data))


def digest_of_text(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def exact(value: Any) -> Exact:
    if type(value) in SCALARS:
        return Exact()
    writer = _Writer()
    tree = writer.write(value)
    if writer.foreign or writer.hidden:
        return Exact({"lost": digest(tree), "foreign": bool(writer.foreign)}, writer.foreign, writer.hidden)
    return Exact() if writer.is_json else Exact({"exact": tree})


class _Writer:
    def __init__(self) -> None:
        self.is_json, self.foreign, self.hidden = True, "", ""
        self._above: set[int] = set()
        # Each foreign object is looked into once. By id: the object, its hash, and whether it has a handle.
        self._probed: dict[int, tuple[Any, str, bool]] = {}
        self._handles = 0  # the locks, sockets and the like so far

    def write(self, value: Any) -> Any:
        kind = type(value)
        if kind in SCALARS or (kind is float and value - value == 0):
            return value
        if id(value) in self._above or len(self._above) >= _DEEPEST:
            self.foreign = self.foreign or kind.__name__
            return ["again"]
        self._above.add(id(value))
        if kind is list:
            tree = ["list", *self._all(value)]
        elif kind is dict and all(type(key) is str for key in value):
            tree = ["dict", self._each(value)]
        else:
            self.is_json = False
            tree = self._known(value, kind) or self._unknown(value, kind)
        self._above.remove(id(value))
        return tree

    def _all(self, values: Any) -> list[Any]:
        return list(values) if SCALARS.issuperset(map(type, values)) else list(map(self.write, values))

    def _each(self, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: self.write(value) for name, value in values.items()}

    def _known(self, value: Any, kind: type) -> list[Any] | None:
        if kind is tuple:
            return ["tuple", *self._all(value)]
        if isinstance(value, BaseModel):
            return self._model(value)
        if kind in (set, frozenset):  # in one order, which Python's is not from one process to the next
            return [kind.__name__, *sorted(self._all(value), key=canonical)]
        if kind is dict:
            return ["pairs", *([self.write(key), self.write(item)] for key, item in value.items())]
        if kind is bytes:
            return ["bytes", base64.b64encode(value).decode()]
        if kind in (datetime, time):
            clock = value.replace(tzinfo=None).isoformat()
            return [kind.__name__, clock, self.write(value.tzinfo), value.fold]
        if kind in ARGUMENTS:
            return ["made", kind.__name__, *self._all(ARGUMENTS[kind](value))]
        if isinstance(value, type):
            return ["class", class_name(value)]
        if isinstance(value, Enum):
            by_name = kind.__members__.get(value.name) is value  # type: ignore[attr-defined]
            return ["enum", class_name(kind), value.name if by_name else [self.write(value.value)]]
        if (base := built_in_base(kind)) and not getattr(value, "__dict__", None):
            plain = base.__str__(value) if base is str else base(value)
            return ["subclass", class_name(kind), self.write(plain)]
        if dataclasses.is_dataclass(kind):
            return self._dataclass(value)
        if isinstance(value, FROM_TEXT):
            with suppress(Exception):
                again = type(value)(str(value))  # type: ignore[call-arg]
                if repr(again) == repr(value) and (again == value or value != value):
                    return ["text", class_name(kind), str(value)]
        return None

    def _model(self, model: BaseModel) -> list[Any] | None:
        kind, private = type(model), model.__pydantic_private__
        origin = kind.__pydantic_generic_metadata__["origin"] or kind
        name = class_name(origin) + kind.__name__.removeprefix(origin.__name__)
        fields = {key: model.__dict__[key] for key in kind.__pydantic_fields__ if key in model.__dict__}
        unset = sorted(fields.keys() - model.__pydantic_fields_set__)
        shown, hidden = _without_hidden(model, fields)
        has_state = bool(private) and _differs(private, private_defaults(kind))
        if (hidden or has_state) and _is_all_in_its_json(model):
            return ["validated", name, jsonable(model)]
        if (has_state and not hidden) or (hidden and not isinstance(jsonable(model), dict)):
            return None
        if hidden:
            self._hide(hidden)
        return ["model", name, self._each(shown | (model.__pydantic_extra__ or {})), unset]

    def _dataclass(self, value: Any) -> list[Any] | None:
        kind = type(value)
        fields = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
        if _attributes(value).keys() - fields.keys():
            return None
        shown, hidden = _without_hidden(value, fields)
        if hidden:
            self._hide(hidden)
        return ["dataclass", class_name(kind), self._each(shown)]

    def _hide(self, what: str) -> list[Any]:
        self.hidden = self.hidden or what
        return ["hidden"]

    def _unknown(self, value: Any, kind: type) -> list[Any]:
        if isinstance(value, Secret | SecretStr | SecretBytes):
            return self._hide("a secret")
        if isinstance(value, Iterator):
            self._handles += 1
            return self._hide(f"a {kind.__name__}, which can be read only once")
        self.foreign, hidden = self.foreign or kind.__name__, self.hidden
        if id(value) not in self._probed:
            before, state = self._handles, digest(self._state(value))
            self._probed[id(value)] = value, state, self._handles > before
        _, state, holds_a_handle = self._probed[id(value)]
        self._handles += holds_a_handle
        self.hidden = hidden  # its step makes it again, with all that is in it
        return ["foreign", kind.__qualname__, state]

    def _state(self, value: Any) -> Any:
        """What a copy of it would be made from. Of a client or the like, only what is public."""
        if isinstance(value, ModuleType):
            return value.__name__
        before = self._handles
        try:
            if isinstance(value, FunctionType):
                cells = [cell.cell_contents for cell in value.__closure__ or ()]
                return [value.__qualname__, self.write(cells), self.write(value.__defaults__)]
            parts = value.__reduce_ex__(4)[1:]  # the protocol of `copy`; nothing is made from it
            state = self._all([list(part) if isinstance(part, Iterator) else part for part in parts])
        except Exception:
            self._handles += 1
        if self._handles == before:
            return state
        return self._each({name: part for name, part in _attributes(value).items() if name[:1] != "_"})


def _attributes(value: Any) -> dict[str, Any]:
    """Without those that only cache something."""
    kind, own = type(value), getattr(value, "__dict__", {})
    return {
        name: part for name, part in own.items() if not isinstance(getattr(kind, name, None), cached_property)
    }


@cache
def built_in_base(kind: type) -> Any:
    """The built-in type that a class written in Python extends, if it adds no slots. A named tuple is one."""
    for each in kind.__mro__:
        if each in (str, int, float, list, tuple, set, frozenset, dict):
            return None if each is kind else each
        if each.__flags__ & _WRITTEN_IN_C or vars(each).get("__slots__"):
            return None
    return None


def _differs(value: Any, other: Any) -> bool:
    return type(value) is not type(other) or _Writer().write(value) != _Writer().write(other)


def _without_hidden(owner: Any, fields: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """The other fields, and in words a hidden one that does not have its default."""
    if not (hidden := hidden_fields(owner, fields)):
        return fields, ""
    kind = type(owner)
    lost = (name for name in hidden if _differs(fields[name], default_of(kind, name)))
    words = (f"the field {kind.__name__}.{name}, which its JSON leaves out or masks" for name in lost)
    return {name: value for name, value in fields.items() if name not in hidden}, next(words, "")


def _is_all_in_its_json(model: BaseModel) -> bool:
    """As where a serialiser has a validator to undo it, or the private attributes follow from the fields."""
    with suppress(Exception):
        return bool(
            type(model).model_validate(jsonable(model), strict=False, by_alias=True, by_name=True) == model
        )
    return False


def private_defaults(kind: type[BaseModel]) -> dict[str, Any]:
    attributes = kind.__private_attributes__.items()
    given = {
        name: each.get_default(call_default_factory=True, validated_data={}) for name, each in attributes
    }
    return {name: value for name, value in given.items() if value is not PydanticUndefined}


def default_of(kind: Any, name: str) -> Any:
    """Of a field of a model or a dataclass, or else PydanticUndefined."""
    if field := getattr(kind, "__pydantic_fields__", {}).get(name):
        with suppress(Exception):  # a factory may need the other fields
            return field.get_default(call_default_factory=True, validated_data={})
        return PydanticUndefined
    field = kind.__dataclass_fields__[name]
    if field.default_factory is not dataclasses.MISSING:
        return field.default_factory()
    return PydanticUndefined if field.default is dataclasses.MISSING else field.default
