"""A person's own choice of car, for a fork or an edit. It meets the same guardrails as an agent's."""

from tripdemo.errors import InvalidRequest, UnknownDestination
from tripdemo.workflows.trip.casts.rules import introduce
from tripdemo.workflows.trip.plan import Vehicle
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.guardrails import (
    in_fleet,
    keeps_wishes,
    on_offer,
    seats_party,
    suits_budget,
)
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_needs, car_of
from tripdemo.workflows.trip.wishes.reader import read_wishes


def cars_for(request: TripRequest) -> list[str]:
    """The models that `pick_vehicle` accepts, in alphabetical order."""
    try:
        cars = car_needs(request, read_wishes(request)).cars
    except UnknownDestination:  # only a model can read it, so the country's fleet is not known
        return []
    return sorted((car.model for car in cars), key=str.casefold)


def objection_to(model_name: str, needs: CarNeeds) -> str:
    """The reason of the first guardrail that objects to a car, if any does."""
    vehicle = needs.vehicle(model_name, "")
    verdict = in_fleet(vehicle)
    for guardrail in (seats_party, suits_budget, keeps_wishes, on_offer):
        if verdict.action == "accept":
            verdict = guardrail(vehicle, needs.request, needs.wishes)
    return "" if verdict.action == "accept" else verdict.reason


def pick_vehicle(request: TripRequest, model_name: str) -> Vehicle:
    """Raises InvalidRequest with the reason of the guardrail that objects."""
    needs = car_needs(request, read_wishes(request))
    if reason := objection_to(model_name, needs):
        raise InvalidRequest(reason, field="vehicle")
    car = car_of(needs.vehicle(model_name, ""))
    return needs.vehicle(model_name, f"Your own choice. {introduce(needs, car)}")
