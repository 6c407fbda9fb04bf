"""A text that a loop improves, as far as its run has come, and only ever beside its own verdict."""

from dataclasses import dataclass

from tripdemo.trace import Trace
from tripdemo.trace.events import RoundDecided, VoteCast


@dataclass(frozen=True)
class Draft:
    text: str
    author: str | None
    number: int
    rounds: int
    verdict: RoundDecided | None
    votes: list[VoteCast]
    writing: bool


def draft_of(trace: Trace, key: str) -> Draft | None:
    """The draft being written or judged; once the run is over, the best of those that were judged."""
    events = [event for span in trace.walk() for event in span.events]
    verdicts = [event for event in events if isinstance(event, RoundDecided)]
    steps = trace.started.topology.walk() if trace.started else ()
    nodes = {node.id for node in steps if node.output == key and not node.children}
    authors = [span for span in trace.walk() if span.started.node in nodes]
    if trace.ended:
        authors = [span for span in authors if span.status == "ok"]
    if not authors:
        return None
    number = verdicts[-1].best_round if trace.ended and verdicts else len(authors)
    author = authors[number - 1]
    text = author.output or (author.children[-1].streamed if author.children else "")
    return Draft(
        text=text,
        author=author.actor,
        number=number,
        rounds=len(verdicts),
        verdict=next((verdict for verdict in verdicts if verdict.round == number), None),
        votes=[event for event in events if isinstance(event, VoteCast) and event.round == number],
        writing=author.status == "running",
    )
