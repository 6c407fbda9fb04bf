"""Gets ready all that a tour is chosen from: the roads, what each place offers, and the beds."""

import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.sights import described, suited
from tripdemo.world.days.beds import bed_costs
from tripdemo.world.days.calendar import Calendar
from tripdemo.world.days.day import DayRules
from tripdemo.world.files import Floats
from tripdemo.world.roads.network import Network
from tripdemo.world.stops.asked import Wished
from tripdemo.world.stops.gathering import Gathered, gather
from tripdemo.world.stops.tastes import (
    Pace,
    appeal,
    hours_by_day,
    interests_met,
    pace_for,
    pointless,
    unwanted,
)
from tripdemo.world.tours.tour import Menu

_KEPT_BED, _LAST_RESORT = -12, 400
_SHORT_FERRY_MINUTES = 55
_A_GOOD_STAY_HOURS, _A_FAIR_STAY_HOURS, _A_WISHED_TOWN_HOURS = 6, 4, 4
_WISHED_HOURS = 1.5  # more than for an interest
_NIGHT_AT_AN_INTEREST, _NIGHT_AT_A_WISH, _NIGHT_IN_A_FAMOUS_TOWN = 9, 10, 6  # in the unit of days/chain.py


class Survey(NamedTuple):
    gathered: Gathered
    node: dict[Place, int]
    """Each gathered place's node in the calendar's network."""
    calendar: Calendar
    menu: Menu
    pace: Pace
    shut: list[Place]
    to_do: Floats
    """The hours of things that the party could do by day at each place."""


def survey(wished: Wished) -> Survey:
    return survey_of(gather(wished), wished)


def survey_of(found: Gathered, wished: Wished) -> Survey:
    brief = wished.brief
    network = Network(
        found.zone,
        found.places,
        towns=1400 if found.wide else 700,
        month=brief.month,
        avoid=wished.avoid_roads,
        risked=wished.risked,
        count_km=brief.max_drive_km is not None,
    )
    network.places = [suited(p, brief.month, brief.effort) for p in described(found.places, network.surface)]
    node = {place: at for at, place in enumerate(found.places)}
    shut = [place for place in found.places if not place.is_open(brief.month)]
    worth, hours = _worth_and_hours(found, network, shut, wished)
    pace = pace_for(brief, found.outline[0].place.lat)
    calendar = _calendar(found, network, shut, pace, wished)
    if (
        brief.night_half_way
        and (half := _half_way(calendar, worth, [node[p] for p in found.bare])) is not None
    ):
        calendar.rules = replace(calendar.rules, stays={half: (1, None)} | calendar.rules.stays)

    places = network.places

    def open_nodes(wanted: list[Place]) -> list[int]:
        return [node[place] for place in dict.fromkeys(wanted) if worth[node[place]]]

    menu = Menu(
        worth,
        hours,
        required=[*dict.fromkeys([*calendar.rules.stays, *open_nodes(found.required)])],
        essential=open_nodes([point.place for point in found.outline if point.essential]),
        proposed=open_nodes([*found.proposed.values()]),
        kept=open_nodes(found.kept),
        themes=[
            *(
                [at for at, p in enumerate(places) if p.name in names and worth[at]]
                for names in brief.offering
            ),
            *([at for at, p in enumerate(places) if tag in p.tags and worth[at]] for tag in brief.interests),
        ],
        famous=open_nodes([place for place in found.pool.famous if not unwanted(place, brief)]),
        onward=found.onward,
    )
    to_do = [hours_by_day(place, brief) for place in places]
    return Survey(found, node, calendar, menu, pace, shut, np.array(to_do))


