"""A person's own choice of car, for a fork. It meets the same guardrails as an agent's."""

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
from tripdemo.workflows.trip.review.car.needs import car_needs, car_of
from tripdemo.workflows.trip.wishes.reader import read_wishes


def cars_for(request: TripRequest) -> list[str]:
    """The models that `pick_vehicle` accepts, in alphabetical order."""
    try:
        cars = car_needs(request, read_wishes(request)).cars
    except UnknownDestination:  # only a model can read it, so the country's fleet is not known
        return []
    return sorted((car.model for car in cars), key=str.casefold)


def pick_vehicle(request: TripRequest, model_name: str) -> Vehicle:
    """Raises InvalidRequest with the reason of the guardrail that objects."""
    needs = car_needs(request, read_wishes(request))
    vehicle = needs.vehicle(model_name, "")
    verdict = in_fleet(vehicle)
    for guardrail in (seats_party, suits_budget, keeps_wishes, on_offer):
        if verdict.action == "accept":
            verdict = guardrail(vehicle, request, needs.wishes)
    if verdict.action != "accept":
        raise InvalidRequest(verdict.reason, field="vehicle")
    return needs.vehicle(model_name, f"Your own choice. {introduce(needs, car_of(vehicle))}")
