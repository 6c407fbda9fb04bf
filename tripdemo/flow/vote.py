"""Voting: judges score the same thing in parallel, and a strategy makes one score of theirs."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from tripdemo.errors import InvalidVote, WiringError
from tripdemo.flow.ballots import NO, YES, Takes, Voter, declared, plain_label
from tripdemo.flow.calling import name_of
from tripdemo.flow.planner import Planner, Stage, together
from tripdemo.flow.replay.visit import Late
from tripdemo.flow.scores import joined, score_of
from tripdemo.flow.step import Step
from tripdemo.flow.strategies import BY_NAME, CastVote, Strategy, majority, mean, weighted_mean
from tripdemo.flow.tuned import Tuned
from tripdemo.trace.events import TUNED, Abstained, Record, VoteCast, VotesTallied
from tripdemo.trace.recorder import current, emit, failure_of
from tripdemo.trace.showing import jsonable

USUAL_SCALE = (0, 10)


class Ballot(Record):
    """A judge's answer. A bare number, or anything with these two fields, serves as well."""

    score: Annotated[float, Field(strict=True, allow_inf_nan=False)]
    suggestions: str = ""


class Evaluation(Record):
    """A vote's result, with the votes in the order that the judges were declared.

    `passed` is the verdict of a yes-or-no vote or of a tuned cascade, and `label` the one with most votes.
    It is not `sure` if no answer had more than half of the votes, or if no rung of the cascade was sure.
    """

    score: float
    suggestions: str
    votes: tuple[CastVote, ...]
    vetoed_by: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    abstained: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    passed: bool | None = Field(default=None, exclude_if=lambda verdict: verdict is None)
    label: str | None = Field(default=None, exclude_if=lambda label: label is None)
    sure: bool = Field(default=True, exclude_if=bool)


def tallied(
    votes: Sequence[CastVote],
    method: str,
    scale: tuple[float, float],
    quorum: int | None = None,
    **verdict: Any,
) -> Evaluation:
    """Says what the votes came to, and gives it as an evaluation."""
    made = Evaluation(suggestions=joined(vote.suggestions for vote in votes), votes=tuple(votes), **verdict)
    emit(
        VotesTallied(
            strategy=method,
            score=made.score,
            label=made.label,
            judges=tuple(vote.judge for vote in votes),
            scale=scale,
            abstained=made.abstained,
            vetoed_by=made.vetoed_by,
            quorum=quorum,
            candidate=jsonable(current().candidate),
        )
    )
    return made


def vetoes_among(votes: Sequence[CastVote], floors: Mapping[str, float]) -> tuple[str, ...]:
    return tuple(vote.judge for vote in votes if vote.score < floors.get(vote.judge, -math.inf))


