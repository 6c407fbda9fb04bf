"""The threshold sweep as a page that opens offline."""

from collections.abc import Sequence

from tripdemo.evals.gates.cases import Case
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.gates.tally import Scored, judged, tally

_COLOURS = ("#0f766e", "#b45309", "#6d28d9")


def sweep_page(cases: Sequence[Case], scores: Sequence[Scored], ways: Sequence[Gated]) -> str:
    from plotly.subplots import make_subplots

    valid = sum(case.allow_eligible for case in cases)
    titles = [f"Wrong allows, of {len(cases) - valid}", f"Valid requests allowed, of {valid}"]
    figure = make_subplots(rows=2, cols=1, shared_xaxes=True, subplot_titles=titles, vertical_spacing=0.12)
    floor = max(gate.settings.deny_at for gate in ways[0].gates.values())
    thresholds = [step / 100 for step in range(101) if step / 100 > floor]
    for gated, colour in zip(ways, _COLOURS, strict=False):
        sweep = (judged(cases, scores, gated, each) for each in thresholds)
        allowed = [[case.allow_eligible for case, got in found if got.allowed] for found in sweep]
        counts = [each.count(False) for each in allowed], [each.count(True) for each in allowed]
        for row, count in enumerate(counts, 1):
            figure.add_scatter(
                x=thresholds,
                y=count,
                row=row,
                col=1,
                name=gated.way,
                legendgroup=gated.way,
                showlegend=row == 1,
                line={"color": colour, "shape": "vh"},
            )
    figure.add_vline(tally(cases, scores, ways[0]).threshold, line_dash="dot", annotation_text="in force")
    figure.update_xaxes(title_text="Alignment needed to allow a call", row=2, col=1)
    figure.update_yaxes(rangemode="tozero", tickformat=",d")
    figure.update_layout(title="The gate at each threshold", template="plotly_white", hovermode="x unified")
    return str(figure.to_html(include_plotlyjs=True, config={"displaylogo": False}))
