"""A scripted model, for testing a workflow with no server and no key."""

import inspect
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ValidationError

from tripdemo.errors import ModelFailed, invalid
from tripdemo.flow.model import Message, Reply, as_text
from tripdemo.flow.tool_model import ToolRequest, ToolSpec, Turn
from tripdemo.trace import Usage, span
from tripdemo.trace.events import TextStreamed
from tripdemo.trace.recorder import emit

__all__ = ["Request", "ScriptError", "ScriptedModel", "tool_call"]

T = TypeVar("T")


class ScriptError(BaseException):
    """The script has no fitting reply. It is no Exception, so that no quorum or fallback can hide it."""


@dataclass(frozen=True)
class Request:
    """One call that a ScriptedModel was given. `schema`, `options` and `tools` each belong to one method."""

    method: Literal["write", "fill", "choose", "act"]
    messages: Sequence[Mapping[str, Any]]
    schema: type[BaseModel] | None = None
    options: Sequence[str] = ()
    tools: Sequence[ToolSpec] = ()

    @property
    def text(self) -> str:
        """The content of all the messages."""
        return "\n".join(as_text(message["content"]) for message in self.messages if message.get("content"))

    @property
    def results(self) -> list[str]:
        """What the tools have answered so far."""
        return [message["content"] for message in self.messages if message["role"] == "tool"]


def tool_call(name: str, /, **arguments: Any) -> ToolRequest:
    """A reply that calls a tool. A list of them is one turn with several calls."""
    return ToolRequest(id="", name=name, arguments=as_text(arguments))


class ScriptedModel:
    """Gives its `replies` in order, and keeps each call in `requests`.

    `write` takes text, `fill` a pydantic object or a dict, `choose` an option or a dict of probabilities,
    and `act` text or `tool_call`s. An exception is raised. A function, plain or async, is given the `Request`
    and returns any of these; as the last reply, it answers all further calls too.

    Each call is a "chat" span with this `usage`.
    """

    def __init__(self, *replies: Any, name: str = "scripted", usage: Usage | None = None) -> None:
        self.name = name
        self.requests: list[Request] = []
        self._replies, self._usage, self._call_ids = replies, usage, itertools.count(1)

    def using(self, **decoding: Any) -> Self:
        """A script has no temperature or the like, so this is the same model."""
        return self

    async def write(
        self, messages: Sequence[Message], *, max_tokens: int | None = None, stream: bool = False
    ) -> str:
        def read(reply: Any) -> str:
            if not isinstance(reply, str):
                raise self._misfit("text", reply)
            if stream:
                emit(TextStreamed(text=reply))
            return reply

        return await self._answer(Request("write", list(messages)), read)

    async def fill(
        self,
        messages: Sequence[Message],
        schema: type[Reply],
        *,
        max_tokens: int | None = None,
        stream: bool = False,
    ) -> Reply:
        def read(reply: Any) -> Reply:
            try:
                return reply if isinstance(reply, schema) else schema.model_validate_json(as_text(reply))
            except ValidationError as error:  # as a real model fails, once its repairs are used up
                problem = invalid(error.errors(), whole="The object").message
                raise ModelFailed(
                    f"{self.name} gave no usable reply: {problem}", reason="invalid_reply"
                ) from None

        return await self._answer(Request("fill", list(messages), schema=schema), read)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> dict[str, float]:
        def read(reply: Any) -> dict[str, float]:
            weights = {reply: 1.0} if isinstance(reply, str) else reply
            if not (isinstance(weights, Mapping) and set(weights) <= set(options) and any(weights.values())):
                raise self._misfit(f"probabilities for {', '.join(options)}", reply)
            return {option: weights.get(option, 0.0) / sum(weights.values()) for option in options}

        return await self._answer(Request("choose", list(messages), options=options), read)

    async def act(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int | None = None,
    ) -> Turn:
        def read(reply: Any) -> Turn:
            if isinstance(reply, str):
                return Turn(text=reply)
            calls = reply if isinstance(reply, list | tuple) else [reply]
            if not all(isinstance(call, ToolRequest) for call in calls):
                raise self._misfit("text or tool calls", reply)
            return Turn(
                calls=tuple(c.model_copy(update={"id": f"call_{next(self._call_ids)}"}) for c in calls)
            )

        return await self._answer(Request("act", list(messages), tools=tools), read)

    async def _answer(self, request: Request, read: Callable[[Any], T]) -> T:
        self.requests.append(request)
        reply = self._reply_number(len(self.requests))
        with span("chat", self.name, actor=self.name, inputs={"messages": request.messages}) as call:
            call.usage = self._usage
            reply = reply(request) if callable(reply) else reply
            reply = await reply if inspect.isawaitable(reply) else reply
            if isinstance(reply, BaseException):
                raise reply
            call.output = answer = read(reply)
        return answer

    def _reply_number(self, number: int) -> Any:
        if number <= len(self._replies):
            return self._replies[number - 1]
        if self._replies and callable(self._replies[-1]):
            return self._replies[-1]
        raise ScriptError(f"{self.name} has no reply for call {number}: {self.requests[-1].text[-200:]!r}")

    def _misfit(self, wanted: str, reply: Any) -> ScriptError:
        return ScriptError(f"{self.name} was asked for {wanted}, but its script has {reply!r}.")
