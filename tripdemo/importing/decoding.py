"""From a file's bytes to the JSON documents in it."""

import json
from collections.abc import Iterator
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.files import json_values, next_json, text_of
from tripdemo.importing.limits import MAX_CONTAINERS, MAX_EVENTS, check_count


def documents(data: bytes) -> Iterator[Any]:
    """One document, JSON Lines, or indented documents one after another."""
    text = text_of(data)
    if not text.strip("\ufeff \t\r\n"):
        raise InvalidRequest("This is not a trace: the file is empty.")
    if not text.startswith(("[", "{"), next_json(text)):
        raise InvalidRequest("This is not a trace: the file is not JSON, nor whole OTLP protobuf.")
    check_count(text.count("{") + text.count("["), MAX_CONTAINERS, "objects and arrays")
    try:
        for count, (_, document) in enumerate(json_values(text), 1):
            check_count(count, MAX_EVENTS, "JSON documents")
            yield document
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidRequest(f"This is not a trace: its JSON is broken at {place} ({error.msg}).") from None
