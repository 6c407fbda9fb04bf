"""What the rules and the trained reader both give: stretches of a text, each marked with what it is.

A place has a `role`. Any other wish has a `kind`, and so has a place to sleep in. training/README.md defines
them all.
"""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from tripdemo.workflows.trip.wishes.vocabulary import Kind, Wish

_SENTENCE_END = re.compile(r"(?<!\bSt)(?<!\bMt)(?<!\b[Mm]ax)(?<!\b[Mm]in)[.!?…]+(?= |$)|[;。；！？]")
_CLAUSE_END = re.compile(r",(?!\d)|[:、，](?!\d)| [-–—] ")
_JOINT = re.compile(r" (?=(?:and|but|so|then|though|because) )")
_LONG_CLAUSE = 80
_ENDS: tuple[Kind, ...] = ("start", "finish")


class Mark(NamedTuple):
    start: int
    end: int
    words: str
    role: str = ""
    kind: str = ""
    sure: bool = True

    @property
    def ends(self) -> tuple[Kind, ...]:
        """The ends of the trip that this place is."""
        return tuple(end for end in _ENDS if self.role in (end, "both"))


class Shown(NamedTuple):
    """The plan that a line was typed under: the names of its places, and its days and car in words."""

    places: tuple[str, ...] = ()
    summary: tuple[str, ...] = ()


class Span(NamedTuple):
    start: int
    end: int

    def holds(self, mark: "Mark | Span") -> bool:
        return self.start <= mark.start < self.end


class Clause(NamedTuple):
    """A stretch of a text and what it asks for. One that holds nothing at all is chatter."""

    start: int
    end: int
    sentence: int
    wishes: tuple[Wish, ...] = ()
    unsure: tuple[Wish, ...] = ()
    unread: tuple[tuple[str, str], ...] = ()
    """Words that ask for something that cannot be planned for, each with the reason."""
    foreign: bool = False
    """Nothing could read it, so it may be in another language."""


def _cut(text: str, whole: Span, at: re.Pattern[str], marks: Sequence[Mark]) -> list[Span]:
    """The parts that hold a letter or a digit, trimmed. No cut falls inside a mark."""
    cuts = [
        found.span()
        for found in at.finditer(text, *whole)
        if not any(mark.start < found.end() and found.start() < mark.end for mark in marks)
    ]
    parts = []
    for (_, start), (end, _) in itertools.pairwise([(0, whole.start), *cuts, (whole.end, 0)]):
        part = text[start:end]
        if re.search(r"\w", part):
            parts.append(Span(end - len(part.lstrip(" -–—•*")), start + len(part.rstrip())))
    return parts


def sentences_of(text: str) -> list[Span]:
    return _cut(text, Span(0, len(text)), _SENTENCE_END, ())


def clauses_of(text: str, sentence: Span, marks: Sequence[Mark]) -> list[Span]:
    """A sentence is cut at its commas, and what is still long is cut before words such as "and"."""
    return [
        part
        for clause in _cut(text, sentence, _CLAUSE_END, marks)
        for part in (
            _cut(text, clause, _JOINT, marks) if clause.end - clause.start > _LONG_CLAUSE else [clause]
        )
    ]
