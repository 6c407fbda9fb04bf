"""A server's reply, whole or in chunks, read without trusting its shape."""

import json
from dataclasses import dataclass, field
from typing import Any

from tripdemo.flow.model import as_text
from tripdemo.models.faults import Fault, fault_from
from tripdemo.trace.plain import plain, plain_text

MOST_CHARACTERS = 200_000  # of one reply, with its reasoning and its tool calls
MOST_CALLS = 64

Rivals = list[tuple[str, float]]  # the likeliest tokens at one place in a reply, with their logprobs


@dataclass
class Completion:
    content: str = ""
    reasoning: str = ""  # what the server filed apart from the content
    refusal: str = ""
    finish: str | None = None
    tokens: list[tuple[str, Rivals]] = field(default_factory=list)  # each token written, and its rivals
    usage: Any = None
    # Each has an id, a name and arguments. It may have `opaque` fields too, such as a signature.
    calls: list[dict[str, Any]] = field(default_factory=list)
    opaque: dict[str, Any] = field(default_factory=dict)  # the message's fields that mean nothing to us

    @property
    def text(self) -> str:
        """All that the model wrote."""
        calls = (call["name"] + call["arguments"] for call in self.calls)
        return "".join([self.content, self.reasoning or self.thinking_parts, self.refusal, *calls])

    @property
    def thinking_parts(self) -> str:
        """The thinking in a content that came as a list of parts."""
        parts = filter(_is_thinking, map(_mapping, self.opaque.get("content", ())))
        return "".join(
            _text(part.get("thinking") or part.get("reasoning") or part.get("text")) for part in parts
        )

    def add(self, body: Any, *, chunk: bool = False) -> str:
        """Take in a whole reply or one chunk, and return the content that it brought."""
        if not isinstance(body, dict):
            raise Fault("malformed")
        self.usage = body.get("usage") or self.usage
        choice = _mapping(next(iter(_items(body.get("choices"))), None))
        if body.get("error") or choice.get("error"):
            raise fault_from(200, choice.get("error") or body)
        if not choice and not chunk:
            raise fault_from(200, body) if body.get("message") else Fault("malformed")
        message = _mapping(choice.get("delta") or choice.get("message"))
        content = _text(message.get("content"))
        self.content += content
        self.reasoning += _text(message.get("reasoning_content") or message.get("reasoning"))
        self.refusal += _text(message.get("refusal"))
        self._add_opaque(message)
        for call in map(_mapping, _items(message.get("tool_calls"))):
            self._add_call(call, chunk)
        if len(self.text) > MOST_CHARACTERS or len(self.calls) > MOST_CALLS:
            raise Fault("too_long")
        self.finish = _text(choice.get("finish_reason")) or self.finish
        self.tokens += map(_token, _items(_mapping(choice.get("logprobs")).get("content")))
        if self.finish == "error":
            raise Fault("server")
        return content

    def _add_opaque(self, message: dict[str, Any]) -> None:
        fields = _other_fields(message, "role", "content", "refusal", "tool_calls")
        if isinstance(message.get("content"), list):
            fields["content"] = plain(message["content"])
        elif "content" in self.opaque and (text := _text(message.get("content"))):
            fields["content"] = [{"type": "text", "text": text}]
        for name, value in fields.items():
            earlier = self.opaque.get(name)
            if isinstance(value, str | list) and type(earlier) is type(value):  # a stream's next piece
                self.opaque[name] += value
            else:
                self.opaque[name] = value

    def _add_call(self, given: dict[str, Any], chunk: bool) -> None:
        function = _mapping(given.get("function"))
        piece: dict[str, Any] = {
            "id": _text(given.get("id")),
            "name": _text(function.get("name")),
            "arguments": plain_text(as_text(function.get("arguments") or "")),
            "index": given.get("index"),
        }
        call = self._continued_by(piece) if chunk else None
        if call is None:
            self.calls.append(call := piece)
        else:
            call["id"] = call["id"] or piece["id"]
            if piece["name"] != call["name"]:
                call["name"] += piece["name"]
            is_sent_again = piece["arguments"].startswith("{") and _is_whole(call["arguments"])
            call["arguments"] = (
                piece["arguments"] if is_sent_again else call["arguments"] + piece["arguments"]
            )
        opaque = _other_fields(given, "id", "type", "index", "function")
        if of_the_function := _other_fields(function, "name", "arguments"):
            opaque["function"] = of_the_function
        if opaque:
            call["opaque"] = call.get("opaque", {}) | opaque

    def _continued_by(self, piece: dict[str, Any]) -> dict[str, Any] | None:
        """The call that a streamed piece belongs to, or None if it begins another.

        Some servers repeat the name in every piece, and some give every call the same index, or none.
        """
        alike = [call for call in self.calls if piece["index"] in (None, call["index"])]
        if not alike:
            return None if piece["name"] or not self.calls else self.calls[-1]
        with_its_id = [call for call in alike if piece["id"] and call["id"] == piece["id"]]
        call = (with_its_id or alike)[-1]
        if with_its_id or not piece["name"]:
            return call
        if piece["id"] and call["id"]:
            is_in_the_middle = (call["arguments"] or piece["arguments"]) and not _is_whole(call["arguments"])
            return call if piece["name"] == call["name"] and is_in_the_middle else None
        return None if piece["arguments"].strip() and _is_whole(call["arguments"]) else call


def _is_whole(arguments: str) -> bool:
    try:
        json.loads(arguments)
    except (ValueError, RecursionError):
        return False
    return True


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _other_fields(fields: dict[str, Any], *known: str) -> dict[str, Any]:
    return {
        name: plain(value) for name, value in fields.items() if name not in known and value not in (None, [])
    }


def _is_thinking(part: dict[str, Any]) -> bool:
    kind = str(part.get("type"))
    return bool(part.get("thought")) or any(word in kind for word in ("think", "thought", "reason"))


def _text(value: Any) -> str:
    if isinstance(value, list):
        parts = (part for part in value if not _is_thinking(_mapping(part)))
        return "".join(_text(part.get("text") if isinstance(part, dict) else part) for part in parts)
    return plain_text(value) if isinstance(value, str) else ""


def _token(given: Any) -> tuple[str, Rivals]:
    rivals = [
        (token, min(float(logprob), 0.0))
        for rival in map(_mapping, _items(_mapping(given).get("top_logprobs")))
        if isinstance(token := rival.get("token"), str)
        and isinstance(logprob := rival.get("logprob"), int | float)
        and logprob < 1e-3  # leaves out NaN
    ]
    return _text(_mapping(given).get("token")), rivals
