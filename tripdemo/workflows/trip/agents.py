"""The trip's agents. Each gathers its facts by code, and leaves the choosing and the wording to a cast."""

from collections.abc import Callable, Coroutine, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from tripdemo.flow import Adaptive, Agent, Attempt, Ballot, Escalation, Tool
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.cast import Cast, Pick, Rejections, Reviser
from tripdemo.workflows.trip.casts.rules import introduce
from tripdemo.workflows.trip.plan import Bill, DayText, Vehicle
from tripdemo.workflows.trip.planning import Planning, Proposal
from tripdemo.workflows.trip.request.brief import brief_for
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.reader import read_with, reader_name
from tripdemo.workflows.trip.request.typed import tidy
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.workflows.trip.review.car.guardrails import ON_VEHICLE
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_needs, car_of
from tripdemo.workflows.trip.review.car.numbers import numbers_for
from tripdemo.workflows.trip.review.car.panel import Panel
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.workflows.trip.review.day_guardrails import ON_ITINERARY
from tripdemo.world import Route
from tripdemo.world.prices.fleet import day_rates, find_car

if TYPE_CHECKING:
    from tripdemo.models import Engine


def wish_reader(request: TripRequest, engine: "Engine") -> Agent:
    async def read(request: TripRequest) -> Wishes:
        return await read_with(request, engine)

    description = "Reads what the travellers wrote into typed wishes, for every later step."
    actor = reader_name(request, engine)
    return Agent("wishReader", read, output="wishes", actor=actor, description=description)


def route_planner(cast: Cast, planning: Planning) -> Agent:
    async def plan(request: TripRequest, wishes: Wishes) -> Proposal:
        proposed = () if request.keep else await cast.propose(request, wishes, planning.destination)
        route = await planning.route(brief_for(request, wishes, proposed))
        if proposed:
            visited = dict.fromkeys(stop.name for day in route.days for stop in day.stops if stop.visit)
            text = "The gazetteer checked the proposed stops; code ordered them and filled the gaps."
            note("stops", text, {"proposed": proposed, "route": list(visited)})
        for unmet in route.unmet:
            if unmet.kind == "proposed":
                note("fallback", unmet.why)
        if route.router_failure:
            note("fallback", route.router_failure)
        return route

    description = "Chooses the stops and works out the legs."
    return Agent("routePlanner", plan, output="route", actor=cast.actor("route"), description=description)


def _vehicle(needs: CarNeeds, pick: Pick) -> Vehicle:
    car = find_car(pick.model)
    return needs.vehicle(tidy(pick.model), tidy(pick.reasoning) or (introduce(needs, car) if car else ""))


def _settled(needs: CarNeeds) -> Pick | None:
    """The car, where there is nothing to choose."""
    keep = needs.request.keep
    if needs.wishes.own_car:
        return Pick(needs.cars[0].model, "You bring your own, so nothing is hired. Its figures are typical.")
    if keep and (car := find_car(keep.car)) and car in needs.cars:
        return Pick(car.model, f"Kept from the plan that you changed. {introduce(needs, car)}")
    return None


def vehicle_advisor(cast: Cast, expected: CarNeeds) -> Agent:
    async def advise(request: TripRequest, wishes: Wishes, rejections: Rejections) -> Vehicle:
        needs = car_needs(request, wishes)
        return _vehicle(needs, _settled(needs) or await cast.advise(needs, rejections))

    return Agent(
        "vehicleAdvisor",
        advise,
        output="vehicle",
        actor="rules" if _settled(expected) else cast.actor("advisor"),
        guardrails=ON_VEHICLE,
        description="Makes the first pick from the party, trip type and budget, without knowing the route.",
    )


def vehicle_judge(cast: Cast, name: str) -> Agent:
    async def vote(
        request: TripRequest, wishes: Wishes, route: Route, vehicle: Vehicle, rejections: Rejections
    ) -> Ballot:
        trip, car = situation_of(request, wishes, route), car_of(vehicle)
        facts = numbers_for(name, trip, car)
        note("facts", " ".join(f"{label}: {fact}" for label, fact in facts.items()), facts)
        return await cast.judge(name, trip, car, rejections)

    return Agent(name, vote, actor=cast.actor("judge"), description=f"Scores {JUDGES[name].assesses}.")


def vehicle_reviser(cast: Cast, panel: Panel, escalation: Escalation) -> Agent:
    def revising(reviser: Reviser) -> Callable[..., Coroutine[Any, Any, Vehicle]]:
        async def revise(
            request: TripRequest,
            wishes: Wishes,
            route: Route,
            attempts: Sequence[Attempt],
            rejections: Rejections,
        ) -> Vehicle:
            trip = situation_of(request, wishes, route)
            return _vehicle(trip.needs, await cast.revise(reviser, trip, panel, attempts, rejections))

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
    async def write(
        request: TripRequest, wishes: Wishes, route: Route, rejections: Rejections
    ) -> list[DayText]:
        return await cast.write(request, wishes, route, rejections)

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
    async def estimate(request: TripRequest, wishes: Wishes, route: Route, vehicle: Vehicle) -> Bill:
        pricing = situation_of(request, wishes, route).pricing
        hire = {"category": vehicle.type, "days": request.days}
        quote = await rental_tool(pricing.day_rate).call(hire) if vehicle.hired else 0
        return pricing.bill(car_of(vehicle), quote)

    description = "Prices the trip, and steps beds and meals down until it fits the budget."
    return Agent("costEstimator", estimate, output="bill", description=description)
