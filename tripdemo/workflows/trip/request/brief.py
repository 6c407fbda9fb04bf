"""Turns the wishes into the planner's brief."""

from tripdemo.workflows.trip.request.fields import Keep, TripRequest
from tripdemo.workflows.trip.request.interests import places_for
from tripdemo.workflows.trip.request.reader import destination_of
from tripdemo.workflows.trip.request.wishes import Wishes
from tripdemo.world import RouteBrief, Stay
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.route import MOST_DAYS

USUAL_DAY, FAMILY_DAY, SHARED_DAY, LONGEST_DAY = 360, 240, 600, 720
_BESIDE_KM, _RARE = 120, 3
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


def _roads_to_avoid(wishes: Wishes) -> tuple[str, ...]:
    """Tolls are paid on motorways, and the Channel Tunnel is the way round a ferry."""
    roads = ["motorway" if road == "toll" else road for road in wishes.refused("road") if road != "tunnel"]
    return tuple(dict.fromkeys(roads + ["ferry"] * ("tunnel" in wishes.wanted("road"))))


def _rarities(request: TripRequest, wishes: Wishes) -> tuple[str, ...]:
    """The planner goes by tags, so it is told where the elephants are if few places have them."""
    narrow = [wish for wish in wishes.of("interest") if wish.detail]
    areas = [area_for(key) for key in destination_of(request, wishes).keys] if narrow else []
    around = [place for area in areas for place in (*area.known, area.anchor) if place]
    found = (places_for(wish, around, _BESIDE_KM, request.first_day.month) for wish in narrow)
    few = [places for places in found if 0 < len(places) <= _RARE]
    return tuple(places[int(km_between(places, around[-1:]).argmin())].name for places in few)


def brief_for(request: TripRequest, wishes: Wishes, proposed: tuple[str, ...] = ()) -> RouteBrief:
    """`proposed` are a model's stops, for the gazetteer to verify."""
    same = request.keep and request.keep.brief
    if same and (same.days, same.month, same.style) == (
        request.days,
        request.first_day.month,
        request.trip_type,
    ):
        return same
    children = (
        ("family",) if wishes.with_children and request.trip_type != "family" and not request.keep else ()
    )
    keep, flight, longest = request.keep or Keep(), wishes.amount("flight"), longest_day(request, wishes)
    stays = {wish.name: min(max(wish.amount, 1), MOST_DAYS) for wish in wishes.of("stay")}
    first_bed, last_bed = (
        next((w.name for w in wishes.of("stay") if w.detail == d), None) for d in ("first", "last")
    )
    start, must_see = wishes.name("start"), wishes.wanted("place")
    from_a_town = bool(start) or destination_of(request, wishes).one_way
    return RouteBrief(
        days=request.days,
        month=request.first_day.month,
        max_drive_minutes=longest,
        max_drive_km=wishes.amount("drive_km"),
        last_day_minutes=None if flight is None else min(longest, before_flight(flight)),
        interests=tuple(dict.fromkeys(wishes.wanted("interest")[::-1] + children)),
        avoid=tuple(wish.name for wish in wishes.of("interest", wanted=False) if not wish.detail),
        effort="step_free" if wishes.step_free else "gentle" if wishes.no_hiking else "any",
        skip=wishes.refused("place"),
        must_see=tuple(dict.fromkeys(must_see + keep.added + _rarities(request, wishes))),
        drives=wishes.wanted("drive"),
        avoid_roads=wishes.refused("drive") + _roads_to_avoid(wishes),
        start_at=start or first_bed,
        finish_at=wishes.name("finish") or last_bed,
        round_trip=bool(wishes.of("round_trip")),
        from_home=wishes.own_car and from_a_town and start not in must_see,
        rest_days=wishes.amount("rest_days"),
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
