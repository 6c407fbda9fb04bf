"""Values laid out for reading: the Result tab of a workflow with no tab of its own, and a question."""

import json
from dataclasses import dataclass, field
from typing import Any

from tripdemo.trace import Span, Trace
from tripdemo.trace.events import Question
from tripdemo.views.differences import in_words, is_code
from tripdemo.views.panel import Panel, render
from tripdemo.views.progress import outcome
from tripdemo.views.rounds import contests
from tripdemo.words import clip, heading

_ROWS, _COLUMNS, _DEPTH, _LETTERS, _VALUES = 50, 8, 4, 20_000, 2_000


@dataclass
class Shape:
    """A value laid out for reading: as text, code, a list, named fields or a table."""

    kind: str
    text: str = ""
    names: list[str] = field(default_factory=list)
    rows: list[list["Shape"]] = field(default_factory=list)
    left_out: int = 0


def shape_of(value: Any) -> Shape:
    room = _VALUES

    def shaped(value: Any, depth: int) -> Shape:
        nonlocal room
        room -= 1
        if not isinstance(value, dict | list) or not value:
            text = in_words(value)
            kind = "code" if is_code(text[:_LETTERS]) else "text"
            return Shape(kind, text[:_LETTERS], left_out=len(text[_LETTERS:]))
        if depth == _DEPTH or room <= 0:
            return Shape("text", clip(json.dumps(value, ensure_ascii=False), 200))
        left_out = max(0, len(value) - _ROWS)
        if isinstance(value, dict):
            keys = list(value)[:_ROWS]
            rows = [[shaped(value[key], depth + 1)] for key in keys]
            return Shape("fields", "", [heading(key) for key in keys], rows, left_out)
        items = value[:_ROWS]
        if all(isinstance(item, dict) for item in items):
            columns = list(dict.fromkeys(key for item in items for key in item))
            if 0 < len(columns) <= _COLUMNS:
                rows = [[shaped(item.get(key, ""), depth + 1) for key in columns] for item in items]
                return Shape("table", "", [heading(key) for key in columns], rows, left_out)
        return Shape("list", rows=[[shaped(item, depth + 1)] for item in items], left_out=left_out)

    return shaped(value, 0)


def result_panel(trace: Trace) -> Panel:
    """The run's output, laid out to be read. Until there is one, what its steps have written so far."""
    output = trace.ended.output if trace.ended and trace.ended.status == "ok" else None
    loops = [contest for contest in contests(trace) if contest.is_loop] if trace.ended else []
    inputs = trace.started.inputs if trace.started else {}
    html = render(
        "result.html",
        ended=trace.ended,
        output=None if output is None else shape_of(output),
        whole=output if isinstance(output, str) else json.dumps(output, indent=2, ensure_ascii=False),
        verdicts=[(loop, outcome(loop)) for loop in loops if outcome(loop)] if len(loops) < 4 else [],
        written=[
            (heading(key), span.name, shape_of(value)) for key, (span, value) in _written(trace).items()
        ],
        inputs=shape_of(next(iter(inputs.values())) if list(inputs) == ["request"] else inputs)
        if inputs
        else None,
    )
    return Panel("Result", html)


def question_html(question: Question) -> str:
    return render("question.html", question=question, about=question.data and shape_of(question.data))


def _written(trace: Trace) -> dict[str, tuple[Span, Any]]:
    """The newest value of each name in the scope. A vote's ballots and a map's items stay inside them."""
    done: list[tuple[int, Span, dict[str, Any]]] = []
    stack = list(trace.roots)
    while stack:
        span = stack.pop()
        if span.ended and span.status == "ok":
            done.append((span.ended.seq, span, span.ended.writes))
        if span.started.kind not in ("vote", "map"):
            stack += span.children
    done.sort(key=lambda each: each[0])
    return {key: (span, value) for _, span, writes in done for key, value in writes.items()}
