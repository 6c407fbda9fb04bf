"""Turns the wishes into the planner's brief."""

from tripdemo.workflows.trip.request.fields import Keep, TripRequest
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.world import RouteBrief, Stay
from tripdemo.world.route import MOST_DAYS

USUAL_DAY, FAMILY_DAY, SHARED_DAY, LONGEST_DAY = 360, 240, 600, 720
_AT_THE_AIRPORT, _EARLIEST_START, _SHORTEST_LAST_DAY = 180, 480, 60


def longest_day(request: TripRequest, wishes: Wishes) -> int:
    """The most minutes of driving in a day: the traveller's own limit, or else a default for this party."""
    if minutes := wishes.amount("drive_minutes"):
        return min(minutes, LONGEST_DAY)
    usual = FAMILY_DAY if request.trip_type == "family" or wishes.with_children else USUAL_DAY
    if usual == USUAL_DAY and (wishes.amount("drivers") or 1) > 1:
        usual = SHARED_DAY
    # A limit in km brings the time to drive it, at a kilometre a minute.
    return min(max(usual, wishes.amount("drive_km") or 0), LONGEST_DAY)


def before_flight(hour: int) -> int:
    """The minutes of driving that fit between eight in the morning and three hours before a flight."""
    return max(_SHORTEST_LAST_DAY, hour * 60 - _AT_THE_AIRPORT - _EARLIEST_START)


def brief_for(request: TripRequest, wishes: Wishes, proposed: tuple[str, ...] = ()) -> RouteBrief:
    """`proposed` are a model's stops, for the gazetteer to verify."""
    children = ("family",) if wishes.with_children and request.trip_type != "family" else ()
    keep, flight, longest = request.keep or Keep(), wishes.amount("flight"), longest_day(request, wishes)
    stays = {wish.name: min(max(wish.amount, 1), MOST_DAYS) for wish in wishes.of("stay")}
    round_trip = bool(wishes.of("round_trip"))
    return RouteBrief(
        days=request.days,
        month=request.first_day.month,
        max_drive_minutes=longest,
        max_drive_km=wishes.amount("drive_km"),
        last_day_minutes=None if flight is None else min(longest, before_flight(flight)),
        interests=tuple(dict.fromkeys(wishes.wanted("interest")[::-1] + children)),
        avoid=wishes.refused("interest"),
        effort="step_free" if wishes.step_free else "gentle" if wishes.no_hiking else "any",
        skip=wishes.refused("place"),
        must_see=tuple(dict.fromkeys(wishes.wanted("place") + keep.added)),
        drives=wishes.wanted("drive"),
        avoid_roads=wishes.refused("drive"),
        start_at=wishes.name("start"),
        finish_at=wishes.name("finish"),
        round_trip=round_trip,
        stays=tuple(Stay(place=place, nights=nights) for place, nights in stays.items()),
        no_night_at=wishes.refused("stay"),
        nights_each=min(wishes.amount("stay_each") or 1, MOST_DAYS),
        night_half_way=bool(wishes.of("half_way")),
        one_base=bool(wishes.of("one_base")) or (request.trip_type == "business" and not stays),
        style=request.trip_type,
        proposed=proposed,
        keep=keep.stops,
        keep_nights=keep.nights,
    )
