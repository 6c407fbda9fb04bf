"""The sums. A unit price is rounded before it is multiplied, so the working shown is the working done."""

import math
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cache, cached_property
from math import ceil
from statistics import fmean, mode

from tripdemo.words import counted, euros, listed, people
from tripdemo.workflows.trip.plan import Bill, Budget, CostLine, Costs
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Leg, Route
from tripdemo.world.prices import costs, tolls
from tripdemo.world.prices.fleet import Car, campers, day_rates

_GRADE = {"economy": 1, "moderate": 2, "comfortable": 3, "luxury": 4}
# Grades of (lodging, meals, activities), finest first. Outings give way first, then meals, then beds.
_LADDER = tuple(((grades + 2) // 3, (grades + 1) // 3, grades // 3) for grades in range(12, -1, -1))
_FIRST_RUNG = {tier: _LADDER.index((grade,) * 3) for tier, grade in _GRADE.items()}

_CHILD_SHARE = 0.6
_TO_A_PITCH = 4


def _whole(*factors: float) -> int:
    product = math.prod((Decimal(str(factor)) for factor in factors), start=Decimal(1))
    return int(product.quantize(Decimal(1), ROUND_HALF_UP))


def _line(item: str, label: str, amount: int, arithmetic: str, basis: str) -> CostLine:
    source = f"{costs.ESTIMATE}: {basis}"
    return CostLine(
        item=item, label=label, amount=amount, arithmetic=arithmetic, source=source, as_of=costs.as_of()
    )


def total(lines: Iterable[CostLine]) -> int:
    return sum(line.amount for line in lines)


class Pricing:
    """One party on one route. Prices are averaged over the days, or the kilometres, spent in each country."""

    def __init__(self, request: TripRequest, wishes: Wishes, route: Route) -> None:
        self._request, self._wishes, self._route = request, wishes, route
        self._months = [(self._request.first_day + timedelta(n)).month for n in range(len(route.days))]
        self._beds = [day.stops[-1] for day in route.days]
        self._pickup = route.days[0].stops[0]
        self._drives = [
            drive for day in route.days for drive in zip(day.stops, day.legs, day.stops[1:], strict=False)
        ]
        self._tolls = cache(self._tolls_for)  # they are the same for every car
        self.legs: list[tuple[Leg, str]] = [(leg, end.country) for _, leg, end in self._drives]
        self.cold = [
            any(costs.is_winter(stop, month) for stop in day.stops)
            for day, month in zip(route.days, self._months, strict=True)
        ]

    @cached_property
    def _seasons(self) -> list[costs.Season]:
        skiing = "skis" in self._wishes.cargo
        return [
            "high" if skiing and cold else mode(costs.season_at(bed, month) for bed in self._beds)
            for month, cold in zip(self._months, self.cold, strict=True)
        ]

    @cached_property
    def _km_by_country(self) -> Counter[str]:
        km: Counter[str] = Counter()
        for leg, arriving_in in self.legs:
            for country, driven, _ in leg.countries or ((arriving_in, leg.km, 0),):
                km[country] += driven
        return +km or Counter({self._pickup.country: 1})

    @cached_property
    def _season(self) -> str:
        return f"{listed(dict.fromkeys(self._seasons))} season"

    @cached_property
    def _season_factor(self) -> float:
        return fmean(map(costs.season_factor, self._seasons))

    def day_rate(self, category: str) -> int:
        level = costs.hire_level(self._pickup.country)
        return round(day_rates().get(category, 0) * level * self._season_factor)

    def charge_minutes(self, car: Car) -> list[int]:
        days = zip(self._route.days, self.cold, strict=True)
        return [car.charge_minutes(day.legs, cold=cold) if car.electric else 0 for day, cold in days]

    def driving(self, car: Car, rental_each: int | None = None) -> list[CostLine]:
        """Rental, fuel and tolls. `rental_each` is a quote for one vehicle, if there is one."""
        count = car.needed_for(self._request.travelers)
        times = f" × {count} vehicles" if count > 1 else ""
        return [
            self._rental(car, count, times, rental_each),
            self._fuel(car, count, times),
            self._tolls(count),
        ]

    def _rental(self, car: Car, count: int, times: str, quote: int | None) -> CostLine:
        days, rate = self._request.days, self.day_rate(car.category)
        if not car.hired:
            return _line("rental", "No hire", 0, f"{counted(days, 'day')} × €0", "the vehicle is your own")
        # In whole euros a day, so that the hire is still a day's price times the days.
        fee = days * round(costs.one_way_fee(self._pickup, self._beds[-1]) / days)
        return _line(
            "rental",
            "Camper hire" if car.body == "camper" else "Car hire",
            ((rate * days if quote is None else quote) + fee) * count,
            f"{counted(days, 'day')} × {euros(rate)}{times}"
            + (f" + {euros(fee)} one-way fee{times}" if fee else ""),
            f"{car.category}, hired in {self._pickup.name}, {self._season}",
        )

    def _fuel(self, car: Car, count: int, times: str) -> CostLine:
        prices = {country: costs.energy_price(country, car.fuel) for country in self._km_by_country}
        price = round(fmean([p.euros for p in prices.values()], list(self._km_by_country.values())), 2)
        days = zip(self._route.days, self.cold, strict=True)
        used, km = sum(car.energy(day.legs, cold=cold) for day, cold in days), self._route.km
        rate = round(used / km * 100, 1) if km else car.consumption
        sources = "; ".join(dict.fromkeys(p.source for p in prices.values()))
        figure = "official" if car.hired and car.body != "camper" else "typical"
        return CostLine(
            item="fuel",
            label="Charging" if car.electric else "Fuel",
            amount=_whole(km, rate, 0.01, price, count),
            arithmetic=f"{km:,} km × {rate:g} {car.unit}/100 km × €{price:.2f}{times}",
            source=f"{sources}. Use is the {figure} {car.consumption:g}, raised for load and terrain",
            as_of=listed(dict.fromkeys(p.as_of for p in prices.values())),
        )

    @cached_property
    def _road_tolls(self) -> tuple[float, Counter[str]]:
        """For one vehicle: what is paid by distance, and what at each bridge or tunnel."""
        fixed: Counter[str] = Counter()
        for drive in self._drives:
            fixed.update(tolls.crossings(*drive))
        return sum(tolls.by_distance(*drive) for drive in self._drives), fixed

    def _tolls_for(self, count: int) -> CostLine:
        (toll, fixed), km = self._road_tolls, self._route.km
        rate, times = round(toll / km, 3) if km else 0, f" × {count} vehicles" if count > 1 else ""
        abroad = self._km_by_country.keys() - {self._pickup.country}
        ferries = sum(leg.crossings for leg, _ in self.legs if leg.ferry)
        extras = {
            "motorway passes": count * round(sum(costs.figure("vignette", country) for country in abroad)),
            **{f"the {name}": count * price for name, price in fixed.items()},
            counted(ferries, "crossing"): sum(
                tolls.ferry_fares(leg, count, self._request.travelers) for leg, _ in self.legs
            ),
        }
        parts = [f"{euros(price)} for {name}" for name, price in extras.items() if price]
        return _line(
            "tolls",
            "Tolls and ferries" if ferries else "Tolls",
            _whole(km, rate, count) + sum(extras.values()),
            " + ".join([f"{km:,} km × €{rate:g}{times}", *parts]),
            "the mean over tolled and free roads" if rate else "these roads have no toll by distance",
        )

    @cached_property
    def _berths(self) -> int:
        """How many share a pitch in the largest camper, or 0 for a party that does not sleep in one."""
        asleep_in_it = self._wishes.camper and self._wishes.beds == "campsite"
        return max(car.seats for car in campers()) if asleep_in_it else 0

    def _standards(self, rung: int) -> tuple[costs.Standard, costs.Standard, costs.Standard]:
        bed, meal, outing = _LADDER[rung]
        usual = "hotel" if self._request.trip_type == "business" else "lodging"
        return (
            costs.standards(self._wishes.beds or usual)[bed],
            # A camper has a kitchen.
            costs.standards("meals")[max(0, meal - self._wishes.camper)],
            costs.standards("activities")[outing],
        )

    def concessions(self, budget: Budget) -> list[str]:
        """The standards that were priced below the tier's own."""
        priced, usual = (budget.lodging, budget.meals, budget.activities), _FIRST_RUNG[budget.tier]
        pairs = list(zip(priced, self._standards(usual), strict=True))
        return [name for name, standard in pairs[self._request.days == 1 :] if name != standard.name]

    def staying(self, rung: int) -> list[CostLine]:
        """Beds, meals and activities."""
        request, (bed, meal, outing) = self._request, self._standards(rung)
        levels = [costs.figure("level", stop.country) for stop in self._beds]
        level, nights = fmean(levels), request.days - 1
        nightly = [
            lev * costs.season_factor(season) for lev, season in zip(levels, self._seasons, strict=True)
        ]
        sharing = {"bed": 1, "room": 1 if request.trip_type == "business" else 2, "pitch": _TO_A_PITCH}
        units = ceil(request.travelers / (self._berths or sharing[bed.per]))
        price = round(bed.price * fmean(nightly[:nights] or nightly))
        local = f"price level {level:.2f} (Italy is 1)"
        taken = counted(units, bed.per, "pitches" if bed.per == "pitch" else "")
        working = f"{counted(nights, 'night')} × {taken} × {euros(price)}"
        beds = _line(
            "accommodation",
            "Accommodation",
            nights * units * price,
            working,
            f"{bed.name}, {local}, {self._season}",
        )
        outings = outing.price * level * skill_for(request.trip_type).activities
        return [
            beds,
            self._by_the_day("food", round(meal.price * level), f"{meal.name}, {local}"),
            self._by_the_day("activities", round(outings), f"{outing.name}, {local}"),
        ]

    def _by_the_day(self, item: str, price: int, basis: str) -> CostLine:
        days, children = self._request.days, min(self._wishes.children, self._request.travelers - 1)
        adults, reduced = self._request.travelers - children, round(price * _CHILD_SHARE)
        heads = f"{people(adults)} × {euros(price)}"
        if children:
            young = f"{counted(children, 'child', 'children')} × {euros(reduced)}"
            heads = f"({counted(adults, 'adult')} × {euros(price)} + {young})"
        amount = days * (adults * price + children * reduced)
        return _line(item, item.title(), amount, f"{counted(days, 'day')} × {heads}", basis)

    @cached_property
    def _stay_totals(self) -> dict[int, int]:
        return {
            rung: total(self.staying(rung)) for rung in range(_FIRST_RUNG[self._request.tier], len(_LADDER))
        }

    def rung_for(self, driving: int) -> int:
        """The finest standard, up to the tier's own, that the budget allows. Failing that, the plainest."""
        limit, keep, stays = self._wishes.limit, self._request.keep, self._stay_totals
        # A party that has grown is not priced below its earlier plan.
        stays = {rung: stay for rung, stay in stays.items() if not keep or driving + stay > keep.above} or {
            min(stays): 0
        }
        return next((rung for rung in stays if limit is None or driving + stays[rung] <= limit), max(stays))

    def left_for_driving(self, driving: int) -> int | None:
        """The budget less the beds, meals and activities that go with a car of this cost."""
        limit = self._wishes.limit
        return None if limit is None else limit - self._stay_totals[self.rung_for(driving)]

    def shortfall(self, driving: int) -> int:
        left = self.left_for_driving(driving)
        return 0 if left is None else max(0, driving - left)

    def bill(self, car: Car, rental_each: int | None = None) -> Bill:
        driving = self.driving(car, rental_each)
        rung, request = self.rung_for(total(driving)), self._request
        lines = driving + self.staying(rung)
        bed, meal, outing = self._standards(rung)
        amounts = {line.item: line.amount for line in lines}
        return Bill(
            costs=Costs(vehicle_per_day=amounts["rental"] // request.days, total=total(lines), **amounts),
            lines=tuple(lines),
            budget=Budget(
                tier=request.tier,
                limit=self._wishes.limit,
                shortfall=self.shortfall(total(driving)),
                lodging=bed.name,
                meals=meal.name,
                activities=outing.name,
                stepped_down=rung > _FIRST_RUNG[request.tier],
            ),
        )
