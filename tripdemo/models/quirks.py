"""What a server has shown that it cannot take, and requests reshaped to suit it."""

import json
import re
from dataclasses import dataclass, field, replace
from typing import Any

from tripdemo.models.faults import Fault

# In the order of blame: a complaint about `stream_options` also says "stream".
_NAMED_BY = {
    "stream_options": r"stream_options|include_usage",
    "max_tokens": r"max_tokens|max_output_tokens",
    "max_completion_tokens": r"max_completion_tokens|max_output_tokens|max_tokens",
    "logprobs": r"logprobs|log probabilit",
    "temperature": r"temperature",
    "json_schema": r"json.?schema|response.?format|structured.output|json mode|invalid schema",
    "json_object": r"json.?object|response.?format|json mode",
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
_OF_THIS_REQUEST = r"invalid schema|too large|failed to parse|conversion failed"


@dataclass
class Quirks:
    """Learnt from what the server says, never from the model's name."""

    refused: set[str] = field(default_factory=set)
    room: int = 0  # tokens added to each limit, because the model's reasoning counts against it
    least_tokens: int = 0
    effort: str | None = None  # the reasoning effort without which it refuses tools, logprobs or temperature
    calls_in_text: bool = False  # its chat template knows no tool calls, and would drop earlier ones
    ignores_schema: bool = False
    most_logprobs: int | None = None

    def copy(self) -> "Quirks":
        return replace(self, refused=set(self.refused))

    def shape(self, wanted: dict[str, Any], limit: int | None, refused_now: set[str]) -> dict[str, Any]:
        """The request to send in place of `wanted`."""
        body, refused = dict(wanted), self.refused | refused_now
        if limit is not None:
            body["max_completion_tokens" if "max_tokens" in refused else "max_tokens"] = limit
        if self.effort:
            body.setdefault("reasoning_effort", self.effort)
        if self.calls_in_text:
            body["messages"] = [_with_calls_in_text(message) for message in body["messages"]]
        if "system" in refused:
            body["messages"] = _without_system(body["messages"])
        if "top_logprobs" in body and self.most_logprobs:
            body["top_logprobs"] = min(body["top_logprobs"], self.most_logprobs)
        if "response_format" in body and (self.ignores_schema or "json_schema" in refused):
            body["messages"] = _with_schema(
                body["messages"], body["response_format"]["json_schema"]["schema"]
            )
            if "json_schema" in refused:
                body["response_format"] = {"type": "json_object"}
                if "json_object" in refused:
                    del body["response_format"]
        if "logprobs" in refused:
            refused.add("top_logprobs")
        if "stream" in refused:
            refused.add("stream_options")
        return {name: value for name, value in body.items() if name not in refused}

    def learn(self, fault: Fault, sent: dict[str, Any], refused_now: set[str]) -> str | None:
        """If the fault blames a part of the request, do without it from now on, and say so."""
        words = f"{fault.param} {fault.said[:4000]}".strip().lower()
        complaint = fault.kind in ("server", "not_found") and re.search(_A_COMPLAINT, words)
        if fault.kind not in ("rejected", "forbidden", "server", "not_found", "no_tools"):
            return None
        if any(one["role"] == "system" for one in sent["messages"]) and re.search(_NO_SYSTEM_ROLE, words):
            self.refused.add("system")
            return "The server takes no system message, so its text opens the first user message."
        if fault.kind in ("server", "not_found") and not complaint:
            return None
        untried = "reasoning_effort" not in {*sent, *self.refused, *refused_now}
        if untried and re.search(r"reasoning.effort", words):
            self.effort = "none"
            return "The server takes this request only with reasoning turned off, so it is turned off."
        if fault.kind == "no_tools":
            return None
        if "top_logprobs" in sent and (most := _most_logprobs(words)) and most < sent["top_logprobs"]:
            self.most_logprobs = most
            return f"The server gives at most {most} logprobs, so that many are asked for."
        parts = {*sent, sent.get("response_format", {}).get("type")}
        for clue in (fault.param.lower(), words):
            for part, pattern in _NAMED_BY.items():
                if part in parts and re.search(pattern, clue):
                    if part.startswith("max_") and re.search(r"\d", words) and not _of_the_parameter(words):
                        return None  # its value is at fault, and no call should go without a limit for that
                    (refused_now if re.search(_OF_THIS_REQUEST, words) else self.refused).add(part)
                    return f"The server does not take {part} for this model, so the call is made without it."
        return None


def _of_the_parameter(words: str) -> bool:
    return bool(re.search(rf"{_A_COMPLAINT}|extra|unexpected|deprecated|instead", words))


def _most_logprobs(words: str) -> int | None:
    limit = re.search(r"logprobs.*?(?:or equal to|at most|<=|between 0 and|max allowed:?) ?(\d+)", words)
    return int(limit[1]) if limit else None


def _with_calls_in_text(message: dict[str, Any]) -> dict[str, Any]:
    if message["role"] == "tool":
        return {"role": "user", "content": f"<tool_response>\n{message['content']}\n</tool_response>"}
    calls = (
        f'<tool_call>\n{{"name": {json.dumps(made["name"])}, "arguments": {made["arguments"]}}}\n</tool_call>'
        for made in (call["function"] for call in message.get("tool_calls") or ())
    )
    return {"role": message["role"], "content": "\n".join(filter(None, [message["content"], *calls]))}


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
