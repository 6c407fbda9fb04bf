"""Fan-out: one step, run for each item of a list."""

from collections.abc import Iterable, Iterator, Mapping
from inspect import Parameter
from types import GenericAlias
from typing import Any

from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.flow.planner import Planner, Stage, together
from tripdemo.flow.replay.visit import Visit
from tripdemo.flow.step import Step
from tripdemo.trace.recorder import Waiting, current, in_item


class Map(Planner):
    """Runs `step` for each item of the list `over`, at most `limit` at once. The step reads it as `item`.

    It writes the step's outputs under `output`, by default its own name, in the order of the items.
    """

    kind = "map"
    concurrent = True
    _writes_only_its_output = True

    def __init__(
        self,
        name: str,
        step: Step,
        *,
        over: str,
        item: str = "item",
        output: str | None = None,
        limit: int = 8,
        description: str = "",
    ) -> None:
        self._over, self.item, self._key, self._limit = over, item, output or name, limit
        super().__init__(name, step, inputs=(over,), output=self._key, description=description)
        if not isinstance(limit, int) or limit < 1:
            raise WiringError(f"{name}: the limit is a whole number, 1 or more.")
        self.rule = f"for each {item} in {over}, {limit} at a time"

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        self.steps[0].check(available | {self.item})
        return frozenset({self._key})

    def restore(self, value: Any) -> list[Any]:
        if not isinstance(value, list | tuple):
            raise ValueError(f"{self.name} writes a list.")
        return [self.steps[0].restore(each) for each in value]

    async def plan(self, stage: Stage) -> None:
        step, given = self.steps[0], stage.scope[self._over]
        if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
            kind = type(given).__name__
            raise InvalidRequest(f"{self.name} needs a list as {self._over!r}, not {kind}.", field=self._over)
        # A set is in another order in each process, and a resumed run must find its items where they were.
        items = sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)
        results: dict[int, Any] = {}
        waits: dict[int, Waiting] = {}

        async def take(index: int) -> None:
            with in_item(index):
                written = await stage.branch(step, given={self.item: items[index]})
            results[index] = written.get(step.output) if step.output else dict(written)

        # While any item still waits, the others are left as they are, so an answer costs only its own item.
        for index in _waiting_items(current().step):
            if index not in results:
                await take(index)
        queue = (index for index in range(len(items)) if index not in results)

        async def work() -> None:
            for index in queue:
                try:
                    await take(index)
                except Waiting as waiting:
                    waits[index] = waiting
                except BaseException:
                    queue.close()  # no other worker may begin an item before it is cancelled
                    raise

        await together(work() for _ in range(min(self._limit, len(items))))
        if waits:
            raise waits[min(waits)]
        stage.write(self._key, [results[index] for index in range(len(items))])

    def _parameters(self) -> Iterator[Parameter]:
        each: Any = Any
        for parameter in super()._parameters():
            if parameter.name != self.item:
                yield parameter
            elif each is Any and parameter.annotation is not Parameter.empty:
                each = parameter.annotation
        yield Parameter(self._over, Parameter.KEYWORD_ONLY, annotation=GenericAlias(list, (each,)))


def _waiting_items(run: Visit) -> Iterator[int]:
    spans = run.before.children if run.before and run.before.status == "waiting" else ()
    return (span.started.item or 0 for span in spans if span.status == "waiting")
