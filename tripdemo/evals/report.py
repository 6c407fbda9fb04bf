"""What there is to say of an experiment: of its set-ups, or of its judges."""

from collections.abc import Callable
from typing import Any

from tripdemo.evals import plots
from tripdemo.evals.agreement import Agreement, agreement_of, judged_in
from tripdemo.evals.comparison import Comparison, Summary, compare, figure
from tripdemo.evals.document import Report, Table
from tripdemo.evals.escalation import escalating
from tripdemo.evals.experiment import Experiment, Panel, Subject
from tripdemo.evals.stats import Estimate
from tripdemo.evals.trials import Trial
from tripdemo.words import counted, dollars, elapsed

_FAILURES_SHOWN = 20


def report_of(experiment: Experiment) -> Report:
    """What was measured, with no tuning."""
    design = experiment.design
    trials = [(case, trial) for setup in design.setups for case, trial in experiment.trials(setup)]
    failures = [(case, trial) for case, trial in trials if trial.error]
    about = f"{counted(len(design.cases), 'case')} from {design.source}"
    about += f", scored by {design.scorer}." if design.scorer else "."
    about += design.about and f" {design.about}"
    if len(trials) < experiment.size:
        about += f" Unfinished: {len(trials):,} of {counted(experiment.size, 'run')} were made."
    data = {
        "workflow": design.workflow,
        "cases": len(design.cases),
        "complete": len(trials) == experiment.size,
        "failures": [
            {"where": c.where, "setup": t.setup, "error": t.error, "runId": t.run_id} for c, t in failures
        ],
    }
    last, notes = [_failures(failures, design.setups)] if failures else [], list(design.notes)
    if failures:
        about += f" {counted(len(failures), 'run')} failed."
    if (panel := design.panel) and not panel.strategy:
        return Report(f"The judges of {design.source}", about, [], [], notes, list, data)
    if panel:
        agreement = agreement_of(experiment, panel)
        notes.append(
            "Correlations are Spearman's, with bootstrap intervals. Bias is score minus label, on "
            "the judges' scale. The best judge is picked on these same cases, which favours it."
        )
        return Report(
            f"The judges of {design.workflow}",
            about,
            agreement.sentences,
            [*_judges_tables(agreement, panel), *last],
            notes,
            lambda: plots.judges_against_labels(judged_in(experiment), panel, agreement),
            agreement.model_dump() | data,
        )
    comparison = compare(experiment)
    escalation = escalating(experiment, comparison)
    differences = [difference.sentence for difference in comparison.differences] if design.scorer else []
    notes.append("Figures are means for one run that did not fail. ± is half of a 95% t interval.")
    return Report(
        f"The set-ups of {design.workflow}",
        about,
        [*(escalation.sentences if escalation else ()), *differences],
        [*_setup_tables(comparison), *last],
        notes,
        lambda: plots.quality_against_cost(experiment, comparison),
        data | comparison.model_dump() | {"escalation": escalation and escalation.model_dump()},
    )


def _failures(failures: list[tuple[Subject, Trial]], labels: dict[str, str]) -> Table:
    alike: dict[tuple[str, str], list[Trial]] = {}
    for case, trial in failures:
        alike.setdefault((f"{case.where}: {case.title}", trial.error or ""), []).append(trial)
    shown = list(alike.items())[:_FAILURES_SHOWN]
    rows = [
        [case, "all" if len(trials) == len(labels) else ", ".join(labels[t.setup] for t in trials), error]
        for (case, error), trials in shown
    ]
    caption = "Failures" if len(shown) == len(alike) else f"The first {len(shown)} of {len(alike):,} failures"
    return Table(caption, [["Case", "Set-ups", "Error"], *rows], [trials[0].run_id for _, trials in shown])


def _spread(estimate: Estimate | None, form: Callable[[float], str], signed: bool = False) -> str:
    if estimate is None:
        return "unknown"
    sign = "-" if estimate.value < 0 else "+" if signed and estimate.value else ""
    return (
        sign
        + form(abs(estimate.value))
        + (f" ±{form(error)}" if (error := round(estimate.error or 0, 12)) else "")
    )


def _setup_tables(comparison: Comparison) -> list[Table]:
    setups = {summary.setup: summary for summary in (*comparison.setups, *comparison.sweep)}
    forms: dict[str, tuple[str, Callable[[float], str]]] = {
        "quality": ("Quality", figure),
        "cost_usd": ("Cost", dollars),
        "tokens": ("Tokens", lambda tokens: f"{tokens:,.0f}"),
        "seconds": ("Time", lambda seconds: elapsed(seconds * 1000)),
    }
    if not any(summary.quality for summary in setups.values()):
        del forms["quality"]
    if all(summary.tokens and not summary.tokens.value for summary in setups.values()):
        del forms["cost_usd"], forms["tokens"]

    def cells(means: Any, signed: bool = False) -> list[str]:
        # The difference of two sums that each lack a part may be out either way.
        hedge = ("about " if signed else "at least ") if means.at_least else ""
        return [
            (hedge if key in ("cost_usd", "tokens") and getattr(means, key) else "")
            + _spread(getattr(means, key), form, signed)
            for key, (_, form) in forms.items()
        ]

    def counts(s: Summary) -> list[str]:
        return ["-" if s.passed is None else f"{s.passed}/{s.cases}", f"{s.failed}/{s.cases}"]

    headings = [heading for heading, _ in forms.values()]
    further = list(
        dict.fromkeys(name for s in setups.values() for name, found in s.measures.items() if found.value)
    )
    each = [[s.label, *cells(s), *counts(s)] for s in setups.values()]
    paired = [
        [f"{setups[d.setup].label} - {setups[d.against].label}", *cells(d, True)]
        for d in comparison.differences
    ]
    more = [
        [name, *(figure(s.measures[name].value) if name in s.measures else "-" for s in setups.values())]
        for name in further
    ]
    tables = [
        Table("Each set-up", [["Set-up", *headings, "Passed", "Failed"], *each]),
        Table("Differences, paired by case", [["Set-ups", *headings], *paired]),
        Table("Further measures", [["Measure", *(s.label for s in setups.values())], *more]),
    ]
    return [table for table in tables if table.rows[1:]]


def _two(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign}.2f}"


def _judges_tables(agreement: Agreement, panel: Panel) -> list[Table]:
    def judge(name: str) -> list[str]:
        found, others = agreement.intervals[name], agreement.agreement.get(name, {})
        span = f"{_two(found.low)} to {_two(found.high)}" if found and found.low is not None else "-"
        label = f"{name} (all)" if name == panel.name else name
        own = [_two(agreement.spearman[name]), span, _two(agreement.bias[name], "+")]
        return [label, *own, *(_two(others.get(other)) for other in panel.judges)]

    headings = ["Judge", "Labels", "Interval", "Bias", *panel.judges]
    tables = [
        Table(
            "Rank correlation with the labels, and with each other",
            [headings, *map(judge, agreement.spearman)],
        )
    ]
    if worst := agreement.worst:
        rows = [[f"{m.where}: {m.title}", f"{m.label:g}", f"{m.votes[panel.name]:.3g}"] for m in worst]
        tables.append(
            Table(
                "Where the panel was most wrong",
                [["Case", "Label", "Panel"], *rows],
                [m.run_id for m in worst],
            )
        )
    return tables
