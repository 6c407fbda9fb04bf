"""Prompts and replies as `{role, content}` pairs, from the many ways in which spans record them."""

import re
from typing import Any

from tripdemo import thinking
from tripdemo.importing.formats import Moment
from tripdemo.importing.values import first, label, mapping, parsed
from tripdemo.trace.plain import as_text

Message = dict[str, str]

_PROMPTS = (
    "gen_ai.input.messages",
    "llm.input_messages",
    "gen_ai.prompt",
    "ai.prompt.messages",
    "llm.prompts",
)
_REPLIES = (
    *("gen_ai.output.messages", "llm.output_messages", "gen_ai.completion"),
    *("ai.response.text", "ai.response.object", "ai.response.toolCalls", "ai.result.text", "llm.completions"),
)
_TEXTS = ("gen_ai.system_instructions", "ai.response.text", "ai.response.object", "ai.result.text")
_REASONING = ("reasoning", "thinking", "redacted_thinking", "redacted-reasoning", "reasoning_content")
_MESSAGE_EVENT = re.compile(r"gen_ai\.(system|user|assistant|tool)\.message")
_INDEXED = re.compile(r"\.([0-9]{1,6})(?:\.(.+))?")


def take_conversation(values: dict[str, Any], moments: list[Moment]) -> tuple[list[Message], Any]:
    """The prompt and the reply. What they were read from is removed, so that it is not kept twice."""
    prompt, replies = _take(values, _PROMPTS, "user"), _take(values, _REPLIES, "assistant")
    logged_prompt, logged_replies = _take_logged(values, moments)
    prompt = prompt or logged_prompt or _in_request(parsed(first(values, "request_data", "input.value")))
    replies = (
        replies or logged_replies or _in_response(parsed(first(values, "response_data", "output.value")))
    )
    if instructions := values.pop("gen_ai.system_instructions", None):
        parts = parsed(instructions)
        prompt.insert(
            0, {"role": "system", "content": _text(parts if isinstance(parts, list) else instructions)}
        )
    return prompt, _reply(replies) if replies else None


def _reply(messages: list[Message]) -> str | Message:
    """Its text or, if the model reasoned, the text and the reasoning apart."""
    answers, thoughts = [], []
    for message in messages:
        thought, answer = thinking.split(message["content"])
        if message["role"] in _REASONING:
            thought, answer = message["content"], ""
        answers.append(answer)
        thoughts += [message.get("reasoning"), thought]
    content, reasoning = ("\n\n".join(filter(None, texts)) for texts in (answers, thoughts))
    return {"content": content.strip(), "reasoning": reasoning} if reasoning else content


def _take(values: dict[str, Any], names: tuple[str, ...], role: str) -> list[Message]:
    for name in names:
        if values.get(name):
            given = values.pop(name)
            found = given if name in _TEXTS else parsed(given)
            found = mapping(found).get("messages", found)
            return [_message(item, role) for item in (found if isinstance(found, list) else [found])]
        if found := _take_indexed(values, name):
            return [_message(item, role) for item in found]
    return []


def _take_indexed(values: dict[str, Any], name: str) -> list[Any]:
    """The list that names such as `llm.input_messages.0.message.role` spell out."""
    items: dict[int, dict[str, Any]] = {}
    for key in [key for key in values if key.startswith(name)]:
        if found := _INDEXED.fullmatch(key, len(name)):
            items.setdefault(int(found[1]), {})[found[2] or "content"] = values.pop(key)
    return [items[index] for index in sorted(items)]


def _take_logged(values: dict[str, Any], moments: list[Moment]) -> tuple[list[Message], list[Message]]:
    """Earlier conventions have an event for each message. Logfire keeps those events in an attribute."""
    prompt: list[Message] = []
    replies: list[Message] = []

    def take(name: str, body: dict[str, Any]) -> bool:
        if found := _MESSAGE_EVENT.fullmatch(name):
            prompt.append(_message(parsed(body.get("gen_ai.event.content", body)), found[1]))
        elif name == "gen_ai.choice":
            replies.append(_message(parsed(body.get("gen_ai.event.content", body)), "assistant"))
        elif name.startswith(("gen_ai.content.", "gen_ai.client.inference.")):
            prompt.extend(_take(body, _PROMPTS, "user"))
            replies.extend(_take(body, _REPLIES, "assistant"))
            return not body
        else:
            return False
        return True

    moments[:] = [moment for moment in moments if not take(moment.name, moment.attributes)]
    if isinstance(listed := parsed(values.get("events")), list):
        for body in map(mapping, listed):
            take(label(body.get("event.name")), body)
    return prompt, replies


def _in_request(request: Any) -> list[Message]:
    messages = mapping(request).get("messages")
    return [_message(item, "user") for item in messages] if isinstance(messages, list) else []


def _in_response(response: Any) -> list[Message]:
    choices = [response] if "message" in mapping(response) else mapping(response).get("choices")
    return [_message(item, "assistant") for item in choices] if isinstance(choices, list) else []


def _message(given: Any, role: str) -> Message:
    if not isinstance(given, dict):
        return {"role": role, "content": as_text(given)}
    fields = _opened(given, "message")
    content = first(fields, "content", "contents", "parts", "message", "text") or _take_indexed(
        fields, "contents"
    )
    calls = parsed(first(fields, "tool_calls", "toolCalls")) or _take_indexed(fields, "tool_calls")
    thoughts = [as_text(first(fields, "reasoning_content", "reasoning", "thinking") or "")]
    if isinstance(blocks := parsed(content), list) and any(map(_is_reasoning, blocks)):
        content = blocks
        thoughts += [_part(part) for part in content if _is_reasoning(part)]
        content = [part for part in content if not _is_reasoning(part)]
    reasoning = "\n".join(filter(None, thoughts))
    pieces = [_text(content)] if content else []
    pieces += [_call(call) for call in calls] if isinstance(calls, list) else [as_text(calls)]
    unknown = {name: value for name, value in fields.items() if name not in ("role", "content")}
    if unknown and not (pieces or reasoning):
        pieces = [as_text(unknown)]
    message = {"role": label(fields.get("role"), 40) or role, "content": "\n".join(pieces)}
    return message | {"reasoning": reasoning} if reasoning else message


def _is_reasoning(part: Any) -> bool:
    fields = _opened(mapping(part), "message_content")
    return fields.get("type") in _REASONING or fields.get("thought") is True


def _opened(fields: dict[str, Any], wrapper: str) -> dict[str, Any]:
    """The fields inside `wrapper`, be it a nested object or a dotted prefix, and those beside it."""
    inner = mapping(parsed(fields.get(wrapper)))
    return {k.removeprefix(f"{wrapper}."): v for k, v in fields.items() if k != wrapper or not inner} | inner


def _text(content: Any) -> str:
    return "\n".join(map(_part, content)) if isinstance(content, list) else as_text(content)


def _part(part: Any) -> str:
    fields = _opened(mapping(part), "message_content")
    if fields.get("type") in ("tool_call", "tool-call", "tool_use"):
        return _call(fields)
    text = first(fields, "text", "content", "response", "result", "thinking", "reasoning")
    return as_text(part if text is None else text)


def _call(call: Any) -> str:
    fields = _opened(_opened(mapping(call), "tool_call"), "function")
    name, arguments = first(fields, "name", "toolName"), first(fields, "arguments", "args", "input")
    return f"{as_text(name)}({as_text(arguments or '')})" if name else as_text(call)
