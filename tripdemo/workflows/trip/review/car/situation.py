"""Each car's figures on the route, and the best that the fleet offers this party."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property, lru_cache
from statistics import fmean

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_needs
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.costs import Pricing, total
from tripdemo.world import Route, Terrain
from tripdemo.world.prices import costs
from tripdemo.world.prices.fleet import Car

# How much room (1 to 5) people expect for their money.
_ROOM_EXPECTED = {"economy": 1.3, "moderate": 2.3, "comfortable": 3.3, "luxury": 5}
_ON_GRAVEL = {"low": 6.5, "raised": 2.5, "high": 0}
_LONG_DAY = 150
_TOLERABLE = 1.5


def _left_behind(share: float) -> float:
    """Points off for luggage that stays at home. A tenth can go on laps; more than that rules a car out."""
    return 1.2 + 50 * min(share, 0.1) + 13 * max(0, share - 0.1)


@dataclass(frozen=True)
class Figures:
    """One model on this route, for all the vehicles that the party needs of it."""

    cost: int
    fuel_cost: int
    driving: int
    """`cost` is hire and fuel, which the choice of car decides. This has the tolls too."""
    charge_minutes: int


class Situation:
    def __init__(self, needs: CarNeeds, route: Route) -> None:
        self.needs, self.route, self.request, self.wishes = needs, route, needs.request, needs.wishes
        self.pricing = Pricing(self.request, self.wishes, route)
        self._figures: dict[str, Figures] = {}
        self._discomfort: dict[str, float] = {}
        self.km_on: dict[Terrain, int] = {}
        for leg, _ in self.pricing.legs:
            self.km_on[leg.terrain] = self.km_on.get(leg.terrain, 0) + leg.km

    def share(self, *terrains: Terrain) -> float:
        return sum(self.km_on.get(terrain, 0) for terrain in terrains) / max(1, self.route.km)

    @property
    def minutes_a_day(self) -> int:
        return round(self.route.minutes / len(self.route.days))

    @cached_property
    def chargers(self) -> int:
        """From 0, scarce, to 2, dense, in the worst served country on the route."""
        return int(
            min(costs.figure("chargers", stop.country) for day in self.route.days for stop in day.stops)
        )

    @property
    def wintry_mountains(self) -> bool:
        days = zip(self.route.days, self.pricing.cold, strict=True)
        return any(cold and leg.terrain == "mountain" for day, cold in days for leg in day.legs)

    def figures(self, car: Car) -> Figures:
        if car.model not in self._figures:
            rental, fuel, _ = lines = self.pricing.driving(car)
            self._figures[car.model] = Figures(
                cost=rental.amount + fuel.amount,
                fuel_cost=fuel.amount,
                driving=total(lines),
                charge_minutes=sum(self.pricing.charge_minutes(car)),
            )
        return self._figures[car.model]

    def discomfort(self, car: Car) -> float:
        if car.model not in self._discomfort:
            self._discomfort[car.model] = sum(self.discomforts(car).values())
        return self._discomfort[car.model]

    def discomforts(self, car: Car) -> dict[str, float]:
        """Points off for each of luggage, room, full, gravel, cold and convoy."""
        needs, aboard = self.needs, self.needs.aboard(car)
        left_behind = 1 - needs.boot(car) / needs.luggage
        expected = _ROOM_EXPECTED[self.request.tier] + 0.6 * (aboard >= 4)
        expected += 0.6 * (self.minutes_a_day > _LONG_DAY) + 0.4 * (self.request.trip_type == "business")
        # On a romantic trip in mild weather, an open top makes up for a small cabin.
        open_top = (
            car.body == "convertible" and self.request.trip_type == "romantic" and not any(self.pricing.cold)
        )
        return {
            "luggage": _left_behind(left_behind) if left_behind > 0 else 0.8 * (left_behind > -0.1),
            "room": 1.7 * max(0, min(5, expected) - car.room - 1.5 * open_top),
            "full": 0.8 if aboard == car.seats > 2 else 0,
            "gravel": _ON_GRAVEL[car.clearance] * min(1, 3 * self.share("gravel")),
            "cold": 6.5 * (car.body == "convertible") * fmean(self.pricing.cold),
            "convoy": 5 * max(0, car.needed_for(self.request.travelers) - needs.vehicles),
        }

    @cached_property
    def least_discomfort(self) -> float:
        return min(map(self.discomfort, self.needs.cars))

    @cached_property
    def suitable(self) -> tuple[Car, ...]:
        """The cars that do the job nearly as well as any. Cost and fuel are judged against these."""
        most = self.least_discomfort + _TOLERABLE
        return tuple(car for car in self.needs.cars if self.discomfort(car) <= most)

    def thirst(self, car: Car) -> tuple[Car, float]:
        """The most frugal suitable car with the same kind of motor, and how much more this one uses."""
        frugal = self._most_frugal.get(car.electric, car)
        return frugal, max(0, self._use(car) / self._use(frugal) - 1)

    def _use(self, car: Car) -> float:
        """CO2, or kWh for an electric car, over all the party's vehicles."""
        return (car.co2 or car.consumption) * car.needed_for(self.request.travelers)

    @cached_property
    def _most_frugal(self) -> dict[bool, Car]:
        """Among the suitable cars that are electric, and among those that are not."""
        return {car.electric: car for car in sorted(self.suitable, key=self._use)[::-1]}

    @cached_property
    def cheapest(self) -> Car:
        # An electric car is no yardstick for a party that would struggle to charge it.
        usable = [car for car in self.suitable if self.chargers == 2 or not car.electric]
        return min(usable or self.suitable, key=lambda car: self.figures(car).cost)

    @cached_property
    def left_for_car(self) -> int | None:
        """For hire and fuel, once all else is paid for at the best standard that any car allows."""
        cheapest = self.figures(self.cheapest)
        left = self.pricing.left_for_driving(cheapest.driving)
        return None if left is None else left - (cheapest.driving - cheapest.cost)


def situation_of(request: TripRequest, wishes: Wishes, route: Route) -> Situation:
    return _situation(request, wishes, route, request.first_day)


@lru_cache(maxsize=128)  # more than can be going on at once
def _situation(request: TripRequest, wishes: Wishes, route: Route, _first_day: date) -> Situation:
    return Situation(car_needs(request, wishes), route)
