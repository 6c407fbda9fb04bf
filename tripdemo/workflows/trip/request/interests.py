"""Which of the guide's places serve an interest."""

import re
from collections.abc import Sequence

import numpy as np

from tripdemo.workflows.trip.request.terms import terms
from tripdemo.workflows.trip.request.wishes import Wish
from tripdemo.world import Stop
from tripdemo.world.atlas.guide import Place, known_places
from tripdemo.world.atlas.land import straight_km


def serves(wish: Wish, tags: Sequence[str], words: str) -> bool:
    """A place with these tags serves "wildlife". Only one whose words name them serves "elephants"."""
    if pattern := terms("interest")[wish.name].narrow.get(wish.detail):
        return re.search(rf"\b(?:{pattern})\b", words, re.IGNORECASE) is not None
    return wish.name in tags


def places_for(wish: Wish, around: Sequence[Stop | Place], km: float) -> list[Place]:
    """Those within so many km of any of these, nearest first."""
    known = known_places()
    here, there = (np.array([(p.lat, p.lon) for p in each]).reshape(-1, 2) for each in (known, around))
    close = np.flatnonzero((abs(here[:, :1] - there[:, 0]) < km / 110).any(axis=1))
    away = straight_km(here[close, :1], here[close, 1:], *there.T).min(axis=1, initial=np.inf)
    nearby = (known[close[at]] for at in np.argsort(away) if away[at] <= km)
    return [place for place in nearby if serves(wish, place.tags, f"{place.name}. {place.note}")]
