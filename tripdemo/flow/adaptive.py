"""Adaptive model selection: one agent, played by a base or an enhanced worker according to the last score."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from tripdemo.errors import ModelFailed, WiringError
from tripdemo.flow.agent import Agent
from tripdemo.flow.guardrails import Guardrail
from tripdemo.flow.scores import cut, score_of
from tripdemo.flow.step import Scope
from tripdemo.trace.events import ModelChosen
from tripdemo.trace.recorder import current, emit, within
from tripdemo.trace.tree import Span

FALLBACK = "@base"  # marks the calls that the base worker makes after the enhanced one has failed


@dataclass(frozen=True)
class Escalation:
    """When the enhanced worker steps in."""

    label: str
    applies: Callable[[float], bool]
    threshold: float | None = None


def score_above(threshold: float) -> Escalation:
    """Rough work is cheap and the last polish is not, so the higher score gets the stronger model."""
    return Escalation(f"above {threshold:g}", lambda score: score > threshold, threshold)


class Adaptive(Agent):
    """Runs `enhanced` when the score under the key `evaluation` meets `when`, and otherwise `base`.

    If the enhanced worker's model fails, the base worker takes over, and an event says so.
    """

    replaceable = ("when", "description")

    def __init__(
        self,
        name: str,
        *,
        base: Agent,
        enhanced: Agent,
        when: Escalation,
        evaluation: str = "evaluation",
        guardrails: Iterable[Guardrail] = (),
        description: str = "",
    ) -> None:
        if base.output != enhanced.output:
            raise WiringError(f"{name}: base writes {base.output!r}, but enhanced {enhanced.output!r}.")
        super().__init__(
            name,
            base._function,
            output=base.output,
            inputs=(*base.inputs, *enhanced.inputs, evaluation),
            actor=f"{base.actor} or {enhanced.actor}",
            guardrails=guardrails,
            returns=base._returns,
            description=description,
        )
        self._workers = {"base": base, "enhanced": enhanced}
        self.optional_inputs += base.optional_inputs + enhanced.optional_inputs
        self.when = when
        self._evaluation = evaluation
        self._settle()

    def _settle(self) -> None:
        if inspect.iscoroutinefunction(self.when.applies):
            raise WiringError(f"{self.name}: `when` must hold a plain function.")
        self.rule = f"enhanced when the score is {self.when.label}"

    def _parameters(self) -> Iterator[inspect.Parameter]:
        return (parameter for worker in self._workers.values() for parameter in worker._parameters())

    def _tier(self, scope: Scope) -> Literal["base", "enhanced"]:
        score = score_of(scope[self._evaluation])
        return "enhanced" if score is not None and self.when.applies(score) else "base"

    def _actor_for(self, scope: Scope) -> str:
        return self._workers[self._tier(scope)].actor

    def _would_repeat(self, span: Span, values: Scope) -> bool:
        return [event.tier for event in span.events if isinstance(event, ModelChosen)] == [self._tier(values)]

    async def _work(self, scope: Scope) -> Any:
        tier, score = self._tier(scope), score_of(scope[self._evaluation])
        verb = "is" if tier == "enhanced" else "is not"
        reason = (
            f"The last score, {cut(score or 0):g}, {verb} {self.when.label}." if score is not None else ""
        )
        run = current().step
        # A resumed step that had fallen back goes on with the base worker, whose question may be waiting.
        chosen = run.before.events if run.before and run.before.status != "failed" else ()
        failed = next((e.reason for e in chosen if isinstance(e, ModelChosen) and e.fallback), None)
        if failed is None:
            try:
                return await self._play(tier, scope, reason or "There is no score to go by.")
            except ModelFailed as error:
                if tier == "base":
                    raise
                failed = f"The enhanced model failed: {error}"
        run.try_again()
        with within(FALLBACK):
            return await self._play("base", scope, failed, fallback=True)

    async def _play(
        self, tier: Literal["base", "enhanced"], scope: Scope, reason: str, *, fallback: bool = False
    ) -> Any:
        worker, threshold = self._workers[tier], self.when.threshold
        edit = current().step.edit
        actor = edit.model if edit and edit.model else worker.actor
        emit(ModelChosen(tier=tier, actor=actor, reason=reason, threshold=threshold, fallback=fallback))
        return await self._guardrails.guard(self.name, worker._work, scope)
