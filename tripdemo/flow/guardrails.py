"""Checks on an agent's output.

A guardrail is a function. Its first parameter is the output, and any others name values in the scope.
It returns `accept()` (or nothing), `rewrite(...)`, `annotate(...)` or `retry(...)`.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from tripdemo.errors import GuardrailViolation
from tripdemo.flow.calling import call, inputs_of, name_of, pick
from tripdemo.flow.step import Scope
from tripdemo.trace.events import GuardrailDecided, Record
from tripdemo.trace.recorder import current, emit

ATTEMPTS = 3
REJECTIONS = "rejections"


class Rejection(Record):
    """An answer that was sent back. An agent sees its own in the input named `rejections`."""

    output: Any
    reason: str


@dataclass(frozen=True)
class Verdict:
    action: Literal["accept", "rewrite", "annotate", "retry"]
    reason: str = ""
    value: Any = None


Guardrail = Callable[..., Verdict | Awaitable[Verdict | None] | None]


def accept() -> Verdict:
    return Verdict("accept")


def rewrite(value: Any, reason: str) -> Verdict:
    """Go on with `value` in place of the output."""
    return Verdict("rewrite", reason, value)


def annotate(reason: str) -> Verdict:
    """Let the output through, with a remark in the trace."""
    return Verdict("annotate", reason)


def retry(reason: str) -> Verdict:
    """Ask the agent again, and tell it why."""
    return Verdict("retry", reason)


class Guardrails:
    def __init__(self, guardrails: Iterable[Guardrail]) -> None:
        named = [(guardrail, *inputs_of(guardrail, skip=1)) for guardrail in guardrails]
        self._checks = [(guardrail, required + optional) for guardrail, required, optional in named]
        self.names = tuple(name_of(guardrail) for guardrail, _ in self._checks)
        self.inputs = tuple(key for _, required, _ in named for key in required)
        self.optional = tuple(key for _, _, optional in named for key in optional)

    async def guard(self, agent: str, produce: Callable[[Scope], Awaitable[Any]], scope: Scope) -> Any:
        """The first output of `produce` that every guardrail lets through."""
        if not self._checks:
            return await produce(scope)
        for attempt in range(1, ATTEMPTS + 1):
            output, reason = await self._review(await produce(scope), scope, attempt)
            if reason is None:
                return output
            if step := current().step:
                step.try_again()
            scope = {**scope, REJECTIONS: (*scope[REJECTIONS], Rejection(output=output, reason=reason))}
        raise GuardrailViolation(f"{agent} gave no acceptable answer in {ATTEMPTS} attempts: {reason}")

    async def _review(self, output: Any, scope: Scope, attempt: int) -> tuple[Any, str | None]:
        for name, (guardrail, keys) in zip(self.names, self._checks, strict=True):
            verdict = await call(guardrail, output, **pick(scope, keys))
            if verdict is None:
                verdict = accept()
            if not isinstance(verdict, Verdict):
                raise TypeError(f"{name} returned {verdict!r}: use accept, rewrite, annotate or retry.")
            last = verdict.action == "retry" and attempt == ATTEMPTS
            emit(
                GuardrailDecided(
                    guardrail=name,
                    action="block" if last else verdict.action,
                    reason=verdict.reason,
                    attempt=attempt,
                )
            )
            if verdict.action == "retry":
                return output, verdict.reason
            if verdict.action == "rewrite":
                output = verdict.value
        return output, None