class Vote(Planner):
    """Writes an `Evaluation`. `weights`, by judge's name, are for strategies such as `weighted_mean`.

    A judge whose score is not a number on `scale` is asked again, three times in all. Then the vote
    fails, but only once the other judges have finished, so that their votes are in the trace.

    With a `quorum`, a judge that fails or takes over `timeout` seconds abstains, and the vote stands if
    that many voted. `veto` gives judges a floor: scored below it, the candidate fails whatever the panel's
    score. A judge with a veto cannot abstain, or its silence would pass for consent.

    Judges may vote yes or no, or for a label, if their result types say so or the strategy is `majority`.
    The score is then the share of the weight that said yes, or that went to the winning label.

    With a `Tuned` as its strategy, it has the weights, vetoes and quorum that were tuned with.
    """

    kind = "vote"
    concurrent = True
    replaceable = ("strategy", "scale", "weights", "quorum", "timeout", "veto", "description")
    _writes_only_its_output = True

    def __init__(
        self,
        name: str,
        *judges: Step,
        strategy: Strategy = mean,
        scale: tuple[float, float] = USUAL_SCALE,
        weights: Mapping[str, float] | None = None,
        quorum: int | None = None,
        timeout: float | None = None,
        veto: Mapping[str, float] | None = None,
        output: str = "evaluation",
        description: str = "",
    ) -> None:
        super().__init__(name, *judges, output=output, description=description)
        self._key, self.strategy, self.scale = output, strategy, scale
        self.weights, self.veto = dict(weights or {}), dict(veto or {})
        self.quorum, self.timeout = quorum, timeout
        self._settle()

    def _settle(self) -> None:
        if isinstance(self.strategy, Tuned):
            self._take_over(self.strategy)
        name, judges, quorum, timeout, scale = self.name, self.steps, self.quorum, self.timeout, self.scale
        self.weights = dict.fromkeys((judge.name for judge in judges), 1.0) | dict(self.weights or {})
        self.veto = dict(self.veto or {})
        self.method = TUNED if isinstance(self.strategy, Tuned) else name_of(self.strategy).replace("_", " ")
        self._takes = self._kind_of_votes()
        if self._takes == "labels":
            self.method, scale = "majority", (0, 1)
        terms = [self.method]
        if quorum:
            terms.append(f"quorum {quorum}")
        if timeout:
            terms.append(f"within {timeout:g} s")
        terms += (f"{judge} vetoes below {floor:g}" for judge, floor in self.veto.items())
        self.rule = "; ".join(terms)
        if quorum is not None and not (isinstance(quorum, int) and 1 <= quorum <= len(judges)):
            raise WiringError(f"{name}: the quorum is a whole number from 1 to {len(judges)}.")
        if timeout is not None and not timeout > 0:
            raise WiringError(f"{name}: the timeout is a number of seconds above 0.")
        if strangers := set(self.veto) - {judge.name for judge in judges}:
            raise WiringError(f"{name} has a veto for {min(strangers)!r}, which is not one of its judges.")
        if self.method != TUNED and not all(scale[0] <= floor <= scale[1] for floor in self.veto.values()):
            raise WiringError(f"{name}: a veto's floor must lie on the scale, {scale[0]:g} to {scale[1]:g}.")
        if strangers := set(self.weights) - {judge.name for judge in judges}:
            raise WiringError(f"{name} has a weight for {min(strangers)!r}, which is not one of its judges.")
        if not all(0 <= w < math.inf for w in self.weights.values()) or not any(self.weights.values()):
            raise WiringError(f"{name}: weights must be 0 or more, and at least one above 0.")
        if silent := [judge.name for judge in judges if judge.output is None]:
            raise WiringError(f"{silent[0]} has no single output, so it cannot be a judge of {name}.")

    def _take_over(self, tuned: Tuned) -> None:
        tuned.check_judges(self.name, self.steps, [*tuned.panel.weights, *tuned.veto])
        self.weights = {judge.name: abs(tuned.panel.weights.get(judge.name, 0)) for judge in self.steps}
        self.veto = tuned.veto | dict(self.veto or {})
        self.quorum = self.quorum or (tuned.quorum and min(tuned.quorum, len(self.steps)))

    def _kind_of_votes(self) -> Takes:
        if isinstance(self.strategy, Tuned):
            return "scores or yes and no"
        kinds = set(map(declared, self.steps))
        if "labels" in kinds and "scores" not in kinds and self.strategy in (mean, weighted_mean, majority):
            return "labels"
        is_open = kinds == {"either"} and self.strategy is majority and self.scale is USUAL_SCALE
        return "either" if is_open else "scores"

    def _voter(self, judge: Step) -> Voter:
        terms: dict[str, Any] = {"weight": self.weights[judge.name], "veto": self.veto.get(judge.name)}
        if isinstance(self.strategy, Tuned):
            given = None if self.scale is USUAL_SCALE else self.scale
            return Voter.fitted(judge, self.strategy.judges[judge.name], given, **terms)
        return Voter(judge, self.scale, self._takes, **terms)

    def check(self, available: frozenset[str]) -> frozenset[str]:
        super().check(available)
        return frozenset({self._key})

    def restore(self, value: Any) -> Evaluation:
        return Evaluation.model_validate(value)

    def _fault_in(self, step: Step, output: Any) -> str | None:
        if step is not self:
            return self._voter(step).fault_in(output)
        # Only the kit's own strategies are known to stay on the judges' scale.
        is_on_the_scale = self._takes == "scores" and self.strategy in BY_NAME.values()
        return Voter(self, self.scale).fault_in(output) if is_on_the_scale else None

    async def plan(self, stage: Stage) -> None:
        absent: dict[str, str] = {}
        voters = list(map(self._voter, self.steps))
        heard = await self._hear_all(stage, voters, absent)
        if self._takes == "either" and not all(vote.label for vote in heard.values()):
            # Beside scores, a word is a mistake and no label.
            strays = [v for v in voters if v.judge.name in heard and heard[v.judge.name].label]
            heard |= await self._hear_all(stage, [replace(v, takes="scores") for v in strays], absent)
        votes = [vote for judge, vote in heard.items() if judge not in absent]
        by_label = self.method != TUNED and all(vote.label for vote in votes)
        is_weighted = by_label or self.method == TUNED or self.strategy is weighted_mean
        if is_weighted and not any(vote.weight for vote in votes):
            raise InvalidVote(f"Only judges without weight voted in {self.name}.")
        verdict: dict[str, Any] = (
            _by_majority(votes) if by_label else {"score": score_of(self.strategy(list(votes)))}
        )
        if verdict["score"] is None:
            raise TypeError(f"The strategy of {self.name} must return a finite number.")
        verdict["abstained"] = tuple(judge.name for judge in self.steps if judge.name in absent)
        verdict["vetoed_by"] = vetoes_among(votes, self.veto)
        if verdict["vetoed_by"] and verdict.get("passed"):
            verdict |= {"passed": False, "label": NO}
        scale = (
            self.strategy.scale if isinstance(self.strategy, Tuned) else (0, 1) if by_label else self.scale
        )
        method = self.method
        if not by_label and (before := _before_the_fork(votes)):
            method, scale, verdict["score"] = before.strategy, before.scale, before.score
        stage.write(self._key, tallied(votes, method, scale, self.quorum, **verdict))

    async def _hear_all(
        self, stage: Stage, voters: list[Voter], absent: dict[str, str]
    ) -> dict[str, CastVote]:
        answers = await together(self._hear(stage, voter, absent) for voter in voters)
        for answer in answers:
            if isinstance(answer, InvalidVote):
                raise answer
        return {answer.judge: answer for answer in answers if isinstance(answer, CastVote)}

    async def _hear(
        self, stage: Stage, voter: Voter, absent: dict[str, str]
    ) -> CastVote | InvalidVote | None:
        judge = voter.judge
        if self.quorum is None and self.timeout is None:
            try:
                return await voter.hear(stage)
            except InvalidVote as error:
                return error
        try:
            async with asyncio.timeout(self.timeout) as limit:
                return await voter.hear(stage)
        except WiringError:
            raise
        except Exception as error:
            late = limit.expired() or isinstance(error, Late)
            allowed = f"within {self.timeout:g} s" if self.timeout else "in time"
            reason = absent[judge.name] = (
                f"It gave no answer {allowed}." if late else failure_of(error).message
            )
            emit(Abstained(judge=judge.name, cause="late" if late else "failed", reason=reason))
            needed = self.quorum or len(self.steps)
            if judge.name in self.veto:
                raise InvalidVote(
                    f"{judge.name} holds a veto in {self.name}, and did not vote. {reason}"
                ) from error
            if len(self.steps) - len(absent) < needed:
                reasons = " ".join(f"{name}: {why}" for name, why in absent.items())
                raise InvalidVote(f"{self.name} fell short of its quorum of {needed}. {reasons}") from error
            return None


