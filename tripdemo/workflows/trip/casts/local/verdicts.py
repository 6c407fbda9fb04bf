"""A car's figures in the few plain words that a small model can weigh.

Such a model cannot compare two numbers, so code makes each comparison, against the best that the fleet offers
this party, and puts its size into words. The model turns the words into a score.
"""

from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.world.prices.fleet import Car

SLIGHT, MILD, CLEAR, GRAVE = range(1, 5)
_WORDS = (
    "",
    "{what} is nearly the best.",
    "{what} is a bit {flaw}, but fine.",
    "{what} is too {flaw}.",
    "{what} is terribly {flaw}, a disaster.",
)
# How much dearer than the cheapest suitable car is slightly, mildly, clearly and gravely so.
_DEARER = {
    "economy": (0.03, 0.1, 0.3, 0.65),
    "moderate": (0.03, 0.13, 0.38, 0.8),
    "comfortable": (0.05, 0.25, 0.75, 1.6),
    "luxury": (0.1, 1, 3, 6),
}
_EASY_LENGTH = 4.3  # metres


class Fault(NamedTuple):
    size: int
    what: str
    flaw: str

    def __str__(self) -> str:
        return _WORDS[self.size].format(what=self.what, flaw=self.flaw)


def _comfort(trip: Situation, car: Car) -> list[Fault]:
    party, own = trip.party, trip.figures(car).discomforts
    best = min(party.cars, key=lambda other: trip.figures(other).discomfort)
    worse = {key: size - trip.figures(best).discomforts[key] for key, size in own.items()}
    left_behind = 1 - party.boot(car) / min(party.luggage, party.boot(best))
    faults = {
        "full": Fault(SLIGHT, "With no spare seat, its comfort", "tight"),
        "room": Fault(bisect((0.2, 1.2, 2.8, 5.5), worse["room"]), "The cabin", "small"),
        "luggage": Fault(SLIGHT + bisect((0.001, 0.14, 0.38), left_behind), "The boot", "small"),
        "gravel": Fault(CLEAR if car.clearance == "low" else MILD, "The ride on gravel", "rough"),
        "cold": Fault(CLEAR, "In frost, a convertible", "cold"),
    }
    return [fault for key, fault in faults.items() if worse[key] > 0]


def _cost(trip: Situation, car: Car) -> list[Fault]:
    own, cheapest, left = trip.figures(car), trip.figures(trip.cheapest), trip.left_for_car
    # Where no car keeps to the budget, breaking it is no fault of this one, but every euro counts.
    broke = bool(trip.pricing.shortfall(cheapest.driving))
    steps = _DEARER["economy" if broke else trip.request.tier]
    faults = [Fault(bisect(steps, own.cost / cheapest.cost - 1), "Its value for money", "low")]
    if left is not None and own.cost > left and not broke:
        size = GRAVE if trip.pricing.shortfall(own.driving) else CLEAR
        faults.append(Fault(size, "For the budget, the price", "high"))
    if car not in trip.suitable:
        size = max([CLEAR, *(fault.size for fault in _comfort(trip, car))])
        faults.append(Fault(size, "As it does not suit them, its value", "low"))
    return faults


def _fuel(trip: Situation, car: Car) -> list[Fault]:
    _, more = trip.thirst(car)
    if not car.electric:
        return [Fault(bisect((0.03, 0.12, 0.33, 0.65), more), "Its fuel use", "high")]
    faults = [Fault(bisect((0.05, 0.25, 0.65, 1.3), more), "Its power use", "high")]
    if not all(other.electric for other in trip.suitable):
        faults.append(Fault((CLEAR, MILD, SLIGHT)[trip.chargers], "Finding a charger", "hard"))
        waiting = trip.figures(car).charge_minutes / len(trip.route.days)
        faults.append(Fault(bisect((5, 5, 15, 35), waiting), "Charging on the road", "slow"))
    return faults


def _road_faults(trip: Situation, car: Car) -> list[Fault]:
    faults = []
    if trip.share("gravel", "desert") > 0.05 and car.clearance != "high":
        faults.append(Fault(CLEAR if car.clearance == "low" else MILD, "For rough roads, it", "low"))
    if trip.wintry_mountains and car.drive != "awd":
        faults.append(Fault(CLEAR, "Its grip on snow", "weak"))
    if trip.share("mountain") > 0.15 and trip.party.aboard(car) >= 3 and car.room <= 2 and not car.electric:
        faults.append(Fault(MILD, "Uphill, its engine", "weak"))
    return faults


def _terrain(trip: Situation, car: Car) -> list[Fault]:
    stops = [stop for day in trip.route.days for stop in day.stops]
    towns = sum(not {"city", "village"}.isdisjoint(stop.tags) for stop in stops) / len(stops)
    narrow = min(1, trip.share("coast", "mountain") + towns / 2)
    best = min(trip.suitable, key=lambda other: (len(_road_faults(trip, other)), other.length_m))
    longer = (car.length_m - max(_EASY_LENGTH, best.length_m)) * narrow
    avoidable = [fault for fault in _road_faults(trip, car) if fault not in _road_faults(trip, best)]
    return [Fault(bisect((0.015, 0.25, 0.8), longer), "On narrow roads, its length", "awkward"), *avoidable]


# How each judge's faults are found, and what is said of a car that has none.
_JUDGES: dict[str, tuple[Callable[[Situation, Car], list[Fault]], str]] = {
    "comfort": (_comfort, "It has the best comfort."),
    "cost": (_cost, "It has the best value."),
    "fuel": (_fuel, "It has the best efficiency."),
    "terrain": (_terrain, "It has the best handling for these roads."),
}


def verdicts(judge: str, trip: Situation, car: Car) -> str:
    """The two gravest faults, the worse last: a small model goes mostly by the last thing that it read."""
    find, faultless = _JUDGES[judge]
    faults = sorted(fault for fault in find(trip, car) if fault.size)
    # Mild words beside a real fault read to the model as praise.
    told = [fault for fault in faults[-2:] if fault.size >= min(faults[-1].size, CLEAR)]
    return " ".join(map(str, told)) or faultless
