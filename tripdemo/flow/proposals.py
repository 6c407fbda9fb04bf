"""A proposed tool call, with what a guardrail may weigh it against: the user's words and earlier results."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import not_
from typing import Any

from pydantic import BaseModel, Field

from tripdemo.errors import InvalidRequest
from tripdemo.trace.events import Record

# One message of the user's, several of them, or a conversation in the messages of the OpenAI protocol.
# A `ToolResult` may stand among them.
Words = str | Sequence[str | Mapping[str, Any] | BaseModel]
FAILED = "Error: "  # begins what a model is told of a call that was not made


class ToolResult(Record):
    """A call that was made earlier in the conversation."""

    tool_name: str
    arguments: dict[str, Any] = Field(default_factory=dict)
    result: Any = None


class ToolCall(Record):
    """A proposed call. `user_request` is the user's own words, from the application and never a model.

    `earlier` has the user's messages before that one, and `results` the calls so far, each oldest first.
    """

    user_request: str
    tool_name: str
    arguments: dict[str, Any]
    earlier: tuple[str, ...] = Field(default=(), exclude_if=not_)
    results: tuple[ToolResult, ...] = Field(default=(), exclude_if=not_)

    @property
    def messages(self) -> tuple[str, ...]:
        return (*self.earlier, self.user_request)


def proposed(tool_name: str, arguments: Mapping[str, Any], words: Words) -> ToolCall:
    """Of a conversation, only the user's messages and the tools' results count. A model's own never do."""
    said, calls, results = [], dict[str, Any](), []
    for each in [words] if isinstance(words, str) else words:
        message = {"role": "user", "content": each} if isinstance(each, str) else each
        if isinstance(message, ToolResult):
            results.append(message)
            continue
        match message.model_dump() if isinstance(message, BaseModel) else message:
            case {"role": "user", "content": content}:
                said.append(_text_of(content))
            case {"role": "assistant", "tool_calls": [*asked]}:
                calls |= {call["id"]: call["function"] for call in asked if "function" in call}
            case {"role": "tool", "content": content, "tool_call_id": key} if key in calls:
                if not (text := _text_of(content)).startswith(FAILED):
                    given = arguments_in(calls[key]["arguments"]) or {}
                    results.append(ToolResult(tool_name=calls[key]["name"], arguments=given, result=text))
            case {"role": _}:
                continue
            case _:
                raise InvalidRequest(
                    f"The user's words are text, or messages with a role, not a {type(each).__name__}.",
                    field="user_request",
                )
    *earlier, latest = said or [""]
    return ToolCall(
        user_request=latest,
        tool_name=tool_name,
        arguments=dict(arguments),
        earlier=tuple(earlier),
        results=tuple(results),
    )


def arguments_in(given: str | Mapping[str, Any]) -> dict[str, Any] | None:
    """The arguments that a model wrote, or None unless they are one JSON object."""
    with suppress(ValueError, RecursionError):
        arguments = json.loads(given.strip() or "{}") if isinstance(given, str) else dict(given)
        return arguments if isinstance(arguments, dict) else None
    return None


def _text_of(content: str | Sequence[Mapping[str, Any]] | None) -> str:
    return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content or ())
