"""Finds stops where the guide is silent: the gazetteer's best-known towns, without the suburbs."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from tripdemo.world.atlas import land
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, known_places, town_place
from tripdemo.world.atlas.things import doable, things_at
from tripdemo.world.files import Ints, Mask, once
from tripdemo.world.route import Effort

_SCENERY = {
    "beach": "on the coast", "lake": "by a lake", "mountain": "among mountains", "desert": "in the desert",
}  # fmt: skip
_THINGS_TO_DO = {
    "history": "its history", "art": "its art", "wine": "the local wine", "food": "the food",
    "beach": "the coast", "lake": "the lake", "mountain": "the mountains", "waterfall": "the falls",
    "wildlife": "the wildlife", "hiking": "the walking", "nature": "the landscape", "scenic": "the views",
    "spa": "the baths and springs", "desert": "the desert", "ski": "the winter sports",
}  # fmt: skip
_LONGEST_UNLISTED_HOURS = 6
_AT_LEISURE_HOURS = 1  # a town takes longer than its sights do


def suburbs(rows: Ints, scale: float = 1) -> Mask:
    """Whether each town lies in the sprawl of a larger one."""
    towns = gazetteer()
    lat, lon = towns.lat[rows], towns.lon[rows]
    cities = towns.inside(land.Box.around(lat, lon, 65))[:1500]
    cities = cities[towns.population[cities] >= 20_000]
    sprawl = scale * np.minimum(4 * (towns.population[cities] / 10_000) ** 0.46, 60)
    here, there = land.in_space(lat, lon), land.in_space(towns.lat[cities], towns.lon[cities])
    # Not a matrix product: the threads of BLAS go on spinning after one, for a fifth of a plan's CPU.
    close = cdist(here, there, "sqeuclidean") < sprawl**2
    return np.asarray((close & (towns.population[cities] > 1.3 * towns.population[rows, None])).any(axis=1))


def notable_towns(rows: Ints, count: int, apart_from: Sequence[Place]) -> list[Place]:
    """The best of these towns, best first, none on the doorstep of another or of a place already found."""
    towns = gazetteer()
    rows = rows[np.argsort(-towns.renown[rows], kind="stable")[: 5 * count]]
    if not len(rows):
        return []
    lat, lon = towns.lat[rows], towns.lon[rows]
    across = float(land.straight_km(lat.min(), lon.min(), lat.max(), lon.max()))
    spacing = min(max(across / 8, 4), 14 + across / 60)
    free = ~suburbs(rows, min(1, 0.3 + across / 100))
    if apart_from:
        others = np.array([(place.lat, place.lon) for place in apart_from])
        free &= land.straight_km(lat[:, None], lon[:, None], *others.T).min(axis=1) > max(
            spacing * 0.8, 7 * (across > 40)
        )
    found: list[Place] = []
    while free.any() and len(found) < count:
        best = free.argmax()
        found.append(town_place(int(rows[best])))
        free &= land.straight_km(lat, lon, lat[best], lon[best]) > spacing
    return found


def described(places: Sequence[Place], surface: land.Surface) -> list[Place]:
    """Give hours, tags and a line to places that have none, from what the data shows and no more."""
    lat, lon = np.array([(place.lat, place.lon) for place in places]).T
    relief = land.relief_at(lat, lon)
    scenery = {
        "beach": surface.beside(lat, lon, land.SEA) & (np.abs(lat) < 60),
        "lake": surface.beside(lat, lon, land.LAKE),
        "mountain": (relief == land.MOUNTAIN) | (relief == land.ALPS),
        "desert": relief == land.DESERT,
    }
    return [
        place if place.hours else _described(place, [tag for tag, there in scenery.items() if there[at]])
        for at, place in enumerate(places)
    ]


def _described(place: Place, scenery: list[str]) -> Place:
    people = 0 if place.sight else int(gazetteer().population[place.town])
    size = "city" if people >= 100_000 else "village" if 0 < people < 2_500 else "town"
    hours = (
        3
        if place.sight
        else 2 + sum(people >= step for step in (10_000, 100_000, 400_000)) + 3 * (people > 10**6)
    )
    hours = min(8, hours + (place.rank == 1) * (1 + (size == "city")))
    hours = max(
        hours, min(_LONGEST_UNLISTED_HOURS, round(0.6 * sum(thing.hours for thing in things_at(place))))
    )
    reasons = [_THINGS_TO_DO[tag] for tag in place.tags if tag in _THINGS_TO_DO]
    if reasons:
        note = f"Visit {place.name} for {' and '.join(reasons[:2])}."
    elif place.sight:
        note = f"Make a short stop at {place.name}."
    else:
        count = f" of about {float(f'{people:.2g}'):,.0f} people" if people else ""
        note = (
            f"Look round {place.name}, a {size}{count}{''.join(f' {_SCENERY[tag]}' for tag in scenery[:1])}."
        )
    tags = dict.fromkeys([*(place.tags or scenery), *([size] if size != "town" else [])])
    return replace(place, hours=hours, tags=tuple(tags), note=place.note or note)


def suited(place: Place, month: int | None, effort: Effort) -> Place:
    """The place with hours and tags only for what can be done there in that month and with that effort."""
    if not (found := things_at(place)):
        return place
    possible = doable(place, month, effort)
    gone = {kind for thing in found for kind in thing.kinds} - {k for thing in possible for k in thing.kinds}
    hours = sum(thing.hours for thing in possible)
    return replace(
        place,
        hours=min(place.hours, hours + _AT_LEISURE_HOURS * (place.beds and hours > 0)),
        tags=tuple(tag for tag in place.tags if tag not in gone),
    )


@once
def listed_towns() -> Ints:
    """Each town's best rank in the guide and the highlights, which is 4 if it is in neither."""
    ranks = np.full(len(gazetteer().lat), 4, dtype=np.int8)
    for place in known_places():
        if not place.sight:
            ranks[place.town] = min(place.rank, ranks[place.town])
    return ranks
