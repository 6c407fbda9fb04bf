"""Chooses what to do at each stop, for the month, the party, the hours there and the time of day."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from functools import lru_cache

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.interests import is_for, serves
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Route, RouteDay, Stop, Thing
from tripdemo.world.atlas.spelling import mentions
from tripdemo.world.atlas.things import doable, things_at
from tripdemo.world.route import Effort

# A sight this many minutes from the bed can be seen at sunrise or sunset.
_NEAR_THE_BED = 40
_FREE_DAY_HOURS, _AFTER_WORK_HOURS, _FULL_DAY_HOURS, _LEEWAY_HOURS = 5, 1.5, 9.5, 0.5
_MOST_AT_A_STOP, _BETWEEN_HOURS = 4, 0.5
_AT_NIGHT = re.compile(r"evening|night|dusk|dark|sunset|sundown|sun (?:set|go)", re.IGNORECASE)
_WAYS = "to|through|along|round|around|among|between|past|beside|beneath|out|across|by|into|inside|in|on|from"
_ON_FOOT = re.compile(rf"(?:^|(?<=\. )|(?<=and )|(?<=, ))(?i:walk|stroll|wander)(?= (?:({_WAYS})\b)?)")


def effort_of(wishes: Wishes) -> Effort:
    """Those who ask to take it easy are spared steps, as well as hikes."""
    return "step_free" if wishes.step_free or wishes.of("easy") else "gentle" if wishes.no_hiking else "any"


def identity(stop: Stop) -> tuple[str, int]:
    """Tells two towns of one name apart, such as the Springfields of Route 66."""
    return stop.name, round(stop.lat * 10)


@lru_cache(maxsize=64)
def with_things(request: TripRequest, wishes: Wishes, route: Route) -> Route:
    """The route with things to do at each visit, on each free day and in the evenings. None comes twice."""
    chooser = _Chooser(request, wishes, route)
    return route.model_copy(update={"days": tuple(map(chooser.fill, route.days))})


class _Chooser:
    def __init__(self, request: TripRequest, wishes: Wishes, route: Route) -> None:
        self._request, self._wishes, self._days = request, wishes, route.days
        self._children = request.trip_type == "family" or wishes.with_children
        self._visited = {stop.name for day in route.days for stop in day.stops if stop.visit}
        self._unserved = list(wishes.of("interest"))
        self._told: set[str] = set()
        self._seen: set[tuple[str, int]] = set()

    def fill(self, day: RouteDay) -> RouteDay:
        stops = tuple(self._filled(day, index) for index in range(len(day.stops)))
        return day.model_copy(update={"stops": stops})

    def _filled(self, day: RouteDay, index: int) -> Stop:
        stop, today = day.stops[index], self._request.first_day + timedelta(day.day - 1)
        times, working = self._times(day, index), day.rest and self._request.trip_type == "business"
        free = _AFTER_WORK_HOURS if working else _FREE_DAY_HOURS
        hours = stop.hours if stop.visit else free if day.rest else 0
        waking = index == 0 and day.day > 1 and bool(self._unserved)
        left = self._left(stop, today) if hours or waking or "evening" in times else []
        by_day = [thing for thing in left if thing.time in times and thing.time != "evening"]
        load, at_the_bed = _load(day), index == len(day.stops) - 1 and day is not self._days[-1]
        if by_day and (hours or at_the_bed) and not working and self._may_run_on(by_day[0], stop, day):
            hours = max(hours, by_day[0].hours)
        things = _within(hours, by_day, most=-(-len(by_day) // self._days_to_fill(day, stop)))
        if waking and not things:  # what was wished for at dawn is done before they leave
            things = [
                t for t in by_day if t.time == "morning" and any(is_for(w, t, stop) for w in self._unserved)
            ][:1]
        things.sort(key=lambda thing: thing.time != "morning")
        if "evening" in times and (at_the_bed or stop.visit) and (load <= _FULL_DAY_HOURS or stop.visit):
            things += [thing for thing in left if thing.time == "evening"][:1]
        if at_the_bed and not things and load < _FREE_DAY_HOURS and stop.name not in self._visited:
            things = by_day[:1]
        self._told.update(thing.text for thing in things)
        self._unserved = [w for w in self._unserved if not any(is_for(w, thing, stop) for thing in things)]
        note = " ".join(map(_sentence, things))
        if stop.visit and identity(stop) not in self._seen:
            self._seen.add(identity(stop))
            note = note or self._nothing_fits(stop, today.month)
        return stop.model_copy(update={"things": tuple(things), "note": _worded(note, self._wishes)})

    def _may_run_on(self, thing: Thing, stop: Stop, day: RouteDay) -> bool:
        """What was wished for may take the rest of the day, as may anything on a day without driving."""
        wished = any(is_for(wish, thing, stop) for wish in self._unserved)
        return (wished or not day.legs) and thing.hours <= stop.hours + _FULL_DAY_HOURS - _load(day)

    def _days_to_fill(self, today: RouteDay, stop: Stop) -> int:
        """This day and the later ones with time at the stop, which share what there is to do."""
        later = ([each for each in day.stops if each.visit or day.rest] for day in self._days[today.day :])
        return 1 + sum(identity(stop) in map(identity, stops) for stops in later)

    def _left(self, stop: Stop, today: date) -> list[Thing]:
        """What the party could still do there, the most wanted first."""
        wishes = self._wishes
        # What has a stop of its own on the route is left for that stop.
        others = [name for name in self._visited if name not in stop.name and len(name) > 5]
        unfit = ("adults", "teens") if wishes.small_children else ("adults",) if self._children else ()
        daring = self._request.trip_type == "adventure" or "adventure" in wishes.wanted("interest")
        things = [
            thing
            for thing in doable(stop, today.month, effort_of(wishes))
            if thing.text not in self._told
            and thing.is_on(today.weekday())
            and (
                (thing.suits not in unfit and (daring or not _is_a_thrill(thing)))
                or any(is_for(wish, thing, stop) for wish in self._unserved)
            )
            and ("ski" not in thing.kinds[:1] or "ski" in wishes.wanted("interest") or "skis" in wishes.cargo)
            and not any(serves(w, thing.kinds, thing.text) for w in wishes.of("interest", wanted=False))
        ]
        things = [thing for thing in things if not any(name in thing.text for name in others)] or things
        named = [name for name in wishes.wanted("place") if not mentions(stop.name, name)]

        def lateness(at: int, thing: Thing) -> float:
            asked = any(mentions(thing.text, name) for name in named)
            wanted = sum(is_for(wish, thing, stop) for wish in self._unserved)
            liked = max(
                (1 + bool(w.detail) for w in wishes.of("interest") if is_for(w, thing, stop)), default=0
            )
            for_them = thing.suits == "kids" if self._children else self._request.trip_type in thing.kinds
            childish = thing.suits == "kids" and not self._children and at > 0
            return at - 3 * (at == 0) - 99 * asked - 20 * wanted - 4 * liked - 2.5 * for_them + 3 * childish

        things = [thing for _, thing in sorted(enumerate(things), key=lambda each: lateness(*each))]
        # Each wish gets one thing before any gets a second.
        firsts = [next((t for t in things if is_for(wish, t, stop)), None) for wish in self._unserved]
        return sorted(things, key=lambda thing: thing not in (*things[:1], *firsts))

    def _times(self, day: RouteDay, index: int) -> list[str]:
        def near(minutes: int, between: Sequence[Stop]) -> bool:
            return minutes <= _NEAR_THE_BED and not any(stop.visit for stop in between)

        minutes, times = [leg.minutes + leg.ferry_minutes for leg in day.legs], ["any"]
        if day.day > 1 and near(sum(minutes[:index]), day.stops[:index]):
            times.append("morning")
        leaving = index == 0 and day.legs
        if day is not self._days[-1] and not leaving and near(sum(minutes[index:]), day.stops[index + 1 :]):
            times.append("evening")
        return times

    def _nothing_fits(self, stop: Stop, month: int) -> str:
        if not things_at(stop):
            return stop.note
        if doable(stop, month, effort_of(self._wishes)):
            return ""
        if doable(stop, month):
            return "The way in is too rough for your party, so go only as far as the road does."
        return "What people come for is out of season, so check what is open."


def _load(day: RouteDay) -> float:
    """The hours of driving and visits."""
    return day.minutes / 60 + sum(stop.hours for stop in day.stops)


def _is_a_thrill(thing: Thing) -> bool:
    """Such as a bungee jump, which nobody should be sent on unasked."""
    return thing.kinds == ("adventure",) and thing.suits in ("teens", "adults")


def _within(hours: float, things: Sequence[Thing], most: int) -> list[Thing]:
    """The first that fit into the hours together. A visit too short for any gets the shortest."""
    taken: list[Thing] = []
    for thing in things if hours else ():
        needed = sum(each.hours for each in (*taken, thing)) + _BETWEEN_HOURS * len(taken)
        if len(taken) < min(most, _MOST_AT_A_STOP) and needed <= hours + _LEEWAY_HOURS:
            taken.append(thing)
    return taken or sorted(things, key=lambda thing: thing.hours)[: hours > 0]


def _sentence(thing: Thing) -> str:
    if thing.time == "evening" and not _AT_NIGHT.search(thing.text):
        return f"In the evening, {thing.text[0].lower()}{thing.text[1:]}."
    return f"{thing.text}."


def _worded(note: str, wishes: Wishes) -> str:
    """Someone in a wheelchair is not told to walk."""

    def verb(found: re.Match[str]) -> str:
        word = "go" if found[1] else "explore"
        return word.capitalize() if found[0].istitle() else word

    return _ON_FOOT.sub(verb, note) if wishes.step_free else note
