"""Holds a model's reading to the text: its places must be real and named there, and so must its numbers."""

import re
from collections.abc import Iterator, Sequence

from anyascii import anyascii
from rapidfuzz import fuzz

from tripdemo import world
from tripdemo.trace import note
from tripdemo.workflows.trip.request.field_values import KM_A_MILE, read_date
from tripdemo.workflows.trip.request.money import MOST_EUROS, Money
from tripdemo.workflows.trip.wishes.english import unexplained
from tripdemo.workflows.trip.wishes.marks import Clause, Shown
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.things import LANDSCAPES
from tripdemo.workflows.trip.wishes.vocabulary import AT_A_PLACE, Wish
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.lookup import readings
from tripdemo.world.prices.currency import rates
from tripdemo.world.wishes import DIRECTIONS, EDITS

_WHEN = r"(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day|(?:first|last)(?: night)?|early|late|day|before .+"
_CAN_BE_REFUSED = ("place", "drive", "stay", "road", "beds", "car", "cargo", "interest", "camper", "children")
_CAN_CHANGE = ("stay", "days", "travelers", "children", "budget", "month")
_AMOUNTS = {
    "stay": (1, 30), "stay_each": (1, 30), "rest_days": (1, 30), "days": (1, 30), "interest": (0, 30),
    "drive_minutes": (10, 1440), "drive_km": (5, 2000), "drivers": (1, 10), "travelers": (1, 10),
    "children": (0, 10), "flight": (0, 23), "month": (1, 12), "when": (0, 30),
}  # fmt: skip
_SAME_PLACE_KM, _MOST_NAMES, _WELL_KNOWN = 15, 400, 74


def verified(
    clause: Clause,
    text: str,
    near: world.Destination,
    mentioned: Sequence[str] = (),
    plan: Shown | None = None,
) -> Clause:
    """Without the wishes that fail their check. A well-known place that the model left out is asked about."""
    said, unread = text[clause.start : clause.end], list(clause.unread)
    faults = {wish: _fault_in(wish, said, text, near, plan) for wish in (*clause.wishes, *clause.unsure)}
    for wish, fault in faults.items():
        if fault:
            note("rejected", f"The model's reading of “{wish.said}” was not used. {fault}")
            unread.append((wish.said, f"The model's reading did not pass its check. {fault}"))
    wishes, unsure = (
        tuple(wish for wish in each if not faults[wish]) for each in (clause.wishes, clause.unsure)
    )
    if wishes:
        note("reading", f"“{said}” was read as: {'; '.join(map(in_words, wishes))}.")
    names = (*mentioned, *(wish.name for wish in (*wishes, *unsure) if wish.kind in AT_A_PLACE and wish.name))
    spots = [spot for name in names if (spot := world.find_place(name, near))]
    left_out = (
        wish for wish in unexplained(said, near) if not any(is_named(spot, wish.name) for spot in spots)
    )
    return clause._replace(wishes=wishes, unsure=(*unsure, *left_out), unread=tuple(unread))


def has_an_amount(kind: str) -> bool:
    return kind in (*_AMOUNTS, *EDITS, "budget")


def _fault_in(wish: Wish, said: str, text: str, near: world.Destination, plan: Shown | None) -> str:
    """A sentence on what is wrong with a wish that was read from `said`, which is a part of `text`."""
    if wish.kind in EDITS or (plan and wish.kind == "when" and not wish.amount):
        return ""  # the edit that comes of it is held to the plan
    if not _is_well_formed(wish):
        return "It is not a wish that the planner knows."
    planned = plan is not None and wish.name in plan.places
    if wish.kind in AT_A_PLACE and not planned and (wish.name or wish.kind != "one_base"):
        if (spot := world.find_place(wish.name, near)) is None:
            return f"“{wish.name[:60]}” is not in the gazetteer."
        if not (is_named(spot, said) or is_named(spot, text)):
            return f"{spot.name} is not named in the text."
    counted = wish.kind not in ("children", "month", "flight") and wish.detail not in ("short", "long")
    # Under a plan, a day or a change may follow from the plan's own figures.
    counted = counted and not (plan and (wish.relative or wish.kind == "when"))
    if wish.amount and counted and not _is_written(wish, wish.said):
        return "Its number is not in the text."
    return ""


def _is_well_formed(wish: Wish) -> bool:
    if (not wish.wanted and wish.kind not in _CAN_BE_REFUSED) or (
        wish.relative and wish.kind not in _CAN_CHANGE
    ):
        return False
    if wish.optional and (wish.kind != "place" or not wish.wanted):
        return False
    least, most = _AMOUNTS.get(wish.kind, (0, 0))
    if wish.kind == "budget":
        priced = wish.name in rates() and 1 <= Money(wish.amount, wish.name).euros <= MOST_EUROS
        return (wish.relative and not wish.amount) or (priced and not wish.relative)
    if wish.wanted and not least <= (abs(wish.amount) if wish.relative else wish.amount) <= most:
        return False
    match wish.kind:
        case "interest":
            if wish.name not in terms("interest"):
                return not wish.name and wish.wanted and bool(wish.detail)
            return wish.wanted or wish.detail in ("", *terms("interest")[wish.name].narrow)
        case "when":
            return re.fullmatch(_WHEN, wish.detail) is not None and (wish.detail == "day") == bool(
                wish.amount
            )
        case "night":
            return wish.name in ("", *LANDSCAPES) and bool(wish.detail)
        case "car" | "cargo":
            return wish.name in terms(wish.kind)
        case "either_way":
            return wish.detail in ("car", "cargo", "interest") and _is_well_formed(
                Wish.model_validate({"kind": wish.detail, "name": wish.name})
            )
        case "stay":
            return wish.detail in ("", "at least", "days", "some", "more", "fewer")
        case "month":
            return re.fullmatch(r"(?:20\d\d)?", wish.detail) is not None and (
                not wish.name or _is_date(wish.name)
            )
    names = {
        "road": terms("road"),
        "direction": DIRECTIONS,
        "beds": terms("beds"),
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
