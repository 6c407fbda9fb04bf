"""Which of the guide's places serve an interest."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from tripdemo.workflows.trip.wishes.terms import Named, terms, terms_in
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Stop
from tripdemo.world.atlas.guide import Place, known_places
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import landmarks

_LINKS = ("with", "in", "on", "at", "for", "to", "and", "or", "see", "go", "try")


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
    stems = (re.sub(r"(?<=\w{3})(?:ing|e?s|e)$", "", word) for word in rest if word not in _LINKS)
    patterns += [rf"{re.escape(stem)}\w{{0,4}}" for stem in stems]
    # Words that leave nothing to look for are served by no place.
    tags = {key for key, narrow in named if not narrow} or ({""} if not patterns else set())
    return tags, [re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE) for pattern in patterns]


def places_for(wish: Wish, around: Sequence[Stop | Place], km: float, month: int) -> list[Place]:
    """Those within so many km of any of these that are open in the month, nearest first."""
    serving = _serving(wish.name, wish.detail)
    here, there = (np.array([(p.lat, p.lon) for p in each]).reshape(-1, 2) for each in (serving, around))
    away = straight_km(here[:, :1], here[:, 1:], *there.T).min(axis=1, initial=np.inf)
    nearby = (serving[at] for at in np.argsort(away, kind="stable") if away[at] <= km)
    return [place for place in nearby if month in (place.open or (month,))]


@lru_cache(maxsize=128)
def _serving(name: str, detail: str) -> list[Place]:
    wish = Wish(kind="interest", name=name, detail=detail)
    marks = [mark.place for mark in landmarks() if detail and serves(wish, mark.tags, mark.do)]
    places = {place.identity: place for place in (*marks, *known_places())}.values()
    return [place for place in places if serves(wish, place.tags, f"{place.name}. {place.note}")]
