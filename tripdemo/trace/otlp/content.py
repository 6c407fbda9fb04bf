"""Events as attributes, and back.

Whatever a convention has an attribute for, such as a prompt, is moved there. The rest of the event goes as
JSON into a `tripdemo.*` attribute, which lists the fields that were moved. So nothing large is written twice.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from tripdemo import thinking
from tripdemo.trace.events import Event, RunEnded, RunStarted, SpanEnded, SpanStarted, TextStreamed, VoteCast
from tripdemo.trace.plain import as_text, to_json

Attributes = dict[str, str | int | float]

RUN_STARTED, RUN_ENDED = "tripdemo.run.started", "tripdemo.run.ended"
STARTED, ENDED = "tripdemo.span.started", "tripdemo.span.ended"
STREAM, EVENT = "tripdemo.stream", "tripdemo.event"

_PROMPT, _REPLY = "gen_ai.input.messages", "gen_ai.output.messages"
_ARGUMENTS, _RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
# The GenAI conventions have no place for a step's inputs and output that are not messages. OpenInference has.
_INPUT, _OUTPUT = "input.value", "output.value"
_VOTE = {
    "judge": "gen_ai.evaluation.name",
    "score": "gen_ai.evaluation.score.value",
    "suggestions": "gen_ai.evaluation.explanation",
}
_PIECE = ("seq", "at", "span", "round", "text")


def _fields(event: Event) -> dict[str, Any]:
    return {"type": event.type, **event.model_dump(exclude_defaults=True)}


def of_run(event: RunStarted | RunEnded, taken: Attributes) -> Attributes:
    """The run's inputs or output are its root span's, unless that has `taken` the place for its own."""
    name, field, key = (
        (RUN_STARTED, "inputs", _INPUT) if isinstance(event, RunStarted) else (RUN_ENDED, "output", _OUTPUT)
    )
    rest = _fields(event)
    attributes = _move(rest, field, key) if field in rest and key not in taken else {}
    return attributes | {name: to_json(rest)}


def of_start(event: SpanStarted) -> Attributes:
    rest, attributes = _fields(event), Attributes()
    messages = event.inputs.get("messages")
    if event.kind == "chat" and isinstance(messages, list) and all(isinstance(m, dict) for m in messages):
        attributes[_PROMPT] = to_json([_message(each) for each in messages])
        if all(m.keys() == {"role", "content"} and isinstance(m["content"], str) for m in messages):
            del rest["inputs"]["messages"]
            rest["moved"] = {"messages": _PROMPT}
    elif event.inputs:
        attributes = _move(rest, "inputs", _ARGUMENTS if event.kind == "tool" else _INPUT)
    return attributes | {STARTED: to_json(rest)}


def of_end(event: SpanEnded, kind: str) -> Attributes:
    rest, attributes = _fields(event), Attributes()
    if kind == "chat" and event.output is not None:
        message = _message(_as_reply(event.output))
        calls = any(part["type"] == "tool_call" for part in message["parts"])
        reason = "error" if event.status != "ok" else "tool_call" if calls else "stop"
        attributes[_REPLY] = to_json([message | {"finish_reason": reason}])
        if isinstance(event.output, str):
            del rest["output"]
            rest["moved"] = {"output": _REPLY}
    elif event.writes or event.output is not None:
        attributes = _move(
            rest, "writes" if event.writes else "output", _RESULT if kind == "tool" else _OUTPUT
        )
    return attributes | {ENDED: to_json(rest)}


def of_event(event: Event) -> tuple[str, Attributes]:
    """The name and attributes of a span event."""
    if not isinstance(event, VoteCast):
        return f"tripdemo.{event.type}", {EVENT: to_json(_fields(event))}
    rest = _fields(event)
    moved = {field: key for field, key in _VOTE.items() if field in rest}
    attributes = {key: rest.pop(field) for field, key in moved.items()}
    return "gen_ai.evaluation.result", attributes | {EVENT: to_json(rest)}


def of_stream(pieces: list[TextStreamed]) -> str:
    """A span event for each token would dwarf the rest of the file."""
    return to_json([[getattr(piece, field) for field in _PIECE] for piece in pieces])


def _as_reply(output: Any) -> dict[str, Any]:
    """A chat span's output as a message. It is text, a message, a `Turn` or a typed reply."""
    keys = output.keys() if isinstance(output, dict) else set()
    if "content" in keys and keys <= {"content", "reasoning", "tool_calls"}:
        return {"role": "assistant", **output}
    if {"text", "calls"} <= keys <= {"text", "calls", "opaque"}:
        return {"role": "assistant", "content": output["text"], "tool_calls": output["calls"]}
    return {"role": "assistant", "content": as_text(output)}


def _message(given: dict[str, Any]) -> dict[str, Any]:
    """A message of the chat API, as the parts that the GenAI conventions define."""
    role, content, calls = given.get("role", "user"), given.get("content"), given.get("tool_calls")
    if role == "tool" and "tool_call_id" in given:
        response = {"type": "tool_call_response", "id": given["tool_call_id"], "response": content}
        return {"role": role, "parts": [response]}
    parts = []
    reasoning = given.get("reasoning") or given.get("reasoning_content")
    if calls and isinstance(content, str) and not reasoning:  # a turn goes back with its thinking in it
        reasoning, content = thinking.split(content)
    if reasoning:
        parts.append({"type": "reasoning", "content": as_text(reasoning)})
    if content or not (calls or reasoning):
        parts.append({"type": "text", "content": as_text(content)})
    if isinstance(calls, list):
        parts += (_tool_call(call) for call in calls if isinstance(call, dict))
    return {"role": role, "parts": parts}


def _tool_call(call: dict[str, Any]) -> dict[str, Any]:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = function.get("arguments", "")
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(arguments)
    return {"type": "tool_call", "id": call.get("id"), "name": function.get("name"), "arguments": arguments}


def _move(rest: dict[str, Any], field: str, key: str) -> Attributes:
    rest["moved"] = {field: key}
    attributes: Attributes = {key: to_json(rest.pop(field))}
    if key in (_INPUT, _OUTPUT):
        attributes[key.replace("value", "mime_type")] = "application/json"
    return attributes


def restore(attributes: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The JSON of the events in a span's or span event's attributes, unchecked. Damage raises ValueError."""
    try:
        for key in (RUN_STARTED, STARTED, EVENT, ENDED, RUN_ENDED):
            if key in attributes:
                yield _rejoin(json.loads(attributes[key]), attributes)
        for piece in json.loads(attributes[STREAM]) if STREAM in attributes else ():
            yield dict(zip(_PIECE, piece, strict=True), type="text_streamed")
    except (AttributeError, LookupError, RecursionError, TypeError) as error:
        raise ValueError("damaged tripdemo attributes") from error


def _rejoin(event: dict[str, Any], attributes: Mapping[str, Any]) -> dict[str, Any]:
    moved = event.pop("moved", {})
    if len(moved) > 1:
        raise ValueError("an event moves one field at most")
    for field, key in moved.items():
        value = json.loads(attributes[key])
        if key == _PROMPT:
            messages = [{"role": m["role"], "content": m["parts"][0]["content"]} for m in value]
            event["inputs"] = {field: messages, **event["inputs"]}
        else:
            event[field] = value[0]["parts"][0]["content"] if key == _REPLY else value
    if event["type"] == "vote_cast":
        event |= {field: attributes[key] for field, key in _VOTE.items() if key in attributes}
    return event
