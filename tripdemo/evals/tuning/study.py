"""One tuning on all the rows, to be saved, and one without each fifth of them, to be measured there."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tripdemo.errors import InvalidRequest
from tripdemo.evals.tuning import bound
from tripdemo.evals.tuning.fitting import Fit, Fitter, Footing, Rows, pass_mark
from tripdemo.evals.tuning.ladder import Ladder, Search
from tripdemo.evals.tuning.votes import Floats, Mask, Votes
from tripdemo.flow import Tuned
from tripdemo.words import counted

FEWEST_ROWS, _FOLDS = 8, 5
_ALL_PANELS_UP_TO = 6  # judges


@dataclass(frozen=True)
class Aim:
    """A case should pass if its label is `good` or more. A `pass_mark` that is given is not tuned."""

    good: float | None = None
    pass_mark: float | None = None
    max_error: float | None = None


class Verdicts(NamedTuple):
    """What one way of judging makes of each row. `ranks` orders the rows, and is comparable across folds."""

    ranks: Floats
    scores: Floats
    passed: Mask
    decided: Mask
    asked: Mask  # a column for each judge


class Tuning:
    """All that is fitted on one set of rows."""

    def __init__(self, fitter: Fitter, aim: Aim) -> None:
        self.fitter, self.aim, self.panel = fitter, aim, fitter.panel()
        self._votes, self._footing = fitter.footing.votes, fitter.footing

    def mark_of(self, values: Floats, blocked: Mask) -> float:
        """`values` are those of the rows that it is fitted on."""
        rows = self.fitter.rows
        return pass_mark(np.where(blocked[rows], np.nan, values), self.fitter.labels >= (self.aim.good or 0))

    def mark_for(self, fit: Fit, blocked: Mask) -> float:
        if self.aim.pass_mark is not None:
            return self.aim.pass_mark
        mark = self.mark_of(fit.blended(self.fitter.rows), blocked)
        return float(self._footing.score(np.array(mark))) if self._footing.binary else mark

    @cached_property
    def mark(self) -> float:
        return self.mark_for(self.panel, self._votes.blocked)

    @cached_property
    def search(self) -> Search:
        return Search(self.fitter, self.aim.good or 0, self.mark)

    @cached_property
    def bounded(self) -> bound.Bounded:
        assert self.aim.max_error and self.aim.good is not None
        rows, member = self.fitter.rows, self._votes.member[self.fitter.rows]
        groups = np.unique(member)
        early = member <= groups[int((len(groups) - 1) * bound.FITTED_ON)]
        ladder = Tuning(Fitter(self._footing, rows[early]), self.aim).search.fullest()
        return bound.bounded(ladder, rows[~early], self.aim.good, self.aim.max_error)

    def by_blend(self, fit: Fit, rows: Rows, *, alone: bool = False) -> Verdicts:
        """A judge that stands `alone` has no panel's vetoes or quorum over it."""
        votes, ranks = self._votes, self._footing.index(fit.weights, rows)
        blocked = np.zeros(len(votes.labels), bool) if alone else votes.blocked
        scores = self._footing.score(fit.intercept + fit.slope * np.nan_to_num(ranks))
        passed = np.isfinite(ranks) & ~blocked[rows]
        if self.aim.good is not None:
            passed &= scores >= self.mark_for(fit, blocked) - 1e-9
        asked = (fit.weights != 0) | [not alone and name in votes.veto for name in votes.judges]
        everyone = np.ones(len(rows), bool)
        return Verdicts(np.nan_to_num(ranks), scores, passed, everyone, np.outer(everyone, asked))

    def by_scores(self, scores: Floats, rows: Rows) -> Verdicts:
        """For a strategy that needs no fitting, but for its pass mark."""
        own, blocked = scores[rows], self._votes.blocked
        passed = (own >= self.mark_of(scores[self.fitter.rows], blocked)) & ~blocked[rows]
        filled = np.where(np.isnan(own), np.nanmean(scores), own)
        asked = np.ones((len(rows), len(self._votes.judges)), bool)
        return Verdicts(filled, filled, passed, asked[:, 0], asked)

    def by_ladder(self, ladder: Ladder, rows: Rows, *, hands_over: bool = False) -> Verdicts:
        made, unknown = ladder.run(rows), np.full(len(rows), np.nan)
        return Verdicts(unknown, unknown, made.passed, made.sure | (not hands_over), made.asked)


Way = Callable[[Tuning, Rows], Verdicts]


