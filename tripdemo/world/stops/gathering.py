"""Gathers a trip's outline, the places that it could take in, and the land whose roads it may use."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from tripdemo.world.atlas.areas import Area, stops_of
from tripdemo.world.atlas.guide import Place, as_known, crow_km, town_place
from tripdemo.world.names.near_trip import km_between, locate
from tripdemo.world.roads.network import closed_roads
from tripdemo.world.route import RouteBrief
from tripdemo.world.stops import outline
from tripdemo.world.stops.asked import Wished
from tripdemo.world.stops.candidates import Pool, along_road, around_area, meeting_places, pick_up_near
from tripdemo.world.stops.outline import Point
from tripdemo.world.stops.roadside import box_around, roadside
from tripdemo.world.stops.tastes import appeal

_OUTLYING_KM = 120
_ACROSS_KM = 250
_PROPOSED_KM = 130


class Gathered(NamedTuple):
    """Every place here is the pool's own, and is among `places`."""

    pool: Pool
    places: list[Place]
    zone: BaseGeometry
    wide: bool
    """Whether the zone follows a long road, and so needs more towns to sleep in."""
    onward: bool
    outline: list[Point]
    bare: list[Place]
    """The least that the trip can be: its ends, and what it must pass to have been to the destination."""
    required: list[Place]
    must_see: dict[str, Place]
    """By the name in the brief, like the next two. Places far beyond reach are left out."""
    proposed: dict[str, Place]
    beds: dict[str, Place]
    kept: list[Place]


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
        # A region's pick-up town is not what people go there for.
        sights = [wished.best_of(stops_of(area)) for area in wished.ground if area.region]
        sketch = _Sketch(outline.ends_of_a_to_b(wished), [*filter(None, sights)], True)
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
    passes = [(road.lon, road.lat) for road in closed_roads(brief.month, brief.avoid_roads)]
    closed: Any = shapely.points(np.reshape(passes, (-1, 2)))
    open_ended = road and sketch.onward and sketch.points[0].place != sketch.points[-1].place
    zone = shapely.union_all([box_around([p], 90) for p in sure]) if open_ended else box_around(places, 70)
    if road and road.shape:
        zone |= road.shape.buffer(0.3, quad_segs=2)
    if open_ended and road:
        outside = [place for place, held in zip(places, road.holds_places(places), strict=True) if not held]
        zone = shapely.union_all([zone, *(box_around([place], 60) for place in outside)])
    return shapely.union_all(
        [zone, *shapely.buffer(closed[shapely.contains(zone, closed)], 1.6, quad_segs=2)]
    )


def gather(wished: Wished) -> Gathered:
    brief, pool = wished.brief, Pool()
    sketch = _sketch(pool, wished)
    touring = list(pool.worth)

    def offered(point: Point) -> Point:
        worth = 8 if point.essential or (wished.one_way and not point.drive) else 2.5 if point.drive else 0
        return point._replace(place=pool.offer(as_known(point.place), worth))

    sketch = sketch._replace(points=[offered(point) for point in sketch.points])
    named = [pool.offer(as_known(place), 8) for place in sketch.named]
    known, ways = list(pool.worth), 1 if sketch.onward else 2

    def within_reach(places: dict[str, Place], worth: float) -> dict[str, Place]:
        away = km_between([*places.values()], known)
        near = itertools.compress(places.items(), (not wished.beyond_reach(ways * km) for km in away))
        return {name: pool.offer(place, worth) for name, place in near}

    must_see = within_reach(wished.must_see, 12)
    beds = within_reach(
        {stay.name: stay.bed for stay in wished.stays if wished.may_sleep_in([stay.bed])[0]}, 8
    )
    beside = within_reach({s.name: s.area.place for s in wished.stays if s.area.place and s.name in beds}, 8)
    required = [*beds.values(), *named, *must_see.values(), *beside.values()]
    if road := _roadside(sketch, required, touring, wished):
        along_road(pool, road, brief, wished.ground if touring else [])
    proposed = {
        name: pool.offer(place, 8)
        for name, place in wished.proposed.items()
        if km_between([place], list(pool.worth))[0] < _PROPOSED_KM
    }
    kept, ends = _kept(pool, wished), [point.place for point in sketch.points]
    sure = [*dict.fromkeys([*ends, *required, *proposed.values(), *kept, *pool.famous])]
    others = sorted(pool.worth.keys() - sure, key=lambda p: (-pool.worth[p] * appeal(p, brief), p.lat, p.lon))
    places = sure + others[: (170 if road else 40 + 4 * brief.days) + 30 * (brief.search - 1)]
    # A sight's own town may be the only bed for miles.
    gateways = {place.town for place in places if place.sight} - {place.identity for place in places}
    places += [as_known(town_place(town)) for town in sorted(gateways)]

    bare = [point.place for point in sketch.points if not point.drive] or ends[:1]
    if touring and named and (wished.start or wished.finish):
        bare = outline.with_detours(bare, [named[int(km_between(named, bare).argmin())]])
    zone = _zone(sketch, places, sure, road, brief)
    return Gathered(
        pool,
        places,
        zone,
        bool(road),
        sketch.onward,
        sketch.points,
        bare,
        required,
        must_see,
        proposed,
        beds,
        kept,
    )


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
