"""What each set-up made of the cases, and how the set-ups differ on the same ones."""

from collections.abc import Collection, Iterable
from typing import Any

from tripdemo.evals.experiment import Experiment
from tripdemo.evals.setups import SWEPT, as_written
from tripdemo.evals.stats import Estimate, mean
from tripdemo.evals.trials import Trial
from tripdemo.trace import Record
from tripdemo.words import counted

_SUMS = ("cost_usd", "tokens")
_MEASURES = ("quality", *_SUMS, "seconds")


class Means(Record):
    """For one run, over the cases that did not fail."""

    quality: Estimate | None
    cost_usd: Estimate | None
    tokens: Estimate | None
    seconds: Estimate | None
    at_least: bool = False  # some calls are missing from the tokens or the cost


class Summary(Means):
    setup: str
    label: str
    cases: int
    failed: int
    passed: int | None
    rounds: float | None
    measures: dict[str, Estimate]  # whatever else the scoring function returned as numbers


class Difference(Means):
    """`setup` minus `against`, case by case."""

    setup: str
    against: str
    within_noise: bool
    sentence: str


class Comparison(Record):
    setups: list[Summary]
    sweep: list[Summary]  # those that escalate at other thresholds
    differences: list[Difference]


def compare(experiment: Experiment) -> Comparison:
    labels = experiment.design.setups
    summaries = {name: _summary(experiment, name) for name in labels}
    swept = [name for name in labels if name.startswith(SWEPT)]
    first, *others = [name for name in labels if name not in swept] or swept
    pairs = [(name, first) for name in others]
    alone = [
        (s.quality.value, name) for name, s in summaries.items() if name.startswith("only-") and s.quality
    ]
    pairs += [("panel", max(alone)[1])] if alone else []
    pairs += [("enhanced", "base"), *((as_written(labels) or "", tier) for tier in ("base", "enhanced"))]
    wanted = dict.fromkeys(pair for pair in pairs if set(pair) <= set(labels))
    return Comparison(
        setups=[summary for name, summary in summaries.items() if name not in swept],
        sweep=[summaries[name] for name in swept],
        differences=[difference(experiment, summaries[name], summaries[other]) for name, other in wanted],
    )


def cost_measure(summaries: Collection[Summary]) -> str:
    """Money if the runs cost any, or else tokens, or else time."""
    known = (key for key in _SUMS if all(getattr(summary, key) for summary in summaries))
    return next((key for key in known if any(getattr(s, key).value for s in summaries)), "seconds")


def _finished(experiment: Experiment, setup: str) -> dict[str, Trial]:
    return {case.key: trial for case, trial in experiment.trials(setup) if trial.error is None}


def _summary(experiment: Experiment, setup: str) -> Summary:
    cases, made = sum(1 for _ in experiment.trials(setup)), _finished(experiment, setup).values()
    further: dict[str, list[Any]] = {}
    for trial in made:
        for name, value in trial.measures.items():
            further.setdefault(name, []).append(value if isinstance(value, int | float) else None)
    rounds = mean(trial.rounds for trial in made)
    return Summary(
        setup=setup,
        label=experiment.design.setups[setup],
        cases=cases,
        failed=cases - len(made),
        passed=sum(bool(t.passed) for t in made) if any(t.passed is not None for t in made) else None,
        rounds=rounds.value if rounds else None,
        measures={name: found for name, values in further.items() if (found := mean(values))},
        at_least=any(trial.at_least for trial in made) or any(_is_partly_known(key, made) for key in _SUMS),
        **{name: mean(_column(name, made)) for name in _MEASURES},
    )


def _is_partly_known(measure: str, trials: Iterable[Trial]) -> bool:
    values = [getattr(trial, measure) for trial in trials]
    return None in values and any(values)


def _column(measure: str, trials: Collection[Trial]) -> list[float | None]:
    """Where only some trials' spending is unknown, the others give a figure that it is at least."""
    values = [getattr(trial, measure) for trial in trials]
    return (
        [value or 0 for value in values] if measure in _SUMS and _is_partly_known(measure, trials) else values
    )


def difference(experiment: Experiment, ours: Summary, theirs: Summary) -> Difference:
    first, second = _finished(experiment, ours.setup), _finished(experiment, theirs.setup)

    shared = [case for case in first if case in second]

    def paired(measure: str) -> Estimate | None:
        columns = (_column(measure, [side[case] for case in shared]) for side in (first, second))
        return mean(None if a is None or b is None else a - b for a, b in zip(*columns, strict=True))

    found = {name: paired(name) for name in _MEASURES}
    gain = found["quality"]
    return Difference(
        setup=ours.setup,
        against=theirs.setup,
        at_least=ours.at_least or theirs.at_least,
        within_noise=gain is None or gain.is_noise,
        sentence=_sentence(ours, theirs, gain),
        **found,
    )


def figure(value: float, sign: str = "") -> str:
    value = round(value, 12)
    return format(
        value, sign + (",.2f" if value == 0 or abs(value) >= 1 else ".3f" if abs(value) >= 0.001 else ".2g")
    )


def interval(estimate: Estimate, sign: str = "") -> str:
    if estimate.low is None or estimate.high is None:
        return "too few cases for an interval"
    return f"95% interval {figure(estimate.low, sign)} to {figure(estimate.high, sign)}"


def _sentence(ours: Summary, theirs: Summary, gain: Estimate | None) -> str:
    first, second = f"“{ours.label}”", f"“{theirs.label}”"
    if gain is None:
        return f"{first} and {second} have no scored case in common."
    cases = counted(gain.count, "case")
    if gain.value == 0 and not gain.error:
        text = f"{first} and {second} score the same on {cases}, so any difference is within the noise."
    elif gain.is_noise:
        numbers = f"{figure(gain.value, '+')} on {cases}, {interval(gain, '+')}"
        text = f"The difference between {first} and {second} is within the noise ({numbers})."
    else:
        verb = "better" if gain.value > 0 else "worse"
        text = (
            f"{first} is {verb} than {second} by {figure(abs(gain.value))} ({cases}, {interval(gain, '+')})."
        )
    if ours.failed != theirs.failed:
        text += f" That leaves out their failures: {ours.failed} against {theirs.failed}."
    return text
