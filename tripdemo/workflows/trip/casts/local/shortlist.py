"""The few cars that a reviser chooses among, and how each differs from the one that was turned down."""

from collections.abc import Sequence

from tripdemo.flow import Attempt
from tripdemo.workflows.trip.review.car.panel import Panel, untried
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.world.prices.fleet import Car

LETTERS = "ABC"


def shortlist(trip: Situation, panel: Panel, attempts: Sequence[Attempt], complainer: str) -> list[Car]:
    """By the rules: the best all round, the best for the unhappiest judge, and the next best all round.

    They are in alphabetical order, so that a car's place says nothing of its rank.
    """
    ranked = panel.ranked(trip, untried(trip.party, attempts))
    favourite = max(ranked, key=lambda car: panel.rule_scores(trip, car)[complainer])
    cars = list(dict.fromkeys([favourite, *ranked]))[: len(LETTERS)]
    return sorted(cars, key=lambda car: car.model)


def differences(trip: Situation, old: Car, new: Car) -> str:
    """Gains first."""
    changes = [
        (trip.party.boot(new) / trip.party.boot(old), "{}bigger boot", "{}smaller boot"),
        (1 + (new.room - old.room) / 5, "{}more room", "{}less room"),
        (trip.figures(old).cost / trip.figures(new).cost, "costs {}less", "costs {}more"),
    ]
    if new.electric == old.electric:
        energy = "power" if new.electric else "fuel"
        thrift = (old.co2 or old.consumption) / (new.co2 or new.consumption)
        changes.append((thrift, f"uses {{}}less {energy}", f"uses {{}}more {energy}"))
    gains = [gain.format("much " * (ratio > 1.3)) for ratio, gain, _ in changes if ratio > 1.05]
    losses = [loss.format("much " * (ratio < 1 / 1.3)) for ratio, _, loss in changes if ratio < 1 / 1.05]
    if "gravel" in trip.km_on and new.clearance == "high" != old.clearance:
        gains.append("higher ground clearance")
    if new.electric != old.electric:
        gains.append("has an electric motor" if new.electric else "needs no charging")
    return ", ".join(gains + losses) or "similar size, similar price"
