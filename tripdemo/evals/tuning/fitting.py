"""Fitting a panel: which judges to keep, their weights, the correction onto the labels, and the pass mark."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import nnls
from scipy.special import expit, huber, logit

from tripdemo.evals.tuning.votes import Floats, Mask, Votes
from tripdemo.flow.tuned import NEAR_CERTAIN, Blend, FittedJudge, blended_from

Rows = NDArray[np.intp]

_RIDGE = 60  # rows' worth of pull towards even weights, where the judges explain nothing
_RELATED = 1.65  # standard errors: a judge whose correlation with the labels is less may be noise
_SLIGHT = 0.15  # of the greatest weight: a judge with less is not worth its cost
_FEW = 0.01
_HUBER = 1.345  # the usual constant: a miss of more than this many typical ones counts by its size alone
_BOLDER = (1, 1.1, 1.2, 1.3, 1.4, 1.5)
_CLEARLY = 2.5  # standard errors


class Footing:
    """The votes as standard scores, which takes no label. It does for arrays what `Tuned` does for a case."""

    def __init__(self, votes: Votes) -> None:
        self.votes = votes
        self.scale = float(votes.labels.min()), float(votes.labels.max())
        self.binary = len(np.unique(votes.labels)) == 2
        self.cast = np.isfinite(votes.scores)
        self.standard = np.zeros(votes.scores.shape)  # 0 where a judge abstained
        self.judges = {name: self._judge(at, name) for at, name in enumerate(votes.judges)}

    def _judge(self, at: int, name: str) -> FittedJudge:
        votes, cast = self.votes, self.cast[:, at]
        own = votes.scores[cast, at] if cast.any() else np.zeros(1)
        low = float(np.floor(own.min()))
        scale = low, max(float(np.ceil(own.max())), low + 1)
        odds = scale == (0, 1) and (self.binary or bool(np.mean(abs(own - 0.5) > 0.4) > 0.5))
        own = logit(own.clip(1 - NEAR_CERTAIN, NEAR_CERTAIN)) if odds else own
        centre, spread = own.mean(), own.std() if np.ptp(own) else 1
        self.standard[cast, at] = (own - centre) / spread
        return FittedJudge(
            scale=scale,
            centre=centre,
            spread=spread,
            odds=odds,
            cost=votes.costs.get(name),
            veto=votes.veto.get(name),
            identity=votes.identities.get(name),
        )

    def index(self, weights: Floats, rows: Rows) -> Floats:
        """The weighted mean of the standard scores that were cast, and NaN where none was."""
        with np.errstate(invalid="ignore"):
            return np.asarray(self.standard[rows] @ weights / (self.cast[rows] @ abs(weights)))

    def score(self, blended: Floats) -> Floats:
        low, high = self.scale
        return np.asarray(low + (high - low) * expit(blended) if self.binary else blended.clip(low, high))

    def blended_from(self, score: float) -> float:
        return blended_from(score, self.scale, self.binary)


@dataclass(frozen=True)
class Fit:
    """A `Blend`, with a weight for every judge."""

    footing: Footing
    weights: Floats
    slope: float
    intercept: float

    @property
    def kept(self) -> list[int]:
        return [int(at) for at in np.flatnonzero(self.weights)]

    def blended(self, rows: Rows) -> Floats:
        return self.intercept + self.slope * self.footing.index(self.weights, rows)

    def scores(self, rows: Rows) -> Floats:
        return self.footing.score(self.blended(rows))

    def blend(self) -> Blend:
        weights = {self.footing.votes.judges[at]: float(self.weights[at]) for at in self.kept}
        return Blend(weights=weights, slope=self.slope, intercept=self.intercept)


class Fitter:
    """Fits blends of any judges to the labels of these `rows`, and of no others."""

    def __init__(self, footing: Footing, rows: Rows) -> None:
        self.footing, self.rows, self._fits = footing, rows, dict[frozenset[int], Fit]()
        self.labels, cast = footing.votes.labels[rows], footing.cast[rows]
        columns = np.column_stack([footing.standard[rows], self.labels])
        given = np.column_stack([cast, np.ones(len(rows))])
        columns = (columns - columns.sum(axis=0) / given.sum(axis=0).clip(1)) * given
        pairs = columns.T @ columns / (given.T @ given).clip(1)  # each over the rows where both voted
        spread = np.sqrt(pairs.diagonal()).clip(1e-9)
        correlations = (pairs / np.outer(spread, spread)).clip(-1, 1)
        self._between, self.merit = correlations[:-1, :-1], correlations[-1, :-1]
        self._has_gaps = (~cast).sum(axis=0) > 0
        errors = self.merit * np.sqrt(cast.sum(axis=0))
        self._signs = np.where(errors < -2 * _RELATED, -1.0, 1.0)
        self.merit = self.merit * self._signs
        self.related = [int(at) for at in np.flatnonzero(errors * self._signs >= _RELATED)] or [self.best]

    @property
    def best(self) -> int:
        """The judge that follows the labels most closely, counting its abstentions against it."""
        return int(np.argmax(self.merit * np.sqrt(self.footing.cast[self.rows].mean(axis=0))))

    def panel(self) -> Fit:
        """The judges whose weight is more than slight, and any that votes where all of those abstain."""
        weights, cast = abs(self.of(self.related).weights), self.footing.cast[self.rows]
        kept = np.flatnonzero(weights >= _SLIGHT * weights.max()).tolist()
        for judge in sorted(self.related, key=lambda at: -self.merit[at]):
            if np.mean(cast[:, judge] & ~cast[:, kept].any(axis=1)) > _FEW:
                kept.append(judge)
        return self.of(kept)

    def of(self, judges: Iterable[int]) -> Fit:
        if (key := frozenset(judges)) not in self._fits:
            weights = np.zeros(len(self.merit))
            weights[sorted(key)] = self._weights(sorted(key))
            self._fits[key] = Fit(self.footing, weights, *self._correction(weights))
        return self._fits[key]

    def _weights(self, judges: Sequence[int]) -> Floats:
        """Ridge regression with no weight against its judge. The noisier the votes, the evener it is."""
        signs, merit = self._signs[list(judges)], self.merit[list(judges)]
        values, vectors = np.linalg.eigh(self._between[np.ix_(judges, judges)] * np.outer(signs, signs))

        def solved(ridge: float) -> Floats:
            roots = np.sqrt(values.clip(0) + ridge / len(self.rows) + 1e-9)
            return np.asarray(nnls(roots[:, None] * vectors.T, vectors.T @ merit / roots, maxiter=1000)[0])

        weights = solved(_RIDGE * max(0, 1 - solved(1) @ merit))
        weights = weights if weights.any() else np.ones(len(judges))
        if self._has_gaps[list(judges)].any():  # then each must count for something when it is left alone
            weights = weights.clip(_FEW * weights.max())
        return np.asarray(signs * weights / weights.sum())

    def _correction(self, weights: Floats) -> tuple[float, float]:
        """By Huber's loss, so that a few wrong labels do not drag every score to the middle."""
        index = self.footing.index(weights, self.rows)
        voted = np.isfinite(index)
        x, y = (index[voted], self.labels[voted]) if voted.any() else (np.zeros(len(index)), self.labels)
        if self.footing.binary:
            return _bold_s_curve(x, y == self.footing.scale[1])
        line = _weighted_line(x, y, np.ones(len(x)))
        bound = _HUBER * np.std(y - line[0] * x - line[1]) + 1e-12
        for _ in range(8):
            line = _weighted_line(x, y, bound / np.maximum(abs(y - line[0] * x - line[1]), bound))
        return line


