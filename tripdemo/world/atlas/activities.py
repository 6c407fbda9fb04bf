"""What there is to do at a stop, with the months, the effort and the time of day of each thing.

The guide has one sentence for a place. It is cut into activities here, and data/activities.toml labels each.
"""

import calendar
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

from tripdemo.world.atlas.climate import ALL_YEAR, Climate, climate_at, months_between
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.files import once, read_toml
from tripdemo.world.route import Effort

Exertion = Literal["easy", "steps", "hike"]
TimeOfDay = Literal["any", "morning", "evening"]
_WITHIN = {"step_free": ("easy",), "gentle": ("easy", "steps"), "any": ("easy", "steps", "hike")}
_MONTHS = list(calendar.month_name)
_MONTH = "|".join(_MONTHS[1:])
_SPAN = re.compile(rf"\b(?:in|from|between) ({_MONTH})(?: (?:to|and) ({_MONTH}))?\b")
_REFERS_BACK = re.compile(r"^\w+ (\w+ )?(it|its|them|their|his|there)\b")


class Spot(Protocol):
    """A `Place` of the guide or a `Stop` of a route."""

    @property
    def name(self) -> str: ...
    @property
    def lat(self) -> float: ...
    @property
    def lon(self) -> float: ...
    @property
    def tags(self) -> tuple[str, ...]: ...
    @property
    def note(self) -> str: ...


@dataclass(frozen=True)
class Activity:
    """`text` is a clause, such as "swim in the lake", and `joint` is what ties it to the clause before."""

    text: str
    months: frozenset[int] = frozenset(ALL_YEAR)
    effort: Exertion = "easy"
    when: TimeOfDay = "any"
    joint: str = " and "
    spare: bool = False
    """It is not from the guide's sentence, and is offered only when that leaves little to do."""

    def suits(self, month: int | None, effort: Effort = "any") -> bool:
        return (month is None or month in self.months) and self.effort in _WITHIN[effort]

    def at(self, times: Sequence[TimeOfDay]) -> "Activity | None":
        """As it can be done at one of these times of day: "see the fort at sunset" may lose its sunset."""
        if self.when == "any" or self.when in times:
            return self
        rules = _rules()["when"]
        text = _pattern(rules["detachable"]).sub("", self.text)
        if _when(text) != "any" or _pattern(rules["essential"]).search(text):
            return None
        return replace(self, text=text, when="any")


def activities(spot: Spot) -> tuple[Activity, ...]:
    """The things that a spot's note names, in its order, and then a spare one if any of them has a limit."""
    return _activities(spot.name, spot.lat, spot.lon, spot.tags, spot.note)


def activity(text: str, spot: Spot) -> Activity:
    """Any clause, labelled for that spot's climate."""
    return _labelled(text, " and ", climate_at(spot.lat, spot.lon, spot.tags), south=spot.lat < 0)


def sentence_of(things: Sequence[Activity]) -> str:
    joints = ["", *(thing.joint for thing in things[1:])]
    if joints[-1] == ", " and not re.search(" (and|or) ", things[-1].text):
        joints[-1] = " and "
    text = "".join(joint + thing.text for joint, thing in zip(joints, things, strict=False))
    return f"{text[:1].upper()}{text[1:]}." if text else ""


@functools.lru_cache(maxsize=8192)
def _activities(name: str, lat: float, lon: float, tags: tuple[str, ...], note: str) -> tuple[Activity, ...]:
    climate = climate_at(lat, lon, tags)
    found: list[Activity] = []
    for joint, text in _clauses(note):
        thing = _labelled(text, joint, climate, south=lat < 0)
        if name in _rules()["on_foot"] or ("hiking" in tags and text.startswith(("walk up", "climb"))):
            thing = replace(_labelled(f"hike {text}", joint, climate, south=lat < 0), text=text)
        # In "hike to the falls and swim in the pool", the pool is at the end of the hike.
        if found and found[-1].effort == "hike" and "or" not in joint and text.islower():
            thing = replace(thing, effort="hike", months=thing.months & found[-1].months)
        found.append(thing)
    if any(thing != Activity(thing.text, joint=thing.joint) for thing in found):
        found += [Activity(text, spare=True) for text in _spare(name, lat, lon, tags)]
    return tuple(found)


def _spare(name: str, lat: float, lon: float, tags: tuple[str, ...]) -> Iterator[str]:
    if also := _rules()["also"].get(name):
        yield also[0].lower() + also[1:-1]
    elif gazetteer().find(name, lat, lon, km=10) is not None:
        yield f"look round {name}"
    elif name not in _rules()["on_foot"]:
        yield (
            "take in the view from the shore" if {"beach", "lake"} & set(tags) else "see it from the roadside"
        )


def _clauses(note: str) -> list[tuple[str, str]]:
    """Each with the words that join it to the one before."""
    if not note:
        return []
    verbs = "|".join(_rules()["verbs"].split())
    cut = _pattern(rf"(,? (?:and then|then|and|or) |, )(?=(?-i:{verbs})\b)")
    parts = [" and ", *cut.split(note[0].lower() + note[1:].removesuffix("."))]
    found: list[tuple[str, str]] = []
    waiting = False
    for joint, text in zip(parts[::2], parts[1::2], strict=True):
        if found and (waiting or _REFERS_BACK.match(text)):
            found[-1] = (found[-1][0], found[-1][1] + joint + text)
        else:
            found.append((joint, text))
        waiting = bool(_pattern(rf"({_rules()['preparing']})\b").match(text))
    return found


def _labelled(text: str, joint: str, climate: Climate, *, south: bool) -> Activity:
    efforts: tuple[Exertion, ...] = ("hike", "steps")
    matching = [name for name in efforts if _pattern(_rules()["effort"][name]).search(text)]
    effort: Exertion = matching[0] if matching else "easy"
    return Activity(text, frozenset(_months(text, climate, south=south)), effort, _when(text), joint)


def _when(text: str) -> TimeOfDay:
    times: tuple[TimeOfDay, ...] = ("evening", "morning")
    return next((time for time in times if _pattern(_rules()["when"][time]).search(text)), "any")


def _months(text: str, climate: Climate, *, south: bool) -> Sequence[int]:
    for name, (first, last) in _rules()["named"].items():
        if name in text:
            return months_between(first, last)
    if (span := _SPAN.search(text)) and "best" not in text:
        return months_between(_MONTHS.index(span[1]), _MONTHS.index(span[2] or span[1]))
    for season in _rules()["season"]:
        if _pattern(season["words"]).search(text):
            northern = months_between(*ends) if (ends := season["months"][climate]) else ()
            return [(month + 5) % 12 + 1 for month in northern] if south else northern
    return ALL_YEAR


@functools.cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text.replace("\n", ""), re.IGNORECASE)


@once
def _rules() -> dict[str, Any]:
    return read_toml("activities.toml")
