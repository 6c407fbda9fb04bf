"""The controls that come nearest to a line that was not understood."""

from collections.abc import Iterator, Sequence

from tripdemo import world
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.edits.meaning import meant
from tripdemo.workflows.trip.edits.operations import (
    Add,
    Nights,
    Remove,
    Reverse,
    Set,
    Sleep,
    Split,
    offer,
)
from tripdemo.workflows.trip.request.keep import Offer
from tripdemo.workflows.trip.wishes.english import unexplained
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.workflows.trip.wishes.wording import as_note, in_words
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import mentions
from tripdemo.world.route import MOST_DAYS

_MOST, LONG_DRIVE_MINUTES = 6, 120


def offers_for(line: str, unsure: Sequence[Wish], earlier: Earlier) -> tuple[Offer, ...]:
    """For what the reader suspected, and for the places and the day that the line names. Else the usual."""
    names = [name for name in earlier.shown.places if mentions(line, name)]
    names += [wish.name for wish in (*unsure, *unexplained(line, earlier.near)) if wish.kind == "place"]
    found = [each for wish in unsure if wish.kind != "place" for each in _suspected(wish, line, earlier)]
    found += [each for name in dict.fromkeys(names) for each in _at_a_place(name, earlier)]
    number = earlier.day_named(line) if mentions(line, "day") else None
    found += _on_a_day(number, earlier) if number and number <= len(earlier.days) else ()
    return tuple({each.label: each for each in found or _usual(earlier)}.values())[:_MOST]


def _suspected(wish: Wish, line: str, earlier: Earlier) -> Iterator[Offer]:
    asked, words = meant([wish], line, earlier), in_words(wish)
    notes = [Set(field="preferences", value=[earlier.request.preferences, as_note(w)]) for w in asked.wishes]
    if edits := [*asked.edits, *notes]:
        yield offer(words[0].upper() + words[1:], *edits)


def _at_a_place(name: str, earlier: Earlier) -> Iterator[Offer]:
    nights = earlier.nights_in(name)
    if nights or earlier.visit_day(name):
        yield offer(f"Remove {name}", Remove(place=name))
    else:
        yield offer(f"Add {name}", Add(place=name))
    if len(earlier.days) < MOST_DAYS:
        yield offer(f"A night {'more ' if nights else ''}in {name}", Nights(place=name, nights=nights + 1))
    if not nights and (spot := world.find_place(name, earlier.near)) and earlier.beds:
        bed = min(earlier.beds, key=lambda bed: float(straight_km(bed.lat, bed.lon, spot.lat, spot.lon)))
        yield offer(f"Sleep in {name}, not {bed.name}", Sleep(place=name, instead_of=bed.name))
    if nights:
        yield offer(f"A night fewer in {name}", Nights(place=name, nights=nights - 1))
        yield offer(f"Sleep elsewhere than in {name}", Sleep(instead_of=name))


def _on_a_day(number: int, earlier: Earlier) -> Iterator[Offer]:
    day = earlier.days[number - 1]
    if day.minutes >= LONG_DRIVE_MINUTES:
        yield offer(f"Split day {number}", Split(day=number))
    yield from (offer(f"Remove {s.name}", Remove(place=s.name)) for s in day.stops[1:-1] if s.visit)


def _usual(earlier: Earlier) -> Iterator[Offer]:
    longest = max(earlier.days, key=lambda day: day.minutes)
    if longest.minutes >= LONG_DRIVE_MINUTES:
        yield offer(f"Split day {longest.day}, the longest", Split(day=longest.day))
    yield from (offer(f"Add {place.name}", Add(place=place.name)) for place in earlier.plan.left_out[:2])
    yield offer("Reverse the route", Reverse())
    if len(earlier.days) < MOST_DAYS:
        yield offer("A day longer", Set(field="days", value=len(earlier.days) + 1))
