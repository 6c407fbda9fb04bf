"""What suits the party: which places appeal to it, and how long its days should be."""

import math
from typing import NamedTuple

from tripdemo.world.atlas.activities import activities
from tripdemo.world.atlas.guide import Place
from tripdemo.world.route import RouteBrief

_STYLE_TAGS = {
    "family": {"family", "beach", "wildlife", "lake"},
    "adventure": {"adventure", "hiking", "mountain", "nature", "desert"},
    "romantic": {"romantic", "wine", "village", "spa"},
    "business": {"city", "food"},
    "roadtrip": {"scenic"},
}


def unwanted(place: Place, brief: RouteBrief) -> bool:
    """A museum of any subject counts as art for those who want neither."""
    on_foot = brief.effort != "any" and place.sight and place.tags[:1] == ("hiking",)
    return on_foot or not {*place.tags, *["art"] * ("museum" in place.note.lower())}.isdisjoint(brief.avoid)


def appeal(place: Place, brief: RouteBrief) -> float:
    """A factor for the place's worth."""
    tags = set(place.tags)
    liked = 1 + 0.9 * min(2, len(tags & set(brief.interests)))
    liked += 0.2 * bool(tags & _STYLE_TAGS.get(brief.style, set()))
    return liked * (0.25 if unwanted(place, brief) else 1)


def pointless(place: Place, brief: RouteBrief) -> bool:
    """Whether all that people come to a sight for is out of season, or too much effort."""
    things = [thing for thing in activities(place) if not thing.spare] if not place.beds else []
    return bool(things) and not any(thing.suits(brief.month, brief.effort) for thing in things)


class Pace(NamedTuple):
    usual: float
    """The hours of a usual day, visits and driving together."""
    longest: float
    moving: float
    """How much the party minds changing beds, in the unit of `days/calendar.py`."""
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
