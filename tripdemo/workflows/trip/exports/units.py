"""The traveller's currency and miles, shown beside the euros and kilometres of a plan."""

import re
from typing import NamedTuple

from tripdemo.world.prices.currency import Rate

_KM_A_MILE = 1.609344
_EUROS = re.compile(r"€(\d+(?:,\d{3})*)(?![.,]?\d)( \()?")
_KM = re.compile(r"(?<![\d.,/])(\d+(?:,\d{3})*) km\b")


class Units(NamedTuple):
    currency: Rate | None = None
    miles: bool = False

    def __call__(self, text: str) -> str:
        """The text with "€100" as "€100 (£87)", and "50 km" as "50 km / 31 mi"."""
        if self.currency:
            text = _EUROS.sub(self._with_money, text)
        return _KM.sub(lambda km: f"{km[0]} / {self.distance(_number(km[1]))}", text) if self.miles else text

    def _with_money(self, found: re.Match[str]) -> str:
        return f"€{found[1]} ({self.money(_number(found[1]))}{', ' if found[2] else ')'}"

    def money(self, euros: float) -> str:
        """Nothing for a traveller who counts in euros."""
        return self.currency.show(euros) if self.currency else ""

    def distance(self, km: float) -> str:
        """Nothing for a traveller who counts in kilometres."""
        return f"{km / _KM_A_MILE:,.0f}\N{NO-BREAK SPACE}mi" if self.miles else ""


def _number(digits: str) -> int:
    return int(digits.replace(",", ""))
