"""Tells the place in the destination field from any wishes that were typed with it."""

import re
from contextlib import suppress
from functools import lru_cache

from tripdemo import world
from tripdemo.errors import UnknownDestination
from tripdemo.workflows.trip.request.english import read_english
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wish

_BREAK = re.compile(r" ?[,;:(.] ?| [-–—] | ")
_UNFINISHED = re.compile(r"\b(?:and|but|to|in|from|with|via|for|of|the|an?|by|our|my|no|not)$", re.I)
_GOES_ON = re.compile(r"(?:to|and|via) [A-Z]|[A-Z]\w* (?:to|and) ")
_MOST_CUTS = 12


@lru_cache(maxsize=128)
def split_destination(request: TripRequest) -> tuple[world.Destination, str]:
    """Where the trip goes, and the wishes in the field. Raises UnknownDestination."""
    text = request.destination
    try:
        return world.resolve(text), ""
    except UnknownDestination:
        if found := _place_then_wishes(request) or _wishes_alone(request):
            return found
        raise


def _opening(text: str, request: TripRequest, near: world.Destination | None) -> Wish | None:
    return next((wish for clause in read_english(text, request, near)[:1] for wish in clause.wishes), None)


def _place_then_wishes(request: TripRequest) -> tuple[world.Destination, str] | None:
    """As in "Iceland in a camper". The shortest name that leaves a wish wins."""
    text = request.destination
    first = _opening(text, request, None)
    if first and first.kind in ("start", "finish") and not text.lower().startswith(first.name.lower()):
        return None  # "Start in Munich" does not name the town of Start
    for cut in list(_BREAK.finditer(text))[:_MOST_CUTS]:
        name, rest = text[: cut.start()], text[cut.end() :]
        if _UNFINISHED.search(name) or _GOES_ON.match(rest):
            continue
        with suppress(UnknownDestination):
            near = world.resolve(name)
            first = _opening(rest, request, near)
            # A bare name after the place is a mistake in the place, as in "Paris, Germany".
            if first and not (first.kind == "place" and rest.lower().startswith(first.name.lower())):
                return near, rest
    return None


def _wishes_alone(request: TripRequest) -> tuple[world.Destination, str] | None:
    """As in "fly into Naples, home from Bari", where the places that are wished for are the destination."""
    clauses = read_english(request.destination, request, None)
    wishes = [wish for clause in clauses for wish in clause.wishes if wish.wanted]
    names = {
        kind: [w.name for w in wishes if w.kind == kind]
        for kind in ("start", "finish", "drive", "place", "stay")
    }
    if not all(clause.wishes for clause in clauses) or (
        len(clauses) > 1 and len(names["place"]) == len(wishes)
    ):
        return None
    ends = list(dict.fromkeys(names["start"][-1:] + names["finish"][-1:]))
    sights = list(dict.fromkeys(names["drive"][:1] or names["place"] + names["stay"]))
    text = " to ".join(ends) if len(ends) == 2 and not names["drive"] else " and ".join(sights or ends)
    with suppress(UnknownDestination):
        return world.resolve(text), request.destination
    return None
