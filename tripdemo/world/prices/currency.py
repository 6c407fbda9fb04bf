"""Euros in other currencies, at the European Central Bank's rates of one day."""

import datetime
from functools import cache

from tripdemo.trace import Record

_SIGNS = {
    "EUR": "€", "GBP": "£", "USD": "US$", "CAD": "C$", "AUD": "A$", "NZD": "NZ$", "JPY": "¥", "INR": "₹",
    "KRW": "₩", "BRL": "R$", "HKD": "HK$", "SGD": "S$", "MXN": "MX$", "ILS": "₪",
}  # fmt: skip


class Rate(Record):
    """What one euro bought in the currency with this ISO code, on the day `as_of`."""

    code: str
    per_euro: float
    as_of: datetime.date

    def to_euros(self, amount: float) -> int:
        return round(amount / self.per_euro)

    def from_euros(self, euros: float) -> int:
        return round(euros * self.per_euro)

    @property
    def sign(self) -> str:
        """What stands before an amount: "£", or "CHF " for a currency with no well-known sign."""
        return _SIGNS.get(self.code, f"{self.code}\N{NO-BREAK SPACE}")

    def show(self, euros: float) -> str:
        return f"{self.sign}{self.from_euros(euros):,}"


@cache
def rates() -> dict[str, Rate]:
    """By ISO code, with the euro among them. They are as new as the installed CurrencyConverter package."""
    from currency_converter import SINGLE_DAY_CURRENCY_FILE, CurrencyConverter

    table = CurrencyConverter(SINGLE_DAY_CURRENCY_FILE)
    return {
        code: Rate(code=code, per_euro=table.convert(1, "EUR", code), as_of=table.bounds[code].last_date)
        for code in sorted(table.currencies)
    }
