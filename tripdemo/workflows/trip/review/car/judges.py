"""The score and the remark that rules give a car, from each judge's own matter alone.

A score starts from the best that the fleet offers this party, so a hard request can still pass.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tripdemo.flow import Ballot
from tripdemo.words import duration, euros, listed, people, sentence
from tripdemo.workflows.trip.review.car.numbers import CHARGERS, roads_in_words
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.world.prices.fleet import Car

TOP, _FINE = 9.5, 8.5
# Points off for a car that costs twice as much as it need.
_THRIFT = {"economy": 10, "moderate": 8, "comfortable": 4, "luxury": 1}
_ROOM = ("", "cramped", "snug", "of average size", "roomy", "first-class")
_CURES = {
    "luggage": "a bigger boot", "full": "a spare seat", "room": "a roomier class",
    "gravel": "more ground clearance", "cold": "a closed car", "convoy": "more seats",
}  # fmt: skip


@dataclass(frozen=True)
class Judge:
    assesses: str
    find: Callable[[Situation, Car], Ballot]


def _score(points_off: float) -> float:
    return round(max(1.0, min(TOP - points_off, TOP)), 1)


def _ballot(score: float, remarks: Iterable[str]) -> Ballot:
    return Ballot(score=score, suggestions=" ".join(map(sentence, remarks)))


def _luggage(trip: Situation, car: Car) -> str:
    boot, need = trip.needs.boot(car), trip.needs.luggage
    load = f"about {need:,} L" + (
        f", counting {listed(terms('cargo')[key].name for key in trip.wishes.cargo)}"
        if trip.wishes.cargo
        else ""
    )
    if boot >= need:
        verdict = "the luggage fits" if boot >= 1.1 * need else "the luggage only just fits"
    else:
        verdict = "the luggage does not quite fit" if boot >= 0.85 * need else "the luggage does not fit"
    return f"{verdict}: {boot:,} L of boot for {load}"


def comfort(trip: Situation, car: Car) -> Ballot:
    off, score = trip.discomforts(car), _score(trip.discomfort(car) - trip.least_discomfort)
    count, heads = car.needed_for(trip.request.travelers), trip.request.travelers
    spare, gravel = car.seats * count - heads, trip.km_on.get("gravel", 0)
    seats = f"{car.seats * count} seats{f' in {count} vehicles' if count > 1 else ''} for {people(heads)}"
    enough = "but this party would expect more" if off["room"] > 0.7 else "which is enough for this party"
    said = {
        "luggage": _luggage(trip, car),
        "full": f"it has {seats}, {f'with {spare} to spare' if spare else 'so every seat is taken'}",
        "room": f"the cabin is {_ROOM[car.room]}, {enough}",
        "gravel": f"{gravel:,} km are on gravel, and its ground clearance is {car.clearance}",
        "cold": "it is a convertible, and frost is likely at this time of year",
        "convoy": f"it takes {count} vehicles where {trip.needs.vehicles} would do",
    }
    faults = sorted((key for key in off if off[key] > 0.7), key=lambda key: -off[key])[:2]
    remarks = [said[key] for key in faults or ["luggage", "full"]]
    if faults and score < _FINE:
        remarks.append(f"look for {listed(_CURES[key] for key in faults)}")
    elif sum(off.values()) > 1.5 and score >= _FINE:
        remarks.append("no car on offer does much better")
    return _ballot(score, remarks)


def _against_budget(trip: Situation, car: Car) -> tuple[str, float]:
    """How the car sits with the money that is left, and the points that this costs it."""
    own, cheapest, left = trip.figures(car), trip.figures(trip.cheapest), trip.left_for_car
    if left is None:
        return "the budget has no ceiling", 0
    if trip.pricing.shortfall(cheapest.driving):
        dearer = max(0, own.cost / cheapest.cost - 1)
        return "the trip is over budget with any suitable car, so every euro counts", 5 * dearer
    if own.cost <= left:
        return f"that fits the {euros(left)} left after beds, meals, tickets and tolls", 0
    over = f"that is {euros(own.cost - left)} more than the {euros(left)} left for the car"
    if trip.pricing.shortfall(own.driving):
        return f"{over}, and breaks the budget", 6.5
    return f"{over}, so the rest of the trip must be plainer", 2.5


def cost(trip: Situation, car: Car) -> Ballot:
    own, cheapest = trip.figures(car).cost, trip.figures(trip.cheapest).cost
    budget, off = _against_budget(trip, car)
    off += max(0, own / cheapest - 1) * _THRIFT[trip.request.tier]
    if own <= cheapest:
        value = "no suitable car costs less"
    else:
        saving = f"{euros(own - cheapest)} less ({1 - cheapest / own:.0%})"
        value = f"the {trip.cheapest.model} would do the job for {saving}"
    price = f"hire and {'charging' if car.electric else 'fuel'} come to {euros(own)}"
    return _ballot(_score(off), [price, budget, value])


def _fuel_off(trip: Situation, car: Car) -> float:
    thirst = trip.thirst(car)[1] * min(12, 8 + trip.route.km / 400)
    if not car.electric:
        return thirst
    waiting = trip.figures(car).charge_minutes / len(trip.route.days) / 5
    return thirst / 2 + waiting + (5.5, 2.5, 1.2)[trip.chargers] + 4 * trip.share("gravel", "desert")


def fuel(trip: Situation, car: Car) -> Ballot:
    own, km, (frugal, more) = trip.figures(car), trip.route.km, trip.thirst(car)
    score = _score(_fuel_off(trip, car) - min(_fuel_off(trip, other) for other in trip.suitable))
    rated = f"{car.consumption:g} {car.unit}/100 km"
    use = f"it is rated at {rated}, and {km:,} km cost about {euros(own.fuel_cost)}"
    if more < 0.03:
        rank = f"no suitable {'electric car' if car.electric else 'car with an engine'} is more frugal"
    else:
        rank = f"the {frugal.model} {'uses' if car.electric else 'emits'} {more / (1 + more):.0%} less"
    if not car.electric:
        return _ballot(score, [use, rank])
    waits = f"charging on the road adds {duration(own.charge_minutes)} in all"
    charging = waits if own.charge_minutes else "charging overnight is enough"
    return _ballot(score, [use, f"{charging}, and chargers here are {CHARGERS[trip.chargers]}", rank])


def _terrain_off(trip: Situation, car: Car) -> dict[str, float]:
    stops = [stop for day in trip.route.days for stop in day.stops]
    towns = sum(not {"city", "village"}.isdisjoint(stop.tags) for stop in stops) / len(stops)
    narrow = min(1, trip.share("coast") + 0.6 * trip.share("mountain") + 0.5 * towns)
    rough = min(1, 3 * trip.share("gravel") + 0.4 * trip.share("desert"))
    weak = car.room <= 2 and not car.electric and trip.needs.aboard(car) >= 3
    return {
        "Clearance": rough
        * ({"low": 5, "raised": 2.5, "high": 0}[car.clearance] + 1.5 * (car.drive != "awd")),
        "Grip": trip.wintry_mountains * {"awd": 0, "fwd": 3, "rwd": 4.5}[car.drive],
        "Size": narrow * 4 * max(0, car.length_m - 4.3),
        "Power": 3 * weak * trip.share("mountain"),
    }


def terrain(trip: Situation, car: Car) -> Ballot:
    off = _terrain_off(trip, car)
    score = _score(
        sum(off.values()) - min(sum(_terrain_off(trip, other).values()) for other in trip.suitable)
    )
    wheels = {"awd": "four-wheel", "fwd": "front-wheel", "rwd": "rear-wheel"}[car.drive]
    faults = {
        "Clearance": f"{car.clearance} ground clearance with {wheels} drive is a risk on rough roads",
        "Grip": f"{wheels} drive may struggle on mountain roads in winter",
        "Size": f"at {car.length_m:g} m it is long for narrow roads and town parking",
        "Power": "a small engine will labour uphill with this load",
    }
    fit = f"at {car.length_m:g} m, with {wheels} drive and {car.clearance} clearance, it suits them"
    others = "no suitable car copes much better" if score >= _FINE else "other suitable cars cope better"
    found = [faults[key] for key in off if off[key] > 0.7] or [fit]
    return _ballot(score, [f"the route has {roads_in_words(trip)}", *found, others])


JUDGES = {
    "comfort": Judge("seats, room, luggage and ride, for this party, trip type and length", comfort),
    "cost": Judge("hire and fuel against the budget that is left", cost),
    "fuel": Judge("consumption, range, charging and CO2 on this route", fuel),
    "terrain": Judge("fit for the route's mountains, coast roads, gravel or cities", terrain),
}
