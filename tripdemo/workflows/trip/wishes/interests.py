"""Which of the guide's places serve an interest."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from tripdemo.workflows.trip.wishes.terms import Named, terms, terms_in
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Stop, Thing
from tripdemo.world.atlas.guide import Place, known_places
from tripdemo.world.atlas.landmarks import landmarks
from tripdemo.world.atlas.sights import suited
from tripdemo.world.atlas.things import doable, wordings
from tripdemo.world.files import once
from tripdemo.world.names.near_trip import km_between

# Words that join a phrase, or only say that it is something to do.
_LINKS = (
    "with", "in", "on", "at", "for", "to", "and", "or", "see", "go", "try",
    "ride", "rides", "trip", "trips", "tour", "tours", "watching", "spotting", "live",
)  # fmt: skip
_ENDINGS = r"(?:e?s|e|y|i?an|n|al|\w?(?:ed|ing|ers?))?"  # "wild" is not "wildlife"


def serves(wish: Wish, tags: Sequence[str], words: str) -> bool:
    """A place with these tags serves "wildlife". Only one whose words name them serves "elephants".

    The traveller's own phrase, such as "swimming with whale sharks", is served only if every part of it is.
    """
    needed, patterns = _needs(wish.name, wish.detail)
    return needed <= set(tags) and all(pattern.search(words) for pattern in patterns)


@lru_cache(maxsize=512)
def _needs(name: str, detail: str) -> tuple[set[str], list[re.Pattern[str]]]:
    """The tags that a place must have, and what its words must say."""
    interests = terms("interest")
    listed = name in interests and detail in ("", *interests[name].narrow)
    named, rest = ([Named(name, detail)], []) if listed else terms_in(detail, "interest")
    patterns = [interests[key].narrow[narrow] for key, narrow in named if narrow]
    stems = (re.sub(r"(?<=\w{3})(?:ing|e?s|e|(?<=a)n)$", "", word) for word in rest if word not in _LINKS)
    patterns += [rf"{re.escape(stem)}{_ENDINGS}" for stem in stems]
    # Words that leave nothing to look for are served by no place.
    tags = {key for key, narrow in named if not narrow} or ({""} if not patterns else set())
    return tags, [re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for pattern in patterns]


def offers(wish: Wish, place: Stop | Place, things: Iterable[Thing]) -> bool:
    """Whether a place is known for an interest, or one of these things to do there serves it."""
    return serves(wish, place.tags, place.name) or any(is_for(wish, thing, place) for thing in things)


def is_for(wish: Wish, thing: Thing, place: Stop | Place) -> bool:
    """A beach with surfing may owe its beach to the place, and its surfing to the thing."""
    return serves(wish, (*thing.kinds, *place.tags) if wish.detail else thing.kinds, thing.text)


def places_for(wish: Wish, around: Sequence[Stop | Place], km: float, month: int | None) -> list[Place]:
    """Those within so many km of any of these that offer it in the month, nearest first.

    No border is crossed for an interest.
    """
    countries = {place.country for place in around}
    serving = [place for place in _serving(wish.name, wish.detail) if place.country in countries]
    away = km_between(serving, around)
    nearby = (serving[at] for at in np.argsort(away, kind="stable") if away[at] <= km)
    in_season = (suited(p, month, "any") for p in nearby if p.is_open(month))
    return [place for place in in_season if offers(wish, place, doable(place, month))]


@lru_cache(maxsize=128)
def _serving(name: str, detail: str) -> list[Place]:
    """Nearly every town has something to eat, so a broad interest goes by what a place is known for."""
    wish = Wish(kind="interest", name=name, detail=detail)
    if not detail:
        return [place for place in _places() if name in place.tags]
    return [
        place
        for place in _places()
        if any(
            serves(wish, (*kinds, *place.tags), text) for kinds, text in [((), place.name), *wordings(place)]
        )
    ]


@once
def _places() -> list[Place]:
    marks = [mark.place for mark in landmarks() if mark.do]
    return list({place.identity: place for place in (*marks, *reversed(known_places()))}.values())
