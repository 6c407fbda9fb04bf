"""From the bytes of a file that somebody saved to its text."""

import json

from bs4 import UnicodeDammit


class _NoGuessing(UnicodeDammit):
    """Left to itself, it would take UTF-8 with one damaged character for Shift JIS or the like."""

    def find_codec(self, charset: str) -> str | None:
        return charset if charset.startswith(("utf-", "windows-1252")) else None


def text_of(data: bytes) -> str:
    """As the Unicode encoding that its first bytes show, which is UTF-8 for most, or else as Windows-1252."""
    in_order = [json.detect_encoding(data), "windows-1252"]
    return (_NoGuessing(data, user_encodings=in_order).unicode_markup or "") if data else ""
