"""The roads, places and beds around a finished route, and how far a day goes past what can be driven."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from tripdemo.world.atlas.areas import known_within
from tripdemo.world.atlas.gazetteer import gazetteer
from tripdemo.world.atlas.guide import Place, listed_at, town_place
from tripdemo.world.atlas.landmarks import landmarks_named
from tripdemo.world.days.calendar import HAND_BACK_HOURS
from tripdemo.world.days.day import Call, Day
from tripdemo.world.editing.schedule import Schedule
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.roads.network import MINUTES, closed_roads
from tripdemo.world.route import Leg, RouteDay, Stop
from tripdemo.world.stops.asked import Wished
from tripdemo.world.stops.candidates import Pool
from tripdemo.world.stops.gathering import Gathered
from tripdemo.world.stops.outline import Point
from tripdemo.world.stops.roadside import box_around
from tripdemo.world.tours.draft import Draft, Pair
from tripdemo.world.tours.survey import survey_of

_AROUND_KM, _MOST_OTHERS = 75, 70
_NO_ROAD = 10_000  # minutes over the limit
_LEEWAY_HOURS = 0.5


def place_of(stop: Stop, *, slept_in: bool = False) -> Place:
    """The guide's entry or the town that a stop stands for, exactly where the stop is."""
    towns, marks = gazetteer(), (mark.place for mark in landmarks_named(stop.name))
    place = listed_at((stop.name,), stop.lat, stop.lon, 1)
    place = place or next((p for p in marks if (p.lat, p.lon) == (stop.lat, stop.lon)), None)
    if place is None:
        town = towns.find(stop.name, stop.lat, stop.lon, km=3)
        nearest = town_place(int(towns.nearest(stop.lat, stop.lon)[0]) if town is None else town)
        place = nearest if town is not None else replace(nearest, sight=True, beds=False, rank=2)
    return replace(
        place,
        name=stop.name,
        lat=stop.lat,
        lon=stop.lon,
        country=stop.country,
        tags=place.tags if place.rank == 4 else stop.tags or place.tags,
        beds=place.beds or slept_in,
    )


def _gathered(days: Sequence[RouteDay], own: Sequence[Place], named: Sequence[Place]) -> Gathered:
    pool, sure = Pool(), list(dict.fromkeys([*own, *named]))
    around = sorted(known_within(sure, _AROUND_KM), key=lambda p: (p.rank, not p.region, p.lat, p.lon))
    for place in sure:
        pool.offer(place, 0)
        pool.worth[place] = 8 / place.rank
    pool.offer_known(around, [1] * len(around))
    places = list(dict.fromkeys([*sure, *list(pool.worth)[: len(sure) + _MOST_OTHERS]]))
    regions = Counter(place.region for place in own if place.region).most_common(1)
    pool.home = regions[0][0] if regions else None

    boxes = [box_around([place], _AROUND_KM + 15) for place in sure]
    for day in days:
        for (a, b), leg in itertools.zip_longest(itertools.pairwise(day.stops), day.legs):
            line = shapely.LineString([(a.lon, a.lat), *(leg.path if leg else ()), (b.lon, b.lat)])
            boxes.append(line.simplify(0.1).buffer(0.6, quad_segs=2))
    for place in named:  # the way there may lead from any of the nearest stops
        boxes.append(box_around([place, *(sure[at] for at in km_between(sure, [place]).argsort()[:4])], 90))
    zone = shapely.union_all(boxes)
    zone = zone.envelope if zone.envelope.area < 3 * zone.area else zone
    ends = [Point(own[0]), Point(own[-1])]
    return Gathered(pool, places, zone, zone.area > 40, False, ends, [], list(named), {}, {}, {}, [])


