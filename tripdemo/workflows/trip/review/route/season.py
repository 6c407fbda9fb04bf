"""The season judge: roads, sights and daylight, each on the date on which the route gets there."""

import math
from collections.abc import Iterator
from datetime import date

from tripdemo.workflows.trip.review.route.complaints import GRAVE, Complaint
from tripdemo.workflows.trip.review.route.journey import Journey, entry_for, lines_of
from tripdemo.world import RouteDay
from tripdemo.world.atlas.seasons import roads_on

_AFTER_DARK = frozenset({"city", "art", "food", "wine", "spa", "nightlife", "shopping"})
_DARK_HOURS_BORNE = 1.5


def season(journey: Journey) -> Iterator[Complaint]:
    yield from _shut_sights(journey)
    for day in journey.route.days:
        yield from _closed_roads(day, journey.date_of(day.day))
        yield from _darkness(day, journey.date_of(day.day))


def light_hours(lat: float, when: date) -> float:
    """From civil dawn to civil dusk, when the sun is 6° below the horizon."""
    tilt = math.radians(-23.44 * math.cos(2 * math.pi * (when.timetuple().tm_yday + 10) / 365))
    here = math.radians(lat)
    noon = (math.sin(math.radians(-6)) - math.sin(here) * math.sin(tilt)) / (math.cos(here) * math.cos(tilt))
    return 24 * math.acos(max(-1, min(1, noon))) / math.pi


def _closed_roads(day: RouteDay, when: date) -> Iterator[Complaint]:
    for leg, line in lines_of(day):
        for road in roads_on(line):
            if when.month not in road.open:
                text = f"the way to {leg.end} takes this road, which is usually closed in {when:%B}."
                yield Complaint("closed_road", day.day, road.name, f"{text} {road.instead}".strip(), GRAVE)


def _shut_sights(journey: Journey) -> Iterator[Complaint]:
    for day, stop in journey.visits:
        when, entry = journey.date_of(day), entry_for(stop)
        if entry and not entry.is_open(when.month):
            yield Complaint("shut", day, stop.name, f"it is usually closed in {when:%B}.", GRAVE)
    for bed in journey.beds:
        when, entry = journey.date_of(bed.day), entry_for(bed.stop)
        if entry and entry.sight and not entry.is_open(when.month):
            text = f"the night is spent here, and it is usually closed in {when:%B}."
            yield Complaint("shut_bed", bed.day, bed.stop.name, text, GRAVE)


def _darkness(day: RouteDay, when: date) -> Iterator[Complaint]:
    """Towns and main roads do without daylight. Country sights, and mountain or gravel roads, do not."""
    outdoors = [stop for stop in day.stops if stop.visit and stop.tags and _AFTER_DARK.isdisjoint(stop.tags)]
    wild = sum(leg.minutes for leg in day.legs if leg.terrain != "flat") / 60
    needed, light = sum(stop.hours for stop in outdoors) + wild, light_hours(day.stops[-1].lat, when)
    if needed > light + _DARK_HOURS_BORNE:
        place = outdoors[-1].name if outdoors else day.overnight
        text = f"the sights and country roads take {needed:.1f} hours, and it is light for {light:.1f}."
        yield Complaint("dark", day.day, place, text, GRAVE, amount=light + _DARK_HOURS_BORNE)
