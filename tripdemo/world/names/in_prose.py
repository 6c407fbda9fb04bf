"""Spots the names of well-known places in a sentence, so that a model's words can be held to the route."""

import re

import numpy as np

from tripdemo.world.atlas.areas import catalogue
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.files import once
from tripdemo.world.names.lookup import not_places

_WORD = re.compile(r"[^\W\d_]+(?:['’](?!s\b)[^\W\d_]+)?")
_SENTENCE_OPENS = re.compile(r"(?:^|[.!?:\n])\W*$")
_LONGEST_NAME = 6
# Towns that a sentence may begin with by accident.
_EVERYDAY = re.compile("nice|split|reading|bath|mobile|orange|buffalo|cork|turkey|wells|page|spa|bright|male")


@once
def _prominent() -> dict[str, str]:
    towns = gazetteer()
    large = np.flatnonzero((towns.population >= 100_000) & (towns.spellings >= 15)).tolist()
    areas = [area.name for area in catalogue().by_key.values() if area.weight >= 70]
    names = {fold(name): name for name in [*(towns.name[town] for town in large), *areas]}
    return {key: name for key, name in names.items() if key not in not_places()}


def places_named(text: str) -> set[str]:
    """The well-known towns, sights, regions and countries that a piece of prose names."""
    found, tokens, taken = set(), list(_WORD.finditer(text)), 0
    for at, first in enumerate(tokens):
        if first.start() < taken or not first[0][0].isupper():
            continue
        for last in reversed(tokens[at : at + _LONGEST_NAME]):
            phrase = text[first.start() : last.end()]
            key = fold(phrase)
            if key in _prominent() and last[0].lower() != "and":
                before = text[max(0, first.start() - 8) : first.start()]
                if not (_EVERYDAY.fullmatch(key) and _SENTENCE_OPENS.search(before)):
                    found.add(_prominent()[key])
                taken = last.end()
                break
    return found
