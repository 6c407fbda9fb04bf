"""Tools: functions whose arguments are validated, and whose calls a guardrail may assess first."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any, Protocol

from pydantic import ConfigDict, ValidationError, create_model

from tripdemo.errors import GuardrailViolation, InvalidRequest, WiringError, invalid
from tripdemo.flow.ask import confirm
from tripdemo.flow.calling import call, name_of
from tripdemo.flow.effects import Action, ToolDeclined, spelt
from tripdemo.flow.rehearsal import no_stand_in, rehearsal
from tripdemo.flow.replay.memo import once
from tripdemo.flow.replay.visit import Visit
from tripdemo.trace.events import GuardrailDecided, Record
from tripdemo.trace.recorder import emit, note, within
from tripdemo.trace.showing import jsonable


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


class Tool:
    """Wraps `function`; `parameters` is the model of its arguments, made from its annotations.

    A call with `side_effects` happens once: a retry, a fallback, a resumed run or a fork that makes it again
    gets the recorded result. An experiment never makes it, and calls `stand_in` with the same arguments.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        guardrails: Iterable[ToolGuardrail] = (),
        side_effects: bool = True,
        stand_in: Callable[..., Any] | None = None,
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
        self._side_effects, self._stand_in = side_effects, stand_in
        try:
            if stand_in is not None:
                inspect.signature(stand_in).bind(**fields)
        except TypeError:
            raise WiringError(f"The stand-in of {self.name} must take ({', '.join(fields)}).") from None

    async def call(self, arguments: Mapping[str, Any], *, user_request: str = "", ask: bool = False) -> Any:
        """Raises InvalidRequest if an argument does not fit, and then ToolBlocked if a guardrail objects.

        With `ask`, a call that needs review makes the run wait for a person, whose no raises ToolDeclined.
        """
        return await self._visit(arguments, user_request, ask=ask, as_json=False)

    async def _visit(
        self,
        arguments: Mapping[str, Any],
        user_request: str,
        *,
        ask: bool,
        as_json: bool,
        inner: Visit | None = None,
    ) -> Any:
        """A step may run a workflow of its own. `inner` is then this call as that workflow records it."""
        with Visit("tool", self.name, arguments, actor="code") as run:
            try:
                run.output = await run.result(lambda: self._call(run, arguments, user_request, ask, as_json))
            finally:
                if inner:
                    for entry in run.held:
                        inner.hold(entry)
        if self._side_effects and not run.settled and run.journal.checkpoint:
            await run.journal.checkpoint()
        return run.output

    def _validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return dict(self.parameters.model_validate(arguments))
        except ValidationError as error:
            problem = invalid(error.errors())
            raise InvalidRequest(f"{self.name}, {problem.message}", **problem.details) from error

    async def _call(
        self, run: Visit, arguments: Mapping[str, Any], user_request: str, ask: bool, as_json: bool
    ) -> Any:
        valid = self._validated(arguments)
        proposal = ToolCall(user_request=user_request, tool_name=self.name, arguments=valid)

        async def work() -> Any:
            result = await call(self._function_now(), **valid)
            return jsonable(result) if as_json else result

        guard = partial(self._guard, proposal, ask and bool(run.recorder))
        if not self._side_effects:
            await guard()
            return await work()
        if run.journal.around:
            await guard()
            with within(of=run.journal.around):  # the outer run may try its step again, so it must know
                return await self._unguarded()._visit(arguments, "", ask=ask, as_json=as_json, inner=run)
        given = {name: value for name, value in valid.items() if name in arguments}
        return await Action(run, self, given).do(guard, work)

    def _unguarded(self) -> "Tool":
        twin = copy.copy(self)
        twin._guardrails = ()
        return twin

    def _function_now(self) -> Callable[..., Any]:
        if not self._side_effects or (pretence := rehearsal()) is None:
            return self._function
        if self._stand_in is None:
            raise pretence.refuse(no_stand_in(self.name))
        note("stand-in", f"{self.name} was not run. Its stand-in gave this result.")
        return self._stand_in

    async def _guard(self, proposal: ToolCall, ask: bool) -> bool:
        """Raises unless the call may go on. Gives whether a person approved it."""
        approved = False
        for index, guardrail in enumerate(self._guardrails):
            verdict = await _assessed(guardrail, index, proposal, ask)
            if verdict.allowed:
                continue
            if not _is_held(verdict, ask):
                raise ToolBlocked(self.name, verdict)
            reason = getattr(verdict, "explanation", verdict.reason)
            question = f"Run {spelt(self.name, proposal.arguments)}? {reason}"
            if not (approved := await confirm("review", question, {"call": proposal, "verdict": verdict})):
                raise ToolDeclined(f"{self.name} was not run: a person declined it.", verdict=verdict)
        return approved


def _is_held(verdict: ToolVerdict, ask: bool) -> bool:
    return ask and not verdict.allowed and getattr(verdict, "needs_review", False)


async def _assessed(guardrail: ToolGuardrail, index: int, proposal: ToolCall, ask: bool) -> ToolVerdict:
    """A resumed call keeps the verdict that let it go on, so that its question stays the same."""

    async def assess() -> ToolVerdict:
        verdict = await guardrail.assess(proposal)
        action = "accept" if verdict.allowed else "annotate" if _is_held(verdict, ask) else "block"
        emit(GuardrailDecided(guardrail=type(guardrail).__name__, action=action, reason=verdict.reason))
        return verdict

    return await once(
        ["verdict", index], assess, stands=lambda verdict: verdict.allowed or _is_held(verdict, ask)
    )
