"""The figures in a text, each with its unit, and what they come to in the unit that a parameter takes."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tripdemo.gate.signature import Parameter
from tripdemo.gate.units import CENT, MONEY, SPELLING, Unit, scales_in, unit_of, units_in

_LANGUAGES = ("en", "fr", "es", "pt", "de", "it", "nl", "da")  # whose number words are read
_SCALES = {"k": 3, "thousand": 3, "million": 6, "billion": 9, "bn": 9, "trillion": 12}
_SHORT = {"K": " kelvin", "min": " minutes", "h": " hours"}  # units only after a figure
_SIGN = r"\b[a-z]{1,2}\$|[$€£¥₹]|\b(?:usd|eur|gbp|chf)"  # these may stand before a sum
_PER = r"per(?!\ (?:\d|(?:l[aeo]?|il?|gli|un[ao]?|que\w+|ordine|favore|piacere)\b))"  # not the Italian "for"
_FIGURE = re.compile(
    rf"""(?:(?P<before>{_SIGN})\ ?)?
    (?P<sign>(?<![\w)%$€£])-)?(?<![\d.])
    (?P<digits>\d{{1,3}}(?:\ \d{{3}})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,']\d+)*|\.\d+)
    (?P<power>e[-+]?\d\d?\b)?
    (?:\ ?(?P<scale>{"|".join(_SCALES)})\b)?
    (?:(?!\ (?:{_SIGN})\ ?\d)[ -]?(?P<after>{SPELLING})(?![^\W\d]))?
    (?=(?P<rate>[/^]|(?<=m)\d|\ (?:{_PER}|each|a\ (?:day|night|week|month|year))\b)?)""",
    re.VERBOSE,
)
# In French "cents" means hundreds, but only after one of these.
_NOT_AFTER = "(?<!deux )(?<!trois )(?<!quatre )(?<!cinq )(?<!six )(?<!sept )(?<!huit )(?<!neuf )"
_NO_HUNDRED = re.compile(rf"(?<=\d )cent\b|{_NOT_AFTER}\bcents\b", re.IGNORECASE)
# A figure before any other word may count something, or be in a unit that is not known here.
_NOUN = re.compile(
    r"\s*((?!(?:for|on|from|to|of|in|into|or|and|back|please|now|instead"
    r"|with|within|without|at|by|as|is|if|but|then|over|after|only)\b)[^\W\d]+)?"
)
_RATE = re.compile(r"\b(?:per|each|rate|price|annual|daily|(?:night|week|month|year)ly)\b")
_FRACTION = re.compile(r"decimal|fraction|\b0 (?:and|to) 1\b|sum to 1\b")


class Quantity(NamedTuple):
    """With `is_rate`, the unit goes on, as in "€5 a day". `noun` stands in place of a known unit."""

    value: Decimal
    unit: Unit | None
    is_rate: bool = False
    noun: str = ""


@lru_cache(maxsize=32)
def quantities_in(text: str) -> frozenset[Quantity]:
    """Every reading of every figure, in digits or in the words of any known language."""
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = re.sub(r"[\[(][-\d., ]+[\])]", lambda items: items[0].replace(",", ", "), text)
    spellings = [text]
    with suppress(ImportError):  # it has no build for some platforms, where a number in words goes to review
        from text_to_num import alpha2digit  # type: ignore[import-untyped]

        words = re.sub(r"\ba (?=hundred|thousand|euro\b|dollar\b)", "one ", text, flags=re.IGNORECASE)
        words = _NO_HUNDRED.sub("¢", words)
        spellings = [alpha2digit(words, language, 0) for language in _LANGUAGES]
    return frozenset(found for each in set(spellings) for found in _read(each))


def _read(text: str) -> list[Quantity]:
    found: list[Quantity] = []
    end = 0
    text = re.sub(r"(?<=\d)(?:K| ?min| ?h)\b", lambda short: _SHORT[short[0].strip()], text).lower()
    for match in _FIGURE.finditer(text):
        units = {unit_of(each) for each in match.group("before", "after") if each}
        unit = next(iter(units)) if len(units) == 1 else None  # "$40 CAD" is not simply dollars
        size = Decimal(10) ** (_SCALES.get(match["scale"], 0) + int((match["power"] or "e0")[1:]))
        values = [value * size * (-1 if match["sign"] else 1) for value in _values(match["digits"])]
        last, joined = found[-1].unit if found else None, text[end : match.start()].strip()
        is_change = unit == CENT or (unit is None and not joined and re.fullmatch(r"\d\d", match["digits"]))
        follows_a_sum = last and last.kind == MONEY and last != CENT and len(joined.split()) < 3
        if follows_a_sum and is_change and values and "." not in joined:
            # "12 euros and 50 cents" is one sum, and neither of its parts is asked for.
            found[-1] = Quantity(found[-1].value + values[0] / 100, last)
        else:
            noun = "" if unit else "?" if units else _NOUN.findall(text[match.end() :][:40])[0]
            found += [Quantity(value, unit, bool(unit and match["rate"]), noun) for value in values]
        end = match.end()
    return found


def _values(digits: str) -> list[Decimal]:
    """A comma may be a decimal mark, group thousands, or part the items of a list."""
    if grouped := re.fullmatch(r"([1-9]\d{0,2}([,.' ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", digits):
        whole = Decimal(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
        return [whole, Decimal(digits)] if re.fullmatch(r"\d+\.\d{3}", digits) else [whole]
    if re.fullmatch(r"\d*[.,]?\d+", digits):
        return [Decimal(digits.replace(",", "."))]
    return [Decimal(part) for part in digits.split(",") if re.fullmatch(r"\d+(\.\d+)?", part)]


def worth(quantity: Quantity, parameter: Parameter) -> set[Decimal]:
    """What the parameter would be given for it: nothing if the units clash, and several values in doubt."""
    value, unit, wording = quantity.value, quantity.unit, parameter.wording
    own, nearby = map(units_in, parameter.on_units)
    words = re.findall(r"\w+", wording)
    # "25 mpg" and "350 sq ft" are in the units of a description that spells them out.
    is_described = f" {quantity.noun}" in f" {wording}" or quantity.noun in "".join(w[0] for w in words)[1:]
    if quantity.noun and own and (parameter.scales or len(quantity.noun) < 2 or not is_described):
        return set()
    if unit is None:  # people count money in whole units
        in_doubt = CENT in nearby and not (own or parameter.about)
        return {value * scale for scale in parameter.scales or ((1, 100) if in_doubt else (1,))}
    alike = {each for each in own or nearby if each.kind == unit.kind}
    if unit.kind == "share" and _FRACTION.search(wording):
        return {value / 100}
    if own and not alike:
        return set()
    if unit.kind == "share":
        return {value} if own or parameter.kind == "integer" else {value, value / 100}
    if unit.kind == MONEY:
        is_foreign = alike - {CENT} and unit not in {CENT, *alike}
        if is_foreign or (quantity.is_rate and not _RATE.search(wording)):
            return set()
        scales = parameter.scales or scales_in(parameter.on_units[1]) or {1}
        return {value * unit.size * scale for scale in scales}
    if unit in alike or not alike:
        return {value}
    converts = own and unit.size and not quantity.is_rate
    return {value * unit.size / each.size for each in alike if converts and each.size}
