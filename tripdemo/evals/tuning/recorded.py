"""Votes that tripdemo keeps itself: those of an experiment, and those beside a visitor's labels."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tripdemo.evals.experiment import Design, Experiment, Panel, Subject
from tripdemo.evals.ratings import votes_of
from tripdemo.evals.trials import Trial
from tripdemo.evals.tuning.votes import Votes
from tripdemo.runs.labels import ANSWERS
from tripdemo.trace.exact import digest


def in_ratings(subject: str, cases: Sequence[dict[str, Any]]) -> Votes:
    """The rounds of one run are a group."""
    cases = [case for case in cases if votes_of(case) and isinstance(case["label"], int | float)]
    judges = tuple(dict.fromkeys(judge for case in cases for judge in votes_of(case)))
    scores = np.array([[votes_of(case).get(judge) for judge in judges] for case in cases], float)
    hard = "A person is asked only the hard cases, so no figure or promise from these holds for the others."
    return Votes(
        source=subject,
        judges=judges,
        scores=scores.reshape(len(cases), len(judges)),
        labels=np.array([case["label"] for case in cases], float),
        groups=[str(case["run"]) for case in cases],
        notes=(hard,) if subject.endswith(ANSWERS) else (),
    )


def as_experiment(votes: Votes, folder: Path, good: float | None) -> Experiment:
    """A table's votes, to be kept beside the experiments that ran."""
    cast = (zip(votes.judges, row, strict=True) for row in votes.scores.tolist())
    rows = [{judge: score for judge, score in row if not math.isnan(score)} for row in cast]
    labelled = zip(votes.labels, votes.groups, strict=True)
    cases = [Subject(key=str(at), title="", label=x, group=group) for at, (x, group) in enumerate(labelled)]
    panel = Panel(name="", judges=votes.judges, scale=(0, 1), strategy="", costs=votes.costs, good=good)
    mark = digest([rows, votes.labels.tolist(), list(votes.groups), panel.model_dump()])
    design = Design(
        tripdemo_experiment=1,
        workflow="Recorded votes",
        source=votes.source,
        fingerprint=mark,
        setups={"judges": "Judges"},
        cases=tuple(cases),
        panel=panel,
        notes=votes.notes,
    )
    trials = {
        (c.key, "judges"): Trial(case=c.key, setup="judges", votes=r)
        for c, r in zip(cases, rows, strict=True)
    }
    return Experiment(folder / f"votes-{mark[:8]}.jsonl", design, trials)


def in_experiment(experiment: Experiment, panel: Panel) -> Votes:
    """A run that failed counts as not passed, unless its model's server was down."""
    trials = experiment.trials(next(iter(experiment.design.setups)))
    made = sorted(((c, t) for c, t in trials if not t.outage), key=lambda pair: pair[0].key)
    names = [*panel.judges, panel.name]
    scores = np.array([[t.votes.get(name, math.nan) for name in names] for _, t in made], float)
    scores = scores.reshape(len(made), len(names))
    costs, unit = (panel.costs, "") if panel.costs else _measured([t.spent for _, t in made], panel.judges)
    return Votes(
        source=experiment.design.source,
        judges=panel.judges,
        scores=scores[:, :-1],
        labels=np.array([case.label for case, _ in made], float),
        groups=[case.group or case.key for case, _ in made],
        costs=costs,
        unit=unit,
        veto=panel.veto,
        quorum=panel.quorum,
        identities=panel.identities,
        as_written=scores[:, -1] if panel.strategy else None,
        notes=experiment.design.notes,
    )


def _measured(
    spent: Sequence[Mapping[str, tuple[float | None, float]]], judges: Sequence[str]
) -> tuple[dict[str, float], str]:
    """In money if every call has a price and some cost any, or else in time."""
    own = {name: [each[name] for each in spent if name in each] for name in judges}
    if not all(own.values()):
        return {}, ""
    means = {name: np.array(pairs, float).mean(axis=0) for name, pairs in own.items()}
    in_money = np.sum([usd for usd, _ in means.values()]) > 0
    costs = {name: float(usd if in_money else seconds) for name, (usd, seconds) in means.items()}
    return costs, "US dollars" if in_money else "seconds"
