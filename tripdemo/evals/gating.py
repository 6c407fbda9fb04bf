"""Whether an experiment's results are good enough for a builder's CI to go on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean

from tripdemo.errors import InvalidRequest
from tripdemo.evals.comparison import figure, interval
from tripdemo.evals.experiment import Design, Experiment
from tripdemo.evals.setups import as_written
from tripdemo.evals.stats import mean
from tripdemo.words import counted


@dataclass(frozen=True)
class Bar:
    """The workflow as it was written is held to it or, if that did not run, each set-up that did."""

    least: float | None = None  # of the mean quality
    baseline: Experiment | None = None

    def check(self, design: Design) -> None:
        """Raises InvalidRequest, before anything is spent, if the results could not be held to this bar."""
        if (self.least is not None or self.baseline) and design.scorer is None:
            raise InvalidRequest("--fail-under and --baseline need a quality: write a function named score.")
        if self.least is not None and not math.isfinite(self.least):
            raise InvalidRequest("--fail-under takes a number.")
        cases = {case.key for case in design.cases}
        for setup in _held(design) if self.baseline else ():
            if self.baseline and not any(case.key in cases for case, _ in self.baseline.trials(setup)):
                raise InvalidRequest(
                    f"{self.baseline.path} has no run of these cases under the set-up {setup}."
                )

    def shortfalls(self, experiment: Experiment) -> list[str]:
        return [
            f"“{experiment.design.setups[setup]}” {shortfall}"
            for setup in _held(experiment.design)
            for shortfall in self._of(experiment, setup)
        ]

    def _of(self, experiment: Experiment, setup: str) -> Iterator[str]:
        now = _qualities(experiment, setup)
        earlier = _qualities(self.baseline, setup) if self.baseline else {}
        worst = min([0, *(quality for quality in (*now.values(), *earlier.values()) if quality is not None)])

        def counting(quality: float | None) -> float:
            return worst if quality is None else quality

        failed = sum(quality is None for quality in now.values())
        failures = (
            f" {counted(failed, 'run')} failed or did not run, and counted as {worst:g}." if failed else ""
        )
        quality = fmean(map(counting, now.values()))
        if self.least is not None and quality < self.least - 1e-9:
            yield f"has a quality of {figure(quality)}, which is under {self.least:g}.{failures}"
        elif self.least is not None and failed and worst >= self.least:
            yield f"has {counted(failed, 'failed run')}."  # no quality is low enough to stand for them
        tried = {case.key for case, _ in self.baseline.trials(setup)} if self.baseline else set()
        shared = [case for case in now if case in tried]
        changes = [counting(now[case]) - counting(earlier[case]) for case in shared]
        if (change := mean(changes)) is None:
            return
        # A handful of cases cannot beat the noise, so it is enough that half are worse and none is better.
        is_one_sided = max(changes) <= 0 and 2 * sum(each < -1e-9 for each in changes) >= len(changes)
        if (more := sum((now[case] is None) - (earlier[case] is None) for case in shared)) > 0:
            yield f"has {counted(more, 'more failed run')} than the baseline."
        elif change.value < 0 and (is_one_sided or not change.is_noise):
            by = f"{figure(-change.value)} ({interval(change, '+')})"
            yield f"is worse than the baseline by {by}.{failures}"


def _held(design: Design) -> list[str]:
    own = as_written(design.setups)
    return [own] if own else list(design.setups)


def _qualities(experiment: Experiment, setup: str) -> dict[str, float | None]:
    """By case: None for a run that failed, or was not made."""
    made = {case.key: trial.quality for case, trial in experiment.trials(setup) if not trial.error}
    return {case.key: made.get(case.key) for case in experiment.design.cases}
