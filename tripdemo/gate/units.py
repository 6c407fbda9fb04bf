"""Units of measure and money, as people write them."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

MONEY = "money"


class Unit(NamedTuple):
    """`size` is in the first unit of its kind, and 0 where no factor converts it."""

    kind: str
    size: Decimal
    spelling: str


_TABLE = {
    MONEY: {
        r"(?:euro ?)?c[eéê]nt(?:s|imes?|imos?|esim[oi]|avos?)?|cts?|¢|pence|minor units?": "0.01",
        r"€|eur(?:os?)?|евро|ευρώ": "1",
        r"\$|usd|(?:us )?d[oó]ll?ar(?:s|es|i)?|bucks?": "1",
        r"£|gbp|quid|(?:british )?pounds?(?: sterling)?": "1",
        r"¥|jpy|(?:japanese )?yen": "1",
        r"chf|(?:swiss )?francs?|franken": "1",
        r"cad|canadian dollars?": "1",
        r"aud|australian dollars?": "1",
        r"₹|inr|rupees?": "1",
        r"[sd][ek]k|nok|kr|kron(?:a|e|er|or|en)": "1",
        r"pln|z[lł](?:ot\w+)?": "1",
        r"cny|yuan": "1",
        r"mxn|pesos?": "1",
        r"czk|korun\w*": "1",
        r"huf|forint\w*": "1",
        r"btc|bitcoins?": "1",
    },
    "share": {r"%|per ?cent(?:ages?)?|pct": "1"},
    "length": {
        r"m|met(?:er|re)s?": "1",
        r"km|kilomet(?:er|re)s?": "1000",
        r"cm|centimet(?:er|re)s?": "0.01",
        r"mm|millimet(?:er|re)s?": "0.001",
        r"miles?": "1609.344",
        r"ft|feet|foot": "0.3048",
        r"inch(?:es)?": "0.0254",
    },
    "mass": {
        r"g|grams?": "1",
        r"kgs?|kilo(?:gram)?s?": "1000",
        r"mg|milligrams?": "0.001",
        "lbs?": "453.59237",
    },
    "volume": {r"lit(?:er|re)s?": "1", r"ml|millilit(?:er|re)s?": "0.001", r"gallons?": "0"},
    "time": {
        r"sec(?:ond)?s|sec": "1",
        r"ms|milliseconds?": "0.001",
        r"mins|minutes?": "60",
        r"hrs?|hours?": "3600",
        r"days?": "86400",
        r"weeks?": "604800",
        r"months?": "2629800",
        r"years?": "31557600",
    },
    "data": {r"bytes?": "1", r"kb|kilobytes?": "1e3", r"mb|megabytes?": "1e6", r"gb|gigabytes?": "1e9"},
    "heat": {r"°c|(?:degrees? )?celsius": "0", r"°f|(?:degrees? )?fahrenheit": "0", r"kelvins?": "0"},
}
_UNITS = [Unit(kind, Decimal(size), text) for kind, units in _TABLE.items() for text, size in units.items()]
CENT = _UNITS[0]
SPELLING = "|".join(unit.spelling for unit in _UNITS).replace(" ", r"\ ")


def unit_of(text: str) -> Unit | None:
    return next((unit for unit in _UNITS if re.fullmatch(unit.spelling, text, re.IGNORECASE)), None)


@lru_cache(maxsize=256)
def units_in(text: str) -> frozenset[Unit]:
    """Those that a text names anywhere. "Euro cents" names two."""
    letters = r"[^\W\d_]"
    pattern = rf"(?<!{letters})(?<!['.])(?:{{}})(?!{letters})"
    return frozenset(unit for unit in _UNITS if re.search(pattern.format(unit.spelling), text.lower()))
