"""What things cost in a country and a season. All are estimates unless a price names its source."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from tripdemo.world.atlas.land import straight_km
from tripdemo.world.files import read_toml
from tripdemo.world.prices.fleet import Fuel
from tripdemo.world.route import Stop

_TABLES = read_toml("costs.toml")
Season = Literal["high", "shoulder", "low"]
Banded = Literal["level", "petrol", "diesel", "charging", "chargers", "tolls", "vignette"]

ESTIMATE = "Estimate from a model-written table"
_TROPICS = 23.5


@dataclass(frozen=True)
class Price:
    euros: float
    source: str
    as_of: str


@dataclass(frozen=True)
class Standard:
    """A grade of bed, meal or outing, priced at level 1 between the seasons."""

    name: str
    price: int
    per: str = "person"


@cache
def _bands(table: Banded) -> dict[str, float]:
    return {country: value for value, countries in _TABLES[table]["bands"] for country in countries.split()}


def figure(table: Banded, country: str) -> float:
    """A country's entry in one of the tables of data/costs.toml, or that table's default."""
    return _bands(table).get(country, float(_TABLES[table]["default"]))


def as_of() -> str:
    return str(_TABLES["as_of"])


@cache
def standards(of: str) -> tuple[Standard, ...]:
    """Five of them, plainest first: of lodging, meals or activities, or of a campsite, hostel or hotel."""
    return tuple(Standard(**row) for row in _TABLES[of])


def energy_price(country: str, fuel: Fuel) -> Price:
    """For a litre, or a kWh."""
    pump = _TABLES["pump"]
    if fuel == "electric":
        return Price(figure("charging", country), ESTIMATE, as_of())
    if country in pump:
        return Price(pump[country][fuel == "diesel"], pump["source"], pump["as_of"])
    euros = figure("petrol", country) * (figure("diesel", country) if fuel == "diesel" else 1)
    return Price(round(euros, 2), ESTIMATE, as_of())


def hire_level(country: str) -> float:
    """Cars cost much the same everywhere, so hire follows only half of a country's price level."""
    return (1 + figure("level", country)) / 2


def one_way_fee(pickup: Stop, drop_off: Stop) -> float:
    """For one hire car."""
    fees, km = _TABLES["one_way"], float(straight_km(pickup.lat, pickup.lon, drop_off.lat, drop_off.lon))
    base, rate, most = fees["at_home" if pickup.country == drop_off.country else "abroad"]
    return 0 if km <= fees["free_km"] else float(min(most, base + rate * km))


def ferry_fare(minutes: int, cars: int, people: int) -> int:
    fares, hours = _TABLES["ferry"], minutes / 60
    by_the_hour = cars * fares["car_per_hour"] + people * fares["person_per_hour"]
    return round(float(cars * fares["car"] + hours * by_the_hour))


def _northern_month(stop: Stop, month: int) -> int:
    return month if stop.lat >= 0 else (month + 5) % 12 + 1


def is_winter(stop: Stop, month: int) -> bool:
    """Whether frost is likely: in the winter months, far from the equator or among mountains."""
    high = not {"mountain", "ski"}.isdisjoint(stop.tags)
    return _northern_month(stop, month) in (12, 1, 2, 3) and abs(stop.lat) > (33 if high else 45)


def season_at(stop: Stop, month: int) -> Season:
    local = _northern_month(stop, month)
    if abs(stop.lat) < _TROPICS:
        return "high" if month in (12, 1, 2) or (stop.lat < 0 and month in (7, 8)) else "shoulder"
    if "ski" in stop.tags and local in (12, 1, 2, 3):
        return "high"
    if "desert" in stop.tags or (abs(stop.lat) < 30 and stop.lat > 0):
        return "low" if local in (6, 7, 8) else "high" if local in (12, 1, 2, 3) else "shoulder"
    return "high" if local in (6, 7, 8) else "low" if local in (11, 12, 1, 2, 3) else "shoulder"


def season_factor(season: Season) -> float:
    """For beds and hire cars."""
    return float(_TABLES["season"][season])
