"""The trip's agents. Each gathers its facts by code, and leaves the choosing and the wording to a cast."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from tripdemo import world
from tripdemo.flow import Adaptive, Agent, Attempt, Ballot, Escalation, Tool
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.cast import Cast, Pick, Rejections, Reviser
from tripdemo.workflows.trip.casts.rules import introduce
from tripdemo.workflows.trip.party import Party, car_of, party_of
from tripdemo.workflows.trip.plan import Bill, DayText, Vehicle
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.typed import tidy
from tripdemo.workflows.trip.review.car.guardrails import ON_ITINERARY, ON_VEHICLE
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.panel import Panel
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.world import Destination, Route
from tripdemo.world.prices.fleet import day_rates, find_car

# One at a time: routes planned side by side fight over the interpreter, and take twice the CPU.
_ROUTING = ThreadPoolExecutor(1, "tripdemo-routes")


def _vehicle(party: Party, pick: Pick) -> Vehicle:
    car = find_car(pick.model)
    return party.vehicle(tidy(pick.model), tidy(pick.reasoning) or (introduce(party, car) if car else ""))


def vehicle_advisor(cast: Cast) -> Agent:
    async def advise(request: TripRequest, rejections: Rejections) -> Vehicle:
        return _vehicle(party_of(request), await cast.advise(party_of(request), rejections))

    return Agent(
        "vehicleAdvisor",
        advise,
        output="vehicle",
        actor=cast.actor("advisor"),
        guardrails=ON_VEHICLE,
        description="Makes the first pick from the party, trip type and budget, without knowing the route.",
    )


def route_planner(cast: Cast, destination: Destination) -> Agent:
    async def plan(request: TripRequest) -> Route:
        party = party_of(request)
        proposed = await cast.propose(party, destination)
        route = await asyncio.get_running_loop().run_in_executor(
            _ROUTING, lambda: world.plan_route(destination, party.brief(proposed))
        )
        if proposed:
            visited = dict.fromkeys(stop.name for day in route.days for stop in day.stops if stop.visit)
            text = "The gazetteer checked the proposed stops; code ordered them and filled the gaps."
            note("stops", text, {"proposed": proposed, "route": list(visited)})
        for unmet in route.unmet:
            if unmet.kind == "proposed":
                note("fallback", unmet.why)
        return route

    description = "Chooses the stops and works out the legs."
    return Agent("routePlanner", plan, output="route", actor=cast.actor("route"), description=description)


def judge(cast: Cast, name: str) -> Agent:
    async def vote(request: TripRequest, route: Route, vehicle: Vehicle, rejections: Rejections) -> Ballot:
        trip, car = situation_of(request, route), car_of(vehicle)
        facts = JUDGES[name].find(trip, car).facts
        note("facts", " ".join(facts.values()), facts)
        return await cast.judge(name, trip, car, rejections)

    return Agent(name, vote, actor=cast.actor("judge"), description=f"Scores {JUDGES[name].assesses}.")


def vehicle_reviser(cast: Cast, panel: Panel, escalation: Escalation) -> Agent:
    def revising(reviser: Reviser) -> Callable[..., Coroutine[Any, Any, Vehicle]]:
        async def revise(
            request: TripRequest, route: Route, attempts: Sequence[Attempt], rejections: Rejections
        ) -> Vehicle:
            trip = situation_of(request, route)
            return _vehicle(trip.party, await cast.revise(reviser, trip, panel, attempts, rejections))

        return revise

    return Adaptive(
        "vehicleReviser",
        base=Agent("base", revising("base"), output="vehicle", actor=cast.actor("base")),
        enhanced=Agent("enhanced", revising("enhanced"), output="vehicle", actor=cast.actor("enhanced")),
        when=escalation,
        guardrails=ON_VEHICLE,
        description="Picks another car, from every suggestion and the cars already tried.",
    )


def itinerary_writer(cast: Cast) -> Agent:
    async def write(request: TripRequest, route: Route, rejections: Rejections) -> list[DayText]:
        return await cast.write(party_of(request), route, rejections)

    return Agent(
        "itineraryWriter",
        write,
        output="texts",
        actor=cast.actor("writer"),
        guardrails=ON_ITINERARY,
        description="Writes the words for each day.",
    )


def _hired_out(category: str) -> str:
    if category not in day_rates():
        raise ValueError(f"the fleet has no category “{category}”")
    return category


def rental_tool(day_rate: Callable[[str], int]) -> Tool:
    def estimate(
        category: Annotated[str, AfterValidator(_hired_out)],
        days: Annotated[int, Field(strict=True, ge=1, le=30)],
    ) -> int:
        """Euros to hire one car of a category, in this trip's country and season."""
        return day_rate(category) * days

    return Tool(estimate, name="estimateRental")


def cost_estimator() -> Agent:
    async def estimate(request: TripRequest, route: Route, vehicle: Vehicle) -> Bill:
        pricing = situation_of(request, route).pricing
        quote = await rental_tool(pricing.day_rate).call({"category": vehicle.type, "days": request.days})
        return pricing.bill(car_of(vehicle), quote)

    description = "Prices the trip, and steps beds and meals down until it fits the budget."
    return Agent("costEstimator", estimate, output="bill", description=description)
