"""What code can say of a finished plan, whoever made it and whatever its judges thought."""

from tripdemo import world
from tripdemo.trace import Record
from tripdemo.workflows.trip import TripPlan, TripRequest
from tripdemo.workflows.trip.party import car_of
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.world import Route
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.spelling import fold

_ITEMS = ("rental", "fuel", "tolls", "accommodation", "food", "activities")
_PANEL = ("comfort", "cost", "fuel")


class Quality(Record):
    """`score` is the mean of the three rules judges, so on the rules engine it is the panel's own opinion.

    The other measures are plain arithmetic, and no judge's.
    """

    car: str
    score: float
    luggage_fits: bool
    car_euros: int
    """Hire and fuel."""
    faults: tuple[str, ...]
    """Which of seats, sums, places and days are unsound."""


def measure(request: TripRequest, route: Route, plan: TripPlan) -> Quality:
    trip, car = situation_of(request, route), car_of(plan.vehicle)
    return Quality(
        car=car.model,
        score=sum(JUDGES[name].find(trip, car).score for name in _PANEL) / len(_PANEL),
        luggage_fits=trip.party.boot(car) >= trip.party.luggage,
        car_euros=plan.costs.rental + plan.costs.fuel,
        faults=faults_of(request, plan),
    )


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
