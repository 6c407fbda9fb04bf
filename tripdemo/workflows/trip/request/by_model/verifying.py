"""Holds a model's reading to the text: its places must be real and named there, and so must its numbers."""

import re
from collections.abc import Iterator, Sequence

from anyascii import anyascii
from rapidfuzz import fuzz

from tripdemo import world
from tripdemo.workflows.trip.request.english.tokens import tokens_of
from tripdemo.workflows.trip.request.field_values import KM_A_MILE, read_date
from tripdemo.workflows.trip.request.money import MOST_EUROS, Money
from tripdemo.workflows.trip.request.terms import terms
from tripdemo.workflows.trip.request.wishes import Wish
from tripdemo.workflows.trip.request.wording import ROADS
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.lookup import readings
from tripdemo.world.prices.currency import rates

_AT_A_PLACE = ("place", "drive", "start", "finish", "stay")
_CAN_BE_REFUSED = ("place", "drive", "stay", "road", "beds", "car", "cargo", "interest", "camper", "children")
_CAN_CHANGE = ("stay", "days", "travelers", "children", "budget", "month")
_AMOUNTS = {
    "stay": (1, 30), "stay_each": (1, 30), "rest_days": (1, 30), "days": (1, 30), "interest": (0, 30),
    "drive_minutes": (10, 1440), "drive_km": (5, 2000), "drivers": (1, 10), "travelers": (1, 10),
    "children": (0, 10), "flight": (0, 23), "month": (1, 12),
}  # fmt: skip
_SAME_PLACE_KM, _MOST_NAMES, _WELL_KNOWN = 15, 400, 74


def fault_in(wishes: Sequence[Wish], said: str, text: str, near: world.Destination) -> str:
    """A sentence on the first fault in a reading of the clause `said`, which is a part of `text`."""
    spots = []
    for wish in wishes:
        if not _is_well_formed(wish):
            return "It is not a wish that the planner knows."
        if wish.kind in _AT_A_PLACE or (wish.kind == "one_base" and wish.name):
            if (spot := world.find_place(wish.name, near)) is None:
                return f"“{wish.name[:60]}” is not in the gazetteer."
            if not (is_named(spot, said) or is_named(spot, text)):
                return f"{spot.name} is not named in the text."
            spots.append(spot)
        if wish.amount and wish.kind not in ("children", "month", "flight") and not _is_written(wish, said):
            return "Its number is not in the text."
    for token in tokens_of(said, near):
        famous = token.kind == "PLACE" and token.detail == "town" and world.places_named(f"in {token.text}")
        if famous and not any(is_named(spot, token.text) for spot in spots):
            return f"It leaves out {token.text}."
    return ""


def _is_well_formed(wish: Wish) -> bool:
    if (not wish.wanted and wish.kind not in _CAN_BE_REFUSED) or (
        wish.relative and wish.kind not in _CAN_CHANGE
    ):
        return False
    least, most = _AMOUNTS.get(wish.kind, (0, 0))
    if wish.kind == "budget":
        priced = wish.name in rates() and 1 <= Money(wish.amount, wish.name).euros <= MOST_EUROS
        return (wish.relative and not wish.amount) or (priced and not wish.relative)
    if wish.wanted and not least <= (abs(wish.amount) if wish.relative else wish.amount) <= most:
        return False
    match wish.kind:
        case "interest":
            return wish.name in terms("interest") and wish.detail in (
                "",
                *terms("interest")[wish.name].narrow,
            )
        case "car" | "cargo":
            return wish.name in terms(wish.kind)
        case "either_way":
            return wish.detail in ("car", "cargo", "interest") and _is_well_formed(
                Wish.model_validate({"kind": wish.detail, "name": wish.name})
            )
        case "stay":
            return wish.detail in ("", "at least", "days", "first", "last")
        case "month":
            return re.fullmatch(r"(?:20\d\d)?", wish.detail) is not None and (
                not wish.name or _is_date(wish.name)
            )
    names = {
        "road": ROADS,
        "beds": ("campsite", "hostel", "hotel"),
        "currency": rates(),
        "children": ("", "small"),
        "step_free": ("", "wheelchair"),
    }
    return wish.kind not in names or wish.name in names[wish.kind]


def _is_date(text: str) -> bool:
    try:
        return read_date(text) is not None
    except ValueError:
        return False


def _is_written(wish: Wish, said: str) -> bool:
    """Code cannot read a number that is spelt out in any language, so only digits are held against it."""
    plain = re.sub(r"(?<=\d)[.,' ](?=\d{3}\b)", "", anyascii(said))
    numbers = [float(digits.replace(",", ".")) for digits in re.findall(r"\d{1,9}(?:[.,]\d\d?)?", plain)]
    scales = {
        "drive_minutes": (1, 60),
        "drive_km": (1, KM_A_MILE),
        "budget": (1, 1000, 10_000),
        "days": (1, 7),
    }
    meant = {number * scale for number in numbers for scale in scales.get(wish.kind, (1,))}
    if wish.kind == "drive_minutes":
        meant |= {60 * hours + minutes for hours in numbers for minutes in (*numbers, 30)}
    slack = 1 if wish.kind in ("drive_km", "days") else 0
    return not numbers or any(abs(abs(wish.amount) - number) <= slack for number in meant)


def _names_in(text: str) -> Iterator[str]:
    """Runs of words, also without a case ending. In a script without spaces, runs of letters."""
    words = re.findall(r"[^\W\d_]+", text)
    for at, word in enumerate(words):
        if word[0] >= "\u0e00" and not "\u1e00" <= word[0] <= "\u1fff":
            yield from (word[a:b] for a in range(len(word)) for b in range(a + 2, min(a + 9, len(word) + 1)))
        elif len(word) > 2:
            yield from (" ".join(words[at : at + count]) for count in (1, 2, 3))
            stems = [word[:-cut] for cut in (1, 2) if len(word) - cut > 2]
            yield from (stem + ending for stem in stems for ending in ("", "a", "а"))


def names_an_area(text: str) -> bool:
    found = (area for name in list(_names_in(text))[:_MOST_NAMES] for area in readings(name)[:1])
    return any(
        area.kind in ("country", "region", "division") and area.weight >= _WELL_KNOWN for area in found
    )


def is_named(spot: world.Spot, text: str, or_its_area: bool = False) -> bool:
    """By any of its names in the gazetteer, or by something that is spelt much like its own."""
    own = fold(spot.name)
    for name in list(dict.fromkeys(_names_in(text)))[:_MOST_NAMES]:
        if fuzz.ratio(own, fold(anyascii(name))) >= 80:
            return True
        for area in readings(name)[:3]:
            assert area.anchor
            town = (
                area.kind == "place"
                and straight_km(spot.lat, spot.lon, area.anchor.lat, area.anchor.lon) <= _SAME_PLACE_KM
            )
            wider = or_its_area and area.kind != "place" and area.anchor.country == spot.country
            if area.key == spot.key or town or wider:
                return True
    return False
