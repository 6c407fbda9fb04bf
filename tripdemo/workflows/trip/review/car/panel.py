"""Who votes on the car and how the votes are counted, and the shortlists that rules can draw up from that."""

from collections.abc import Sequence
from dataclasses import dataclass

from tripdemo.flow import Attempt, CastVote, strategies
from tripdemo.flow.strategies import Strategy
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.needs import CarNeeds
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.skill import skill_for
from tripdemo.world.prices.fleet import Car, fleet


@dataclass(frozen=True)
class Panel:
    weights: dict[str, float]
    """By judge, in voting order."""
    strategy: Strategy

    def rule_scores(self, trip: Situation, car: Car) -> dict[str, float]:
        return {name: JUDGES[name].find(trip, car).score for name in self.weights}

    def rule_score(self, trip: Situation, car: Car) -> float:
        scores = self.rule_scores(trip, car).items()
        return self.strategy([CastVote(judge=name, score=s, weight=self.weights[name]) for name, s in scores])

    def ranked(self, trip: Situation, cars: Sequence[Car]) -> list[Car]:
        """Best first, as the rules would vote. The sum settles ties, which a median has many of."""
        return sorted(
            cars, key=lambda car: (-self.rule_score(trip, car), -sum(self.rule_scores(trip, car).values()))
        )


def panel_for(request: TripRequest, judges: Sequence[str] | None = None) -> Panel:
    options = request.options
    if judges is None:
        judges = [name for name in JUDGES if name != "terrain" or options.terrain_judge]
    double = {"comfort": request.trip_type == "family", "cost": request.tier == "economy"}
    weights = {name: 2.0 if options.voting == "weighted" and double.get(name) else 1.0 for name in judges}
    return Panel(weights, strategies.BY_NAME[options.voting])


def usual_cars(needs: CarNeeds) -> list[Car]:
    """The party's cars, those most like the usual class for its head count first."""
    category = skill_for(needs.request.trip_type).usual_category(
        needs.request.tier, needs.aboard(needs.cars[0])
    )
    usual = next(car for car in fleet() if car.category == category)

    def unlikeness(car: Car) -> tuple[bool, float]:
        apart = abs(car.day_rate / usual.day_rate - 1) + abs(car.length_m - usual.length_m) / 2
        return car.category != category, apart + 0.2 * (car.body != usual.body) + 0.4 * car.electric

    return sorted(needs.cars, key=unlikeness)


def untried(needs: CarNeeds, attempts: Sequence[Attempt]) -> list[Car]:
    """The party's cars that have not been voted on; all of them, once every one has been."""
    tried = {attempt.candidate.model for attempt in attempts}
    return [car for car in needs.cars if car.model not in tried] or list(needs.cars)
