"""Checks on the days' words, whoever wrote them."""

import re

from tripdemo import world
from tripdemo.flow import Rejection, Verdict, accept, retry, rewrite
from tripdemo.words import counted, listed
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.days import describe_days
from tripdemo.workflows.trip.writeup.visits import with_things
from tripdemo.world import Route

_FIGURE = re.compile(
    r"[€$£] ?\d[\d,.]*|\d[\d,.]* ?(?:€|euros?\b|miles?\b)|(?P<km>\d[\d,.]*)[ -]?(?:km|kilomet(?:re|er)s?)\b"
)


def right_days(texts: list[DayText], route: Route) -> Verdict:
    if len(texts) == len(route.days):
        return accept()
    return retry(f"The trip has {counted(len(route.days), 'day')}, and this has {len(texts)}.")


def known_places(
    texts: list[DayText],
    request: TripRequest,
    wishes: Wishes,
    route: Route,
    rejections: tuple[Rejection, ...],
) -> Verdict:
    """A writer who strays gets one more try. After that, rules write those days, and the rest are kept."""
    plain = describe_days(request, wishes, route)
    if texts == plain:
        return accept()
    fitted = with_things(request, wishes, route)
    stops = [stop for day in (*route.days, *fitted.days) for stop in day.stops]
    given = ". ".join([route.reading, *dict.fromkeys(f"{stop.name}. {stop.note}" for stop in stops)])
    allowed = world.places_named(given)
    strays = [
        {
            name
            for name in world.places_named(f"{text.title}. {text.description}") - allowed
            if name not in given
        }
        for text in texts
    ]
    if not any(strays):
        return accept()
    reason = f"Not on the route: {listed(sorted(set().union(*strays)))}."
    if not rejections:
        return retry(f"{reason} Name only each day's own stops.")
    return _replace(texts, plain, [bool(names) for names in strays], reason)


def true_figures(texts: list[DayText], request: TripRequest, wishes: Wishes, route: Route) -> Verdict:
    """Distances and prices come from code, and every day needs its words."""
    plain = describe_days(request, wishes, route)
    faulty = []
    for text, own, day in zip(texts, plain, route.days, strict=True):
        distances = {str(km) for km in (day.km, *(leg.km for leg in day.legs))}
        figures = _FIGURE.finditer(f"{text.title} {text.description}")
        invented = any(found["km"] not in distances and found[0] not in own.description for found in figures)
        faulty.append(invented or not text.title or not text.description)
    reason = "A day was blank, or had a distance or price that is not in the facts."
    return _replace(texts, plain, faulty, reason) if any(faulty) else accept()


def _replace(texts: list[DayText], plain: list[DayText], faulty: list[bool], reason: str) -> Verdict:
    mended = [
        own.model_copy(update={"replaced": True}) if bad else text
        for text, own, bad in zip(texts, plain, faulty, strict=True)
    ]
    days = [str(number) for number, bad in enumerate(faulty, 1) if bad]
    return rewrite(
        mended, f"{reason} Rules wrote {'day' if len(days) == 1 else 'days'} {listed(days)} instead."
    )


ON_ITINERARY = (right_days, known_places, true_figures)
