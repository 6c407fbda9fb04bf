"""What a server has shown that it cannot take, and requests reshaped to suit it."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from tripdemo.models.faults import Fault
from tripdemo.models.schema import basic, inlined

# In the order of blame: a complaint about `stream_options` also says "stream".
_NAMED_BY = {
    "stream_options": r"stream_options|include_usage",
    "max_tokens": r"max_tokens|max_output_tokens",
    "max_completion_tokens": r"max_completion_tokens|max_output_tokens|max_tokens",
    "logprobs": r"logprobs|log probabilit",
    "temperature": r"temperature",
    "grammar": r"\bgrammar\b",
    "stop": r"['\"`]stop['\"`]|\bstop (is|seq|param)|(parameter|argument|supplied)s?:? stop\b|^stop\b",
    "stream": r"\bstream(ing)?\b",
    "reasoning_effort": r"reasoning|thinking",
}
_A_COMPLAINT = r"support|not allowed|not permitted|unrecogni[sz]ed|unknown (param|field)|not implemented"
_NO_SYSTEM_ROLE = (
    r"system.{0,20}(role|message|prompt|instruction)|role.{0,60}system|developer instruction"
    r"|roles must alternate|only user and assistant roles"
)
_OF_THIS_REQUEST = r"schema|properties|too large|failed to parse|conversion failed"
_OF_A_FORMAT = r"json.?(schema|object|mode)|response.?format|structured.output|invalid schema"
_FEW_LOGPROBS = 5  # the lowest cap that is common

# The plainer ways to make a request, in the order in which they are tried, with what the trace says of each.
_PLAINER = {
    "json_schema": "The server rejects json_schema for this reply, so the schema goes in the prompt.",
    "json_object": "The server rejects json_object too, so JSON is only asked for in the prompt.",
    "opaque": "The server rejects the request, so earlier turns go without their extra fields.",
    "tool_keywords": "The server rejects the request, so the tools are described in basic keywords.",
    "tool_calls": "The server rejects the request, so earlier tool calls go as text.",
    "many_logprobs": f"The server rejects the request, so only {_FEW_LOGPROBS} logprobs are asked for.",
    "logprobs": "The server rejects the request, so it is made without logprobs.",
}
_MOST_SCHEMAS = 256


@dataclass
class Quirks:
    """Learnt from what the server says, never from the model's name.

    Each method's `dropped` is what one call is doing without, beyond what every call to this model does.
    """

    refused: set[str] = field(default_factory=set)
    room: int = 0  # tokens added to each limit, because the model's reasoning counts against it
    least_tokens: int = 0
    effort: str | None = None  # the reasoning effort without which it refuses tools, logprobs or temperature
    calls_in_text: bool = False  # its chat template knows no tool calls, and would drop earlier ones
    ignores_schema: bool = False
    most_logprobs: int | None = None
    by_schema: dict[int, set[str]] = field(default_factory=dict)  # what had to be dropped for each

    def copy(self) -> "Quirks":
        return replace(self, refused=set(self.refused), by_schema=dict(self.by_schema))

    def dropped_before(self, wanted: dict[str, Any]) -> set[str]:
        return set(self.by_schema.get(_schema_key(wanted), ())) if self.by_schema else set()

    def worked(self, wanted: dict[str, Any], dropped: set[str]) -> None:
        """A 400 may have any cause, so a plainer way is remembered only once it has helped."""
        lasting = dropped & {"json_schema", "json_object", "tool_keywords", "many_logprobs", "logprobs"}
        if lasting and "tool_calls" not in dropped and len(self.by_schema) < _MOST_SCHEMAS:
            self.by_schema[_schema_key(wanted)] = lasting

    def shape(self, wanted: dict[str, Any], limit: int | None, dropped: set[str]) -> dict[str, Any]:
        """The request to send in place of `wanted`."""
        body, refused = dict(wanted), self.refused | dropped
        if limit is not None:
            body["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = limit
        if self.effort:
            body.setdefault("reasoning_effort", self.effort)
        if "opaque" in refused:
            body["messages"] = [_without_opaque(message) for message in body["messages"]]
        if self.calls_in_text or "tool_calls" in refused:
            body["messages"] = [_with_calls_in_text(message) for message in body["messages"]]
        if "system" in refused:
            body["messages"] = _without_system(body["messages"])
        if "tools" in body:
            body["tools"] = [_tool(tool["function"], "tool_keywords" in refused) for tool in body["tools"]]
        most_logprobs = _FEW_LOGPROBS if "many_logprobs" in refused else self.most_logprobs
        if "top_logprobs" in body and most_logprobs:
            body["top_logprobs"] = min(body["top_logprobs"], most_logprobs)
        if "response_format" in body and (self.ignores_schema or "json_schema" in refused):
            schema = body["response_format"]["json_schema"]["schema"]
            body["messages"] = _with_schema(body["messages"], schema)
            if "json_object" in refused:
                del body["response_format"]
            elif "json_schema" in refused:
                body["response_format"] = {"type": "json_object"}
        if "logprobs" in refused:
            refused.add("top_logprobs")
        if "stream" in refused:
            refused.add("stream_options")
        return {name: value for name, value in body.items() if name not in refused}

    def learn(self, fault: Fault, sent: dict[str, Any], dropped: set[str]) -> str | None:
        """Find a part of the request to do without, and say which. None if there is none left."""
        words = f"{fault.param} {fault.said[:4000]}".strip().lower()
        if blamed := self._drop_what_is_blamed(fault, words, sent, dropped):
            return blamed
        # Providers word the rejection of a schema in too many ways to tell it from other bad requests.
        is_bad_request = fault.kind == "rejected" or fault.status in (400, 422)
        blames_the_format = (
            fault.status != 200 and "response_format" in sent and re.search(_OF_A_FORMAT, words)
        )
        if is_bad_request or blames_the_format:
            for way in _ways_that_apply(sent):
                if way not in dropped:
                    dropped.add(way)
                    return _PLAINER[way]
        return None

    def _drop_what_is_blamed(
        self, fault: Fault, words: str, sent: dict[str, Any], dropped: set[str]
    ) -> str | None:
        if fault.kind not in ("rejected", "forbidden", "server", "not_found", "no_tools"):
            return None
        if any(one["role"] == "system" for one in sent["messages"]) and re.search(_NO_SYSTEM_ROLE, words):
            self.refused.add("system")
            return "The server takes no system message, so its text opens the first user message."
        if fault.kind in ("server", "not_found") and not re.search(_A_COMPLAINT, words):
            return None
        untried = "reasoning_effort" not in {*sent, *self.refused, *dropped}
        if untried and re.search(r"reasoning.effort", words):
            self.effort = "none"
            return "The server takes this request only with reasoning turned off, so it is turned off."
        if fault.kind == "no_tools":
            return None
        if most := _most_logprobs(words, sent.get("top_logprobs", 0)):
            self.most_logprobs = most
            return f"The server gives at most {most} logprobs, so that many are asked for."
        for clue in (fault.param.lower(), words):
            for part, pattern in _NAMED_BY.items():
                if part in sent and re.search(pattern, clue):
                    if part.startswith("max_") and re.search(r"\d", words) and not _of_the_parameter(words):
                        return None  # its value is at fault, and no call should go without a limit for that
                    (dropped if re.search(_OF_THIS_REQUEST, words) else self.refused).add(part)
                    return f"The server does not take {part} for this model, so the call is made without it."
        return None


def _ways_that_apply(sent: dict[str, Any]) -> list[str]:
    """Those of the plainer ways that would change this request."""
    kind, messages = sent.get("response_format", {}).get("type"), sent["messages"]
    applies = {
        "json_schema": kind == "json_schema",
        "json_object": kind == "json_object",
        "opaque": any(_without_opaque(message) != message for message in messages),
        "tool_keywords": "tools" in sent,
        "tool_calls": any(message["role"] == "tool" for message in messages),
        "many_logprobs": sent.get("top_logprobs", 0) > _FEW_LOGPROBS,
        "logprobs": "logprobs" in sent,
    }
    return [way for way in _PLAINER if applies[way]]


def _schema_key(wanted: dict[str, Any]) -> int:
    return hash(json.dumps([wanted.get(part) for part in ("response_format", "tools", "logprobs")]))


def _of_the_parameter(words: str) -> bool:
    return bool(re.search(rf"{_A_COMPLAINT}|extra|unexpected|deprecated|instead", words))


def _most_logprobs(words: str, asked: int) -> int | None:
    """The cap that a complaint about logprobs names, or else a guess if it is their number that is wrong."""
    if "logprobs" not in words:
        return None
    if named := [
        number for number in map(int, re.findall(r"(?<![\w.])\d{1,3}\b", words)) if 0 < number < asked
    ]:
        return max(named)
    is_too_many = re.search(r"too (large|high|many|big)|exceed|range|invalid value", words)
    return _FEW_LOGPROBS if is_too_many and asked > _FEW_LOGPROBS else None


def _tool(function: dict[str, Any], in_basic_keywords: bool) -> dict[str, Any]:
    parameters = inlined(function["parameters"])
    return {
        "type": "function",
        "function": function | {"parameters": basic(parameters) if in_basic_keywords else parameters},
    }


def _without_opaque(message: dict[str, Any]) -> dict[str, Any]:
    if not message.get("tool_calls"):
        return message
    calls = [
        {
            "id": call["id"],
            "type": "function",
            "function": {part: call["function"][part] for part in ("name", "arguments")},
        }
        for call in message["tool_calls"]
    ]
    content = message.get("content")
    return {
        "role": "assistant",
        "content": content if isinstance(content, str) else None,
        "tool_calls": calls,
    }


def _with_calls_in_text(message: dict[str, Any]) -> dict[str, Any]:
    if message["role"] == "tool":
        return {"role": "user", "content": f"<tool_response>\n{message['content']}\n</tool_response>"}
    if not message.get("tool_calls"):
        return message
    calls = (
        f'<tool_call>\n{{"name": {json.dumps(made["name"])}, "arguments": {made["arguments"]}}}\n</tool_call>'
        for made in (call["function"] for call in message["tool_calls"])
    )
    said = _without_opaque(message)["content"]
    return {"role": "assistant", "content": "\n".join(filter(None, [said, *calls]))}


def _without_system(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    told = [message["content"] for message in messages if message["role"] == "system"]
    rest = [message for message in messages if message["role"] != "system"]
    if told and rest and rest[0]["role"] == "user":
        told.append(rest.pop(0)["content"])
    return [{"role": "user", "content": "\n\n".join(told)}, *rest] if told else rest


def _with_schema(messages: list[dict[str, str]], schema: dict[str, Any]) -> list[dict[str, str]]:
    *earlier, last = messages
    ask = f"Reply with one JSON object, and nothing else, that fits this JSON Schema:\n{json.dumps(schema)}"
    return [*earlier, {**last, "content": f"{last['content']}\n\n{ask}"}]