class Ground:
    """The route's own legs are kept as they are, so a day that no edit touches keeps its figures.

    The limits are the brief's, or else what the route already asks of the party. Those that are `tightened`
    are the brief's alone: "minutes", "km", "last_day", and "roads" where other roads are to be avoided.
    Days that come without their legs get new ones.
    """

    def __init__(
        self, wished: Wished, days: Sequence[RouteDay], named: Sequence[Place], tightened: Sequence[str]
    ) -> None:
        stops = [stop for day in days for stop in day.stops]
        beds = {_key(day.stops[-1]) for day in days[:-1]}
        fullest = {_key(stop): stop for stop in sorted(stops, key=lambda stop: len(stop.tags))}
        places = {key: place_of(stop, slept_in=key in beds) for key, stop in fullest.items()}
        same = {place.identity: place for place in places.values()}
        self._stands_for = {p: places.get(_key(p)) or same.setdefault(p.identity, p) for p in named}
        new = [place for place in dict.fromkeys(self._stands_for.values()) if place not in places.values()]
        self.wished = wished
        self.survey = survey_of(_gathered(days, [places[_key(stop)] for stop in stops], new), wished)
        self.calendar, self.network = self.survey.calendar, self.survey.calendar.network
        self._nodes = {key: self.survey.node[place] for key, place in places.items()}
        self.schedule = Schedule.of([[Call(self.node_at(s), s.hours) for s in day.stops] for day in days])
        self.legs = {} if "roads" in tightened else self._legs_to_keep(days)
        self.network.adopt(self.legs)
        self._set_limits(days, tightened)
        self._travel: dict[tuple[int, ...], tuple[float, float, float]] = {}

    def node_of(self, named: Place) -> int:
        return self.survey.node[self._stands_for[named]]

    def node_at(self, stop: Stop) -> int:
        return self._nodes[_key(stop)]

    def name(self, node: int) -> str:
        return self.network.place(node).name

    def _legs_to_keep(self, days: Sequence[RouteDay]) -> dict[Pair, Leg]:
        closed, legs = {road.name for road in closed_roads(self.wished.brief.month)}, dict[Pair, Leg]()
        for day in days:
            for leg, (a, b) in zip(day.legs, itertools.pairwise(map(self.node_at, day.stops)), strict=False):
                if closed.isdisjoint(leg.seasonal_roads):
                    legs[a, b] = leg
                    legs.setdefault((b, a), _turned(leg))
        return legs

    def _set_limits(self, days: Sequence[RouteDay], tightened: Sequence[str]) -> None:
        rules = self.calendar.rules

        def limit(name: str, wished: float, already: float) -> float:
            return wished if name in tightened else max(wished, already)

        fullest = max(sum(stop.hours for stop in day.stops) + day.minutes / 60 for day in days)
        self.calendar.rules = replace(
            rules,
            minutes=int(limit("minutes", rules.minutes, max(day.minutes for day in days))),
            km=limit("km", rules.km, max(day.km for day in days)),
            hours=max(rules.hours, fullest),
        )
        self._last_day: tuple[float, float] | None = None
        if (most := rules.last_day_minutes) is not None:
            hours = sum(stop.hours for stop in days[-1].stops) + days[-1].minutes / 60
            self._last_day = (
                limit("last_day", most, days[-1].minutes),
                limit("last_day", most / 60 + HAND_BACK_HOURS + 1, hours),
            )

    def travel(self, day: Day) -> tuple[float, float, float]:
        """Minutes of driving, minutes for ferries and km. Where no road leads, the minutes are very many."""
        nodes = tuple(call.node for call in day)
        if nodes not in self._travel:
            minutes, afloat, km = np.minimum(self.calendar.travel(day), _NO_ROAD).tolist()
            self._travel[nodes] = minutes, afloat, km
        return self._travel[nodes]

    def forget_travel(self) -> None:
        """For when the network has been corrected."""
        self._travel.clear()

    def minutes(self, schedule: Schedule) -> float:
        return sum(sum(self.travel(day)[:2]) for day in schedule.days)

    def too_full(self, schedule: Schedule, at: int) -> float:
        """The hours by which a day's visits overfill it."""
        day, most = schedule.day(at), self.calendar.rules.hours
        if self._last_day and at == len(schedule.stages) - 1:
            most = self._last_day[1] - _LEEWAY_HOURS
        visiting, (minutes, afloat, _) = sum(call.hours for call in day), self.travel(day)
        # A night ferry is slept through.
        over = visiting + (minutes + afloat * (afloat <= 300)) / 60 - most
        return min(visiting, over) if over > _LEEWAY_HOURS - 0.01 else 0

    def too_far(self, schedule: Schedule, at: int) -> float:
        """The minutes by which a day's driving goes past its limits, at a kilometre a minute."""
        (minutes, _, km), rules = self.travel(schedule.day(at)), self.calendar.rules
        last = self._last_day and at == len(schedule.stages) - 1
        most = min(rules.minutes, self._last_day[0]) if last and self._last_day else rules.minutes
        return max(0, minutes - most, km - rules.km)

    def overrun(self, schedule: Schedule, at: int) -> float:
        return self.too_far(schedule, at) + 30 * self.too_full(schedule, at)

    def strain(self, schedule: Schedule) -> float:
        """Of two ways to make an edit, the one with less of this is the better."""
        return self.minutes(schedule) + 3 * sum(
            self.overrun(schedule, at) for at in range(len(schedule.stages))
        )

    def has_road(self, node: int) -> bool:
        return bool(self.network.apart(self.schedule.start, node)[MINUTES] < np.inf)

    def draft(self, schedule: Schedule) -> Draft:
        return Draft(self.survey, self.survey.gathered.outline, schedule.days, self.legs)


def _key(stop: Stop | Place) -> tuple[str, float, float]:
    return stop.name, stop.lat, stop.lon


def _turned(leg: Leg) -> Leg:
    backwards = {name: getattr(leg, name)[::-1] for name in ("path", "countries", "crossing_names")}
    return leg.model_copy(update={"start": leg.end, "end": leg.start, **backwards})
