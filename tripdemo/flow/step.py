"""What agents and planners have in common: a name, what they read and write, and a span for each run."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import Parameter
from typing import Any, Self

from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.trace.events import Node
from tripdemo.trace.tree import Span

Scope = Mapping[str, Any]
Check = Callable[[Scope], None]


class Step(ABC):
    """Implement `Planner` or use `Agent`, not this."""

    kind: str
    optional_inputs: tuple[str, ...] = ()  # keys that it reads if they are there
    replaceable: tuple[str, ...] = ("description",)

    def __init__(self, name: str, inputs: tuple[str, ...], output: str | None, description: str) -> None:
        if not isinstance(name, str) or not name.strip():
            raise WiringError(f"A step's first argument is its name, but this one got {name!r}.")
        self.name = name
        self.inputs = inputs
        self.output = output
        self.description = description

    def check(self, available: frozenset[str]) -> frozenset[str]:
        """The keys that this step writes. Raises WiringError if it reads one that is not available."""
        self._require(self.inputs, available)
        return frozenset([self.output] if self.output else [])

    def check_in(self, inputs: Iterable[str], steps: Iterable["Step"]) -> None:  # noqa: B027
        """Raises WiringError if it cannot be among these steps, in a workflow with these inputs."""

    async def __call__(self, /, **inputs: Any) -> Any:
        """Run this step alone, and give its output: `evaluation = await panel(draft=text)`."""
        from tripdemo.flow.workflow import Workflow

        result = await Workflow(self, inputs=list(inputs)).run(inputs)
        if result.question:
            raise InvalidRequest(
                f"{self.name} waits for a person. Run it in a Workflow, which can be resumed."
            )
        return result.output

    @abstractmethod
    def describe(self, parent: str | None) -> Node:
        """This step's part of the topology."""

    @abstractmethod
    def restore(self, value: Any) -> Any:
        """This step's output, validated from JSON."""

    @abstractmethod
    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        """Run in a span and return the values written. `check` sees them inside that span."""

    def replace(self, **changes: Any) -> Self:
        """A copy with other values for some of the arguments named in `replaceable`."""
        if strays := [name for name in changes if name not in self.replaceable]:
            allowed = ", ".join(self.replaceable)
            raise WiringError(f"{strays[0]} cannot be replaced in {self.name}. These can: {allowed}.")
        twin = copy.copy(self)
        vars(twin).update(changes)
        twin._settle()
        return twin

    def rewired(self, change: Callable[["Step"], "Step"]) -> "Step":
        """A copy in which each step, this one first, is whatever `change` returns for it."""
        if not isinstance(changed := change(self), Step):
            raise WiringError(f"In place of {self.name}, the change gave {changed!r}. It must return a step.")
        return changed._with_children(lambda child: child.rewired(change))

    def _with_children(self, change: Callable[["Step"], "Step"]) -> "Step":
        return self

    def _settle(self) -> None:  # noqa: B027
        """Check the replaceable arguments, and work out what follows from them."""

    def _would_repeat(self, span: Span, values: Scope) -> bool:
        """Whether it would do with these values what another set-up's copy of it did with them."""
        return True

    def _fault_in(self, step: "Step", output: Any) -> str | None:
        """Why it could never go on with this as the output of `step`: one of its own, or itself."""
        return None

    def _node(self, parent: str | None, **own: Any) -> Node:
        facts = {name: getattr(self, name) for name in ("name", "kind", "description", "inputs", "output")}
        return Node(id=self._node_id(parent), **facts, **own)

    def _node_id(self, parent: str | None) -> str:
        return f"{parent}/{self.name}" if parent else self.name

    def result_type(self) -> Any:
        return Any

    def _parameters(self) -> Iterator[Parameter]:
        """What the functions in this step say of the values that they read."""
        return iter(())

    def walk(self, parent: str | None = None) -> Iterator[tuple[str, "Step"]]:
        """This step and all below it, each with the id of its node."""
        node = self._node_id(parent)
        yield node, self
        for step in getattr(self, "steps", ()):
            yield from step.walk(node)

    def _read(self, scope: Scope) -> dict[str, Any]:
        try:
            return {key: scope[key] for key in self.inputs}
        except KeyError as missing:
            raise WiringError(
                f"{self.name} reads {missing}, but no step that ran before it wrote that. A planner that "
                "runs only some of its steps should set `chooses = True`, or be a Route."
            ) from None

    def _require(self, keys: tuple[str, ...], available: frozenset[str]) -> None:
        if missing := [key for key in keys if key not in available]:
            raise WiringError(
                f"{self.name} reads {', '.join(map(repr, missing))}, which nothing before it produces. "
                f"It can read: {', '.join(sorted(available))}."
            )
