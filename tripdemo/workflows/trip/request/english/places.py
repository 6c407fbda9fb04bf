"""Finds the name of a place or a drive at a point in a text. Many everyday words are towns somewhere."""

import re
from functools import cache

from rapidfuzz import fuzz

from tripdemo import world
from tripdemo.workflows.trip.request.english.lexicon import Token, is_english, phrase_at, table, words
from tripdemo.world.atlas.drives import drive_named
from tripdemo.world.atlas.landmarks import landmarks_named
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.airports import towns_served
from tripdemo.world.names.lookup import readings

NEAR_KM = 400
_LONGEST_NAME, _MOST_GUESSES = 7, 20
_NAME_WORD = re.compile(r"(?:st|mt|ft|pt)\.(?= )|[^\W_]+(?:'[^\W_]+)*|&")
_LINKS = {
    "of",
    "the",
    "de",
    "del",
    "della",
    "di",
    "da",
    "do",
    "du",
    "des",
    "la",
    "le",
    "am",
    "im",
    "an",
    "on",
    "y",
    "el",
}
_OPENS_A_NAME = re.compile(
    r"(?:north|south|east|west|central)\w*|lakes?|loch|mount|cape|isle|great|grand|old|new|blue|black|little|big"
)
_ENDS_A_NAME = {
    "road",
    "route",
    "way",
    "drive",
    "highway",
    "coast",
    "country",
    "trail",
    "loop",
    "lakes",
    "pass",
}
_LEADS = {
    "IN",
    "TO",
    "FROM",
    "OUT",
    "SEE",
    "START",
    "END",
    "ARRIVE",
    "LEAVE",
    "DISLIKE",
    "ADD",
    "SWAP",
    "BEEN",
    "DRIVE",
    "MUST",
    "NOT",
}
_AIRPORT = re.compile(r"(?: [A-Z][\w'.-]*){1,3} [Aa]irport| \(?[A-Z]{3}\b\)?")
_QUALIFIER = re.compile(r",? ([A-Z]{2}\b|[A-Z][\w]+(?: [A-Z]\w+)?)")


@cache
def _nicknames() -> dict[str, str]:
    return {name: town for town, names in table()["nicknames"].items() for name in names.split()}


