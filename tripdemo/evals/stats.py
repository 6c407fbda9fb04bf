"""The statistics behind the results. None stands for a figure that the data cannot give."""

import statistics
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import t

from tripdemo.trace import Record

_RESAMPLES, _MANY_ROWS = 1000, 5000
_FEWEST_GROUPS = 5  # for an interval


class Estimate(Record):
    """A figure from `count` cases, with its 95% interval."""

    value: float
    low: float | None = None
    high: float | None = None
    count: int

    @property
    def error(self) -> float | None:
        return None if self.low is None or self.high is None else (self.high - self.low) / 2

    @property
    def is_noise(self) -> bool:
        """For a difference: whether it could as well be none."""
        if self.low is None or self.high is None:
            return True
        # Equal differences have no spread, and it takes six of one sign to beat a coin.
        return (self.low <= 1e-12 and self.high >= -1e-12) or (
            self.high - self.low < 1e-12 and self.count < 6
        )


def mean(values: Iterable[float | None]) -> Estimate | None:
    """With Student's t interval. Unknown if any value is."""
    every = list(values)
    known = [value for value in every if value is not None]
    if not known or len(known) < len(every):
        return None
    count, centre = len(known), statistics.fmean(known)
    if count == 1:
        return Estimate(value=centre, count=1)
    error = float(t.ppf(0.975, count - 1) * np.std(known, ddof=1) / count**0.5)
    return Estimate(value=centre, low=centre - error, high=centre + error, count=count)


def grouped_mean(values: ArrayLike, groups: ArrayLike, least: float = -np.inf) -> Estimate | None:
    """With a t interval whose error allows for the rows of a group being alike."""
    values, member = np.asarray(values, float), np.unique(groups, return_inverse=True)[1]
    if not len(values):
        return None
    centre, size = values.mean(), member.max() + 1
    if size < _FEWEST_GROUPS:
        return Estimate(value=centre, count=len(values))
    spread = np.sqrt((np.bincount(member, values - centre) ** 2).sum() * size / (size - 1)) / len(values)
    error = t.ppf(0.975, size - 1) * spread
    return Estimate(value=centre, low=max(least, centre - error), high=centre + error, count=len(values))


def share(flags: ArrayLike, groups: ArrayLike) -> Estimate | None:
    """With Wilson's interval, for as many unrelated rows as these are worth. It is never of no width."""
    if (found := grouped_mean(flags, groups)) is None or found.error is None:
        return found
    value, z = found.value, 1.96
    worth = value * (1 - value) * (z / found.error) ** 2 if found.error > 1e-9 else len(np.unique(groups))
    pull = z**2 / min(worth, found.count)
    centre, error = value + pull / 2, np.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = max(0, centre - error) / (1 + pull), min(1, (centre + error) / (1 + pull))
    return Estimate(value=value, low=low, high=high, count=found.count)


def _correlations(levels: Sequence[NDArray[np.intp]], counts: NDArray[Any]) -> list[float]:
    """Spearman's, of the first column with each of the others, where each row counts `counts` times.

    A column is given as the place of each value among its distinct ones, so that nothing is sorted again.
    It is NaN where one does not vary.
    """
    tallies = [np.bincount(column, counts) for column in levels]
    ranks = [tally.cumsum() - (tally + tally.sum()) / 2 for tally in tallies]
    spreads = [np.sqrt(tally @ rank**2) or np.nan for tally, rank in zip(tallies, ranks, strict=True)]
    first = counts * ranks[0][levels[0]] / spreads[0]
    others = zip(levels[1:], ranks[1:], spreads[1:], strict=True)
    return [min(max(first @ rank[column] / spread, -1), 1) for column, rank, spread in others]


def _levels(*columns: ArrayLike) -> list[NDArray[np.intp]]:
    return [np.unique(column, return_inverse=True)[1] for column in columns]


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    levels = _levels(first, second)
    value = _correlations(levels, np.ones(len(levels[0])))[0] if len(levels[0]) > 1 else np.nan
    return None if np.isnan(value) else float(value)


def correlation(
    labels: ArrayLike, scores: ArrayLike, groups: ArrayLike, less: ArrayLike | None = None
) -> Estimate | None:
    """The rank correlation of `scores` with `labels`, minus that of `less`. Its interval resamples groups."""
    member, *levels = _levels(groups, labels, scores, *([] if less is None else [less]))

    def figure(counts: NDArray[Any]) -> float:
        first, *others = _correlations(levels, counts)
        return first - sum(others)

    if len(member) < 2 or np.isnan(value := figure(np.ones(len(member)))):
        return None
    random, size = np.random.default_rng(0), member.max() + 1
    if size < _FEWEST_GROUPS:
        return Estimate(value=value, count=len(member))
    resamples = _RESAMPLES if len(member) <= _MANY_ROWS else _RESAMPLES // 5
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(resamples))
    low, high = np.nanpercentile([figure(draw[member].astype(float)) for draw in draws], [2.5, 97.5])
    return Estimate(value=value, low=low, high=high, count=len(member))
