"""The route as a Plotly figure.

It has plain x and y axes, which need neither WebGL nor a network. What depends on the size and zoom at which
it is shown, namely the framing, the names that fit and the street tiles, is left to static/map.js.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from tripdemo.views.panel import plotly_text
from tripdemo.words import counted, duration
from tripdemo.workflows.trip.exports.chart import WORLD, Chart, Pin, Stroke, colour_of, frame_of, project
from tripdemo.world.route import LeftOut

_FONT = "Arial, Helvetica, sans-serif"
# These are for the light theme. static/plan.css repaints the shapes, by their index, for the dark one.
_SEA = "#cfe5f0"
_GROUND: dict[str, dict[str, Any]] = {
    "land": {"fillcolor": "#f6f4ec", "fillrule": "nonzero", "line": {"width": 0}},
    "lakes": {"fillcolor": _SEA, "line": {"width": 0}},
    "roads": {"line": {"color": "#e2dbc8", "width": 1.2}},
    "borders": {"line": {"color": "#a79fb0", "width": 1, "dash": "4px,3px"}},
}
_DASHES = {"road": "solid", "ferry": "1px,7px", "uncertain": "9px,8px"}
_BEFORE, _AFTER, _DROPPED = "#e8954a", "#0d8a7f", "#c2410c"


def route_map(chart: Chart, left_out: Sequence[LeftOut] = ()) -> dict[str, Any]:
    frame, pins = chart.frame, chart.pins[::-1]  # the most important is drawn last, on top
    lines = _lines(chart)
    data = [
        _names("towns", chart.towns, "#6b7482", 10.5, 4) | {"marker": {"size": 4, "color": "#8a93a0"}},
        *lines,
        _offers(left_out, round(frame.centre[0])),
        _names("names", [(pin.stop.name, pin.at) for pin in pins], "#16202e", 12, 20),
        _stops(pins),
    ]
    meta = {
        "route": hashlib.sha256(repr((pins, lines, left_out)).encode()).hexdigest()[:12],
        "world": WORLD,
        "frame": list(frame),
        "extent": list(chart.extent),
        "days": _day_frames(chart),
    }
    return {"data": data, "layout": _layout(chart) | {"meta": meta}}


def revision_map(
    chart: Chart, old_legs: int, added: list[str], dropped: list[str], beds: list[str]
) -> dict[str, Any]:
    """A chart of two routes, whose first `old_legs` strokes are the earlier one. Changed stops are named."""

    def line(name: str, strokes: list[Stroke], colour: str, width: float) -> dict[str, Any]:
        points = [point for stroke in strokes for point in (*stroke.points, (None, None))]
        at = {"x": [x for x, _ in points], "y": [y for _, y in points]}
        style = {"line": {"color": colour, "width": width}, "hoverinfo": "skip"}
        return {"type": "scatter", "mode": "lines", "name": name} | at | style

    marks = dict.fromkeys(beds, "") | dict.fromkeys(added, "+ ") | dict.fromkeys(dropped, "− ")
    named = [pin for pin in chart.pins if pin.stop.name in marks or pin.number == 1]
    stops = {
        "type": "scatter",
        "mode": "markers",
        "name": "stops",
        "x": [pin.at[0] for pin in chart.pins],
        "y": [pin.at[1] for pin in chart.pins],
        "marker": {
            "size": [12 if pin.stop.name in marks else 7 for pin in chart.pins],
            "color": [_DROPPED if pin.stop.name in dropped else _AFTER for pin in chart.pins],
            "opacity": 1,
            "line": {"color": "#fff", "width": 1.5},
        },
        "hovertext": [plotly_text(pin.stop.name) for pin in chart.pins],
        "hoverinfo": "text",
    }
    names = _names(
        "names", [(marks.get(p.stop.name, "") + p.stop.name, p.at) for p in named], "#16202e", 12, 12
    )
    sides = ["bottom center" if pin.stop.name in dropped else "top center" for pin in named]
    data = [
        line("Before", chart.strokes[:old_legs], _BEFORE, 7),
        line("After", chart.strokes[old_legs:], _AFTER, 3),
        names | {"textposition": sides},
        stops,
    ]
    return {"data": data, "layout": _layout(chart) | {"dragmode": False}}


def _layout(chart: Chart) -> dict[str, Any]:
    frame, axis = chart.frame, {"visible": False, "type": "linear"}
    margin = max(frame.size) / 10
    return {
        "xaxis": axis | {"range": [frame.left - margin, frame.right + margin]},
        "yaxis": axis | {"range": [frame.bottom - margin, frame.top + margin], "scaleanchor": "x"},
        "shapes": [
            {"type": "path", "name": layer, "path": path or "M0,0", "layer": "below", **_GROUND[layer]}
            for layer, path in chart.ground._asdict().items()
        ],
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "plot_bgcolor": _SEA,
        "showlegend": False,
        "dragmode": "pan",
        "hovermode": "closest",
    }


def _lines(chart: Chart) -> list[dict[str, Any]]:
    traces: dict[tuple[int, str], dict[str, Any]] = {}
    for day, style, points in chart.strokes:
        line = {"color": colour_of(day), "width": 3.5, "dash": _DASHES[style]}
        blank = {"type": "scatter", "mode": "lines", "name": f"Day {day}", "x": [], "y": []}
        trace = traces.setdefault((day, style), blank | {"line": line, "hoverinfo": "skip", "meta": day})
        trace["x"] += [*(x for x, _ in points), None]
        trace["y"] += [*(y for _, y in points), None]
    return list(traces.values())


def _names(
    name: str, places: list[tuple[str, tuple[int, int]]], colour: str, size: float, disc: int
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": name,
        "x": [x for _, (x, _) in places],
        "y": [y for _, (_, y) in places],
        "text": [plotly_text(text) for text, _ in places],
        "textposition": "middle right",
        "textfont": {
            "family": _FONT,
            "size": size,
            "color": colour,
            "weight": 700 if name == "names" else 400,
        },
        "marker": {"size": disc, "opacity": 0},
        "hoverinfo": "skip",
    }


def _offers(places: Sequence[LeftOut], near: int) -> dict[str, Any]:
    """Hollow markers for the places that were left out."""
    labels = [(f"{p.name} +{duration(p.minutes)}", project(p.lon, p.lat, near)) for p in places]
    return _names("offers", labels, _AFTER, 11, 11) | {
        "marker": {"size": 11, "color": "#fff", "opacity": 1, "line": {"color": _AFTER, "width": 2}},
        "hovertext": [
            f"<b>{plotly_text(p.name)}</b><br>Adds about {duration(p.minutes)} on day {p.day}" for p in places
        ],
        "hoverinfo": "text",
        "hoverlabel": {"font": {"family": _FONT, "color": "#fff"}, "bgcolor": _AFTER, "bordercolor": "#fff"},
    }


def _stops(pins: list[Pin]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers+text",
        "name": "stops",
        "x": [pin.at[0] for pin in pins],
        "y": [pin.at[1] for pin in pins],
        "text": [str(pin.number) for pin in pins],
        "textfont": {"family": _FONT, "size": 11, "color": "#fff", "weight": 700},
        "marker": {
            "size": 20,
            "opacity": 1,
            "color": [pin.colour for pin in pins],
            "line": {"color": "#fff", "width": 1.5},
        },
        "customdata": [pin.days for pin in pins],
        "hovertext": [_about(pin) for pin in pins],
        "hoverinfo": "text",
        "hoverlabel": {"align": "left", "font": {"family": _FONT, "color": "#fff"}, "bordercolor": "#fff"},
    }


def _about(pin: Pin) -> str:
    days = ", ".join(map(str, pin.days)) if len(pin.days) < 6 else f"{pin.days[0]} to {pin.days[-1]}"
    when = "Days" if len(pin.days) > 1 else "Day"
    nights = f" · {counted(pin.nights, 'night')}" if pin.nights else ""
    return f"<b>{pin.number}. {plotly_text(pin.stop.name)}</b><br>{when} {days}{nights}"


def _day_frames(chart: Chart) -> dict[str, list[float]]:
    points: dict[int, list[tuple[int, int]]] = {}
    for pin in chart.pins:
        for day in pin.days:
            points.setdefault(day, []).append(pin.at)
    for stroke in chart.strokes:
        points.setdefault(stroke.day, []).extend(stroke.points)
    return {str(day): [round(edge) for edge in frame_of(at)] for day, at in points.items()}
