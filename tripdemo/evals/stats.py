"""The statistics behind the results. None stands for a figure that the data cannot give."""

import statistics
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata, t

from tripdemo.trace import Record

_RESAMPLES = 1000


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


def _correlations(columns: NDArray[np.float64]) -> NDArray[np.float64]:
    """Spearman's, of the first column with each of the others. NaN where one does not vary."""
    ranks = rankdata(columns, axis=0)
    ranks = ranks - ranks.mean(axis=0)
    spread = np.sqrt((ranks**2).sum(axis=0))
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.clip(ranks[:, 0] @ ranks[:, 1:] / (spread[0] * spread[1:]), -1, 1))


def spearman(first: ArrayLike, second: ArrayLike) -> float | None:
    columns = np.column_stack([first, second]).astype(float)
    value = _correlations(columns)[0] if len(columns) > 1 else np.nan
    return None if np.isnan(value) else float(value)


def correlation(
    labels: Sequence[float],
    scores: Sequence[float],
    groups: Sequence[str],
    less: Sequence[float] | None = None,
) -> Estimate | None:
    """The rank correlation of `scores` with `labels`, minus that of `less`. Its interval resamples groups."""
    columns = np.column_stack([labels, scores, *([less] if less else [])]).astype(float)

    def figure(rows: NDArray[np.float64]) -> float:
        found = _correlations(rows)
        return float(found[0] - found[1:].sum())

    if len(columns) < 2 or np.isnan(value := figure(columns)):
        return None
    names, member = np.unique(groups, return_inverse=True)
    if len(names) < 5:
        return Estimate(value=value, count=len(columns))
    random, size = np.random.default_rng(0), len(names)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    low, high = np.nanpercentile([figure(columns.repeat(d[member], axis=0)) for d in draws], [2.5, 97.5])
    return Estimate(value=value, low=low, high=high, count=len(columns))
