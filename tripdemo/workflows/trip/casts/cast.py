"""The seam between the workflow and an engine: who plays each agent."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from tripdemo.flow import Attempt, Ballot, Rejection
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.needs import CarNeeds
from tripdemo.workflows.trip.review.car.panel import Panel
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.review.route.changes import Change
from tripdemo.workflows.trip.review.route.complaints import Complaint
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.suitability import Outing
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Destination, Route
from tripdemo.world.prices.fleet import Car

Reviser = Literal["base", "enhanced"]
Role = Literal[
    "advisor",
    "route",
    "judge",
    "writer",
    "base",
    "enhanced",
    "suitability",
    "route_base",
    "route_enhanced",
    "note",
]
Rejections = Sequence[Rejection]


class Pick(NamedTuple):
    """A car by name. Code adds its figures, and the guardrails check it."""

    model: str
    reasoning: str


class Cast(Protocol):
    """`rejections` are this agent's earlier answers that a guardrail sent back, with the reasons."""

    def actor(self, role: Role) -> str:
        """A model's name, or "rules". No one judges suitability where that is "rules"."""

    async def advise(self, needs: CarNeeds, rejections: Rejections) -> Pick:
        """The first pick, before the route is known."""

    async def propose(
        self, request: TripRequest, wishes: Wishes, destination: Destination
    ) -> tuple[str, ...]:
        """Names of stops, for the gazetteer to verify. With none, the guide chooses."""

    async def unsuited(self, request: TripRequest, outings: Sequence[Outing]) -> list[Complaint]:
        """The stops that do not suit this party, for reasons that no table holds."""

    async def change_route(
        self, reviser: Reviser, journey: Journey, complaints: Sequence[Complaint]
    ) -> list[Change]:
        """Changes to try beside those that rules derive from the complaints."""

    async def judge(self, name: str, trip: Situation, car: Car, rejections: Rejections) -> Ballot: ...

    async def revise(
        self,
        reviser: Reviser,
        trip: Situation,
        panel: Panel,
        attempts: Sequence[Attempt],
        rejections: Rejections,
    ) -> Pick:
        """The next car. The last of the `attempts` is the one that has just been turned down."""

    async def reconsider(
        self, trip: Situation, panel: Panel, attempts: Sequence[Attempt], rejections: Rejections
    ) -> Pick:
        """The next car. Each of the `attempts` is one that the traveller rejected, with their `Approval`."""

    async def write(
        self, request: TripRequest, wishes: Wishes, route: Route, rejections: Rejections
    ) -> list[DayText]: ...
