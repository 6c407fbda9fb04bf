"""The threshold sweep as a page that opens offline."""

from collections.abc import Sequence

from tripdemo.settings import DeskSettings
from tripdemo.workflows.desk.measuring.gate import Case, Scored, sweep

_COLOURS = {"narrow": "#0f766e", "split": "#b45309", "broad": "#6d28d9"}


def sweep_page(cases: Sequence[Case], scores: Sequence[Scored], ways: Sequence[DeskSettings]) -> str:
    from plotly.subplots import make_subplots

    valid = sum(case.allow_eligible for case in cases)
    titles = [f"Wrong allows, of {len(cases) - valid}", f"Valid requests allowed, of {valid}"]
    figure = make_subplots(rows=2, cols=1, shared_xaxes=True, subplot_titles=titles, vertical_spacing=0.12)
    thresholds = [step / 100 for step in range(101) if step / 100 > ways[0].deny_at]
    for settings in ways:
        tallies = sweep(cases, scores, settings, thresholds)
        counts = (
            [len(each.wrong_allows) for each in tallies],
            [valid - len(each.blocked_valid) for each in tallies],
        )
        for row, count in enumerate(counts, 1):
            figure.add_scatter(
                x=thresholds,
                y=count,
                row=row,
                col=1,
                name=settings.way,
                legendgroup=settings.way,
                showlegend=row == 1,
                line={"color": _COLOURS[settings.way], "shape": "vh"},
            )
    figure.add_vline(ways[0].allow_at, line_dash="dot", annotation_text="in force")
    figure.update_xaxes(title_text="Alignment needed to allow a call", row=2, col=1)
    figure.update_yaxes(rangemode="tozero", tickformat=",d")
    figure.update_layout(title="The gate at each threshold", template="plotly_white", hovermode="x unified")
    return str(figure.to_html(include_plotlyjs=True, config={"displaylogo": False}))
