"""The travellers and what follows from their request alone: luggage, limits, and the cars that would do."""

import math
from dataclasses import dataclass
from functools import lru_cache

from tripdemo import world
from tripdemo.workflows.trip.plan import Heard, Vehicle
from tripdemo.workflows.trip.request.clause import Kind
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.preferences import Wishes, read_preferences
from tripdemo.workflows.trip.request.vocabulary import terms
from tripdemo.workflows.trip.skill import Skill, skill_for
from tripdemo.workflows.trip.writeup.words import counted, duration, listed, people
from tripdemo.world import Route, RouteBrief
from tripdemo.world.prices.fleet import Car, find_car, fleet

LONGEST_DAY, LONGEST_FAMILY_DAY = 360, 240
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
class Party:
    request: TripRequest
    wishes: Wishes
    cars: tuple[Car, ...]
    """The cars that pass every guardrail. There is always one."""
    kept: tuple[CarWish, ...]
    dropped: tuple[CarWish, ...]

    @property
    def skill(self) -> Skill:
        return skill_for(self.request.trip_type)

    @property
    def vehicles(self) -> int:
        return self.cars[0].needed_for(self.request.travelers)

    @property
    def children(self) -> int:
        """How many were counted. One traveller at least is the driver."""
        said = self.wishes.value("children")
        return 0 if isinstance(said, bool | None) else min(said, self.request.travelers - 1)

    @property
    def cargo(self) -> tuple[str, ...]:
        skiing = ("skis",) if "ski" in self.wishes.wanted("interest") else ()
        brought = dict.fromkeys(self.wishes.wanted("cargo") + skiing)
        return tuple(key for key in brought if key not in self.wishes.refused("cargo"))

    @property
    def luggage(self) -> int:
        """Estimated litres."""
        heads, days = self.request.travelers, self.request.days
        bags = heads * next(litres for most, litres in _BAGS if days <= most) * self.skill.luggage
        things = (terms("cargo")[key] for key in self.cargo)
        extra = sum(thing.litres * (heads if thing.each else 1) for thing in things)
        return 10 * round((bags + extra) / 10)

    @property
    def longest_day(self) -> int:
        family = self.request.trip_type == "family" or self.wishes.value("children")
        return min(LONGEST_FAMILY_DAY if family else LONGEST_DAY, self.wishes.value("cap") or LONGEST_DAY)

    def aboard(self, car: Car) -> int:
        """People in the fullest vehicle."""
        return math.ceil(self.request.travelers / car.needed_for(self.request.travelers))

    def boot(self, car: Car) -> int:
        """Litres in all the vehicles together."""
        return car.boot_with(self.aboard(car)) * car.needed_for(self.request.travelers)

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
        )

    def brief(self, proposed: tuple[str, ...] = ()) -> RouteBrief:
        request, wishes = self.request, self.wishes
        children = ("family",) if wishes.value("children") and request.trip_type != "family" else ()
        return RouteBrief(
            days=request.days,
            month=request.first_day.month,
            max_drive_minutes=self.longest_day,
            interests=tuple(dict.fromkeys(wishes.wanted("interest")[::-1] + children)),
            avoid=wishes.refused("interest"),
            skip=wishes.refused("place"),
            must_see=wishes.wanted("place"),
            start_at=wishes.value("start"),
            one_base=request.trip_type == "business" or bool(wishes.value("base")),
            style=request.trip_type,
            proposed=proposed,
        )

    def heard(self, route: Route | None = None) -> Heard:
        """With the route, a name that turned out to be no place counts as not understood."""
        names = (unmet.name for unmet in (route.unmet if route else ()) if unmet.kind in ("skip", "must_see"))
        unknown = [name for name in names if not world.is_place(name)]
        others = [
            self._said(kind, key, value)
            for (kind, key), value in self.wishes.said.items()
            if kind != "car" and not (kind == "place" and key in unknown)
        ]
        understood = (*others, *map(str, _car_wishes(self.wishes)))
        return Heard(understood=understood, not_understood=(*self.wishes.not_understood, *unknown))

    def _said(self, kind: Kind, key: str, value: object) -> str:
        match kind:
            case "interest":
                return ("" if value else "avoid ") + terms(kind)[key].name
            case "place":
                return f"{'see' if value else 'skip'} {key}"
            case "cargo":
                return ("room for " if value else "without ") + terms(kind)[key].name
            case "children" if self.children:
                return f"{counted(self.children, 'child', 'children')} in the party"
            case "children":
                return "children in the party" if value else "no children"
            case "cap":
                return f"at most {duration(self.longest_day)} of driving a day"
            case "start":
                return f"start in {value}"
            case _:
                return "one base"

    def __str__(self) -> str:
        kind = "road" if self.request.trip_type == "roadtrip" else self.request.trip_type
        days, article = self.request.days, "an" if self.request.days in (8, 11, 18) else "a"
        return f"{people(self.request.travelers)} on {article} {days}-day {kind} trip"


def _car_wishes(wishes: Wishes) -> list[CarWish]:
    """Oldest first. Traits of one group that are wanted together are alternatives: "hybrid or electric"."""
    groups: dict[tuple[str, bool], tuple[str, ...]] = {}
    for (kind, key), wanted in wishes.said.items():
        if kind == "car":
            group = (terms("car")[key].field if wanted else key, bool(wanted))
            groups[group] = (*groups.pop(group, ()), key)
    return [CarWish(keys, wanted) for (_, wanted), keys in groups.items()]


@lru_cache(maxsize=128)
def party_of(request: TripRequest) -> Party:
    wishes, heads = read_preferences(request.preferences), request.travelers
    affordable = [car for car in fleet() if not (car.luxury and request.tier == "economy")]
    most = 1 if heads <= 2 else _MOST_VEHICLES
    cars = [car for car in affordable if car.needed_for(heads) <= most]
    kept, dropped = [], []
    for wish in reversed(_car_wishes(wishes)):
        if meeting := [car for car in cars if wish.met_by(car)]:
            cars = meeting
            kept.append(wish)
        else:
            dropped.append(wish)
    fewest = min(car.needed_for(heads) for car in cars)
    cars = [car for car in cars if car.needed_for(heads) == fewest]
    return Party(request, wishes, tuple(cars), tuple(kept[::-1]), tuple(dropped[::-1]))


def car_of(vehicle: Vehicle) -> Car:
    """For a vehicle that has passed the guardrails."""
    if (car := find_car(vehicle.model)) is None:
        raise LookupError(f"{vehicle.model} is not in the fleet.")
    return car
