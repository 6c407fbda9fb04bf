"""What a workflow's code can get at: its steps' functions, what those name, and so on.

It looks into the builder's own code and the kit's objects, and into no library. It cannot see what a function
imports or builds as it runs, so whatever relies on it has a second check at run time.
"""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from tripdemo.flow import Tool
from tripdemo.flow.names import is_own, named_by
from tripdemo.models import Model
from tripdemo.trace import Usage, span

_MOST = 200_000  # objects, should a function name a large table


def reach(*roots: Any) -> list[Any]:
    """In an order that is the same in each process."""
    found, seen = list(roots), set(map(id, roots))
    for each in found:
        with suppress(Exception):  # a proxy may refuse to be looked at
            for part in _parts(each):
                if len(found) < _MOST and (isinstance(part, str | int | float) or id(part) not in seen):
                    seen.add(id(part))
                    found.append(part)
    return found


def unrehearsed(*roots: Any) -> list[str]:
    """The tools that have side effects and no stand-in."""
    tools = (each for each in reach(*roots) if isinstance(each, Tool))
    return [tool.name for tool in tools if tool._side_effects and tool._stand_in is None]


def has_silent_model(root: Any) -> bool:
    """Whether it may call a chat model of the builder's own that has no way to record what it uses."""
    found = reach(root)
    instances = [each for each in found if not isinstance(each, type) and _is_own_model(type(each))]
    classes = (each for each in found if isinstance(each, type) and _is_own_model(each))
    # An instance may wrap one of our models, which its class does not show.
    unmade = (kind for kind in classes if not any(isinstance(each, kind) for each in instances))
    return any(
        not any(each is span or each is Usage or isinstance(each, Model) for each in reach(model))
        for model in (*instances, *unmade)
    )


def _is_own_model(kind: type) -> bool:
    methods = (
        (getattr(kind, name, None) for name in ("write", "fill", "choose", "act")) if is_own(kind) else ()
    )
    parameters = (inspect.signature(each).parameters for each in methods if inspect.iscoroutinefunction(each))
    return any("messages" in names or "max_tokens" in names for names in parameters)


def _parts(each: Any) -> Iterator[Any]:
    if isinstance(each, list | tuple):
        yield from each
    elif isinstance(each, set | frozenset):
        yield from sorted(each, key=repr)
    elif isinstance(each, dict):
        yield from (part for pair in list(each.items()) for part in pair)
    elif isinstance(each, MethodType):
        yield from (each.__func__, each.__self__)
    elif isinstance(each, partial):
        yield from (each.func, each.args, each.keywords)
    elif isinstance(each, FunctionType):
        yield from named_by(each)
    elif isinstance(each, type):
        members = vars(each).items() if is_own(each) else ()
        yield from (member for name, member in members if name[:1] != "_" or inspect.isfunction(member))
        yield from each.__bases__
    elif not isinstance(each, ModuleType):
        kind = type(each)
        if is_own(kind) or kind is SimpleNamespace or kind.__module__.startswith("tripdemo."):
            yield from (kind, *getattr(each, "__dict__", {}).values())
        elif wrapped := getattr(each, "__wrapped__", None):
            yield wrapped
