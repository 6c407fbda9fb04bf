"""From a file's bytes to the JSON documents in it."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.trace.importing.limits import MAX_BYTES, MAX_CONTAINERS, MAX_EVENTS, check_count, check_size
from tripdemo.trace.text import text_of

# Joined files keep their byte order marks, and pasted ones their code fences and comment lines.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x00\x1a\x1e]+|(?:```|//|#).*)*+")
_DECODER = json.JSONDecoder(strict=False)


def documents(data: bytes) -> Iterator[Any]:
    """One document, JSON Lines, or indented documents one after another."""
    text = text_of(data)
    position, count = _skip(text, 0), 0
    if not text.strip("\ufeff \t\r\n"):
        raise InvalidRequest("This is not a trace: the file is empty.")
    if not text.startswith(("[", "{"), position):
        raise InvalidRequest("This is not a trace: the file is not JSON, nor whole OTLP protobuf.")
    check_count(text.count("{") + text.count("["), MAX_CONTAINERS, "objects and arrays")
    while position < len(text):
        check_count(count := count + 1, MAX_EVENTS, "JSON documents")
        try:
            document, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            place = f"line {error.lineno}, column {error.colno}"
            cause = "it ends too early" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
            raise InvalidRequest(f"This is not a trace: its JSON is broken at {place} ({cause}).") from None
        except RecursionError:
            raise InvalidRequest("This is not a trace: its JSON is nested too deeply.") from None
        except ValueError:
            raise InvalidRequest("This is not a trace: it has a number with thousands of digits.") from None
        yield document
        position = _skip(text, end)


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def unzipped(data: bytes) -> bytes:
    check_size(len(data))
    if data.startswith(b"\x1f\x8b"):
        try:
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InvalidRequest("This is not a trace: it is a damaged gzip file.") from None
        check_size(len(data))
    return data
