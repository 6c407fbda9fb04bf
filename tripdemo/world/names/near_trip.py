"""Finds what a name in a wish means, near the trip."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from tripdemo.world.atlas.areas import Area, catalogue, known_within, place_area, stops_of, town_weight
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, known_places
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold, words
from tripdemo.world.atlas.things import wordings
from tripdemo.world.names.lookup import not_places, readings
from tripdemo.world.route import Stop

_NEAR_KM, _FAR_KM = 300, 1200
_FEATURE = re.compile(
    r"(.+) (?:gorge|falls|beach|bay|valley|caves?|castle|cathedral|harbou?r|ruins|old town)", re.IGNORECASE
)


def is_place(name: str) -> bool:
    """Whether this is exactly the name of a region, country, province, sight or town of some size."""
    key, towns = fold(name), gazetteer()
    if not key or key in not_places():
        return False
    own = (town for town in towns.named(key) if town_weight(town) > 66 or fold(towns.name[town]) == key)
    return (
        key in catalogue().by_name
        or any(town_weight(town) > 42 for town in own)
        or any(towns.division(number).code for number in towns.divisions_named(key))
    )


def km_between(places: Sequence[Place], others: Sequence[Place | Stop]) -> np.typing.NDArray[np.float64]:
    """From each place to the nearest of the others."""
    here, there = (np.array([(p.lat, p.lon) for p in each]).reshape(-1, 2) for each in (places, others))
    return np.asarray(straight_km(here[:, :1], here[:, 1:], *there.T).min(axis=1, initial=np.inf))


def _mentioning(name: str, within: Sequence[Area], *, in_things: bool) -> Place | None:
    """A stop whose name or words hold the name: "Etna" is Mount Etna, and "the Uffizi" is in Florence."""
    phrase = " ".join(words(name)).removeprefix("the ")
    if len(phrase) < 4 or fold(name) in not_places():
        return None
    anchors = [area.anchor for area in within if area.anchor]
    local = known_within(anchors, _NEAR_KM).union(*(area.known for area in within))
    nearby = [place for place in known_places() if place in local]
    texts = itertools.chain(
        ((place, " ".join((place.name, *place.aka))) for place in nearby),
        ((place, place.note.partition(" ")[2]) for place in nearby),
        (
            (place, text.partition(" ")[2])
            for place in nearby
            if in_things
            for _, text in wordings(place)
            if name in text
        ),
    )
    for place, text in texts:
        capitals = words(" ".join(word for word in text.split() if not word.islower()))
        if f" {phrase} " in f" {' '.join(words(text))} " and phrase.split()[0] in capitals:
            return place
    return None


def remoteness(area: Area, within: Sequence[Area]) -> float:
    """How many km an area lies from the nearest of these."""
    assert area.anchor
    own = area.drive.places if area.drive else [area.anchor]
    if not within or any(other.holds_places(own).any() for other in within):
        return 0
    marks = [place for other in within for place in (other.anchor, *other.known) if place]
    return float(km_between(own, marks).min())


def _overlap(part: Area, region: Area) -> bool:
    return part.weight >= 58 and bool(
        part.holds_places(stops_of(region)).any() or remoteness(part, [region]) < 30
    )


def radius_km(area: Area) -> float:
    """How near to a town, sight or landmark a stop must be to count as being there."""
    if area.landmark:
        return area.landmark.km
    people = 0 if not area.place or area.place.sight else gazetteer().population[area.place.town]
    return 8.0 if people > 500_000 else 5.0 if people > 100_000 else 3.0


def locate(name: str, within: Sequence[Area]) -> Area | None:
    """What the name means on a trip in these areas: something inside them or close by, if possible."""
    name = name[:120]
    found = readings(name) or readings(name, typos=True)
    # The guide files "Lake Como" under the Italian Lakes, but a wish for it is a wish for the lake.
    parts = [area for area in found if not area.region and area.anchor]
    found = [
        area
        for area in found
        if not area.region or fold(area.name) == fold(name) or not any(_overlap(part, area) for part in parts)
    ]

    def likelihood(area: Area) -> float:
        exact = (45 if area.drive else 0) + (40 if area.landmark else 0)
        return float(area.weight + exact - 12 * np.log2(1 + remoteness(area, within) / 40))

    best = max(found, key=likelihood, default=None)
    doubtful = best is None or remoteness(best, within) > _NEAR_KM or best.weight < 45
    # Many things to do have a well-known name in them, as in "see the California redwoods".
    obscure = best is None or best.weight < 70
    if doubtful and within and (place := _mentioning(name, within, in_things=obscure)):
        return place_area(f"mention:{place.identity}", place, 70)
    if best is None and within and (feature := _FEATURE.fullmatch(name)):  # "Takachiho Gorge"
        town = locate(feature[1], within)
        return town if town and town.place and remoteness(town, within) <= _NEAR_KM else None
    if best and fold(best.name) != fold(name) and remoteness(best, within) > _FAR_KM:
        # On the other side of the world, a near spelling or a small town's other name is a coincidence.
        return best if readings(name) and best.weight >= 75 else None
    if best and best.region and fold(best.name) != fold(name):
        bare = f" {' '.join(words(name)).removesuffix(' national park')} "
        if stop := next((s for s in stops_of(best) if bare in f" {' '.join(words(s.name))} "), None):
            return place_area(f"mention:{stop.identity}", stop, 70)
    return best
