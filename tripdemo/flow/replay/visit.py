"""One run of a step, a tool or a question: a span that asks the journal before it does any work."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, TypeVar

from tripdemo.errors import ModelFailed
from tripdemo.flow.replay import in_place
from tripdemo.flow.replay.edits import replacement
from tripdemo.flow.replay.journal import NO_JOURNAL, Journal
from tripdemo.flow.replay.ledger import UNKNOWN, Entry
from tripdemo.flow.replay.past import (
    KIT_PLANNERS,
    Past,
    abstention,
    error_in,
    error_shape,
    lineage,
    marks_of,
    result_of,
)
from tripdemo.flow.replay.values import Abridged, restored
from tripdemo.flow.step import Step
from tripdemo.trace.classes import introduce
from tripdemo.trace.events import (
    Asked,
    EffectMarked,
    ForkPoint,
    SpanResumed,
    SpanStarted,
    VoteCast,
)
from tripdemo.trace.exact import exact
from tripdemo.trace.recorder import BEGAN_IN, OpenSpan, Waiting, current, each_jsonable, gist
from tripdemo.trace.shapes import Unrestorable, is_lost
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span

T = TypeVar("T")
PERSON = "a person"
_NOTHING: Any = object()


class Late(ModelFailed):
    """A judge did not answer in time."""


class Visit(OpenSpan):
    """For a `with` block. `step` is None for a call inside a step. `given` tells a planner's runs apart."""

    journal: Journal
    before: Span | None = None  # this very span, before the run was resumed
    outdated: Sequence[Span] = ()  # without one: the spans that stood here for other inputs
    forked: Span | None = None  # its like in the run that this one was forked from
    settled: Span | None = None  # whichever of the two has an end that stands
    edit: ForkPoint | None = None
    is_target = False
    hash = ""
    _value = _NOTHING

    def __init__(
        self,
        kind: str,
        name: str,
        values: Mapping[str, Any],
        step: Step | None = None,
        *,
        actor: str | None = None,
        given: Mapping[str, Any] | None = None,
    ) -> None:
        parent = current()
        super().__init__(parent)
        self._outer, self.step, self._own, self._values = parent.step, self, step, values
        self.journal = journal = self._outer.journal if self._outer else NO_JOURNAL
        above = self._outer if isinstance(self._outer, Visit) else None
        self._is_beside_others: bool = bool(
            above and (above._is_beside_others or getattr(above._own, "concurrent", False))
        )
        self.held: list[Entry] = []  # the effects that the present attempt stands for
        shown = jsonable if journal is NO_JOURNAL else journal.constants.jsonable
        self.inputs = {k: v.shown if type(v) is Abridged else shown(v) for k, v in values.items()}
        if self.recorder is None:
            return
        if step:
            self.node = f"{parent.node}/{name}" if parent.node else name
        self.path = f"{parent.path}/{name}" if parent.path else name
        self.hash = journal.hash(self.inputs | each_jsonable(given) if given else self.inputs)
        self.seals = self._seals() if given is None else {}
        if not journal.blank:
            journal.look_up(self, self._outer.id, values, planner=given is not None)
            if given is None:
                self._prepare()
            if step and (given is not None or not self.settled):
                self.edit = journal.edit_for(self)
        if self.before:
            self.id, self.opening = self.before.id, SpanResumed()
            if self.id not in journal.past.paused:  # that loop will say which of its rounds it plays again
                self.said_before(from_round=0)
            return
        edit = self.edit
        if edit:
            actor = PERSON if edit.replaced else edit.model or actor
        self.id = next(self.recorder.span_ids)
        self.opening = SpanStarted(
            parent=parent.id,
            node=self.node if step else None,
            name=name,
            kind=kind,
            actor=self.settled.actor if self.settled else actor,
            inputs=self.inputs,
            reused=self.settled is not None,
            path=self.path,
            item=self.item,
            input_hash=self.hash,
            edited=self.settled.started.edited if self.settled else _changes_anything(edit),
            seals=self.seals or None,
        )

    @property
    def of_step(self) -> "Visit":
        """The visit of the step that is running: this one, or the one that it is a call of."""
        return self._outer.of_step if self._own is None and isinstance(self._outer, Visit) else self

    def said_before(self, from_round: int) -> None:
        """Note what this span said before the resume, so that it does not say it twice."""
        assert self.before
        events = takewhile(lambda event: (event.round or 0) >= from_round, reversed(self.before.events))
        stale = "abstained" if self.before.status == "failed" else ""
        self.said = Counter(gist(event) for event in events if event.type != stale)

    def _seals(self) -> dict[str, str]:
        return self.journal.values.foreign_seals(self._values)

    def agrees(self, span: Span) -> bool:
        """Whether a recorded span's seals are this visit's, as far as both have them."""
        recorded = span.started.seals or {}
        return all(recorded.get(key, seal) == seal for key, seal in self.seals.items())

    def _prepare(self) -> None:
        span = self.settled
        if span is None:
            return
        if span.status == "ok":
            try:
                self._value = self._result_of(span)
            except Unrestorable:
                self._value = (
                    self.journal.sharing.copy_of(span, _NOTHING) if self.journal.sharing else _NOTHING
                )
        elif span.status == "failed":
            self._value = error_in(span) or _NOTHING
        elif any((absent := abstention(step)) and absent.cause == "late" for step in lineage(span)):
            self._value = Late("It did not answer in time.")
        if self._value is _NOTHING and (span.status == "ok" or not self.silent):
            self.settled, self.silent = None, False

    def _result_of(self, span: Span) -> Any:
        data, shape = result_of(span)
        if self._own and shape is not None:
            introduce(self._own.result_type())
        return restored(data, shape, self._own.restore if self._own else None)

    async def result(self, work: Callable[[], Awaitable[T]]) -> T:
        """The recorded result, or the one that a fork puts in its place, or else that of `work`."""
        value: T = self._value
        shape: Any = ...
        if self.edit and self.edit.replaced and self._own:
            value = replacement(self.edit, self._own.restore, like=self._replaced())
        elif value is _NOTHING or self.settled is None:
            if self.settled and self.settled.status == "cancelled" and self.settled.ended:
                # Last time, this step was cancelled because another finished first or its time ran out.
                # Waiting as long as it ran then lets the same thing happen, without paying for its work.
                await asyncio.sleep((self.settled.ended.at - self.settled.started.at) / 1000 + 1)
            self.journal.values.require(self._values if self._own else ())
            value = await work()
            # Beside other steps, nobody can say whose change it is.
            if self._own and self.recorder and not self._is_beside_others:
                self.changes = in_place.changes(self._values, self.inputs) or None
        else:
            self._reuse(self.settled)
            if self.settled.status != "ok" and isinstance(value, Exception):
                raise value
            shape = result_of(self.settled)[1]
        if self._own and self.recorder:
            for key in self.changes or ():
                self.journal.values.add(key, self._values[key])
            self.shape = self.journal.values.add(self._own.output or "", value, shape)
            if is_lost(self.shape):
                self.will_run_again()
                if self.journal.sharing and not self.settled:
                    self.journal.sharing.keep(self, value)
        else:
            self.shape = exact(value).shape
        return value

    def _replaced(self) -> Any:
        with suppress(Unrestorable):
            return self._result_of(self.forked) if self.forked and self.forked.status == "ok" else None
        return None

    def _reuse(self, span: Span) -> None:
        past = self.journal.past if span is self.before or not self.journal.fork else self.journal.fork._past
        self._hold_all(span, past)
        self.changes = span.ended.changes if span.ended else None
        for key, record in (self.changes or {}).items():
            in_place.make_again(self._values[key], record)
        if not self.silent:
            _copy_inside(span, self, past, done=len(self.before.children) if self.before else 0)

    def _hold_all(self, span: Span, past: Past) -> None:
        for inner in span.walk():
            for mark in marks_of(inner):
                if entry := self.journal.ledger.entry_of(past.effect_in(inner, mark)):
                    self.hold(entry)

    def hold(self, entry: Entry) -> None:
        entry.held = entry.met = entry.is_suspect = True
        self.held.append(entry)
        if self._own is None and isinstance(self._outer, Visit):
            self._outer.hold(entry)

    def will_run_again(self) -> None:
        """This step would run again after a wait, so it needs the results of its effects to be stored."""
        for entry in self.held:
            if entry.result is not UNKNOWN and is_lost(entry.effect.result_shape):
                self.journal.values.cannot_repeat(entry.effect.tool, entry.result)

    def try_again(self) -> None:
        """What this step has done so far is thrown away, and it begins a new attempt."""
        for entry in self.held:
            entry.held = False

    def _hand_over(self, *, failed: bool) -> None:
        """The step above answers for these effects now. Those of a failure are open until it has ended."""
        if failed and self.before:  # a map or a loop may have passed over what it had finished
            self._hold_all(self.before, self.journal.past)
        outer = self._outer if isinstance(self._outer, Visit) else None
        if outer:
            for entry in self.held:
                outer.hold(entry)
        if failed:
            self.journal.ledger.let_go(self.held)
        if failed and outer and outer._own and outer._own.kind not in KIT_PLANNERS:
            # A builder's own planner may now begin again from an earlier step, or go on to other work.
            earlier = [entry for entry in outer.held if entry.held]
            self.journal.ledger.let_go(earlier)
            for entry in earlier:
                entry.is_suspect = False

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self.shape = error_shape(error)
            if self._own:
                vars(error).setdefault(BEGAN_IN, self._own.name)
        if self._own and not isinstance(error, Waiting):
            self._hand_over(failed=error is not None)
        self.step = None  # or every run would leave cycles for the collector
        super().__exit__(kind, error, traceback)


def _changes_anything(edit: ForkPoint | None) -> bool:
    return bool(edit and (edit.replaced or edit.prompt or edit.model))


def _copy_inside(span: Span, into: OpenSpan, past: Past, done: int = 0) -> None:
    """Tell again what happened in a reused step, with its calls, which now cost nothing."""
    assert into.recorder
    for event in span.events:
        # A vote casts a reused judge's ballot again, with the weights that hold now.
        if not isinstance(event, VoteCast | Asked):
            into.add(event.model_copy(update={"at": 0}))
    for mark in marks_of(span)[:1]:
        into.add(EffectMarked(state="reused", effect=past.effect_in(span, mark)))
    for child in span.children[done:]:
        if child.ended:
            copy = OpenSpan(into)
            copy.id = next(into.recorder.span_ids)
            copy.add(child.started.model_copy(update={"at": 0, "parent": into.id, "reused": True}))
            _copy_inside(child, copy, past)
            copy.add(child.ended.model_copy(update={"at": 0, "usage": None}))
