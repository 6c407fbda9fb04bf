"""Visitors' ratings of the candidates of rounds, and all their labels as cases and as votes."""

import csv
import io
import json
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.evals.rows import as_cell
from tripdemo.runs import labels
from tripdemo.store import Database
from tripdemo.store import ratings as store
from tripdemo.trace import Trace
from tripdemo.trace.events import RoundDecided
from tripdemo.trace.plain import to_json

LOWEST, HIGHEST = 1, 5


def rate(database: Database, owner: str, trace: Trace, loop: str | int, round: int, rating: float) -> None:
    """Rate what a round judged. `loop` is the loop's path or the number of its span."""
    if isinstance(rating, bool) or not isinstance(rating, int | float) or not LOWEST <= rating <= HIGHEST:
        raise InvalidRequest(f"A rating is a number from {LOWEST} to {HIGHEST}.", field="rating")
    loops = (s for s in trace.spans.values() if s.started.kind == "loop" and loop in (s.id, s.started.path))
    span = next(loops, None)
    decided = [e for e in span.events if isinstance(e, RoundDecided) and e.round == round] if span else []
    if trace.started is None or span is None or not decided:
        raise InvalidRequest("This run has no such round to rate.", field="round")
    judge = next((each for each in span.children if each.started.round == round), None)
    case = labels.case_in(judge) | {next(iter(span.started.inputs), "candidate"): decided[-1].candidate}
    # Each loop judges another kind of thing, so its ratings are cases of their own.
    several = len({s.name for s in trace.spans.values() if s.started.kind == "loop"}) > 1
    subject = f"{trace.started.workflow}.{span.name}" if several else trace.started.workflow
    labels.keep(database, owner, trace, span, subject, case, round, rating)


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
        if row.span in trace.spans and row.round != labels.ANSWER
    ]


def cases_of(database: Database, owner: str, subject: str) -> list[dict[str, Any]]:
    """Each with its `label`, and the `run` that it is from."""
    scale = f"{LOWEST} to {HIGHEST}"
    return [
        {"run": row.run_id}
        | json.loads(row.case)
        | ({} if row.round == labels.ANSWER else {"label": row.rating, "label_scale": scale})
        for row in store.of(database, owner, workflow=subject)
    ]


def votes_of(case: dict[str, Any]) -> dict[str, float]:
    votes = case.get("votes")
    return votes if isinstance(votes, dict) and all(isinstance(v, float) for v in votes.values()) else {}


def as_cases(database: Database, owner: str, workflow: str, form: str) -> str:
    """As "csv" or "jsonl", for `tripdemo tune` and `tripdemo eval judges`."""
    cases = cases_of(database, owner, workflow)
    if form == "jsonl":
        return "".join(to_json(case) + "\n" for case in cases)
    for case in cases:
        case |= {f"votes.{judge}": vote for judge, vote in votes_of(case).items()}
        if votes_of(case):
            del case["votes"]
    names, text = list(dict.fromkeys(name for case in cases for name in case)), io.StringIO()
    rows = [names, *([case.get(name, "") for name in names] for case in cases)]
    # All text is quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows([map(as_cell, row) for row in rows])
    return "\ufeff" + text.getvalue()
