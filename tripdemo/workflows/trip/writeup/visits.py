"""Fits what the guide says of each stop to the month, the party and the time of day."""

import re
from collections.abc import Sequence
from datetime import timedelta

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Route, RouteDay, Stop
from tripdemo.world.atlas.activities import Activity, TimeOfDay, activities, sentence_of
from tripdemo.world.route import Effort

# A sight this many minutes from the bed can be seen at sunrise or sunset.
_NEAR_THE_BED = 40
_A_GLIMPSE_HOURS = 3
_REFUSED = {"art": re.compile(r"[Mm]useum|[Gg]aller(y|ies)"), "wine": re.compile(r"\bwine")}
_TOO_DARING = re.compile(
    r"^(raft|dive|paraglide|windsurf|kitesurf|scramble)|ladders|canyoning|ferrata|glacier walk"
)
_WAYS = "to|through|along|round|around|among|between|past|beside|beneath|out|across|by|into|inside|in|on|from"
_ON_FOOT = re.compile(
    rf"(?:^|(?<=, )|(?<=and )|(?<=then )|(?<=or ))(?i:walk|stroll|step)(?= (?:({_WAYS})\b)?)"
)


def effort_of(wishes: Wishes) -> Effort:
    """Those who ask to take it easy are spared steps, as well as hikes."""
    return "step_free" if wishes.step_free or wishes.of("easy") else "gentle" if wishes.no_hiking else "any"


def identity(stop: Stop) -> tuple[str, int]:
    """Tells two towns of one name apart, such as the Springfields of Route 66."""
    return stop.name, round(stop.lat * 10)


def with_fitting_notes(request: TripRequest, wishes: Wishes, route: Route) -> Route:
    """The route with each visit's note cut down to what can be done then. Nothing is said twice."""
    left: dict[tuple[str, int], list[Activity]] = {}
    days, visited = [], {stop.name for day in route.days for stop in day.stops if stop.visit}
    for day in route.days:
        month, stops = (request.first_day + timedelta(day.day - 1)).month, []
        for index, stop in enumerate(day.stops):
            note = ""
            if stop.visit:
                fresh = identity(stop) not in left
                if fresh:
                    left[identity(stop)] = _not_told_elsewhere(_possible(stop, month, wishes), stop, visited)
                times = _times(day, index, last=day is route.days[-1])
                note = _take(left[identity(stop)], times, stop, wishes, fresh=fresh)
                if fresh and not note:
                    note = _nothing_fits(stop, month, wishes)
            stops.append(stop.model_copy(update={"note": _worded(note, wishes)}))
        days.append(day.model_copy(update={"stops": tuple(stops)}))
    return route.model_copy(update={"days": tuple(days)})


def _possible(stop: Stop, month: int, wishes: Wishes) -> list[Activity]:
    refused = [_REFUSED[tag] for tag in wishes.refused("interest") if tag in _REFUSED]
    refused += [_TOO_DARING] * wishes.small_children
    return [
        thing
        for thing in activities(stop)
        if thing.suits(month, effort_of(wishes)) and not any(words.search(thing.text) for words in refused)
    ]


def _not_told_elsewhere(things: list[Activity], stop: Stop, visited: set[str]) -> list[Activity]:
    """Without what has a stop of its own on the route, as long as something else is left."""
    others = [name.removesuffix(" Castle") for name in visited if name not in stop.name and len(name) > 5]
    own = [thing for thing in things if not any(name in thing.text for name in others)]
    return own if any(not thing.spare for thing in own) else things


def _take(
    things: list[Activity], times: Sequence[TimeOfDay], stop: Stop, wishes: Wishes, *, fresh: bool
) -> str:
    """Removes what fits this visit from `things`, and gives it as a sentence."""
    fitting = {thing: now for thing in things if (now := thing.at(times))}
    taken = [thing for thing in fitting if not thing.spare] or (list(fitting) if fresh else [])
    # A few hours in a city hold one thing, and whatever was asked for by name.
    if "city" in stop.tags and 0 < stop.hours < _A_GLIMPSE_HOURS:
        asked = [
            word.casefold()
            for wish in wishes.items
            if wish.wanted
            for word in (wish.name, wish.detail)
            if word
        ]
        taken = [thing for thing in taken if any(word in thing.text.casefold() for word in asked)] or taken[
            :1
        ]
    things[:] = [thing for thing in things if thing not in taken]
    return sentence_of([fitting[thing] for thing in taken])


def _times(day: RouteDay, index: int, *, last: bool) -> list[TimeOfDay]:
    def near(minutes: int, between: Sequence[Stop]) -> bool:
        return minutes <= _NEAR_THE_BED and not any(stop.visit for stop in between)

    minutes = [leg.minutes + leg.ferry_minutes for leg in day.legs]
    times: list[TimeOfDay] = []
    if day.day > 1 and near(sum(minutes[:index]), day.stops[:index]):
        times.append("morning")
    if not last and near(sum(minutes[index:]), day.stops[index + 1 :]):
        times.append("evening")
    return times


def _nothing_fits(stop: Stop, month: int, wishes: Wishes) -> str:
    things = activities(stop)
    if not things or any(thing.suits(month, effort_of(wishes)) for thing in things):
        return ""
    if any(thing.suits(month) for thing in things):
        return "The way in is too rough for your party, so go only as far as the road does."
    return "What people come for is out of season, so check what is open."


def _worded(note: str, wishes: Wishes) -> str:
    """Someone in a wheelchair is not told to walk."""

    def verb(found: re.Match[str]) -> str:
        word = "go" if found[1] else "explore"
        return word.capitalize() if found.start() == 0 else word

    return _ON_FOOT.sub(verb, note) if wishes.step_free else note
