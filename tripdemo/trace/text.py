"""From the bytes of a file that somebody saved to its text."""

import json

from bs4 import UnicodeDammit


class _NoGuessing(UnicodeDammit):
    """Believes a byte order mark. Left to itself, it would take damaged UTF-8 for Shift JIS or the like."""

    def find_codec(self, charset: str) -> str | None:
        allowed = self.detector.sniffed_encoding or ("utf-", "windows-1252")
        return charset if charset.startswith(allowed) else None


def text_of(data: bytes) -> str:
    """As the Unicode encoding that its first bytes show, which is UTF-8 for most, or else as Windows-1252."""
    in_order = [json.detect_encoding(data), "windows-1252"]
    return (_NoGuessing(data, user_encodings=in_order).unicode_markup or "") if data else ""
