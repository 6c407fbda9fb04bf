"""Evaluations that another program attached to the spans of its trace."""

import math
from dataclasses import dataclass

from tripdemo.flow.scores import score_text
from tripdemo.trace import Span, Trace
from tripdemo.trace.events import Noted
from tripdemo.words import clip


@dataclass(frozen=True)
class Mark:
    """`verdict` is the score, the label or both. The score's scale is not known."""

    at: float
    name: str
    verdict: str
    explanation: str


def evaluations(trace: Trace) -> dict[Span, list[Mark]]:
    found: dict[Span, list[Mark]] = {}
    for span in trace.spans.values():
        for event in span.events:
            if isinstance(event, Noted) and event.topic == "evaluation":
                found.setdefault(span, []).append(mark_of(event))
    return found


def mark_of(event: Noted) -> Mark:
    data = event.data if isinstance(event.data, dict) else {}
    name, score, label = (data.get(key) for key in ("name", "score", "label"))
    if isinstance(score, float) and math.isfinite(score):
        score = score_text(score)
    verdict = ", ".join(clip(str(part), 60) for part in (score, label) if part is not None)
    return Mark(event.at, clip(str(name or "evaluation"), 60), verdict or "no score", event.text)
