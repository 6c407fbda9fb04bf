"""Fitting a cascade: which judges it asks, in what order, and when each rung is sure."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from tripdemo.evals.tuning.fitting import Fit, Fitter, Rows, steepness
from tripdemo.evals.tuning.votes import Floats, Mask
from tripdemo.flow.tuned import Rung

# The share of cases that a cascade may be expected to get wrong beyond the whole panel, and its best judge.
_BEYOND_THE_PANEL, _BEYOND_THE_BEST = 0.015, 0.005
# What asking every judge is worth, as a share of one wrong verdict. Each price gives one cascade.
_PRICES = np.array([0, *np.geomspace(0.003, 3, 22)])
_MOST_ROWS = 2000  # are enough to choose by


class Outcome(NamedTuple):
    """What a cascade makes of each row."""

    passed: Mask
    sure: Mask
    doubt: Floats  # the chance that the verdict is wrong, as the fit has it
    asked: Mask  # a column for each judge


@dataclass(frozen=True)
class Ladder:
    """`fits[n]` blends the first n + 1 judges. A margin of infinity is never reached."""

    judges: tuple[int, ...]
    fits: tuple[Fit, ...]
    steepness: Floats
    margins: Floats
    mark: float

    def at_least(self, log_odds: float) -> Self:
        """No rung is sure unless the odds on its verdict are these."""
        return replace(self, margins=np.maximum(self.margins, log_odds / self.steepness))

    def run(self, rows: Rows) -> Outcome:
        """Does for arrays what `flow.Cascade` does for a case."""
        return next(self.at_each_bar(rows, [0]))

    def at_each_bar(self, rows: Rows, bars: Iterable[float]) -> Iterator[Outcome]:
        """What it would do `at_least` each of these log-odds."""
        footing, judges, every = self.fits[0].footing, list(self.judges), np.arange(len(rows))
        vetoed, cast = footing.votes.vetoed[rows], footing.cast[rows].T[judges]
        blended = np.array([fit.blended(rows) for fit in self.fits])  # a row for each rung
        passed = (footing.score(blended) >= self.mark - 1e-9) & ~vetoed
        distance = abs(blended - footing.blended_from(self.mark))
        doubt = np.nan_to_num(expit(-self.steepness[:, None] * distance), nan=0.5)
        places = np.full(len(footing.judges), len(judges))
        places[judges] = range(len(judges))
        for bar in bars:
            margins = self.at_least(bar).margins[:, None]
            sure = (cast & (distance >= margins)) | (vetoed & (margins < np.inf))
            last = np.where(sure.any(axis=0), sure.argmax(axis=0), len(judges) - 1)
            yield Outcome(passed[last, every], sure[last, every], doubt[last, every], places <= last[:, None])

    def rungs(self) -> tuple[Rung, ...]:
        names = self.fits[0].footing.votes.judges
        return tuple(
            Rung(
                judge=names[judge],
                blend=fit.blend(),
                pass_mark=self.mark,
                margin=None if margin == np.inf else margin,
            )
            for judge, fit, margin in zip(self.judges, self.fits, self.margins, strict=True)
        )


class _Choices(NamedTuple):
    """One order of judges at each price: its margins, its cost, and the errors it adds to the panel's."""

    judges: tuple[int, ...]
    margins: Floats
    cost: Floats
    regret: Floats


