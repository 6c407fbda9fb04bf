"""A run as one HTML file that opens with no network."""

from markupsafe import Markup

from tripdemo.trace import Trace
from tripdemo.views import assets
from tripdemo.views.frames import PanelOf
from tripdemo.views.panel import Panel, pack, render
from tripdemo.views.run import view


def snapshot(trace: Trace, panel: Panel | PanelOf | None, label: str | None) -> str:
    """What the viewer shows of a run, as JSON that is safe inside a script."""
    shown = view(trace, panel=panel, label=label, replayable=True)
    if shown["state"] == "running":
        shown |= {"state": "snapshot", "status": f"Saved while it was still running. {shown['status']}"}
    return pack(shown).replace("<", "\\u003c")


def report(trace: Trace, panel: Panel | PanelOf | None = None, *, label: str | None = None) -> str:
    """The whole viewer, with its figures, inspector and replay. The file's own policy forbids any request."""
    return render(
        "report.html",
        started=trace.started,
        style=Markup(assets.style()),
        plotly=Markup(assets.plotly_script()),
        script=Markup(assets.script()),
        data=Markup(snapshot(trace, panel, label)),
    )
