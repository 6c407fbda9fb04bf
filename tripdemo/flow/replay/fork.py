"""Running again from a point of an earlier run, with what came before it reused."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.flow.replay.edits import is_lasting
from tripdemo.flow.replay.past import Past, is_spoilt, lineage
from tripdemo.flow.templates import fields_of
from tripdemo.trace.events import Event, ForkPoint, Node, RoundDecided
from tripdemo.trace.exact import exact
from tripdemo.trace.showing import jsonable
from tripdemo.trace.tree import Span, Trace

NOT_GIVEN: Any = object()


class Fork:
    """Where to take up an earlier run, and what to change there.

    `Fork(events, 2)` starts at the vote of round 2 in `loop`, by default the primary or else the first
    one, and `candidate` replaces what that round would have judged. `Fork(events, step="editor")` starts
    at a step, with its `output` replaced or its `prompt` or `model` changed. A loop or a step is given by
    its name, its path or the number of its span.

    A step that came before this point, or stood beside it, gives its recorded output if its inputs are
    still the same. Everything else runs, but no side effect happens unless a person says yes to it.

    A fork of a fork keeps the earlier edits. If one changed a model, `models` must hold that model again,
    unless the workflow still has it. A `guest` is not the owner of the earlier run, and their fork stops at
    any question or new side effect.
    """

    def __init__(
        self,
        events: Iterable[Event],
        round: int | None = None,
        *,
        candidate: Any = None,
        loop: str | int | None = None,
        step: str | int | None = None,
        output: Any = NOT_GIVEN,
        prompt: str | None = None,
        model: Any = None,
        models: Iterable[Any] = (),
        guest: bool = False,
    ) -> None:
        self._past = Past(events)
        trace = self._past.trace
        if trace.started is None:
            raise InvalidRequest("These events are not those of a run.", field="round")
        self.run_id, self.round, self._model = trace.started.run_id, round, model
        self._models = {each.name: each for each in (*models, model) if each is not None}
        self._nodes = {node.id: node for node in trace.started.topology.walk()}
        if step is None:
            if output is not NOT_GIVEN or prompt is not None or model is not None:
                raise InvalidRequest("Say which step gets the new output, prompt or model.", field="step")
            self._target = self._loop(loop)
            self.point = self._at_round(round or 0, candidate)
        else:
            if candidate is not None or loop is not None:
                raise InvalidRequest("Fork from a loop's round or from a step, not from both.", field="step")
            self._target = self._find(step, round)
            self.point = self._at_step(output, prompt)
        self._line = lineage(self._target)
        before = trace.started.fork
        guest = guest or bool(before and before.guest)
        self.point = self.point.model_copy(update={"guest": guest, "earlier": tuple(self._carried(before))})

    @classmethod
    def _again(cls, point: ForkPoint, events: Iterable[Event]) -> "Fork":
        """The fork that a run began with, for resuming that run."""
        events = list(events)
        spans = [span for span in _runs_at(Trace(events), point.path) if _fits(span, point)]
        if len(spans) <= point.nth:
            raise InvalidRequest("`origin` is not the run that this one was forked from.", field="origin")
        span = spans[point.nth].id
        fork = cls(events, point.round, loop=span) if point.round else cls(events, step=span)
        fork.point = point
        return fork

    def _carried(self, before: ForkPoint | None) -> Iterator[ForkPoint]:
        """The earlier edits that still hold. A new output holds only for the inputs that it was given for."""
        for edit in (*before.earlier, before.model_copy(update={"earlier": ()})) if before else ():
            if not edit.replaced:
                if edit.prompt or edit.model:
                    yield edit if is_lasting(edit) else edit.model_copy(update={"input_hash": None})
                continue
            spans = [span for span in _runs_at(self._past.trace, edit.path) if span.started.edited]
            if edit.round or not spans or spans[0] in self._line or spans[0].started.kind == "ask":
                continue
            # A pattern's hash says nothing of what its steps read.
            if spans[0].started.kind == "agent" or self._precedes(spans[0]):
                yield edit.model_copy(update={"input_hash": spans[0].started.input_hash})

    def _loop(self, which: str | int | None) -> Span:
        if which is not None:
            found = self._find(which, None)
            if found.started.kind != "loop":
                raise InvalidRequest(f"{found.name} is not a loop.", field="loop")
            return found
        loops = [span for span in self._past.trace.walk() if span.started.kind == "loop"]
        if not loops:
            raise InvalidRequest("This run has no loop to fork from.", field="round")
        return next((span for span in loops if (node := self._node(span)) and node.primary), loops[0])

    def _find(self, which: str | int, round: int | None) -> Span:
        trace = self._past.trace
        if isinstance(which, int) and which in trace.spans:
            found = [span for span in reversed(lineage(trace.spans[which])) if span.started.node]
        else:
            found = [
                span
                for span in trace.walk()
                if span.started.node
                and not is_spoilt(span)
                and which in (span.name, span.started.node, span.started.path)
                and round in (None, span.started.round)
            ]
        if not found:
            where = "" if round is None else f" in round {round}"
            raise InvalidRequest(f"No step {which!r} ran{where} in this run.", field="step")
        if len(nodes := dict.fromkeys(span.started.node for span in found)) > 1 and isinstance(which, str):
            paths = ", ".join(map(str, nodes))
            raise InvalidRequest(
                f"More than one step is named {which!r}. Give one of: {paths}.", field="step"
            )
        return found[0]

    def _node(self, span: Span) -> Node | None:
        return self._nodes.get(span.started.node or "")

    def _here(self, **changes: Any) -> ForkPoint:
        target = self._target
        point = ForkPoint(path=target.started.path or "", node=target.started.node or "", **changes)
        twins = _runs_at(self._past.trace, point.path)
        if len(twins) < 2 or target not in twins:
            return point
        point = point.model_copy(update={"input_hash": target.started.input_hash})
        alike = [span for span in twins if _fits(span, point)]
        return point.model_copy(update={"nth": alike.index(target)})

    def _at_round(self, round: int, candidate: Any) -> ForkPoint:
        decided = [event for event in self._target.events if isinstance(event, RoundDecided)]
        # One past the last round is where a run that was stopped, or hit its limit, can be taken up.
        last = (decided[-1].round or 0) + (decided[-1].action != "finish") if decided else 1
        if not 1 <= round <= last:
            raise InvalidRequest(f"This run can be forked from rounds 1 to {last}.", field="round")
        return self._here(round=round, replaced=candidate is not None, **_kept("candidate", candidate))

    def _at_step(self, output: Any, prompt: str | None) -> ForkPoint:
        name, node = self._target.name, self._node(self._target)
        if output is not NOT_GIVEN:
            if prompt is not None or self._model is not None:
                raise InvalidRequest("A step whose output is replaced asks no model.", field="output")
            if node is None or node.output is None:
                raise InvalidRequest(f"{name} has no single output to replace.", field="output")
            return self._here(replaced=True, **_kept("output", output))
        old = prompt_of(self._past.trace, self._target)
        if old is None and (prompt is not None or self._model is not None):
            field = "model" if prompt is None else "prompt"
            raise InvalidRequest(f"{name} asked no model, so it has no {field} to change.", field=field)
        templated = node is not None and node.prompt is not None
        if prompt is not None and not prompt.strip():
            raise InvalidRequest("The new prompt is empty.", field="prompt")
        if prompt is not None and templated:
            try:
                fields_of(name, prompt)
            except WiringError as error:
                raise InvalidRequest(str(error), field="prompt") from None
        return self._here(
            prompt=prompt,
            old_prompt=None if templated or prompt is None else old,
            model=self._model.name if self._model is not None else None,
        )

    def _reusable(self) -> Iterator[Span]:
        for span in self._past.trace.walk():
            if span.started.node and not is_spoilt(span) and (span in self._line or self._precedes(span)):
                yield span

    def _precedes(self, span: Span) -> bool:
        line, target = lineage(span), self._target
        if target in line:
            below = line[line.index(target) + 1]
            return (below.started.round or 0) < self.point.round if self.point.round else self.point.replaced
        shared = next((s for s in reversed(line) if s in self._line), None)
        if shared is None or ((node := self._node(shared)) and node.concurrent):
            return True
        # In a planner of someone's own, a branch that began before this one ended cannot depend on it.
        ours, theirs = (each[each.index(shared) + 1] for each in (self._line, line))
        return ours.ended is None or theirs.started.seq < ours.ended.seq


def prompt_of(trace: Trace, span: Span) -> str | None:
    """What a fork may change: a step's template, or else the last message of its first call to a model."""
    if span.started.kind != "agent" or trace.started is None:
        return None
    node = next((node for node in trace.started.topology.walk() if node.id == span.started.node), None)
    if node and node.prompt is not None:
        point = trace.started.fork
        edits = [edit for edit in point.edits if edit.node == node.id] if point else []
        return next((edit.prompt for edit in reversed(edits) if edit.prompt), node.prompt)
    for call in span.walk():
        messages = call.started.inputs.get("messages") if call.started.kind == "chat" else None
        last = messages[-1] if isinstance(messages, list) and messages else None
        if isinstance(last, dict) and isinstance(text := last.get("content"), str):
            return text
    return None


def round_in(point: ForkPoint, loop: str) -> int:
    """The round of the loop at this path in which the fork lies, or 0 if it lies outside that loop."""
    if point.path == loop:
        return point.round or 0
    inside = re.match(re.escape(loop) + r"#(\d+)/", point.path)
    return int(inside[1]) if inside else 0


def _kept(field: str, value: Any) -> dict[str, Any]:
    record = exact(value)
    if record.lost:
        raise InvalidRequest(f"The new {field} holds {record.lost}, and that cannot be stored.", field=field)
    return {"value": jsonable(value), "shape": record.shape}


def _runs_at(trace: Trace, path: str) -> list[Span]:
    return [span for span in trace.spans.values() if span.started.path == path and not is_spoilt(span)]


def _fits(span: Span, point: ForkPoint) -> bool:
    return point.input_hash in (None, span.started.input_hash)
