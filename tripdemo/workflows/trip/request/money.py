"""An amount of money as people type it, in any currency for which the European Central Bank gives a rate."""

import math
import re
from typing import NamedTuple

from tripdemo.workflows.trip.request.field_values import tidy
from tripdemo.world.prices.currency import rates

MOST_EUROS = 1_000_000
_DOLLARS = r" ?(?:\$|dollars?)"
# How each currency is written, apart from its ISO code. A plain dollar is American.
_SPELLINGS = {
    "EUR": "€|euros?",
    "GBP": "£|(?:british |uk )?pounds?(?: sterling)?|sterling|quid",
    "CAD": f"(?:c|ca|cad|can|cdn|canadian){_DOLLARS}|cdn",
    "AUD": f"(?:a|au|aud|aus|aussie|australian){_DOLLARS}",
    "NZD": f"(?:nz|nzd|kiwi|new zealand){_DOLLARS}",
    "SGD": f"(?:s|sg|singapore){_DOLLARS}",
    "HKD": f"(?:hk|hong kong){_DOLLARS}",
    "MXN": r"mx\$|mexican pesos?",
    "BRL": r"r\$|(?:brazilian )?reais",
    "USD": rf"(?:us|usd|u\.s\.|american){_DOLLARS}|\$|dollars?|bucks",
    "CHF": r"(?:swiss )?francs?|franken|s?fr\.?",
    "JPY": "[¥￥円]|(?:japanese )?yen",
    "CNY": "(?:chinese )?yuan|rmb|renminbi|元",
    "INR": r"₹|(?:indian )?rupees?|rs\.?",
    "KRW": "₩|(?:korean )?won",
    "ZAR": r"(?:south african )?rands?|r(?= ?\d)",
    "PLN": "z[łl]|(?:polish )?z[łl]ot(?:ys?|ych|ies)",
    "CZK": "kč|(?:czech )?korun[ay]?|czech crowns?",
    "HUF": "ft|(?:hungarian )?forints?",
    "SEK": "swedish (?:kronor|krona|crowns?)|kronor",
    "NOK": "norwegian (?:kroner?|crowns?)",
    "DKK": "danish (?:kroner?|crowns?)",
    "ISK": "icelandic (?:kr[oó]nur|kr[oó]na|crowns?)|kr[oó]nur",
    "RON": "(?:romanian )?lei",
    "TRY": "₺|(?:turkish )?lira",
    "ILS": "₪|(?:israeli )?shekels?|nis",
    "THB": "฿|(?:thai )?baht",
    "PHP": "₱|philippine pesos?",
    "MYR": "rm|(?:malaysian )?ringgit",
    "IDR": "rp|(?:indonesian )?rupiah",
}
_SHARED_NAMES = {r"kr\.?|kron(?:er?|a)|crowns?": "SEK, NOK, DKK or ISK", "pesos?": "MXN or PHP"}
_MULTIPLES = {"k": 1000, "grand": 1000, "thousand": 1000, "lakh": 100_000, "m": 10**6, "million": 10**6}
CURRENCY = "|".join([*_SPELLINGS.values(), *map(str.lower, _SPELLINGS)])
"""A pattern for any currency, in lower case."""
_AMOUNT = re.compile(
    r"(?:(?:about|around|roughly|up to|under|max(?:imum|\.)?|~) ?)?(?P<before>[^\d-]*?) ?"
    rf"(?P<digits>-?\d(?:[\d.,'’_ ]*\d)?)(?:[.,]-)? ?(?:(?P<times>{'|'.join(_MULTIPLES)})s?\b)? ?"
    r"(?P<after>\D*?)(?: (?:in )?total| max| all in)?"
)


class Money(NamedTuple):
    amount: int
    code: str

    @property
    def euros(self) -> int:
        return self.amount if self.code == "EUR" else rates()[self.code].to_euros(self.amount)

    def __str__(self) -> str:
        return f"{'€' if self.code == 'EUR' else rates()[self.code].sign}{self.amount:,}"


def currency_named(text: str) -> str | None:
    """The ISO code for a sign, a name or a code, in lower case."""
    spelt = (code for code, spelling in _SPELLINGS.items() if re.fullmatch(f"(?:{spelling}) ?0", f"{text}0"))
    return text.upper() if text.upper() in _SPELLINGS else next(spelt, None)


def read_money(value: object) -> Money | None:
    """Reads "€1.500", "£1,500", "1 500 CHF" or "$2k". A bare number is euros. None if it is no amount."""
    amount, code = value, "EUR"
    if isinstance(value, str):
        found = _AMOUNT.fullmatch(tidy(value).lower()) if len(value) <= 60 else None
        if found is None or (named := _code(found["before"], found["after"])) is None:
            return None
        amount, code = _number(found["digits"], _MULTIPLES.get(found["times"], 1)), named
    if isinstance(amount, bool) or not isinstance(amount, int | float):
        return None
    if not 1 <= amount / (1 if code == "EUR" else rates()[code].per_euro) <= MOST_EUROS:
        raise ValueError(f"Give an amount from €1 to €{MOST_EUROS:,}.")
    return Money(math.floor(amount), code)


def _code(before: str, after: str) -> str | None:
    marks = [mark for mark in (before, after) if mark]
    # In "$2,000 CAD" and "kr 9000 NOK", the code says which of several currencies the sign means.
    if len(marks) == 2 and re.fullmatch("|".join([r"\$", "¥", *_SHARED_NAMES]), before):
        marks = [after]
    for mark in marks:
        for name, codes in _SHARED_NAMES.items():
            if re.fullmatch(name, mark):
                raise ValueError(f"“{mark}” could be {codes}. Write the code instead.")
        code = currency_named(mark) or (mark.upper() if re.fullmatch("[a-z]{3}", mark) else "EUR")
        if code != "EUR" and code not in rates():
            raise ValueError(f"The European Central Bank has no rate for {code}. Give the amount in euros.")
    named = {currency_named(mark) for mark in marks} or {"EUR"}
    return named.pop() if len(named) == 1 else None


def _number(digits: str, times: int) -> float | None:
    digits = re.sub(r"[ '’_]", "", digits)
    if times > 1:
        found = re.fullmatch(r"\d{1,4}(?:[.,]\d{1,3})?", digits)
        return round(float(digits.replace(",", ".")) * times) if found else None
    # Cents never have three digits, so a mark before three digits groups thousands, whichever mark it is.
    grouped = r"[1-9]\d{0,2}(?:[.,]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3}"
    found = re.fullmatch(rf"(-?(?:{grouped}|\d+))(?:[.,](\d{{1,2}}))?", digits)
    return float(re.sub(r"[.,]", "", found[1]) + "." + (found[2] or "0")) if found else None
