"""The rules for where a trip starts and ends, and for the flight home."""

import re

from tripdemo.workflows.trip.request.english.parse import Found, Rule, wish
from tripdemo.workflows.trip.request.english.places import NEAR_KM
from tripdemo.workflows.trip.request.wishes import Wish

_FLYING = re.compile("fl[yi]|plane")


def _flies(found: Found) -> bool:
    return any(_FLYING.search(token.text) for token in found.clause.all("FLY", "END", "START", "BOTH"))


def _both(found: Found) -> list[Wish]:
    found.clause.take("FLY")
    return [wish("start", found.place()), wish("finish", found.place())]


def _flight(found: Found) -> list[Wish] | None:
    homeward = _flies(found) or (
        found.clause.has("END", "LEAVE") and any(_FLYING.search(t.text) for t in found.parse.tokens)
    )
    if not homeward or found.clause.has("START", "ARRIVE") or not found.one("CLOCK").value < 24:
        return None
    if not found.clause.has("PLACE", "THERE"):
        found.clause.take("FLY", "END", "LEAVE", "LAST")
    return [wish("flight", amount=found.one("CLOCK").value)]


def _flight_out(found: Found) -> list[Wish] | None:
    """In "we fly from Leeds to Faro" the drive starts in Faro. A flight within the trip is not planned."""
    origin, landing = found.all("PLACE")
    if origin.value <= NEAR_KM:
        return [wish("finish", origin.key)] if landing.value > NEAR_KM else None
    return [wish("start", landing.key)]


def _one_end(found: Found) -> list[Wish] | None:
    """One place and its cue. To leave from somewhere is to start there, unless there is a start already."""
    name, flies = found.place(), _flies(found)
    between = [
        t
        for t in found.clause.all("PERSON", "CHILD")
        if found.tokens[0].start < t.start < found.tokens[-1].start
    ]
    if between and name and found.tokens[0].text.startswith(("pick", "collect", "drop")):
        return [wish("place", name)]  # a passenger is fetched, and not the car
    started = found.parse.said("start", before=found.tokens[0].start)
    lands_later = any(t.kind == "START" and not t.read and t not in found.tokens for t in found.parse.tokens)
    if found.has("START") or (found.has("IN") and not found.has("END", "LEAVE", "ARRIVE", "FLY", "LAST")):
        finishes = False
    elif found.has("END", "LAST", "FLY") or found.clause.has("LAST"):
        finishes = True
    elif found.has("ARRIVE"):
        finishes = bool(started) and not flies
    else:
        finishes = bool(started) or lands_later or flies
    from_home = flies and finishes and any(place.value > 4 * NEAR_KM for place in found.all("PLACE"))
    if not name or from_home:
        return None
    found.clause.take("FLY", "LAST", *(("END", "LEAVE") if finishes else ("START", "ARRIVE")))
    return [wish("finish" if finishes else "start", name)]


def _with_a_stay(found: Found) -> list[Wish]:
    """As in "start with three nights in Rome". The nights are left for their own rule."""
    place = next(token for token in found.clause.all("PLACE") if token.start > found.tokens[0].start)
    return [wish("start" if found.has("START") else "finish", place.key)]


def _in_and_out(found: Found) -> list[Wish]:
    first, last = found.all("PLACE")
    return [wish("start", first.key), wish("finish", last.key)]


def _a_to_b(found: Found) -> list[Wish] | None:
    """Beside a start or a finish, or a named drive, "from A to B" is only a part of the trip."""
    first, *between, last = found.all("PLACE")
    if found.clause.has("DAY_TRIPS", "ROAD") or found.parse.said("finish"):
        return None
    if any(token.text.startswith("prefer") for token in found.clause.tokens):
        return None
    if not first.read and (found.parse.said("start") or found.clause.has("ROUTE")):
        return None
    back = any(token.kind == "BOTH" and token.start > last.start for token in found.clause.tokens)
    start = [] if first.read else [wish("start", first.key)]
    return [
        *start,
        *(wish("place", place.key) for place in between),
        wish("place" if back else "finish", last.key),
    ]


def _start(found: Found) -> list[Wish] | None:
    landed = any(token.text == "into" and token.start < found.tokens[0].start for token in found.parse.tokens)
    if found.parse.said("start") or landed:
        return [wish("finish", found.place())] if found.has("OUT") else None
    # "A couple from Ohio" do not set out from there.
    first, clause = found.tokens[0], found.clause
    origin = any(
        t.start < first.start and (t.kind == "PERSON" or t.text in ("a couple", "couple"))
        for t in clause.tokens
    )
    sets_out = clause.has("DRIVE", "VEHICLE", "HIRE") or first is clause.tokens[0]
    far = any(place.value > NEAR_KM for place in found.all("PLACE"))
    return [wish("start", found.place())] if found.place() and (sets_out or not (origin or far)) else None


def _round_trip(found: Found) -> list[Wish]:
    found.clause.take("START", "END", "FLY")
    return [wish("round_trip")]


def _comes_back(found: Found) -> list[Wish] | None:
    """As in "from Denver, and returning"."""
    plain = found.tokens[0].text.startswith("return") and not (found.clause.aside or _flies(found))
    return _round_trip(found) if plain and found.parse.said("start") else None


_OPENS, _CLOSES = "[START ARRIVE]", "[END LEAVE]"
_PAIR = f"({_OPENS} PREP? [AND OR]? {_CLOSES} | LEAVE PREP? [AND OR] END | START AND OUT)"

RULES: list[Rule] = [
    ("CLOCK", _flight),
    (f"THERE{{0}} (?<! PLACE) {_PAIR} PREP? PLACE | ^ PLACE {_PAIR} PREP? $", _both),
    (f"{_PAIR} PREP? SAME | {_CLOSES} PREP? SAME", _round_trip),
    ("BOTH (FROM | OUT | START PREP?) PLACE (?! TO) | ^ PLACE BOTH $ | FROM PLACE BOTH", _both),
    (
        "BOTH PREP? PLACE",
        lambda found: _both(found) if re.search("out|from|fl", found.tokens[0].text) else None,
    ),
    ("FLY FROM PLACE TO PLACE", _flight_out),
    ("[START END] (?= [NIGHTS DAYS] IN PLACE)", _with_a_stay),
    (
        f"^ PLACE ({_OPENS} | {_CLOSES} | LAST) PREP? $ | [IN TO] PLACE LAST | ^ PLACE LAST $"
        f" | ({_OPENS} | {_CLOSES})+ PREP* [PLACE THERE] | (FLY [FROM OUT] | LAST [IN TO]) PLACE",
        _one_end,
    ),
    ("^ [IN TO]* PLACE IN? [COMMA AND]? OUT PLACE | ^ PLACE IN [COMMA AND]? PLACE OUT", _in_and_out),
    ("(FROM | ^) PLACE (TO PLACE)+", _a_to_b),
    ("USED (TO PLACE)+", _a_to_b),
    ("HIRE [IN FROM OUT] [PLACE THERE] | [FROM OUT] PLACE", _start),
    (f"BOTH | {_PAIR}", _round_trip),
    ("^ END $", _comes_back),
    ("ONE_WAY", lambda found: [wish("one_way")]),
]
