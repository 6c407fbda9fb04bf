"""What code can say of a finished plan, whoever made it and whatever its judges thought."""

from typing import Any

from tripdemo import world
from tripdemo.flow import Scope
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import car_of
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.spelling import fold

SOUND, LUGGAGE, EUROS = "Sound plans", "Luggage fits", "Hire and fuel, euros"
_ITEMS = ("rental", "fuel", "tolls", "accommodation", "food", "activities")
_PANEL = ("comfort", "cost", "fuel")


def score(request: TripRequest, output: TripPlan, scope: Scope) -> dict[str, Any]:
    """Quality is the mean of three rules judges' scores for the car. The other measures are no judge's."""
    trip, car = situation_of(request, scope["wishes"], scope["route"]), car_of(output.vehicle)
    faults = faults_of(request, output)
    return {
        "quality": sum(JUDGES[name].find(trip, car).score for name in _PANEL) / len(_PANEL),
        "car": car.model,
        "faults": faults,
        SOUND: not faults,
        LUGGAGE: trip.needs.boot(car) >= trip.needs.luggage,
        EUROS: output.costs.rental + output.costs.fuel,
    }


def _is_known(name: str) -> bool:
    return world.is_place(name) or len(gazetteer().named(fold(name))) > 0


def faults_of(request: TripRequest, plan: TripPlan) -> tuple[str, ...]:
    costs, days = plan.costs, plan.itinerary
    sound = {
        "seats": car_of(plan.vehicle).seats * plan.vehicle.count >= request.travelers,
        "sums": costs.total == sum(getattr(costs, item) for item in _ITEMS)
        and costs.rental == costs.vehicle_per_day * request.days,
        "places": all(_is_known(stop.name) for day in days for stop in day.stops),
        "days": [day.day for day in days] == list(range(1, request.days + 1))
        and all(day.title and day.description and day.stops for day in days),
    }
    return tuple(name for name, holds in sound.items() if not holds)
