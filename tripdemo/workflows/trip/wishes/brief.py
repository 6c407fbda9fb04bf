"""Turns the wishes into the planner's brief."""

import itertools
from dataclasses import replace
from datetime import timedelta

import numpy as np

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Keep
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.interests import places_for
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world import RouteBrief, Stay, Timing
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.atlas.guide import Place
from tripdemo.world.names.near_trip import km_between, locate
from tripdemo.world.route import MOST_DAYS

USUAL_DAY, FAMILY_DAY, SHARED_DAY, LONGEST_DAY = 360, 240, 600, 720
_BESIDE_KM, _RARE, _MOST_NAMED = 120, 3, 60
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
    return tuple(dict.fromkeys([*roads, "ferry"] if "tunnel" in wishes.wanted("road") else roads))


def _around(request: TripRequest, wishes: Wishes) -> list[Place]:
    """Places that mark out the land of the trip. For an "A to B" some are points on the line between."""
    near = destination_of(request, wishes)
    areas = [area_for(key) for key in near.keys]
    ends = [area.anchor for area in areas if area.anchor and near.one_way]
    between = [
        replace(a, lat=a.lat + share * (b.lat - a.lat), lon=a.lon + share * (b.lon - a.lon))
        for a, b in itertools.pairwise(ends)
        for share in np.linspace(0, 1, int(km_between([a], [b])[0] / _BESIDE_KM) + 2).tolist()
    ]
    roads = (locate(name, areas) for name in wishes.wanted("drive"))
    between += [place for road in roads if road and road.drive for place in road.drive.places]
    return [*between, *(place for area in areas for place in (*area.known, area.anchor) if place)]


def _offering(request: TripRequest, wishes: Wishes) -> list[list[Place]]:
    """The planner goes by tags, so it is told where the elephants are, the nearest to its start first."""
    narrow = [wish for wish in wishes.of("interest") if wish.detail]
    around = _around(request, wishes) if narrow else []
    found = filter(None, (places_for(wish, around, _BESIDE_KM, request.first_day.month) for wish in narrow))
    return [
        [places[at] for at in km_between(places, around[-1:]).argsort()[:_MOST_NAMED]] for places in found
    ]


def _special_nights(request: TripRequest, wishes: Wishes) -> dict[str, int]:
    """A night in the desert is spent at the destination's best-known bed that is there for its desert."""
    nights = {}
    for wish in (wish for wish in wishes.of("night") if wish.name and request.days > 1):
        month = request.first_day.month
        serving = places_for(Wish(kind="interest", name=wish.name), _around(request, wishes), 1, month)
        if beds := [place for place in serving if place.beds]:
            nights[min(beds, key=lambda place: (place.tags[0] != wish.name, place.rank)).name] = 1
    return nights


def timing_of(wish: Wish, request: TripRequest) -> Timing:
    """The days of the trip that would keep a wish for when to be somewhere."""
    if wish.detail.startswith("before "):
        return Timing(place=wish.name, before=wish.detail.removeprefix("before "))
    every, night = range(1, request.days + 1), wish.detail.endswith("night")
    part = max(2, -(-request.days // 3))
    moments = {
        "first night": every[:1], "last night": every[-2:-1], "first": every[:2], "last": every[-2:],
        "early": every[:part], "late": every[-part:],
    }  # fmt: skip
    weekdays = [day for day in every if f"{request.first_day + timedelta(day - 1):%A}" == wish.detail]
    days = [wish.amount] if wish.amount else moments.get(wish.detail, weekdays)
    return Timing(place=wish.name, days=tuple(days), night=night)


def brief_for(request: TripRequest, wishes: Wishes, proposed: tuple[str, ...] = ()) -> RouteBrief:
    """`proposed` are a model's stops, for the gazetteer to verify."""
    children = ("family",) if wishes.with_children and request.trip_type != "family" else ()
    offering = _offering(request, wishes)
    rarities = tuple(places[0].name for places in offering if len(places) <= _RARE)
    keep, flight, longest = request.keep or Keep(), wishes.amount("flight"), longest_day(request, wishes)
    stays = {wish.name: min(max(wish.amount, 1), MOST_DAYS) for wish in wishes.of("stay")}
    start, base = wishes.name("start"), wishes.name("one_base")
    must_see = tuple(wish.name for wish in wishes.of("place") if not wish.optional)
    stays = (
        _special_nights(request, wishes)
        | stays
        | ({base: max(1, request.days - 1)} if base and start else {})
    )
    probably_refused = tuple(w.name for w in wishes.unsure if w.kind == "place" and not w.wanted)
    from_a_town = bool(start) or destination_of(request, wishes).one_way
    return RouteBrief(
        days=request.days,
        month=request.first_day.month,
        max_drive_minutes=longest,
        max_drive_km=wishes.amount("drive_km"),
        last_day_minutes=None if flight is None else min(longest, before_flight(flight)),
        interests=tuple(dict.fromkeys(filter(None, wishes.wanted("interest")[::-1] + children))),
        offering=tuple(tuple(place.name for place in places) for places in offering),
        avoid=tuple(wish.name for wish in wishes.of("interest", wanted=False) if not wish.detail),
        effort="step_free" if wishes.step_free else "gentle" if wishes.no_hiking else "any",
        skip=wishes.refused("place") + probably_refused,
        # A rare interest decides where the trip goes, unless places were asked for by name.
        must_see=tuple(dict.fromkeys(must_see or rarities)),
        maybe_see=tuple(w.name for w in wishes.of("place") if w.optional and w.name not in must_see),
        timings=tuple(timing_of(wish, request) for wish in wishes.of("when")),
        direction=wishes.name("direction"),
        drives=wishes.wanted("drive"),
        avoid_roads=wishes.refused("drive") + _roads_to_avoid(wishes),
        start_at=start or base or None,
        finish_at=wishes.name("finish"),
        round_trip=bool(wishes.of("round_trip")),
        from_home=wishes.own_car and from_a_town and start not in must_see,
        rest_days=wishes.amount("rest_days"),
        stays=tuple(Stay(place=place, nights=nights) for place, nights in stays.items()),
        no_night_at=wishes.refused("stay"),
        nights_each=min(wishes.amount("stay_each") or 1, MOST_DAYS),
        night_half_way=bool(wishes.of("half_way")),
        one_base=bool(wishes.of("one_base")),
        style=request.trip_type,
        proposed=proposed,
        keep=keep.stops,
        keep_nights=keep.nights,
    )
