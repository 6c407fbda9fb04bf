"""Spans as the browser gets them, for the timeline, the inspector and the replay."""

from typing import Any

from tripdemo.flow.scores import score_text
from tripdemo.trace import Span, Trace
from tripdemo.trace import events as ev
from tripdemo.views.evaluations import mark_of
from tripdemo.views.naming import rung_text, vote_text
from tripdemo.views.panel import pack
from tripdemo.words import few, with_full_stop

_GUARDRAIL = {
    "accept": ("accepted it", "good"),
    "rewrite": ("rewrote it", "warn"),
    "annotate": ("remarked", "warn"),
    "retry": ("asked again", "warn"),
    "block": ("blocked it", "bad"),
}


def end_of(span: Span, trace: Trace) -> float:
    return max(span.started.at, span.ended.at if span.ended else trace.duration_ms)


def critical_path(trace: Trace) -> dict[int, float]:
    """The spans that the run waited for, each with the time that none of its children accounts for."""
    own: dict[int, float] = {}
    stack: list[Span | None] = [None]
    while stack:
        span = stack.pop()
        children = span.children if span else trace.roots
        chain: list[Span] = []
        for child in sorted(children, key=lambda c: (-end_of(c, trace), c.started.at)):
            if not chain or end_of(child, trace) <= chain[-1].started.at:
                chain.append(child)
        stack.extend(chain)
        if span:
            inner = sum(end_of(child, trace) - child.started.at for child in chain)
            own[span.id] = max(0.0, end_of(span, trace) - span.started.at - inner)
    return own


class SpanTable:
    """One JSON text a span, made again only when the span changes.

    Many steps read the same value, so each is sent once, in `values`, and spans name it by its place.
    """

    def __init__(self) -> None:
        self.values: dict[str, int] = {}
        self._rows: dict[int, tuple[object, str]] = {}

    def rows(self, trace: Trace) -> list[str]:
        rows = []
        for span in trace.spans.values():
            version, known = (span.status, len(span.events), id(span.ended)), self._rows.get(span.id)
            if known is None or known[0] != version:
                known = self._rows[span.id] = (version, pack(self._row(span)))
            rows.append(known[1])
        return rows

    def places(self, values: dict[str, Any]) -> dict[str, int]:
        return {key: self._place(value) for key, value in values.items()}

    def _place(self, value: Any) -> int:
        try:
            text = pack(value)
        except RecursionError:
            text = pack("(nested too deeply to show)")
        return self.values.setdefault(text, len(self.values))

    def _row(self, span: Span) -> dict[str, Any]:
        started, ended = span.started, span.ended
        reply = (
            ended.output if ended and ended.output is not None else span.status != "running" and span.streamed
        )
        replied = bool(reply) or (ended is not None and ended.output is not None)
        row = {
            "id": span.id,
            "parent": span.parent.id if span.parent else None,
            "node": started.node,
            "name": span.name,
            "kind": started.kind,
            "actor": span.actor,
            "round": started.round,
            "item": started.item,
            "reused": started.reused or None,
            "edited": started.edited or None,
            "status": span.status,
            "start": started.at,
            "end": max(ended.at, started.at) if ended else None,
            "inputs": self.places(started.inputs) or None,
            "writes": self.places(ended.writes) or None if ended else None,
            "output": self._place(reply) if replied else None,
            "usage": span.usage and span.usage.model_dump(),
            "error": span.error and f"{span.error.code}: {span.error.message}",
            "notes": [self._note(event) for event in span.events] or None,
        }
        return {key: value for key, value in row.items() if value is not None}

    def _note(self, event: ev.SpanEvent) -> dict[str, Any]:
        topic, text, tone = _in_words(event)
        note = {"at": event.at, "topic": topic, "text": text, "tone": tone}
        if isinstance(event, ev.Noted) and event.data is not None:
            note["data"] = self._place(event.data)
        if isinstance(event, ev.GuardrailDecided):
            note["attempt"] = event.attempt
        if isinstance(event, ev.RouteChosen):
            note["way"] = event.label
        if isinstance(event, ev.Abstained):
            note["abstained"] = event.judge
        if isinstance(event, ev.VotesTallied) and event.vetoed_by:
            note["vetoedBy"] = event.vetoed_by
        return note


def _in_words(event: ev.SpanEvent) -> tuple[str, str, str]:
    """An event's topic, sentence and tone."""
    match event:
        case ev.VoteCast():
            return "vote", f"{event.judge} votes {vote_text(event)}. {event.suggestions}".strip(), ""
        case ev.Abstained():
            return "abstention", with_full_stop(f"{event.judge} abstains: {event.reason}"), "warn"
        case ev.VotesTallied():
            text = f"The votes come to {vote_text(event)} ({event.strategy})."
            if event.vetoed_by:
                return "veto", f"{text} It is vetoed by {few(event.vetoed_by)}.", "bad"
            return "tally", text, ""
        case ev.RouteChosen():
            return "route", f"The label is “{event.label}”, so {event.step or 'no step'} takes it.", "accent"
        case ev.RungTried():
            return "rung", rung_text(event), "good" if event.sure else "warn"
        case ev.Asked():
            return "question", f"A person is asked: {event.question.text}", "violet"
        case ev.RoundDecided():
            score = "" if event.score is None else f" with {score_text(event.score, event.threshold)}"
            if event.passed:
                return "round", f"Round {event.round} passes{score}.", "good"
            if event.vetoed_by:
                return "round", f"Round {event.round} is vetoed by {few(event.vetoed_by)}.", "bad"
            return "round", f"Round {event.round} falls short{score}.", "warn"
        case ev.Revised():
            return "revision", "A person picks the candidate." if event.picked else "The revision is in.", ""
        case ev.ModelChosen():
            text = f"The {event.tier} worker, {event.actor}, takes it. {with_full_stop(event.reason)}"
            return "model", text, "warn" if event.fallback else "violet" if event.tier == "enhanced" else ""
        case ev.GuardrailDecided():
            did, tone = _GUARDRAIL[event.action]
            reason = f": {event.reason}" if event.reason else ""
            return "guardrail", with_full_stop(f"{event.guardrail} {did}{reason}"), tone
        case ev.Noted(topic="evaluation"):
            mark = mark_of(event)
            return event.topic, f"{mark.name}: {mark.verdict}. {mark.explanation}".strip(), ""
        case ev.Noted():
            return event.topic, event.text, "warn" if event.topic in ("retry", "fallback") else ""
