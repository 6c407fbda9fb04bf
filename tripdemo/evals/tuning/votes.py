"""Recorded votes beside their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tripdemo.errors import InvalidRequest
from tripdemo.evals.rows import folded
from tripdemo.flow.identity import Identity
from tripdemo.words import listed

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Votes:
    """A row of `scores` for each label, with a column for each judge, and NaN where one abstained."""

    source: str
    judges: tuple[str, ...]
    scores: Floats
    labels: Floats
    groups: Sequence[str]  # rows of one group are never split
    costs: Mapping[str, float] = field(default_factory=dict)  # of one vote: for every judge, or for none
    unit: str = ""  # of measured costs
    veto: Mapping[str, float] = field(default_factory=dict)
    quorum: int | None = None
    identities: Mapping[str, Identity] = field(default_factory=dict)
    as_written: Floats | None = None  # the real panel's scores, and NaN where it failed
    notes: tuple[str, ...] = ()

    @cached_property
    def member(self) -> NDArray[np.intp]:
        """Each row's group as a number, in an order that has nothing to do with the rows'."""
        names, member = np.unique(self.groups, return_inverse=True)
        return np.asarray(np.random.default_rng(0).permutation(len(names))[member])

    @cached_property
    def prices(self) -> Floats:
        """Each judge's cost. With no costs to go by, each vote counts as one."""
        return np.array([self.costs.get(name, 1) for name in self.judges], float)

    @cached_property
    def vetoed(self) -> Mask:
        """A judge who holds a veto must vote, and must reach its floor."""
        floors = [~(self.scores[:, self.judges.index(name)] >= floor) for name, floor in self.veto.items()]
        return np.asarray(np.any([np.zeros(len(self.labels), bool), *floors], axis=0))

    @cached_property
    def blocked(self) -> Mask:
        """The rows that the real panel would not pass, whatever their score."""
        short = np.isfinite(self.scores).sum(axis=1) < (self.quorum or 1)
        failed = False if self.as_written is None else np.isnan(self.as_written)
        return np.asarray(self.vetoed | short | failed)

    def on_terms(self, costs: Mapping[str, float], veto: Mapping[str, float], quorum: int | None) -> Self:
        """With what a user states, in place of what was recorded."""
        if quorum and quorum > len(self.judges):
            raise InvalidRequest(f"The quorum is at most {len(self.judges)}, the number of judges.")
        stated = replace(
            self, veto={**self.veto, **self._by_judge(veto, "--veto")}, quorum=quorum or self.quorum
        )
        if not costs:
            return stated
        costs = self._by_judge(costs, "--cost")
        if unpriced := [name for name in self.judges if name not in costs]:
            raise InvalidRequest(f"Give --cost for every judge. There is none for {listed(unpriced)}.")
        if min(costs.values()) < 0:
            raise InvalidRequest("A cost is 0 or more.")
        return replace(stated, costs=costs, unit="")

    def _by_judge(self, given: Mapping[str, float], flag: str) -> dict[str, float]:
        known = {folded(name): name for name in self.judges}
        if strangers := [name for name in given if folded(name) not in known]:
            raise InvalidRequest(f"{flag} names {strangers[0]}, but the judges are {listed(self.judges)}.")
        return {name if name in self.judges else known[folded(name)]: x for name, x in given.items()}
