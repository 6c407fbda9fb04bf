"""Whether tuning pays, whether its promise holds, and how it scales.

python -m benchmarks.tuning tables FOLDER    summaries.csv, stories.csv and pairs.csv, over 20 splits
python -m benchmarks.tuning promise          1,000 draws from each of several simulated panels
python -m benchmarks.tuning size             the command on 10,000 and on 100,000 rows of 10 judges
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit
from scipy.stats import spearmanr

from tripdemo.evals.tuning.study import Aim, Study, Tuner
from tripdemo.evals.tuning.table import in_table
from tripdemo.evals.tuning.votes import Votes

SPLITS, DRAWS = 20, 1000
TABLES = {"summaries": ("group", 100), "stories": ("group", 100), "pairs": (None, 250)}  # the rows to fit on
# Assumed: the table says only that each costs more than the one before it.
COSTS = {"mistral-7b-instruct": 0.15, "gpt-3.5-turbo": 0.5, "gpt-4-turbo": 10}


def part(votes, rows):
    groups = [votes.groups[row] for row in rows]
    return replace(votes, scores=votes.scores[rows], labels=votes.labels[rows], groups=groups)


def splits(votes, size):
    """Whole groups are fitted on, until there are `size` rows."""
    for seed in range(SPLITS):
        place = np.random.default_rng(seed).permutation(votes.member.max() + 1)[votes.member]
        early = place <= np.sort(place)[size - 1]
        yield part(votes, np.flatnonzero(early)), part(votes, np.flatnonzero(~early))


def climb(tuned, votes):
    """For each row, by the saved file alone: whether it passes, whether that is sure, and the last judge."""
    for row in votes.scores:
        scores = {}
        for rung in tuned.ladder:
            scores[rung.judge] = row[votes.judges.index(rung.judge)]
            _, passed, sure = tuned.at(rung, scores)
            if sure:
                break
        yield passed, sure, "gpt-4-turbo" in scores


def panel_on(folder, name):
    """Means over the splits: three correlations, and two kinds of error for the panel and the plain mean."""
    group, size = TABLES[name]
    votes, figures = in_table(Path(folder, f"{name}.csv"), "label", group), []
    for fitted, rest in splits(votes, size):
        study = Study(fitted)
        tuned = Tuner(study, Aim()).tuned
        scores = np.array([tuned(dict(zip(votes.judges, row, strict=True))) for row in rest.scores])
        alone = [spearmanr(column, rest.labels).statistic for column in rest.scores.T]
        misses = abs(np.array([scores, rest.scores.mean(axis=1)]) - rest.labels)
        ranks = spearmanr(scores, rest.labels).statistic, alone[study.fitter.best], max(alone)
        figures.append([*ranks, *misses.mean(axis=1), *np.sqrt((misses**2).mean(axis=1))])
    return np.mean(figures, axis=0)


def cascade_on(folder, max_error):
    votes, figures = in_table(Path(folder, "pairs.csv"), "label").on_terms(COSTS, {}, None), []
    for fitted, rest in splits(votes, 250):
        passed, sure, sent = np.array([*climb(Tuner(Study(fitted), Aim(max_error=max_error)).tuned, rest)]).T
        right, strongest = passed == rest.labels, (rest.scores[:, -1] > 0.5) == rest.labels
        figures.append([np.mean(right & sure), sure.mean(), sent.mean(), strongest.mean(), sure.any()])
    right, decided, *others = np.mean(figures, axis=0)
    return right / decided, decided, *others


def tables(folder):
    for name in TABLES:
        print(
            "{}: correlation {:.3f}, best judge {:.3f} ({:.3f} with hindsight); error {:.3f}, plain mean "
            "{:.3f}; root mean square {:.3f} and {:.3f}".format(name, *panel_on(folder, name))
        )
    for max_error in (None, 0.1, 0.15):
        print(
            "pairs, error {}: {:.1%} right of the {:.0%} decided, {:.1%} sent to GPT-4 Turbo, which alone "
            "has {:.1%}; a cascade in {:.0%} of the splits".format(max_error, *cascade_on(folder, max_error))
        )


def simulated(dice, rows, *, judges=3, flipped=0.0, copies=1, graded=False):
    """Judges of rising skill. A share of the labels is `flipped`, and each case stands `copies` times."""
    truth = dice.normal(size=rows // copies)
    seen = truth[:, None] + dice.normal(size=(len(truth), judges)) * np.linspace(1.2, 0.5, judges)
    truth = np.where(dice.random(len(truth)) < flipped, -truth, truth)
    labels = np.clip(np.floor(truth + 4), 1, 5) if graded else (truth > 0).astype(float)
    names = tuple(f"judge{at}" for at in range(judges))
    return Votes(
        "simulated",
        names,
        (3 + seen if graded else expit(3 * seen)).repeat(copies, axis=0),
        labels.repeat(copies),
        np.arange(len(truth)).repeat(copies).astype(str),
        costs={name: 4.0**at for at, name in enumerate(names)},
    )


def promise():
    worlds = (
        ("300 rows", 300, {}),
        ("1,000 rows, 4% of labels flipped", 1000, {"flipped": 0.04}),
        ("500 rows, 11% flipped, so that no bar is good enough", 500, {"flipped": 0.11}),
        ("1,000 ratings in 200 groups of equal rows", 1000, {"copies": 5, "graded": True}),
    )
    for name, rows, kind in worlds:
        held, decided = promised(rows, kind, DRAWS)
        made = np.mean(np.array(decided) > 0)
        print(f"{name}: held in {held:.1%}, promised in {made:.0%}, decided {np.mean(decided):.0%}")


def promised(rows, kind, draws):
    """The share of the draws whose error on fresh cases is at most 10%, and the share that each decides."""
    dice, held, decided = np.random.default_rng(1), 0, []
    fresh, good = simulated(dice, 20_000, **kind | {"copies": 1}), 4 if kind.get("graded") else 1
    for _ in range(draws):
        passed, sure = on_fresh(Tuner(Study(simulated(dice, rows, **kind)), Aim(good, max_error=0.1)), fresh)
        held += not sure.any() or np.mean(passed[sure] != (fresh.labels[sure] >= good)) <= 0.1
        decided.append(sure.mean())
    return held / draws, decided


def on_fresh(tuner, fresh):
    """The saved file's verdicts, worked out for all rows at once."""
    tuned, rows = tuner.tuned, len(fresh.labels)
    standard = {}
    for name, column in zip(fresh.judges, fresh.scores.T, strict=True):
        judge, clipped = tuned.judges[name], column.clip(0.001, 0.999)
        standard[name] = (
            (np.log(clipped / (1 - clipped)) if judge.odds else column) - judge.centre
        ) / judge.spread
    passed, sure = np.zeros(rows, bool), np.zeros(rows, bool)
    for rung in tuned.ladder:
        index = sum(weight * standard[name] for name, weight in rung.blend.weights.items())
        offset = (
            rung.blend.intercept + rung.blend.slope * index - tuner.study.footing.blended_from(rung.pass_mark)
        )
        stops = ~sure & (abs(offset) >= (np.inf if rung.margin is None else rung.margin))
        passed, sure = np.where(stops, offset >= 0, passed), sure | stops
    return passed, sure


def size():
    times = []
    with tempfile.TemporaryDirectory() as folder:
        for rows in (10_000, 100_000):
            votes, path = (
                simulated(np.random.default_rng(1), rows, judges=10, graded=True),
                Path(folder, "v.csv"),
            )
            table = np.column_stack([np.arange(rows) // 4, votes.labels, votes.scores])
            header = ",".join(["group", "label", *votes.judges])
            np.savetxt(path, table, "%.5g", ",", header=header, comments="")
            flags = ["--label", "label", "--group", "group", "--good", "4", "--max-error", "0.1"]
            flags += [f"--cost={name}={at + 1}" for at, name in enumerate(votes.judges)]
            began = time.perf_counter()
            command = [sys.executable, "-m", "tripdemo", "tune", path, *flags]
            _, status, used = os.wait4(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0
            )
            assert status == 0
            times.append(time.perf_counter() - began)
            print(f"{rows:,} rows: {times[-1]:.1f} s, {used.ru_maxrss / 1024:.0f} MB")
    print(f"ratio {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    {"tables": tables, "promise": promise, "size": size}[sys.argv[1]](*sys.argv[2:])
