"""Reads a number together with its unit: hours, distances, nights, people, money, times of day and dates."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tripdemo.workflows.trip.request.field_values import KM_A_MILE, NUMBER_WORDS
from tripdemo.workflows.trip.request.money import CURRENCY, currency_named, read_money

_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_WORDS = NUMBER_WORDS | {"fifteen": 15, "sixteen": 16, "eighteen": 18} | _TENS
_VAGUE = {
    "a couple of": 2,
    "a couple": 2,
    "couple of": 2,
    "a few": 3,
    "a single": 1,
    "another": 1,
    "an": 1,
    "a": 1,
}
_SPELT = rf"(?:(?:{'|'.join(_TENS)})[ -])?(?:{'|'.join(sorted(_WORDS, key=len, reverse=True))})"
_EXACT = (
    rf"(?:\d{{1,3}}(?:,\d{{3}})+|\d{{1,7}}(?:[.,]\d{{1,2}}(?!\d))?½?"
    rf"|(?:{_SPELT}|a) (?:hundred|thousand)(?: (?:and )?{_SPELT})?|{_SPELT})"
)
_N = rf"(?:between (?={_EXACT} and))?(?P<n>{_EXACT}|{'|'.join(_VAGUE)})"
_RANGE = rf"{_N}(?:(?: ?[-–/] ?| to | or |(?<=\d) and (?=\d+ ?(?:h|k|mi)))(?P<upper>{_EXACT}))?(?P<plus>\+)?"
_HALF = r" and a half"
_MORE = r"(?: (?P<more>more|extra|additional|further)| (?P<less>fewer|less))?"
_AFTER = r"(?: (?P<longer>more|longer|extra)(?! than)| (?P<shorter>less|fewer|shorter)(?! than))?"
_DIGITS = r"\d(?:[\d.,']|(?<=\d) (?=\d{3}\b))*(?<![.,'])(?: ?(?:k|grand|thousand|lakhs?|million)\b)?"
_MONTHS = {
    name.lower(): n for names in (calendar.month_name, calendar.month_abbr) for n, name in enumerate(names)
}
_MONTH = "|".join([*filter(None, _MONTHS), "sept"])
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIMES_OF_DAY = {
    "early": 8,
    "morning": 10,
    "noon": 12,
    "midday": 12,
    "lunchtime": 13,
    "afternoon": 15,
    "evening": 19,
}

_SHAPES = {
    "TIME": rf"(?:(?P<just>half an hour)|{_RANGE}(?P<half>{_HALF})?"
    r"[ -]?(?P<unit>h(?:ours?|rs?)?|min(?:ute)?s?)"
    rf"(?:(?P<and_half>{_HALF})| ?(?P<minutes>[0-5]\d)(?: ?min\w*|m)?)?)",
    "DISTANCE": rf"{_RANGE}[ -]?(?P<unit>kms?|k's|kilomet(?:re|er)s?|miles?|mi)",
    "NIGHTS": rf"(?:{_RANGE}{_MORE}(?: full| whole)?"
    rf"(?:[ -]?(?:nights?|nites?|nts?|overnights?)|(?<=\d)n){_AFTER}"
    r"|(?:(?P<more_time>more)|(?P<less_time>less)) time(?= in| at)"
    r"|(?:an )?overnight(?:ing)?|the night|(?:a|the) (?P<weekend>(?:long )?weekend))",
    "DAYS": rf"{_RANGE}{_MORE}(?: full| whole)?[ -]?(?P<unit>days?|weeks?|fortnight){_AFTER}",
    "SHIFT": rf"{_N} (?P<unit>days?|weeks?|fortnight) (?:(?P<longer>later)|(?P<shorter>earlier|sooner))",
    "AGE": rf"{_RANGE}[ -]?(?:(?:years?|yrs?|(?P<months>months?))[ -]olds?|y/?o)",
    "PEOPLE": rf"(?:{_N}{_MORE} (?P<unit>adults?|grown-?ups|people|persons?|pax|travell?ers?|passengers?"
    rf"|of us|friends?){_AFTER}|(?:(?:family|party|group) of"
    r"|we are(?: now)?|we're(?: now)?|there (?:are|will be))"
    rf" (?P<all>{_EXACT})(?: people| of us)?(?: now)?)",
    "MONEY": rf"(?:(?:{CURRENCY}) ?{_DIGITS}(?: ?(?:{CURRENCY}))?|{_DIGITS} ?(?:{CURRENCY}))",
    "MONEY_RANGE": rf"(?:between )?(?P<sign>(?:{CURRENCY}) ?)?{_DIGITS}(?: ?[-–] ?| to | and )(?:{CURRENCY})?"
    rf"(?P<upper>{_DIGITS}(?: ?(?:{CURRENCY}))?)",
    "CURRENCY": rf"in (?P<unit>{CURRENCY})",
    "CLOCK": r"(?:(?P<hour>\d\d?)(?:[:.]\d\d)? ?(?P<noon>[ap])\.?m|(?P<full>[012]?\d):[0-5]\d"
    rf"|(?:early (?=morning))?(?P<part>{'|'.join(_TIMES_OF_DAY)}))",
    "DATE": rf"(?:\d{{4}}-\d\d-\d\d|(?:{_DAY}(?: of)? (?:{_MONTH})|(?:{_MONTH}) {_DAY})(?:,? 20\d\d)?)",
    "MONTH": rf"(?P<month>{_MONTH})(?: (?P<year>20\d\d))?",
    "NUMBER": rf"(?:(?P<n>{_EXACT}|a couple of|a few)(?P<thousands>k)?{_MORE}|(?P<another>another))",
}
_PATTERNS = {kind: re.compile(rf"{shape}(?:(?<!\w)|(?!\w))") for kind, shape in _SHAPES.items()}


@dataclass
class Amount:
    """`kind` is a key of _SHAPES, and `key` the unit or the currency."""

    kind: str
    start: int
    end: int
    text: str
    key: str = ""
    detail: str = ""
    value: int = 0


def _number(text: str) -> float:
    if text in _VAGUE:
        return _VAGUE[text]
    if text[0].isdigit():
        return float(re.sub(r",(?=\d{3})", "", text).replace(",", ".").rstrip("½")) + 0.5 * text.endswith("½")
    total = 0
    for word in re.split("[ -]", text):
        times = {"hundred": 100, "thousand": 1000}.get(word)
        total = max(total, 1) * times if times else total + _WORDS.get(word, 0)
    return total


def _amount(kind: str, found: re.Match[str]) -> Amount:
    """`detail` is "more" or "less" for a change, and "at least" for the low end of a range of nights."""
    part = {name: text for name, text in found.groupdict().items() if text}
    amount, unit = Amount(kind, found.start(), found.end(), found[0]), part.get("unit", "")
    if kind in ("MONEY", "MONEY_RANGE"):
        money = read_money(part.get("sign", "") + part.get("upper", found[0]))
        if money is None or not re.search(rf"(?<![a-z])(?:{CURRENCY})(?![a-z])", found[0]):
            raise ValueError(found[0])
        amount.kind, amount.value, amount.key = "MONEY", money.amount, money.code
        return amount
    low = _number(part.get("n") or part.get("all") or "1")
    low += len(part.get("weekend", "").split())
    high = _number(part["upper"]) if "upper" in part else low
    if part.keys() & {"more", "longer", "more_time"} or found[0].startswith("another"):
        amount.detail = "more"
    elif part.keys() & {"less", "shorter", "less_time"}:
        amount.detail = "less"
    elif high > low or "plus" in part or part.get("n") in ("a few", "a couple of"):
        amount.detail = "at least"
    match kind:
        case "TIME":
            high = 0.5 if "just" in part else high + (0.5 if part.keys() & {"half", "and_half"} else 0)
            amount.value = round(high * (1 if unit.startswith("m") else 60)) + int(part.get("minutes", 0))
        case "DISTANCE":
            amount.key = "miles" if unit.startswith("m") else "km"
            amount.value = int(high * (KM_A_MILE if amount.key == "miles" else 1))
        case "CURRENCY":
            amount.key = currency_named(unit) or "EUR"
        case "CLOCK" if "hour" in part:
            amount.value = int(part["hour"]) % 12 + 12 * (part["noon"] == "p")
        case "CLOCK":
            amount.value = _TIMES_OF_DAY.get(part.get("part", "")) or int(part["full"])
        case "MONTH":
            amount.value, amount.key = _MONTHS[part["month"][:3]], part.get("year", "")
        case _:
            times = (
                {"w": 7, "f": 14}.get(unit[:1], 1)
                if kind in ("DAYS", "SHIFT")
                else 1000
                if "thousands" in part
                else 1
            )
            amount.value, amount.key = 0 if "months" in part else int(low * times), unit
    return amount


def amounts_in(words: str, kinds: Sequence[str]) -> Iterator[Amount]:
    """The amounts of these kinds, from left to right. Of two that overlap, the longer is taken."""
    text, done = words.lower(), 0
    for start in (found.start() for found in re.finditer(r"(?<![^\W_])\S|(?<=x)\d", text)):
        found = []
        for kind in [*kinds, "MONEY_RANGE"] if "MONEY" in kinds else kinds:
            if start >= done and (match := _PATTERNS[kind].match(text, start)):
                with suppress(ValueError):
                    found.append(_amount(kind, match))
        if found:
            yield (longest := max(found, key=lambda amount: amount.end))
            done = longest.end


def amount_of(words: str, kinds: Sequence[str]) -> Amount | None:
    """None unless the words are one amount and nothing else."""
    first = next(amounts_in(words, kinds), None)
    return first if first and (first.start, first.end) == (0, len(words)) else None
