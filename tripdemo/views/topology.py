"""The Topology tab's Plotly figures, for a wide page and for a phone. The browser colours the nodes."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from tripdemo.trace import Node
from tripdemo.trace.graph import graph_of, to_graphml, to_mermaid
from tripdemo.views.graph import folded, with_ways
from tripdemo.views.layout import GUTTER, ICON, LINE, NAME_SIZE, NOTE_SIZE, PAD, RAIL, Box, lay_out
from tripdemo.views.panel import pack, plotly_text

WIDE, NARROW = 1000, 330
_EDGE = 10  # around the drawing
_TIMES_IN_A_FILE = 4  # a download holds this many times as many steps as the drawing
_ARROWS = "var(--td-line)"

Point = tuple[float, float]
Shape = dict[str, Any]


def topology_json(root: Node) -> str:
    return _drawn(folded(root, times=_TIMES_IN_A_FILE).model_dump_json(), folded(root).model_dump_json())


@lru_cache(maxsize=32)
def _drawn(in_full: str, topology: str) -> str:
    for_files, as_wired = graph_of(Node.model_validate_json(in_full)), Node.model_validate_json(topology)
    graph, root = graph_of(as_wired), with_ways(as_wired)
    names = {node.id: node.name for node in root.walk()}
    pairs = {
        (writer, reader): edge["data"] for writer, reader, edge in graph.edges(data=True) if "data" in edge
    }
    # One arrow to a group stands for an arrow to each of its branches.
    groups = [node for node in root.walk() if node.concurrent]
    whole = {
        (writer, child.id): group.id
        for group in groups
        for writer in names
        if all((writer, child.id) in pairs for child in group.children)
        for child in group.children
    }
    flows = list(dict.fromkeys((a, whole.get((a, b), b)) for a, b in pairs))
    legend: dict[str, tuple[dict[str, None], dict[str, None]]] = {}
    for (writer, reader), data in pairs.items():
        for key in data.split(", "):
            writers, readers = legend.setdefault(key, ({}, {}))
            writers[names[writer]] = readers[names[reader]] = None
    return pack(
        {
            "nodes": [dict(node) | {"children": [c.id for c in node.children]} for node in root.walk()],
            "layouts": [_figure(lay_out(root, room), flows) for room in (WIDE, NARROW)],
            "values": [[key, list(writers), list(readers)] for key, (writers, readers) in legend.items()],
            "files": {"graphml": to_graphml(for_files), "mmd": to_mermaid(for_files)},
        }
    )


def _figure(root: Box, flows: list[tuple[str, str]]) -> dict[str, Any]:
    boxes = [box for box in root.walk() if box.framed]
    by_id = {box.node.id: box for box in root.walk()}
    names = [(box.x + ICON, box.y + 17, box.name) for box in boxes]
    notes = [(b.x + ICON, b.y + 33 + LINE * row, note) for b in boxes for row, note in enumerate(b.notes)]
    rules = [
        (box.x + box.width / 2, box.y + box.height - PAD - LINE * (len(box.footer) - row - 0.6), line)
        for box in boxes
        for row, line in enumerate(box.footer)
    ]
    width, height = round(root.width + 2 * _EDGE), round(root.height + 2 * _EDGE)
    axis = {"visible": False, "fixedrange": True}
    return {
        "data": [
            _labels(names, "middle right", size=NAME_SIZE, color="var(--td-text)", weight=600),
            _labels(notes, "middle right", size=NOTE_SIZE, color="var(--td-muted)"),
            _labels(rules, "middle center", size=NOTE_SIZE, color="var(--td-accent)", weight=600),
        ],
        "layout": {
            "width": width,
            "height": height,
            "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
            "xaxis": axis | {"range": [-_EDGE, width - _EDGE]},
            "yaxis": axis | {"range": [height - _EDGE, -_EDGE]},
            "showlegend": False,
        },
        "boxes": [
            {
                "node": box.node.id,
                "leaf": not box.children,
                "rect": [round(n) for n in (box.x, box.y, box.width, box.height)],
                "header": box.header,
                "path": _outline(box),
            }
            for box in boxes
        ],
        "arrows": _merged(shape for box in root.walk() for shape in _control(box)),
        "flows": _merged(shape for a, b in flows for shape in _flow(by_id[a], by_id[b], width)),
    }


def _merged(shapes: Iterable[Shape]) -> list[Shape]:
    """One shape for each style, since Plotly's time to redraw goes by the number of shapes."""
    merged: dict[str, Shape] = {}
    for shape in shapes:
        style = shape | {"path": ""}
        merged.setdefault(repr(style), style)["path"] += shape["path"]
    return list(merged.values())


def _labels(labels: list[tuple[float, float, str]], position: str, **font: Any) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [round(x) for x, _, _ in labels],
        "y": [round(y) for _, y, _ in labels],
        "text": [plotly_text(text) for _, _, text in labels],
        "textposition": position,
        "textfont": font,
    }


def _at(*points: Point) -> str:
    return " ".join(f"{x:.0f},{y:.0f}" for x, y in points)


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = min(0.5, distance / (abs(end[0] - start[0]) + abs(end[1] - start[1]) or 1))
    return start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share


def _rounded(points: list[Point], radius: float) -> str:
    corners = (
        f"L{_at(_towards(corner, before, radius))} Q{_at(corner, _towards(corner, after, radius))}"
        for before, corner, after in zip(points, points[1:], points[2:], strict=False)
    )
    return f"M{_at(points[0])} {' '.join(corners)} L{_at(points[-1])}"


