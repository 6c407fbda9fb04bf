"""The controls that edit a finished plan, each as the edits that it sends."""

from typing import NamedTuple

from tripdemo.words import duration
from tripdemo.workflows.trip.edits.offers import LONG_DRIVE_MINUTES
from tripdemo.workflows.trip.edits.operations import Add, Nights, Remove, Sleep, Split, TakeCar, offer
from tripdemo.workflows.trip.plan import Day, TripPlan
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Offer
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.review.route.journey import known_near
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world.atlas.guide import crow_km
from tripdemo.world.route import MOST_DAYS

_OTHER_BED_KM, _OTHER_BEDS = 50, 4


class DayControls(NamedTuple):
    plain: list[Offer]
    beds: list[Offer]
    removals: dict[str, Offer]
    """By the name of the stop."""


def controls_of(day: Day, plan: TripPlan) -> DayControls:
    beds = [each.overnight_stop for each in plan.itinerary[:-1]]
    bed, has_night, may_grow = day.stops[-1], day.day <= len(beds), len(plan.itinerary) < MOST_DAYS
    plain, nights = [], beds.count(bed.name)
    if has_night and may_grow:
        plain.append(offer("A night more", Nights(place=bed.name, nights=nights + 1)))
    if has_night:
        plain.append(offer("A night fewer", Nights(place=bed.name, nights=nights - 1)))
    if day.drive_minutes >= LONG_DRIVE_MINUTES and may_grow:
        plain.append(offer("Split this day", Split(day=day.day)))
    towns = {
        place.name: crow_km(bed, place)
        for place in (known_near(bed.lat, bed.lon, _OTHER_BED_KM) if has_night else ())
        if place.beds and place.name != bed.name and place.is_open(day.date.month)
    }
    others = [
        offer(f"{name}, {km:.0f} km", Sleep(place=name, instead_of=bed.name))
        for name, km in list(towns.items())[:_OTHER_BEDS]
    ]
    others += [offer("The best other town", Sleep(instead_of=bed.name))] if has_night else []
    removals = {stop.name: offer("Remove", Remove(place=stop.name)) for stop in day.stops if stop.visit}
    return DayControls(plain, others, removals)


def additions(plan: TripPlan) -> list[Offer]:
    """One for each of the places that were left out."""
    return [
        offer(
            f"+{duration(place.minutes)}" if place.minutes else "on the way",
            Add(place=place.name, day=place.day),
        )
        for place in plan.left_out
    ]


def other_cars(request: TripRequest, wishes: Wishes, plan: TripPlan) -> list[Offer]:
    cars = car_needs(request.model_copy(update={"keep": None}), wishes).cars if plan.vehicle.hired else ()
    return [
        offer(
            f"{car.model} · {car.category.removesuffix(' automatic')}, "
            f"{'automatic' if car.automatic else 'manual'}",
            TakeCar(model=car.model),
        )
        for car in sorted(cars, key=lambda car: car.day_rate)
        if car.model != plan.vehicle.model
    ]
