"""The plan that is being changed, and what a name or a day in an edit means on it."""

import calendar
import re
from dataclasses import dataclass
from functools import cached_property

from tripdemo import world
from tripdemo.words import duration
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.amounts import amounts_in
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.marks import Shown
from tripdemo.workflows.trip.wishes.names import name_for
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import RouteDay, Stop
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold, mentions
from tripdemo.world.names.spots import spot_holds

_ORDINALS = (
    "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth",
    "eleventh", "twelfth", "thirteenth", "fourteenth",
)  # fmt: skip
_BESIDE_KM = 15


@dataclass(frozen=True)
class Earlier:
    request: TripRequest
    wishes: Wishes
    plan: TripPlan
    run_id: str = ""

    @cached_property
    def near(self) -> world.Destination:
        return destination_of(self.request, self.wishes)

    @cached_property
    def days(self) -> tuple[RouteDay, ...]:
        return tuple(day.as_driven() for day in self.plan.itinerary)

    @cached_property
    def stops(self) -> list[Stop]:
        return [stop for day in self.days for stop in day.stops]

    @cached_property
    def beds(self) -> list[Stop]:
        return [day.stops[-1] for day in self.days[:-1]]

    @cached_property
    def shown(self) -> Shown:
        days = (
            f"Day {day.day}, {day.date:%A %Y-%m-%d}: {' > '.join(stop.name for stop in day.stops)}, "
            f"{duration(day.drive_minutes)} of driving"
            for day in self.plan.itinerary
        )
        names = [stop.name for stop in self.stops] + [place.name for place in self.plan.left_out]
        return Shown(tuple(dict.fromkeys(names)), (*days, f"Car: {self.plan.vehicle.model}"))

    def stops_named(self, name: str) -> list[Stop]:
        return stops_named(name, self.stops, self.near)

    def nights_in(self, name: str) -> int:
        return len(stops_named(name, self.beds, self.near, beside=not self.stops_named(name)))

    def visit_day(self, name: str) -> int | None:
        there = self.stops_named(name)
        return next(
            (day.day for day in self.days for stop in day.stops if stop.visit and stop in there), None
        )

    def day_named(self, words: str, *, night: bool = False) -> int | None:
        """By its number, its place in the order, its weekday or its date. Of two Mondays, the longer."""
        words, days = words.lower(), self.plan.itinerary
        last = len(days) - night
        if re.search(r"penultimate|(?:second|2nd|next)[ -](?:to[ -])?last", words):
            return last - 1
        if re.search(r"\b(?:last|final)\b|night before", words):
            return last
        weekdays = [
            n for n, name in enumerate(calendar.day_name) if re.search(rf"\b{name[:3].lower()}", words)
        ]
        if dated := re.search(r"\b(\d\d?)(?:st|nd|rd|th)\b(?! (?:day|night))", words):
            return next((day.day for day in days if day.date.day == int(dated[1])), None)
        if digits := re.search(r"\d+", words):
            return int(digits[0])
        if ordinal := next(
            (n for n, word in enumerate(_ORDINALS, 1) if re.search(rf"\b{word}\b", words)), None
        ):
            return ordinal
        if weekdays:
            on_it = [day for day in days if day.date.weekday() in weekdays]
            return max(on_it, key=lambda day: day.drive_minutes).day if on_it else None
        return next((amount.value for amount in amounts_in(words, ("NUMBER",))), None)


def stops_named(name: str, stops: list[Stop], near: world.Destination, *, beside: bool = False) -> list[Stop]:
    """Those with that very name, or else those that lie in the place. With `beside`, its next town counts."""
    if same := [stop for stop in stops if fold(stop.name) == fold(name)]:
        return same
    spot = world.find_place(name_for(name, near), near)
    if same := [
        stop for stop in stops if spot and stop.name == spot.name and spot_holds(spot, stop.lat, stop.lon)
    ]:
        return same
    if len({stop.name for stop in stops if mentions(stop.name, name)}) == 1:  # "Moher", "Etosha"
        return [stop for stop in stops if mentions(stop.name, name)]
    if inside := [stop for stop in stops if spot and spot_holds(spot, stop.lat, stop.lon)]:
        return inside
    if beside and spot and spot.kind == "landmark":
        return [s for s in stops if straight_km(spot.lat, spot.lon, s.lat, s.lon) <= spot.km + _BESIDE_KM]
    return []
