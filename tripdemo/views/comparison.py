"""Two runs side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from tripdemo.trace import Trace
from tripdemo.views.differences import fields, in_words
from tripdemo.views.naming import candidate_name
from tripdemo.views.panel import Candidates, Panel, render
from tripdemo.views.progress import status_line
from tripdemo.views.rounds import Contest, contests
from tripdemo.views.run import view
from tripdemo.views.usage import spending
from tripdemo.views.votes import score_line, scores_figure
from tripdemo.words import clip, elapsed

_COLOURS = {"A": "var(--td-accent)", "B": "var(--td-violet)"}
_MOST_CONTESTS = 6
_ENDINGS = {"ok": "finished", "cancelled": "stopped", "waiting": "waiting for an answer"}

Row = tuple[str, str, str]
Pair = tuple[Contest | None, Contest | None]


@dataclass(frozen=True)
class _Fields:
    differ: list[Row]
    same: list[Row]


def compare(a: Trace, b: Trace, panels: Sequence[Panel | None] = (None, None)) -> dict[str, Any]:
    """Result, scores, cost and time, and then every difference, for the component that shows a `view`.

    `panels` are the two runs' own tabs, which name their candidates and sum up their results.
    """
    runs = {"A": a, "B": b}
    first, second = (panel or Panel("", "") for panel in panels)
    found = {"A": contests(a, first.candidates), "B": contests(b, second.candidates)}
    endings = _rows({**_ending(a), **first.summary}, {**_ending(b), **second.summary})
    pairs = _pairs(found["A"], found["B"])
    shown = pairs[:_MOST_CONTESTS]
    figures = {f"scores-{place}": figure for place, pair in enumerate(shown) if (figure := _figure(pair))}
    html = render(
        "compare.html",
        runs=runs,
        statuses={name: status_line(trace, found[name]) for name, trace in runs.items()},
        summary=[*endings, *_verdicts(shown), *_rows(_totals(a), _totals(b))],
        edits=_rows(_edits(a), _edits(b)),
        settings=_sorted(_settings(a), _settings(b)),
        inputs=_sorted(*(fields(t.started.inputs) if t.started and t.started.inputs else {} for t in (a, b))),
        results=_sorted(_result(a), _result(b)),
        pairs=shown,
        left_out=len(pairs) - len(shown),
        figures=figures,
    )
    panel = Panel("Compare", html, figures)
    return view(Trace(), panel=panel, status="Two runs, side by side.") | {"state": "comparing"}


def _pairs(a: list[Contest], b: list[Contest]) -> list[Pair]:
    """Each loop beside the same loop of the other run. Runs that share none are paired in order."""
    first, second = ({contest.title: contest for contest in side} for side in (a, b))
    if first.keys() & second.keys():
        return [(first.get(title), second.get(title)) for title in first | second]
    return list(zip_longest(a, b))


def _figure(pair: Pair) -> dict[str, Any] | None:
    judged = {name: contest for name, contest in zip("AB", pair, strict=True) if contest}
    rounds = max(len(contest.rounds) for contest in judged.values())
    if rounds < 2 or all(round.score is None for contest in judged.values() for round in contest.rounds):
        return None
    data = [score_line(contest, f"Run {name}", _COLOURS[name]) for name, contest in judged.items()]
    for trace, position in zip(data, ("top left", "bottom right"), strict=False):
        trace["textposition"] = position
    lines = [(contest.threshold, f"{name} passes at", _COLOURS[name]) for name, contest in judged.items()]
    if len({contest.threshold for contest in judged.values()}) == 1:
        lines = [(lines[0][0], "passes at", "var(--td-good)")]
    return scores_figure(data, lines, rounds, None)


def _rows(a: dict[str, str], b: dict[str, str]) -> list[Row]:
    return [(name, a.get(name, "—"), b.get(name, "—")) for name in a | b]


def _sorted(a: dict[str, str], b: dict[str, str]) -> _Fields:
    """Fields near the top of a value, such as its totals, come before those deep in its lists."""
    rows = sorted(_rows(a, b), key=lambda row: row[0].count("›"))
    return _Fields([row for row in rows if row[1] != row[2]], [row for row in rows if row[1] == row[2]])


def _ending(trace: Trace) -> dict[str, str]:
    ended = trace.ended
    if ended is None:
        return {"result": "still running"}
    if ended.error:
        return {"result": f"{_ENDINGS.get(ended.status, ended.status)}: {clip(ended.error.message, 200)}"}
    if ended.status == "ok" and isinstance(ended.output, str | int | float):
        return {"result": candidate_name(ended.output, Candidates())}
    return {"result": _ENDINGS.get(ended.status, ended.status)}


def _verdicts(pairs: list[Pair]) -> list[Row]:
    """What each loop ended on, and its score."""
    rows: list[Row] = []
    for pair in pairs:
        named = next(filter(None, pair))
        subject = named.candidates.noun or (named.title if len(pairs) > 1 else "")
        (name_a, score_a), (name_b, score_b) = map(_kept, pair)
        if named.is_loop:
            rows.append((subject or "candidate", name_a, name_b))
        rows.append((f"{subject} score".strip(), score_a, score_b))
    return rows


def _kept(contest: Contest | None) -> tuple[str, str]:
    if contest is None:
        return "—", "—"
    last = contest.last_decision
    round = next((r for r in contest.rounds if last and r.number == last.best_round), contest.rounds[-1])
    words = [] if round.score is None else [contest.text(round.score)]
    if round.decided:
        words.append(f"{'passed in' if round.decided.passed else 'not passed, from'} round {round.number}")
    return contest.name_of(round.candidate) or "—", ", ".join(words) or "—"


def _totals(trace: Trace) -> dict[str, str]:
    spent = spending(trace.spans.values())
    return {
        "cost of the models": spent.cost,
        "time": elapsed(trace.duration_ms),
        "model calls": str(spent.calls),
        "input tokens": spent.input_tokens,
        "output tokens": spent.output_tokens,
        "reused steps": f"{trace.reused_steps:,}",
    }


def _edits(trace: Trace) -> dict[str, str]:
    """What was changed by hand in a fork, and in the forks before it."""
    point, edits = trace.started.fork if trace.started else None, {}
    applied = {span.started.path for span in trace.spans.values() if span.started.edited}
    for edit in point.edits if point else ():
        step = edit.node.rpartition("/")[2]
        if edit.prompt:
            edits[f"{step} › prompt"] = edit.prompt
        if edit.model:
            edits[f"{step} › model"] = edit.model
        if edit.replaced and not edit.round and edit.path in applied:
            edits[f"{edit.path.partition('/')[2] or step} › output"] = clip(in_words(edit.value), 500)
    for span in trace.spans.values():
        for event in span.events:
            if event.type == "revised" and event.picked:
                edits[f"{span.name}, round {event.round} › candidate"] = candidate_name(
                    event.after, Candidates()
                )
    return edits


def _settings(trace: Trace) -> dict[str, str]:
    return fields({"workflow": trace.started.workflow, **trace.started.settings}) if trace.started else {}


def _result(trace: Trace) -> dict[str, str]:
    if trace.ended is None or trace.ended.status != "ok":
        return {}
    return {name or "output": text for name, text in fields(trace.ended.output).items()}
