"""A text that is being read: rules take its tokens, and a clause with any left over is not understood."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from tripdemo.workflows.trip.request.english.lexicon import Token, words
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Kind, Wish

JOINTS = ("STOP", "COMMA", "AND", "OR", "BUT", "WHICH", "BECAUSE", "IF")
NEGATIONS = ("NOT", "DISLIKE", "BEEN", "NEEDLESS")
# Kinds that may be left over, since they only colour a wish.
_LOOSE = frozenset(
    """FILLER POLITE IN TO FROM OUT THERE IT WANT SEE MUST ONLY ADD FINE MINE PERSON VEHICLE HIRE DRIVE DAY
    STAY DAY_TRIPS WHOLE AT_MOST AT_LEAST TOTAL BUDGET EACH""".split()  # noqa: SIM905
)
# Kinds that a rule cannot reach across unless it names them. It does not see the others.
_WALLS = frozenset([*JOINTS, *NEGATIONS, "PLACE", "USED", "ROUTE", "UNKNOWN", "NIGHTS", "DAYS", "INTEREST"])
# Wishes whose own words leave no doubt, unlike the bare name of a place or a thing.
_EXPLICIT = (
    "start",
    "finish",
    "stay",
    "stay_each",
    "half_way",
    "drive_minutes",
    "drive_km",
    "step_free",
    "own_car",
)
_MACROS = {"^": "(?<![^JOINT])", "$": "(?![^JOINT])", "JOINT": " ".join(JOINTS), "PREP": "[IN TO FROM OUT]"}


class Clause(NamedTuple):
    """A stretch of the text, with its wishes. If it has none, `doubt` says what stood in the way."""

    start: int
    end: int
    wishes: tuple[Wish, ...]
    doubt: str = ""
    sentence: int = 0


@dataclass(eq=False)
class Stretch:
    """The tokens between two joints. Those in `aside` are a phrase with unknown words, given back unread."""

    joint: Token | None
    sentence: int
    tokens: list[Token] = field(default_factory=list)
    aside: list[Token] = field(default_factory=list)
    wishes: list[tuple[int, Wish]] = field(default_factory=list)
    doubt: str = ""

    def all(self, *kinds: str) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]

    def has(self, *kinds: str) -> bool:
        return bool(self.all(*kinds))

    def take(self, *kinds: str) -> None:
        for token in self.all(*kinds):
            token.read = True

    def left_over(self) -> list[Token]:
        vague = ("one", "a few", "a couple of", "another")
        return [t for t in self.tokens if not (t.read or t.kind in _LOOSE or t.text in vague)]


class Found(NamedTuple):
    """The tokens that a rule's pattern matched, and the clause in which they begin."""

    tokens: list[Token]
    clause: Stretch
    parse: "Parse"

    def all(self, *kinds: str) -> list[Token]:
        return [token for token in self.tokens if token.kind in kinds]

    def has(self, *kinds: str) -> bool:
        return bool(self.all(*kinds))

    def one(self, *kinds: str) -> Token:
        return self.all(*kinds)[0]

    def place(self) -> str:
        """The name in the match or, for "there", the last one before it. Empty if there is none."""
        earlier = [t for t in self.parse.tokens if t.kind == "PLACE" and t.start < self.tokens[0].start]
        return next((token.key for token in (*self.all("PLACE"), *reversed(earlier))), "")


Rule = tuple[str, Callable[[Found], Sequence[Wish] | None]]
"""A pattern over kinds of token, and what a match means. With no wishes, its tokens stay unread.

A pattern is a regular expression in which `^` and `$` are the ends of a clause, PREP is a preposition and
USED is a place that an earlier rule has read.
"""


def wish(kind: Kind, name: str = "", amount: int = 0, **rest: Any) -> Wish:
    return Wish(kind=kind, name=name, amount=amount, **rest)


_letters: dict[str, str] = {}


