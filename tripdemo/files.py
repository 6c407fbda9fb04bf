"""From the bytes that somebody saved or sent to their text, and to the JSON in it."""

import json
import re
import zlib
from collections.abc import Iterator
from typing import Any

from bs4 import UnicodeDammit

from tripdemo.errors import InvalidRequest, TooLarge

_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
# Joined files keep their byte order marks, and pasted ones their code fences and comment lines.
_BETWEEN = re.compile(r"(?:[\s,\ufeff\x00\x1a\x1e]+|(?:```|//|#).*)*+")
_DECODER = json.JSONDecoder(strict=False)


class _NoGuessing(UnicodeDammit):
    """Believes a byte order mark. Left to itself, it would take damaged UTF-8 for Shift JIS or the like."""

    def find_codec(self, charset: str) -> str | None:
        allowed = self.detector.sniffed_encoding or ("utf-", "windows-1252")
        return charset if charset.startswith(allowed) else None


def text_of(data: bytes) -> str:
    """As the Unicode encoding that its first bytes show, which is UTF-8 for most, or else as Windows-1252."""
    in_order = [json.detect_encoding(data), "windows-1252"]
    return (_NoGuessing(data, user_encodings=in_order).unicode_markup or "") if data else ""


def unzipped(data: bytes, limit: int) -> bytes:
    """What was compressed with gzip or deflate, if that is at most `limit` bytes."""
    whole = bytearray()
    while data:  # gzip may have several members, and zeros after them
        stream = zlib.decompressobj(_GZIP_OR_ZLIB)
        try:
            whole += stream.decompress(data, limit + 1 - len(whole))
        except zlib.error:
            raise InvalidRequest("This is damaged, or is not compressed with gzip or deflate.") from None
        if len(whole) > limit:
            raise TooLarge(f"This is too large: the limit is {limit // 2**20} MB once unzipped.")
        if not stream.eof:
            raise InvalidRequest("This is damaged gzip or deflate: it ends too early.")
        data = stream.unused_data.lstrip(b"\0")
    return bytes(whole)


def next_json(text: str, at: int = 0) -> int:
    """Where the next JSON value could begin."""
    between = _BETWEEN.match(text, at)
    return between.end() if between else at


def json_values(text: str, *, open_array: bool = False) -> Iterator[tuple[int, Any]]:
    """Each value in JSON, JSON Lines or joined documents, with the position at which it begins.

    With `open_array`, an array that opens the text is given item by item. Raises JSONDecodeError.
    """
    at = next_json(text)
    in_array = open_array and text.startswith("[", at)
    if in_array:
        at += 1
    while (start := next_json(text, at)) < len(text):
        if in_array and text[start] == "]":
            at, in_array = start + 1, False
            continue
        try:
            value, at = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = "it ends too early" if error.pos >= len(text.rstrip()) else error.msg.removesuffix(" at")
            raise json.JSONDecodeError(cause, text, error.pos) from None
        except RecursionError:
            raise json.JSONDecodeError("it is nested too deeply", text, start) from None
        except ValueError:
            raise json.JSONDecodeError("it has a number with thousands of digits", text, start) from None
        yield start, value
    if in_array:
        raise json.JSONDecodeError("its array never ends, so it may have been cut short", text, len(text))
