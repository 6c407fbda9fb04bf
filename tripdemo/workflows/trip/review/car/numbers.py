"""The figures that a model judge is given about a car. They hold no verdict: comparing them is its job."""

from collections.abc import Callable, Iterable

from tripdemo.words import duration, euros, listed
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.world.prices.fleet import Car

CHARGERS = ("scarce", "found mainly along the big roads", "easy to find")
_ROADS = {
    "flat": "level roads", "hills": "hill roads", "coast": "coast roads", "mountain": "mountain roads",
    "desert": "desert roads", "gravel": "gravel",
}  # fmt: skip


def numbers_for(judge: str, trip: Situation, car: Car) -> dict[str, str]:
    """By label, for that judge's own matter only."""
    return _NUMBERS[judge](trip, car)


def roads_in_words(trip: Situation) -> str:
    by_length = sorted(trip.km_on.items(), key=lambda item: -item[1])
    return listed(f"{km:,} km of {_ROADS[kind]}" for kind, km in by_length) or "next to no driving"


def _span(values: Iterable[float]) -> str:
    ordered = sorted(values)
    return f"{ordered[0]:,g} to {ordered[-1]:,g}"


def _big_enough(trip: Situation) -> list[Car]:
    """The yardstick for price and thirst: cars that take the luggage, or as much of it as any does."""
    needs = trip.needs
    least = min(needs.luggage, max(map(needs.boot, needs.cars)))
    return [car for car in needs.cars if needs.boot(car) >= least]


def _comfort(trip: Situation, car: Car) -> dict[str, str]:
    needs, heads = trip.needs, trip.request.travelers
    return {
        "Seats": f"{car.seats * car.needed_for(heads)} for {heads}.",
        "Luggage": f"About {needs.luggage:,} L.",
        "Boot": f"{needs.boot(car):,} L. On offer: {_span(map(needs.boot, needs.cars))} L.",
        "Room": f"{car.room} of 5. On offer: {_span(other.room for other in needs.cars)}.",
        "Driving": f"{duration(trip.minutes_a_day)} a day. Gravel: {trip.km_on.get('gravel', 0):,} km.",
        "Days with frost likely": f"{sum(trip.pricing.cold)} of {len(trip.route.days)}.",
    }


def _cost(trip: Situation, car: Car) -> dict[str, str]:
    left, others = trip.left_for_car, _span(trip.figures(other).cost for other in _big_enough(trip))
    return {
        "Hire and fuel": f"{euros(trip.figures(car).cost)}.",
        "Cars on offer that take the luggage": f"{others} euros.",
        "Left after beds, meals and tolls": "No ceiling." if left is None else f"{euros(max(0, left))}.",
    }


def _fuel(trip: Situation, car: Car) -> dict[str, str]:
    own, longest = trip.figures(car), max(day.km for day in trip.route.days)
    alike = [other for other in _big_enough(trip) if other.electric == car.electric] or [car]
    numbers = {
        "Consumption": f"{car.consumption:g} {car.unit}/100 km, and {car.co2} g of CO2 a km.",
        "Cars on offer that take the luggage": f"{_span(o.consumption for o in alike)} {car.unit}/100 km.",
        "Distance": f"{trip.route.km:,} km, for {euros(own.fuel_cost)}.",
        "Range": f"{car.range_km:,} km. The longest day is {longest:,} km.",
    }
    charging = f"{duration(own.charge_minutes)} on the road. Chargers are {CHARGERS[trip.chargers]}."
    return numbers | ({"Charging": charging} if car.electric else {})


def _terrain(trip: Situation, car: Car) -> dict[str, str]:
    lengths = _span(other.length_m for other in _big_enough(trip))
    return {
        "Roads": f"{roads_in_words(trip).capitalize()}.",
        "Days with frost likely": f"{sum(trip.pricing.cold)} of {len(trip.route.days)}.",
        "Length": f"{car.length_m:g} m. On offer: {lengths} m.",
        "Drive": f"{car.drive.upper()}, with {car.clearance} ground clearance.",
    }


_NUMBERS: dict[str, Callable[[Situation, Car], dict[str, str]]] = {
    "comfort": _comfort, "cost": _cost, "fuel": _fuel, "terrain": _terrain,
}  # fmt: skip
