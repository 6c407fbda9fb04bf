"""The agents that stand outside the two panels. Code gathers their facts, and a cast chooses and words."""

from collections.abc import Callable
from typing import Annotated

from pydantic import AfterValidator, Field

from tripdemo.flow import Agent, Tool
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.rules import Cast, Rejections
from tripdemo.workflows.trip.plan import Bill, DayText, Vehicle
from tripdemo.workflows.trip.planning import Planning, Proposal, proposal_of
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.needs import car_of
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.workflows.trip.review.day_guardrails import ON_ITINERARY
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Route
from tripdemo.world.prices.fleet import day_rates


def drive_check(planning: Planning) -> Agent:
    async def drive_fits(wishes: Wishes, request: TripRequest) -> None:
        """Between given ends a drive may be too long. It is refused here, before any model is paid for it."""
        destination = destination_of(request, wishes)
        has_ends = destination.one_way or wishes.of("start") or wishes.of("finish") or wishes.name("one_base")
        if has_ends and not request.edited_route:
            await planning.route(destination, brief_for(request, wishes), other=True)

    return Agent("driveCheck", drive_fits, description="Refuses a drive that cannot fit the days.")


def route_planner(cast: Cast, planning: Planning, request: TripRequest) -> Agent:
    async def plan(request: TripRequest, wishes: Wishes) -> Proposal:
        if request.keep and (edited := request.edited_route):
            note("edit", " ".join(["This is the route as the traveller edited it.", *request.keep.said]))
            return proposal_of(edited).model_copy(update={"wishes": wishes})
        destination = destination_of(request, wishes)
        proposed = () if request.keep else await cast.propose(request, wishes, destination)
        route = await planning.route(destination, brief_for(request, wishes, proposed), other=True)
        if proposed:
            visited = dict.fromkeys(stop.name for day in route.days for stop in day.stops if stop.visit)
            text = "The gazetteer checked the proposed stops; code ordered them and filled the gaps."
            note("stops", text, {"proposed": proposed, "route": list(visited)})
        for unmet in route.unmet:
            if unmet.optional and unmet.name in proposed:
                note("fallback", unmet.why)
        if route.router_failure:
            note("fallback", route.router_failure)
        return route.model_copy(update={"wishes": wishes})

    description = "Chooses the stops and works out the legs."
    actor = "rules" if request.keep else cast.actor("route")
    return Agent("routePlanner", plan, output="route", actor=actor, description=description)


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

    return Tool(estimate, name="estimateRental", side_effects=False)


def cost_estimator() -> Agent:
    async def estimate(request: TripRequest, wishes: Wishes, route: Route, vehicle: Vehicle) -> Bill:
        pricing = situation_of(request, wishes, route).pricing
        hire = {"category": vehicle.type, "days": request.days}
        quote = await rental_tool(pricing.day_rate).call(hire) if vehicle.hired else 0
        return pricing.bill(car_of(vehicle), quote)

    description = "Prices the trip, and steps beds and meals down until it fits the budget."
    return Agent("costEstimator", estimate, output="bill", description=description)
