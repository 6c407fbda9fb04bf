"""A conditional step: one that runs only if a condition holds."""

import copy
import inspect
from collections.abc import Callable, Iterator
from typing import Any

from tripdemo.errors import WiringError
from tripdemo.flow.calling import inputs_of, parameters_of, pick, words_for
from tripdemo.flow.step import Check, Scope, Step
from tripdemo.trace.events import Node
from tripdemo.trace.recorder import current, note


class When(Step):
    """Runs `step` if `condition` is true of the scope's values that its parameters name.

    Otherwise it writes the values in `otherwise`, and a note says that the step was skipped. Later steps may
    read only what is there either way. In the topology it is `step` itself, marked "only if `label`".
    """

    def __init__(
        self,
        condition: Callable[..., object],
        step: Step,
        *,
        otherwise: Scope | None = None,
        label: str | None = None,
    ) -> None:
        is_async = isinstance(condition, Step) or inspect.iscoroutinefunction(condition)
        if not isinstance(step, Step) or not callable(condition) or is_async:
            raise WiringError("When takes a plain function and then a step. Slow work belongs in a step.")
        inputs, self.optional_inputs = inputs_of(condition)
        super().__init__(step.name, inputs, step.output, step.description)
        self.kind, self.condition, self.step, self.otherwise = "when", condition, step, dict(otherwise or {})
        self.label = label or words_for(condition) or "its condition holds"

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        return (self.step.check(available) & available).union(self.otherwise)

    def describe(self, parent: str | None) -> Node:
        node = self.step.describe(parent)
        condition = " and ".join(filter(None, [self.label, node.condition]))
        return node.model_copy(update={"condition": condition})

    def restore(self, value: Any) -> Any:
        return self.step.restore(value)

    def result_type(self) -> Any:
        return self.step.result_type()

    def walk(self, parent: str | None = None) -> Iterator[tuple[str, Step]]:
        yield self._node_id(parent), self
        yield from self.step.walk(parent)

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        here = current()
        if here.step:
            here.step.journal.values.require(self.inputs)
        if self.condition(**self._read(scope), **pick(scope, self.optional_inputs)):
            return await self.step.execute(scope, check)
        note("skipped", f"{self.name} was skipped. It runs only if {self.label}.")
        # A loop or a map around this step counts on its output.
        written = ({self.output: scope.get(self.output)} if self.output else {}) | self.otherwise
        if check:
            check(written)
        return written

    def _parameters(self) -> Iterator[inspect.Parameter]:
        yield from parameters_of(self.condition)
        yield from self.step._parameters()

    def _with_children(self, change: Callable[[Step], Step]) -> Step:
        twin = copy.copy(self)
        twin.step = change(self.step)
        return twin
