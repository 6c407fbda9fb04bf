"""Checks on every pick of a car, whoever made it."""

from tripdemo.flow import Verdict, accept, retry
from tripdemo.words import counted, listed, people
from tripdemo.workflows.trip.plan import Vehicle
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.needs import car_needs, car_of
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world.prices.fleet import find_car


def in_fleet(vehicle: Vehicle) -> Verdict:
    return accept() if find_car(vehicle.model) else retry(f"“{vehicle.model[:80]}” is not in the fleet.")


def seats_party(vehicle: Vehicle, request: TripRequest, wishes: Wishes) -> Verdict:
    vehicles = car_needs(request, wishes).vehicles
    if vehicle.seats * vehicles >= request.travelers:
        return accept()
    need = f"{people(request.travelers)} in {counted(vehicles, 'vehicle')}"
    return retry(f"The {vehicle.model} has {vehicle.seats} seats, too few for {need}.")


def suits_budget(vehicle: Vehicle, request: TripRequest, wishes: Wishes) -> Verdict:
    car = car_of(vehicle)
    if request.tier == "economy" and car.luxury and car not in car_needs(request, wishes).cars:
        return retry(f"The {vehicle.model} is a luxury car, and the budget is economy.")
    return accept()


def keeps_wishes(vehicle: Vehicle, request: TripRequest, wishes: Wishes) -> Verdict:
    if broken := [str(wish) for wish in car_needs(request, wishes).kept if not wish.met_by(car_of(vehicle))]:
        return retry(f"The travellers asked for {listed(broken)}, which rules out the {vehicle.model}.")
    return accept()


def on_offer(vehicle: Vehicle, request: TripRequest, wishes: Wishes) -> Verdict:
    """The fleet also holds other countries' cars, campers, and stand-ins for people's own."""
    if car_of(vehicle) in car_needs(request, wishes).cars:
        return accept()
    return retry(f"The {vehicle.model} is not among the vehicles on offer for this trip.")


ON_VEHICLE = (in_fleet, seats_party, suits_budget, keeps_wishes, on_offer)
