"""A cascade: steps from the cheapest to the dearest, which run only until one of them is sure."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from tripdemo.errors import InvalidVote, ModelFailed, WiringError
from tripdemo.flow.ask import Ask
from tripdemo.flow.ballots import NO, YES, Voter, label_of
from tripdemo.flow.calling import words_for
from tripdemo.flow.planner import Planner, Stage
from tripdemo.flow.scores import score_of, score_text, suggestions_of
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.strategies import CastVote
from tripdemo.flow.tuned import Rung, Tuned
from tripdemo.flow.vote import Evaluation, tallied, vetoes_among
from tripdemo.trace.events import TUNED, Abstained, RungTried, VoteCast
from tripdemo.trace.recorder import current, emit
from tripdemo.words import listed, with_full_stop


class Cascade(Planner):
    """Runs its steps, the rungs, in order until a result is `sure`, and writes that result.

    A rung whose model fails is passed over, unless it is the last. If none is sure, the last result stands.
    The last step may be an `Ask`, whose answer always counts. A rung may read what those before it wrote.

    With a `Tuned`, the rungs are judges. They run in the tuned order, those that were tuned away are left
    out, and the result is an `Evaluation`. `scale` is that of the judges' scores, as in a `Vote`.
    """

    kind = "cascade"
    _writes_only_its_output = True

    def __init__(
        self,
        name: str,
        *steps: Step,
        sure: Callable[[Any], object] | Tuned,
        output: str | None = None,
        scale: tuple[float, float] | None = None,
        description: str = "",
    ) -> None:
        super().__init__(name, *steps, description=description)
        if not callable(sure) or isinstance(sure, Step) or inspect.iscoroutinefunction(sure):
            raise WiringError(f"{name}: `sure` is a plain function or a Tuned. Slow work belongs in a step.")
        if silent := [step.name for step in steps if step.output is None]:
            raise WiringError(f"{silent[0]} has no single output, so it cannot be a rung of {name}.")
        if early := [step.name for step in steps[:-1] if isinstance(step, Ask)]:
            raise WiringError(f"{name}: {early[0]} asks a person, so it must be the last step.")
        self.sure, self.scale = sure, scale
        self.judges = tuple(step for step in steps if not isinstance(step, Ask))
        if isinstance(sure, Tuned):
            self.steps, self.rule = self._in_tuned_order(sure), "the first that is sure, as tuned"
            self.output = self._key = output or "evaluation"
        else:
            keys = {step.output for step in self.judges}
            self.output = self._key = output or (keys.pop() if len(keys) == 1 else None) or name
            self._test = f"the test “{words}”" if (words := words_for(sure)) else "its test"
            self.rule = f"the first that passes {self._test}"

    def _in_tuned_order(self, tuned: Tuned) -> tuple[Step, ...]:
        if not tuned.ladder:
            raise WiringError(f"{self.name}: this tuning has no cascade. Tune with --cost or --max-error.")
        order = [rung.judge for rung in tuned.ladder]
        tuned.check_judges(self.name, self.judges, order)
        person = self.steps[len(self.judges) :]
        if any(step.result_type() is str for step in person):
            raise WiringError(f"{self.name}: {person[0].name} needs reply=bool, or reply=float for a rating.")
        by_name = {judge.name: judge for judge in self.judges}
        return (*(by_name[judge] for judge in order), *person)

    def check(self, available: frozenset[str]) -> frozenset[str]:
        for step in self.steps:
            available |= step.check(available) | {self._key}
        return frozenset({self._key})

    def result_type(self) -> Any:
        if isinstance(self.sure, Tuned):
            return Evaluation
        first, *others = (step.result_type() for step in self.steps)
        return first if all(other == first for other in others) else Any

    def _fault_in(self, step: Step, output: Any) -> str | None:
        fitted = (
            self.sure.judges.get(step.name) if isinstance(self.sure, Tuned) and step is not self else None
        )
        return Voter.fitted(step, fitted, self.scale).fault_in(output) if fitted else None

    def restore(self, value: Any) -> Any:
        return (
            Evaluation.model_validate(value) if isinstance(self.sure, Tuned) else self.steps[0].restore(value)
        )

    async def plan(self, stage: Stage) -> None:
        if isinstance(self.sure, Tuned):
            stage.write(self._key, await self._judged(stage, self.sure))
        else:
            stage.write(self._key, await self._first_sure(stage, self.sure))

    async def _first_sure(self, stage: Stage, is_sure: Callable[[Any], object]) -> Any:
        earlier: dict[str, Any] = {}
        for step in self.steps:
            try:
                written = await stage.branch(step, given=self._shown_to(step, earlier, stage))
            except ModelFailed as error:
                if step is self.steps[-1]:
                    raise
                earlier = dict.fromkeys([step.output or "", self._key]) | earlier
                self._tell(step, False, with_full_stop(f"It failed: {error.message}"))
                continue
            result = written.get(step.output or "")
            earlier |= {**written, self._key: result}
            sure = isinstance(step, Ask) or bool(is_sure(result))
            passed = f"Its result {'passed' if sure else 'did not pass'} {self._test}."
            self._tell(step, sure, "" if isinstance(step, Ask) else passed)
            if sure:
                break
        return result

    def _shown_to(self, step: Step, earlier: Scope, stage: Stage) -> Scope:
        """Where the rungs revise a value, each gets the original. A person is shown the latest try."""
        first = [inner for _, inner in self.steps[0].walk()]
        revised = {key for inner in first for key in (*inner.inputs, *inner.optional_inputs)}
        kept = () if isinstance(step, Ask) else revised & stage.scope.keys()
        return {key: value for key, value in earlier.items() if key not in kept}

    async def _judged(self, stage: Stage, tuned: Tuned) -> Evaluation:
        votes, absent = list[CastVote](), list[str]()
        for step, rung in zip(self.steps, tuned.ladder, strict=False):
            fitted = tuned.judges[rung.judge]
            try:
                voter = Voter.fitted(step, fitted, self.scale, veto=fitted.veto)
                votes.append(await voter.hear(stage))
            except ModelFailed as error:
                if fitted.veto is not None or (step is self.steps[-1] and not votes):
                    raise
                absent.append(step.name)
                emit(Abstained(judge=step.name, cause="failed", reason=error.message))
            score, passed, sure = tuned.at(rung, {vote.judge: vote.score for vote in votes})
            vetoes = vetoes_among(votes, tuned.veto)
            reason = "It gave no vote." if step.name in absent else _why(tuned, rung, score, sure)
            if vetoes and rung.margin is not None:
                sure, reason = True, f"{listed(vetoes)} vetoed it."
            self._tell(step, sure, reason)
            if sure:
                break
        # Where an error is promised, a doubtful case is not for the models to pass.
        passed = passed and not vetoes and (sure or tuned.max_error is None)
        verdict: dict[str, Any] = {"score": score, "sure": sure, "passed": passed}
        if not sure and isinstance(person := self.steps[-1], Ask):
            so_far = Evaluation(suggestions="", votes=tuple(votes), **verdict)
            verdict, vetoes = await self._asked(stage, person, tuned, so_far, votes), ()
        return tallied(votes, TUNED, tuned.scale, abstained=tuple(absent), vetoed_by=vetoes, **verdict)

    async def _asked(
        self, stage: Stage, person: Ask, tuned: Tuned, so_far: Evaluation, votes: list[CastVote]
    ) -> dict[str, Any]:
        """A person's answer is a label: a yes or no, or a rating on the labels' scale."""

        def count(written: Scope) -> None:
            answer = written[person.key]
            score, label = score_of(answer), None
            if score is None:
                if (label := label_of(answer)) not in (YES, NO):
                    raise InvalidVote(f"The answer to {person.name} is neither a rating nor a yes or no.")
                score = tuned.scale[label == YES]
            vote = CastVote(judge=person.name, score=score, label=label, suggestions=suggestions_of(answer))
            emit(VoteCast(**vars(vote), scale=tuned.scale))
            votes.append(vote)

        seen = {vote.judge: vote.score for vote in votes}
        given = {judge.output or "": seen.get(judge.name) for judge in self.steps[:-1]}
        shown = {key: score for key, score in given.items() if key not in stage.scope}
        await stage.branch(person, given=shown | {self._key: so_far}, check=count)
        self._tell(person, True, "")
        (low, high), rating = tuned.scale, votes[-1].score
        return {"score": min(max(rating, low), high), "passed": rating >= (tuned.good or 0)}

    def _tell(self, step: Step, sure: bool, reason: str) -> None:
        left = [each.name for each in self.steps[self.steps.index(step) + 1 :]]
        saved = _share_of_cost(self.sure, left) if sure and isinstance(self.sure, Tuned) else None
        emit(RungTried(step=step.name, sure=sure, reason=reason, left=tuple(left), saved=saved))
        if not sure and left and (run := current().step):
            # The next rung takes this one's place, so it must not repeat this one's side effects.
            run.journal.ledger.let_go(run.held)


def _why(tuned: Tuned, rung: Rung, score: float, sure: bool) -> str:
    if rung.margin is None:
        return "As tuned, it never decides alone."
    low, high = (round(edge, 2) for edge in tuned.doubts(rung))
    said = f"The score so far is {score_text(score, low, high)}"
    if not rung.margin:
        return f"{said}."
    return f"{said}, {'outside' if sure else 'within'} its range of doubt, {low:g} to {high:g}."


def _share_of_cost(tuned: Tuned, names: Sequence[str]) -> float | None:
    costs = {rung.judge: tuned.judges[rung.judge].cost or 0 for rung in tuned.ladder}
    return sum(costs.get(name, 0) for name in names) / total if (total := sum(costs.values())) else None
