"""Cuts a text into tokens: places, amounts, the lexicon's phrases, and words that are unknown."""

import re
from functools import cache

from tripdemo import world
from tripdemo.workflows.trip.request.english.amounts import amounts_at
from tripdemo.workflows.trip.request.english.lexicon import WORD, Token, phrase_at, unswapped
from tripdemo.workflows.trip.request.english.parse import JOINTS
from tripdemo.workflows.trip.request.english.places import Places
from tripdemo.world.files import DATA, read_rows

_PREPOSITIONS = ("IN", "TO", "FROM", "OUT")


@cache
def _nationalities() -> frozenset[str]:
    return frozenset(
        word for words, _ in read_rows(DATA / "adjectives.tsv") for word in words.lower().split("|")
    )


def tokens_of(typed: str, near: world.Destination | None) -> list[Token]:
    typed = typed.replace("’", "'").replace("‘", "'")
    lower = "".join(letter.lower()[0] for letter in typed)
    places, mended = Places(typed, lower, near), WORD.sub(lambda word: unswapped(word[0]), lower)
    found: list[Token] = []
    at, before = 0, None
    while at < len(typed):
        known = [token for token in (phrase_at(mended, at), *amounts_at(mended, at)) if token]
        token = max(known, key=lambda token: token.end, default=None)
        if word := WORD.match(lower, at):
            unknown = Token("UNKNOWN", at, word.end(), typed[at : word.end()])
            token = places.at(at, token, before) or token or unknown
        if (
            re.match(r"[x×] ?\d", lower[at : at + 3]) and not lower[at - 1 : at].isalnum()
        ):  # "Seville x3 nights"
            token = None
        joins_words = typed[at] == "-" and typed[at - 1 : at].isalnum() and typed[at + 1 : at + 2].isalnum()
        if token and not (joins_words and token.kind == "COMMA"):
            found.append(token)
            before = before if token.kind == "FILLER" else token
        at = token.end if token else at + 1
    _settle(found)
    return found


def _settle(tokens: list[Token]) -> None:
    """Gives its kind to each token that depends on its neighbours."""
    full = [token for token in tokens if token.kind not in ("FILLER", "POLITE", "MINE", "IT")]
    edge = Token("STOP", 0, 0, "")
    for before, token, after in zip([edge, *full], full, [*full[1:], edge], strict=False):
        adjacent = after.start - token.end <= 1
        if token.kind in _PREPOSITIONS:
            leads = after.kind in ("PLACE", "THERE", "SAME") or (token.text, after.text) == ("in", "to")
            follows = before.kind == "PLACE" and token.text in ("in", "out") and after.kind in JOINTS
            token.kind = token.kind if leads or follows else "FILLER"
        elif token.kind in ("UNKNOWN", "PLACE") and adjacent and token.text.lower() in _nationalities():
            token.kind = "FILLER"
        elif (
            token.kind == "PLACE" and adjacent and after.kind == "INTEREST" and not world.is_place(token.key)
        ):
            token.kind = "UNKNOWN"  # "Renaissance art"
        elif token.text in ("late", "early") and (
            before.kind in ("START", "ARRIVE", "PLACE") or after.kind == "MONTH"
        ):
            token.kind = token.kind if after.kind in ("END", "FLY") else "FILLER"
        elif token.text in ("-", "–") and before.kind == after.kind == "PLACE":
            opens = full.index(before) == 0 or full[full.index(before) - 1].kind in ("STOP", "TO", "COMMA")
            token.kind = "TO" if opens else token.kind
        elif token.text == "over" and after.kind not in ("TIME", "DISTANCE", "MONEY", "NUMBER", "NIGHTS"):
            token.kind = "FILLER"
        elif token.kind == "ORDER":
            token.kind = "UNKNOWN" if after.kind == "PLACE" else "FILLER"
        elif token.kind == "UNKNOWN" and adjacent and after.kind == "PERSON" and before.kind != "UNKNOWN":
            token.kind = "FILLER" if tokens[max(0, tokens.index(token) - 1)].kind == "MINE" else token.kind
        elif token.kind == "NUMBER" and before.text == "day" and before.kind == "DAY":
            token.kind = "UNKNOWN"
        elif token.kind == "AGE" and token.value >= 18:
            token.kind = "FILLER"
