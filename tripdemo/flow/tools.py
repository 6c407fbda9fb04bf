"""Tools: functions whose arguments are validated, and whose calls a guardrail may assess first."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from pydantic import ConfigDict, ValidationError, create_model

from tripdemo.errors import InvalidRequest, WiringError, invalid
from tripdemo.flow.calling import call, name_of
from tripdemo.flow.effects import Action
from tripdemo.flow.guarding import Guarding, ToolGuardrail
from tripdemo.flow.proposals import Words
from tripdemo.flow.rehearsal import no_stand_in, rehearsal
from tripdemo.flow.replay.visit import Visit
from tripdemo.flow.reviewing import correction_in
from tripdemo.trace.recorder import note, within
from tripdemo.trace.showing import jsonable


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
        self._side_effects, self._stand_in = side_effects, stand_in
        self._guardrails = tuple(map(self._bound, guardrails))
        try:
            if stand_in is not None:
                inspect.signature(stand_in).bind(**fields)
        except TypeError:
            raise WiringError(f"The stand-in of {self.name} must take ({', '.join(fields)}).") from None

    def _bound(self, guardrail: ToolGuardrail) -> ToolGuardrail:
        if isinstance(guardrail, type) or not hasattr(guardrail, "assess"):
            raise WiringError(
                f"{name_of(guardrail)} cannot guard {self.name}. Give a gate, such as gate.AsAsked(model). "  # type: ignore[arg-type]
                "A plain function goes among its `limits`."
            )
        return guardrail.for_tool(self) if hasattr(guardrail, "for_tool") else guardrail

    async def call(self, arguments: Mapping[str, Any], *, user_request: Words = "", ask: bool = False) -> Any:
        """Raises InvalidRequest if an argument does not fit, and then ToolBlocked if a guardrail objects.

        `user_request` is the user's message, a list of them, or a conversation as the OpenAI protocol has it.
        With `ask`, a call that needs review makes the run wait for a person, whose no raises ToolDeclined.
        """
        return await self._visit(dict(arguments), user_request, ask=ask, as_json=False)

    async def _visit(
        self, arguments: dict[str, Any], words: Words, *, ask: bool, as_json: bool, inner: Visit | None = None
    ) -> Any:
        """A person's correction is made in `arguments` itself.

        A step may run a workflow of its own. `inner` is then this call as that workflow records it.
        """
        with Visit("tool", self.name, arguments, actor="code") as run:
            try:
                run.output = await run.result(lambda: self._call(run, arguments, words, ask, as_json))
            finally:
                if inner:
                    for entry in run.held:
                        inner.hold(entry)
        if run.settled:
            arguments |= correction_in(run.settled)
        elif self._side_effects and run.journal.checkpoint:
            await run.journal.checkpoint()
        return run.output

    def _is_same(self, one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
        """Whether two calls come to the same, as those with 40 and "40" may."""
        try:
            return self._validated(one) == self._validated(other)
        except InvalidRequest:
            return one == other

    def _validated(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        try:
            return dict(self.parameters.model_validate(arguments))
        except ValidationError as error:
            problem = invalid(error.errors())
            raise InvalidRequest(f"{self.name}, {problem.message}", **problem.details) from error

    async def _call(
        self, run: Visit, arguments: dict[str, Any], words: Words, ask: bool, as_json: bool
    ) -> Any:
        valid = self._validated(arguments)
        given = {name: value for name, value in valid.items() if name in arguments}

        async def guard() -> bool:
            guarding = Guarding(self, arguments, valid, words, ask and bool(run.recorder))
            approved = await guarding.passes()
            if guarding.corrected:
                arguments.update(guarding.corrected)
                valid.update(guarding.call.arguments)
                given.update((name, value) for name, value in valid.items() if name in arguments)
            return approved

        async def work() -> Any:
            result = await call(self._function_now(), **valid)
            return jsonable(result) if as_json else result

        if not self._side_effects:
            await guard()
            return await work()
        if run.journal.around:
            await guard()
            with within(of=run.journal.around):  # the outer run may try its step again, so it must know
                return await self._unguarded()._visit(arguments, "", ask=ask, as_json=as_json, inner=run)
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
