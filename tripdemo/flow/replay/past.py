"""Reading a run's events as a journal: where each step ran, and what still stands."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from tripdemo.errors import GuardrailViolation, TripdemoError
from tripdemo.trace.classes import class_name, class_named
from tripdemo.trace.events import Abstained, Effect, EffectMarked, Event, Remembered, RunResumed, RunStarted
from tripdemo.trace.exact import exact
from tripdemo.trace.recorder import BEGAN_IN
from tripdemo.trace.shapes import Unrestorable, rebuilt
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span, Trace

# A failure in one of these always ends it, except where a judge abstains.
KIT_PLANNERS = ("sequence", "parallel", "loop", "vote", "map", "route")


class Past:
    """An earlier run, or the earlier part of this one. A span's owner is the step or call above it."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.trace = Trace()
        self.places: dict[tuple[int | None, str], list[Span]] = defaultdict(list)  # by owner and path
        self.remembered: dict[int | None, list[Remembered]] = defaultdict(list)  # by owner
        self.answers: dict[int, RunResumed] = {}  # by the span that asked
        self.last_span = 0
        self.paused: dict[int, Any] = {}  # by span: where a loop stood when its run began to wait
        self._began: dict[str, dict[int, Span]] = defaultdict(dict)  # effects, by the path of their step
        self._settled: dict[int, bool] = {}
        self.extend(list(events))

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Past":
        """Goes on from the reading that the last event carries, so that no answer reads all events again."""
        events = events if isinstance(events, list) else list(events)
        past: Past | None = getattr(events[-1], "reading", None) if events else None
        if past is None:
            return cls(events)
        object.__setattr__(events[-1], "reading", None)  # it is about to change, so it serves once
        past.extend(events[len(past.events) :])
        return past if past.events == events else cls(events)

    def leave_on(self, ending: Event) -> None:
        object.__setattr__(ending, "reading", self)

    def extend(self, events: list[Event]) -> None:
        self.events += events
        self.trace.extend(events)
        self._settled.clear()
        spans = self.trace.spans
        for event in events:
            if event.type == "span_started":
                self.last_span = max(self.last_span, event.span)
                if path := (span := spans[event.span]).started.path:
                    self.places[owner_of(span.parent), path].append(span)
            elif event.type == "span_ended":
                if event.error and _ran_out_of_attempts(event.shape):
                    self.remembered.pop(event.span, None)  # the same answers would only be rejected again
            elif event.type == "remembered":
                self.remembered[owner_of(spans.get(event.span))].append(event)
            elif event.type == "run_resumed" and event.answered is not None:
                self.answers[event.answered] = event
            elif event.type == "effect_marked" and event.state == "began" and event.span in spans:
                span = spans[event.span]
                self._began[self.effect_in(span, event).path][span.id] = span

    def is_settled(self, span: Span) -> bool:
        """Whether its end stands: it finished, or it failed or was cancelled and the run went on anyway."""
        if span.id not in self._settled:
            parent = span.parent
            self._settled[span.id] = span.status == "ok" or (
                span.status in ("failed", "cancelled")
                and parent is not None
                and (abstention(span) is not None or self.is_settled(parent) or self._went_on(parent, span))
            )
        return self._settled[span.id]

    def _went_on(self, parent: Span, span: Span) -> bool:
        if parent.started.kind in KIT_PLANNERS or span.ended is None:
            return False
        if span.error is not None and span.error == parent.error:
            return False
        if span.status == "cancelled" and parent.status in ("failed", "cancelled"):
            return False
        ended = span.ended.seq
        paused = min((each.seq for each in self.trace.resumed if each.seq > ended), default=float("inf"))
        return any(ended < sibling.started.seq < paused for sibling in reversed(parent.children))

    def effect_in(self, span: Span, mark: EffectMarked) -> Effect:
        """A mark of format 2 does not name its effect, which follows from the span."""
        if mark.effect:
            return mark.effect
        step = next(each for each in reversed(lineage(span)) if each.started.node)
        where, arguments = step.started.path or "", span.started.inputs
        return Effect(
            id=id_in(self.trace.started, span.id),
            tool=span.name,
            path=where,
            arguments=arguments,
            as_given=True,
        )

    def effects(self) -> list[Effect]:
        """Those of this run, and of the runs that it was forked from."""
        inherited = self.trace.started.effects if self.trace.started else ()
        own = (effect for path in self._began for effect in self.effects_at(path))
        return list({effect.id: effect for effect in (*inherited, *own)}.values())

    def effects_at(self, path: str) -> list[Effect]:
        """This run's own, by the step at `path`."""
        return [effect for span in self._began.get(path, {}).values() for effect in self._caused_by(span)]

    def _caused_by(self, span: Span) -> list[Effect]:
        caused: list[Effect] = []
        for mark in marks_of(span):
            if mark.state == "began":
                caused.append(self.effect_in(span, mark))
            elif mark.state == "stopped":
                del caused[-1:]
        if caused and span.ended and span.status == "ok":
            return [caused[-1].with_result(span.ended.output, span.ended.shape)]
        return caused[-1:]


def id_in(run: RunStarted | None, span: int | None) -> str:
    """The id of a span's question or effect, which is not that of the same span in a fork."""
    return f"{run.run_id[:8] if run else ''}-{span}"


def marks_of(span: Span) -> list[EffectMarked]:
    return [entry for entry in span.journal if entry.type == "effect_marked"]


def lineage(span: Span) -> list[Span]:
    """From the root down to this span."""
    line = [span]
    while line[-1].parent:
        line.append(line[-1].parent)
    return line[::-1]


def owner_of(span: Span | None) -> int | None:
    """The nearest span in the journal, from this one upwards."""
    while span and span.started.path is None:
        span = span.parent
    return span.id if span else None


def result_of(span: Span) -> tuple[Any, Any]:
    """The JSON and the shape of what a finished step or call gave."""
    assert span.ended
    return next(iter(span.ended.writes.values()), span.ended.output), span.ended.shape


def is_spoilt(span: Span) -> bool:
    """Whether a vote threw this judge's answer out."""
    return span.error is not None and "spoilt" in span.error.details


def abstention(span: Span) -> Abstained | None:
    vote = span.parent
    if vote is None or vote.status == "failed":
        return None
    return next((e for e in vote.events if isinstance(e, Abstained) and e.judge == span.name), None)


def error_shape(error: Exception) -> dict[str, Any]:
    """Enough to raise it again. Only our own errors' attributes are kept: others may hold a key."""
    ours = isinstance(error, TripdemoError)
    state = {key: item for key, item in vars(error).items() if ours and key != BEGAN_IN}
    return {"error": class_name(type(error)), "state": jsonable(state), "shape": exact(state).shape}


def error_in(span: Span) -> Exception | None:
    """The error that ended a span, if it can be made again."""
    shape = span.ended.shape if span.ended else None
    if span.error is None or not isinstance(shape, dict):
        return None
    with suppress(Unrestorable, TypeError, LookupError):
        if issubclass(kind := class_named(shape["error"]), Exception):
            error = kind.__new__(kind)
            error.args = (span.error.message.removeprefix(f"{kind.__name__}: "),)
            vars(error).update(rebuilt(shape.get("state", {}), shape.get("shape")))
            str(error)
            return error
    return None


def _ran_out_of_attempts(shape: Any) -> bool:
    return isinstance(shape, dict) and shape.get("error") == class_name(GuardrailViolation)
