"""The one mechanism under fork, resume and retry: before a step runs, the journal says whether it has.

A step's run is known by its path and a hash of its inputs. Planners always plan again, since that costs
nothing. An agent, a tool or a question whose end stands gives its recorded result.
"""

import asyncio
import itertools
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from tripdemo.errors import GuardrailViolation, InvalidRequest, ModelFailed
from tripdemo.flow.fork import Fork
from tripdemo.flow.past import (
    Past,
    Shelf,
    abstention,
    digest,
    error_in,
    error_shape,
    is_same,
    is_same_object,
    is_spoilt,
    lineage,
    owner_of,
    path_of,
    with_part,
)
from tripdemo.trace.events import (
    Abstained,
    Asked,
    EffectMarked,
    Event,
    ForkPoint,
    Remembered,
    SpanEnded,
    SpanResumed,
    SpanStarted,
    VoteCast,
)
from tripdemo.trace.recorder import BEGAN_IN, OpenSpan, current, each_jsonable, gist
from tripdemo.trace.shapes import Unrestorable, class_name, jsonable, rebuilt, shape_of
from tripdemo.trace.tree import Span

T = TypeVar("T")
Checkpoint = Callable[[], Awaitable[object]]
_NOTHING: Any = object()


class Late(ModelFailed):
    """A judge did not answer in time."""


class Journal:
    """What one run can draw on: its own `earlier` events, and the run that it is a `fork` of."""

    def __init__(
        self,
        earlier: Sequence[Event] = (),
        fork: Fork | None = None,
        point: ForkPoint | None = None,
        model: Any = None,
        ignoring: Iterable[str] = (),
        checkpoint: Checkpoint | None = None,
    ) -> None:
        self.fork, self.point, self.model, self.checkpoint = fork, point, model, checkpoint
        self.blank = not earlier and point is None
        self._ignored = [path.split(".") for path in ignoring]
        if self.blank:
            return
        self._past, self._own, self._forked, self._twins = Past(earlier), Shelf(), Shelf(), itertools.count()
        self.answers = {e.answered: e.answer for e in self._past.trace.resumed if e.answered is not None}
        for span in self._past.trace.spans.values():
            if (path := path_of(span)) and not is_spoilt(span):
                self._own.put((owner_of(span.parent), path), span)
        for span in fork._reusable() if fork else ():
            self._forked.put(path_of(span), span)
        spans = fork._past.trace.spans.values() if fork else ()
        self.doubts = {(path_of(span), span.started.input_hash) for span in spans if in_doubt(span)}
        self.kept: dict[int | None, list[Remembered]] = defaultdict(list)
        for event in earlier:
            if isinstance(event, Remembered):
                self.kept[owner_of(self._past.trace.spans.get(event.span))].append(event)
            elif isinstance(event, SpanEnded) and event.error and _ran_out_of_attempts(event.shape):
                self.kept.pop(event.span, None)  # the same answers would only be rejected again

    def hash(self, inputs: dict[str, Any]) -> str:
        for path in self._ignored:
            inputs = with_part(inputs, path, None)
        return digest(inputs)

    def look_up(self, run: "Visit", owner: int | None, values: Mapping[str, Any], planner: bool) -> None:
        def fits(span: Span, own: bool = False) -> bool:
            recorded, old = span.started.inputs, span.started.input_hash is None
            for path in self._ignored:
                recorded = with_part(recorded, path, run.inputs)
            # A step may have come to read more since format 1, whose runs would otherwise never be reused.
            known = recorded.keys() <= values.keys() if old else recorded.keys() == values.keys()
            return known and all(
                is_same(data, values[key]) or (own and is_same_object(data, values[key]))
                for key, data in recorded.items()
            )

        point = self.point
        if point and run.path == point.path and point.input_hash in (None, run.hash):
            run.is_target = point.input_hash is None or next(self._twins) == point.nth
        run.forked = self._forked.take(run.path, run.hash, (lambda _: True) if planner else fits)
        run.before = self._own.take((owner, run.path), run.hash, lambda span: fits(span, True))
        if run.before and self._past.is_settled(run.before):
            run.settled, run.silent = run.before, True
        elif self.fork and run.forked and not (planner or run.is_target or _abridged(values, run.inputs)):
            run.settled = run.forked if self.fork._past.is_settled(run.forked) else None
        if point and not point.round and not run.settled and run.node == point.node:
            # A new template or model holds for every later run of the step; other changes for one run.
            lasting = point.model is not None or (point.prompt is not None and point.old_prompt is None)
            run.edit = point if run.is_target or lasting else None


