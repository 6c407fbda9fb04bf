"""As much of a plan as a run's events hold so far."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tripdemo.trace import Span, Trace
from tripdemo.trace.events import GuardrailDecided, Noted, Revised, RoundDecided, VoteCast
from tripdemo.workflows.trip.review.route.panel import PASS_MARK

_LONGEST_TITLE = 110


class Text(NamedTuple):
    title: str = ""
    description: str = ""


@dataclass
class Draft:
    """Values are in their JSON form. `verdict` and `votes` always belong to `vehicle`."""

    vehicle: Any = None
    wishes: Any = None
    route: Any = None
    route_in_review: bool = False
    route_pass_mark: float = PASS_MARK  # which a fork may have changed
    round: int = 1
    verdict: RoundDecided | None = None
    votes: list[VoteCast] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)
    texts_checked: bool = False
    writer: str | None = None


def draft_of(trace: Trace) -> Draft:
    draft = Draft()
    for span in trace.spans.values():
        done = span.status == "ok"
        if span.name == "wishReader" and done:
            draft.wishes = span.output
        elif span.name == "vehicleAdvisor" and done:
            draft.vehicle = span.output
        elif span.name == "routePlanner" and done:
            draft.route = span.output
        elif span.name == "routeReviewLoop":
            route, verdict, _ = _standing(span)
            draft.route, draft.route_in_review = route or draft.route, not done
            if verdict and verdict.threshold is not None:
                draft.route_pass_mark = verdict.threshold
        elif span.name == "vehicleReviewLoop":
            vehicle, draft.verdict, draft.round = _standing(span)
            draft.vehicle, draft.votes = vehicle or draft.vehicle, _votes(span, draft.round)
        elif span.name == "noteReviser" and done:
            draft.vehicle, draft.verdict, draft.votes = span.output, None, []
            draft.round += 1
        elif span.name == "reconsider":
            draft.votes = _votes(span) or draft.votes
        elif span.name == "itineraryWriter":
            draft.writer, draft.texts_checked = _authors(span), done
            draft.texts = (
                [Text(d["title"], d["description"]) for d in span.output] if done else _streamed(span)
            )
    return draft


def _standing(loop: Span) -> tuple[Any, RoundDecided | None, int]:
    """The candidate that a loop has got to, if it has named one, with its verdict so far and its round."""
    candidate, verdict, number, verdicts = None, None, 1, []
    for event in loop.events:
        if isinstance(event, RoundDecided):
            verdicts.append(event)
            verdict = event if event.action == "revise" else verdicts[event.best_round - 1]
            candidate, number = verdict.candidate, verdict.round or 1
        elif isinstance(event, Revised):
            candidate, verdict, number = event.after, None, len(verdicts) + 1
    return candidate, verdict, number


def _votes(within: Span, number: int | None = None) -> list[VoteCast]:
    votes = (event for span in within.walk() for event in span.events if isinstance(event, VoteCast))
    return sorted((vote for vote in votes if number in (None, vote.round)), key=lambda vote: vote.judge)


def _authors(writer: Span) -> str | None:
    """A small model writes only part of each day, and rules stand in for words that fail a check."""
    shared = any(isinstance(event, Noted) and event.topic == "writer" for event in writer.events)
    replaced = writer.status == "ok" and any(day.get("replaced") for day in writer.output)
    return f"{writer.actor} and rules" if shared or replaced else writer.actor


def _streamed(writer: Span) -> list[Text]:
    """The days of the reply that is coming in, unless a guardrail has already turned it down."""
    calls = [span for span in writer.walk() if span.streamed]
    if not calls or any(
        isinstance(event, GuardrailDecided)
        and event.action in ("retry", "block")
        and event.seq > calls[-1].started.seq
        for event in writer.events
    ):
        return []
    # A stream holds the reply's strings, one a line: a title, its description, the next title, and so on.
    texts: list[Text] = []
    for line in filter(None, map(str.strip, calls[-1].streamed.split("\n"))):
        if texts and (not texts[-1].description or len(line) > _LONGEST_TITLE):
            texts[-1] = Text(texts[-1].title, f"{texts[-1].description} {line}".strip())
        else:
            texts.append(Text(line))
    return texts
