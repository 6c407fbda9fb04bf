"""Ties the name of a place, as it was typed, to the gazetteer."""

import re

from rapidfuzz import fuzz

from tripdemo import world
from tripdemo.world.atlas.areas import area_for, known_within
from tripdemo.world.atlas.drives import drive_named
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.landmarks import landmarks_named
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.atlas.spelling import words as words_of
from tripdemo.world.names.airports import towns_served, without_airport

NEAR_KM, _SERVED_KM = 400, 60
_SHORTEST_STEM, _ALIKE, _ACROSS_A_COUNTRY_KM = 5, 75, 1000
_NICKNAMES = {
    "joburg": "Johannesburg", "vegas": "Las Vegas", "la": "Los Angeles", "nola": "New Orleans",
    "nyc": "New York", "philly": "Philadelphia", "sf": "San Francisco", "dc": "Washington, DC",
    "kl": "Kuala Lumpur", "slc": "Salt Lake City", "brissie": "Brisbane", "tassie": "Tasmania",
}  # fmt: skip


def name_for(words: str, near: world.Destination | None) -> str:
    """What to call the place on this trip: "Marrakesh" for "marakesh". A name that is not found is kept."""
    typed = re.sub(r"(?i)^the |['’]s$", "", words.strip())[:120]
    if fold(typed) in _NICKNAMES:
        return _NICKNAMES[fold(typed)]
    if drive := drive_named(typed):
        return drive.name
    code = len(typed) == 3 and not world.is_place(typed) and bool(towns_served(typed.upper()))
    name = typed.upper() if code else typed.title() if typed.islower() or typed.isupper() else typed
    spot = world.find_place(name, near)
    if spot is None and (city := _city_of_an_airport(name, near)):
        return city
    if spot is None or spot.away_km > NEAR_KM:
        name = _completed(name, near) or name
        spot = world.find_place(name, near)
    if spot is None or fold(spot.name) == fold(name):
        return name
    respelt = code or (not world.is_place(name) and fuzz.ratio(fold(spot.name), fold(name)) > _ALIKE)
    return spot.name if respelt and world.find_place(spot.name, near) == spot else name


def _city_of_an_airport(name: str, near: world.Destination | None) -> str | None:
    """As in "Milan Malpensa"."""
    first, _, rest = name.partition(" ")
    if not (rest and towns_served(f"{rest} airport")):
        return None
    city, airport = world.find_place(first, near), world.find_place(f"{rest} airport", near)
    if city and airport and straight_km(city.lat, city.lon, airport.lat, airport.lon) <= _SERVED_KM:
        return city.name
    return None


def _completed(name: str, near: world.Destination | None) -> str | None:
    """The one known place near the trip whose name begins so, as Swakopmund does with "Swakop"."""
    if near is None or len(stem := fold(name)) < _SHORTEST_STEM or world.is_place(name):
        return None
    anchors = [anchor for key in near.keys if (anchor := area_for(key).anchor)]
    found = {p.name for p in known_within(anchors, _ACROSS_A_COUNTRY_KM) if fold(p.name).startswith(stem)}
    # "Wadis" is no short form of Wadi Shab, so the words must begin alike, and not only the letters.
    found = {full for full in found if " ".join(words_of(full)).startswith(" ".join(words_of(name)))}
    return found.pop() if len(found) == 1 else None


def is_exact(words: str, near: world.Destination | None) -> bool:
    """Whether the words are a name and nothing else. Many everyday words are towns somewhere far away."""
    name = re.sub(r"(?i)^the ", "", words)
    listed = drive_named(name) or landmarks_named(name) or fold(name) in _NICKNAMES
    airport = (without_airport(name) or name.isupper()) and towns_served(name)
    if re.search(r"(?i)\band\b|,", name) or not (listed or airport or world.is_place(name)):
        return bool(listed)
    spot = world.find_place(name_for(name, near), near)
    famous = listed or airport or world.places_named(f"in {name.title()}")
    return spot is not None and bool(famous or (spot.away_km <= NEAR_KM and not name.islower()))
