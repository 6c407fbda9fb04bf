"""Tools: functions whose arguments are validated, and whose calls a guardrail may assess first."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, Protocol, cast

from pydantic import ConfigDict, ValidationError, create_model

from tripdemo.errors import GuardrailViolation, InvalidRequest
from tripdemo.flow.ask import confirm
from tripdemo.flow.calling import call, name_of
from tripdemo.flow.journal import Visit, in_doubt, keep, recall
from tripdemo.trace.events import EffectMarked, GuardrailDecided, Record
from tripdemo.trace.recorder import emit
from tripdemo.trace.shapes import Unrestorable, rebuilt, shape_of


class ToolCall(Record):
    """A proposed call. `user_request` is the user's own words, from the application and never a model."""

    user_request: str
    tool_name: str
    arguments: dict[str, Any]


class ToolVerdict(Protocol):
    """One that is not allowed may also have `needs_review`: a person may still let the call through."""

    @property
    def allowed(self) -> bool: ...

    @property
    def reason(self) -> str: ...


class ToolGuardrail(Protocol):
    async def assess(self, call: ToolCall) -> ToolVerdict: ...


class ToolBlocked(GuardrailViolation):
    """A guardrail stopped a call before it ran."""

    def __init__(self, tool: str, verdict: ToolVerdict) -> None:
        super().__init__(f"{tool} was not run: {verdict.reason}")
        self.verdict = verdict


class ToolDeclined(GuardrailViolation):
    """A person said no to a call."""


class Tool:
    """Wraps `function`; `parameters` is the model of its arguments, made from its annotations.

    A call with `side_effects` is recorded before and after it runs. If a resumed run finds the first record
    without the second, it asks a person before it makes the call again.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        guardrails: Iterable[ToolGuardrail] = (),
        side_effects: bool = True,
    ) -> None:
        self.name = name or name_of(function)
        self.description = inspect.getdoc(function) or ""
        fields: dict[str, Any] = {
            p.name: (
                Any if p.annotation is p.empty else p.annotation,
                ... if p.default is p.empty else p.default,
            )
            for p in inspect.signature(function, eval_str=True).parameters.values()
        }
        self.parameters = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        self._function = function
        self._guardrails = tuple(guardrails)
        self._side_effects = side_effects

    async def call(self, arguments: Mapping[str, Any], *, user_request: str = "", ask: bool = False) -> Any:
        """Raises InvalidRequest if an argument does not fit, and then ToolBlocked if a guardrail objects.

        With `ask`, a call that needs review makes the run wait for a person, whose no raises ToolDeclined.
        """
        with Visit("tool", self.name, arguments, is_step=False, actor="code") as run:
            run.output = await run.result(lambda: self._call(run, arguments, user_request, ask))
        if self._side_effects and not run.settled:
            await _store(run)
        return run.output

    def _validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return dict(self.parameters.model_validate(arguments))
        except ValidationError as error:
            faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()[:5]]
            said = " ".join(f"{field}: {message}." for field, message in faults)
            raise InvalidRequest(f"{self.name}, {said}", field=faults[0][0]) from error

    async def _call(self, run: Visit, arguments: Mapping[str, Any], user_request: str, ask: bool) -> Any:
        valid = self._validated(arguments)
        proposal = ToolCall(user_request=user_request, tool_name=self.name, arguments=valid)
        for index, guardrail in enumerate(self._guardrails):
            verdict = await _assessed(guardrail, index, proposal, ask)
            if verdict.allowed:
                continue
            if not (ask and run.recorder and getattr(verdict, "needs_review", False)):
                raise ToolBlocked(self.name, verdict)
            question = f"Run {_spelt(proposal)}? {getattr(verdict, 'explanation', verdict.reason)}"
            if not await confirm("review", question, {"call": proposal, "verdict": verdict}):
                raise ToolDeclined(f"{self.name} was not run: a person declined it.", verdict=verdict)
        if not self._side_effects:
            return await call(self._function, **valid)
        await self._settle_doubt(run, proposal)
        run.add(EffectMarked(state="began"))
        await _store(run)
        try:
            return await call(self._function, **valid)
        except Exception:
            run.add(EffectMarked(state="stopped"))
            raise

    async def _settle_doubt(self, run: Visit, proposal: ToolCall) -> None:
        if run.journal.blank:
            return
        inherited = (run.path, run.hash) in run.journal.doubts
        marks = (
            [entry for entry in run.before.journal if isinstance(entry, EffectMarked)] if run.before else []
        )
        # A call that ended is here only because its result could not be made again from JSON.
        if (run.before and (in_doubt(run.before) or run.settled)) or (inherited and not marks):
            question = f"{_spelt(proposal)} was begun before, and may have taken effect. Run it again?"
            if not await confirm("repeat", question, {"call": proposal, "tries": len(marks)}):
                raise ToolDeclined(f"{self.name} may have taken effect, and a person chose not to repeat it.")


async def _assessed(guardrail: ToolGuardrail, index: int, proposal: ToolCall, ask: bool) -> ToolVerdict:
    """A resumed call keeps the verdict that let it go on, so that its question stays the same."""
    if kept := recall(["verdict", index]):
        with suppress(Unrestorable):
            return cast(ToolVerdict, rebuilt(*kept.value))
    verdict = await guardrail.assess(proposal)
    held = ask and not verdict.allowed and getattr(verdict, "needs_review", False)
    action = "accept" if verdict.allowed else "annotate" if held else "block"
    emit(GuardrailDecided(guardrail=type(guardrail).__name__, action=action, reason=verdict.reason))
    if action != "block":
        keep(["verdict", index], [verdict, shape_of(verdict)])
    return verdict


async def _store(run: Visit) -> None:
    if run.journal.checkpoint:
        await run.journal.checkpoint()


def _spelt(call: ToolCall) -> str:
    return f"{call.tool_name}({', '.join(f'{key}={value!r}' for key, value in call.arguments.items())})"
