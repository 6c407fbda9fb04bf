"""A run as one HTML file that opens with no network."""

from collections.abc import Iterator

from markupsafe import Markup

from tripdemo.trace import Trace
from tripdemo.views import assets
from tripdemo.views.frames import PanelOf
from tripdemo.views.panel import Panel, pack, render
from tripdemo.views.run import view

_DATA = "<!-- the run -->"
_SLICE = 1_000  # rows


def report(trace: Trace, panel: Panel | PanelOf | None = None, *, label: str | None = None) -> str:
    """The whole viewer, with its figures, inspector and replay. The file's own policy forbids any request."""
    return "".join(report_text(trace, panel, label))


def report_text(trace: Trace, panel: Panel | PanelOf | None, label: str | None = None) -> Iterator[str]:
    """The report in pieces, so that a large one is never in memory whole."""
    before, _, after = render(
        "report.html",
        started=trace.started,
        style=Markup(assets.style()),
        plotly=Markup(assets.plotly_script()),
        script=Markup(assets.script()),
        data=Markup(_DATA),
    ).partition(_DATA)
    yield str(before)
    yield from snapshot(trace, panel, label)
    yield str(after)


def snapshot(trace: Trace, panel: Panel | PanelOf | None, label: str | None) -> Iterator[str]:
    """What the viewer shows of a run, as pieces of JSON that are safe inside a script."""
    shown = dict(view(trace, panel=panel, label=label, replayable=True))
    if shown["state"] == "running":
        shown |= {"state": "snapshot", "status": f"Saved while it was still running. {shown['status']}"}
    long = {key: shown.pop(key) for key in ("spans", "values")}
    yield _inert(shown).removesuffix("}")
    for key, rows in long.items():
        yield f',"{key}":['
        for at in range(0, len(rows), _SLICE):
            yield ("," if at else "") + _inert(rows[at : at + _SLICE])[1:-1]
        yield "]"
    yield "}"


def _inert(value: object) -> str:
    return pack(value).replace("<", "\\u003c")
