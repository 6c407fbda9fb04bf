"""Turns the trained reader's odds for each word into marks, each with the odds that it is right."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.models.local.tagger import Tagger, Word
from tripdemo.workflows.trip.wishes.marks import Mark, sentences_of

_NOTICED, _FOREIGN, _SURE_OF_A_LOOP, _CLEAR = 0.4, 0.4, 0.7, 0.9
_OTHER_SCRIPT = re.compile(r"[^\W\d_\0-\u024f\u1e00-\u1eff]{3}")  # three letters that are not Latin
_EDGE = re.compile(r"[ .,;:!?()–—'\"-]*|and|but|or|so|[Aa]irport")
_LINK = re.compile(r"(?: (?:with|in|on|at|by|of|the|an?))+ ")
# These change a whole trip, so one that the model passes over is asked about.
_WEIGHTY = {
    "car": re.compile(r"\b(?:RV|(?i:motor ?home|camper(?: ?van)?))\b"),
    "stepfree": re.compile(r"(?i)\bwheelchair\b"),
}
_LISTED = ("like", "dislike", "car", "nocar", "cargo")  # some people list these without commas
_OF_A_PLACE = {"sleep": 0.5, "base": 0.5, "nosleep": 0.8}
_TOO_LONG = ("split", "lighter")  # the plan can tell whether its driving or its stops make a day so
_MORE, _LESS = ("", "sleep", "base", "more"), ("nosleep", "fewer")


class Guess(NamedTuple):
    """A mark, before the bar for "sure" is applied to its odds."""

    mark: Mark
    odds: float


def guesses_of(model: Tagger, text: str, known: Sequence[str], *, of_a_plan: bool) -> tuple[Guess, ...]:
    """The first reading finds the places. The second has them masked, so that a name cannot sway its role."""
    (words, parts), kinds = model.tag(text), model.labels["mark"]
    if places := _names(text, words, known):
        words, parts = model.tag(text, places)
    masked = [word for word in words if (word.start, word.end) in places]
    found = list(_places(text, masked, model.labels))
    found = [_listed_first(text, *pair) for pair in itertools.zip_longest(found, found[1:])]
    if of_a_plan:
        found = [
            _with_its_change(guess, word, model.labels) for guess, word in zip(found, masked, strict=True)
        ]
    found = [guess._replace(odds=0) if _has_a_rival(text, guess, found) else guess for guess in found]
    own = max((float(part["own"][1]) for part in parts), default=0)
    found += _wishes(text, words, places, kinds, own)
    for kind, pattern in _WEIGHTY.items():
        for word in pattern.finditer(text):
            if not any(mark.start <= word.start() < mark.end for mark, _ in found):
                found.append(Guess(Mark(*word.span(), word[0], kind=kind), 0))
    return tuple(sorted([*found, *_foreign(text, words, kinds)]))


def _names(text: str, words: Sequence[Word], known: Sequence[str]) -> list[tuple[int, int]]:
    """Where the places are. A known name takes the place of any parts of it that the model found."""
    named = _runs(text, words, lambda word: 1 - word.odds["role"][0] > _NOTICED)
    places = [(run[0].start, run[-1].end) for run in named]
    for name in known:
        for start, end in (found.span() for found in re.finditer(rf"\b{re.escape(name)}\b", text)):
            over = [place for place in places if place[0] < end and start < place[1]]
            if all(start <= first and last <= end for first, last in over):
                places = [*(place for place in places if place not in over), (start, end)]
    return places


def _wishes(
    text: str, words: Sequence[Word], places: Sequence[tuple[int, int]], kinds: Sequence[str], own: float
) -> list[Guess]:
    """`own` is the odds, for the whole text, that they bring a vehicle."""

    def is_wish(word: Word) -> bool:
        return (word.start, word.end) not in places and bool(1 - word.odds["mark"][0] > _NOTICED)

    found = []
    for run in _whole(text, _runs(text, words, is_wish), kinds):
        kind, odds = _likeliest(run, kinds)
        if kind not in (*_OF_A_PLACE, "foreign"):
            found.append(Guess(_mark(text, run, "", kind), (odds + own) / 2 if kind == "own" else odds))
    if own > 0.5 and not any(mark.kind == "own" for mark, _ in found):
        likeliest = max(words, key=lambda word: word.odds["mark"][kinds.index("own")])
        found.append(Guess(_mark(text, [likeliest], "", "own"), own / 2))
    return found


def _foreign(text: str, words: Sequence[Word], kinds: Sequence[str]) -> Iterator[Guess]:
    for start, end in sentences_of(text):
        odds = [word.odds["mark"][kinds.index("foreign")] for word in words if start <= word.start < end]
        if _OTHER_SCRIPT.search(text, start, end) or (odds and np.mean(odds) > _FOREIGN):
            yield Guess(Mark(start, end, text[start:end], kind="foreign"), 1)


def _places(text: str, places: Sequence[Word], labels: dict[str, list[str]]) -> Iterator[Guess]:
    """Doubt between "start" and "both" is no doubt about the start, and a finish elsewhere settles it."""
    shares = (word.odds["role"][1:] / word.odds["role"][1:].sum() for word in places)
    odds = [dict(zip(labels["role"][1:], map(float, each), strict=True)) for each in shares]
    for word, own in zip(places, odds, strict=True):
        ends_elsewhere = any(other["finish"] > 0.5 for other in odds if other is not own)
        start = own["start"] + own["both"]
        loop = own["both"] > _SURE_OF_A_LOOP * start and not ends_elsewhere
        merged = own | {"start": 0, "both": 0, "both" if loop else "start": start}
        role = max(merged, key=merged.__getitem__)
        beds = (
            kind for kind, bar in _OF_A_PLACE.items() if word.odds["mark"][labels["mark"].index(kind)] > bar
        )
        unwanted = own["skip"] + own["aside"]
        side = unwanted if role in ("skip", "aside") else 1 - unwanted
        # To take a refusal for a wish is the worst mistake, so that is what the high bar is held against.
        yield Guess(
            _mark(text, [word], role, next(beds, "")), side if merged[role] > _CLEAR else merged[role]
        )


def _listed_first(text: str, guess: Guess, following: Guess | None) -> Guess:
    """The model takes the first of a bare list of sights for the start, though no word says so."""
    mark = guess.mark
    if mark.role != "start" or not following or following.mark.role != "visit":
        return guess
    opens_a_sentence = re.search(r"[.!?] $", text[: mark.start])
    listed = re.fullmatch(r",(?: \w+){0,2} ", text[mark.end : following.mark.start])
    return guess._replace(mark=mark._replace(role="visit")) if opens_a_sentence and listed else guess


def _with_its_change(guess: Guess, word: Word, labels: dict[str, list[str]]) -> Guess:
    """What is to become of a place's nights. It is as sure as the model is that the opposite is not meant."""
    odds = {kind: float(word.odds["mark"][labels["mark"].index(kind)]) for kind in (*_MORE, *_LESS, "swap")}
    roles = dict(zip(labels["role"], word.odds["role"] / word.odds["role"][1:].sum(), strict=True))
    less = float(roles["skip"] + roles["visit"] * sum(odds[kind] for kind in _LESS))
    if guess.mark.role in ("aside", "maybe"):
        return guess
    kind = "" if guess.mark.role == "skip" else max(odds, key=odds.__getitem__)
    is_less = guess.mark.role == "skip" or kind in _LESS
    return Guess(guess.mark._replace(kind=kind), less if is_less else min(guess.odds, 1 - less))


