"""The seam between the workflow and an engine: who plays each agent."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from tripdemo.flow import Attempt, Ballot, Rejection
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.workflows.trip.review.car.needs import CarNeeds
from tripdemo.workflows.trip.review.car.panel import Panel
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.world import Destination, Route
from tripdemo.world.prices.fleet import Car

Reviser = Literal["base", "enhanced"]
Role = Literal["advisor", "route", "judge", "writer", "base", "enhanced"]
Rejections = Sequence[Rejection]


class Pick(NamedTuple):
    """A car by name. Code adds its figures, and the guardrails check it."""

    model: str
    reasoning: str


class Cast(Protocol):
    """`rejections` are this agent's earlier answers that a guardrail sent back, with the reasons."""

    def actor(self, role: Role) -> str:
        """A model's name, or "rules"."""

    async def advise(self, needs: CarNeeds, rejections: Rejections) -> Pick:
        """The first pick, before the route is known."""

    async def propose(
        self, request: TripRequest, wishes: Wishes, destination: Destination
    ) -> tuple[str, ...]:
        """Names of stops, for the gazetteer to verify. With none, the guide chooses."""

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

    async def write(
        self, request: TripRequest, wishes: Wishes, route: Route, rejections: Rejections
    ) -> list[DayText]: ...
