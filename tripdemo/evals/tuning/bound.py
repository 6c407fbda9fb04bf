"""When to hand a case to a person, so that the error among the rest stays under a bound.

The method is Learn then Test (Angelopoulos and others, 2021), as "Trust or Escalate" (Jung and others, 2024)
applies it to judges. A cascade is fitted on some rows. On the others, ever looser bars of sureness are each
given an exact binomial test, in a fixed sequence that ends at the first to fail.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import betainc

from tripdemo.evals.tuning.fitting import Rows
from tripdemo.evals.tuning.ladder import Ladder
from tripdemo.evals.tuning.votes import Floats

CONFIDENCE = 0.9
_LEVEL = 0.08  # of each test: a little under 0.1, since the votes were standardised on all the rows
FITTED_ON = 0.3  # the share of the groups that fits the cascade; the others test it
_BARS = np.concatenate([np.arange(12, 5, -0.5), np.arange(5, -0.01, -0.125)])  # as log-odds
_POWER = 2.25  # standard errors by which the error must lie under the bound, to pass four tests in five


class Bounded(NamedTuple):
    ladder: Ladder  # never sure, if nothing can be promised
    promised: bool
    needed: int | None  # the groups that a promise would take; None if no bar looks good enough


def fewest_for(max_error: float) -> int:
    """The labels that a promise takes if every verdict is right."""
    return math.ceil(math.log(_LEVEL) / math.log(1 - max_error) / (1 - FITTED_ON))


def bounded(ladder: Ladder, rows: Rows, good: float, max_error: float) -> Bounded:
    """`ladder` must not have been fitted on `rows`. A group counts as one case: its rows err together."""
    votes = ladder.fits[0].footing.votes
    weights = 1 / np.bincount(votes.member[rows])[votes.member[rows]]
    counts = []
    for made in ladder.at_each_bar(rows, _BARS):
        wrong = made.passed != (votes.labels[rows] >= good)
        counts.append(
            [weights[made.sure] @ each[made.sure] for each in (np.ones(len(rows)), wrong, made.doubt)]
        )
    decided, errors, expected = np.array(counts).T
    # The chance of so few errors, if the true error were at the bound.
    chance = 1 - betainc(errors + 1, (decided - errors).clip(1e-9), max_error)
    loosest = None
    for at in range(_start(decided, expected, max_error), len(_BARS)):
        if chance[at] > _LEVEL:
            break
        loosest = at
    if loosest is not None:
        return Bounded(ladder.at_least(_BARS[loosest]), True, None)
    never = replace(ladder, margins=np.full(len(ladder.judges), np.inf))
    return Bounded(never, False, _needed(decided, errors, max_error, weights.sum()))


def _room(decided: Floats, errors: Floats, max_error: float) -> Floats:
    """The standard errors by which each bar's error lies under the bound."""
    spread = np.sqrt(max_error * (1 - max_error) * decided.clip(1))
    return np.asarray((max_error * decided - errors - 0.5) / spread)


def _start(decided: Floats, expected: Floats, max_error: float) -> int:
    """The bar that is likeliest to pass. It goes by the fit's own odds, as no test label may be seen yet."""
    room = _room(decided, expected, max_error)
    return int(np.argmax(room.clip(max=2 * _POWER)))


def _needed(decided: Floats, errors: Floats, max_error: float, groups: float) -> int | None:
    """As many as would pass the test at the best bar, if its error stayed as it is here."""
    room = _room(decided, errors, max_error).max()
    fewest, have = fewest_for(max_error), groups / (1 - FITTED_ON)
    if room <= 0.1:
        return fewest if have < fewest else None
    return max(fewest, math.ceil(have * max(1.25, (_POWER / room) ** 2) / 10) * 10)