def _has_a_rival(text: str, guess: Guess, others: Sequence[Guess]) -> bool:
    """A trip has one start and one finish. Only a later line, after a semicolon, may name another."""
    return any(
        (odds, -mark.start) > (guess.odds, -guess.mark.start)
        and not set(mark.ends).isdisjoint(guess.mark.ends)
        and mark.words.lower() != guess.mark.words.lower()
        and ";" not in text[slice(*sorted((mark.start, guess.mark.start)))]
        for mark, odds in others
    )


def _runs(text: str, words: Sequence[Word], inside: Callable[[Word], bool]) -> Iterator[list[Word]]:
    """The words of each span, without the punctuation or the joints at its ends."""
    runs: list[list[Word]] = [[]]
    for word in words:
        if not inside(word) or word.odds["begins"][1] > 0.5 or text[word.start] == ";":
            runs.append([])
        if inside(word):
            runs[-1].append(word)
    for run in runs:
        worded = [at for at, word in enumerate(run) if not _EDGE.fullmatch(text, word.start, word.end)]
        if worded:
            yield run[worded[0] : worded[-1] + 1]


def _whole(text: str, runs: Iterable[list[Word]], kinds: Sequence[str]) -> list[list[Word]]:
    """Joins the parts of one wish, so that "swimming" is not ticked for "swimming with whale sharks"."""
    found: list[list[Word]] = []
    for run in runs:
        kind = _likeliest(run, kinds)[0]
        if found and _likeliest(found[-1], kinds)[0] == kind:
            last = found[-1][-1]
            gap = text[last.end : run[0].start]
            tail = f" {text[last.start : last.end]}{gap}"
            if _LINK.fullmatch(gap) or _LINK.fullmatch(tail) or (gap == " " and kind not in _LISTED):
                run = found.pop() + run
        found.append(run)
    return found


def _likeliest(run: Sequence[Word], labels: Sequence[str]) -> tuple[str, float]:
    """A span's edges are often in doubt when its label is not, so its clearest word says if it is there."""
    odds = np.array([word.odds["mark"][1:] for word in run])
    shares = odds.sum(axis=0) / odds.sum()
    kind = labels[1 + int(shares.argmax())]
    share = sum(shares[labels.index(each) - 1] for each in (_TOO_LONG if kind in _TOO_LONG else [kind]))
    return kind, float(share * odds.sum(axis=1).max())


def _mark(text: str, run: Sequence[Word], role: str, kind: str) -> Mark:
    return Mark(run[0].start, run[-1].end, text[run[0].start : run[-1].end], role, kind)