def _letter(kind: str) -> str:
    return _letters.setdefault(kind, chr(0x100 + len(_letters)))


@cache
def _compiled(pattern: str) -> tuple[re.Pattern[str], frozenset[str]]:
    pattern = re.sub(r"(?<!\[)\^|\$", lambda mark: _MACROS[mark[0]], pattern)
    pattern = re.sub("JOINT|PREP", lambda name: _MACROS[name[0]], pattern)
    named = frozenset(re.findall("[A-Z_]+", pattern))
    return re.compile(re.sub("[A-Z_]+", lambda kind: _letter(kind[0]), pattern).replace(" ", "")), named


class Parse:
    def __init__(self, text: str, tokens: list[Token], request: TripRequest) -> None:
        self.text, self.request = text, request
        self.stretches = [Stretch(None, 0)]
        for token in tokens:
            if token.kind in JOINTS:
                self.stretches.append(Stretch(token, self.stretches[-1].sentence + (token.kind == "STOP")))
            else:
                self.stretches[-1].tokens.append(token)
        for stretch in self.stretches:
            _set_aside(stretch)
        self.tokens = [token for s in self.stretches for token in (s.joint, *s.tokens) if token]

    def said(self, *kinds: Kind, before: int | None = None) -> list[Wish]:
        """The wishes that have been read so far."""
        found = (each for stretch in self.stretches for each in stretch.wishes)
        return [wish for at, wish in found if wish.kind in kinds and (before is None or at < before)]

    def apply(self, rule: Rule) -> None:
        pattern, named = _compiled(rule[0])
        seen = [t for t in self.tokens if (t.kind in named or t.kind in _WALLS) and _kind(t) != "READ"]
        for match in pattern.finditer("".join(_letter(_kind(token)) for token in seen)):
            tokens = seen[match.start() : match.end()]
            clause = next(s for s in self.stretches if tokens[0] in s.tokens or tokens[0] is s.joint)
            if wishes := rule[1](Found(tokens, clause, self)):
                clause.wishes += [(tokens[0].start, wish) for wish in wishes]
                for token in tokens:
                    token.read = True
                self._join(tokens)

    def _join(self, tokens: list[Token]) -> None:
        """A rule that reached across a joint makes one clause of the two."""
        for later in [stretch for stretch in self.stretches if stretch.joint in tokens]:
            earlier = self.stretches[self.stretches.index(later) - 1]
            earlier.tokens += later.tokens
            earlier.aside += later.aside
            earlier.wishes += later.wishes
            self.stretches.remove(later)

    def clauses(self) -> list[Clause]:
        """Every word of the text is in one. A greeting or a hedge goes with the clause beside it."""
        found: list[Clause] = []
        waiting: int | None = None
        for stretch in self.stretches:
            tokens = sorted(stretch.tokens + stretch.aside, key=lambda token: token.start)
            if not any(char.isalnum() for token in tokens for char in token.text):
                continue
            joint = stretch.joint
            start = joint.start if joint and joint.kind in ("WHICH", "BECAUSE", "IF") else tokens[0].start
            if all(token.kind == "POLITE" for token in tokens) or stretch.doubt == ECHO:
                if found and waiting is None:
                    found[-1] = found[-1]._replace(end=tokens[-1].end)
                elif waiting is None:
                    waiting = start
                continue
            start, waiting = start if waiting is None else waiting, None
            found += self._outcome(stretch, start, tokens[-1].end)
        if not found and self.text.strip():
            return [Clause(0, len(self.text), (), _NO_WISH)]
        return found

    def _outcome(self, stretch: Stretch, start: int, end: int) -> Iterator[Clause]:
        _set_lead_aside(stretch)
        if not understood(stretch):
            yield Clause(start, end, (), self._doubt(stretch), stretch.sentence)
            return
        wishes = tuple(wish for _, wish in sorted(stretch.wishes, key=lambda each: each[0]))
        if not stretch.aside:
            yield Clause(start, end, wishes, "", stretch.sentence)
            return
        first, last = stretch.aside[0].start, stretch.aside[-1].end
        leads, trails = first < stretch.tokens[0].start, last > stretch.tokens[-1].end
        read = stretch.tokens[0].start if leads else start, stretch.tokens[-1].end if trails else end
        aside = Clause(start if leads else first, last, (), self._doubt(stretch), stretch.sentence)
        yield from sorted(
            [Clause(*read, wishes, "", stretch.sentence), aside], key=lambda clause: clause.start
        )

    def _doubt(self, stretch: Stretch) -> str:
        unknown = [token.text for token in stretch.tokens + stretch.aside if token.kind == "UNKNOWN"]
        if unknown:
            quoted = ", ".join(f"“{word[:40]}”" for word in list(dict.fromkeys(unknown))[:3])
            foreign = len(unknown) > 1 and 2 * len(unknown) > len(stretch.tokens + stretch.aside)
            only = " read only English, and" * foreign
            return f"The rules{only} know no wish or nearby place called {quoted}."
        half = stretch.wishes or stretch.left_over()
        return stretch.doubt or ("Only part of it could be read." if half else _NO_WISH)


