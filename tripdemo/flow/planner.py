"""The planner interface, on which every pattern rests, and its two plainest uses."""

import asyncio
import copy
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator
from inspect import Parameter
from types import MappingProxyType
from typing import Any, TypeVar

from tripdemo.errors import WiringError
from tripdemo.flow.replay.edits import replacement
from tripdemo.flow.replay.visit import Visit
from tripdemo.flow.step import Check, Scope, Step
from tripdemo.trace.events import Node
from tripdemo.trace.recorder import Waiting

T = TypeVar("T")


async def together(work: Iterable[Coroutine[Any, Any, T]]) -> list[T]:
    """Run at once, with results in order. A failure cancels the rest; a question lets them finish."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    except BaseException as error:
        await _wind_up(tasks, error)
        raise


async def _wind_up(tasks: list[asyncio.Task[Any]], error: BaseException | None) -> None:
    """No task outlives the step that began it."""
    running = {task for task in tasks if not task.done()}
    try:
        while isinstance(error, Waiting):
            for task in tasks:
                if (
                    task.done()
                    and not task.cancelled()
                    and isinstance(failure := task.exception(), Exception)
                ):
                    raise failure from failure.__cause__
            if not running:
                break
            _, running = await asyncio.wait(running, return_when=asyncio.FIRST_EXCEPTION)
    finally:
        for task in running:
            task.cancel()
        if running:
            await asyncio.gather(*running, return_exceptions=True)


class Stage:
    """A planner's view of one run: the scope so far, and the means to run its steps."""

    def __init__(self, scope: Scope, own: dict[str, Any]) -> None:
        self._values = dict(scope)
        self._own = own
        self._written: dict[str, Any] = {}
        self._branches: set[asyncio.Task[Any] | None] | None = set()  # None once the plan is over
        self.scope: Scope = MappingProxyType(self._values)

    async def run(self, *steps: Step, given: Scope | None = None) -> None:
        """Run the steps at once, then merge what they wrote. If one fails, the others are cancelled.

        The steps also see the values in `given`.
        """
        if len(steps) == 1:
            self._merge(await self.branch(steps[0], given=given))
        else:
            for written in await together(self.branch(step, given=given) for step in steps):
                self._merge(written)

    async def branch(self, step: Step, *, given: Scope | None = None, check: Check | None = None) -> Scope:
        """Run a step and return what it wrote, leaving the scope as it is. `check` may fail the step.

        A branch that is still running when `plan` returns or fails is cancelled.
        """
        branches, task = self._branches, asyncio.current_task()
        if branches is None:
            raise asyncio.CancelledError
        branches.add(task)
        try:
            if given and isinstance(step, Planner):
                return await step.execute(_Given(self._values, given), check)
            return await step.execute({**self._values, **(given or {})}, check)
        finally:
            branches.discard(task)

    def write(self, key: str, value: Any) -> None:
        self._own[key] = value
        self._merge({key: value})

    def _merge(self, written: Scope) -> None:
        self._values.update(written)
        self._written.update(written)

    async def _close(self, error: BaseException | None) -> None:
        branches, self._branches = self._branches, None
        if branches:
            await _wind_up([task for task in branches if task], error)


class _Given(dict[str, Any]):
    """A scope that knows what was given to this branch alone, which tells it from its siblings."""

    def __init__(self, values: Scope, given: Scope) -> None:
        super().__init__({**values, **given})
        self.given = {key: value for key, value in given.items() if key not in ("rejections", "attempts")}


class Planner(Step):
    """Decides which of its steps run, and when. Subclass it and write `plan` for a pattern of your own.

    Declare the keys that `plan` itself reads as `inputs`, and the one that it writes as `output`.
    Set `concurrent` when the steps stand side by side and cannot read each other's outputs, and `chooses`
    when only one of them runs, so that later steps may count only on what all of them write.
    """

    kind = "planner"
    concurrent = False
    chooses = False
    rule: str | None = None
    _writes_only_its_output = False

    def __init__(
        self,
        name: str,
        *steps: Step,
        inputs: tuple[str, ...] = (),
        output: str | None = None,
        description: str = "",
    ) -> None:
        super().__init__(name, inputs, output, description)
        if not steps:
            raise WiringError(f"{name} has no steps.")
        if strays := [step for step in steps if not isinstance(step, Step)]:
            raise WiringError(f"{name}: {strays[0]!r} is not a step. Wrap a function in Agent(name, ...).")
        if twins := [twin for twin, count in Counter(step.name for step in steps).items() if count > 1]:
            raise WiringError(f"{name} has more than one step named {twins[0]!r}.")
        self.steps, self._declared = steps, output
        if output is None and not self.concurrent:
            self.output = steps[-1].output

    @abstractmethod
    async def plan(self, stage: Stage) -> None:
        """Run the steps through `stage`."""

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        if self.chooses:
            common = frozenset.intersection(*(step.check(available) for step in self.steps))
            return common | {self._declared} if self._declared else common
        written: frozenset[str] = frozenset()
        for step in self.steps:
            written |= step.check(available if self.concurrent else available | written)
        return written | {self.output} if self.output else written

    def describe(self, parent: str | None) -> Node:
        children = tuple(step.describe(self._node_id(parent)) for step in self.steps)
        return self._node(parent, rule=self.rule, concurrent=self.concurrent, children=children)

    def restore(self, value: Any) -> Any:
        writers = [step for step in self.steps if step.output == self.output]
        return writers[-1].restore(value) if writers else value

    async def execute(self, scope: Scope, check: Check | None = None) -> Scope:
        given = scope.given if isinstance(scope, _Given) else {}
        with Visit(self.kind, self.name, self._read(scope), self, given=given) as run:
            stage = Stage(scope, run.writes)
            edit = run.edit if run.edit and run.edit.replaced else None
            try:
                run.journal.values.require(() if run.settled else self.inputs)
                if not (edit and self._writes_only_its_output):
                    await self.plan(stage)
            except BaseException as error:
                await stage._close(error)
                raise
            await stage._close(None)
            if edit and self.output:
                stage.write(self.output, replacement(edit, self.restore))
            if check:
                check(stage._written)
        return stage._written

    def _parameters(self) -> Iterator[Parameter]:
        return (parameter for step in self.steps for parameter in step._parameters())

    def _with_children(self, change: Callable[[Step], Step]) -> Step:
        new = {id(step): change(step) for step in self.steps}

        def swapped(held: Any) -> Any:
            """A planner may keep its steps under names of its own as well as in `steps`."""
            if type(held) in (tuple, list):
                return type(held)(map(swapped, held))
            if type(held) is dict and any(isinstance(each, Step | tuple) for each in held.values()):
                return {key: swapped(each) for key, each in held.items()}
            return new.get(id(held), held)

        twin = copy.copy(self)
        vars(twin).update({name: swapped(held) for name, held in vars(self).items()})
        return twin


class Sequence(Planner):
    """Runs its steps in order. Its output is the last step's."""

    kind = "sequence"

    async def plan(self, stage: Stage) -> None:
        for step in self.steps:
            await stage.run(step)


class Parallel(Planner):
    """Runs its steps at once. No two may write the same key."""

    kind = "parallel"
    concurrent = True

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        writers = Counter(key for step in self.steps for key in step.check(available))
        if shared := [key for key, count in writers.items() if count > 1]:
            raise WiringError(f"More than one branch of {self.name} writes {shared[0]!r}.")
        return frozenset(writers)

    async def plan(self, stage: Stage) -> None:
        await stage.run(*self.steps)
