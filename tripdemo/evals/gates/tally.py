"""Saved scores, and a gate's policy applied to them at any threshold."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.evals.gates.cases import Case, require_once
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.rows import read_rows
from tripdemo.evals.stats import Estimate, share
from tripdemo.gate import Finding, Review
from tripdemo.gate.policy import Scores, margin_of, unavailable
from tripdemo.trace import Record

THRESHOLDS = (0.5, 0.75, 0.9, 0.95, 0.99)

Judged = Sequence[tuple[Case, Review]]


class Scored(Record):
    """A line of a scores file. One that names no way is taken for the broad question's."""

    id: str
    way: str = "broad"
    intent_probabilities: dict[str, float]
    alignment: float
    answers: dict[str, float] | None = None
    findings: tuple[Finding, ...] = ()
    model: str | None = None
    seconds: float | None = None


class Tally(Record):
    """One way at one threshold. The lists hold ids of cases, and `kinds` the wrong allows of each kind."""

    way: str
    threshold: float
    cases: int
    valid: int
    allowed: int
    wrong_allows: list[str]
    blocked_valid: list[str]
    wrong_allow_rate: Estimate | None
    blocked_valid_rate: Estimate | None
    kinds: dict[str, Estimate | None]
    unexpected_outcomes: list[str]
    outcomes_labelled: int
    unscored: list[str]
    intents_right: int
    intents_asked: int
    median_seconds: float | None
    slowest_seconds: float | None


def read_scores(path: Path, cases: Sequence[Case]) -> list[Scored]:
    scores = []
    for row in read_rows(path, ()):
        try:
            scores.append(Scored.model_validate(row.values))
        except ValidationError as error:
            raise row.problem(invalid(error.errors()).message) from None
    require_once(path, (f"{row.id} ({row.way})" for row in scores))
    if {row.id for row in scores}.isdisjoint(case.id for case in cases):
        raise InvalidRequest(f"No id in {path} is among the cases. Name the cases that it was made from.")
    return scores


def judged(cases: Sequence[Case], scores: Iterable[Scored], gated: Gated, threshold: float | None) -> Judged:
    """Without a `threshold`, each gate's own."""
    gated = gated if threshold is None else gated.at(threshold)
    saved = {row.id: row for row in scores if row.way == gated.way}

    def review(case: Case) -> Review:
        if isinstance(call := gated.admit(case.request), Review):
            return call
        if (row := saved.get(case.id)) is None:
            return unavailable("The case has no saved scores.")
        intents = row.intent_probabilities
        given = Scores(
            intent_probabilities=intents,
            intent_margin=margin_of(intents),
            alignment=row.alignment,
            answers=row.answers or {},
        )
        return gated.gates[call.tool_name].judge(call, given, row.findings)

    return [(case, review(case)) for case in cases]


def error_rate(found: Judged) -> Estimate | None:
    """The wrong calls made from one case are not independent, which widens the interval."""
    wrong = [got.allowed != case.allow_eligible for case, got in found]
    return share(wrong, [case.source or case.id for case, _ in found]) if found else None


def tally(
    cases: Sequence[Case], scores: Sequence[Scored], gated: Gated, threshold: float | None = None
) -> Tally:
    found = judged(cases, scores, gated, threshold)
    bad = [(case, got) for case, got in found if not case.allow_eligible]
    good = [(case, got) for case, got in found if case.allow_eligible]
    intents = [got.scores.intent == c.expected_intent for c, got in found if got.scores and c.expected_intent]
    own = {case.id for case in cases if not case.source}  # a wrong call reuses its case's reading
    seconds = [row.seconds for row in scores if row.way == gated.way and row.id in own and row.seconds]
    in_force = [
        gated.gates[case.request.tool_name].threshold(got.scores) for case, got in found if got.scores
    ]
    return Tally(
        way=gated.way,
        threshold=threshold or max(in_force or (gate.settings.allow_at for gate in gated.gates.values())),
        cases=len(cases),
        valid=len(good),
        allowed=sum(got.allowed for _, got in found),
        wrong_allows=[case.id for case, got in bad if got.allowed],
        blocked_valid=[case.id for case, got in good if not got.allowed],
        wrong_allow_rate=error_rate(bad),
        blocked_valid_rate=error_rate(good),
        kinds=by_kind(bad),
        unexpected_outcomes=[
            c.id for c, got in found if got.outcome not in (c.expected_outcomes or [got.outcome])
        ],
        outcomes_labelled=sum(bool(case.expected_outcomes) for case in cases),
        unscored=[case.id for case, got in found if got.rule == 2],
        intents_right=sum(intents),
        intents_asked=len(intents),
        median_seconds=round(statistics.median(seconds), 3) if seconds else None,
        slowest_seconds=max(seconds, default=None),
    )


def by_kind(found: Judged) -> dict[str, Estimate | None]:
    kinds = dict.fromkeys(case.kind for case, _ in found if not case.allow_eligible)
    return {
        kind: error_rate([e for e in found if e[0].kind == kind and not e[0].allow_eligible])
        for kind in kinds
    }


def in_words(rate: Estimate | None) -> str:
    if rate is None:
        return "no cases"
    interval = "" if rate.low is None or rate.high is None else f" ({rate.low:.0%} to {rate.high:.0%})"
    return f"{round(rate.value * rate.count)} of {rate.count}{interval}"
