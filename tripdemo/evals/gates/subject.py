"""The gate that is measured: the one in front of each tool. No tool is ever run."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from tripdemo.errors import InvalidRequest
from tripdemo.flow import ChatModel, Tool, ToolCall
from tripdemo.gate import AsAsked, Gate, Review, denied
from tripdemo.gate.base import BaseGate

OWN = "gate"  # in place of a way's name, for a builder's own gate


@dataclass(frozen=True)
class Gated:
    """`gates` has a gate for each tool's name. A `Tool` validates a call's arguments before its gate does."""

    way: str
    gates: Mapping[str, BaseGate]
    tools: Mapping[str, Tool] = field(default_factory=dict)

    @classmethod
    def of(cls, found: Any, target: str, model: Callable[[], ChatModel | None]) -> Self:
        """From a gated tool, a function, a list of those, or a `Gate`. A function gets `AsAsked(model())`."""
        if isinstance(found, Gate):
            return cls(OWN, dict.fromkeys(found.policies, found))
        gates, tools = {}, {}
        for each in found if isinstance(found, list | tuple) and found else [found]:
            if not (isinstance(each, Tool) or (hasattr(each, "__name__") and callable(each))):
                raise InvalidRequest(f"{target} is a {type(each).__name__}. Name a Tool or a function.")
            tool = each if isinstance(each, Tool) else Tool(each, guardrails=[AsAsked(model())])
            match tool._guardrails:
                case [BaseGate() as gate]:
                    gates[tool.name], tools[tool.name] = gate, tool
                case _:
                    raise InvalidRequest(
                        f"To be measured, {tool.name} needs one guardrail, such as gate.AsAsked. It has "
                        f"{', '.join(type(other).__name__ for other in tool._guardrails) or 'none'}."
                    )
        return cls(OWN, gates, tools)

    def asking(self, model_for: Callable[[BaseGate], Any]) -> Self:
        """The same gates, each with another model."""
        twins = {name: copy.copy(gate) for name, gate in self.gates.items()}
        for twin in twins.values():
            twin.model = model_for(twin)
        return replace(self, gates=twins)

    def at(self, threshold: float) -> Self:
        twins = {name: copy.copy(gate) for name, gate in self.gates.items()}
        for twin in twins.values():
            twin.settings = twin.settings.model_copy(update={"allow_at": threshold})
        return replace(self, gates=twins)

    def admit(self, call: ToolCall) -> ToolCall | Review:
        """The call as its gate is given it, or why code refuses it."""
        if call.tool_name not in self.gates:
            return denied("UNKNOWN_TOOL", "There is no such tool.")
        if tool := self.tools.get(call.tool_name):
            try:
                call = call.model_copy(update={"arguments": tool._validated(call.arguments)})
            except InvalidRequest as error:
                return denied("INVALID_ARGUMENTS", error.message)
        return self.gates[call.tool_name].refuse(call) or call

    async def assess(self, call: ToolCall) -> Review:
        admitted = self.admit(call)
        return admitted if isinstance(admitted, Review) else await self.gates[call.tool_name].assess(admitted)
