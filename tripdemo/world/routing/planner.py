"""Turns a destination and a brief into a route."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from tripdemo.errors import InvalidRequest
from tripdemo.world.atlas.areas import Area, area_for
from tripdemo.world.atlas.backdrop import outlines
from tripdemo.world.atlas.guide import Place, as_known, town_place
from tripdemo.world.atlas.land import KM_A_DEGREE, Box
from tripdemo.world.names.destination import resolve
from tripdemo.world.names.in_prose import places_named
from tripdemo.world.names.lookup import well_known
from tripdemo.world.names.near_trip import Wishes, km_between
from tripdemo.world.route import Destination, Route, RouteBrief
from tripdemo.world.routing.candidates import Pool, along_road, around_area, meeting_places, pick_up_near
from tripdemo.world.routing.days import Calendar, Call, Day
from tripdemo.world.routing.network import Network
from tripdemo.world.routing.report import Draft, duration, write_route
from tripdemo.world.routing.sights import described
from tripdemo.world.routing.tour import Menu, Tour, day_hours, day_trips

_STYLE_TAGS = {
    "family": {"family", "beach", "wildlife", "lake"},
    "adventure": {"adventure", "hiking", "mountain", "nature", "desert"},
    "romantic": {"romantic", "wine", "village", "spa"},
    "business": {"city", "food"},
    "roadtrip": {"scenic"},
}


def _box(places: Sequence[Place], km: float) -> BaseGeometry:
    box = Box.around([place.lat for place in places], [place.lon for place in places], km)
    return shapely.box(box.west, box.south, box.east, box.north)


def _corridor(ends: Sequence[Place], brief: RouteBrief) -> Area:
    """The land on either side of the quickest road through these places, wider the more time there is."""
    span = max(float(km_between([a], [b])[0]) for a, b in itertools.pairwise(ends))
    network, line = Network(_box(ends, min(400 + span / 2, 1200)), ends), []
    for a, b in itertools.pairwise(range(len(ends))):
        if math.isinf(network.reach(a).minutes[b]):
            raise InvalidRequest(
                f"{ends[a].name} to {ends[b].name} cannot be driven: no road, open border or known car ferry "
                "joins them. Plan a trip around one of them instead.",
                field="destination",
            )
        line += network.path(a, b)
    road = shapely.LineString(np.c_[network.lon[line], network.lat[line]]).simplify(0.1)
    km = float(np.clip(55 * brief.days - span / 8, 45, max(60, min(span / 3, 200))))
    codes = tuple({*network.country[line], *(end.country for end in ends)})
    return Area("corridor", "", "land", 0, codes, shape=road.buffer(km / KM_A_DEGREE, quad_segs=3))


def _unwanted(place: Place, brief: RouteBrief) -> bool:
    """A museum of any subject counts as art for those who want neither."""
    return not {*place.tags, *["art"] * ("museum" in place.note.lower())}.isdisjoint(brief.avoid)


def _appeal(place: Place, brief: RouteBrief) -> float:
    tags = set(place.tags)
    liked = (
        1
        + 0.9 * min(2, len(tags & set(brief.interests)))
        + 0.2 * bool(tags & _STYLE_TAGS.get(brief.style, set()))
    )
    return liked * (0.25 if _unwanted(place, brief) else 1)


def _gather(
    destination: Destination, brief: RouteBrief, wishes: Wishes, named: list[Place]
) -> tuple[Pool, list[Place], BaseGeometry | None]:
    """The candidates, the places that must be passed in order, and for an "A to B" the land on the way."""
    pool, areas = Pool(), wishes.areas
    if destination.one_way:
        ends = [pool.offer(as_known(place), 8) for place in named]
        corridor = _corridor(ends, brief)
        along_road(pool, corridor, brief)
        return pool, ends, corridor.shape
    pull = [*filter(None, [wishes.start]), *wishes.must_see.values()]
    pulls = [[place] for place in named] if len(areas) > 1 else [pull]
    starts = [
        around_area(pool, area, brief, to, wishes.allows) for area, to in zip(areas, pulls, strict=True)
    ]
    if len(areas) > 1:  # all that each area is famous for would make every day a long drive
        pool.keep_near(named, 40 + 10 * brief.days)
        if km_between(starts[:1], named)[0] > 200:
            starts[0] = pick_up_near(named[0], 110, wishes.allows)
    start = as_known(wishes.start or starts[0])
    # A town that only serves the sight next to it is not a second thing to see.
    serves = start.rank == 4 and any(p.sight and km_between([p], [start])[0] < 8 for p in pool.worth)
    start = pool.offer(start, 0 if wishes.start or serves else 1)
    return pool, [start, start], None


def _draft(destination: Destination, brief: RouteBrief, wishes: Wishes) -> Draft:
    named = [area.anchor for area in wishes.areas if area.anchor and (area.place or destination.one_way)]
    if len(wishes.areas) > 1 and not destination.one_way:
        named = meeting_places(wishes.areas)
    pool, fixed, corridor = _gather(destination, brief, wishes, named)
    named = [pool.offer(as_known(place), 8) for place in named]
    near = [*pool.worth]
    asked = {
        name: pool.offer(p, 12)
        for name, p in wishes.must_see.items()
        if km_between([p], near)[0] < 60 + 70 * brief.days
    }
    proposed = {name: pool.offer(p, 8) for name, p in wishes.proposed.items() if wishes.belongs(p, near)}
    keep = {*fixed, *named, *asked.values(), *proposed.values(), *pool.famous}
    ranked = sorted(pool.worth, key=lambda p: (p not in keep, -pool.worth[p] * _appeal(p, brief)))
    places = ranked[: len(keep) + (200 if corridor else 40 + 4 * brief.days)]
    # A sight's own town may be the only bed for miles.
    beds = dict.fromkeys(p.town for p in places if p.sight and all(p.town != q.identity for q in places))
    places += [town_place(town) for town in beds]

    zone = (
        corridor.buffer(0.3) | shapely.union_all([_box([p], 90) for p in keep])
        if corridor
        else _box(places, 70)
    )
    network = Network(zone, places, towns=1400 if corridor else 700)
    network.places = described(places, network.surface)
    node = {place: at for at, place in enumerate(places)}
    shut = [p for p in places if brief.month and p.open and brief.month not in p.open]
    worth = np.array(
        [
            pool.worth.get(place, 0) * _appeal(full, brief) * (wishes.allows(place) and place not in shut)
            for place, full in zip(places, network.places, strict=True)
        ]
    )
    hours = np.array([place.hours for place in network.places]) * (worth > 0)

    if not corridor and not any(area.holds_places(fixed[:1])[0] for area in wishes.areas):
        hours[node[fixed[0]]] = min(hours[node[fixed[0]]], 2 + brief.days // 4)

    def open_nodes(wanted: Sequence[Place]) -> list[int]:
        return [node[place] for place in wanted if worth[node[place]]]

    themes = [
        [at for at, p in enumerate(network.places) if tag in p.tags and worth[at]] for tag in brief.interests
    ]
    famous = open_nodes([place for place in pool.famous if not _unwanted(place, brief)])
    menu = Menu(
        worth, hours, open_nodes([*named, *asked.values()]), open_nodes([*proposed.values()]), themes, famous
    )
    banned = (
        [at for at in range(network.settled) if not wishes.allows(network.place(at))] if wishes.skip else []
    )
    calendar = Calendar(network, brief.max_drive_minutes, day_hours(brief)[1], banned)
    days = _schedule(calendar, menu, brief, [node[place] for place in fixed], destination)
    return Draft(network, days, pool, shut, {name: node[p] for name, p in (asked | proposed).items()})


def _schedule(
    calendar: Calendar, menu: Menu, brief: RouteBrief, fixed: list[int], destination: Destination
) -> list[Day]:
    if brief.one_base and not destination.one_way:
        return day_trips(calendar, menu, brief, fixed[0])
    reach, limit = calendar.network.reach, f"{duration(brief.max_drive_minutes)} of driving a day"
    calendar.bed[[fixed[0], fixed[-1]]] = np.minimum(calendar.bed[[fixed[0], fixed[-1]]], 8)
    joined = all(math.isfinite(reach(a).minutes[b]) for a, b in itertools.pairwise(fixed))
    needed = calendar.days_needed([Call(node) for node in fixed]) if joined else math.inf
    if joined and math.isinf(needed) and brief.max_drive_minutes:
        least = math.ceil(calendar.minutes([Call(node) for node in fixed]) / brief.max_drive_minutes)
        needed = least if least > brief.days else needed
    if math.isinf(needed):
        raise InvalidRequest(
            f"{destination.reading} cannot be driven at {limit}: the towns on the way are too far apart.",
            field="destination",
        )
    if needed > brief.days:
        km = sum(calendar.network.leg(a, b).km for a, b in itertools.pairwise(fixed))
        raise InvalidRequest(
            f"{destination.reading} is about {round(km, -1):,} km. It needs at least {needed:.0f} days "
            f"at {limit}.",
            field="days",
            daysNeeded=int(needed),
        )
    return Tour(calendar, menu, brief, fixed).plan()


def plan_route(destination: Destination, brief: RouteBrief, *, router_url: str | None = None) -> Route:
    """The same route for the same question. Raises InvalidRequest for an "A to B" that cannot be done."""
    wishes = Wishes([area_for(key) for key in destination.keys], brief, destination.one_way)
    draft = _draft(destination, brief, wishes)
    if wishes.start and not wishes.arrives(draft.visited):
        wishes.refuse_start("it is too far from there for these days")
        draft = _draft(destination, brief, wishes)
    return write_route(destination, brief, wishes, draft)


def warm_up() -> None:
    """Load all the data now, so that the first plan does not wait for it."""
    plan_route(resolve("Tuscany"), RouteBrief(days=2))
    well_known()
    places_named("Rome")
    outlines(43, 11, 44, 12)
