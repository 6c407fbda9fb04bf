"""Who votes on the route, and how the votes are counted."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tripdemo import flow
from tripdemo.flow import Ballot, CastVote
from tripdemo.workflows.trip.review.route.complaints import GRAVE, VETO_BELOW, Complaint, ballot
from tripdemo.workflows.trip.review.route.highlights import highlights
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.pace import pace
from tripdemo.workflows.trip.review.route.season import season
from tripdemo.workflows.trip.wishes.checks import check_route

PASS_MARK, MOST_REVISIONS, ESCALATE_ABOVE = 7.5, 3, 6.0
MODEL_JUDGE = "suitability"


class Judge(NamedTuple):
    assesses: str
    find: Callable[[Journey], Iterable[Complaint]]
    content: str
    """What it says of a route in which it finds no fault."""


def _broken_wishes(journey: Journey) -> Iterator[Complaint]:
    days = journey.route.days
    for found in check_route(journey.request, journey.wishes, journey.route):
        if not found.kept:
            day = days[(found.day or 1) - 1]
            text = f"“{found.wish.said}” is not kept. {found.why}"
            yield Complaint("wish", day.day, found.place or day.overnight, text, GRAVE, wish=found.wish)


JUDGES = {
    "wishes": Judge("whether each wish is kept", _broken_wishes, "No wish is broken by this route."),
    "season": Judge(
        "closed roads, shut sights and daylight", season, "Nothing on the way is known to be closed or dark."
    ),
    "pace": Judge(
        "the length of the days, and the beds", pace, "The days can be done, and the beds make sense."
    ),
    "highlights": Judge(
        "what the place is known for, and wasted road",
        highlights,
        "No fault in the choice of stops or their order.",
    ),
}
VETOES = {"wishes": VETO_BELOW, "season": VETO_BELOW}


def halfway_to_lowest(votes: Sequence[CastVote]) -> float:
    """Between the mean and the lowest vote, so that three content judges cannot outvote a bad day."""
    return round((flow.mean(votes) + flow.lowest(votes)) / 2, 2)


@lru_cache(maxsize=256)
def complaints_of(judge: str, journey: Journey) -> tuple[Complaint, ...]:
    return tuple(JUDGES[judge].find(journey))


def vote_of(judge: str, journey: Journey) -> Ballot:
    return ballot(complaints_of(judge, journey), JUDGES[judge].content)


def merit(journey: Journey) -> tuple[bool, float]:
    """Whether no veto would fall, and the score that the four rules judges would give."""
    votes = [CastVote(judge=name, score=vote_of(name, journey).score) for name in JUDGES]
    return all(vote.score >= VETOES.get(vote.judge, 0) for vote in votes), halfway_to_lowest(votes)
