"""A plan's figures in words, the same on the page, on paper and in a calendar."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from typing import Any

from tripdemo.views.templating import add_filters, renderer
from tripdemo.words import counted, duration, euros, listed
from tripdemo.workflows.trip.exports.links import maps_links
from tripdemo.workflows.trip.exports.notices import NOT_PASSED, STATUS
from tripdemo.workflows.trip.plan import Day, RouteReview, Vehicle
from tripdemo.workflows.trip.request.fields import TRIP_TYPES
from tripdemo.workflows.trip.writeup.advice import GOING_ABROAD, OFFICIAL_ADVICE
from tripdemo.world import RouteDay

ESTIMATES = "Distances, times and prices are estimates. Check roads and opening times before you go."
ADVICE = "This advice is model-written, and rules change. Check it with each country's authorities."
SOURCES = {
    "guide": "The stops come from a model-written guide, checked against GeoNames.",
    "gazetteer": "Most stops come from the GeoNames gazetteer and a model-written list of highlights.",
}
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def plain(text: str) -> str:
    """Without the control characters that XML and iCalendar cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def short_date(day: date) -> str:
    return f"{day:%a} {day.day} {day:%b}"


def dates(first: date, days: int) -> str:
    last = first + timedelta(days - 1)
    end = f"{last.day} {last:%b %Y}"
    if first.year != last.year:
        return f"{first.day} {first:%b %Y} – {end}"
    if first.month != last.month:
        return f"{first.day} {first:%b} – {end}"
    return f"{first.day}–{end}" if days > 1 else end


def day_facts(day: Day) -> dict[str, str]:
    facts = {"rest": "No driving"}
    if day.legs:
        facts = {"drive": f"{day.drive_km:,} km · {duration(day.drive_minutes)}"}
    if day.charge_minutes:
        facts["charge"] = f"{duration(day.charge_minutes)} charging"
    if afloat := sum(leg.ferry_minutes for leg in day.legs):
        facts["ferry"] = f"{duration(afloat)} for the ferry"
    if any(leg.uncertain for leg in day.legs):
        facts["unsure"] = "distance uncertain"
    return facts


def about_lines(days: Sequence[Day | RouteDay]) -> str:
    """What the lines on a map of these days stand for."""
    legs = [leg for day in days for leg in day.legs]
    routed = [leg.source == "router" for leg in legs]
    parts = ["Lines sketch the way"]
    if any(routed):
        parts = ["Lines follow the roads, by OSRM and © OpenStreetMap contributors"]
        parts += [] if all(routed) else ["legs that it could not give are sketched"]
    if any(leg.ferry for leg in legs):
        parts.append("dotted ones take a ferry")
    if any(leg.uncertain and not leg.ferry for leg in legs):
        parts.append("dashed ones are uncertain")
    return f"{'; '.join(parts)}."


def left_out(review: RouteReview) -> str:
    """A sentence to follow the route's score, if that could not take every wish into account."""
    return (
        f" The score leaves out {counted(review.unread, 'wish', 'wishes')} that could not be read."
        if review.unread
        else ""
    )


def last_stop(vehicle: Vehicle | None) -> str:
    """What the place is called where the trip ends."""
    return "Finish" if vehicle and not vehicle.hired else "Drop-off"


def car_name(vehicle: Vehicle) -> str:
    return f"{vehicle.count} × {vehicle.model}" if vehicle.count > 1 else vehicle.model


def car_facts(vehicle: Vehicle) -> Iterator[str]:
    each, electric = " each" if vehicle.count > 1 else "", vehicle.fuel == "electric"
    if not vehicle.hired:
        yield f"Priced as {vehicle.fuel}, {vehicle.consumption:g} {'kWh' if electric else 'L'}/100 km"
        return
    yield f"{vehicle.seats} {'berths' if vehicle.camper else 'seats'}{each}"
    yield f"{vehicle.boot_litres:,} L boot{each}"
    yield "Automatic" if vehicle.automatic else "Manual"
    yield f"{vehicle.fuel.capitalize()}, {vehicle.consumption:g} {'kWh' if electric else 'L'}/100 km"
    yield f"{vehicle.range_km:,} km range" if electric else f"{vehicle.co2} g CO₂/km"
    if vehicle.drive.lower() in ("awd", "4wd"):
        yield vehicle.drive.upper()


_PHRASES = (
    about_lines, car_facts, car_name, counted, dates, day_facts, euros, last_stop, left_out, listed,
    maps_links,
    short_date,
)  # fmt: skip
add_filters(hours=duration, thousands="{:,}".format, **{phrase.__name__: phrase for phrase in _PHRASES})


def templates(package: str, **constants: Any) -> Callable[..., str]:
    """Renders a package's templates, which know these phrases."""
    shared = {"ADVICE": ADVICE, "ESTIMATES": ESTIMATES, "SOURCES": SOURCES, "TRIP_TYPES": TRIP_TYPES}
    shared |= {"GOING_ABROAD": GOING_ABROAD, "OFFICIAL_ADVICE": OFFICIAL_ADVICE}
    return renderer(package, NOT_PASSED=NOT_PASSED, STATUS=STATUS, **shared, **constants)
