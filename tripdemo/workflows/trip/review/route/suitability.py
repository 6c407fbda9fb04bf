"""What the model judge on the route panel is shown, and how its answer becomes a complaint."""

from typing import NamedTuple

from tripdemo.workflows.trip.review.route.complaints import SERIOUS, Complaint
from tripdemo.workflows.trip.review.route.journey import Journey

CONTENT = "Nothing that is planned seems wrong for these travellers."


class Outing(NamedTuple):
    """A stop, with what the plan will suggest doing `there`."""

    day: int
    month: str
    place: str
    there: str


def outings(journey: Journey) -> list[Outing]:
    """The stops that the planner chose. One that the travellers named is theirs to judge."""
    found = (
        Outing(
            day, f"{journey.date_of(day):%B}", stop.name, " ".join(t.text for t in journey.to_do(day, stop))
        )
        for day, stop in journey.visits
        if not journey.asked_for(stop)
    )
    return [outing for outing in found if outing.there]


def unsuited(outing: Outing, why: str) -> Complaint:
    text = f"{why.rstrip('.')}." if why else "it does not suit these travellers."
    return Complaint("unsuited", outing.day, outing.place, text, SERIOUS)
