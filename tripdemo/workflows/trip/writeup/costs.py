"""The sums. A unit price is rounded before it is multiplied, so the working shown is the working done."""

from collections import Counter
from collections.abc import Iterable
from datetime import timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from math import ceil
from statistics import fmean, mode

from tripdemo.workflows.trip.plan import Bill, Budget, CostLine, Costs
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.writeup.words import counted, euros, listed, people
from tripdemo.world import Leg, Route, Terrain
from tripdemo.world.prices import costs
from tripdemo.world.prices.fleet import Car, day_rates

_GRADE = {"economy": 1, "moderate": 2, "comfortable": 3, "luxury": 4}
# Grades of (lodging, meals, activities), finest first. Outings give way first, then meals, then beds.
_LADDER = tuple(((grades + 2) // 3, (grades + 1) // 3, grades // 3) for grades in range(12, -1, -1))
_FIRST_RUNG = {tier: _LADDER.index((grade,) * 3) for tier, grade in _GRADE.items()}

_CHILD_SHARE = 0.6
_MAIN_ROAD: dict[Terrain, float] = {
    "flat": 1, "hills": 0.5, "coast": 0.6, "mountain": 0.3, "desert": 0.5, "gravel": 0,
}  # fmt: skip


def _whole(*factors: float) -> int:
    product = Decimal(1)
    for factor in factors:
        product *= Decimal(str(factor))
    return int(product.quantize(Decimal(1), ROUND_HALF_UP))


def _line(item: str, label: str, amount: int, arithmetic: str, basis: str) -> CostLine:
    source = f"{costs.ESTIMATE}: {basis}"
    return CostLine(
        item=item, label=label, amount=amount, arithmetic=arithmetic, source=source, as_of=costs.as_of()
    )


def _standards(rung: int) -> tuple[costs.Standard, costs.Standard, costs.Standard]:
    bed, meal, outing = _LADDER[rung]
    return (
        costs.standards("lodging")[bed],
        costs.standards("meals")[meal],
        costs.standards("activities")[outing],
    )


def concessions(budget: Budget, *, nights: bool) -> list[str]:
    """The standards that were priced below the tier's own."""
    priced = zip(
        (budget.lodging, budget.meals, budget.activities), _standards(_FIRST_RUNG[budget.tier]), strict=True
    )
    return [name for name, usual in list(priced)[not nights :] if name != usual.name]


def total(lines: Iterable[CostLine]) -> int:
    return sum(line.amount for line in lines)


class Pricing:
    """One party on one route. Prices are averaged over the days, or the kilometres, spent in each country."""

    def __init__(self, request: TripRequest, wishes: Wishes, route: Route) -> None:
        self._request, self._wishes, self._route = request, wishes, route
        self._months = [(self._request.first_day + timedelta(n)).month for n in range(len(route.days))]
        self._beds = [day.stops[-1] for day in route.days]
        self._pickup = route.days[0].stops[0]
        self.legs: list[tuple[Leg, str]] = [
            (leg, end.country) for day in route.days for leg, end in zip(day.legs, day.stops[1:], strict=True)
        ]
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
        for leg, country in self.legs:
            km[country] += leg.km
        return +km or Counter({self._pickup.country: 1})

    @cached_property
    def _season(self) -> str:
        return f"{listed(dict.fromkeys(self._seasons))} season"

    def day_rate(self, category: str) -> int:
        season = fmean(map(costs.season_factor, self._seasons))
        return round(day_rates().get(category, 0) * costs.hire_level(self._pickup.country) * season)

    def charge_minutes(self, car: Car) -> list[int]:
        days = zip(self._route.days, self.cold, strict=True)
        return [car.charge_minutes(day.legs, cold=cold) if car.electric else 0 for day, cold in days]

    def driving(self, car: Car, rental_each: int | None = None) -> list[CostLine]:
        """Rental, fuel and tolls. `rental_each` is a quote for one vehicle, if there is one."""
        count, days, rate = (
            car.needed_for(self._request.travelers),
            self._request.days,
            self.day_rate(car.category),
        )
        times = f" × {count} vehicles" if count > 1 else ""
        rental = _line(
            "rental",
            "Car hire",
            (rate * days if rental_each is None else rental_each) * count,
            f"{counted(days, 'day')} × {euros(rate)}{times}",
            f"{car.category}, hired in {self._pickup.name}, {self._season}",
        )
        return [rental, self._fuel(car, count, times), self._tolls(count)]

    def _fuel(self, car: Car, count: int, times: str) -> CostLine:
        prices = {country: costs.energy_price(country, car.fuel) for country in self._km_by_country}
        price = round(fmean([p.euros for p in prices.values()], list(self._km_by_country.values())), 2)
        days = zip(self._route.days, self.cold, strict=True)
        used, km = sum(car.energy(day.legs, cold=cold) for day, cold in days), self._route.km
        rate = round(used / km * 100, 1) if km else car.consumption
        sources = "; ".join(dict.fromkeys(p.source for p in prices.values()))
        return CostLine(
            item="fuel",
            label="Charging" if car.electric else "Fuel",
            amount=_whole(km, rate, 0.01, price, count),
            arithmetic=f"{km:,} km × {rate:g} {car.unit}/100 km × €{price:.2f}{times}",
            source=f"{sources}. Use is the official {car.consumption:g}, raised for load and terrain",
            as_of=listed(dict.fromkeys(p.as_of for p in prices.values())),
        )

    def _tolls(self, count: int) -> CostLine:
        toll = sum(leg.km * _MAIN_ROAD[leg.terrain] * costs.figure("tolls", at) for leg, at in self.legs)
        km, times = self._route.km, f" × {count} vehicles" if count > 1 else ""
        rate = round(toll / km, 3) if km else 0
        abroad = self._km_by_country.keys() - {self._pickup.country}
        passes = count * round(sum(costs.figure("vignette", country) for country in abroad))
        crossings = [
            leg.ferry_minutes // leg.crossings
            for leg, _ in self.legs
            if leg.ferry
            for _ in range(leg.crossings)
        ]
        fares = sum(costs.ferry_fare(minutes, count, self._request.travelers) for minutes in crossings)
        parts = [f"{km:,} km × €{rate:g}{times}"]
        parts += [f"{euros(passes)} for motorway passes"] if passes else []
        parts += [f"{euros(fares)} for {counted(len(crossings), 'crossing')}"] if crossings else []
        label, amount = (
            "Tolls and ferries" if crossings else "Tolls",
            _whole(km, rate, count) + passes + fares,
        )
        return _line("tolls", label, amount, " + ".join(parts), "the mean over tolled and free roads")

    def staying(self, rung: int) -> list[CostLine]:
        """Beds, meals and activities."""
        request, (bed, meal, outing) = self._request, _standards(rung)
        levels = [costs.figure("level", stop.country) for stop in self._beds]
        level, nights = fmean(levels), request.days - 1
        nightly = [
            lev * costs.season_factor(season) for lev, season in zip(levels, self._seasons, strict=True)
        ]
        alone = bed.per == "bed" or request.trip_type == "business"
        units = request.travelers if alone else ceil(request.travelers / 2)
        price = round(bed.price * fmean(nightly[:nights] or nightly))
        local = f"price level {level:.2f} (Italy is 1)"
        working = f"{counted(nights, 'night')} × {counted(units, bed.per)} × {euros(price)}"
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
        limit, stays = self._request.limit, self._stay_totals
        return next((rung for rung in stays if limit is None or driving + stays[rung] <= limit), max(stays))

    def left_for_driving(self, driving: int) -> int | None:
        """The budget less the beds, meals and activities that go with a car of this cost."""
        limit = self._request.limit
        return None if limit is None else limit - self._stay_totals[self.rung_for(driving)]

    def shortfall(self, driving: int) -> int:
        left = self.left_for_driving(driving)
        return 0 if left is None else max(0, driving - left)

    def bill(self, car: Car, rental_each: int | None = None) -> Bill:
        driving = self.driving(car, rental_each)
        rung, request = self.rung_for(total(driving)), self._request
        lines = driving + self.staying(rung)
        bed, meal, outing = _standards(rung)
        amounts = {line.item: line.amount for line in lines}
        return Bill(
            costs=Costs(vehicle_per_day=amounts["rental"] // request.days, total=total(lines), **amounts),
            lines=tuple(lines),
            budget=Budget(
                tier=request.tier,
                limit=request.limit,
                shortfall=self.shortfall(total(driving)),
                lodging=bed.name,
                meals=meal.name,
                activities=outing.name,
                stepped_down=rung > _FIRST_RUNG[request.tier],
            ),
        )
