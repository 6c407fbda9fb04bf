"""The results as Plotly figures. A point's `customdata` is the id of the run that it opens."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle
from textwrap import wrap
from typing import Any, NamedTuple, TypeVar

from tripdemo.evals.agreement import Agreement, Judged
from tripdemo.evals.comparison import Comparison, cost_measure, figure
from tripdemo.evals.experiment import Experiment, Panel

T = TypeVar("T")

_MOST_POINTS = 1000  # in one series
_COLOURS = [
    f"var(--td-{name})" for name in ("muted", "blue", "violet", "warn", "accent", "bad", "good", "text")
]
_SYMBOLS = ("square", "circle", "diamond", "triangle-up", "star", "triangle-down", "pentagon")
_LEGEND = {"orientation": "h", "yanchor": "bottom", "y": 1.02}
# For `every_way`: three clouds of small points, and then the ways that were chosen.
_MARKERS = (
    ("muted", "circle", 9),
    ("blue", "circle-open", 8),
    ("violet", "triangle-up-open", 8),
    ("warn", "square", 12),
    ("blue", "diamond", 15),
    ("violet", "triangle-up", 16),
    ("good", "star", 17),
)
_COSTS = {"cost_usd": "US dollars a run", "tokens": "Tokens a run", "seconds": "Seconds a run"}


@dataclass(frozen=True)
class Figure:
    caption: str
    data: list[dict[str, Any]]
    layout: dict[str, Any]
    wide: bool = False


class Point(NamedTuple):
    text: str
    cost: float
    quality: float


def _text(text: str) -> str:
    """Plotly reads some HTML in its labels."""
    return "<br>".join(escape(line, quote=False) for line in wrap(text, 44))


def _sample(items: Sequence[T]) -> Sequence[T]:
    return items[:: -(-len(items) // _MOST_POINTS) or 1]


def _layout(x: str, y: str, **more: Any) -> dict[str, Any]:
    axes = {
        f"{a}axis": {"title": {"text": t}, "automargin": True, "zeroline": False}
        for a, t in (("x", x), ("y", y))
    }
    return axes | {"margin": {"l": 50, "r": 12, "t": 10, "b": 44}, "hovermode": "closest", **more}


def quality_against_cost(experiment: Experiment, comparison: Comparison) -> list[Figure]:
    summaries = [summary for summary in (*comparison.setups, *comparison.sweep) if summary.seconds]
    cost = cost_measure(summaries)
    scored = experiment.design.scorer is not None
    means, runs = [], []
    for summary, colour, symbol in zip(summaries, cycle(_COLOURS), cycle(_SYMBOLS)):
        made = [(case, trial) for case, trial in experiment.trials(summary.setup) if not trial.error]
        points = [(c, t, t.quality if t.quality is not None else float(bool(t.passed))) for c, t in made]
        x, y = getattr(summary, cost), sum(value for *_, value in points) / len(points)
        typical = min(points, key=lambda point: abs(point[2] - y))[1]
        series = {"type": "scatter", "mode": "markers", "name": _text(summary.label), "hoverinfo": "text"}
        errors = {"error_x": x.error, "error_y": summary.quality.error if summary.quality else None}
        means.append(
            series
            | {
                axis: {"array": [error], "color": colour, "thickness": 1}
                for axis, error in errors.items()
                if error
            }
            | {
                "x": [x.value],
                "y": [y],
                "marker": {"color": colour, "symbol": symbol, "size": 13},
                "customdata": [typical.run_id],
                "hovertext": [f"{_text(summary.label)}: {figure(y)}<br>Click for a typical run"],
            }
        )
        some = _sample(points)
        runs.append(
            series
            | {
                "x": [getattr(trial, cost) for _, trial, _ in some],
                "y": [value for *_, value in some],
                "marker": {"color": colour, "symbol": symbol, "size": 8, "opacity": 0.6},
                "customdata": [trial.run_id for _, trial, _ in some],
                "hovertext": [f"{_text(summary.label)}: {figure(v)}<br>{_text(c.title)}" for c, _, v in some],
            }
        )
    at_least = cost != "seconds" and any(summary.at_least for summary in summaries)
    layout = _layout(
        _COSTS[cost] + (", at least" if at_least else ""),
        "Quality" if scored else "Passed its review",
        height=380,
        legend=_LEGEND,
        showlegend=True,
    )
    figures = [
        Figure("Each set-up, with 95% intervals", means, layout, True),
        Figure("Each run", runs, layout, True),
    ]
    return figures if summaries else []


def judges_against_labels(rows: Sequence[Judged], panel: Panel, agreement: Agreement) -> list[Figure]:
    figures = []
    for name in (panel.name, *panel.judges):
        some = _sample([row for row in rows if name in row.votes])
        whole, rank = name == panel.name, agreement.spearman[name]
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": [row.label for row in some],
            "y": [row.votes[name] for row in some],
            "marker": {
                "color": "var(--td-accent)" if whole else "var(--td-blue)",
                "size": 8,
                "opacity": 0.55,
            },
            "customdata": [row.run_id for row in some],
            "hoverinfo": "text",
            "hovertext": [
                f"Label {r.label:g}, score {r.votes[name]:.3g}<br>{_text(r.case.title)}" for r in some
            ],
        }
        caption = (f"{name} (all judges)" if whole else name) + ("" if rank is None else f": {rank:.2f}")
        figures.append(Figure(caption, [points], _layout("Label", "Score", height=280)))
    return figures if rows else []


def every_way(series: Mapping[str, Sequence[Point]], cost: str, quality: str) -> Figure:
    data = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [point.cost for point in points],
            "y": [point.quality for point in points],
            "marker": {"color": f"var(--td-{colour})", "symbol": symbol, "size": size},
            "hoverinfo": "text",
            "hovertext": [
                f"{_text(p.text)}<br>{figure(p.quality)}, at a cost of {figure(p.cost)}" for p in points
            ],
        }
        for (name, points), (colour, symbol, size) in zip(series.items(), _MARKERS, strict=True)
        if points
    ]
    layout = _layout(cost, quality, height=420, legend=_LEGEND, showlegend=True)
    return Figure("Quality against cost, on rows that were not fitted on", data, layout, True)
