"""A route with its dates and its party: all that a route judge looks at."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache, cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from tripdemo import world
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.visits import effort_of
from tripdemo.world import Destination, Leg, Route, RouteDay, Spot, Stop, Thing
from tripdemo.world.atlas.guide import Place, known_places, listed_at
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.things import things_at
from tripdemo.world.names.spots import spot_holds

Line = list[tuple[float, float]]
_SAME_PLACE_KM = 3


class Bed(NamedTuple):
    """So many nights in a row in one place, from the evening of `day`."""

    day: int
    stop: Stop
    nights: int


def position(stop: Stop) -> tuple[float, float]:
    """Tells places apart, which names do not: Route 66 has two Springfields."""
    return stop.lat, stop.lon


def entry_for(stop: Stop) -> Place | None:
    """What the guide or the list of highlights has on a stop."""
    return listed_at((stop.name,), stop.lat, stop.lon, _SAME_PLACE_KM)


@cache
def _known_positions() -> np.ndarray:
    return np.array([(place.lat, place.lon) for place in known_places()]).T


def known_near(lat: float, lon: float, km: float) -> list[Place]:
    """The guide's stops and the highlights within `km`, nearest first."""
    lats, lons = _known_positions()
    away = straight_km(lats, lons, lat, lon)
    return [known_places()[at] for at in sorted(np.flatnonzero(away <= km), key=away.__getitem__)]


def lines_of(day: RouteDay) -> Iterator[tuple[Leg, Line]]:
    """Each leg, with its course as (lon, lat) from end to end."""
    for leg, start, end in zip(day.legs, day.stops, day.stops[1:], strict=False):
        yield leg, [(start.lon, start.lat), *leg.path, (end.lon, end.lat)]


@dataclass(frozen=True)
class Journey:
    request: TripRequest
    wishes: Wishes
    destination: Destination
    route: Route

    def date_of(self, day: int) -> date:
        return self.request.first_day + timedelta(day - 1)

    @property
    def family(self) -> bool:
        return self.request.trip_type == "family" or self.wishes.with_children

    @cached_property
    def visits(self) -> list[tuple[int, Stop]]:
        """The first visit to each place, with its day."""
        first: dict[tuple[float, float], tuple[int, Stop]] = {}
        for day in self.route.days:
            for stop in day.stops:
                if stop.visit:
                    first.setdefault(position(stop), (day.day, stop))
        return list(first.values())

    @cached_property
    def beds(self) -> list[Bed]:
        runs = (
            list(days) for _, days in groupby(self.route.days[:-1], key=lambda day: position(day.stops[-1]))
        )
        return [Bed(days[0].day, days[0].stops[-1], len(days)) for days in runs]

    def to_do(self, day: int, stop: Stop | Place) -> list[Thing]:
        """What a place is best known for, if the party can do it on that day."""
        month, effort = self.date_of(day).month, effort_of(self.wishes)
        return [thing for thing in things_at(stop)[:1] if thing.fits(month, effort)]

    def nearest(self, place: Place) -> tuple[int, Stop, float]:
        """The day and the stop that come nearest to a place, and how near in km."""
        stops, lat, lon = self._stops
        away = straight_km(lat, lon, place.lat, place.lon)
        return *stops[int(away.argmin())], float(away.min())

    @cached_property
    def _stops(self) -> tuple[list[tuple[int, Stop]], np.ndarray, np.ndarray]:
        stops = [(day.day, stop) for day in self.route.days for stop in day.stops]
        return stops, np.array([stop.lat for _, stop in stops]), np.array([stop.lon for _, stop in stops])

    def asked_for(self, place: Stop | Place) -> bool:
        """Whether the travellers named this very place, or the trip has to start or end there."""
        ends = (self.route.days[0].stops[0].name, self.route.days[-1].overnight)
        named = (spot for spot in self._wanted if spot.kind in ("town", "landmark"))
        return place.name in ends or any(spot_holds(spot, place.lat, place.lon) for spot in named)

    def stay_asked_in(self, place: Stop) -> bool:
        return any(spot_holds(spot, place.lat, place.lon) for spot in self._spots(self.wishes.wanted("stay")))

    def refused(self, place: Stop | Place) -> bool:
        if not set(self.wishes.refused("interest")).isdisjoint(place.tags):
            return True
        return any(
            spot_holds(spot, place.lat, place.lon) for spot in self._spots(self.wishes.refused("place"))
        )

    @cached_property
    def _wanted(self) -> list[Spot]:
        return self._spots((*self.wishes.wanted("place"), *self.wishes.wanted("stay")))

    def _spots(self, names: tuple[str, ...]) -> list[Spot]:
        return [spot for name in names if (spot := world.find_place(name, self.destination))]
