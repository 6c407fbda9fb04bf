"""One clause of the preferences, from which phrases and the names of places are taken in turn."""

import re
from collections.abc import Iterator
from typing import Literal

from tripdemo import world
from tripdemo.workflows.trip.request.typed import NUMBER_WORDS
from tripdemo.workflows.trip.request.vocabulary import filler, phrase, terms

Kind = Literal["interest", "place", "car", "cargo", "children", "cap", "start", "base"]

NUMBER = rf"\d{{1,5}}(?:[.,]\d{{1,3}})?|{'|'.join(NUMBER_WORDS)}|half an|an?"
_WORD = re.compile(r"[^\s\0\"“”,]+")
_LEAD = re.compile(r"\b(?:skip|see|visit|via|include|add|drop|to|in|from|at|into|miss)(?:ping|ing)? $")
_LONGEST_NAME = 6


def vocabulary() -> Iterator[tuple[Kind, str, str]]:
    """Each wish that can be wanted or refused, with its pattern."""
    yield "cap", "long", phrase("long_drives")
    for kind in ("cargo", "car", "interest"):
        yield from ((kind, key, "|".join(term.words)) for key, term in terms(kind).items())
    yield "children", "", rf"(?:(?P<n>{NUMBER}) (?:\w+ )?)?(?:{phrase('children')})(?: under \d\d?)?"


class Clause:
    """A stretch between commas and conjunctions. What has been read is blanked out, so positions hold."""

    def __init__(self, typed: str) -> None:
        self.typed = typed.strip()
        self.rest = "".join(letter.lower()[0] for letter in self.typed)
        self.insists = bool(list(self.take(phrase("insisting"))))
        self.indifferent = bool(list(self.take(phrase("indifferent"))))

    def find(self, pattern: str) -> list[re.Match[str]]:
        return list(re.finditer(rf"(?<!\w)(?:{pattern})(?:(?!\w)|(?<= ))", self.rest))

    def take(self, pattern: str) -> Iterator[re.Match[str]]:
        for found in self.find(pattern):
            self.blank(*found.span())
            yield found

    def blank(self, start: int, end: int) -> None:
        self.rest = self.rest[:start] + "\0" * (end - start) + self.rest[end:]

    def words(self) -> list[re.Match[str]]:
        return list(_WORD.finditer(self.rest))

    def unread(self) -> list[re.Match[str]]:
        return [word for word in self.words() if not _is_filler(word[0])]

    def take_places(self, *, cued: bool, listing: bool = False, start: int = 0) -> Iterator[tuple[int, str]]:
        """A clause is `cued` by a word such as "see" or "no", and `listing` if the last one named a place."""
        words = [word for word in self.words() if word.start() >= start]
        for index, first in enumerate(words):
            begin = first.start()
            led = bool(_LEAD.search(self.typed[:begin].lower())) or (listing and begin == 0)
            for last in reversed(words[index : index + _LONGEST_NAME]):
                if "\0" not in self.rest[begin : last.end()] and self._names(begin, last.end(), cued, led):
                    name = self.typed[begin : last.end()].strip("'")
                    self.blank(begin, last.end())
                    yield begin, name.title() if name.islower() or name.isupper() else name
                    break

    def _names(self, begin: int, end: int, cued: bool, led: bool) -> bool:
        """Many everyday words are towns somewhere, so a name needs a capital, a verb before it, or fame."""
        text, after = self.typed[begin:end].strip("'"), _WORD.findall(self.rest[end:])
        words, alone = text.split(), all(map(_is_filler, after))
        if text.lower() == "nice":
            return (led and alone) or (text == "Nice" and cued and begin > 0)
        if not words or words[0].lower() == "the" or _is_filler(words[-1].lower()):
            return False
        capitals = all(word[0].isupper() and not word.isupper() for word in (words[0], words[-1]))
        # "Roman history" has an adjective, and "Siena for two nights" a name.
        proper = capitals and all(map(_is_filler, after[:1])) and (begin > 0 or led)
        plain = not any(_is_filler(word.lower()) for word in words if word not in ("of", "the", "on"))
        if proper and plain and (cued or led):
            # The route knows more spellings than `is_place`, and says what it cannot find.
            return not _is_vocabulary(text)
        if not (alone or capitals) or not world.is_place(text) or _is_vocabulary(text):
            return False
        return proper or (led and alone) or bool(world.places_named(text.title()))


def _is_vocabulary(text: str) -> bool:
    clause = Clause(text)
    for _, _, pattern in vocabulary():
        list(clause.take(pattern))
    return not clause.unread()


def _is_filler(word: str) -> bool:
    return word in filler() or word.strip("-'") in ("", "must-see", "must-visit", "friendly")
