"""Requests, runs and checks that the trip's tests share."""

from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace import Trace
from tripdemo.trip import TripRequest, build
from tripdemo.world import Leg, Route, RouteDay, Stop
from tripdemo.world.prices.fleet import find_car

RULES = Engines(Settings()).get("rules")
ITEMS = ("rental", "fuel", "tolls", "accommodation", "food", "activities")


def request(**fields):
    usual = {"destination": "Tuscany", "startDate": "2031-05-12", "days": 3, "travelers": 4}
    return TripRequest.model_validate(usual | {"tripType": "family", "budget": "moderate"} | fields)


async def run(asked, engine=RULES, *, events=None, fork=None, **overrides):
    listeners = [] if events is None else [events.append]
    return await build(asked, engine, **overrides).run({"request": asked}, listeners=listeners, fork=fork)


async def plan(**fields):
    return (await run(request(**fields))).output


def in_car_loop(events):
    loops = [span for span in Trace(events).walk() if span.name == "vehicleReviewLoop"]
    inside = [event for loop in loops for span in loop.walk() for event in span.events]
    return sorted(inside, key=lambda event: event.seq)


def straight_route(days, *, km=100, country="IT", terrain="hills", lat=44.0, ferry=False):
    """The same drive every day, for sums that should not depend on the planner."""
    stops = [Stop(name=f"Town {n}", lat=lat, lon=n / 10, country=country) for n in range(days + 1)]
    leg = {"km": km, "minutes": km, "terrain": terrain, "ferry": ferry, "ferry_minutes": 90 * ferry}
    return Route(
        reading="Somewhere",
        source="guide",
        country=country,
        terrain=terrain,
        round_trip=False,
        km=km * days,
        minutes=km * days,
        days=[
            RouteDay(
                day=n + 1,
                stops=stops[n : n + 2],
                legs=[Leg(start=stops[n].name, end=stops[n + 1].name, **leg)],
                overnight=stops[n + 1].name,
                km=km,
                minutes=km,
            )
            for n in range(days)
        ],
    )


def assert_sound(made, asked):
    car, costs = find_car(made.vehicle.model), made.costs
    assert car.seats * made.vehicle.count >= asked.travelers > car.seats * (made.vehicle.count - 1)
    assert not (car.luxury and asked.tier == "economy")
    assert [day.day for day in made.itinerary] == list(range(1, asked.days + 1))
    assert [(day.date - asked.first_day).days for day in made.itinerary] == list(range(asked.days))
    assert all(day.title and day.description and day.stops for day in made.itinerary)
    assert max(day.drive_minutes for day in made.itinerary) <= (240 if asked.trip_type == "family" else 360)
    assert costs.total == sum(getattr(costs, item) for item in ITEMS)
    assert costs.rental == costs.vehicle_per_day * asked.days
    assert made.budget.shortfall == max(0, costs.total - (asked.limit or costs.total))
    assert any("shortfall" in warning for warning in made.warnings) == bool(made.budget.shortfall)
    assert type(made).model_validate_json(made.model_dump_json()) == made
