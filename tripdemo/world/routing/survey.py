"""Gets ready all that a tour is chosen from: the outline, the candidates, their roads and the beds."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from tripdemo.world.atlas.areas import Area
from tripdemo.world.atlas.guide import Place, as_known, town_place
from tripdemo.world.files import Floats
from tripdemo.world.names.near_trip import km_between, locate
from tripdemo.world.route import RouteBrief
from tripdemo.world.routing import outline
from tripdemo.world.routing.beds import bed_costs
from tripdemo.world.routing.candidates import Pool, along_road, around_area, meeting_places, pick_up_near
from tripdemo.world.routing.days import Calendar, DayRules
from tripdemo.world.routing.network import Network, closed_roads
from tripdemo.world.routing.outline import Point, crow_km
from tripdemo.world.routing.roadside import box_around, roadside
from tripdemo.world.routing.sights import described, suited
from tripdemo.world.routing.tastes import Pace, appeal, pace_for, pointless, unwanted
from tripdemo.world.routing.tour import Menu
from tripdemo.world.routing.wished import Wished

_OUTLYING_KM = 120
_ACROSS_KM = 250


class Survey(NamedTuple):
    calendar: Calendar
    menu: Menu
    pace: Pace
    pool: Pool
    outline: list[Point]
    bare: list[Place]
    """The least that the trip can be: its ends, and what it must pass to have been to the destination."""
    node: dict[Place, int]
    shut: list[Place]
    asked: dict[str, int]
    """The node of each must-see and proposed stop that is near enough to be tried."""
    beds: dict[str, int]
    """Likewise for each stay."""


class _Sketch(NamedTuple):
    points: list[Point]
    named: list[Place]
    """Places that stand for the destination's areas, and must be visited."""
    onward: bool
    """Whether the trip is a journey along a road, rather than a tour of an area."""


def _earlier_start(wished: Wished) -> Place | None:
    area = locate(wished.brief.keep[0], wished.areas) if wished.brief.keep else None
    return area.place if area and area.place and not area.place.sight else None


