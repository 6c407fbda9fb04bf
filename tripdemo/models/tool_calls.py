"""A reply as a turn of tool calls, however the server wrapped them."""

import json
import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from tripdemo import thinking
from tripdemo.flow.model import as_text
from tripdemo.flow.tool_model import ToolRequest, ToolSpec, Turn
from tripdemo.models.completion import MOST_CALLS, Completion
from tripdemo.models.replies import Unusable, answer_in, objects_in, text_in
from tripdemo.models.schema import inlined

_IN_A_CHANNEL = re.compile(r"to=functions\.([\w-]+)[^{]*?<\|message\|>")  # as gpt-oss writes a call


def turn_in(reply: Completion, tools: Sequence[ToolSpec]) -> Turn:
    text, opaque = thinking.split(reply.content)[1].strip(), reply.opaque
    if reply.calls and text != reply.content.strip():
        opaque = {"content": reply.content, **opaque}  # the model needs its thinking back
    calls = reply.calls
    if not calls:
        text, calls = _calls_in_text(reply)
    if not calls:
        return Turn(text=text_in(reply))
    schemas = {tool.name: tool.parameters for tool in tools}
    requests: dict[str, ToolRequest] = {}
    for call in calls:
        # A call's result goes back under its id, so a call that has none of its own is given one.
        own = call["id"] if call["id"] and call["id"] not in requests else secrets.token_hex(5)[:9]
        arguments = _decoded_once(call["arguments"].strip() or "{}", schemas.get(call["name"], {}))
        requests[own] = ToolRequest(
            id=own, name=call["name"], arguments=arguments, opaque=call.get("opaque", {})
        )
    return Turn(text=text, calls=tuple(requests.values()), opaque=opaque)


def _calls_in_text(reply: Completion) -> tuple[str, list[dict[str, Any]]]:
    """A server that does not know the model's way of calling tools passes the calls on as text."""
    text, *tagged = answer_in(reply).split("<tool_call>")
    written = [_first_object(part) for part in tagged[:MOST_CALLS]]
    if not text and (found := _IN_A_CHANNEL.search(reply.content)):
        written.append({"name": found[1], "arguments": _first_object(reply.content[found.end() :])})
    if not all(isinstance(call.get("name"), str) for call in written):
        raise Unusable("A tool call must have a name and arguments.")
    calls = [
        {"id": "", "name": call["name"], "arguments": as_text(call.get("arguments", {}))} for call in written
    ]
    return text.strip(), calls


def _first_object(text: str) -> dict[str, Any]:
    found, _ = next(objects_in(text), (None, ""))
    if found is None:
        raise Unusable("A tool call must be one JSON object.")
    return found


def _decoded_once(arguments: str, schema: dict[str, Any]) -> str:
    """Some servers encode the arguments as JSON twice, or do so to each list and object among them."""
    try:
        given = json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments
    mended = _mended({} if given is None else given, inlined(schema) or {"type": "object"})
    return arguments if mended == given else json.dumps(mended, ensure_ascii=False)


def _mended(value: Any, schema: dict[str, Any]) -> Any:
    kinds = [choice.get("type") for choice in schema.get("anyOf", [schema])]
    if "string" not in kinds and ("object" in kinds or "array" in kinds):
        with suppress(ValueError, RecursionError):
            while isinstance(value, str):
                value = json.loads(value)
    if isinstance(value, dict) and (properties := schema.get("properties")):
        return {name: _mended(inner, properties.get(name, {})) for name, inner in value.items()}
    return value
