"""What makes a judge the same judge: its models and its prompts, in a form that any machine agrees on."""

from collections.abc import Callable, Iterator
from functools import partial
from string import Template
from types import FunctionType, MethodType, ModuleType
from typing import Any

from pydantic import BaseModel

from tripdemo.flow.adaptive import Adaptive
from tripdemo.flow.agent import Agent
from tripdemo.flow.model import Prompted
from tripdemo.flow.names import is_own, named_by
from tripdemo.flow.step import Step
from tripdemo.trace.events import Record
from tripdemo.trace.exact import digest
from tripdemo.words import listed


class Identity(Record):
    models: tuple[str, ...]
    prompts: str  # a hash

    def change_to(self, now: "Identity") -> str:
        if now.models != self.models:
            then, present = (listed(each.models) or "no model" for each in (self, now))
            return f"was tuned with {then}, and now has {present}"
        return "" if now.prompts == self.prompts else "has another prompt than it was tuned with"


def identity_of(judge: Step) -> Identity:
    """A function's prompts are all the prose that it can get at through the builder's own code."""
    agents = [step for _, step in judge.walk() if isinstance(step, Agent)]
    workers = [w for a in agents for w in (a._workers.values() if isinstance(a, Adaptive) else [a])]
    found = [each for worker in workers for each in _held_by(worker)]
    models = {each.name for each in found if _is_model(each)} | {w.actor for w in workers} - {"code"}
    # ASCII with no space in it is a name, a path or a key, which may differ from one machine to the next.
    texts = {each for each in found if isinstance(each, str) and (" " in each.strip() or not each.isascii())}
    texts |= {text for w in workers for name in ("_prompt", "_system") if (text := getattr(w, name, None))}
    return Identity(models=tuple(sorted(models)), prompts=digest(sorted(texts)))


def _is_model(thing: Any) -> bool:
    asks = (hasattr(type(thing), method) for method in ("fill", "choose", "decide"))
    return any(asks) and isinstance(getattr(thing, "name", None), str)


def _held_by(agent: Agent) -> list[Any]:
    function = agent._function
    home = _package_of(function.func if isinstance(function, partial) else function)

    def is_ours(thing: Any) -> bool:
        """The builder's package is theirs where it is installed, too."""
        return is_own(thing) or _package_of(thing) == home != "tripdemo"

    found = (
        [getattr(agent, "_model", None), agent.result_type()] if isinstance(agent, Prompted) else [function]
    )
    seen = set(map(id, found))
    for each in found:
        for part in () if _is_model(each) else _parts(each, is_ours):
            if id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def _package_of(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)
    return str(name).partition(".")[0]


def _parts(thing: Any, is_ours: Callable[[Any], bool]) -> Iterator[Any]:
    """What a judge gathers as it runs is left out: a cache by its keys, and a log by its being added to."""
    if isinstance(thing, tuple | list):
        yield from thing
    elif isinstance(thing, dict):
        yield from thing.values() if all(str(key).isidentifier() for key in thing) else ()
    elif isinstance(thing, partial):
        yield from (thing.func, thing.args, thing.keywords)
    elif isinstance(thing, MethodType):
        yield from (thing.__func__, thing.__self__)
    elif isinstance(thing, Template):
        yield thing.template
    elif isinstance(thing, FunctionType):
        logs = not {"append", "extend"}.isdisjoint(thing.__code__.co_names)
        named = named_by(thing, is_ours) if is_ours(thing) else [getattr(thing, "__wrapped__", None)]
        yield from (
            each for each in named if each is not thing.__doc__ and not (logs and _may_be_a_log(each))
        )
    elif isinstance(thing, type) and is_ours(thing):
        if issubclass(thing, BaseModel):
            yield from (field.description for field in thing.model_fields.values())
        else:
            yield from (
                value for name, value in vars(thing).items() if name == "__call__" or name[:2] != "__"
            )
    elif is_ours(type(thing)):
        own = getattr(thing, "__dict__", {}).values()
        yield from (type(thing), *(each for each in own if not _may_be_a_log(each)))


def _may_be_a_log(thing: Any) -> bool:
    return isinstance(thing, list) and not all(isinstance(each, dict) and "role" in each for each in thing)
