"""What the model judge on the route panel is shown, and how its answer becomes a complaint."""

from typing import NamedTuple

from tripdemo.workflows.trip.review.route.complaints import SERIOUS, Complaint
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.writeup.visits import with_things

CONTENT = "Nothing that is planned seems wrong for these travellers."


class Outing(NamedTuple):
    """A stop, with what the plan will suggest doing `there`."""

    day: int
    month: str
    place: str
    there: str


def outings(journey: Journey) -> list[Outing]:
    """The stops that the planner chose. One that the travellers named is theirs to judge."""
    days = with_things(journey.request, journey.wishes, journey.route).days
    return [
        Outing(day.day, f"{journey.date_of(day.day):%B}", stop.name, stop.note)
        for day in days
        for stop in day.stops
        if stop.visit and stop.note and not journey.asked_for(stop)
    ]


def unsuited(outing: Outing, why: str) -> Complaint:
    text = f"{why.rstrip('.')}." if why else "it does not suit these travellers."
    return Complaint("unsuited", outing.day, outing.place, text, SERIOUS)
