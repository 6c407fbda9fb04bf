"""A server's reply, whole or in chunks, read without trusting its shape."""

import json
from dataclasses import dataclass, field
from typing import Any

from tripdemo.models.faults import Fault, fault_from
from tripdemo.trace.plain import plain_text

MOST_CHARACTERS = 200_000  # of one reply, with its reasoning and its tool calls
MOST_CALLS = 64


@dataclass(slots=True)
class Completion:
    content: str = ""
    reasoning: str = ""
    refusal: str = ""
    finish: str | None = None
    first_token: list[tuple[str, float]] | None = None  # its likeliest values, with their logprobs
    usage: Any = None
    calls: list[dict[str, str]] = field(default_factory=list)  # each has an id, a name and arguments

    @property
    def text(self) -> str:
        """All that the model wrote."""
        calls = (part for call in self.calls for part in call.values())
        return "".join([self.content, self.reasoning, self.refusal, *calls])

    def add(self, body: Any, *, chunk: bool = False) -> str:
        """Take in a whole reply or one chunk, and return the content that it brought."""
        if not isinstance(body, dict):
            raise Fault("malformed")
        self.usage = body.get("usage") or self.usage
        choice = _first(body.get("choices"))
        if body.get("error") or choice.get("error"):
            raise fault_from(200, choice.get("error") or body)
        if not choice and not chunk:
            raise fault_from(200, body) if body.get("message") else Fault("malformed")
        message = _mapping(choice.get("delta") or choice.get("message"))
        content = _text(message.get("content"))
        self.content += content
        self.reasoning += _text(message.get("reasoning_content") or message.get("reasoning"))
        self.refusal += _text(message.get("refusal"))
        calls = message.get("tool_calls")
        for call in map(_mapping, calls if isinstance(calls, list) else ()):
            self._add_call(call, chunk)
        if len(self.text) > MOST_CHARACTERS or len(self.calls) > MOST_CALLS:
            raise Fault("too_long")
        self.finish = _text(choice.get("finish_reason")) or self.finish
        if self.first_token is None:
            self.first_token = _first_token(choice.get("logprobs"))
        if self.finish == "error":
            raise Fault("server")
        return content

    def _add_call(self, call: dict[str, Any], chunk: bool) -> None:
        function = _mapping(call.get("function"))
        arguments = function.get("arguments") or ""
        written = _text(arguments if isinstance(arguments, str) else json.dumps(arguments))
        if chunk and self.calls and not function.get("name"):
            index = call.get("index")
            at = index if type(index) is int and 0 <= index < len(self.calls) else -1
            self.calls[at]["arguments"] += written
        else:
            name = _text(function.get("name"))
            self.calls.append({"id": _text(call.get("id")), "name": name, "arguments": written})


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _first(values: Any) -> dict[str, Any]:
    return _mapping(values[0]) if isinstance(values, list) and values else {}


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(_text(_mapping(part).get("text")) for part in value)
    return plain_text(value) if isinstance(value, str) else ""


def _first_token(logprobs: Any) -> list[tuple[str, float]] | None:
    # The sampled token alone, without its rivals, is no distribution.
    rivals = _first(_mapping(logprobs).get("content")).get("top_logprobs")
    found = [
        (token, min(float(logprob), 0.0))
        for rival in map(_mapping, rivals if isinstance(rivals, list) else ())
        if isinstance(token := rival.get("token"), str)
        and isinstance(logprob := rival.get("logprob"), int | float)
        and logprob < 1e-3  # leaves out NaN
    ]
    return found or None
