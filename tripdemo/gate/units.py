"""Units of measure and money, as people write them."""

import re
import tomllib
from decimal import Decimal
from functools import lru_cache
from importlib.resources import files
from typing import NamedTuple

MONEY = "money"


class Unit(NamedTuple):
    kind: str
    size: Decimal
    spelling: str


_TABLE = tomllib.loads((files(__package__) / "units.toml").read_text(encoding="utf-8"), parse_float=Decimal)
_UNITS = [Unit(kind, Decimal(size), text) for kind, units in _TABLE.items() for text, size in units.items()]
CENT = _UNITS[0]
SPELLING = "|".join(unit.spelling for unit in _UNITS).replace(" ", r"\ ")
_CURRENCY = "|".join(unit.spelling for unit in _UNITS[1:] if unit.kind == MONEY)
_SUM = re.compile(
    rf"(?<!\w)(?P<says>in )?(?:(?P<cents>(?:(?:{_CURRENCY}) )?(?:{CENT.spelling}))|{_CURRENCY})(?!\w)"
)


def scales_in(text: str) -> set[int]:
    """{100} if a description counts money in cents, {1} if in whole units, and both if that is in doubt."""
    named = list(_SUM.finditer(text.lower()))
    return {100 if each["cents"] else 1 for each in [each for each in named if each["says"]] or named}


def unit_of(text: str) -> Unit | None:
    return next((unit for unit in _UNITS if re.fullmatch(unit.spelling, text, re.IGNORECASE)), None)


@lru_cache(maxsize=256)
def units_in(text: str) -> frozenset[Unit]:
    """Those that a text names anywhere. "Euro cents" names two."""
    letters = r"[^\W\d_]"
    pattern = rf"(?<!{letters})(?<!['.])(?:{{}})(?!{letters})"
    return frozenset(unit for unit in _UNITS if re.search(pattern.format(unit.spelling), text.lower()))
