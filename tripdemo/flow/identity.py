"""What makes a judge the same judge: its models and its prompts, in a form that any machine agrees on."""

import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from tripdemo.flow.adaptive import Adaptive
from tripdemo.flow.agent import Agent
from tripdemo.flow.model import Prompted
from tripdemo.flow.step import Step
from tripdemo.trace.events import Record
from tripdemo.trace.exact import digest
from tripdemo.words import listed

_PROMPTED = ("_model", "_prompt", "_system")


class Identity(Record):
    models: tuple[str, ...]
    prompts: str  # a hash

    def change_to(self, now: "Identity") -> str:
        if now.models != self.models:
            then, present = (listed(each.models) or "no model" for each in (self, now))
            return f"was tuned with {then}, and now has {present}"
        return "" if now.prompts == self.prompts else "has another prompt than it was tuned with"


def identity_of(judge: Step) -> Identity:
    """A function's prompts are all the prose that it names, or that the functions of its module do."""
    agents = [step for _, step in judge.walk() if isinstance(step, Agent)]
    workers = [w for a in agents for w in (a._workers.values() if isinstance(a, Adaptive) else [a])]
    found = [each for worker in workers for each in _held_by(worker)]
    models = {each.name for each in found if _is_model(each)} | {w.actor for w in workers} - {"code"}
    # Text with no space in it is a name, a path or a key, which may differ from one machine to the next.
    texts = {each for each in found if isinstance(each, str) and " " in each.strip()}
    texts |= {worker._prompt for worker in workers if worker._prompt}
    return Identity(models=tuple(sorted(models)), prompts=digest(sorted(texts)))


def _is_model(thing: Any) -> bool:
    asks = (hasattr(type(thing), method) for method in ("fill", "choose", "decide"))
    return any(asks) and isinstance(getattr(thing, "name", None), str)


def _held_by(agent: Agent) -> list[Any]:
    if isinstance(agent, Prompted):
        return [getattr(agent, name, None) for name in _PROMPTED]
    function = agent._function
    home = getattr(function.func if isinstance(function, partial) else function, "__module__", None)
    found, seen = [function], {id(function)}
    for each in found:
        for part in _parts(each, home):
            if id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def _parts(thing: Any, home: str | None) -> Iterator[Any]:
    """A list is left alone, as it is more often a log of what the judge has seen than a prompt."""
    if isinstance(thing, tuple | dict):
        yield from thing.values() if isinstance(thing, dict) else thing
    elif isinstance(thing, partial):
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, FunctionType) and thing.__module__ == home:
        yield from (
            thing.__defaults__,
            thing.__kwdefaults__,
            *inspect.getclosurevars(thing).nonlocals.values(),
        )
        codes = [thing.__code__]
        for code in codes:
            codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
            yield from (constant for constant in code.co_consts if constant is not thing.__doc__)
            yield from map(thing.__globals__.get, code.co_names)
    elif type(thing).__module__ == home and not _is_model(thing):
        yield from getattr(thing, "__dict__", {}).values()