class Study:
    """Raises InvalidRequest if the votes are too few to tune by. What needs no aim is fitted only once."""

    def __init__(self, votes: Votes, max_error: float | None = None) -> None:
        rows, groups = np.arange(len(votes.labels)), len(set(votes.groups))
        if len(rows) < FEWEST_ROWS or groups < 2:
            have = counted(len(rows), "labelled row") + (" in one group" if groups == 1 else "")
            needs = f"Tuning needs {FEWEST_ROWS}, in two groups or more"
            needs += (
                f", and to promise that error at least {bound.fewest_for(max_error):,}" if max_error else ""
            )
            raise InvalidRequest(f"{votes.source} has {have}. {needs}.")
        if not np.ptp(votes.labels):
            raise InvalidRequest(
                f"Every label in {votes.source} is {votes.labels[0]:g}. Tuning needs some to differ."
            )
        if not np.isfinite(votes.scores).any():
            raise InvalidRequest(f"{votes.source} holds no vote.")
        if votes.blocked.all():
            raise InvalidRequest("No case could pass: each is vetoed, is short of its quorum, or failed.")
        self.votes, self.footing = votes, Footing(votes)
        self.fitter, folds = Fitter(self.footing, rows), votes.member % _FOLDS
        self.folds = [(Fitter(self.footing, rows[folds != n]), rows[folds == n]) for n in np.unique(folds)]

    @property
    def middle(self) -> float:
        """The median label, or the next one up if nothing lies under that."""
        labels = np.sort(self.votes.labels)
        return float(max(labels[len(labels) // 2], labels[labels > labels[0]][0]))


class Tuner:
    """A study with an aim."""

    def __init__(self, study: Study, aim: Aim) -> None:
        low, high = study.footing.scale
        if aim.good is not None and not low < aim.good <= high:
            passing = "every" if aim.good <= low else "no"
            raise InvalidRequest(
                f"The labels run from {low:g} to {high:g}, so --good {aim.good:g} passes {passing} case."
            )
        if aim.good is None and (study.footing.binary or aim.max_error):
            aim = replace(aim, good=study.middle)
        self.study, self.aim, self.votes = study, aim, study.votes
        self.whole = Tuning(study.fitter, aim)
        self._folds = [(Tuning(fitter, aim), rows) for fitter, rows in study.folds]
        self._back = np.argsort(np.concatenate([rows for _, rows in study.folds]))  # to the rows' own order

    @property
    def has_cascade(self) -> bool:
        return self.aim.good is not None and bool(self.votes.costs)

    @cached_property
    def ladder(self) -> Ladder | None:
        if self.aim.max_error:
            return self.whole.bounded.ladder
        return self.whole.search.cheapest if self.has_cascade else None

    @cached_property
    def tuned(self) -> Tuned:
        footing = self.study.footing
        # Where a table has gaps, its panel must let judges abstain.
        quorum = self.votes.quorum or (len(footing.judges) if footing.cast.all() else 1)
        return Tuned(
            tripdemo_tuned=1,
            scale=footing.scale,
            binary=footing.binary,
            judges=footing.judges,
            panel=self.whole.panel.blend(),
            good=self.aim.good,
            pass_mark=None if self.aim.good is None else _tidy(self.whole.mark, *footing.scale),
            quorum=quorum if quorum < len(footing.judges) else None,
            ladder=self.ladder.rungs() if self.ladder else (),
            max_error=self.aim.max_error,
        )

    def held_out(self, way: Way) -> Verdicts:
        """Each row's verdict, from the tuning that did not see its group."""
        parts = zip(*(way(tuning, rows) for tuning, rows in self._folds), strict=True)
        return Verdicts(*(np.concatenate(part)[self._back] for part in parts))

    def right(self, made: Verdicts) -> Mask:
        """The rows that pass if their label is good, and only then."""
        return np.asarray(made.passed == (self.votes.labels >= (self.aim.good or 0)))

    def every_panel(self) -> Iterator[tuple[tuple[int, ...], Verdicts]]:
        """Of more than six judges: each alone, and the cheapest two, three and so on."""
        votes = self.votes
        order = sorted(range(len(votes.judges)), key=votes.prices.__getitem__)
        sizes = range(1, len(order) + 1)
        panels = (
            [panel for size in sizes for panel in combinations(order, size)]
            if len(order) <= _ALL_PANELS_UP_TO
            else [*((at,) for at in order), *(tuple(order[:size]) for size in sizes[1:])]
        )
        for panel in panels:
            yield panel, self.held_out(of_judges(panel))

    def every_cascade(self) -> Iterator[tuple[Ladder, Verdicts]]:
        """From the dearest to the cheapest, each as it is fitted on all the rows."""
        ladders = {tuning: tuning.search.at_each_price() for tuning, _ in self._folds}

        def at(price: int) -> Way:
            return lambda tuning, rows: tuning.by_ladder(ladders[tuning][price], rows)

        for price, ladder in enumerate(self.whole.search.at_each_price()):
            yield ladder, self.held_out(at(price))


def of_judges(judges: tuple[int, ...]) -> Way:
    return lambda tuning, rows: tuning.by_blend(tuning.fitter.of(judges), rows, alone=len(judges) == 1)


def _tidy(mark: float, low: float, high: float) -> float:
    """To a ten-thousandth of the scale or so, unless it is so near an end that this would matter."""
    is_inside = 0.01 < (mark - low) / (high - low) < 0.99
    return round(mark, 4 - int(np.floor(np.log10(high - low)))) if is_inside else mark
