"""A cast is who plays each agent. This one is the rules engine's, and those with models build on it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from tripdemo.flow import Attempt, Ballot, Rejection
from tripdemo.words import euros, listed, sentence
from tripdemo.workflows.trip.plan import DayText
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_of, party_in_words
from tripdemo.workflows.trip.review.car.notes import Note, answering, read_note
from tripdemo.workflows.trip.review.car.panel import Panel, untried, usual_cars
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.review.route.changes import Change
from tripdemo.workflows.trip.review.route.complaints import Complaint
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.suitability import Outing
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.days import describe_days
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


_SETTLED = 8.0
_REVISERS = {
    "base": "rules (quick fix)",
    "enhanced": "rules (fleet search)",
    "route_base": "rules (quick fix)",
    "route_enhanced": "rules (wider search)",
}


class Cast:
    """Search and scoring over the data. `rejections` are an agent's answers that a guardrail sent back."""

    def actor(self, role: Role) -> str:
        """A model's name, or "rules". No one judges suitability where that is "rules"."""
        return _REVISERS.get(role, "rules")

    async def advise(self, needs: CarNeeds, rejections: Rejections) -> Pick:
        """The first pick, before the route is known."""
        skill = skill_for(needs.request.trip_type)
        skill.consult()
        car = usual_cars(needs)[0]
        usual = car.category == skill.usual_category(needs.request.tier, needs.aboard(car))
        choice = "The usual class" if usual else "The nearest to the usual class"
        budget = f"{'an' if needs.request.tier == 'economy' else 'a'} {needs.request.tier} budget"
        return Pick(
            car.model, f"{choice} for {party_in_words(needs.request)} with {budget}. {introduce(needs, car)}"
        )

    async def propose(
        self, request: TripRequest, wishes: Wishes, destination: Destination
    ) -> tuple[str, ...]:
        """Names of stops, for the gazetteer to verify. With none, the guide chooses."""
        return ()

    async def unsuited(self, request: TripRequest, outings: Sequence[Outing]) -> list[Complaint]:
        """The stops that do not suit this party, for reasons that no table holds."""
        return []

    async def change_route(
        self, reviser: Reviser, journey: Journey, complaints: Sequence[Complaint]
    ) -> list[Change]:
        """Changes to try beside those that rules derive from the complaints."""
        return []

    async def judge(self, name: str, trip: Situation, car: Car, rejections: Rejections) -> Ballot:
        return JUDGES[name].find(trip, car)

    async def revise(
        self,
        reviser: Reviser,
        trip: Situation,
        panel: Panel,
        attempts: Sequence[Attempt],
        rejections: Rejections,
    ) -> Pick:
        """The next car. The last of the `attempts` is the one that has just been turned down."""
        last, cars = car_of(attempts[-1].candidate), untried(trip.needs, attempts)
        if reviser == "enhanced":
            car = panel.ranked(trip, cars)[0]
            why = f"The best balance of {listed(panel.weights)} among the {len(cars)} cars left to try."
        else:
            complaints = [
                min(attempt.evaluation.votes, key=lambda vote: vote.score).judge for attempt in attempts
            ]
            car = _nearest_cure(trip, last, cars, complaints)
            why = f"The smallest change that answers the {complaints[-1]} judge's complaint."
        if len(cars) == 1:
            why = "The only car on offer for this party." if car == last else "The only car left to try."
        elif cars == list(trip.needs.cars):
            why = "Every car on offer has been tried, so this one goes to the vote again."
        return Pick(
            car.model, " ".join(filter(None, [why, compare(trip, last, car), introduce(trip.needs, car)]))
        )

    async def reconsider(
        self, trip: Situation, panel: Panel, attempts: Sequence[Attempt], rejections: Rejections
    ) -> Pick:
        """The next car. Each of the `attempts` is one that the traveller rejected, with their `Approval`."""
        notes = [await self._read(trip, car_of(one.candidate), one.evaluation.note) for one in attempts]
        cars, why = answering(trip, untried(trip.needs, attempts), notes)
        car = panel.ranked(trip, cars)[0]
        parts = why, compare(trip, notes[-1].car, car), introduce(trip.needs, car)
        return Pick(car.model, " ".join(filter(None, parts)))

    async def _read(self, trip: Situation, car: Car, text: str) -> Note:
        return read_note(trip, car, text)

    async def write(
        self, request: TripRequest, wishes: Wishes, route: Route, rejections: Rejections
    ) -> list[DayText]:
        return describe_days(request, wishes, route)


def _nearest_cure(trip: Situation, last: Car, cars: Sequence[Car], complaints: Sequence[str]) -> Car:
    """The car most like the last that settles each round's worst complaint, whatever the others will say."""

    def merit(car: Car) -> tuple[float, float]:
        cured = min(_SETTLED, *(JUDGES[name].find(trip, car).score for name in complaints))
        change = abs(car.day_rate / last.day_rate - 1) + (car.electric != last.electric)
        return cured, -change

    return max(cars, key=merit)


def introduce(needs: CarNeeds, car: Car) -> str:
    """A car's size, and the wishes that it meets."""
    count = car.needed_for(needs.request.travelers)
    size = f"{car.seats} seats and {car.boot_with(needs.aboard(car)):,} L of boot"
    text = f"It takes {count} of them, each with {size}." if count > 1 else f"It has {size}."
    return f"{text} You asked for {listed(map(str, needs.kept))}." if needs.kept else text


def compare(trip: Situation, old: Car, new: Car) -> str:
    """What is gained and lost against the last car, in the figures that the judges go by."""
    boot = trip.needs.boot(new) - trip.needs.boot(old)
    money = trip.figures(new).cost - trip.figures(old).cost
    changes = [f"has {abs(boot):,} L {'more' if boot > 0 else 'less'} boot"] if abs(boot) >= 30 else []
    if new.room != old.room:
        changes.append("is roomier" if new.room > old.room else "is less roomy")
    if "gravel" in trip.km_on and new.clearance == "high" != old.clearance:
        changes.append("stands higher for the gravel")
    if new.electric != old.electric:
        changes.append("is electric" if new.electric else "needs no charging")
    elif abs(new.consumption - old.consumption) >= 0.3:
        changes.append(f"uses {new.consumption:g} {new.unit}/100 km instead of {old.consumption:g}")
    if money:
        changes.append(f"costs {euros(abs(money))} {'more' if money > 0 else 'less'} to hire and run")
    return sentence(f"against the {old.model}, it {listed(changes)}") if changes else ""
