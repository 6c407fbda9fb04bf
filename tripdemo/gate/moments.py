"""Dates and times of day, however they are spelt."""

import re
from contextlib import suppress
from datetime import date, datetime, time
from itertools import product

from dateutil import parser

_DAY = r"\d\d?(?:st|nd|rd|th)?"
_MONTH = r"[a-z]{3,9}\.?"
_DATE = re.compile(
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|{_DAY} (?:of )?{_MONTH},? \d{{4}}"
    rf"|{_MONTH} ?{_DAY}, ?\d{{4}}|{_MONTH} {_DAY} \d{{4}}"
)
_TIME = re.compile(r"(?<![\d:.])(?:\d\d?(?::\d\d)? ?[ap]\.?m\b\.?|\d\d?:\d\d(?::\d\d)?)")

Moments = set[date | time]


def moments_in(text: str) -> Moments:
    """A date counts if it has a year, and if its day cannot be taken for its month."""
    found: Moments = set()
    for pattern, part in ((_DATE, datetime.date), (_TIME, datetime.time)):
        for written in pattern.findall(text.lower()):
            with suppress(ValueError, OverflowError):
                orders = (False,) if written[:4].isdecimal() else (False, True)
                defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
                read = {
                    part(parser.parse(written, default=d, dayfirst=o)) for d, o in product(defaults, orders)
                }
                found |= read if len(read) == 1 else set()
    return found


def moment_of(value: str) -> Moments:
    """The date and the time that a value is, and nothing if it holds anything else, such as a time zone."""
    rest = _TIME.sub("", _DATE.sub("", value.lower()))
    found = moments_in(value)
    is_whole = len(found) == len(_DATE.findall(value.lower()) + _TIME.findall(value.lower()))
    return found if is_whole and rest.strip(" ,") in ("", "t", "at") else set()