def _weighted_line(x: Floats, y: Floats, weights: Floats) -> tuple[float, float]:
    total = weights.sum()
    mean_x, mean_y = weights @ x / total, weights @ y / total
    slope = (weights * (x - mean_x)) @ (y - mean_y) / (weights @ (x - mean_x) ** 2 + 1e-9)
    return float(slope), float(mean_y - slope * mean_x)


def _s_curve(x: Floats, good: Mask) -> tuple[float, float]:
    """Logistic regression, on Platt's softened labels so that it stays finite."""
    wanted = np.where(good, (good.sum() + 1) / (good.sum() + 2), 1 / ((~good).sum() + 2))
    slope = intercept = 0.0
    for _ in range(12):
        odds = slope * x + intercept
        chance = expit(odds).clip(1e-9, 1 - 1e-9)
        weights = chance * (1 - chance)
        slope, intercept = _weighted_line(x, odds + (wanted - chance) / weights, weights)
    return slope, intercept


def _bold_s_curve(x: Floats, good: Mask) -> tuple[float, float]:
    """Steeper, as far as Huber's loss asks. Unchecked, that makes a step of it where one label is rare."""
    slope, intercept = _s_curve(x, good)
    odds = slope * x + intercept
    bound = _HUBER * np.std(good - expit(odds))
    bolder = min(_BOLDER, key=lambda times: huber(bound, good - expit(times * odds)).sum())
    return bolder * slope, bolder * intercept


def steepness(values: Floats, good: Mask) -> float:
    """How fast the log-odds of a good label rise with these values."""
    known = np.isfinite(values)
    return max(_s_curve(values[known], good[known])[0], 1e-6) if known.any() else 1e-6


def pass_mark(values: Floats, good: Mask) -> float:
    """The value from which a good label is the likelier. NaN stands for a row that cannot pass anyway.

    It is read from a smooth curve, unless another mark sorts all the rows, or clearly more of them, rightly.
    """
    known = np.isfinite(values)
    if not known.any():
        return 0
    levels, level = np.unique(values[known], return_inverse=True)
    good, margin = good[known], float(np.ptp(levels) or 1) / 100
    marks = np.concatenate([levels[:1] - margin, (levels[:-1] + levels[1:]) / 2, levels[-1:] + margin])
    right = good.sum() + np.concatenate([[0], np.bincount(level, np.where(good, -1, 1)).cumsum()])
    below = np.concatenate([[0], np.bincount(level).cumsum()])
    best = int(right.argmax())
    slope, intercept = _s_curve(levels[level], good)
    if slope <= 0 or right[best] == len(good):
        return float(marks[best])
    smooth = float(np.clip(-intercept / slope, marks[0], marks[-1]))
    usual = int(np.searchsorted(levels, smooth))
    is_beaten = right[best] - right[usual] > _CLEARLY * np.sqrt(abs(below[best] - below[usual]))
    return float(marks[best]) if is_beaten else smooth
