"""Calling a user's function, sync or async, with the values that its parameters name."""

import asyncio
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from itertools import chain, groupby, islice
from typing import Any

from tripdemo.flow.step import Scope

MOST_GATHERED = 100_000

# Not the event loop's own pool, whose handful of threads would cap a Map and make a quick judge late.
_threads = ThreadPoolExecutor(256, thread_name_prefix="tripdemo-step")


async def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A plain function runs in a thread, so that it holds up neither its siblings nor other runs."""
    if inspect.iscoroutinefunction(function):
        result = await function(*args, **kwargs)
    else:
        result = await _in_a_thread(function, *args, **kwargs)
        result = await result if inspect.isawaitable(result) else result
    return await gathered(result)


async def gathered(value: Any) -> Any:
    """A generator, `map` or the like as a list, which can be read twice. An endless one stays lazy."""
    if not (hasattr(type(value), "__next__") and type(value).__module__ in ("builtins", "itertools")):
        return value
    if isinstance(value, groupby):  # each group is gone once the next is read
        value = ((key, list(group)) for key, group in value)
    items = await _in_a_thread(list, islice(value, MOST_GATHERED + 1))
    return items if len(items) <= MOST_GATHERED else chain(items, value)


async def _in_a_thread(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    work = partial(copy_context().run, function, *args, **kwargs)
    return await asyncio.get_running_loop().run_in_executor(_threads, work)


def name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def words_for(function: Callable[..., Any]) -> str:
    """Its name as plain words, or nothing for a lambda."""
    name = name_of(function)
    return "" if name == "<lambda>" else name.strip("_").replace("_", " ")


def parameters_of(function: Callable[..., Any], *, skip: int = 0) -> list[inspect.Parameter]:
    """Those that can be given by name, after the first `skip`, but none that a `partial` has fixed."""
    try:
        signature = inspect.signature(function, eval_str=True)
    except (NameError, AttributeError, SyntaxError, TypeError):
        signature = inspect.signature(function)
    named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    fixed = function.keywords if isinstance(function, partial) else {}
    return [p for p in list(signature.parameters.values())[skip:] if p.kind in named and p.name not in fixed]


def inputs_of(function: Callable[..., Any], *, skip: int = 0) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names of the parameters that have no default, and of those that have one."""
    parameters = parameters_of(function, skip=skip)
    return (
        tuple(p.name for p in parameters if p.default is p.empty),
        tuple(p.name for p in parameters if p.default is not p.empty),
    )


def pick(scope: Scope, keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: scope[key] for key in keys if key in scope}
