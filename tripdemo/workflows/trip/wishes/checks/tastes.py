"""Checks what the days ask the party to do: their interests, and how much effort they can make."""

import re

from tripdemo.words import counted, listed
from tripdemo.workflows.trip.wishes.checks.planned import Check, Finding, Planned
from tripdemo.workflows.trip.wishes.interests import offers, places_for, serves
from tripdemo.workflows.trip.wishes.terms import Named, terms, terms_in
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world import Stop
from tripdemo.world.atlas.guide import known_places
from tripdemo.world.atlas.things import things_at

_HIKE = "hik(?:e|es|ing)|trek(?:s|king)?|scramble|via ferrata|ladders|climb (?:mount|the (?:peak|volcano))"
_STEPS = "climb(?:ing)?|descend|steps|stair(?:s|case|way)?|walk (?:up|down|behind)|footpath|kayak|cycle"
_OF_A_NIGHT = {
    "one", "1", "night", "nite", "overnight", "sleep", "sleeping", "stay", "staying", "in", "by", "on", "at",
}  # fmt: skip
_DETOUR_KM = 80
_AURORA, _AURORA_LATITUDE, _DARK_MONTHS = "the northern lights", 62, (9, 10, 11, 12, 1, 2, 3)


def _theme(wish: Wish) -> str:
    return wish.detail or terms("interest")[wish.name].name


def _offers(wish: Wish, planned: Planned, day: int, stop: Stop) -> bool:
    """What was asked for by name must also be in the day's words, once they are written."""
    if not offers(wish, stop, stop.things) or not (stop.visit or stop.things):
        return False
    tags = [*stop.tags, *(kind for thing in stop.things for kind in thing.kinds)]
    return not (planned.texts and wish.detail) or serves(wish, tags, f"{planned.texts[day - 1]} {stop.name}")


def is_about(wish: Wish, stop: Stop) -> bool:
    """A town with a beach may suit those who want none. A stop that is made for its beach does not."""
    if any(serves(wish, thing.kinds, thing.text) for thing in stop.things):
        return True
    there = things_at(stop)
    only_that = bool(there) and all(serves(wish, thing.kinds, thing.text) for thing in there)
    return only_that or (not stop.things and serves(wish, stop.tags[:1], stop.name))


def interest(wish: Wish, planned: Planned) -> Finding:
    if not wish.wanted:
        if wish.name == "hiking" and not wish.detail:
            return _effort(wish, planned)
        for day, stop in planned.visits:
            if is_about(wish, stop):
                return Finding(
                    wish, False, f"Day {day} visits {stop.name} for {_theme(wish)}.", day, stop.name
                )
        return Finding(wish, True, f"No stop is made for {_theme(wish)}.")
    if wish.detail == _AURORA:
        return _dark_nights(wish, planned)
    serving = [(day, stop) for day, stop in planned.stops if _offers(wish, planned, day, stop)]
    passes = [(day.day, road) for day in planned.days for leg in day.legs for road in leg.seasonal_roads]
    if wish.detail == "mountain passes" and passes:
        return Finding(wish, True, f"Day {passes[0][0]} drives {passes[0][1]}.")
    if not serving:
        return Finding(wish, False, _why_none(wish, planned))
    names = list(dict.fromkeys(stop.name for _, stop in serving))
    kept = len({day for day, _ in serving}) >= wish.amount
    return Finding(wish, kept, f"{'At' if kept else 'Only at'} {listed(names[:4])}.", serving[0][0], names[0])


def _why_none(wish: Wish, planned: Planned) -> str:
    """The guide is not the world, so what it lacks may well be there."""
    stops, first = [stop for _, stop in planned.stops], planned.request.first_day
    if near := places_for(wish, stops, _DETOUR_KM, first.month):
        if near[0].name in {stop.name for stop in stops}:
            return f"The guide has {_theme(wish)} at {near[0].name}, but the time there does not allow it."
        return f"No day has {_theme(wish)}. The nearest that the guide knows of is at {near[0].name}."
    if near := places_for(wish, stops, _DETOUR_KM, None):
        return f"The guide has {_theme(wish)} at {near[0].name}, but not in {first:%B}."
    named, rest = terms_in(wish.detail, "interest")
    if named and rest:
        core = wish.model_copy(update={"name": named[0].key, "detail": named[0].narrow, "amount": 0})
        if (found := interest(core, planned)).kept:
            return f"The plan has {_theme(core)}. {found.why} But it cannot vouch for “{' '.join(rest)}”."
    return f"The guide does not know where to find {_theme(wish)} near this route, so ask there."


def _dark_nights(wish: Wish, planned: Planned) -> Finding:
    north = sum(bed.lat >= _AURORA_LATITUDE for _, bed in planned.beds)
    if north and planned.request.first_day.month in _DARK_MONTHS:
        return Finding(
            wish, True, f"{counted(north, 'night')} far enough north and dark enough, if the sky is clear."
        )
    return Finding(wish, False, "They take nights in the far north, from September to March.")


def _within_reach(wish: Wish, planned: Planned) -> bool:
    stops = [stop for _, stop in planned.stops]
    return bool(places_for(wish, stops, _DETOUR_KM, planned.request.first_day.month))


def is_up_to_the_route(wish: Wish, planned: Planned) -> bool:
    """No route is to blame for lacking what the guide does not have, and effort is up to the day's words."""
    if wish.kind != "interest" or wish.detail == _AURORA:
        return False
    return _within_reach(wish, planned) if wish.wanted else wish.name != "hiking"


def _night(wish: Wish, planned: Planned) -> Finding:
    """A plan chooses no lodgings, so it can vouch for a night in the desert, but not for the camp."""
    beds = [(day, bed) for day, bed in planned.beds if wish.name in bed.tags or wish.name in _tags_of(bed)]
    if not beds:
        return Finding(wish, False, "The plan chooses towns and not lodgings, so book that night yourself.")
    (day, bed), (named, rest) = beds[0], terms_in(wish.detail, "interest")
    why = f"Night {day} is at {bed.name}, which is known for {terms('interest')[wish.name].name}."
    if named == [Named(wish.name)] and _OF_A_NIGHT.issuperset(rest):
        return Finding(wish, True, why)
    return Finding(wish, False, f"{why} The plan chooses no lodging, so book that yourself.")


def _tags_of(bed: Stop) -> set[str]:
    """A stop where they only sleep carries no tags of its own."""
    return {tag for place in known_places() if place.name == bed.name for tag in place.tags}


def _effort(wish: Wish, planned: Planned) -> Finding:
    """The things' own labels count, and so do the days' words, which a model may have written."""
    step_free = wish.kind == "step_free"
    for day, stop in planned.stops:
        if hard := [t for t in stop.things if not t.fits(None, "step_free" if step_free else "gentle")]:
            return Finding(wish, False, f"Day {day} says: “{hard[0].text}.”", day)
    pattern = rf"(?<!no )(?<!without )\b(?:{f'{_HIKE}|{_STEPS}' if step_free else _HIKE})\b"
    for day, text in enumerate(planned.texts, 1):
        for sentence in re.split(r"(?<=\.) ", text):
            if re.search(pattern, sentence, re.IGNORECASE):
                return Finding(wish, False, f"Day {day} says: “{sentence}”", day)
    if step_free:
        return Finding(
            wish, True, "No day suggests steps, a climb or a hike. Check access with each sight and bed."
        )
    return Finding(wish, True, "No day suggests a hike.")


CHECKS: dict[str, Check] = {"interest": interest, "step_free": _effort, "easy": _effort, "night": _night}
