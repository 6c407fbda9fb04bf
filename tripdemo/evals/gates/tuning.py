"""Choosing a gate's threshold from labelled calls, and saying what it is worth on other calls."""

from collections.abc import Callable, Sequence

from tripdemo.errors import InvalidRequest
from tripdemo.evals.gates.cases import Case
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.gates.tally import Judged, Scored, error_rate, judged, tally
from tripdemo.evals.stats import Estimate
from tripdemo.flow.tuned import Blend, FittedJudge, Tuned
from tripdemo.gate.as_asked import QUESTION
from tripdemo.trace import Record

MAX_ERROR = 0.01
_FOLDS = 5
_THRESHOLDS = (*(step / 20 for step in range(1, 20)), 0.98, 0.99, 0.999)


class GateTuning(Record):
    """The rates are cross-validated: each case is judged at a threshold that was chosen without it.

    `reached` says whether any threshold keeps each kind of wrong call within `max_error`.
    """

    threshold: float
    was: float
    max_error: float
    reached: bool
    wrong_allow_rate: Estimate | None
    blocked_valid_rate: Estimate | None
    wrong_allow_rate_before: Estimate | None
    blocked_valid_rate_before: Estimate | None

    @property
    def tuned(self) -> Tuned:
        """Its one judge is the gate's model, whose probability is the score."""
        return Tuned(
            tripdemo_tuned=1,
            scale=(0, 1),
            binary=False,
            judges={QUESTION: FittedJudge(scale=(0, 1), centre=0, spread=1)},
            panel=Blend(weights={QUESTION: 1}, slope=1, intercept=0),
            pass_mark=self.threshold,
        )


def tune_gate(cases: Sequence[Case], scores: Sequence[Scored], gated: Gated, max_error: float) -> GateTuning:
    """The threshold that allows the most valid calls within the error. Of equals, the nearest to today's."""
    if len({case.allow_eligible for case in cases}) < 2:
        raise InvalidRequest("Tuning needs calls that should be allowed, and calls that should not.")
    before, floor = tally(cases, scores, gated), max(gate.settings.deny_at for gate in gated.gates.values())
    at = {
        each: judged(cases, scores, gated, each) for each in (*_THRESHOLDS, before.threshold) if each > floor
    }
    groups = dict.fromkeys(case.source or case.id for case in cases)
    fold_of = {group: number % _FOLDS for number, group in enumerate(groups)}

    def best(counts: Callable[[int], bool]) -> tuple[float, bool]:
        def cost(threshold: float) -> tuple[float, int, float]:
            seen = [(case, got) for case, got in at[threshold] if counts(fold_of[case.source or case.id])]
            blocked = sum(case.allow_eligible and not got.allowed for case, got in seen)
            return max(max_error, _worst_kind(seen)), blocked, abs(threshold - before.threshold)

        return (chosen := min(at, key=cost)), cost(chosen)[0] <= max_error

    unseen = []
    for fold in range(_FOLDS):
        threshold, _ = best(fold.__ne__)
        unseen += [(case, got) for case, got in at[threshold] if fold_of[case.source or case.id] == fold]
    threshold, reached = best(lambda fold: True)
    return GateTuning(
        threshold=threshold,
        was=before.threshold,
        max_error=max_error,
        reached=reached,
        wrong_allow_rate=error_rate([each for each in unseen if not each[0].allow_eligible]),
        blocked_valid_rate=error_rate([each for each in unseen if each[0].allow_eligible]),
        wrong_allow_rate_before=before.wrong_allow_rate,
        blocked_valid_rate_before=before.blocked_valid_rate,
    )


def _worst_kind(found: Judged) -> float:
    """Code alone stops most of the wrong calls that were made, and those must not hide the others."""
    allowed: dict[str, list[bool]] = {}
    for case, got in found:
        if not case.allow_eligible:
            allowed.setdefault(case.kind, []).append(got.allowed)
    return max((sum(each) / len(each) for each in allowed.values()), default=0)
