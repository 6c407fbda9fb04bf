"""What a party needs of a car, whatever the route: seats, boot, and the traits that they asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from tripdemo.words import listed, people
from tripdemo.workflows.trip.plan import Vehicle
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Keep
from tripdemo.workflows.trip.review.car.matters import better, matters_in
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world.prices.fleet import Car, campers, find_car, fleet, own_vehicle

_MOST_VEHICLES = 2
# Litres of boot for one person, for trips of up to so many days.
_BAGS = ((1, 20), (3, 50), (7, 75), (14, 90), (30, 100))


@dataclass(frozen=True)
class CarWish:
    """Any one of some traits, or none of them."""

    keys: tuple[str, ...]
    wanted: bool

    def met_by(self, car: Car) -> bool:
        return any(terms("car")[key].describes(car) for key in self.keys) == self.wanted

    def __str__(self) -> str:
        names = listed((terms("car")[key].name for key in self.keys), "or")
        article = "an" if names[0] in "aeiou" or names.startswith(("SUV", "MG")) else "a"
        return f"{article if self.wanted else 'no'} {names}"


@dataclass(frozen=True, eq=False)
class CarNeeds:
    request: TripRequest
    wishes: Wishes
    cars: tuple[Car, ...]
    """The cars that pass every guardrail. There is always one."""
    kept: tuple[CarWish, ...]
    dropped: tuple[CarWish, ...]
    """The wishes that no car on offer meets together with the later ones."""

    @property
    def vehicles(self) -> int:
        return self.cars[0].needed_for(self.request.travelers)

    @cached_property
    def luggage(self) -> int:
        """Estimated litres."""
        heads, days = self.request.travelers, self.request.days
        each = next(litres for most, litres in _BAGS if days <= most)
        things = (terms("cargo")[key] for key in self.wishes.cargo)
        extra = sum(thing.litres * (heads if thing.each else 1) for thing in things)
        return 10 * round((heads * each * skill_for(self.request.trip_type).luggage + extra) / 10)

    def aboard(self, car: Car) -> int:
        """People in the fullest vehicle."""
        return math.ceil(self.request.travelers / car.needed_for(self.request.travelers))

    def boot(self, car: Car) -> int:
        """Litres in all the vehicles together."""
        return car.boot_for(self.request.travelers)

    def vehicle(self, model: str, reasoning: str) -> Vehicle:
        """The fleet's figures under a name. A name that is not in the fleet has none, and no seats."""
        if (car := find_car(model)) is None:
            return Vehicle(type="", model=model, reasoning=reasoning, count=0, seats=0, boot_litres=0)
        return Vehicle(
            type=car.category,
            model=car.model,
            reasoning=reasoning,
            count=car.needed_for(self.request.travelers),
            seats=car.seats,
            boot_litres=car.boot_with(self.aboard(car)),
            fuel=car.fuel,
            consumption=car.consumption,
            co2=car.co2,
            range_km=car.range_km,
            drive=car.drive,
            automatic=car.automatic,
            hired=car.hired,
            camper=car.body == "camper",
        )


@lru_cache(maxsize=128)
def car_needs(request: TripRequest, wishes: Wishes) -> CarNeeds:
    heads = request.travelers
    if wishes.own_car:
        own = own_vehicle(heads, camper=wishes.camper, electric="electric" in wishes.wanted("car"))
        return CarNeeds(request, wishes, (own,), (), ())
    offered = campers() if wishes.camper else fleet(destination_of(request, wishes).country)
    affordable = [car for car in offered if not (car.luxury and request.tier == "economy")] or list(offered)
    most = max(1 if heads <= 2 else _MOST_VEHICLES, min(car.needed_for(heads) for car in affordable))
    cars = [car for car in affordable if car.needed_for(heads) <= most]
    kept, dropped = [], []
    for wish in reversed(car_wishes(wishes)):
        if meeting := [car for car in cars if wish.met_by(car)]:
            cars = meeting
            kept.append(wish)
        else:
            dropped.append(wish)
    fewest = min(car.needed_for(heads) for car in cars)
    cars = [car for car in cars if car.needed_for(heads) == fewest]
    cars = _after_rejections(cars, request.keep, heads) if request.keep else cars
    return CarNeeds(request, wishes, tuple(cars), tuple(kept[::-1]), tuple(dropped[::-1]))


def _after_rejections(cars: list[Car], keep: Keep, heads: int) -> list[Car]:
    """Without the cars that were turned down, and those that are no better in what was wrong with them."""
    for each in reversed(keep.rejected):
        if rejected := find_car(each.model):
            for test in (
                rejected.__ne__,
                *(better(matter, rejected, heads) for matter in matters_in(each.note)),
            ):
                cars = [car for car in cars if test(car) or car.model == keep.car] or cars
    return cars


def car_wishes(wishes: Wishes) -> Sequence[CarWish]:
    """Oldest first. Traits of one group that are wanted together are alternatives: "hybrid or electric"."""
    groups: dict[tuple[str, bool], tuple[str, ...]] = {}
    for wish in wishes.items:
        if wish.kind == "car" and not wish.replaced_by and wish.name in terms("car"):
            group = (terms("car")[wish.name].field if wish.wanted else wish.name, wish.wanted)
            groups[group] = tuple(dict.fromkeys((*groups.pop(group, ()), wish.name)))
    return [CarWish(keys, wanted) for (_, wanted), keys in groups.items()]


def car_of(vehicle: Vehicle) -> Car:
    """For a vehicle that has passed the guardrails."""
    if (car := find_car(vehicle.model)) is None:
        raise LookupError(f"{vehicle.model} is not in the fleet.")
    return car


def party_in_words(request: TripRequest) -> str:
    """As in "4 people on a 5-day family trip"."""
    kind = "road" if request.trip_type == "roadtrip" else request.trip_type
    article = "an" if request.days in (8, 11, 18) else "a"
    return f"{people(request.travelers)} on {article} {request.days}-day {kind} trip"