class Places:
    """Reads the names in one text, as they would be meant on a trip to `near`."""

    def __init__(self, typed: str, lower: str, near: world.Destination | None) -> None:
        self._typed, self._lower, self._near = typed, lower, near
        self._has_case = not (typed.islower() or typed.isupper())
        self._guesses = _MOST_GUESSES

    def at(self, at: int, phrase: Token | None, before: Token | None) -> Token | None:
        """`phrase` is what the lexicon has here, and `before` the last token that was not filler."""
        led = before is not None and before.kind in _LEADS
        spans = self._words(at)
        if self._lower[at].isdigit():  # only a listed name, such as 17 Mile Drive, begins with a digit
            listed = (self._token(at, end) for _, end in spans if landmarks_named(self._lower[at:end]))
            return next(listed, None)
        for count in range(len(spans), 0, -1):
            end = spans[count - 1][1]
            for cut in dict.fromkeys([end, end - 2 * self._lower[:end].endswith("'s")]):
                covered = phrase is not None and phrase.end >= cut
                if found := self._town_like(at, cut, led) if covered else self._name(spans[:count], cut, led):
                    return self._with_ending(found)
        return None

    def _words(self, at: int) -> list[tuple[int, int]]:
        spans: list[tuple[int, int]] = []
        while len(spans) < _LONGEST_NAME and (word := _NAME_WORD.match(self._lower, at)):
            spans.append(word.span())
            at = word.end() + (self._lower[word.end() : word.end() + 1] in (" ", "-"))
        return spans

    def _token(self, start: int, end: int, name: str = "") -> Token | None:
        typed = self._typed[start:end]
        name = name or (typed.title() if typed.islower() or typed.isupper() else typed)
        if drive := drive_named(name):
            return Token("ROUTE", start, end, typed, drive.name)
        if (spot := world.find_place(name, self._near)) is None:
            return None
        kind = "ROUTE" if spot.kind == "drive" else "PLACE"
        return Token(kind, start, end, typed, name, spot.kind, round(spot.away_km))

    def _town_like(self, start: int, end: int, led: bool) -> Token | None:
        """In "fly to Nice" and "Nice is a must" a name is due, and in "nice beaches" it is not."""
        if self._lower[start:end] not in words("towns"):
            return None
        after = phrase_at(self._lower, end + 1) if self._lower[end : end + 1] == " " else None
        describes = after is not None and after.kind in ("INTEREST", "BEDS", "VEHICLE", "TRAIT", "FILLER")
        describes |= self._lower[end:].startswith(
            (" to see", " to visit", " to have", " to go", " to do", " if")
        )
        describes &= after is not None and after.text not in (
            "is",
            "is where",
            "airport",
            "for",
            "on",
            "with",
        )
        capital = self._has_case and self._typed[start].isupper()
        unknown_next = after is None and self._lower[end : end + 2].strip().isalpha()
        found = self._token(start, end) if (led or capital) and not (describes or unknown_next) else None
        return found if found and (found.value <= NEAR_KM or (led and capital)) else None

    def _name(self, spans: list[tuple[int, int]], end: int, led: bool) -> Token | None:
        start = spans[0][0]
        text, parts = self._lower[start:end], [self._lower[a:b] for a, b in spans]
        if parts[0] in ("the", "and", "&") or parts[-1] in ("and", "&", "the") or text.isdigit():
            return None
        if text in _nicknames() and (len(text) > 3 or self._typed[start:end].isupper() or led):
            return self._token(start, end, _nicknames()[text])
        if len(parts) == 1 and not is_english(text) and not world.is_place(text):
            typed = self._typed[start:end]
            airport = (
                self._token(start, end, typed) if towns_served(typed.upper() if led else typed) else None
            )
            if airport and airport.value <= 4 * NEAR_KM:
                return airport
        capitals = self._has_case and all(
            self._typed[a].isupper()
            or self._typed[a].isdigit()
            or (0 < n < len(parts) - 1 and part in _LINKS)
            for n, ((a, _), part) in enumerate(zip(spans, parts, strict=True))
        )
        listed = bool(drive_named(text) or landmarks_named(text))
        exact = listed or (world.is_place(text) and not any(part.isdigit() for part in parts))
        if not (exact or (self._guesses and len(parts) <= (4 if capitals else 3 * led))):
            return None
        known = [is_english(self._lower[a:end]) for a, _ in spans]
        if exact:
            found, famous = self._token(start, end), bool(world.places_named(text.title()))
            # The gazetteer ignores spaces, so "in a" must not be taken for a town called Ina.
            wordy = all(known) or (known[0] and not _OPENS_A_NAME.fullmatch(parts[0]))
            named = _OPENS_A_NAME.fullmatch(parts[0]) or parts[-1] in _ENDS_A_NAME or parts[-1].isdigit()
            if found is None or (wordy and not (capitals or named)):
                return None
            return found if listed or famous or found.value <= NEAR_KM or (led and capitals) else None
        return self._guess(spans, end, known, capitals)

    def _guess(
        self, spans: list[tuple[int, int]], end: int, known: list[bool], capitals: bool
    ) -> Token | None:
        """A slip of the pen, a village or a sight inside a town. It must be near the trip."""
        start, parts = spans[0][0], [self._lower[a:b] for a, b in spans]
        opens = (
            not known[0]
            or _OPENS_A_NAME.fullmatch(parts[0])
            or (capitals and parts[1:2] and parts[1] in _LINKS)
        )
        closes = not known[-1] or capitals or parts[-1] in _ENDS_A_NAME
        odd = any(
            part.isdigit() or len(part) == 1 or part in ("and", "in", "to", "airport") for part in parts
        )
        if (
            odd
            or parts[-1] in _LINKS
            or all(known)
            or not (opens and closes and self._guesses and end - start > 3)
        ):
            return None
        self._guesses -= 1
        found, spot = self._token(start, end), self._spot(self._typed[start:end])
        if found is None or spot is None or found.value > NEAR_KM:
            return None
        # The gazetteer is forgiving, and must not swallow a word that says something, as in "Pisa Never".
        alike = fuzz.ratio(fold(spot.name), fold(found.text)) > 75
        shorter = self._spot(self._typed[start : spans[-2][1]]) if len(spans) > 1 else None
        return found if alike or (capitals and self._near and not (known[-1] and shorter == spot)) else None

    def _with_ending(self, place: Token) -> Token:
        """Takes in what belongs to the name, as in "Milan Malpensa" and "Portland, Maine"."""
        if place.kind != "PLACE":
            return place
        airport, wider = (pattern.match(self._typed, place.end) for pattern in (_AIRPORT, _QUALIFIER))
        own = next(
            (end for _, end in reversed(self._words(place.end + 1)[:3]) if self._serves(place, end)), 0
        )
        if airport and self._has_case and not is_english(airport[0].strip(" ()").lower()):
            place.end = airport.end()
        elif own:
            place.end = own
        elif wider and place.detail == "town" and self._lies_in(place.key, wider[1]):
            place.key, place.end = f"{place.key}, {wider[1]}", wider.end()
        return place

    def _lies_in(self, town: str, wider: str) -> bool:
        """`wider` is a region, or the two letters of a state."""
        if len(wider) == 2:
            return bool(readings(f"{town}, {wider}"))
        area = self._spot(wider)
        return area is not None and area.kind == "region" and bool(readings(f"{town}, {wider}"))

    def _serves(self, place: Token, end: int) -> bool:
        """Whether the words from the place up to `end` name its airport."""
        airport = self._lower[place.end : end].strip()
        if is_english(airport) or self._lower[place.end] != " ":
            return False
        spot = self._spot(f"{airport} airport") if towns_served(f"{airport} airport") else None
        return spot is not None and spot == self._spot(place.key) and fold(airport) != fold(spot.name)

    def _spot(self, name: str) -> world.Spot | None:
        return world.find_place(name, self._near)
