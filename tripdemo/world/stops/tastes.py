"""What suits the party: which places appeal to it, and how long its days should be."""

import math
from typing import NamedTuple

from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.things import doable, things_at
from tripdemo.world.route import RouteBrief, Thing

_STYLE_TAGS = {
    "family": {"family", "beach", "wildlife", "lake"},
    "adventure": {"adventure", "hiking", "mountain", "nature", "desert"},
    "romantic": {"romantic", "wine", "village", "spa"},
    "business": {"city", "food"},
    "roadtrip": {"scenic"},
}


def liked_things(place: Place, brief: RouteBrief) -> list[Thing]:
    """What the party can do at a place, and has not refused. Only skiers ski."""
    refused = {*brief.avoid, *(() if "ski" in brief.interests else ("ski",))}
    return [thing for thing in doable(place, brief.month, brief.effort) if refused.isdisjoint(thing.kinds)]


def hours_by_day(place: Place, brief: RouteBrief) -> float:
    return sum(thing.hours for thing in liked_things(place, brief) if thing.time != "evening")


def unwanted(place: Place, brief: RouteBrief) -> bool:
    """Whether the party has refused what the place is best known for."""
    on_foot = brief.effort != "any" and place.sight and place.tags[:1] == ("hiking",)
    best = [kind for thing in things_at(place)[:1] for kind in thing.kinds] if brief.avoid else []
    return on_foot or not {*place.tags, *best}.isdisjoint(brief.avoid)


def interests_met(place: Place, brief: RouteBrief) -> float:
    """How many of the party's interests a place serves. One that it is not known for counts for less."""
    if not (brief.interests or brief.offering):
        return 0
    known_for = set(place.tags) & set(brief.interests)
    also = {kind for thing in liked_things(place, brief) for kind in thing.kinds} & set(brief.interests)
    named = sum(place.name in places for places in brief.offering)
    return min(2, len(known_for) + 0.25 * len(also - known_for) + 0.6 * named)


def appeal(place: Place, brief: RouteBrief) -> float:
    """A factor for the place's worth."""
    liked = 1 + 0.9 * interests_met(place, brief)
    liked += 0.2 if set(place.tags) & _STYLE_TAGS.get(brief.style, set()) else 0
    return liked * (0.25 if unwanted(place, brief) else 1)


def pointless(place: Place, brief: RouteBrief) -> bool:
    """Whether what people come to a sight for is out of season, or too much effort."""
    return not place.beds and any(not t.fits(brief.month, brief.effort) for t in things_at(place)[:1])


class Pace(NamedTuple):
    usual: float
    """The hours of a usual day, visits and driving together."""
    longest: float
    moving: float
    """How much the party minds changing beds, in the unit of `days/chain.py`."""
    roaming: float
    """A factor for the detour that a stop can justify."""


def _daylight_hours(lat: float, month: int) -> float:
    tilt = math.radians(-23.44) * math.cos(2 * math.pi * (month - 0.17) / 12)
    return 24 / math.pi * math.acos(max(-1, min(1, -math.tan(math.radians(lat)) * math.tan(tilt))))


def pace_for(brief: RouteBrief, lat: float) -> Pace:
    children = brief.style == "family" or "family" in brief.interests
    usual = (8.3 if brief.days <= 4 else 7.8 if brief.days <= 9 else 7.3) - 0.8 * (brief.style == "family")
    longest = brief.max_day_hours or (9 if brief.style == "family" else 10)
    light = _daylight_hours(lat, brief.month) if brief.month else 12
    longest = min(longest, max(7, light + 2))
    roaming = 0.25 if light < 6.2 else 0.65 if children else 1
    return Pace(min(usual, 0.86 * longest), longest, 26 if children else 13, roaming)
