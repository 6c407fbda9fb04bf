"""What a ToolAgent asks of a model. The messages and tools are those of the OpenAI tool-call protocol."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from pydantic import Field

from tripdemo.trace.events import Record


class ToolSpec(Record):
    """A tool as the model is told of it. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: dict[str, Any]


class ToolRequest(Record):
    """A call that the model wants. `arguments` is its own text, which may not be valid JSON."""

    id: str
    name: str
    arguments: str
    opaque: dict[str, Any] = Field(default_factory=dict)  # as in `Turn`


class Turn(Record):
    """One reply: calls to make or, with none, the final text.

    `opaque` has the message's other fields, such as reasoning or a signature. They go back as they came.
    """

    text: str = ""
    calls: tuple[ToolRequest, ...] = ()
    opaque: dict[str, Any] = Field(default_factory=dict)


class ToolModel(Protocol):
    @property
    def name(self) -> str: ...

    async def act(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int | None = None,
    ) -> Turn:
        """Raises ModelFailed when it cannot answer. To say what it used, it records a "chat" span."""
