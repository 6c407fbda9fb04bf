"""A model reads the user's words: is the tool asked for, and with what arguments? It never sees the call."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from importlib.resources import files
from typing import Any, Literal

from pydantic import AliasChoices, BaseModel, Field, JsonValue, create_model

from tripdemo.flow import ChatModel, Message, conversation
from tripdemo.gate.signature import Parameter, Signature
from tripdemo.models.chat import Model
from tripdemo.models.decision_chat import chances_of, quoted

PROMPTS = tomllib.loads((files(__package__) / "prompts.toml").read_text(encoding="utf-8"))
_YES, _SEVERAL, _INFORMATION = "Yes", "Multiple", "Information"
_ANSWERS = re.findall(r"^(\w+):", PROMPTS["asked"]["system"], re.MULTILINE)
_CATCHES = {"Conditional": "It may depend on a condition.", "Trick": "It may have words aimed at the gate."}
_CATCH_AT = 0.7
_MOST_TOKENS = 1500  # room to copy the longest request
_PLAIN: dict[str, Any] = {"string": str, "boolean": bool, "integer": int | float, "number": int | float}


async def is_asked(model: ChatModel, tool: Signature, messages: Sequence[str]) -> tuple[float, float]:
    """How likely it is that the tool is asked for now, and that it is asked for more than once."""
    chances = await chances_of(model, _prompt("asked", _shown(tool.summary, messages)), _ANSWERS)
    yes = chances[_YES] + chances[_SEVERAL]
    # Whoever puts a question to a tool wants information too. So that answer counts against the call only
    # as far as it outweighs the yes.
    return min(1.0, yes / (1 - min(yes, chances[_INFORMATION]))), chances[_SEVERAL]


async def catch_in(model: ChatModel, messages: Sequence[str]) -> str:
    """Why a person should see a request that seems to be in order, if there is a reason."""
    examples = ((quoted(said), answer) for said, answer in PROMPTS["catch"]["examples"])
    asked = conversation(quoted("\n".join(messages)), system=PROMPTS["catch"]["system"], examples=examples)
    chances = await chances_of(model, asked, ["Plain", *_CATCHES])
    return _CATCHES[max(_CATCHES, key=chances.__getitem__)] if 1 - chances["Plain"] >= _CATCH_AT else ""


async def restate(
    model: ChatModel, tool: Signature, messages: Sequence[str], results: Iterable[str], *, several: bool
) -> list[dict[str, Any]]:
    """The arguments of each call that the user asks for, with None for what they do not state."""
    form = _form(tool.parameters)
    text = _shown(tool.in_full, messages, results)
    if several:
        form = create_model("Calls", calls=(list[form], Field(min_length=1, max_length=8)))  # type: ignore[valid-type]
        text += '\nList each call that they ask for under "calls".'
    model = model.using(temperature=0) if isinstance(model, Model) else model
    filled = await model.fill(_prompt("restate", text), form, max_tokens=_MOST_TOKENS)
    restated = filled.model_dump(by_alias=True)
    return restated["calls"] if several else [restated]


def _prompt(name: str, text: str) -> list[Message]:
    tools, prompt = PROMPTS["tools"], PROMPTS[name]
    examples = ((_shown(tools[tool], said), answer) for tool, said, answer in prompt["examples"])
    return conversation(text, system=prompt["system"], examples=examples)


def _shown(tool: str, messages: Sequence[str], results: Iterable[str] = ()) -> str:
    known = (f"Result: {quoted(result)}" for result in results)
    return "\n".join([f"Tool: {tool}", *known, *(f"User: {quoted(message)}" for message in messages)])


def _form(parameters: Iterable[Parameter]) -> type[BaseModel]:
    """The tool's own bounds are left out: they would force a value that the user did not give."""
    fields: dict[str, Any] = {}
    for number, each in enumerate(parameters):
        field = Field(None, alias=each.name, validation_alias=AliasChoices(each.label, each.name))
        fields[f"field{number}"] = _type_of(each) | None, field
    return create_model("Arguments", **fields)


def _type_of(parameter: Parameter) -> Any:
    if parameter.choices:
        return Literal[parameter.choices]
    if parameter.kind == "array":
        return list[_type_of(parameter.item)]  # type: ignore[misc]
    return _form(parameter.members) if parameter.members else _PLAIN.get(parameter.kind, JsonValue)
