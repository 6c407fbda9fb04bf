"""What a route judge finds wrong, and how that becomes a vote."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from tripdemo.flow import Ballot, CastVote
from tripdemo.workflows.trip.wishes.vocabulary import Wish

Kind = Literal[
    "wish", "closed_road", "shut", "shut_bed", "dark",
    "long_day", "two_climbs", "empty", "restless", "needless_move", "last_day", "last_ferry",
    "before_flight", "dull_night", "missed", "backtrack",
    "needless_outing", "same_road", "unsuited",
]  # fmt: skip

# Points off a judge's 10. One SERIOUS complaint fails a route, as do a few lesser ones. GRAVE is a veto.
SLIGHT, CLEAR, SERIOUS, GRAVE = 1.0, 2.5, 4.5, 7.0
VETO_BELOW = 5.0
_SPOKEN = re.compile(r"Day (\d+), ([^:]+): (.*?)(?= Day \d+, [^:]+: |$)")


class Complaint(NamedTuple):
    kind: Kind
    day: int
    place: str
    text: str
    points: float
    about: str = ""
    """What a change would name, if not the place: a better bed, say."""
    amount: float = 0
    """The hours or minutes that would do."""
    wish: Wish | None = None

    def __str__(self) -> str:
        return f"Day {self.day}, {self.place}: {self.text}"


def ballot(complaints: Iterable[Complaint], content: str) -> Ballot:
    """The worst complaint counts in full, the next by half, and so on, so a long trip is not marked down."""
    worst_first = sorted(complaints, key=lambda complaint: (-complaint.points, complaint.day))
    off = sum(complaint.points / rank for rank, complaint in enumerate(worst_first, 1))
    return Ballot(score=round(max(1.0, 10 - off), 1), suggestions=" ".join(map(str, worst_first)) or content)


def read_back(suggestions: str) -> list[Complaint]:
    """The complaints in a vote, as a model judge would have made them. A resumed run has only the vote."""
    found = _SPOKEN.findall(suggestions)
    return [Complaint("unsuited", int(day), place, text, SERIOUS) for day, place, text in found]


def complaints(votes: Iterable[CastVote]) -> list[str]:
    """The lowest vote's first."""
    worst_first = sorted(votes, key=lambda vote: vote.score)
    return [str(complaint) for vote in worst_first for complaint in read_back(vote.suggestions)]
