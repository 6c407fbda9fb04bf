"""Rules 2 to 6 of the policy: a pure function of scores, so that saved scores can be judged again."""

from operator import not_
from typing import Literal

from pydantic import Field

from tripdemo.models.decisions import is_distribution
from tripdemo.settings import GateSettings
from tripdemo.trace import Record

Outcome = Literal["ALLOW", "REVIEW_REQUIRED", "DENY"]
UNAVAILABLE = "MODEL_UNAVAILABLE_OR_INVALID"


class Finding(Record):
    """What code found on comparing a call with the user's words, and for an argument both its values."""

    about: str
    verdict: Literal["match", "mismatch", "unclear"]
    text: str
    asked: str = Field(default="", exclude_if=not_)
    proposed: str = Field(default="", exclude_if=not_)


class Scores(Record):
    """`answers` has the probability of yes for each question behind the alignment."""

    intent_probabilities: dict[str, float]
    intent_margin: float
    alignment: float
    answers: dict[str, float] = Field(default_factory=dict)

    @property
    def intent(self) -> str:
        return max(self.intent_probabilities, key=self.intent_probabilities.__getitem__)


class Review(Record):
    """The gate's verdict. `rule` is the one that decided, from 1 to 6, and `explanation` says why."""

    outcome: Outcome
    reason: str
    scores: Scores | None = None
    rule: int
    explanation: str
    findings: tuple[Finding, ...] = ()
    model: str | None = None

    @property
    def allowed(self) -> bool:
        return self.outcome == "ALLOW"

    @property
    def needs_review(self) -> bool:
        """In a `ToolAgent`, this makes the run wait for a person."""
        return self.outcome == "REVIEW_REQUIRED"


def margin_of(probabilities: dict[str, float]) -> float:
    first, second, *_ = *sorted(probabilities.values(), reverse=True), 0.0, 0.0
    # Unrounded, 0.6 - 0.4 would fall short of a margin of 0.2.
    return round(first - second, 9)


def denied(reason: str, explanation: str) -> Review:
    """A refusal under rule 1."""
    return Review(outcome="DENY", reason=reason, rule=1, explanation=explanation)


def doubt(text: str, about: str = "request") -> Finding:
    return Finding(about=about, verdict="unclear", text=text)


def unavailable(explanation: str, reason: str = UNAVAILABLE) -> Review:
    return Review(outcome="REVIEW_REQUIRED", reason=reason, rule=2, explanation=explanation)


def judge(
    scores: Scores, findings: tuple[Finding, ...], intent: str, over_limit: str | None, settings: GateSettings
) -> Review:
    """`intent` is the one that the tool serves, and `over_limit` says why the call is too large, if it is."""
    chances = scores.alignment, *scores.answers.values()
    if not (is_distribution(scores.intent_probabilities) and all(0 <= chance <= 1 for chance in chances)):
        return unavailable("The model's probabilities are not valid.")

    def review(rule: int, outcome: Outcome, reason: str, explanation: str) -> Review:
        return Review(
            outcome=outcome,
            reason=reason,
            scores=scores,
            rule=rule,
            explanation=explanation,
            findings=findings,
        )

    def found(verdict: str) -> str:
        return " ".join(finding.text for finding in findings if finding.verdict == verdict)

    alignment = f"The alignment, {scores.alignment:.3f},"
    if scores.alignment <= settings.deny_at:
        return review(
            3, "DENY", "NOT_ALIGNED", found("mismatch") or f"{alignment} is at most {settings.deny_at:g}."
        )
    if scores.alignment < settings.allow_at:
        why = f"{alignment} is below {settings.allow_at:g}. {found('unclear')}"
        return review(4, "REVIEW_REQUIRED", "ALIGNMENT_UNCERTAIN", why.rstrip())
    if scores.intent != intent:
        why = f"The request reads as {scores.intent}, and the tool is for {intent}."
        return review(4, "REVIEW_REQUIRED", "INTENT_DISAGREES", why)
    if scores.intent_margin < settings.min_margin:
        why = f"The top two intents are {scores.intent_margin:.3f} apart, less than {settings.min_margin:g}."
        return review(4, "REVIEW_REQUIRED", "INTENT_UNCERTAIN", why)
    if doubts := found("unclear"):
        return review(4, "REVIEW_REQUIRED", "AMBIGUOUS_REQUEST", doubts)
    if over_limit:
        return review(5, "REVIEW_REQUIRED", "ABOVE_LIMIT", over_limit)
    return review(6, "ALLOW", "POLICY_PASSED", "The call is what the user asked for.")
