"""An agent: one piece of work, with named inputs and one output key."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import TypeAdapter

from tripdemo.flow.calling import call, inputs_of, parameters_of, pick
from tripdemo.flow.guardrails import REJECTIONS, Guardrail, Guardrails
from tripdemo.flow.replay.visit import Visit
from tripdemo.flow.step import Check, Scope, Step
from tripdemo.trace.events import Node
from tripdemo.trace.shapes import from_json


class Agent(Step):
    """Calls `function` with the scope's values that its parameters name, and stores what it returns.

    A parameter with a default gets the scope's value if there is one. `output` is the key for the result,
    by default the agent's name. `actor` says who does the work. A value that a fork puts in place of the
    result must fit `returns`, by default the function's return annotation.
    """

    kind = "agent"
    rule: str | None = None
    _prompt: str | None = None
    _tool_names: tuple[str, ...] = ()

    def __init__(
        self,
        name: str,
        function: Callable[..., Any],
        *,
        output: str | None = None,
        inputs: Iterable[str] | None = None,
        actor: str = "code",
        guardrails: Iterable[Guardrail] = (),
        returns: Any = None,
        description: str = "",
    ) -> None:
        self._function = function
        self._returns = returns
        required, optional = inputs_of(function) if inputs is None else (tuple(inputs), ())
        self._arguments = required + optional
        self._guardrails = Guardrails(guardrails)
        self.key = output or name
        self.actor = actor
        self.optional_inputs = tuple(key for key in optional + self._guardrails.optional if key != REJECTIONS)
        reads = dict.fromkeys(required + self._guardrails.inputs)
        super().__init__(name, tuple(key for key in reads if key != REJECTIONS), self.key, description)

    def describe(self, parent: str | None) -> Node:
        return self._node(
            parent,
            actor=self.actor,
            guardrails=self._guardrails.names,
            rule=self.rule,
            prompt=self._prompt,
            tools=self._tool_names,
        )

    def restore(self, value: Any) -> Any:
        returns = self.result_type()
        return value if returns is Any else from_json(TypeAdapter(returns), value)

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        with Visit(self.kind, self.name, self._values(scope), self, actor=self._actor_for(scope)) as run:
            run.writes[self.key] = await run.result(lambda: self._work({REJECTIONS: (), **scope}))
            if check:
                check(run.writes)
        return run.writes

    def _values(self, scope: Scope) -> dict[str, Any]:
        return self._read(scope) | pick(scope, self.optional_inputs)

    def result_type(self) -> Any:
        try:
            returns = self._returns or inspect.signature(self._function, eval_str=True).return_annotation
        except (
            NameError,
            AttributeError,
            SyntaxError,
            TypeError,
            ValueError,
        ):  # a built-in, or a bad annotation
            return Any
        return Any if returns is inspect.Signature.empty else returns

    def _parameters(self) -> Iterator[inspect.Parameter]:
        try:
            return (p for p in parameters_of(self._function) if p.name in self._arguments)
        except ValueError:
            return iter(())

    def _actor_for(self, scope: Scope) -> str:
        return self.actor

    async def _work(self, scope: Scope) -> Any:
        return await self._guardrails.guard(self.name, self._produce, scope)

    async def _produce(self, scope: Scope) -> Any:
        return await call(self._function, **pick(scope, self._arguments))
