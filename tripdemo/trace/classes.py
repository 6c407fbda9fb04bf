"""Classes by name. A name is looked up only among those already loaded, so events import nothing."""

import sys
from typing import Any, get_args
from weakref import WeakValueDictionary

_seen: WeakValueDictionary[str, type] = WeakValueDictionary()


def class_name(kind: type) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    _seen[name] = kind
    return name


def class_named(name: str) -> type:
    """Raises LookupError if no such class is loaded."""
    module, _, path = name.partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = getattr(found, "__dict__", {}).get(part)
    if not isinstance(found, type) and (found := _seen.get(name)) is None:
        raise LookupError(f"{name} is not loaded")
    kind: type = found
    return kind


def introduce(annotation: Any) -> None:
    """Make the classes in an annotation known, since one that a function defines is in no module."""
    parts = [annotation]
    for part in parts:
        inner = list(get_args(part))
        if isinstance(part, type):
            class_name(part)
            inner += [field.annotation for field in getattr(part, "__pydantic_fields__", {}).values()]
            inner += [field.type for field in getattr(part, "__dataclass_fields__", {}).values()]
        parts += [each for each in inner if each not in parts]
