"""Putting a proposed call before a tool's guardrails, and before a person where one of them holds it."""

import itertools
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from tripdemo.errors import GuardrailViolation, InvalidRequest
from tripdemo.flow.calling import call
from tripdemo.flow.effects import ToolDeclined, spelt
from tripdemo.flow.proposals import ToolCall, Words, proposed
from tripdemo.flow.replay.memo import once
from tripdemo.flow.reviewing import ask_for_review
from tripdemo.trace.events import GuardrailDecided
from tripdemo.trace.recorder import emit

if TYPE_CHECKING:
    from tripdemo.flow.tools import Tool


class ToolVerdict(Protocol):
    """One that is not allowed may also have `needs_review`: a person may still let the call through."""

    @property
    def allowed(self) -> bool: ...

    @property
    def reason(self) -> str: ...


class ToolGuardrail(Protocol):
    """It may have two more methods.

    `for_tool(tool)` gives the guardrail to use for that tool. `recheck(call, held)` is called in place of
    `assess` on a call that a person has corrected, and gives a verdict against it or None.
    """

    async def assess(self, call: ToolCall) -> ToolVerdict: ...


class ToolBlocked(GuardrailViolation):
    """A guardrail stopped a call before it ran."""

    def __init__(self, tool: str, verdict: ToolVerdict) -> None:
        super().__init__(f"{tool} was not run: {verdict.reason}")
        self.verdict = verdict


class Guarding:
    """One call on its way past the guardrails. With `ask`, one that needs review waits for a person."""

    def __init__(
        self, tool: "Tool", arguments: Mapping[str, Any], valid: Mapping[str, Any], words: Words, ask: bool
    ) -> None:
        self._tool, self._arguments, self._ask = tool, arguments, ask
        self.call = proposed(tool.name, valid, words if tool._guardrails else "")
        self.corrected: dict[str, Any] = {}

    async def passes(self) -> bool:
        """Raises unless the call may go on. Gives whether a person approved it."""
        approved = False
        for index, guardrail in enumerate(self._tool._guardrails):
            verdict = await self._assessed(guardrail, index)
            if verdict.allowed:
                continue
            if not self._is_held(verdict):
                raise ToolBlocked(self._tool.name, verdict)
            await self._review(guardrail, verdict)
            approved = True
            if self.corrected:  # every guardrail has seen the correction
                break
        return approved

    def _with(self, changes: Mapping[str, Any]) -> ToolCall:
        return self.call.model_copy(
            update={"arguments": self._tool._validated({**self._arguments, **changes})}
        )

    def _is_held(self, verdict: ToolVerdict) -> bool:
        return self._ask and not verdict.allowed and getattr(verdict, "needs_review", False)

    async def _assessed(self, guardrail: ToolGuardrail, index: int) -> ToolVerdict:
        """A resumed call keeps the verdict that let it go on, so that its question stays the same."""

        async def assess() -> ToolVerdict:
            verdict = await guardrail.assess(self.call)
            action = "accept" if verdict.allowed else "annotate" if self._is_held(verdict) else "block"
            emit(GuardrailDecided(guardrail=type(guardrail).__name__, action=action, reason=verdict.reason))
            return verdict

        return await once(["verdict", index], assess, stands=lambda kept: kept.allowed or self._is_held(kept))

    async def _review(self, holder: ToolGuardrail, verdict: ToolVerdict) -> None:
        """Ask until the person declines the call, or approves one that can be made."""
        name, schema = self._tool.name, self._tool.parameters.model_json_schema()
        given = {key: value for key, value in self.call.arguments.items() if key in self._arguments}
        about = {"call": self.call.model_copy(update={"arguments": given}), "verdict": verdict}
        question = text = f"Run {spelt(name, given)}? {_why(verdict)}"
        for tries in itertools.count(1):
            answer = await ask_for_review(text, about, schema, given)
            if answer is False:
                raise ToolDeclined(f"{name} was not run: a person declined it.", verdict=verdict)
            if answer is True:
                return
            check = partial(self._against, answer, holder, verdict)
            if not (problem := await once(["correction", tries, answer], check)):
                self.call, self.corrected = self._with(answer), answer
                return
            text, about = f"That correction cannot be made. {problem} {question}", about | {"tries": tries}

    async def _against(self, changes: Mapping[str, Any], holder: ToolGuardrail, held: ToolVerdict) -> str:
        """Why a corrected call cannot be made, if it cannot. The guardrail that held it is asked last."""
        try:
            corrected = self._with(changes)
        except InvalidRequest as error:
            return error.message
        for guardrail in sorted(self._tool._guardrails, key=lambda each: each is holder):
            recheck = getattr(guardrail, "recheck", None)
            verdict = await (call(recheck, corrected, held) if recheck else guardrail.assess(corrected))
            if verdict is not None and not verdict.allowed and not self._is_held(verdict):
                return _why(verdict)
        return ""


def _why(verdict: ToolVerdict) -> str:
    return str(getattr(verdict, "explanation", verdict.reason))
