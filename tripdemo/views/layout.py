"""Nested boxes for a topology, in pixels. Steps in order run across while they fit, and otherwise down."""

import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Literal

from tripdemo.trace import Node
from tripdemo.trace.graph import IN_ORDER
from tripdemo.words import clip, counted, few

PAD = 10  # between a group's edge and what it holds
RAIL = 22  # beside branches, for the lines that fan out and in
STEP = 30  # between steps in order, for the arrow
GUTTER = 44  # between columns
GAP = 8  # between branches
LINE = 15  # a line of small text
ICON = 28  # before a name, for the mark of its state
NAME_SIZE, NOTE_SIZE = 13, 11
_TALL = 600


@dataclass
class Box:
    node: Node
    name: str
    notes: list[str]
    flow: Literal["leaf", "across", "down", "fan", "list"] = "leaf"
    children: list["Box"] = field(default_factory=list)
    footer: list[str] = field(default_factory=list)  # a loop's or a cascade's exit rule
    framed: bool = True
    columns: list[list["Box"]] = field(default_factory=list)  # of children that run down, if more than one
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0
    port: float = 0  # how far below the top an arrow from the side arrives

    @property
    def header(self) -> float:
        return (34 if self.node.children else 32) + LINE * len(self.notes) if self.framed else 0

    @property
    def margins(self) -> tuple[float, float]:
        pad = PAD if self.framed else 0
        has_a_rail = self.flow == "down" and self.node.kind in ("loop", "cascade")
        left = RAIL if self.flow in ("fan", "list") else pad
        return left, RAIL if self.flow == "fan" or has_a_rail else pad

    def walk(self) -> Iterator["Box"]:
        yield self
        for child in self.children:
            yield from child.walk()


def lay_out(root: Node, room: float) -> Box:
    box = _measure(root, room, beside=room > 600, framed=root.kind != "sequence" or not root.children)
    if box.flow == "down" and root.kind not in ("loop", "cascade") and box.height > _TALL:
        _into_columns(box, room)
    _place(box, 0, 0, box.width if box.flow == "across" else max(box.width, min(room, 340)))
    return box


def _into_columns(box: Box, room: float) -> None:
    """A long sequence is set like a newspaper, in the two or three columns that make it shortest."""
    steps, sides = box.children, sum(box.margins)

    def height(columns: list[list[Box]]) -> float:
        return max(sum(step.height + _gap(box) for step in column) for column in columns)

    def width(columns: list[list[Box]]) -> float:
        return sides + sum(max(step.width for step in column) + GUTTER for column in columns) - GUTTER

    cuts = (cut for amount in (1, 2) for cut in combinations(range(1, len(steps)), amount))
    splits = ([steps[a:b] for a, b in pairwise([0, *cut, len(steps)])] for cut in cuts)
    if best := min((split for split in splits if width(split) <= room), key=height, default=None):
        box.columns, box.width = best, max(width(best), _label_width(box))
        box.height -= height([steps]) - height(best)


def text_width(text: str, size: float) -> float:
    """A generous guess, as the reader's font is not known here."""
    return size * sum(_em(letter) for letter in text)


def _em(letter: str) -> float:
    if letter in "mwMW@%…" or unicodedata.east_asian_width(letter) in "WF":
        return 1.02
    return 0.36 if letter in "iljtfr.,:;' " else 0.76 if letter.isupper() else 0.63


def _wrap(text: str | None, letters: int) -> list[str]:
    return textwrap.wrap(clip(text or "", 160), letters, max_lines=4, placeholder="…", break_on_hyphens=False)


def _measure(node: Node, room: float, *, beside: bool, framed: bool = True, way: str = "") -> Box:
    """`beside` says that arrows reach this box from the side. `way` says when a route takes it."""
    name = clip(node.name, 26)
    when = _wrap(way, 24) + _wrap(node.condition and f"only if {node.condition}", 28)
    if not node.children:
        who = "asks a person" if node.kind == "ask" else node.actor or node.kind
        notes = when + _wrap(who, 24) + _wrap(node.rule, 22)
        notes += _wrap(f"tools: {few(node.tools)}", 24) if node.tools else []
        box = Box(
            node, name, notes + ([counted(len(node.guardrails), "guardrail")] if node.guardrails else [])
        )
        box.width, box.height = max(104, _label_width(box)), box.header
        box.port = box.height / 2
        return box
    about = (
        node.kind
        if node.kind in ("loop", "route", "cascade") or not node.rule
        else f"{node.kind} · {node.rule}"
    )
    box = Box(node, name, when + _wrap("" if node.kind == "ways" else about, 28), framed=framed)
    if (node.concurrent and node.kind != "map") or node.kind not in IN_ORDER:
        box.flow = "fan" if beside else "list"
    elif node.kind == "cascade":
        box.flow = "down"
    else:
        box.flow = "across"
        _fill(box, room, shared=True)
        if box.width <= room:
            return box
        box.flow = "down"
    _fill(box, room)
    return box


def _label_width(box: Box) -> float:
    bold = 1.06 * text_width(box.name, NAME_SIZE)
    widths = [bold, *(text_width(note, NOTE_SIZE) for note in box.notes)]
    return ICON + max(widths) + 8 if box.framed else 0


def _fill(box: Box, room: float, *, shared: bool = False) -> None:
    sides = sum(box.margins)
    beside = box.flow in ("across", "fan")
    children = box.children = [
        _measure(child, room - sides, beside=beside, way=_way(box.node, child)) for child in box.node.children
    ]
    if shared:
        inner = sum(child.width for child in children) + STEP * (len(children) - 1)
        port = max(child.port for child in children)
        height = port + max(child.height - child.port for child in children)
    else:
        inner = max(child.width for child in children)
        height = sum(child.height for child in children) + _gap(box) * (len(children) - 1)
        first, last = children[0], children[-1]
        port = (first.port + height - last.height + last.port) / 2
    box.width = max(inner + sides, _label_width(box))
    if box.node.kind == "loop":
        box.footer = _wrap(f"↺ {box.node.rule or 'repeats'}", int((box.width - 2 * PAD) / (NOTE_SIZE * 0.6)))
        height += LINE * len(box.footer) + (22 if shared else 6)
    elif box.node.kind == "cascade":
        box.footer = _wrap(f"✓ takes {box.node.rule}", int((box.width - 2 * PAD) / (NOTE_SIZE * 0.6)))
        height += LINE * len(box.footer) + 20
    box.height, box.port = box.header + height + (PAD if box.framed else 0), box.header + port


def _way(group: Node, child: Node) -> str:
    if group.kind == "cascade":
        return "" if child is group.children[0] else "if still not sure"
    labels = [f"“{label}”" for label, name in group.ways.items() if name == child.name]
    return f"if {' or '.join(labels)}" if labels and group.kind == "ways" else ""


def _gap(box: Box) -> float:
    return STEP - 6 if box.flow == "down" else GAP


def _place(box: Box, x: float, y: float, width: float) -> None:
    box.x, box.y, box.width = x, y, width
    left, inner = x + box.margins[0], width - sum(box.margins)
    if box.flow == "across":
        spare = inner - sum(child.width for child in box.children) - STEP * (len(box.children) - 1)
        for child in box.children:
            _place(child, left, y + box.port - child.port, child.width + spare / len(box.children))
            left += child.width + STEP
    else:
        for column in box.columns or [box.children]:
            top, own = y + box.header, max(child.width for child in column) if box.columns else inner
            for child in column:
                _place(child, left, top, own)
                top += child.height + _gap(box)
            left += own + GUTTER
