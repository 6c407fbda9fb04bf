"""The agents that pick the car, judge it and pick again."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Annotated

from pydantic import AfterValidator

from tripdemo.flow import Adaptive, Agent, Attempt, Ballot, Escalation
from tripdemo.trace import note
from tripdemo.workflows.trip.casts.rules import Cast, Pick, Rejections, Reviser, introduce
from tripdemo.workflows.trip.plan import Vehicle
from tripdemo.workflows.trip.request.field_values import tidy
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.guardrails import ON_VEHICLE
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_needs, car_of
from tripdemo.workflows.trip.review.car.numbers import numbers_for
from tripdemo.workflows.trip.review.car.panel import Panel
from tripdemo.workflows.trip.review.car.situation import situation_of
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Route
from tripdemo.world.prices.fleet import find_car


def _in_the_fleet(vehicle: Vehicle) -> Vehicle:
    if find_car(vehicle.model) is None:
        raise ValueError(f"{vehicle.model} is not in the fleet")
    return vehicle


# A person's edit passes no guardrail, but the judges have figures only for a car that the fleet has.
_KNOWN_CAR = Annotated[Vehicle, AfterValidator(_in_the_fleet)]


def _vehicle(needs: CarNeeds, pick: Pick) -> Vehicle:
    car = find_car(pick.model)
    return needs.vehicle(tidy(pick.model), tidy(pick.reasoning) or (introduce(needs, car) if car else ""))


def _settled(needs: CarNeeds) -> Pick | None:
    """The car, where there is nothing to choose."""
    keep = needs.request.keep
    if needs.wishes.own_car:
        return Pick(needs.cars[0].model, "You bring your own, so nothing is hired. Its figures are typical.")
    if keep and (car := find_car(keep.car)) and car in needs.cars:
        return Pick(car.model, f"{keep.car_why} {introduce(needs, car)}")
    return None


def is_kept(request: TripRequest, attempts: Sequence[Attempt]) -> bool:
    """Whether a changed plan has carried its car over. The panel then scores it, and no one replaces it."""
    return request.keep is not None and find_car(request.keep.car) == car_of(attempts[0].candidate)


def vehicle_advisor(cast: Cast) -> Agent:
    async def advise(request: TripRequest, wishes: Wishes, rejections: Rejections) -> Vehicle:
        needs = car_needs(request, wishes)
        if (settled := _settled(needs)) is None:
            return _vehicle(needs, await cast.advise(needs, rejections))
        if cast.actor("advisor") != "rules":
            note("actor", "The car is settled, so no model was asked.", "rules")
        return _vehicle(needs, settled)

    return Agent(
        "vehicleAdvisor",
        advise,
        output="vehicle",
        actor=cast.actor("advisor"),
        returns=_KNOWN_CAR,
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


def _revising(pick: Callable[..., Awaitable[Pick]], panel: Panel) -> Callable[..., Awaitable[Vehicle]]:
    async def revise(
        request: TripRequest,
        wishes: Wishes,
        route: Route,
        attempts: Sequence[Attempt],
        rejections: Rejections,
    ) -> Vehicle:
        trip = situation_of(request, wishes, route)
        return _vehicle(trip.needs, await pick(trip, panel, attempts, rejections))

    return revise


def vehicle_reviser(cast: Cast, panel: Panel, escalation: Escalation) -> Agent:
    def worker(tier: Reviser) -> Agent:
        return Agent(
            tier,
            _revising(partial(cast.revise, tier), panel),
            output="vehicle",
            actor=cast.actor(tier),
            returns=_KNOWN_CAR,
        )

    return Adaptive(
        "vehicleReviser",
        base=worker("base"),
        enhanced=worker("enhanced"),
        when=escalation,
        guardrails=ON_VEHICLE,
        description="Picks another car, from every suggestion and the cars already tried.",
    )


def note_reviser(cast: Cast, panel: Panel) -> Agent:
    return Agent(
        "noteReviser",
        _revising(cast.reconsider, panel),
        output="vehicle",
        actor=cast.actor("note"),
        returns=_KNOWN_CAR,
        guardrails=ON_VEHICLE,
        description="Picks another car, from what the traveller wrote about those that they rejected.",
    )
