"""The comparison of set-ups as a page that opens offline."""

from collections.abc import Sequence
from html import escape

from tripdemo.workflows.trip import TripRequest
from tripdemo.workflows.trip.measuring.summary import Summary, method, summarise, table
from tripdemo.workflows.trip.measuring.trips import SETUPS, Outcome

_TEAL = "#0f766e"
_CONFIG = {"displaylogo": False, "responsive": True}
_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68rem; margin: auto; padding: 1rem }
h1 { margin-bottom: 0 } p { color: #4b5563 } .wide { overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: .3rem .6rem; text-align: right; border-bottom: 1px solid #e5e7eb }
th[scope] { text-align: left; white-space: nowrap }
"""


def _bars(summaries: Sequence[Summary]) -> str:
    from plotly.subplots import make_subplots

    measures: dict[str, tuple[list[float | None], str]] = {
        "Passed review": ([None if s.passed is None else s.passed / s.trips for s in summaries], ".0%"),
        "Quality, 1 to 10": ([s.quality for s in summaries], ".2f"),
        "Rounds": ([s.rounds for s in summaries], ".2f"),
        "Tokens": ([s.tokens for s in summaries], ",.0f"),
        "US dollars": ([s.cost_usd for s in summaries], ".3~r"),
        "Seconds": ([s.seconds for s in summaries], ".3r"),
    }
    titles = [
        name if any(values) else f"{name}: {'none' if 0 in values else 'not measured'}"
        for name, (values, _) in measures.items()
    ]
    figure = make_subplots(2, 3, shared_yaxes=True, subplot_titles=titles, vertical_spacing=0.12)
    for index, (name, (values, form)) in enumerate(measures.items()):
        place = {"row": index // 3 + 1, "col": index % 3 + 1}
        figure.add_bar(
            x=values,
            y=[SETUPS[summary.setup].label for summary in summaries],
            texttemplate=["" if value is None else f"%{{x:{form}}}" for value in values],
            hovertemplate=f"%{{y}}: %{{x:{form}}}",
            name=name,
            orientation="h",
            marker_color=_TEAL,
            **place,
        )
        figure.update_xaxes(range=[0, max(filter(None, values), default=1)], visible=False, **place)
    figure.update_yaxes(autorange="reversed", ticksuffix=" ")
    figure.update_layout(template="plotly_white", showlegend=False, height=480, margin={"t": 40, "b": 10})
    return str(figure.to_html(full_html=False, include_plotlyjs=True, config=_CONFIG))


def _trip_label(key: str) -> str:
    trip = TripRequest.model_validate_json(key)
    return escape(f"{trip.destination[:30]}, {trip.days} d, {trip.travelers} p", quote=False)


def _grid(outcomes: Sequence[Outcome], setups: Sequence[str]) -> str:
    from plotly.graph_objects import Figure

    trips = list(dict.fromkeys(one.trip for one in outcomes))
    cars = {(one.trip, one.setup): one.quality for one in outcomes}
    cells = [[cars.get((trip, setup)) for setup in setups] for trip in trips]
    figure = Figure().add_heatmap(
        x=[SETUPS[setup].label.replace(", ", ",<br>") for setup in setups],
        y=[f"{number}. {_trip_label(trip)}" for number, trip in enumerate(trips, 1)],
        z=[[car and car.score for car in row] for row in cells],
        text=[[f"{car.score:.1f}" if car else "no plan" for car in row] for row in cells],
        customdata=[[car.car if car else "" for car in row] for row in cells],
        texttemplate="%{text}",
        hovertemplate="%{y}<br>%{customdata}: %{text}<extra></extra>",
        colorscale=[[0, "#b45309"], [0.55, "#fef3c7"], [1, _TEAL]],
        zmin=4,
        zmax=9.5,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    figure.update_layout(
        template="plotly_white",
        height=90 + 26 * len(trips),
        margin={"t": 50, "b": 10},
        xaxis={"side": "top"},
        yaxis={"autorange": "reversed", "ticksuffix": " "},
    )
    return str(figure.to_html(full_html=False, include_plotlyjs=False, config=_CONFIG))


def report(outcomes: Sequence[Outcome]) -> str:
    summaries = summarise(outcomes)
    headings, *rows = [[escape(cell) for cell in row] for row in table(summaries)]
    body = "".join(f'<tr><th scope="row">{label}<td>{"<td>".join(cells)}' for label, *cells in rows)
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Does the panel earn its cost?</title><style>{_STYLE}</style>
<h1>Does the panel earn its cost?</h1>
<p>{len({one.trip for one in outcomes})} trips on the engine {escape(outcomes[0].engine)}.</p>
{_bars(summaries)}
<div class="wide"><table><tr><th>{"<th>".join(headings)}{body}</table></div>
<p>{escape(" ".join(method(outcomes)))}</p>
<h2>Quality, trip by trip</h2>
{_grid(outcomes, [summary.setup for summary in summaries])}
</html>"""