def _abridged(values: Mapping[str, Any], inputs: Mapping[str, Any]) -> bool:
    """Whether an input was recorded only in part, as a large array is, and may differ unseen."""
    return any(
        isinstance(text, str) and "..." in text and not isinstance(values[key], str)
        for key, text in inputs.items()
    )


def _ran_out_of_attempts(shape: Any) -> bool:
    return isinstance(shape, dict) and shape.get("error") == class_name(GuardrailViolation)


def in_doubt(span: Span) -> bool:
    """Whether a tool began its side effect and was not seen to stop."""
    marks = [entry.state for entry in span.journal if isinstance(entry, EffectMarked)]
    return span.status != "ok" and marks[-1:] == ["began"]


class Visit(OpenSpan):
    """One run of a step, a tool or a question, for a `with` block."""

    journal: Journal
    before: Span | None = None  # this very span, before the run was resumed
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
        *,
        is_step: bool = True,
        actor: str | None = None,
        restore: Callable[[Any], Any] | None = None,
        given: Mapping[str, Any] | None = None,
    ) -> None:
        """`restore` makes a result of its JSON. `given` is for planners: what tells their runs apart."""
        parent = current()
        super().__init__(parent)
        outer, self.step, self._name = parent.step, self, name if is_step else None
        self.journal = journal = outer.journal if outer else _NO_JOURNAL
        self.inputs = inputs = each_jsonable(values)
        if self.recorder is None:
            return
        if is_step:
            self.node = f"{parent.node}/{name}" if parent.node else name
        self.path = f"{parent.path}/{name}" if parent.path else name
        self.hash = journal.hash(inputs | each_jsonable(given) if given else inputs)
        if not journal.blank:
            self._restore = restore
            journal.look_up(self, outer.id, values, planner=given is not None)
            self.edit = self.edit if is_step else None
            self._prepare(restore, planner=given is not None)
        if self.before:
            self.id, self.opening = self.before.id, SpanResumed()
            stale = Abstained if self.before.status == "failed" else ()
            self.said = Counter(gist(event) for event in self.before.events if not isinstance(event, stale))
            return
        edit = self.edit
        if edit:
            actor = "a person" if edit.replaced else edit.model or actor
        self.id = next(self.recorder.span_ids)
        self.opening = SpanStarted(
            parent=parent.id,
            node=self.node if is_step else None,
            name=name,
            kind=kind,
            actor=self.settled.actor if self.settled else actor,
            inputs=inputs,
            reused=self.settled is not None,
            path=self.path,
            item=self.item,
            input_hash=self.hash,
            edited=bool(edit and (edit.replaced or edit.prompt or edit.model)),
        )

    def _prepare(self, restore: Callable[[Any], Any] | None, planner: bool) -> None:
        span = self.settled
        if planner or span is None or span.ended is None:
            return
        if span.status == "ok":
            data = next(iter(span.ended.writes.values()), span.ended.output)
            with suppress(Unrestorable):
                self._value = _restored(data, span.ended.shape, restore, span.started.path is None)
        elif span.status == "failed":
            self._value = error_in(span) or _NOTHING
        elif any((absent := abstention(step)) and absent.cause == "late" for step in lineage(span)):
            self._value = Late("It did not answer in time.")
        if self._value is _NOTHING and not self.silent:
            self.settled = None

    async def result(self, work: Callable[[], Awaitable[T]]) -> T:
        """The recorded result, or the one that a fork puts in its place, or else that of `work`."""
        value: T = self._value
        if self.edit and self.edit.replaced and self._restore:
            old = self.forked.ended if self.forked and self.forked.status == "ok" else None
            value = replacement(self.edit, self._restore, like=old.shape if old else None)
        elif value is _NOTHING or self.settled is None:
            if self.settled and self.settled.status == "cancelled" and self.settled.ended:
                # It lost a race or ran out of time. Given as long again, it will be cancelled again.
                await asyncio.sleep((self.settled.ended.at - self.settled.started.at) / 1000 + 1)
            value = await work()
        else:
            # The vote casts a reused judge's ballot again, with the weights that hold now.
            for event in self.settled.events:
                if not isinstance(event, VoteCast | Asked):
                    self.add(event.model_copy())
            if self.settled.status != "ok" and isinstance(value, Exception):
                raise value
        self.shape = shape_of(value)
        return value

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, Exception):
            self.shape = error_shape(error)
            if self._name:
                vars(error).setdefault(BEGAN_IN, self._name)
        self.step = None  # or every run would leave cycles for the collector
        super().__exit__(kind, error, traceback)


