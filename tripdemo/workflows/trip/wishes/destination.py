"""Reads the destination field: the place, any wishes typed with it, and which of its namesakes is meant."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tripdemo import world
from tripdemo.errors import UnknownDestination
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes import trained
from tripdemo.workflows.trip.wishes.english import by_rules, read_english
from tripdemo.workflows.trip.wishes.given import given_wishes
from tripdemo.workflows.trip.wishes.vocabulary import AT_A_PLACE, Wishes
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.names.near_trip import remoteness

_BREAK = re.compile(r" ?[,;:(.] ?| [-–—] | ")
_UNFINISHED = re.compile(r"\b(?:and|but|to|in|from|with|via|for|of|the|an?|by|our|my|no|not)$|, ?\d+$", re.I)
_GOES_ON = re.compile(r"(?:to|and|via) [A-Z]|[A-Z]\w* (?:to|and) ")
_MOST_CUTS, _MOST_HINTS = 12, 12
# A namesake is taken if a wished place lies this near, and this many times nearer than to the usual one.
_HINT_KM, _NEARER = 600, 3


class Split(NamedTuple):
    near: world.Destination
    wishes: str
    """What else the field holds."""


def destination_of(request: TripRequest, wishes: Wishes | None = None) -> world.Destination:
    """Where the trip goes, leaving out any wishes typed after the place. Raises UnknownDestination."""
    if wishes and wishes.destination:
        return world.resolve(wishes.destination)
    return split_destination(request).near


def split_destination(request: TripRequest) -> Split:
    """Raises UnknownDestination. Its suggestions, like a destination's alternatives, keep the other words."""
    return _split(request, trained.is_ready())


@lru_cache(maxsize=128)
def _split(request: TripRequest, _with_the_trained_reader: bool) -> Split:
    text, rest = request.destination, ""
    try:
        near = world.resolve(text)
    except UnknownDestination as unknown:
        if (found := _place_then_wishes(request)) is None:
            return _wishes_alone(request, unknown)
        near, rest = found
    near = _namesake(near, request, rest)
    others = tuple(_joined(name, rest) for name in near.alternatives)
    return Split(near.model_copy(update={"alternatives": others}), rest)


def _joined(name: str, rest: str) -> str:
    return f"{name}{' ' if re.match(r'(?:in|with|but) ', rest) else '; '}{rest}" if rest else name


def _cuts(text: str) -> Iterator[tuple[str, str]]:
    for cut in list(_BREAK.finditer(text))[:_MOST_CUTS]:
        name, rest = text[: cut.start()], text[cut.end() :].removesuffix(")")
        if not (_UNFINISHED.search(name) or _GOES_ON.match(rest)):
            yield name, rest


def _opens_with_a_wish(rest: str, request: TripRequest, near: world.Destination | None) -> bool:
    """A bare name after the place is a part of it, or a mistake in it, as in "Paris, Germany"."""
    opening = re.split(r"[,;]| in | with ", rest)[0].split()
    if any(world.is_place(" ".join(opening[:count])) for count in (1, 2, 3)) and rest[:1].isupper():
        return False
    wishes = [wish for clause in read_english(rest, request, near).clauses for wish in clause.wishes]
    return bool(wishes) and not (
        wishes[0].kind == "place" and rest.lower().startswith(wishes[0].name.lower())
    )


def _place_then_wishes(request: TripRequest) -> Split | None:
    """As in "Iceland in a camper". The longest name that leaves a wish wins."""
    if None not in by_rules(request.destination, None) and not request.destination.split()[0].istitle():
        return None
    for name, rest in reversed(list(_cuts(request.destination))):
        with suppress(UnknownDestination):
            near = world.resolve(name)
            # "Start in Munich" does not name the town of Start.
            is_a_verb = re.match(r"(?:in|at|from|into) [A-Z]", rest) and " " not in name
            if not is_a_verb and _opens_with_a_wish(rest, request, near):
                return Split(near, rest)
    return None


def _wishes_alone(request: TripRequest, unknown: UnknownDestination) -> Split:
    """As in "fly into Naples, home from Bari", where the places that are wished for are the destination."""
    clauses = read_english(request.destination, request, None).clauses
    wishes = [wish for clause in clauses for wish in clause.wishes if wish.wanted]
    names = {kind: [wish.name for wish in wishes if wish.kind == kind] for kind in AT_A_PLACE}
    only_names = all(wish.kind == "place" for wish in wishes)
    if not (only_names or any(clause.unsure or clause.unread for clause in clauses)):
        ends = list(dict.fromkeys(names["start"][-1:] + names["finish"][-1:]))
        sights = list(dict.fromkeys(names["drive"][:1] or names["place"] + names["stay"]))
        text = " to ".join(ends) if len(ends) == 2 and not names["drive"] else " and ".join(sights or ends)
        with suppress(UnknownDestination):
            return Split(world.resolve(text), request.destination)
    raise _with_the_other_words(request, unknown)


def _with_the_other_words(request: TripRequest, unknown: UnknownDestination) -> UnknownDestination:
    """For "Gorgia in a camper", "Georgia in a camper" is suggested, and not just "Georgia"."""
    for name, rest in _cuts(request.destination):
        if None not in by_rules(rest, None) and _opens_with_a_wish(rest, request, None):
            try:
                world.resolve(name)
            except UnknownDestination as error:
                error.details["suggestions"] = [_joined(each, rest) for each in error.details["suggestions"]]
                return error
    return unknown


def _namesake(near: world.Destination, request: TripRequest, rest: str) -> world.Destination:
    """San Jose is in Costa Rica, unless the wishes are for Reno and California."""
    if not near.alternatives:
        return near
    text = "; ".join(filter(None, [rest, request.preferences]))
    wishes = [wish for clause in read_english(text, request, None).clauses for wish in clause.wishes]
    names = [
        w.name
        for w in (*given_wishes(request, None), *wishes)
        if w.kind in AT_A_PLACE and w.wanted and w.name
    ]
    spots = (world.find_place(name) for name in list(dict.fromkeys(names))[:_MOST_HINTS])
    # A hint that repeats the name in doubt would be read in the same doubtful way.
    hints = [spot.key for spot in spots if spot and spot.key not in near.keys and ":" in spot.key]
    if not hints:
        return near
    for other in map(world.resolve, near.alternatives):
        usual, rival = (
            _away([k for k in a.keys if k not in b.keys], hints) for a, b in ((near, other), (other, near))
        )
        if rival <= _HINT_KM and usual > _NEARER * max(rival, _HINT_KM / 2):
            others = (near.reading, *(name for name in near.alternatives if name != other.reading))
            return other.model_copy(update={"alternatives": others})
    return near


def _away(keys: Sequence[str], hints: Sequence[str]) -> float:
    """The km from these areas to the nearest hint. It is 0 where one lies in the other."""
    areas, others = [area_for(key) for key in keys], [area_for(key) for key in hints]
    apart = (min(remoteness(a, [b]), remoteness(b, [a])) for a in areas for b in others)
    return min(apart, default=np.inf)
