"""A person's word on something that a model judged, kept as a labelled case.

It is a rating of a loop's round, an answer to the question at the end of a cascade, or a decision on a tool
call that a gate held.
"""

import time
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.flow.ballots import NO, YES, label_of
from tripdemo.flow.reviewing import is_review
from tripdemo.flow.scores import score_of
from tripdemo.store import Database
from tripdemo.store import ratings as store
from tripdemo.trace import Span, Trace
from tripdemo.trace.events import VoteCast
from tripdemo.trace.plain import to_json
from tripdemo.trace.showing import jsonable

ANSWER = 0  # in place of a round's number
ANSWERS = "-answers"  # ends the name of a cascade's labels
REVIEWS = "-reviews"  # ends the name of the decisions on a tool's calls
_LARGEST_CASE = 200_000  # characters


def keep(
    database: Database,
    owner: str,
    trace: Trace,
    span: Span,
    subject: str,
    case: dict[str, Any],
    round: int = ANSWER,
    rating: float = 0,
) -> None:
    assert trace.started
    if len(text := to_json(trace.started.inputs | case)) > _LARGEST_CASE:
        raise InvalidRequest("This candidate is too large to keep as a case.")
    row = {"owner": owner, "run_id": trace.started.run_id, "span": span.id, "round": round, "rating": rating}
    store.put(database, row | {"case": text, "workflow": subject[-200:], "created": time.time()})


def case_in(judge: Span | None) -> dict[str, Any]:
    """All that the judges under this span read from outside their vote, and under `votes` what they gave."""
    steps = [span for span in judge.walk() if span.started.node] if judge else []
    steps = [span for span in steps if span.started.kind != "ask"]
    shared = [span for span in steps if span.parent and span.parent.started.kind not in ("vote", "cascade")]
    written = {key for span in shared if span.ended for key in span.ended.writes}
    read = {key: value for span in steps for key, value in span.started.inputs.items() if key not in written}
    votes = {e.judge: e.score for span in steps for e in span.events if isinstance(e, VoteCast)}
    return read | ({"votes": votes} if votes and "votes" not in read else {})


def cascade_asking(trace: Trace) -> Span | None:
    """The cascade whose own question a run waits at."""
    asked = trace.spans.get(trace.question.span) if trace.question else None
    above = asked.parent if asked and asked.started.node else None
    return above if above and above.started.kind == "cascade" else None


def answered(cascade: Span, answer: Any) -> dict[str, Any]:
    """The case that an answer labels. Rungs that gave scores and cast no votes count as votes too."""
    given = {rung.name: _as_a_label(rung.output) for rung in cascade.children if rung.status == "ok"}
    votes = {name: vote for name, vote in given.items() if isinstance(vote, float)}
    return ({"votes": votes} if votes else {}) | case_in(cascade) | {"label": _as_a_label(jsonable(answer))}


def keep_answer(database: Database, owner: str, trace: Trace, cascade: Span, case: dict[str, Any]) -> None:
    assert trace.started
    name = ".".join(dict.fromkeys([trace.started.workflow, cascade.name]))
    keep(database, owner, trace, cascade, f"{name}{ANSWERS}", case)


def review_asking(trace: Trace) -> Span | None:
    """The review of a tool call that a run waits at."""
    asked = trace.spans.get(trace.question.span) if trace.question else None
    return asked if asked and is_review(asked) else None


def keep_review(database: Database, owner: str, trace: Trace, call: Span, case: dict[str, Any]) -> None:
    assert trace.started
    keep(
        database, owner, trace, call, f"{trace.started.workflow}.{case['request']['toolName']}{REVIEWS}", case
    )


def _as_a_label(value: Any) -> Any:
    """A number for a score or a yes or no, and anything else as it is."""
    score = score_of(value)
    return {YES: 1.0, NO: 0.0}.get(label_of(value) or "", value) if score is None else score
