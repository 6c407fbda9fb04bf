"""What takes the place of a gate's model while it is measured."""

from collections.abc import Mapping, Sequence
from typing import Any

from pydantic import BaseModel

from tripdemo.flow import ChatModel, Message, ToolCall
from tripdemo.gate import AsAsked, Gate
from tripdemo.gate.base import BaseGate
from tripdemo.models import Model
from tripdemo.models.decisions import Answer, Question, State
from tripdemo.trace.exact import digest
from tripdemo.trace.showing import jsonable

_ALL_BUT_SURE = 1 - 1e-9  # a bare 1 is taken for a model without logprobs


class AlwaysYes:
    """The baseline: it agrees with any call, and restates just that call. It shows what code does alone."""

    name = "always yes"

    def __init__(self, gate: BaseGate, call: ToolCall) -> None:
        policy = gate.policies.get(call.tool_name) if isinstance(gate, Gate) else None
        self._meant, self._call = {"yes", policy.intent if policy else ""}, call

    async def decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        return {
            name: Answer(probabilities={each: float(each in self._meant) for each in question.outcomes})
            for name, question in questions.items()
        }

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        return dict.fromkeys(options, 0.0) | {options[0]: _ALL_BUT_SURE}

    async def fill(self, messages: Sequence[Message], schema: type[BaseModel], **options: Any) -> BaseModel:
        return schema.model_validate(jsonable(self._call.arguments))


class Remembering:
    """`AsAsked` never shows its model the call, so one reading serves all the calls made from a request."""

    def __init__(self, model: ChatModel) -> None:
        self.name, self._model = model.name, model.using(temperature=0) if isinstance(model, Model) else model
        self._replies: dict[str, Any] = {}

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> Any:
        if (key := digest(list(messages))) not in self._replies:
            self._replies[key] = await self._model.choose(messages, options)
        return self._replies[key]

    async def fill(self, messages: Sequence[Message], schema: type[BaseModel], **options: Any) -> Any:
        if (key := digest(list(messages))) not in self._replies:
            self._replies[key] = await self._model.fill(messages, schema, **options)
        return self._replies[key]


def remembering(gate: BaseGate) -> Any:
    return Remembering(gate.model) if isinstance(gate, AsAsked) else gate.model
