"""Visitors' ratings of the candidates of rounds, and their export as labelled cases."""

import csv
import io
import json
import time
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.evals.rows import as_cell
from tripdemo.store import Database
from tripdemo.store import ratings as store
from tripdemo.trace import Span, Trace
from tripdemo.trace.events import RoundDecided
from tripdemo.trace.plain import to_json

LOWEST, HIGHEST = 1, 5
_LARGEST_CASE = 200_000  # characters


def rate(database: Database, owner: str, trace: Trace, loop: str | int, round: int, rating: float) -> None:
    """Rate what a round judged. `loop` is the loop's path or the number of its span."""
    if isinstance(rating, bool) or not isinstance(rating, int | float) or not LOWEST <= rating <= HIGHEST:
        raise InvalidRequest(f"A rating is a number from {LOWEST} to {HIGHEST}.", field="rating")
    loops = (s for s in trace.spans.values() if s.started.kind == "loop" and loop in (s.id, s.started.path))
    span = next(loops, None)
    decided = [e for e in span.events if isinstance(e, RoundDecided) and e.round == round] if span else []
    if trace.started is None or span is None or not decided:
        raise InvalidRequest("This run has no such round to rate.", field="round")
    case = to_json(trace.started.inputs | _judged(span, decided[-1]))
    if len(case) > _LARGEST_CASE:
        raise InvalidRequest("This candidate is too large to keep as a case.")
    # Each loop judges another kind of thing, so its ratings are cases of their own.
    several = len({s.name for s in trace.spans.values() if s.started.kind == "loop"}) > 1
    subject = f"{trace.started.workflow}.{span.name}" if several else trace.started.workflow
    row = {"owner": owner, "run_id": trace.started.run_id, "span": span.id, "round": round, "rating": rating}
    store.put(database, row | {"case": case, "workflow": subject[:200], "created": time.time()})


def _judged(loop: Span, decided: RoundDecided) -> dict[str, Any]:
    """The candidate, and whatever else the round's judges read from outside their vote."""
    judge = next((span for span in loop.children if span.started.round == decided.round), None)
    steps = [span for span in judge.walk() if span.started.node] if judge else []
    shared = [span for span in steps if span.parent and span.parent.started.kind != "vote"]
    written = {key for span in shared if span.ended for key in span.ended.writes}
    read = {key: value for span in steps for key, value in span.started.inputs.items() if key not in written}
    return read | {next(iter(loop.started.inputs), "candidate"): decided.candidate}


def ratings_of(database: Database, owner: str, trace: Trace) -> list[dict[str, Any]]:
    """Each of a visitor's ratings in a run, with its `loop` (a path), `span`, `round` and `score`."""
    rows = store.of(database, owner, run_id=trace.started.run_id) if trace.started else []
    return [
        {
            "loop": trace.spans[row.span].started.path,
            "span": row.span,
            "round": row.round,
            "score": row.rating,
        }
        for row in rows
        if row.span in trace.spans
    ]


def as_cases(database: Database, owner: str, workflow: str, form: str) -> str:
    """As "csv" or "jsonl", for `tripdemo eval judges`."""
    cases = [
        json.loads(row.case) | {"label": row.rating, "label_scale": f"{LOWEST} to {HIGHEST}"}
        for row in store.of(database, owner, workflow=workflow)
    ]
    if form == "jsonl":
        return "".join(to_json(case) + "\n" for case in cases)
    names, text = list(dict.fromkeys(name for case in cases for name in case)), io.StringIO()
    rows = [names, *([case.get(name, "") for name in names] for case in cases)]
    # All text is quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([map(as_cell, row) for row in rows])
    return "\ufeff" + text.getvalue()
