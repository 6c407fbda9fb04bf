"""What to call a candidate, and which step to name for a span or a failure."""

import logging
from typing import Any

from tripdemo.flow.scores import score_text
from tripdemo.trace import Span, Trace
from tripdemo.trace.events import RungTried, VoteCast, VotesTallied
from tripdemo.views.differences import fields
from tripdemo.views.panel import Candidates
from tripdemo.words import clip, few

log = logging.getLogger(__name__)

_LONGEST = 70


def candidate_name(candidate: Any, own: Candidates) -> str:
    """A few words that tell a candidate from the others: the workflow's own, or else its first text."""
    if candidate is None:
        return ""
    if own.name:
        try:
            return clip(own.name(candidate), 2 * _LONGEST)
        except Exception:  # a run that was stored long ago may hold another shape
            log.warning("A workflow could not name a candidate.", exc_info=True)
    if isinstance(candidate, str):
        return f"“{clip(candidate, _LONGEST)}”"
    if isinstance(candidate, dict):
        for key in ("name", "title", "label", *candidate):
            if isinstance(text := candidate.get(key), str) and text.strip():
                return clip(text, _LONGEST)
    return clip(", ".join(f"{key} {text}".strip() for key, text in fields(candidate).items()), _LONGEST)


def step_of(span: Span) -> Span:
    """The step on whose behalf a model was called or a question asked. Any other span is its own step."""
    while span.parent and (
        span.started.kind == "chat" or (span.started.kind == "ask" and not span.started.node)
    ):
        span = span.parent
    return span


def step_name(span: Span) -> str:
    """With its item, inside a map, and with its caller, for a tool that is no step of the workflow."""
    step = step_of(span)
    name, item = clip(step.name, 60), step.started.item
    if step.started.kind == "tool" and step.parent and not step.started.node:
        name = f"{clip(step.parent.name, 60)}’s tool {name}"
    return name if item is None else f"{name} (item {item + 1:,})"


def culprit(trace: Trace) -> str | None:
    """The step in which a failed run's error began."""
    error = trace.ended.error if trace.ended else None
    failed = [span for span in trace.spans.values() if span.status == "failed"]
    origins = [span for span in failed if all(child.status != "failed" for child in span.children)]
    if error and error.step:
        named = [span for span in failed if span.name == error.step]
        return step_name(named[-1]) if named else clip(error.step, 60)
    same = [span for span in failed if error and span.error and span.error.message == error.message]
    return step_name((same or origins)[-1]) if same or origins else None


def played_by(name: str, actor: str | None) -> str:
    """The name and then the actor in brackets, with no brackets inside those."""
    return f"{name} ({clip(actor, 60).replace(' (', ': ').replace(')', '')})" if actor else name


def vote_text(vote: VoteCast | VotesTallied) -> str:
    return f"“{clip(vote.label, 60)}”" if vote.label else score_text(vote.score)


def rung_text(tried: RungTried) -> str:
    """Why a cascade went on from a rung, or what it spared by stopping there."""
    step, left = clip(tried.step, 60), [clip(name, 60) for name in tried.left]
    if not tried.sure:
        then = f"so it went on to {left[0]}" if left else "and no step was left to ask"
        return f"{step} was not sure, {then}. {clip(tried.reason, 220)}"
    text = f"{step} decided. {tried.reason}".strip()
    saved = f", and {tried.saved:.0%} of what asking every judge costs" if tried.saved else ""
    return f"{text} That spared {few(left)}{saved}." if left else text
