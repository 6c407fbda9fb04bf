"""What `tripdemo tune` learnt from labels: how to score votes, when a score passes, and when it is sure."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, FiniteFloat, ValidationError, model_validator

from tripdemo.errors import WiringError, invalid
from tripdemo.flow.identity import Identity, identity_of
from tripdemo.flow.loop import ExitRule, score_at_least
from tripdemo.flow.scores import field_of, vetoes_of
from tripdemo.flow.step import Step
from tripdemo.flow.strategies import CastVote
from tripdemo.trace.events import Record
from tripdemo.words import listed

NEAR_CERTAIN = 0.999  # a probability counts as no surer than this, since models overstate the last digits
Range = tuple[FiniteFloat, FiniteFloat]


class FittedJudge(Record):
    """How to put one judge's votes on a footing with the others'."""

    scale: Range  # of the votes that it was fitted on
    centre: FiniteFloat
    spread: Annotated[FiniteFloat, Field(gt=0)]
    odds: bool = False  # its votes are probabilities, and count by their log-odds
    cost: Annotated[FiniteFloat, Field(ge=0)] | None = None
    veto: FiniteFloat | None = None
    identity: Identity | None = None  # a table does not say who cast its votes

    def standard(self, score: float) -> float:
        if self.odds:
            score = _log_odds(min(max(score, 1 - NEAR_CERTAIN), NEAR_CERTAIN))
        return (score - self.centre) / self.spread


class Blend(Record):
    """A weighted mean of standardised votes, and the line that takes it to the labels.

    A judge whose lower scores are the better ones has a negative weight.
    """

    weights: dict[str, FiniteFloat]
    slope: FiniteFloat
    intercept: FiniteFloat


class Rung(Record):
    """One judge of a cascade. Its blend takes in the votes of the rungs before it."""

    judge: str
    blend: Blend
    pass_mark: FiniteFloat
    margin: FiniteFloat | None = None  # it is sure this far from the pass mark; without one, never


class Tuned(Record):
    """A `Vote`'s `strategy` or a `Cascade`'s `sure`. Its `passes` is a `Loop`'s `until`."""

    tripdemo_tuned: Literal[1]
    scale: Range  # of the labels
    binary: bool  # the labels have two values, so a blend gives log-odds
    judges: dict[str, FittedJudge]
    panel: Blend
    good: FiniteFloat | None = None  # the lowest label that should pass
    pass_mark: FiniteFloat | None = None
    quorum: int | None = None
    ladder: tuple[Rung, ...] = ()
    max_error: float | None = None  # what is promised of the cases that the ladder is sure of

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        named = {*self.panel.weights, *(n for rung in self.ladder for n in (rung.judge, *rung.blend.weights))}
        if strangers := named - self.judges.keys():
            raise ValueError(f"{min(strangers)} is not among its judges")
        if self.scale[0] >= self.scale[1] or (self.ladder and None in (self.good, self.pass_mark)):
            raise ValueError("its scale or its pass mark is damaged")
        return self

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Raises WiringError if the file is missing, or is not one that `tripdemo tune` saved."""
        try:
            return cls.model_validate_json(Path(path).read_text("utf-8-sig", errors="replace"))
        except OSError as error:
            raise WiringError(f"{path} cannot be read: {error.strerror}.") from None
        except ValidationError as error:
            cause = invalid(error.errors()[:1], whole="").message
            raise WiringError(f"{path} is not a file that this tripdemo's tune saved. {cause}") from None

    def text(self) -> str:
        return self.model_dump_json(indent=2, exclude_defaults=True) + "\n"

    def __call__(self, votes: Sequence[CastVote] | Mapping[str, float]) -> float:
        """A score on the labels' scale. A judge that is absent has abstained."""
        scores = votes if isinstance(votes, Mapping) else {vote.judge: vote.score for vote in votes}
        self._require_known(scores, "This vote")
        return self._score(self._blended(self.panel, scores))

    @property
    def passes(self) -> ExitRule:
        """Call it with an evaluation or a score. A cascade's evaluation has its own verdict."""
        if self.pass_mark is None:
            raise WiringError("This tuning has no pass mark. Tune again with --good.")
        reaches = score_at_least(self.pass_mark)

        def holds(evaluation: Any) -> bool:
            verdict = field_of(evaluation, "passed")
            return reaches.holds(evaluation) if verdict is None else verdict and not vetoes_of(evaluation)

        return ExitRule(reaches.label, holds, self.pass_mark)

    @property
    def veto(self) -> dict[str, float]:
        return {name: judge.veto for name, judge in self.judges.items() if judge.veto is not None}

    def at(self, rung: Rung, scores: Mapping[str, float]) -> tuple[float, bool, bool]:
        """The score after this rung, whether it passes, and whether that is sure."""
        value, mark = self._blended(rung.blend, scores), blended_from(rung.pass_mark, self.scale, self.binary)
        score, has_weight = self._score(value), not rung.blend.weights.keys().isdisjoint(scores)
        is_far = rung.margin is not None and abs(value - mark) >= rung.margin
        return (
            score,
            has_weight and score >= rung.pass_mark - 1e-9,
            has_weight and rung.judge in scores and is_far,
        )

    def doubts(self, rung: Rung) -> tuple[float, float]:
        """The scores between which a rung that has a margin is not sure."""
        mark, margin = blended_from(rung.pass_mark, self.scale, self.binary), rung.margin or 0
        return self._score(mark - margin), self._score(mark + margin)

    def check_judges(self, owner: str, judges: Iterable[Step], needed: Iterable[str]) -> None:
        """Raises WiringError unless these are the judges that it was fitted to, with all the `needed`."""
        given = {judge.name: judge for judge in judges}
        self._require_known(given, owner)
        if missing := [name for name in needed if name not in given]:
            raise WiringError(f"{owner} lacks {listed(missing)}, which its tuning needs.")
        for name, judge in given.items():
            fitted = self.judges[name].identity
            if fitted and (change := fitted.change_to(identity_of(judge))):
                raise WiringError(f"{owner}: the judge {name} {change}. Tune again.")

    def _require_known(self, names: Iterable[str], owner: str) -> None:
        if strangers := [name for name in names if name not in self.judges]:
            raise WiringError(
                f"{owner} has the judge {strangers[0]!r}, but was tuned for {listed(self.judges)}. "
                "Give it those, or tune again."
            )

    def _blended(self, blend: Blend, scores: Mapping[str, float]) -> float:
        cast = {name: weight for name, weight in blend.weights.items() if name in scores}
        total = sum(weight * self.judges[name].standard(scores[name]) for name, weight in cast.items())
        return blend.intercept + blend.slope * total / (sum(map(abs, cast.values())) or 1)

    def _score(self, value: float) -> float:
        low, high = self.scale
        return (
            low + (high - low) * (1 + math.tanh(value / 2)) / 2 if self.binary else min(max(value, low), high)
        )


def blended_from(score: float, scale: tuple[float, float], binary: bool) -> float:
    """What a blend gives, where the score is `score`."""
    share = (score - scale[0]) / (scale[1] - scale[0])
    return _log_odds(min(max(share, 1e-9), 1 - 1e-9)) if binary else score


def _log_odds(probability: float) -> float:
    return math.log(probability / (1 - probability))