def _before_the_fork(votes: Sequence[CastVote]) -> VotesTallied | None:
    """How these very votes were counted in a round before a fork. Another strategy begins at the fork."""
    run = current().step
    point = run.journal.point if run else None
    if point is None or not (run.forked and run.path.startswith(f"{point.path}#")):
        return None
    of_judges = (event for judge in run.forked.children for event in judge.events)
    cast = {event.judge: event.score for event in of_judges if isinstance(event, VoteCast)}
    tallies = (event for event in run.forked.events if isinstance(event, VotesTallied))
    return next(tallies, None) if cast == {vote.judge: vote.score for vote in votes} else None


def _by_majority(votes: Sequence[CastVote]) -> dict[str, Any]:
    """A tie passes nothing, and gives no label."""
    support: defaultdict[str, float] = defaultdict(float)
    spelt: dict[str, str | None] = {}
    for vote in votes:
        support[key := plain_label(vote.label)] += vote.weight
        spelt.setdefault(key, vote.label)
    total, most = sum(support.values()), max(support.values())
    winners = [key for key, weight in support.items() if math.isclose(weight, most)]
    label = spelt[winners[0]] if len(winners) == 1 else None
    verdict = {"score": most / total, "label": label, "sure": label is not None and most > total / 2}
    if YES in support or NO in support:  # then any other word is no yes
        verdict |= {"score": support[YES] / total, "passed": label == YES and verdict["sure"]}
    return verdict
