"""Turns the wishes into the planner's brief."""

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.world import RouteBrief

USUAL_DAY, FAMILY_DAY, SHARED_DAY, LONGEST_DAY = 360, 240, 600, 720


def longest_day(request: TripRequest, wishes: Wishes) -> int:
    """The most minutes of driving in a day: the traveller's own limit, or else a default for this party."""
    if minutes := wishes.amount("drive_minutes"):
        return min(minutes, LONGEST_DAY)
    usual = FAMILY_DAY if request.trip_type == "family" or wishes.with_children else USUAL_DAY
    return min(max(usual, wishes.amount("drive_km") or 0), LONGEST_DAY)


def brief_for(request: TripRequest, wishes: Wishes, proposed: tuple[str, ...] = ()) -> RouteBrief:
    """`proposed` are a model's stops, for the gazetteer to verify."""
    children = ("family",) if wishes.with_children and request.trip_type != "family" else ()
    return RouteBrief(
        days=request.days,
        month=request.first_day.month,
        max_drive_minutes=longest_day(request, wishes),
        interests=tuple(dict.fromkeys(wishes.wanted("interest")[::-1] + children)),
        avoid=wishes.refused("interest"),
        skip=wishes.refused("place"),
        must_see=wishes.wanted("place"),
        start_at=wishes.name("start"),
        one_base=request.trip_type == "business" or bool(wishes.of("one_base")),
        style=request.trip_type,
        proposed=proposed,
    )