def _tour_of_areas(pool: Pool, wished: Wished) -> _Sketch:
    areas, brief, earlier = wished.ground, wished.brief, _earlier_start(wished)
    named = meeting_places(areas) if len(areas) > 1 else [*filter(None, [areas[0].place])]
    ends = [*filter(None, [wished.start, wished.finish])]
    wanted = [*wished.must_see.values(), *(stay.bed for stay in wished.stays)]
    wanted += [drive.places[len(drive.places) // 2] for drive in wished.drives.values()]
    pulls = [[place] for place in named] if len(areas) > 1 else [[earlier] if earlier else ends + wanted]
    hubs = [around_area(pool, area, brief, to, wished.allows) for area, to in zip(areas, pulls, strict=True)]
    if len(areas) > 1:  # all that each area is famous for would make every day a long drive
        pool.keep_near(named, 40 + 10 * brief.days)
        if km_between(hubs[:1], named)[0] > 200:
            hubs[0] = pick_up_near(named[0], 110, wished.allows)
    if earlier and brief.keep_nights[-1:] == brief.keep[:1] and wished.allows(earlier):
        hubs[0] = earlier
    start = as_known(wished.start or (wished.finish if wished.round_trip else None) or hubs[0])
    # A town that only serves the sight next to it is not a second thing to see.
    serves = start.rank == 4 and any(p.sight and crow_km(p, start) < 8 for p in pool.worth)
    finish, offered = wished.finish or start, list(pool.worth)
    pool.offer(start, 0 if serves else 1)
    inside = [any(area.holds_places([end])[0] for area in areas) for end in (start, finish)]
    if not named and wished.start and not any(inside) and offered:
        best = pool.famous or offered
        named = [best[int((km_between(best, [start]) + km_between(best, [finish])).argmin())]]
    across = (
        all(inside) and not areas[0].region and not areas[0].place and crow_km(start, finish) > _ACROSS_KM
    )
    return _Sketch(outline.ends_of_a_tour(start, finish, wished), named, across)


def _sketch(pool: Pool, wished: Wished) -> _Sketch:
    main = outline.main_drive(wished)
    if wished.one_way:
        sketch = _Sketch(outline.ends_of_a_to_b(wished), [], True)
    elif main:
        named = [area.place for area in wished.ground if area.place]
        sketch = _Sketch(outline.along_drive(main, wished), named, wished.brief.days <= 2 * main.days)
    else:
        sketch = _tour_of_areas(pool, wished)
    for drive in wished.drives.values():
        if drive is not main:
            sketch = sketch._replace(points=outline.with_drive(sketch.points, drive, wished))
    return sketch


def _roadside(
    sketch: _Sketch, wanted: Sequence[Place], touring: Sequence[Place], wished: Wished
) -> Area | None:
    """None for a tour that stays among the places of its area."""
    places = [point.place for point in sketch.points]
    if touring and not sketch.onward and km_between([*places, *wanted], touring).max() < _OUTLYING_KM:
        return None
    steps = [
        (a.place, b.place) for a, b in itertools.pairwise(sketch.points) if a.drive and a.drive is b.drive
    ]
    outlying = [place for place in wanted if km_between([place], places)[0] > 60]
    hops = dict.fromkeys(
        [*itertools.pairwise(places), *itertools.pairwise(outline.with_detours(places, outlying))]
    )
    return roadside([hop for hop in hops if hop not in steps], steps, wished)


def _zone(
    sketch: _Sketch, places: Sequence[Place], sure: Sequence[Place], road: Area | None, brief: RouteBrief
) -> BaseGeometry:
    """The land whose roads are used. The way round a closed pass can lead far from any stop."""
    closed = [shapely.Point(pass_.lon, pass_.lat) for pass_ in closed_roads(brief.month, brief.avoid_roads)]
    open_ended = road and sketch.onward and sketch.points[0].place != sketch.points[-1].place
    zone = shapely.union_all([box_around([p], 90) for p in sure]) if open_ended else box_around(places, 70)
    if road and road.shape:
        zone |= road.shape.buffer(0.3, quad_segs=2)
    if open_ended and road:
        outside = [place for place, held in zip(places, road.holds_places(places), strict=True) if not held]
        zone = shapely.union_all([zone, *(box_around([place], 60) for place in outside)])
    return shapely.union_all(
        [zone, *(point.buffer(1.6, quad_segs=2) for point in closed if zone.contains(point))]
    )


def survey(wished: Wished) -> Survey:
    brief, pool = wished.brief, Pool()
    sketch = _sketch(pool, wished)
    touring = list(pool.worth)
    points = [
        point._replace(
            place=pool.offer(
                as_known(point.place),
                8 if point.essential or (wished.one_way and not point.drive) else 2.5 * bool(point.drive),
            )
        )
        for point in sketch.points
    ]
    named = [pool.offer(as_known(place), 8) for place in sketch.named]
    sketch = sketch._replace(points=points)

    def offered(places: dict[str, Place], worth: float) -> dict[str, Place]:
        near = (
            (name, place) for name, place in places.items()
            if not wished.beyond_reach(km_between([place], list(pool.worth))[0] * (1 if sketch.onward else 2))
        )  # fmt: skip
        return {name: pool.offer(place, worth) for name, place in list(near)}

    must_see = offered(wished.must_see, 12)
    stays = offered({stay.name: stay.bed for stay in wished.stays if wished.may_sleep_in(stay.bed)}, 8)
    sights = offered({s.name: s.area.place for s in wished.stays if s.area.place and s.name in stays}, 8)
    required = [*stays.values(), *named, *must_see.values(), *sights.values()]
    if road := _roadside(sketch, required, touring, wished):
        along_road(pool, road, brief, wished.ground if touring else [])
    proposed = {
        name: pool.offer(place, 8)
        for name, place in wished.proposed.items()
        if km_between([place], list(pool.worth))[0] < 130
    }
    kept = _kept(pool, wished)
    sure = [*dict.fromkeys([*(p.place for p in points), *required, *proposed.values(), *kept, *pool.famous])]
    others = sorted(pool.worth.keys() - sure, key=lambda p: (-pool.worth[p] * appeal(p, brief), p.lat, p.lon))
    places = sure + others[: (170 if road else 40 + 4 * brief.days) + 30 * (brief.search - 1)]
    # A sight's own town may be the only bed for miles.
    present = {place.identity for place in places}
    places += [
        town_place(town) for town in dict.fromkeys(p.town for p in places if p.sight) if town not in present
    ]

    network = Network(
        _zone(sketch, places, sure, road, brief),
        places,
        towns=1400 if road else 700,
        month=brief.month,
        avoid=wished.avoid_roads,
        count_km=brief.max_drive_km is not None,
    )
    network.places = [suited(p, brief.month, brief.effort) for p in described(places, network.surface)]
    node = {place: at for at, place in enumerate(places)}
    shut = [p for p in places if brief.month and p.open and brief.month not in p.open]
    allowed = np.array([wished.allows(place) and place not in shut for place in places])
    hours = np.array([place.hours for place in network.places], dtype=float) * allowed
    for place in must_see.values():  # what was asked for is worth a look, even with little to do there
        hours[node[place]] = max(hours[node[place]], allowed[node[place]])
    worth = np.array(
        [pool.worth.get(p, 0) * appeal(full, brief) for p, full in zip(places, network.places, strict=True)]
    )
    worth *= (hours > 0) & [place in required or not pointless(place, brief) for place in places]
    hours *= worth > 0
    for end in (points[0].place, points[-1].place):
        if touring and not any(area.holds_places([end])[0] for area in wished.ground) and end not in required:
            hours[node[end]] = min(hours[node[end]], 2 + brief.days // 4)
    if brief.from_home and points[0].place not in required:
        hours[node[points[0].place]] = 0

    def open_nodes(wanted: Sequence[Place]) -> list[int]:
        return [node[place] for place in dict.fromkeys(wanted) if worth[node[place]]]

    pace = pace_for(brief, points[0].place.lat)
    calendar = _calendar(network, wished, pace, [node[place] for place in shut], points, node)
    beds = {name: node[place] for name, place in stays.items()}
    nights = {
        beds[stay.name]: (stay.nights, stay.nights if stay.area.place else None)
        for stay in wished.stays
        if stay.name in beds
    }
    bare = outline.with_detours([p.place for p in points if not p.drive] or [points[0].place] * 2, [])
    if touring and named and (wished.start or wished.finish):
        bare = outline.with_detours(bare, [named[int(km_between(named, bare).argmin())]])
    if (
        brief.night_half_way
        and (half := _half_way(calendar, worth, [node[place] for place in bare])) is not None
    ):
        nights.setdefault(half, (1, None))
    calendar.rules = replace(calendar.rules, stays=nights)
    menu = Menu(
        worth,
        hours,
        required=[*dict.fromkeys([*nights, *open_nodes(required)])],
        essential=open_nodes([point.place for point in points if point.essential]),
        proposed=open_nodes([*proposed.values()]),
        kept=open_nodes(kept),
        themes=[
            [at for at, p in enumerate(network.places) if tag in p.tags and worth[at]]
            for tag in brief.interests
        ],
        famous=open_nodes([place for place in pool.famous if not unwanted(place, brief)]),
        onward=sketch.onward,
    )
    asked = {name: node[place] for name, place in (must_see | proposed).items()}
    return Survey(calendar, menu, pace, pool, points, bare, node, shut, asked, beds)


def _kept(pool: Pool, wished: Wished) -> list[Place]:
    """The stops of an earlier route. Its names are the planner's own, so most are in the pool."""
    by_name, found = {place.name: place for place in reversed(pool.worth)}, []
    for name in dict.fromkeys(wished.brief.keep[:90]):
        place = by_name.get(name)
        if place is None and (area := locate(name, wished.areas)) and area.place:
            place = as_known(area.place) if km_between([area.place], list(pool.worth))[0] < 250 else None
        if place:
            found.append(pool.offer(place, 1))
    return found


def _calendar(
    network: Network, wished: Wished, pace: Pace, shut: list[int], points: list[Point], node: dict[Place, int]
) -> Calendar:
    brief, ends = wished.brief, [node[points[0].place], node[points[-1].place]]
    bed = bed_costs(network.places, network.towns, skiing="ski" in brief.interests)
    earlier = []
    if brief.keep_nights:
        earlier = [at for at in range(network.settled) if network.place(at).name in brief.keep_nights[:-1]]
        bed[earlier] = np.where(np.isfinite(bed[earlier]), -12, np.inf)
    bed[shut] = np.inf
    if wished.skip or wished.no_night:
        bed[[at for at in range(network.settled) if not wished.may_sleep_in(network.place(at))]] = np.inf
    # Where there is nothing else, the town that the trip starts or ends in has to do.
    bed[ends] = np.minimum(bed[ends], np.where(np.isfinite(bed[ends]), 10, 400))
    rules = DayRules(
        minutes=brief.max_drive_minutes,
        km=math.inf if brief.max_drive_km is None else brief.max_drive_km,
        hours=pace.longest,
        last_day_minutes=brief.last_day_minutes,
        nights_each=brief.nights_each,
        moving=pace.moving,
    )
    return Calendar(network, rules, bed, [*earlier, *ends])


def _half_way(calendar: Calendar, worth: Floats, bare: list[int]) -> int | None:
    """The best town near the middle of the drive from the start to the farthest point that it must reach."""
    count, out = len(worth), calendar.network.reach(bare[0])
    far = max(bare, key=lambda node: out.minutes[node])
    if not 0 < out.minutes[far] < math.inf:
        return None
    there, onward = out.minutes[:count], calendar.network.reach(far).minutes[:count]
    with np.errstate(invalid="ignore"):
        off_centre, detour = np.abs(there / (there + onward) - 0.5), there + onward - out.minutes[far]
    price = (
        60 * off_centre
        + 400 * (off_centre - 0.08).clip(0)
        + detour / 6
        + calendar.bed[:count]
        - worth.clip(0, 6)
    )
    scenic = [bool({"village", "scenic", "lake", "romantic"} & set(p.tags)) for p in calendar.network.places]
    price -= 4 * np.array(scenic)
    price[~(off_centre < 0.2) | (detour > 45 + out.minutes[far] / 5)] = np.inf
    return int(price.argmin()) if price.min() < np.inf else None
