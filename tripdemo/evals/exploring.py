"""Judges' results as the page shows them, tuned again whenever a slider moves."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any, Self

from tripdemo.errors import InvalidRequest
from tripdemo.evals.document import Report, render
from tripdemo.evals.experiment import Experiment
from tripdemo.evals.report import report_of
from tripdemo.evals.tuning.recorded import in_experiment, in_ratings
from tripdemo.evals.tuning.study import Aim, Study, Tuner
from tripdemo.evals.tuning.telling import tuning_report
from tripdemo.evals.tuning.votes import Votes
from tripdemo.words import counted

MOST_ERROR = 30  # per cent: the end of that slider


class Explorer:
    """Without a `study`, there is nothing to tune, and only the `facts` show."""

    def __init__(self, facts: Report, study: Study | None = None, good: float | None = None) -> None:
        self._facts, self._study = facts, study
        self._good = study.middle if study and good is None else good
        self._tuner, self._html = lru_cache(8)(self._tuner_for), lru_cache(64)(self._html_for)
        if study:
            low, high = study.footing.scale
            self._step: float = 10 ** math.floor(math.log10((high - low) / 30))
            self._ends = math.ceil(low / self._step), math.floor(high / self._step)
            self._tuned = self._notch(self._tuner(None, 0).whole.mark)

    @classmethod
    def of(cls, experiment: Experiment) -> Self:
        facts, panel = report_of(experiment), experiment.design.panel
        return cls._of_votes(facts, in_experiment(experiment, panel), panel.good) if panel else cls(facts)

    @classmethod
    def of_labels(cls, subject: str, cases: list[dict[str, Any]]) -> Self:
        about = f"{counted(len(cases), 'label')} that you gave, beside the votes that the judges had cast."
        return cls._of_votes(
            Report(f"Your labels for {subject}", about, [], [], [], list, {}), in_ratings(subject, cases)
        )

    @classmethod
    def _of_votes(cls, facts: Report, votes: Votes, good: float | None = None) -> Self:
        try:
            return cls(facts, Study(votes), good)
        except InvalidRequest as error:
            return cls(replace(facts, sentences=[*facts.sentences, f"Nothing was tuned. {error.message}"]))

    def report(self) -> Report:
        return _with_tuning(self._facts, self._tuner(None, 0)) if self._study else self._facts

    def head(self, name: str) -> str:
        """The title, with the sliders under it."""
        dials = None
        if self._study:
            low, high, mark = (f"{notch * self._step:.10g}" for notch in (*self._ends, self._tuned))
            dials = {"low": low, "high": high, "mark": mark, "step": self._step, "most_error": MOST_ERROR}
        return render("head", report=self._facts, name=name, dials=dials)

    def html(self, mark: float | None = None, percent: float = 0) -> str:
        return self._html(*self._setting(mark, percent))

    def file(self, mark: float | None, percent: float) -> str:
        if self._study is None:
            raise InvalidRequest("There is nothing to tune here.")
        return self._tuner(*self._setting(mark, percent)).tuned.text()

    def _notch(self, mark: float) -> int:
        return min(max(round(mark / self._step), self._ends[0]), self._ends[1])

    def _setting(self, mark: float | None, percent: float) -> tuple[int | None, int]:
        """A slider that stands where tuning put it leaves the mark to each fold, to be held out too."""
        if self._study is None:
            return None, 0
        notch = None if mark is None or self._notch(mark) == self._tuned else self._notch(mark)
        return notch, min(max(round(percent), 0), MOST_ERROR)

    def _tuner_for(self, notch: int | None, percent: int) -> Tuner:
        assert self._study
        mark = None if notch is None else round(notch * self._step, 10)
        return Tuner(self._study, Aim(self._good, mark, percent / 100 or None))

    def _html_for(self, notch: int | None, percent: int) -> str:
        return (_with_tuning(self._facts, self._tuner(notch, percent)) if self._study else self._facts).html()


def _with_tuning(plain: Report, tuner: Tuner) -> Report:
    tuning = tuning_report(tuner)
    return replace(
        plain,
        sentences=[*tuning.sentences, *plain.sentences],
        tables=[*tuning.tables, *plain.tables],
        notes=list(dict.fromkeys([*tuning.notes, *plain.notes])),
        figures=lambda: [*tuning.figures(), *plain.figures()],
        data=plain.data | {"tuning": tuning.data},
    )
