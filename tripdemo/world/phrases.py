"""How a route's notes speak of a region, a season and a stay."""

import calendar
import itertools
import re
from collections.abc import Sequence

from tripdemo.words import counted, listed

_TAKES_THE = re.compile(
    r"^(?:United|[\w ]+ of|Netherlands|Philippines|Gambia|Bahamas"
    r"|Maldives|Seychelles|Vatican|Peloponnese|Algarve|Balkans|Caribbean|Caucasus|Midwest|Outback|Dolomites"
    r"|Pyrenees|Andes|Himalayas|Cyclades|Azores|Cotswolds|(?:North|South) Island$)"
    r"|\b(?:Republic|States|Islands|Coast|Riviera|Alps|Mountains|Rockies|Highlands|Lakes|Fjords|Valley"
    r"|Peninsula|Forest|District|Desert|Road|Route|Way|Keys|East|South|Southwest|Northwest)$"
)


def the(name: str) -> str:
    return (
        f"the {name}"
        if _TAKES_THE.search(name.partition(" and ")[0]) and not re.search("^The |'s ", name)
        else name
    )


def season(months: Sequence[int]) -> str:
    """Runs of months, as in "November to April"."""
    firsts = sorted(month for month in months if (month - 2) % 12 + 1 not in months)
    lasts = [
        next(m % 12 or 12 for m in itertools.count(first) if m % 12 + 1 not in months) for first in firsts
    ]
    runs = (dict.fromkeys(calendar.month_name[m] for m in run) for run in zip(firsts, lasts, strict=True))
    return listed(" to ".join(run) for run in runs)


def nights(count: int) -> str:
    return counted(count, "night") if count else "no night"
