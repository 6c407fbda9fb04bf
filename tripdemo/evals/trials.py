"""One case under one set-up is a trial. This is what is kept of it, and how that is read from its run."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic import Field

from tripdemo.evals.spending import Spent
from tripdemo.trace import Record, Span, Trace
from tripdemo.trace.events import ModelChosen, RoundDecided, VoteCast, VotesTallied

Originals = Mapping[int | None, Span]  # for each step that another set-up's run had done already


class Trial(Record):
    """`passed` is None where nobody voted; any other None is unknown."""

    case: str
    setup: str
    run_id: str | None = None
    error: str | None = None
    outage: bool = False  # the error was the model's server's, and says nothing of the case
    quality: float | None = None
    measures: dict[str, Any] = Field(default_factory=dict)
    passed: bool | None = None
    rounds: int = 0
    revisers: tuple[str, ...] = ()
    votes: dict[str, float] = Field(default_factory=dict)  # each judge's score and the vote's own
    spent: dict[str, tuple[float | None, float]] = Field(
        default_factory=dict
    )  # each judge's dollars and seconds
    tokens: int | None = None
    cost_usd: float | None = None
    at_least: bool = False  # some calls are missing from the tokens or the cost
    seconds: float = 0


def vote_in(trace: Trace, name: str | None) -> Span | None:
    votes = (span for span in trace.spans.values() if span.started.kind == "vote" and span.name == name)
    return next(reversed(list(votes)), None)


def scores_in(vote: Span | None) -> dict[str, float]:
    """Each judge's, and the vote's own under its name."""
    events = [event for span in (*vote.children, vote) for event in span.events] if vote else []
    scores = {event.judge: event.score for event in events if isinstance(event, VoteCast)}
    tallies = [event.score for event in events if isinstance(event, VotesTallied)]
    return scores | ({vote.name: tallies[-1]} if vote and tallies else {})


def spent_in(vote: Span | None, silent: Collection[str]) -> dict[str, tuple[float | None, float]]:
    """A judge's time is that of its calls, if it made any, which leaves out its wait for a local model."""
    inside: dict[str, list[Span]] = {}
    for attempt in vote.children if vote else ():
        inside.setdefault(attempt.name, []).extend(attempt.walk())

    def spent(spans: list[Span]) -> tuple[float | None, float]:
        timed = [span for span in spans if span.is_call] or [span for span in spans if span.parent is vote]
        used = Spent.in_spans(spans, silent)
        return None if used.at_least else used.cost_usd, round(sum(map(_took, timed)), 6)

    return {judge: spent(spans) for judge, spans in inside.items()}


def facts_of(
    trace: Trace,
    loop: str | None,
    unreviewed: str | None,
    originals: Originals,
    silent: Collection[str],
    seconds: float,
) -> dict[str, Any]:
    """A shared step counts with what it cost and took when it ran, as if this set-up had run alone."""
    spans = list(trace.spans.values())
    left_out = [span for span in spans if unreviewed and span.started.node == unreviewed]
    uncounted = {inner.id for span in left_out for inner in span.walk()}
    spans = [span for span in spans if span.id not in uncounted]
    loops = [span for span in spans if span.started.kind == "loop" and span.name == loop]
    decided = [[e for e in span.events if isinstance(e, RoundDecided)] for span in loops]
    inside = [event for each in loops for span in each.walk() for event in span.events]
    shared = [inner for span in spans if span.id in originals for inner in originals[span.id].walk()]
    seconds += sum(_spared(root, originals, uncounted) for root in trace.roots) if originals else 0
    return {
        "passed": all(each and each[-1].passed for each in decided) if decided else None,
        "rounds": sum(map(len, decided)),
        "revisers": tuple(event.tier for event in inside if isinstance(event, ModelChosen)),
        **vars(Spent.in_spans([*(span for span in spans if not span.started.reused), *shared], silent)),
        "seconds": max(0, seconds - sum(map(_held_up, left_out))),
    }


def _took(span: Span) -> float:
    return (span.ended.at - span.started.at) / 1000 if span.ended else 0


def _spared(span: Span, originals: Originals, uncounted: Collection[int]) -> float:
    """The seconds by which sharing made a span shorter. Of branches side by side, the slowest counts."""
    if span.id in originals:
        return _took(originals[span.id]) - _took(span)
    if span.id in uncounted or not span.children:
        return 0
    spared = [_spared(child, originals, uncounted) for child in span.children]
    if span.started.kind not in ("parallel", "vote", "map"):
        return sum(spared)
    took = list(map(_took, span.children))
    return max(map(sum, zip(took, spared, strict=True))) - max(took)


def _held_up(span: Span) -> float:
    """The seconds by which a span made its run longer: none while a branch beside it was still at work."""
    if span.ended is None:
        return 0
    beside = span.parent.children if span.parent and span.parent.started.kind != "sequence" else []
    busy = max(
        (
            other.ended.at
            for other in beside
            if other is not span and other.ended and other.started.at < span.ended.at
        ),
        default=0,
    )
    return max(0, span.ended.at - max(span.started.at, busy)) / 1000