def _worth_and_hours(
    found: Gathered, network: Network, shut: list[Place], wished: Wished
) -> tuple[Floats, Floats]:
    brief, start, finish = wished.brief, found.outline[0].place, found.outline[-1].place
    worth, hours = np.zeros(len(found.places)), np.zeros(len(found.places))
    allowed = wished.may_visit(found.places)
    for at, (place, full) in enumerate(zip(found.places, network.places, strict=True)):
        if place in shut or place not in found.pool.worth or not allowed[at]:
            continue
        worth[at], hours[at] = found.pool.worth[place] * appeal(full, brief), full.hours
        if place.beds and (place in found.required or interests_met(full, brief) >= 1):
            to_do = hours_by_day(full, brief)
            enough = _A_GOOD_STAY_HOURS if place.rank == 1 else _A_FAIR_STAY_HOURS
            hours[at] = max(full.hours, min(to_do, enough + _WISHED_HOURS * (place in found.required)))
        if place in found.required:  # what was asked for is worth a look, even with little to do there
            hours[at] = max(_A_WISHED_TOWN_HOURS if place.beds and place.rank < 3 else 1, hours[at])
        elif brief.from_home and place is start:
            hours[at] = 0
        elif pointless(full, brief):
            worth[at], hours[at] = worth[at] * 0.4 * (worth[at] > 5), min(1, full.hours)
        elif place in (start, finish) and not any(area.holds_places([place])[0] for area in wished.areas):
            hours[at] = min(full.hours, 2 + brief.days // 4)
    return worth * (hours > 0), hours * (worth > 0)


def _calendar(found: Gathered, network: Network, shut: list[Place], pace: Pace, wished: Wished) -> Calendar:
    brief, node = wished.brief, found.places.index
    ends, towns = [node(found.outline[0].place), node(found.outline[-1].place)], range(network.settled)
    bed = bed_costs(network.places, network.towns, skiing="ski" in brief.interests)
    runs = {name: len(list(run)) for name, run in itertools.groupby(brief.keep_nights[-2::-1])}
    earlier = {at: runs[name] for at in (towns if runs else ()) if (name := network.place(at).name) in runs}
    bed[list(earlier)] = np.where(np.isfinite(bed[list(earlier)]), _KEPT_BED, np.inf)
    bed[[node(place) for place in shut]] = np.inf
    if wished.skip or wished.no_night:
        bed[~wished.may_sleep_in([network.place(at) for at in towns])] = np.inf
    # Where there is nothing else, the town that the trip starts or ends in has to do.
    bed[ends] = np.minimum(bed[ends], np.where(np.isfinite(bed[ends]), 10, _LAST_RESORT))
    afloat = network.reach(ends[0]).afloat[: len(found.places)]
    island_tour = not found.onward and brief.days > 4 and bool((afloat > _SHORT_FERRY_MINUTES).any())
    interests = [interests_met(place, brief) for place in network.places]
    on_night = {t.days: node(found.beds[t.place]) for t in brief.timings if t.night and t.place in found.beds}
    rules = DayRules(
        minutes=brief.max_drive_minutes,
        km=math.inf if brief.max_drive_km is None else brief.max_drive_km,
        hours=pace.longest,
        last_day_minutes=brief.last_day_minutes,
        last_day_afloat=_SHORT_FERRY_MINUTES if island_tour and not brief.from_home else None,
        nights_each=brief.nights_each,
        stays={
            node(found.beds[stay.name]): (stay.nights, stay.nights if stay.area.place else None)
            for stay in wished.stays
            if stay.name in found.beds
        },
        first_night=on_night.get((1,)),
        last_night=on_night.get((brief.days - 1,)),
        earlier=earlier,
        moving=pace.moving,
        wished_towns=tuple(
            at
            for at, place in enumerate(found.places)
            if place.beds
            and not brief.one_base
            and (
                place.rank < 3 if place in found.must_see.values() else place.rank == 1 and interests[at] >= 1
            )
        ),
        liked={
            at: _NIGHT_AT_AN_INTEREST * interests[at]
            + _NIGHT_AT_A_WISH * (place in found.required)
            + _NIGHT_IN_A_FAMOUS_TOWN * (place.rank == 1 and not place.sight)
            for at, place in enumerate(found.places)
        },
    )
    return Calendar(network, rules, bed, ends)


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
