"""Small pieces of English for a route's notes."""

import calendar
import itertools
import re
from collections.abc import Iterable, Sequence

_TAKES_THE = re.compile(
    r"^(?:United|[\w ]+ of|Netherlands|Philippines|Gambia|Bahamas"
    r"|Maldives|Seychelles|Vatican|Peloponnese|Algarve|Balkans|Caribbean|Caucasus|Midwest|Outback|Dolomites"
    r"|Pyrenees|Andes|Himalayas|Cyclades|Azores|Cotswolds|(?:North|South) Island$)"
    r"|\b(?:Republic|States|Islands|Coast|Riviera|Alps|Mountains|Rockies|Highlands|Lakes|Fjords|Valley"
    r"|Peninsula|Forest|District|Desert|Road|Route|Way|Keys|East|South|Southwest|Northwest)$"
)


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def few(names: Sequence[str], things: str = "places") -> str:
    """A long list is cut short."""
    return listed(names if len(names) < 6 else [*names[:4], f"{len(names) - 4} more {things}"])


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


def duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{rest} min"] * (bool(rest) or not hours))


def nights(count: int) -> str:
    return f"{count or 'no'} night{'s' * (count > 1)}"
