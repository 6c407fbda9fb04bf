"""Says how good each town is to spend an evening in."""

from collections.abc import Sequence

import numpy as np

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.land import km_apart
from tripdemo.world.atlas.sights import listed_towns, suburbs
from tripdemo.world.atlas.things import things_at
from tripdemo.world.files import Floats, Ints

GOOD_BED = 9
"""The most that a night costs in a town that people would choose to stay in."""
DULL_BED = 19
"""The least that a night costs in a town that nobody would choose."""
_SUBURB, _SKI_STATION = 25, 30
_EVENING = frozenset(
    [
        "city",
        "village",
        "food",
        "wine",
        "romantic",
        "nightlife",
        "beach",
        "lake",
        "spa",
        "scenic",
        "mountain",
        "art",
    ]
)


def _ski_station(place: Place) -> bool:
    """Lifts and flats, with little else. Zermatt and Chamonix are towns."""
    hamlet = place.sight or gazetteer().population[place.town] < 1500
    return bool(hamlet and "ski" in place.tags and "village" not in place.tags)


def bed_costs(places: Sequence[Place], others: Ints, *, skiing: bool) -> Floats:
    """The price of a night at each place and then at each other town. It is infinite where there are no beds.

    The unit is that of a day's cost in `days/chain.py`, where an hour more on a full day costs about 15.
    """
    towns = gazetteer()
    rows = np.append([place.town for place in places], others).astype(int)
    rank = np.append([place.rank for place in places], listed_towns()[others])
    obscurity = 5 * np.clip(10 - towns.renown[rows].astype(float), 0, None)
    gateway = np.isin(rows, [place.town for place in places if place.sight])
    cost = np.where(rank < 3, 0.15 * obscurity, 0.3 * obscurity) + 1.5 * rank
    cost = np.where(rank < 4, cost, 8 + obscurity * np.where(gateway, 0.55, 1))
    cost += suburbs(rows, 0.8) * np.select([rank == 4, rank == 3], [_SUBURB, _SUBURB / 3], 1)
    for node, place in enumerate(places):
        if place.sight:
            away = km_apart(place.lat, place.lon, towns.lat[place.town], towns.lon[place.town])
            # Within a few km, the town is the sight's own lodges.
            cost[node] = np.inf if not place.beds else 3 if away < 5 else 8 if away > 20 else 14
        elif place.rank < 4 and _EVENING.isdisjoint(place.tags):
            cost[node] += 5
        cost[node] -= 1.5 * any(thing.time == "evening" for thing in things_at(place))
        cost[node] += _SKI_STATION * (not skiing and _ski_station(place))
    return np.asarray(cost.clip(0))
