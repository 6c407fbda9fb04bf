"""Reads what was typed as a destination."""

import calendar
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.distance import OSA

from tripdemo.errors import UnknownDestination
from tripdemo.world.atlas.areas import Area, stops_of
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.lookup import is_adjective, near_matches, readings, slips_of
from tripdemo.world.route import Destination

_LONGEST = 200
_MOST_PLACES = 8
_OPENING = re.compile(
    r"^(?:(?:i|we)(?: want| would like|['’]d like) to (?:go |see )?)?(?:(?:a|an|my|our) )?"
    r"(?:\d+[ -](?:days?|weeks?) )?"
    r"(?:(?:road ?trip|trip|tour|drive|driving|holiday|vacation|visit|explore)\b ?)?"
    r"(?:(?:to|in|of|around|round|through|across|along|near|from) )?",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    r" (?:road ?trip|trip|tour|holiday|vacation|loop|by car|and (?:around|surroundings)"
    r"|(?:for|in) (?:\d+|a|one|two|three) (?:days?|weeks?)|in (?:spring|summer|autumn|winter|"
    + "|".join(calendar.month_name[1:])
    + "))$",
    re.I,
)
_AND_BACK = re.compile(r",? (?:and back|round ?trip|return)$", re.IGNORECASE)
_ONWARD = re.compile(r" to | ?(?:-+>|=>|→|➔|>) ?| [-–—]+ |[–—]", re.IGNORECASE)
_VIA = re.compile(r",? (?:via|through) ", re.IGNORECASE)
_ALSO = re.compile(r",? and | ?[&+/;] ?", re.IGNORECASE)
_WELL_KNOWN, _ONE_DRIVE_KM = 66, 1000


class _Reading(NamedTuple):
    """The areas that each name could be, likeliest first."""

    names: list[list[Area]]
    one_way: bool = False
    misspelt: tuple[tuple[str, int], ...] = ()
    """Each name that was misspelt, with its place in `names`."""


def _splits(text: str) -> Iterator[tuple[list[str], bool, bool]]:
    """Ways to cut the text: the names, whether it is one way, and whether each must be well known."""
    yield [text], False, False
    bare = _CLOSING.sub("", _OPENING.sub("", text))
    yield [bare], False, False
    there = _AND_BACK.sub("", bare)
    if between_two := re.fullmatch("between (.+) and (.+)", bare, re.IGNORECASE):
        yield list(between_two.groups()), True, False
    main, *via = _VIA.split(there)
    *starts, end = _ONWARD.split(main)
    if starts:
        between = [name for part in via for piece in _ALSO.split(part) for name in piece.split(", ")]
        yield [*starts, *via, end], there == bare, False
        yield [*starts, *between, end], there == bare, False
    listed = _ALSO.split(there)
    if len(listed) == 2 and is_adjective(listed[0]) and " " in listed[1]:  # "French and Italian Riviera"
        yield [f"{listed[0]} {listed[1].partition(' ')[2]}", listed[1]], False, True
    if len(listed) > 1:
        yield listed, False, True
    listed = [name for part in listed for name in part.split(",")]
    # "France, Italy" names two of a kind, where "Paris, Germany" is a mistake.
    kinds = [
        {area.kind for rank, area in enumerate(readings(name)) if not rank or area.weight >= 90}
        for name in listed[:2]
    ]
    if len(listed) > 2 or (len(listed) == 2 and kinds[0] & kinds[1]):
        yield listed, False, True
    if len(ends := re.split("-to-|-", there)) == 2:
        yield ends, True, True


def _read(text: str) -> _Reading | None:
    for typos, (names, one_way, famous) in itertools.product((False, True), list(_splits(text))):
        if len(names) <= _MOST_PLACES:
            exact = [readings(name) for name in names]
            known = [areas[0] for areas in exact if areas]
            found = [
                areas or (_slips(name, known) if typos else [])
                for name, areas in zip(names, exact, strict=True)
            ]
            needed = [_WELL_KNOWN * (famous and "," not in name) for name in names]
            if all(areas and areas[0].weight >= least for areas, least in zip(found, needed, strict=True)):
                return _Reading(found, one_way, tuple((n, at) for at, n in enumerate(names) if not exact[at]))
    return None


def _slips(name: str, beside: list[Area]) -> list[Area]:
    """What a misspelt name plainly means: a country or a famous place, or a town near the other names."""

    def is_plain(area: Area) -> bool:
        edits = OSA.distance(fold(name), fold(area.name))
        if area.kind == "country" and len(name) > 6:
            return edits <= 2
        return edits == 1 and any(_apart(area, other) < _ONE_DRIVE_KM for other in beside)

    if found := readings(name, typos=True):
        return found
    plain = list(filter(is_plain, dict.fromkeys([*near_matches(name), *slips_of(name)])))
    return plain[:1] if len({fold(area.name) for area in plain}) == 1 else []


