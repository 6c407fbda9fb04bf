"""The hire cars on offer, and what each uses on the road."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, get_args

from anyascii import anyascii

from tripdemo.world.files import read_toml
from tripdemo.world.route import Leg, Terrain

_TABLES = read_toml("fleet.toml")
Fuel = Literal["petrol", "diesel", "hybrid", "electric"]
Body = Literal["hatchback", "estate", "saloon", "suv", "mpv", "van", "convertible", "camper"]
_Kind = Literal["car", "abroad", "camper", "own"]

# Estimated use on a loaded trip, as a multiple of the official figure.
_ROAD_USE: dict[Terrain, float] = {
    "flat": 1.1, "hills": 1.12, "coast": 1.12, "mountain": 1.22, "desert": 1.18, "gravel": 1.3,
}  # fmt: skip
_COLD_BATTERY = 1.2
_RESERVE, _RAPID_WINDOW, _MINUTES_TO_PLUG_IN = 0.1, 0.7, 8


@dataclass(frozen=True)
class Car:
    """One model. data/fleet.toml explains the fields."""

    model: str
    category: str
    body: Body
    seats: int
    boot: int
    room: int
    fuel: Fuel
    consumption: float
    co2: int
    range_km: int
    drive: Literal["fwd", "rwd", "awd"]
    automatic: bool
    length_m: float
    clearance: Literal["low", "raised", "high"]
    day_rate: int
    boot_folded: int | None = None
    charge_kw: int = 0
    luxury: bool = False
    hired: bool = True

    @property
    def electric(self) -> bool:
        return self.fuel == "electric"

    @property
    def size(self) -> str:
        return "small" if self.length_m <= 4.4 else "big" if self.length_m >= 4.6 else "medium"

    @property
    def unit(self) -> str:
        return "kWh" if self.electric else "L"

    def needed_for(self, travelers: int) -> int:
        return math.ceil(travelers / self.seats)

    def boot_with(self, aboard: int) -> int:
        """Litres for luggage, with the third row folded when nobody has to sit in it."""
        return (
            self.boot_folded
            if self.boot_folded and aboard <= self.seats - 2 - (self.seats > 7)
            else self.boot
        )

    def boot_for(self, travelers: int) -> int:
        """Litres in all the vehicles that the party needs."""
        count = self.needed_for(travelers)
        return self.boot_with(math.ceil(travelers / count)) * count

    def energy(self, legs: Iterable[Leg], *, cold: bool = False) -> float:
        """Litres or kWh."""
        official = sum(leg.km * _ROAD_USE[leg.terrain] for leg in legs) * self.consumption / 100
        return official * (_COLD_BATTERY if cold and self.electric else 1)

    def charge_minutes(self, legs: Iterable[Leg], *, cold: bool = False) -> int:
        """Time at rapid chargers on a day that begins with a full battery."""
        battery = self.range_km * self.consumption / 100
        missing = self.energy(legs, cold=cold) - battery * (1 - _RESERVE)
        if not self.electric or missing <= 0:
            return 0
        stops = math.ceil(missing / (battery * _RAPID_WINDOW))
        return 5 * math.ceil((missing / self.charge_kw * 60 + stops * _MINUTES_TO_PLUG_IN) / 5)


@cache
def _cars(kind: _Kind) -> tuple[Car, ...]:
    rows = _TABLES[kind]
    if kind == "own":
        return tuple(Car(**row, day_rate=0, hired=False) for row in rows)
    return tuple(Car(**row, day_rate=day_rates()[row["category"]]) for row in rows)


@cache
def fleet(country: str | None = None) -> tuple[Car, ...]:
    """The cars for hire in a country. Without one, those of Europe."""
    for market in _TABLES["market"]:
        if country in market["countries"].split():
            return tuple(_by_name()[_key(model)] for model in market["models"])
    return _cars("car")


def hire_cars() -> tuple[Car, ...]:
    """Those of every country, and of Europe first."""
    abroad = (_by_name()[_key(model)] for market in _TABLES["market"] for model in market["models"])
    return tuple(dict.fromkeys((*_cars("car"), *abroad)))


def campers() -> tuple[Car, ...]:
    """The campers for hire, smallest first. They go by class, which is the same in every country."""
    return _cars("camper")


def own_vehicle(travelers: int, *, camper: bool = False, electric: bool = False) -> Car:
    """A typical vehicle that stands for the travellers' own, so that fuel can be priced."""
    kind = [car for car in _cars("own") if (car.body == "camper") == camper]
    kind = [car for car in kind if car.electric == electric] or kind
    return next((car for car in kind if car.seats >= travelers), kind[-1])


def day_rates() -> dict[str, int]:
    """By category, before the country and the season."""
    return dict(_TABLES["day_rate"])


def find_car(model: str) -> Car | None:
    """By name, whatever its case, accents and spacing."""
    return _by_name().get(_key(model))


@cache
def _by_name() -> dict[str, Car]:
    kinds: tuple[_Kind, ...] = get_args(_Kind)
    return {_key(car.model): car for kind in kinds for car in _cars(kind)}


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, anyascii(name).lower()))