class Search:
    """Looks for the cheapest cascade that is expected to be about as right as the whole panel.

    The expectation comes from the panel's own odds, which are far steadier than a few hundred labels.
    """

    def __init__(self, fitter: Fitter, good: float, mark: float) -> None:
        self._footing, votes = fitter.footing, fitter.footing.votes
        every = -(-len(fitter.rows) // _MOST_ROWS)
        self._fitter = fitter if every == 1 else Fitter(self._footing, fitter.rows[::every])
        self._whole, self._mark, self._rows = fitter, mark, self._fitter.rows
        self._good, self._cut = votes.labels[self._rows] >= good, self._footing.blended_from(mark)
        self._costs, self._is_priced = votes.prices / (votes.prices.sum() or 1), bool(votes.costs)
        self._vetoing = {votes.judges.index(name) for name in votes.veto}
        self._panel, self._tried = fitter.panel(), dict[tuple[int, ...], _Choices]()
        blended = self._panel.blended(self._rows)
        lean = 2 * expit(steepness(blended, self._good) * (blended - self._cut)) - 1
        self._lean = np.where(votes.vetoed[self._rows], 0, np.nan_to_num(lean))  # above 0, a pass is likelier

    @cached_property
    def cheapest(self) -> Ladder:
        best = self._choices(self._in_order(self._whole.related))
        while True:
            nearby = min([best, *map(self._choices, self._near(best.judges))], key=self._demerit)
            if nearby is best:
                return self._ladder(best, self._chosen(best))
            best = nearby

    def fullest(self) -> Ladder:
        """For when a person stands behind it: then every judge of the panel is asked first."""
        choices = self._choices(self._in_order(self._panel.kept))
        ladder = self._ladder(choices, self._chosen(choices))
        if self._is_priced:
            return ladder
        return replace(ladder, margins=np.array([*[np.inf] * (len(ladder.judges) - 1), 0]))

    def at_each_price(self) -> list[Ladder]:
        """The best of those that `cheapest` tried, from the dearest to the cheapest."""
        tried = [self._choices(self.cheapest.judges), *self._tried.values()]
        best = np.argmin([each.regret + _PRICES * each.cost for each in tried], axis=0)
        return [self._ladder(tried[which], price) for price, which in enumerate(best)]

    @cached_property
    def _allowed(self) -> float:
        alone = self._choices(self._in_order([self._whole.best]))
        return min(_BEYOND_THE_PANEL, float(alone.regret.min()) + _BEYOND_THE_BEST)

    def _chosen(self, choices: _Choices) -> int:
        """The price at which these judges cost least, and are still right often enough."""
        will_do = choices.regret <= max(self._allowed, choices.regret.min())
        return int(np.argmin(np.where(will_do, choices.cost, np.inf)))

    def _demerit(self, choices: _Choices) -> tuple[float, float, int]:
        cost = round(choices.cost[self._chosen(choices)], 4)
        return max(self._allowed, choices.regret.min()), cost, len(choices.judges)

    def _in_order(self, judges: Sequence[int]) -> tuple[int, ...]:
        """Those with a veto come first, since nothing may pass without them."""

        def place(judge: int) -> tuple[bool, float, float]:
            return judge not in self._vetoing, self._costs[judge], -self._fitter.merit[judge]

        return tuple(sorted({*judges, *self._vetoing}, key=place))

    def _near(self, judges: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
        """With one judge left out, or with two neighbours swapped."""
        for at in range(len(self._vetoing), len(judges) if len(judges) > 1 else 0):
            yield judges[:at] + judges[at + 1 :]
            if at + 1 < len(judges):
                yield (*judges[:at], judges[at + 1], judges[at], *judges[at + 2 :])

    def _choices(self, judges: tuple[int, ...]) -> _Choices:
        """From the last rung back: each stops wherever going on is expected to cost more than it mends."""
        if judges in self._tried:
            return self._tried[judges]
        size, prices = len(self._rows), np.arange(len(_PRICES))
        margins = np.zeros((len(_PRICES), len(judges)))
        cost, regret = np.zeros((2, len(_PRICES), size))
        for at in reversed(range(len(judges))):
            offset = self._fitter.of(judges[: at + 1]).blended(self._rows) - self._cut
            here = np.where((offset >= 0) == (self._lean > 0), 0, abs(self._lean))
            if at == len(judges) - 1:
                regret[:] = here
            elif at < len(self._vetoing) - 1:
                margins[:, at] = np.inf
            else:
                distance = np.where(
                    self._footing.cast[self._rows, judges[at]], np.nan_to_num(abs(offset)), -1
                )
                order = np.argsort(-distance)
                edges = np.concatenate([[np.inf], distance[order], [-1]])
                gains = (regret + _PRICES[:, None] * cost - here)[:, order].cumsum(axis=1)
                gains = np.where(edges[1:-1] > edges[2:], gains, -np.inf)  # equal rows stop together
                count = np.column_stack([np.zeros(len(prices)), gains]).argmax(axis=1)
                margins[:, at] = np.where(edges[count + 1] < 0, 0, (edges[count] + edges[count + 1]) / 2)
                stops = distance >= margins[:, at, None]
                cost, regret = np.where(stops, 0, cost), np.where(stops, here, regret)
            cost += self._costs[judges[at]]
        self._tried[judges] = _Choices(judges, margins, cost.mean(axis=1), regret.mean(axis=1))
        return self._tried[judges]

    def _ladder(self, choices: _Choices, price: int) -> Ladder:
        fits = tuple(self._fitter.of(choices.judges[: at + 1]) for at in range(len(choices.judges)))
        steep = np.array([steepness(fit.blended(self._rows), self._good) for fit in fits])
        return Ladder(choices.judges, fits, steep, choices.margins[price], self._mark)
