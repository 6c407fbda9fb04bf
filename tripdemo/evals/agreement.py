"""How well each judge, and the panel, agrees with the labels that people gave."""

from collections.abc import Sequence
from dataclasses import dataclass

from tripdemo.evals.comparison import interval
from tripdemo.evals.experiment import Experiment, Panel, Subject
from tripdemo.evals.stats import Estimate, correlation, mean, spearman
from tripdemo.trace import Record

_WORST = 5


@dataclass(frozen=True)
class Judged:
    case: Subject
    label: float
    votes: dict[str, float]
    run_id: str | None

    @property
    def group(self) -> str:
        return self.case.group or self.case.key


class Miss(Record):
    where: str
    title: str
    label: float
    votes: dict[str, float]
    run_id: str | None


class Agreement(Record):
    """Each mapping is by judge's name, with the vote's own name for the panel."""

    cases: int
    failed: int
    spearman: dict[str, float | None]
    intervals: dict[str, Estimate | None]
    bias: dict[str, float | None]  # the mean of score minus label, on the judges' scale
    agreement: dict[str, dict[str, float | None]]  # the rank correlation of each two judges
    length: dict[str, float]  # that of each text's length with the labels
    best_judge: str | None
    gain: Estimate | None  # the panel's correlation minus the best judge's
    worst: list[Miss]
    sentences: list[str]


def judged_in(experiment: Experiment) -> list[Judged]:
    trials = experiment.trials(next(iter(experiment.design.setups)))
    return [Judged(c, c.label, t.votes, t.run_id) for c, t in trials if not t.error and c.label is not None]


def agreement_of(experiment: Experiment, panel: Panel) -> Agreement:
    # In an order of their own, so that the same cases give the same intervals however a file lists them.
    rows = sorted(judged_in(experiment), key=lambda row: row.case.key)
    tried = sum(1 for _ in experiment.trials(next(iter(experiment.design.setups))))
    names = [*panel.judges, panel.name]

    def having(*wanted: str) -> list[Judged]:
        return [row for row in rows if all(name in row.votes for name in wanted)]

    def against_labels(name: str, less: str | None = None) -> Estimate | None:
        some = having(name, less or name)
        labels = [r.label for r in some]
        scores = [r.votes[name] for r in some]
        groups = [r.group for r in some]
        return correlation(labels, scores, groups, [r.votes[less] for r in some] if less else None)

    def between(first: str, second: str) -> float | None:
        some = having(first, second)
        return spearman([row.votes[first] for row in some], [row.votes[second] for row in some])

    found = {name: against_labels(name) for name in names}
    best = max(((e.value, name) for name in panel.judges if (e := found[name])), default=(0, None))[1]
    gain = against_labels(panel.name, best) if best and len(panel.judges) > 1 else None
    texts = dict.fromkeys(name for row in rows for name in row.case.lengths)
    lengths = {n: spearman([r.label for r in rows], [r.case.lengths.get(n, 0) for r in rows]) for n in texts}
    biases = {n: mean(row.votes[n] - on_scale(row.label, panel) for row in having(n)) for n in names}
    result = Agreement(
        cases=tried,
        failed=tried - len(rows),
        spearman={name: estimate.value if estimate else None for name, estimate in found.items()},
        intervals=found,
        bias={name: estimate.value if estimate else None for name, estimate in biases.items()},
        agreement={a: {b: between(a, b) for b in panel.judges if b != a} for a in panel.judges},
        length={name: value for name, value in lengths.items() if value is not None},
        best_judge=best,
        gain=gain,
        worst=_worst(having(panel.name), panel),
        sentences=[],
    )
    return result.model_copy(update={"sentences": _sentences(result, panel, [row.label for row in rows])})


def on_scale(label: float, panel: Panel) -> float:
    (low, high), (least, most) = panel.scale, panel.label_scale or panel.scale
    return low + (label - least) * (high - low) / (most - least)


def _scales_differ(labels: Sequence[float], panel: Panel) -> bool:
    low, high = panel.scale
    return panel.label_scale is None and not (low <= min(labels) and (low + high) / 2 < max(labels) <= high)


def _worst(rows: Sequence[Judged], panel: Panel) -> list[Miss]:
    labels = [row.label for row in rows]
    if len(set(labels)) > 1 and _scales_differ(labels, panel):
        panel = panel.model_copy(update={"label_scale": (min(labels), max(labels))})

    def gap(row: Judged) -> float:
        return abs(row.votes[panel.name] - on_scale(row.label, panel))

    return [
        Miss(where=row.case.where, title=row.case.title, label=row.label, votes=row.votes, run_id=row.run_id)
        for row in sorted(filter(gap, rows), key=gap, reverse=True)[:_WORST]
    ]


def _sentences(result: Agreement, panel: Panel, labels: Sequence[float]) -> list[str]:
    own, said = result.intervals[panel.name], []
    if own is None:
        return ["There is no correlation: too few cases were judged, or all labels or scores are alike."]
    said.append(
        f"As written, the panel's rank correlation with the labels is {own.value:.2f} ({interval(own)})."
    )
    if gain := result.gain:
        judge = f"its best single judge, {result.best_judge} ({result.spearman[result.best_judge or '']:.2f})"
        numbers = f"{gain.value:+.2f}, {interval(gain, '+')}"
        verb = "better" if gain.value > 0 else "worse"
        noise = f"The difference from {judge}, is within the noise ({numbers})."
        said.append(noise if gain.is_noise else f"It agrees {verb} than {judge} ({numbers}).")
    if result.length:
        name = max(result.length, key=lambda text: abs(result.length[text]))
        said.append(f"With no judge at all, the length of {name} reaches {result.length[name]:.2f}.")
    low, high = panel.scale
    if _scales_differ(labels, panel):
        said.append(
            f"The labels run from {min(labels):g} to {max(labels):g} and the judges' scale from {low:g} to "
            f"{high:g}. If these are different scales, give --label-scale, or the bias means little."
        )
    return said
