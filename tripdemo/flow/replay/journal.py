"""The one mechanism under fork, resume and retry: before a step runs, the journal says whether it has.

A step's run is known by its path, a hash of its inputs, and its seals. Planners always plan again, since
that costs nothing. An agent, a tool or a question whose end stands gives its recorded result.
"""

import itertools
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import TYPE_CHECKING, Any

from tripdemo.flow.rehearsal import REHEARSAL
from tripdemo.flow.replay.ahead import Ahead
from tripdemo.flow.replay.constants import Constants
from tripdemo.flow.replay.edits import is_lasting, merged
from tripdemo.flow.replay.fork import Fork
from tripdemo.flow.replay.ledger import Ledger
from tripdemo.flow.replay.matching import Shelf, hash_of, is_same, is_same_object, with_part
from tripdemo.flow.replay.past import Past
from tripdemo.flow.replay.values import Abridged, Values
from tripdemo.trace.events import ForkPoint, RunStarted
from tripdemo.trace.recorder import current
from tripdemo.trace.shapes import is_lost
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span

if TYPE_CHECKING:
    from tripdemo.flow.replay.visit import Visit

Checkpoint = Callable[[], Awaitable[object]]


@dataclass
class Journal:
    """What one run can draw on: its own `past`, and the run that it is a `fork` of."""

    started: RunStarted | None = None
    past: Past = field(default_factory=Past)
    values: Values = field(default_factory=Values)
    fork: Fork | None = None
    models: Mapping[str, Any] = field(default_factory=dict)  # those that edits name
    answer: tuple[int, Any] | None = None  # the span that the run is resumed for, and its answer as given
    checkpoint: Checkpoint | None = None
    ignoring: Iterable[str] = ()
    ahead: Callable[[str], Ahead] = lambda node: Ahead(frozenset(), frozenset())

    def __post_init__(self) -> None:
        self.point = self.started.fork if self.started else None
        self.ledger = Ledger(self.past, self.started.effects if self.started else ())
        self.constants = Constants()
        self.needed: set[str] = set()  # the keys that are read after the questions which wait
        here = current()
        self.around = here if here.step else None  # the step of another run in which this one began
        rehearsal = None if self.around else REHEARSAL.get(None)
        self.sharing = rehearsal.sharing if rehearsal and self.started else None
        self.blank = not self.past.events and self.point is None and self.sharing is None
        self.recalled: set[int] = set()
        self._ignored = [path.split(".") for path in self.ignoring]
        self._own: dict[tuple[int | None, str], Shelf] = {}  # each made when its place is first come to
        self._twins = itertools.count()
        self._forked: dict[str | None, Shelf] = defaultdict(Shelf)
        for span in self.fork._reusable() if self.fork else ():
            self._forked[span.started.path].put(span)

    def hash(self, inputs: dict[str, Any]) -> str:
        return hash_of(inputs, self.ignoring, self.constants.digest)

    def seal(self, key: str, value: Any) -> str:
        if any(path[0] == key for path in self._ignored):
            return self.hash({key: jsonable(value)})
        return self.values.seal(value)

    def look_up(self, run: "Visit", owner: int | None, values: Mapping[str, Any], planner: bool) -> None:
        """Sets `is_target`, `before`, `outdated`, `forked` and `settled`."""
        point = self.point
        if point and run.path == point.path and point.input_hash in (None, run.hash):
            run.is_target = point.input_hash is None or next(self._twins) == point.nth

        def fits(span: Span) -> bool:
            return self._fits(span, run, values)

        if shelf := self._forked.get(run.path):
            run.forked = shelf.take(run.hash, run.agrees, lambda span: planner or fits(span))
        if (place := (owner, run.path)) not in self._own:
            self._own[place] = Shelf(self.past.places.get(place, ()))
        run.before = self._own[place].take(run.hash, run.agrees, fits)
        run.outdated = () if run.before else self._own[place].left()
        if run.before and self.past.is_settled(run.before):
            run.settled, run.silent = run.before, True
        elif self.fork and run.forked and not (planner or run.is_target or _is_unsure(run, run.forked)):
            run.settled = run.forked if self.fork._past.is_settled(run.forked) else None
        elif self.sharing and run._own and not (planner or run.before):
            run.settled = self.sharing.lend(run, run._own, values)

    def _fits(self, span: Span, run: "Visit", values: Mapping[str, Any]) -> bool:
        recorded = span.started.inputs
        for path in self._ignored:
            recorded = with_part(recorded, path, run.inputs)
        # A span without a hash does not vouch for all that its step reads, so it may lack some of it.
        may_lack_some = span.started.input_hash is None and recorded.keys() < values.keys()
        if recorded.keys() != values.keys() and not may_lack_some:
            return False
        now = {key: tuple(value) if type(value) is Abridged else value for key, value in values.items()}
        return all(
            data == run.inputs[key]
            or is_same(data, now[key])
            or (is_lost(self.values.exact(values[key]).shape) and is_same_object(data, now[key]))
            for key, data in recorded.items()
        )

    def edit_for(self, run: "Visit") -> ForkPoint | None:
        if (point := self.point) is None:
            return None
        edits = [
            edit
            for edit in point.earlier
            if edit.node == run.node
            and (is_lasting(edit) or (edit.path == run.path and edit.input_hash in (None, run.hash)))
        ]
        if point.node == run.node and not point.round and (run.is_target or is_lasting(point)):
            edits.append(point)
        return reduce(merged, edits) if edits else None


def _is_unsure(run: "Visit", span: Span) -> bool:
    """Whether a foreign input may differ unseen, because the other run's format has no seals."""
    return span.started.seals is None and bool(run.seals)


NO_JOURNAL = Journal()


class Outset:
    """Stands above a workflow's top step."""

    id = edit = None
    calls = 0

    def __init__(self, journal: Journal) -> None:
        self.journal = journal
