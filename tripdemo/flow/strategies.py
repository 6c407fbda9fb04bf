"""Ways to turn a panel's votes into one score. Any function of the votes will do."""

import statistics
from collections.abc import Callable, Sequence
from fractions import Fraction

from pydantic import Field

from tripdemo.trace.events import Record


class CastVote(Record):
    judge: str
    score: float
    suggestions: str = ""
    weight: float = 1.0
    label: str | None = Field(default=None, exclude_if=lambda label: label is None)  # a no scores 0, others 1


Strategy = Callable[[Sequence[CastVote]], float]


def _exact(number: float) -> Fraction:
    # Scores count as the decimals they were written as: in floats, 9.7, 8.6 and 4.2 average just under 7.5.
    return Fraction(repr(number))


def mean(votes: Sequence[CastVote]) -> float:
    return float(sum(_exact(vote.score) for vote in votes) / len(votes))


def weighted_mean(votes: Sequence[CastVote]) -> float:
    total = sum(_exact(vote.score) * _exact(vote.weight) for vote in votes)
    return float(total / sum(_exact(vote.weight) for vote in votes))


def median(votes: Sequence[CastVote]) -> float:
    return float(statistics.median(_exact(vote.score) for vote in votes))


def lowest(votes: Sequence[CastVote]) -> float:
    return min(vote.score for vote in votes)


def majority(votes: Sequence[CastVote]) -> float:
    """The highest score that more than half of the judges reach: it passes exactly when most of them do."""
    return statistics.median_low(vote.score for vote in votes)


BY_NAME: dict[str, Strategy] = {
    "mean": mean,
    "weighted": weighted_mean,
    "median": median,
    "majority": majority,
    "lowest": lowest,
}
