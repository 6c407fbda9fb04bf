"""Which of the guide's places serve an interest."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from tripdemo.workflows.trip.request.terms import terms
from tripdemo.workflows.trip.request.wishes import Wish
from tripdemo.world import Stop
from tripdemo.world.atlas.guide import Place, known_places
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import landmarks


def serves(wish: Wish, tags: Sequence[str], words: str) -> bool:
    """A place with these tags serves "wildlife". Only one whose words name them serves "elephants"."""
    if pattern := terms("interest")[wish.name].narrow.get(wish.detail):
        return re.search(rf"\b(?:{pattern})\b", words, re.IGNORECASE) is not None
    return wish.name in tags


def places_for(wish: Wish, around: Sequence[Stop | Place], km: float, month: int) -> list[Place]:
    """Those within so many km of any of these that are open in the month, nearest first."""
    serving = _serving(wish.name, wish.detail)
    here, there = (np.array([(p.lat, p.lon) for p in each]).reshape(-1, 2) for each in (serving, around))
    away = straight_km(here[:, :1], here[:, 1:], *there.T).min(axis=1, initial=np.inf)
    nearby = (serving[at] for at in np.argsort(away, kind="stable") if away[at] <= km)
    return [place for place in nearby if month in (place.open or (month,))]


@cache
def _serving(name: str, detail: str) -> list[Place]:
    wish = Wish(kind="interest", name=name, detail=detail)
    marks = [mark.place for mark in landmarks() if detail and serves(wish, mark.tags, mark.do)]
    places = {place.identity: place for place in (*marks, *known_places())}.values()
    return [place for place in places if serves(wish, place.tags, f"{place.name}. {place.note}")]