def _apart(a: Area, b: Area) -> float:
    assert a.anchor and b.anchor
    return float(straight_km(a.anchor.lat, a.anchor.lon, b.anchor.lat, b.anchor.lon))


def _together(names: list[list[Area]], one_way: bool) -> list[Area]:
    """Of each name's readings, those that make one drive: "Boston to Portland" ends in Maine."""

    def score(areas: Sequence[Area]) -> float:
        spread = sum(np.log2(200 + _apart(a, b)) for a, b in itertools.pairwise(areas))
        ranks = sum(found.index(area) for area, found in zip(areas, names, strict=True))
        # A drive to Yellowstone ends in the park, and not just in the region that the guide files it under.
        ranks -= (
            15
            * one_way
            * sum(bool(a.landmark and found[0].region) for a, found in zip(areas, names, strict=True))
        )
        return sum(area.weight + 8 * (area.kind == "place") for area in areas) - 2 * ranks - 5 * float(spread)

    return list(max(itertools.product(*(areas[: 4 if len(names) < 5 else 2] for areas in names)), key=score))


def _whole(area: Area, others: list[Area]) -> Area:
    """In "England and Scotland", all of England is meant, and not only the guide's tour of it."""
    stops = stops_of(area)
    wholes = (o for o in others if stops and o.kind == "division" and o.holds_places(stops).any())
    return next(wholes, area)


def label(area: Area) -> str | None:
    """A full name that reads back as this very area."""
    return next(
        (text for text in area.labels() if (found := readings(text)) and found[0].key == area.key), None
    )


def _alternatives(chosen: Area, others: list[Area], margin: float) -> list[str]:
    kept = [chosen]
    for area in others[:12]:
        assert area.anchor
        same = any(
            area.key == other.key
            or (
                (area.kind == "place") == (other.kind == "place")
                and other.anchor is not None
                and (other.holds_places([area.anchor])[0] or area.holds_places([other.anchor])[0])
            )
            for other in kept
        )
        # A small town that once had the name, or has it in some other language, is no help.
        alike = area.weight >= 76 or fuzz.partial_ratio(fold(area.name), fold(chosen.name)) > 75
        if alike and not same and area.weight >= chosen.weight - margin:
            kept.append(area)
    return list(dict.fromkeys(filter(None, map(label, kept[1:]))))[:5]


def _unknown(text: str) -> UnknownDestination:
    parts = _ONWARD.split(_OPENING.sub("", text))
    missing = next((part for part in parts if not readings(part, typos=True)), text)
    near = dict.fromkeys(filter(None, map(label, near_matches(missing))))
    suggestions = [text.replace(missing, name) if len(parts) > 1 else name for name in near][:5]
    advice = f"Did you mean {' or '.join(suggestions[:3])}?" if near else "Try a country, a region or a town."
    return UnknownDestination(
        f"No place to drive in called “{missing}” was found. {advice}", suggestions=suggestions
    )


def resolve(text: str) -> Destination:
    """Read a country, region, town, sight or "A to B". Raises UnknownDestination, with near matches."""
    text = " ".join(text[:_LONGEST].replace("，", ",").split()).strip(" ,.!?\"'“”")
    reading = _read(text)
    if reading is None:
        raise _unknown(text)
    areas = _together(reading.names, reading.one_way) if len(reading.names) > 1 else reading.names[0][:1]
    respelt = tuple((typed, areas[at].name) for typed, at in reading.misspelt)
    if len(areas) > 1 and areas[0].key == areas[-1].key:  # "Rome to Florence to Rome" is a round trip
        areas, reading = areas[:-1], _Reading(reading.names[:-1])
    labels = [label(area) or area.labels()[0] for area in areas]
    joint = " to " if reading.one_way else " and "
    if len(areas) == 1:
        alternatives = _alternatives(areas[0], reading.names[0], 50)
    else:
        alternatives = [
            joint.join([*labels[:at], other, *labels[at + 1 :]])
            for at, (area, others) in enumerate(zip(areas, reading.names, strict=True))
            for other in _alternatives(area, [other for other in others if other.kind != "division"], 12)[:2]
        ]
    if len(areas) > 1 and not reading.one_way:
        areas = [_whole(area, others) for area, others in zip(areas, reading.names, strict=True)]
        labels = [
            text if area in readings(text) else label(area) or text
            for area, text in zip(areas, labels, strict=True)
        ]
    assert areas[0].anchor
    return Destination(
        reading=joint.join(labels),
        alternatives=tuple(alternatives),
        country=areas[0].anchor.country,
        keys=tuple(area.key for area in areas),
        one_way=reading.one_way,
        respelt=respelt,
    )