_NO_JOURNAL = Journal()


class Outset:
    """Stands above a workflow's top step."""

    id = edit = None

    def __init__(self, journal: Journal) -> None:
        self.journal = journal


def _restored(data: Any, shape: Any, restore: Callable[[Any], Any] | None, old_format: bool) -> Any:
    """By the step's annotation if that gives the recorded types, since it names the class in use now."""
    if restore and (shape is not None or old_format):
        with suppress(Exception):
            value = restore(jsonable(data))
            if old_format or shape_of(value) == shape:
                return value
    if old_format:
        raise Unrestorable("The step's output is now of another type.")
    return rebuilt(data, shape)


def replacement(point: ForkPoint, restore: Callable[[Any], Any], like: Any = None) -> Any:
    """A fork's new value, as the type that the step declares or else in the shape `like`."""
    try:
        value = restore(data := jsonable(point.value))
        if value is data and like is not None:
            with suppress(Unrestorable):
                return rebuilt(data, like)
        return value
    except ValueError as error:
        field = "candidate" if point.round else "output"
        raise InvalidRequest(f"The new {field} does not fit: {problem_in(error)}", field=field) from error


def problem_in(error: ValueError) -> str:
    """The first of pydantic's complaints, as a sentence."""
    if not hasattr(error, "errors"):
        return str(error)
    first = error.errors()[0]
    where = ".".join(map(str, first["loc"]))
    return f"{where}{': ' if where else ''}{first['msg'].removeprefix('Value error, ').rstrip('.')}."


def recall(request: Any) -> Remembered | None:
    """What `keep` noted for this request, if the running step made it before the run was resumed."""
    step = current().step
    if step is None or step.journal.blank or not (kept := step.journal.kept.get(step.id)):
        return None
    key = digest(jsonable(request))
    index = next((index for index, entry in enumerate(kept) if entry.key == key), None)
    return None if index is None else kept.pop(index)


def keep(request: Any, reply: Any) -> None:
    """Note the reply to a call that costs something, so that a resumed step need not make it again."""
    if (here := current()).step is not None:
        here.add(Remembered(key=digest(jsonable(request)), value=jsonable(reply)))


async def once(request: Any, work: Callable[[], Awaitable[T]]) -> T:
    """`recall` and `keep` around `work`, for a result of any type."""
    if kept := recall(request):
        with suppress(Unrestorable):
            value: T = rebuilt(*kept.value)
            return value
    value = await work()
    keep(request, [value, shape_of(value)])
    return value


def edited(model: Any, messages: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    """The model to ask and the messages to send, after any change that a fork makes to the running step."""
    step = current().step
    edit = step.edit if step else None
    if edit is None:
        return model, messages
    if edit.old_prompt is not None:
        new = {"content": edit.prompt}
        messages = [{**said, **new} if said.get("content") == edit.old_prompt else said for said in messages]
    return step.journal.model or model, messages
