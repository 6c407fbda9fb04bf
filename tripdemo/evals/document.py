"""Results in words, tables and plots, the same for the terminal, the page and the offline report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any

from markupsafe import Markup

from tripdemo.evals import plots
from tripdemo.trace.plain import to_json
from tripdemo.views import assets
from tripdemo.views.templating import renderer

render = renderer("tripdemo.evals")


@dataclass(frozen=True)
class Table:
    caption: str
    rows: list[list[str]]  # the headings first
    runs: list[str | None] = field(default_factory=list)  # that each row opens


@dataclass(frozen=True)
class Report:
    title: str
    about: str
    sentences: list[str]
    tables: list[Table]
    notes: list[str]
    figures: Callable[[], list[plots.Figure]]
    data: dict[str, Any]  # for --json

    def html(self) -> str:
        """All but the title."""
        figures = [(each, to_json({"data": each.data, "layout": each.layout})) for each in self.figures()]
        opens = any(any(series.get("customdata", ())) for each, _ in figures for series in each.data)
        return render("results", report=self, figures=figures, opens_runs=opens)

    def page(self) -> str:
        """One file that opens with no network."""
        style, script = Markup(assets.style() + asset("results.css")), Markup(asset("results.js"))
        plotly, body = (
            Markup(assets.plotly_script()),
            Markup(render("head", report=self, dials=None) + self.html()),
        )
        return render("page", title=self.title, style=style, script=script, plotly=plotly, body=body)


def asset(name: str) -> str:
    return (files("tripdemo.evals") / "static" / name).read_text(encoding="utf-8")