ECHO = "It repeats the clause before it."
_NO_WISH = "It names nothing that a plan can be made to keep."


def understood(stretch: Stretch) -> bool:
    conditional = stretch.joint is not None and stretch.joint.kind == "IF"
    return bool(stretch.wishes) and not (stretch.left_over() or stretch.doubt or conditional)


def _kind(token: Token) -> str:
    return token.kind if not token.read else "USED" if token.kind == "PLACE" else "READ"


def _set_aside(stretch: Stretch) -> None:
    """In "two nights in Porto in a treehouse", the last phrase is given back and the rest is read."""
    tokens = stretch.tokens
    unknown = [at for at, token in enumerate(tokens) if token.kind == "UNKNOWN"]
    opens = [at for at, token in enumerate(tokens) if token.text in words("prepositions")]
    if not unknown or not (before := [at for at in opens if 0 < at < unknown[0]]):
        return
    first = before[-1]
    infinitive = tokens[first].text == "to"
    last = next((at for at in opens if at > unknown[-1] and not infinitive), len(tokens))
    head, phrase = tokens[:first], tokens[first:last]
    kinds = {token.kind for token in head}
    # "Pisa to be shunned" and "Pisa in my opinion stinks" do not ask for Pisa.
    bare = kinds <= {"PLACE", "INTEREST", "FILLER", "TRAIT"} and tokens[first].text not in ("for", "with")
    negated = any(token.kind in (*NEGATIONS, "ASIDE") for token in phrase)
    if kinds - _LOOSE and not (bare or negated or (infinitive and phrase[1].text == "be")):
        stretch.tokens, stretch.aside = head + tokens[last:], phrase


def _set_lead_aside(stretch: Stretch) -> None:
    """In "the wedding means we must end in Bari", a whole English clause follows the unknown words."""
    tokens, over = stretch.tokens, stretch.left_over()
    if (
        stretch.wishes
        and not stretch.aside
        and [token.kind for token in over] in (["CLOCK"], ["MANNER"])
        and over[0] is tokens[-1]
    ):
        stretch.tokens, stretch.aside = tokens[:-1], over  # "we land in Nantes at ten"
        return
    if stretch.aside or not (0 < len(over) <= 2 and all(token.kind == "UNKNOWN" for token in over)):
        return
    cut = tokens.index(over[-1]) + 1
    lead, rest = tokens[:cut], tokens[cut:]
    explicit = stretch.wishes and all(wish.kind in _EXPLICIT for _, wish in stretch.wishes)
    english = sum(len(token.text.split()) for token in tokens) >= 4 * len(over)
    if explicit and english and not any(token.read for token in lead):
        stretch.tokens, stretch.aside = rest, lead
