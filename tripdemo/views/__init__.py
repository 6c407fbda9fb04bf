"""Events in, figures and HTML out: the viewer of any run of any workflow. It does not know Gradio."""

from tripdemo.flow.scores import score_text
from tripdemo.views.comparison import compare
from tripdemo.views.explanation import explain
from tripdemo.views.offline import report
from tripdemo.views.panel import Candidates, Panel, plotly_text
from tripdemo.views.progress import status
from tripdemo.views.result import result_panel
from tripdemo.views.run import view

__all__ = [
    "Candidates",
    "Panel",
    "compare",
    "explain",
    "plotly_text",
    "report",
    "result_panel",
    "score_text",
    "status",
    "view",
]
