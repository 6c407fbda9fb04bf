"""Reads an airport, by its code or its name, as the town that it serves."""

import re
from typing import NamedTuple

import airportsdata

from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold, words
from tripdemo.world.files import once

_AIRPORT = re.compile(r"\b(?:international|intl|airport|aeropuerto|aeroporto|aeroport|flughafen)\b")
_SERVES_KM = 70


class _Airport(NamedTuple):
    name: str
    city: str
    lat: float
    lon: float


@once
def _airports() -> dict[str, _Airport]:
    return {
        code: _Airport(f" {' '.join(words(row['name']))} ", row["city"], row["lat"], row["lon"])
        for code, row in airportsdata.load("IATA").items()
    }


def _town(airport: _Airport) -> int:
    towns = gazetteer()
    for town in towns.named(fold(airport.city.partition("/")[0])):
        if straight_km(airport.lat, airport.lon, towns.lat[town], towns.lon[town]) < _SERVES_KM:
            return town
    return int(towns.nearest(airport.lat, airport.lon)[0])


def without_airport(name: str) -> str | None:
    """ "Dublin" for "Dublin Airport"; None where the name does not say that it is an airport."""
    bare, count = _AIRPORT.subn(" ", " ".join(words(name)))
    return " ".join(bare.split()) if count else None


def towns_served(name: str) -> list[int]:
    """For "Paris CDG", "Heathrow" or "Keflavik airport". A bare word counts only for a large city."""
    said, towns = without_airport(name), gazetteer()
    text = " ".join(words(name)) if said is None else said
    first, _, code = text.rpartition(" ")
    if len(code) == 3 and (said or code.upper() in name) and (airport := _airports().get(code.upper())):
        return [_town(airport)] if fold(first) in ("", fold(airport.city)) else []
    if len(text) < 5:
        return []
    whole_words = f" {text} "
    named = [airport for airport in _airports().values() if whole_words in airport.name]
    found = [_town(airport) for airport in named] if len(named) < 4 else []
    return [town for town in found if said or towns.population[town] > 1_000_000]
