"""The marked lines of lines/, which README.md describes."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

ROLES = ("", "start", "finish", "both", "visit", "maybe", "skip", "aside")
MARKS = (
    "", "sleep", "base", "nosleep", "like", "dislike", "car", "nocar", "own", "cargo", "kids", "people",
    "nights", "when", "night", "beds", "nobeds", "each", "onebase", "halfway", "rest", "loop", "oneway",
    "direction", "limit", "short", "long", "share", "road", "noroad", "flight", "budget", "cheap", "easy",
    "stepfree", "length", "date", "more", "fewer", "other", "foreign",
    "by", "split", "lighter", "cut", "swap", "elsewhere", "reverse", "othercar", "undo", "joins", "leaves",
)  # fmt: skip
_SPAN = re.compile(r"\[([^\[\]]+)\]\(([a-z+]+)\)")
_HELD_OUT_ONE_IN = 14
CHANGE = "Change: "


class Span(NamedTuple):
    start: int
    end: int
    role: str
    mark: str

    @property
    def roles(self) -> tuple[str, ...]:
        """The answers that are right."""
        return ("skip", "aside") if self.role == "no" else (self.role,)

    def moved(self, by: int) -> "Span":
        return self._replace(start=self.start + by, end=self.end + by)


class Line(NamedTuple):
    text: str
    spans: tuple[Span, ...]
    own: bool
    whole: bool
    """Every wish is marked, and not only the places."""

    @property
    def held_out(self) -> bool:
        """Never trained on. It goes by the text, so adding lines moves none to the other side."""
        return zlib.crc32(self.text.encode()) % _HELD_OUT_ONE_IN == 0

    @property
    def is_a_change(self) -> bool:
        return self.text.startswith(CHANGE)

    def lowered(self) -> "Line":
        kept = len(CHANGE) if self.is_a_change else 0
        return self._replace(text=self.text[:kept] + self.text[kept:].lower())

    def renamed(self, name: str) -> "Line":
        text, spans, at = "", [], 0
        for span in self.spans:
            text += self.text[at : span.start]
            words = name if span.role else self.text[span.start : span.end]
            spans.append(span._replace(start=len(text), end=len(text) + len(words)))
            text, at = text + words, span.end
        return self._replace(text=text + self.text[at:], spans=tuple(spans))

    def followed_by(self, other: "Line") -> "Line":
        text = self.text + (" " if self.text[-1] in ".!?" else "; ")
        spans = tuple(span.moved(len(text)) for span in other.spans)
        return Line(text + other.text, self.spans + spans, self.own or other.own, True)


def _line(marked: str, whole: bool) -> Line:
    vehicle, _, rest = marked.partition("|")
    text, spans, at = "", [], 0
    for found in _SPAN.finditer(rest):
        text += rest[at : found.start()]
        first, _, second = found[2].partition("+")
        role, mark = (first, second) if first in (*ROLES, "no") else ("", first)
        if mark not in MARKS:
            raise ValueError(f"Unknown mark {found[2]!r} in: {marked}")
        spans.append(Span(len(text), len(text) + len(found[1]), role, mark))
        text, at = text + found[1], found.end()
    return Line(text + rest[at:], tuple(spans), vehicle == "own", whole)


def _rows(folder: str) -> list[tuple[str, str]]:
    files = sorted((Path(__file__).parent / folder).glob("*.txt"))
    return [
        (file.stem, row) for file in files for row in file.read_text(encoding="utf-8").splitlines() if row
    ]


def read_lines() -> list[Line]:
    """Those of a request."""
    return [_line(marked, whole=name != "places_only") for name, marked in _rows("lines")]


def read_changes() -> list[Line]:
    return [
        _line(f"{'own' if '](own)' in marked else 'hire'}|{CHANGE}{marked}", whole=True)
        for _, marked in _rows("lines/changes")
    ]
