"""In an experiment, the runs of one case share each agent's result wherever its inputs are the same.

So all set-ups begin from one first draft, and they differ only from where they first decide differently.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from copy import deepcopy
from typing import TYPE_CHECKING, Any

from tripdemo.flow.replay.matching import Shelf
from tripdemo.flow.step import Step
from tripdemo.trace.tree import Span, Trace

if TYPE_CHECKING:
    from tripdemo.flow.replay.visit import Visit


class Sharing:
    """What one run may take from the `earlier` runs of its case.

    `live` is the same for all of them. It has a copy of each result that events cannot hold.
    """

    def __init__(self, earlier: Iterable[Trace], live: dict[int, Any]) -> None:
        self._live = live
        self._shelves: dict[str | None, Shelf] = defaultdict(Shelf)
        self._lent: list[tuple[Visit, Span]] = []
        for span in (span for trace in earlier for span in trace.spans.values()):
            if span.started.kind == "agent" and span.status == "ok" and not span.started.reused:
                self._shelves[span.started.path].put(span)

    def lend(self, run: "Visit", step: Step, values: Mapping[str, Any]) -> Span | None:
        def agrees(span: Span) -> bool:
            return step._would_repeat(span, values) and run.agrees(span)

        if span := self._shelves[run.path].take(run.hash, agrees, lambda _: False):
            self._lent.append((run, span))
        return span

    def keep(self, run: "Visit", result: Any) -> None:
        with suppress(Exception):  # an open file cannot be copied, so each set-up makes its own
            self._live[id(run.opening)] = deepcopy(result)

    def copy_of(self, span: Span, otherwise: Any) -> Any:
        return deepcopy(self._live[id(span.started)]) if id(span.started) in self._live else otherwise

    @property
    def originals(self) -> dict[int | None, Span]:
        """By the id of each span that was reused: the one in which the work was done."""
        return {run.id: span for run, span in self._lent if run.settled}