def _outline(box: Box) -> str:
    left, top, right, bottom = box.x, box.y, box.x + box.width, box.y + box.height
    start = (left + box.width / 2, top)
    return _rounded([start, (right, top), (right, bottom), (left, bottom), (left, top), start], 10) + " Z"


def _stroke(path: str, colour: str, dash: str = "solid") -> Shape:
    return {"type": "path", "path": path, "line": {"color": colour, "width": 1.5, "dash": dash}}


def _head(before: Point, tip: Point, colour: str) -> Shape:
    (x, y), (dx, dy) = tip, ((b > a) - (b < a) for a, b in zip(before, tip, strict=True))
    wings = (x - 6 * dx + 4 * dy, y - 6 * dy + 4 * dx), (x - 6 * dx - 4 * dy, y - 6 * dy - 4 * dx)
    path = f"M{_at(tip)} L{_at(wings[0])} L{_at(wings[1])} Z"
    return {"type": "path", "path": path, "fillcolor": colour, "line": {"width": 0}}


def _arrow(*points: Point, colour: str = _ARROWS, dash: str = "solid") -> list[Shape]:
    return [_stroke(_rounded(list(points), 6), colour, dash), _head(points[-2], points[-1], colour)]


def _control(box: Box) -> Iterator[Shape]:
    """The arrows between a group's children. They are dotted where a planner chooses as it runs."""
    right, port = box.x + box.width, box.y + box.port
    for a, b in pairwise(box.children):
        if box.flow == "across":
            yield from _arrow((a.x + a.width, port), (b.x, port))
        elif box.columns and b.x > a.x:
            out, gutter, into = a.y + a.height - 17, b.x - GUTTER / 2, b.y + 17
            yield from _arrow((a.x + a.width, out), (gutter, out), (gutter, into), (b.x, into))
        elif box.flow == "down":
            middle, dash = a.x + a.width / 2, "2px,3px" if box.node.kind == "cascade" else "solid"
            yield from _arrow((middle, a.y + a.height), (middle, b.y), dash=dash)
    dash = "solid" if box.node.concurrent else "2px,3px"
    for child in box.children:
        if box.flow == "fan":
            y, out, back = child.y + child.port, box.x + 9, right - RAIL / 2
            yield from _arrow((box.x, port), (out, port), (out, y), (child.x, y), dash=dash)
            join = [(child.x + child.width, y), (back, y), (back, port), (right, port)]
            yield _stroke(_rounded(join, 6), _ARROWS, dash)
        elif box.flow == "list":
            y = child.y + 17
            yield from _arrow((box.x + 9, box.y + 30), (box.x + 9, y), (child.x, y), dash=dash)
    if box.node.kind == "map":
        for child in box.children:
            yield from (_stroke(_copy_behind(child, offset), _ARROWS) for offset in (3, 6))
    if box.node.kind == "loop" and box.children:
        yield from _arrow(*_back_edge(box), colour="var(--td-accent)")
    if box.node.kind == "cascade" and box.children:
        yield from _rail(box)


def _rail(cascade: Box) -> Iterator[Shape]:
    """Each rung of the ladder leads out to one rail, which runs down to the result."""
    last, colour = cascade.children[-1], "var(--td-good)"
    edge, foot = last.x + last.width, last.y + last.height + 16
    for rung in cascade.children:
        y = rung.y + 17
        yield _stroke(_rounded([(edge, y), (edge + 12, y), (edge + 12, y + 12)], 6), colour)
    yield from _arrow((edge + 12, cascade.children[0].y + 29), (edge + 12, foot), colour=colour)


def _copy_behind(box: Box, offset: float) -> str:
    """The edge of another card in a pile, which shows that a step runs once for each item."""
    right, bottom = box.x + box.width + offset, box.y + box.height + offset
    return _rounded([(right, box.y + 8 + offset), (right, bottom), (box.x + 8 + offset, bottom)], 10)


def _back_edge(loop: Box) -> list[Point]:
    first, last = loop.children[0], loop.children[-1]
    if loop.flow == "across":
        y = max(child.y + child.height for child in loop.children) + 16
        start, end = last.x + last.width * 0.55, first.x + first.width * 0.45
        return [(start, last.y + last.height), (start, y), (end, y), (end, first.y + first.height)]
    edge, start, end = last.x + last.width, last.y + last.height - 17, first.y + 17
    return [(edge, start), (edge + 14, start), (edge + 14, end), (edge, end)]


def _flow(writer: Box, reader: Box, width: float) -> list[Shape]:
    start = (writer.x + writer.width, writer.y + 12)
    if reader.x >= start[0]:
        tip = (reader.x, reader.y + 12)
        pull = max(24, (tip[0] - start[0]) / 2)
        handles = (start[0] + pull, start[1]), (tip[0] - pull, tip[1])
    elif reader.x + reader.width <= writer.x:
        start, tip = (writer.x, start[1]), (reader.x + reader.width, reader.y + 12)
        handles = (start[0] - 24, start[1]), (tip[0] + 24, tip[1])
    else:
        tip = (reader.x + reader.width, reader.y + 22)
        side = min(max(start[0], tip[0]) + 22, width - _EDGE)
        handles = (side, start[1]), (side, tip[1])
    colour = "var(--td-violet)"
    curve = _stroke(f"M{_at(start)} C{_at(*handles, tip)}", colour) | {"opacity": 0.6}
    return [curve, _head(handles[1], tip, colour)]
