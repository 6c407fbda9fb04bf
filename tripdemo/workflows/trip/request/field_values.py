"""Reads the dates and counts that people type into a field. Each reader raises ValueError with a sentence."""

import contextlib
import re
import unicodedata
from datetime import date, datetime, timedelta

from dateutil import parser

KM_A_MILE = 1.609344
NUMBER_WORDS = {
    word: value
    for value, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen".split()  # noqa: SIM905
    )
}
_DAYS_AHEAD = {"today": 0, "tomorrow": 1, "next week": 7}


def tidy(text: str) -> str:
    """One line, with single spaces and without control characters or halves of a surrogate pair."""
    kept = (" " if unicodedata.category(c) in ("Cc", "Cs") or c in "\u200b\ufeff" else c for c in text)
    return " ".join("".join(kept).split())


def read_number(value: object, low: float, high: float) -> float:
    number = value
    if isinstance(value, str):
        text = tidy(value).lower()
        with contextlib.suppress(ValueError):
            number = NUMBER_WORDS[text] if text in NUMBER_WORDS else float(text.replace(",", "."))
    if isinstance(number, bool) or not isinstance(number, int | float) or not low <= number <= high:
        raise ValueError(f"Give a number from {low:g} to {high:g}.")
    return float(number)


def read_count(value: object, low: int, high: int) -> int:
    with contextlib.suppress(ValueError):
        if (number := read_number(value, low, high)).is_integer():
            return int(number)
    raise ValueError(f"Give a whole number from {low} to {high}.")


def read_date(value: object) -> date | None:
    """ISO, numeric or spelled out. A date without a year is the next one to come. Blank is None."""
    if value is None or (isinstance(value, str) and not tidy(value)):
        return None
    day = _date_in(tidy(value).lower()) if isinstance(value, str) and len(value) <= 60 else value
    if not isinstance(day, date):
        raise ValueError("That is not a date. Write it as 2027-06-12 or 12 June 2027.")
    if not 2000 <= day.year <= 2099:
        raise ValueError("The year must be from 2000 to 2099.")
    return day.date() if isinstance(day, datetime) else day


def _date_in(text: str) -> date | None:
    today = date.today()
    if text in _DAYS_AHEAD:
        return today + timedelta(_DAYS_AHEAD[text])
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(text.upper()).date()
    if found := re.fullmatch(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)", text):
        return _real(*map(int, found.groups()))
    if found := re.fullmatch(r"(\d\d?)[-/. ]+(\d\d?)[-/. ]+(\d{4}|\d\d)", text):
        first, second, year = int(found[1]), int(found[2]), int(found[3]) + 2000 * (len(found[3]) == 2)
        readings = sorted({day for day in (_real(year, second, first), _real(year, first, second)) if day})
        if len(readings) > 1:
            either = " or ".join(f"{spelled(day)} ({day})" for day in readings)
            raise ValueError(f"{text} is ambiguous: it could be {either}. Write it in one of those ways.")
        return readings[0] if readings else None
    return _spelled_date(text, today) if re.search(r"[a-z]{3}", text) else None


def _spelled_date(text: str, today: date) -> date | None:
    try:
        # The parser fills gaps from a default without saying so. Two defaults show which parts were typed.
        one = parser.parse(text, default=datetime(2000, 1, 1), ignoretz=True)
        other = parser.parse(text, default=datetime(2008, 3, 3), ignoretz=True)
    except (ValueError, ArithmeticError):
        return None
    if (one.month, one.day) != (other.month, other.day):
        raise ValueError("Give the day and the month, as in 12 June 2027.")
    if one.year == other.year:
        return one.date()
    coming = (_real(year, one.month, one.day) for year in range(today.year, today.year + 9))
    return next(day for day in coming if day and day >= today)


def _real(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def spelled(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
