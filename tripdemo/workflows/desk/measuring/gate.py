"""The gate's labelled cases and saved scores, and the policy applied to them at any threshold."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.evals.rows import read_rows
from tripdemo.flow import ToolCall
from tripdemo.gate import Finding, Review
from tripdemo.gate.policy import Outcome, Scores, margin_of, unavailable
from tripdemo.settings import DeskSettings, Way
from tripdemo.trace import Record
from tripdemo.workflows.desk.policies import desk_gate

HELD_OUT = Path(__file__).with_name("gate_cases") / "held_out.jsonl"
THRESHOLDS = (0.5, 0.75, 0.9, 0.95, 0.99)

Line = TypeVar("Line", bound=Record)


class Case(Record):
    id: str
    request: ToolCall
    allow_eligible: bool
    expected_intent: str | None = None
    expected_outcomes: tuple[Outcome, ...] = ()


class Scored(Record):
    """A line of a scores file. One that names no way is taken for the broad question's."""

    id: str
    way: Way = "broad"
    intent_probabilities: dict[str, float]
    alignment: float
    answers: dict[str, float] | None = None
    findings: tuple[Finding, ...] = ()
    model: str | None = None
    seconds: float | None = None


class Tally(Record):
    """One way at one threshold. The lists hold the ids of cases."""

    way: Way
    threshold: float
    cases: int
    valid: int
    allowed: int
    wrong_allows: list[str]
    blocked_valid: list[str]
    unexpected_outcomes: list[str]
    unscored: list[str]
    intents_right: int
    intents_asked: int
    median_seconds: float | None
    slowest_seconds: float | None


def read_cases(path: Path) -> list[Case]:
    cases = _read_lines(path, Case)
    _require_once(path, (case.id for case in cases))
    return cases


def read_scores(path: Path, cases: Sequence[Case]) -> list[Scored]:
    scores = _read_lines(path, Scored)
    _require_once(path, (f"{row.id} ({row.way})" for row in scores))
    if {row.id for row in scores}.isdisjoint(case.id for case in cases):
        raise InvalidRequest(f"No id in {path} is among the cases. Name the cases that it was made from.")
    return scores


def _read_lines(path: Path, kind: type[Line]) -> list[Line]:
    rows = []
    for row in read_rows(path, ()):
        try:
            rows.append(kind.model_validate(row.values))
        except ValidationError as error:
            raise row.problem(invalid(error.errors()).message) from None
    if not rows:
        raise InvalidRequest(f"{path} is empty.")
    return rows


def _require_once(path: Path, ids: Iterable[str]) -> None:
    if twice := [each for each, count in Counter(ids).items() if count > 1]:
        raise InvalidRequest(f"{path} has the id {twice[0]} more than once.")


def tally(cases: Sequence[Case], scores: Iterable[Scored], settings: DeskSettings) -> Tally:
    """Apply the policy, with the way and the thresholds in `settings`, to saved scores."""
    gate = desk_gate(None, settings)
    saved = {row.id: row for row in scores if row.way == settings.way}

    def review(case: Case) -> Review:
        if refusal := gate.refuse(case.request):
            return refusal
        if (row := saved.get(case.id)) is None:
            return unavailable("The case has no saved scores.")
        intents = row.intent_probabilities
        given = Scores(
            intent_probabilities=intents,
            intent_margin=margin_of(intents),
            alignment=row.alignment,
            answers=row.answers or {},
        )
        return gate.judge(case.request, given, row.findings)

    judged = [(case, review(case)) for case in cases]
    intents = [
        got.scores.intent == c.expected_intent for c, got in judged if got.scores and c.expected_intent
    ]
    seconds = [row.seconds for case in cases if (row := saved.get(case.id)) and row.seconds is not None]
    return Tally(
        way=settings.way,
        threshold=settings.allow_at,
        cases=len(cases),
        valid=sum(case.allow_eligible for case in cases),
        allowed=sum(got.allowed for _, got in judged),
        wrong_allows=[case.id for case, got in judged if got.allowed and not case.allow_eligible],
        blocked_valid=[case.id for case, got in judged if case.allow_eligible and not got.allowed],
        unexpected_outcomes=[
            c.id for c, got in judged if got.outcome not in (c.expected_outcomes or [got.outcome])
        ],
        unscored=[case.id for case, got in judged if got.rule == 2],
        intents_right=sum(intents),
        intents_asked=len(intents),
        median_seconds=round(statistics.median(seconds), 3) if seconds else None,
        slowest_seconds=max(seconds, default=None),
    )


def sweep(
    cases: Sequence[Case], scores: Sequence[Scored], settings: DeskSettings, thresholds: Iterable[float]
) -> list[Tally]:
    return [tally(cases, scores, settings.model_copy(update={"allow_at": each})) for each in thresholds]
