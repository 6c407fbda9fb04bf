"""The token, and the look-up of the longest phrase of lexicon.toml or terms.toml at a point in a text."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from tripdemo.workflows.trip.request.field_values import NUMBER_WORDS
from tripdemo.workflows.trip.request.terms import terms

WORD = re.compile(r"[^\W_]+(?:'(?!s\b)[^\W_]+)*")
_BATCH = 24
_SELDOM = ("scarcely", "unlikely", "unfortunately", "regretfully", "reluctantly", "separately")


@dataclass(eq=False)
class Token:
    """A word or phrase. `key`, `detail` and `value` hold what it names or counts, if anything."""

    kind: str
    start: int
    end: int
    text: str
    key: str = ""
    detail: str = ""
    value: int = 0
    read: bool = False


@cache
def table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "lexicon.toml").read_text(encoding="utf-8"))


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(table()["words"][name].split())


def _entries() -> Iterator[tuple[str, str, str, str]]:
    for kind, phrases in table()["kinds"].items():
        yield from ((phrase, kind, "", "") for phrase in phrases)
    for kind, keyed in table()["keyed"].items():
        yield from ((phrase, kind, key, "") for key, phrases in keyed.items() for phrase in phrases)
    for kind, named in (("CARGO", terms("cargo")), ("TRAIT", terms("car")), ("INTEREST", terms("interest"))):
        for key, term in named.items():
            yield from ((phrase, kind, key, detail) for detail, phrase in term.narrow.items())
            yield from ((phrase, kind, key, "") for phrase in term.words)


@cache
def _compiled(*phrases: str) -> re.Pattern[str]:
    whole = re.sub(r"<(\w+)>", lambda part: table()["parts"][part[1]], "|".join(phrases))
    return re.compile(rf"(?:{whole})(?:(?<!\w)|(?!\w|'(?!s\b)\w))")


@cache
def _batches() -> list[tuple[re.Pattern[str], list[tuple[str, str, str, str]]]]:
    """One pattern tells whether any entry of a batch is worth trying."""
    entries = sorted(_entries(), key=lambda entry: "(?=" not in entry[0])
    batches = (entries[at : at + _BATCH] for at in range(0, len(entries), _BATCH))
    return [(_compiled(*(entry[0] for entry in batch)), batch) for batch in batches]


def phrase_at(text: str, at: int) -> Token | None:
    """`text` is in lower case."""
    best = None
    for phrase, kind, key, detail in (
        entry for any_of, batch in _batches() if any_of.match(text, at) for entry in batch
    ):
        if (found := _compiled(phrase).match(text, at)) and found.end() > (best.end if best else at):
            best = Token(kind, at, found.end(), found[0].strip(), key, detail)
    if best is None and (word := WORD.match(text, at)) and _says_nothing(word[0]):
        return Token("FILLER", at, word.end(), word[0])
    return best


@lru_cache(maxsize=4096)
def is_english(text: str) -> bool:
    """Whether it begins with a word or phrase of the lexicon."""
    return phrase_at(text, 0) is not None


def _says_nothing(word: str) -> bool:
    adverb = word.endswith(("ally", "ely", "fully", "ntly", "ously", "ingly")) and word not in _SELDOM
    return word in words("filler") or (adverb and len(word) > 7)


@cache
def _spellings() -> frozenset[str]:
    stems = re.findall("[a-z]{4,}", " ".join(phrase for phrase, *_ in _entries()))
    return frozenset(
        [*stems, *(f"{stem}s" for stem in stems), *words("filler"), *NUMBER_WORDS, "hours", "miles"]
    )


def unswapped(word: str) -> str:
    """The known word that this is with two letters swapped, as in "nigths", or else the word itself."""
    if len(word) < 5 or word in _spellings():
        return word
    swaps = (word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(1, len(word) - 1))
    return next((swap for swap in swaps if swap in _spellings()), word)
