"""What the traveller should know about a route: its scope, its season and its roads."""

import calendar
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from tripdemo.words import duration, few, listed
from tripdemo.world.atlas.climate import has_snow_in_winter
from tripdemo.world.atlas.drives import Drive
from tripdemo.world.atlas.gazetteer import countries
from tripdemo.world.atlas.guide import Region
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.mapped import rules
from tripdemo.world.atlas.seasons import seasonal_roads
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.phrases import season, the
from tripdemo.world.route import RouteDay
from tripdemo.world.stops.asked import Wished
from tripdemo.world.tours.draft import Draft

_ABROAD_KM = 12  # less road than this in another country is more often a rough border line than a crossing


def notes_on(wished: Wished, draft: Draft, days: Sequence[RouteDay]) -> Iterator[str]:
    if draft.router_failure:
        yield draft.router_failure
    yield from _scope(wished, draft)
    yield from _season(wished, draft, days)
    yield from _seasonal_roads(wished.brief.month, draft, days)
    yield from _roads(days)


def _scope(wished: Wished, draft: Draft) -> Iterator[str]:
    visited = draft.visited
    first = draft.network.place(draft.days[0][0].node)
    pool = draft.survey.gathered.pool
    if visited and not any(place.region for place in visited) and not wished.drives:
        yield (
            "The guide has no region here, so the stops come from a short model-written list of highlights "
            "and from the gazetteer's best-known towns. Check what there is to see before you go."
        )
    if wished.brief.one_base and len({day[-1].node for day in draft.days[:-1]}) > 1:
        yield "A trip that covers this much ground cannot keep one base, so the nights follow the road."
    kept = {point.place for point in draft.followed}
    for drive in wished.drives.values():
        own = [point for point in draft.survey.gathered.outline[1:-1] if point.drive is drive]
        missed = dict.fromkeys(point.place.name for point in own if point.place not in kept)
        if missed and all(point.place in kept for point in own if point.essential):
            yield f"The route takes short cuts on {the(drive.name)}, and so misses {listed(missed)}."
    called = [draft.network.place(call.node) for day in draft.days for call in day]
    for area in wished.ground:
        if area.place and not area.place.sight:
            there = area.place.town in {place.town for place in called}
        else:
            near = not area.place or km_between(called, [area.place]).min() < 3
            there = bool(near and area.holds_places(called).any())
        if not there:
            yield f"{area.name} itself is out of reach from {first.name} on this trip."
        elif not area.place and not area.region and len(wished.areas) == 1 and not draft.survey.menu.onward:
            others = [*area.known, *filter(None, [area.anchor])]
            if (km_between(others, called) > 150).mean() > 0.25:
                cannot = f"One drive of this length cannot cover all of {the(area.name)}"
                if not pool.home:
                    yield f"{cannot}, so it centres on the part around {first.name}."
                elif 2 * sum(place.region is pool.home for place in visited) >= len(visited):
                    yield f"{cannot}, so it centres on {the(pool.home.name)}."
                else:
                    yield f"{cannot}, so it keeps to what can be reached from {first.name}."
    if outside := [place.name for place in visited if place.identity in pool.next_door]:
        beyond = few(outside, 5, "places")
        yield f"To fill the days the route goes beyond {the(wished.areas[0].name)}, to {beyond}."


def _season(wished: Wished, draft: Draft, days: Sequence[RouteDay]) -> Iterator[str]:
    if (number := wished.brief.month) is None:
        return
    month, visited = calendar.month_name[number], draft.visited
    regions = Counter(place.region for place in visited if place.region).most_common(1)
    main: list[Drive | Region] = [
        *wished.drives.values(),
        *(region for region, count in regions if 3 * count >= len(visited)),
    ]
    if main and number not in main[0].months:
        yield f"{month} is out of season for {the(main[0].name)}. The best time is {season(main[0].months)}."
    if shut := [p.name for p in draft.survey.shut if visited and km_between([p], visited)[0] < 80]:
        yield f"Left out because usually closed in {month}: {listed(shut)}."
    stops = [stop for day in days for stop in day.stops]
    winter = number in ((11, 12, 1, 2, 3) if stops[0].lat > 0 else (6, 7, 8))
    if winter and any(has_snow_in_winter(stop.lat, stop.lon, stop.tags) for stop in stops):
        yield "Expect winter roads: passes can close, and winter tyres or chains may be required."


def _seasonal_roads(month: int | None, draft: Draft, days: Sequence[RouteDay]) -> Iterator[str]:
    """Names the closed roads that lie most nearly on the direct way of a leg, or of two days together."""
    hops = [(a, b) for day in days for a, b in itertools.pairwise(day.stops)]
    hops += [(a.stops[0], b.stops[-1]) for a, b in itertools.pairwise(days)]
    ends = np.array([(a.lat, a.lon, b.lat, b.lon) for a, b in hops]).reshape(-1, 4).T
    km = [leg.km for day in days for leg in day.legs] + [0] * (len(days) - 1)
    width = np.clip(np.maximum(straight_km(*ends) / 7, (km - straight_km(*ends)) / 6), 3, 40)
    aside = {road: (road.km_from(*ends) / width).min(initial=9) for road in draft.network.cut}
    for road in sorted(aside, key=aside.__getitem__)[:2]:
        if month and month not in road.open and aside[road] < 1:
            closed = f"{road.name} is usually closed in {calendar.month_name[month]}"
            yield f"{closed}, so the route does not take it. {road.instead}".strip()
    taken = {name: day.day for day in reversed(days) for leg in day.legs for name in leg.seasonal_roads}
    for road in sorted(
        (road for road in seasonal_roads() if road.name in taken), key=lambda r: taken[r.name]
    ):
        if month is None or month in (road.open[0], road.open[-1]):
            months = season(road.open)
            yield f"Day {taken[road.name]} takes {road.name}, usually open from {months}. Check that it is."


def _roads(days: Sequence[RouteDay]) -> Iterator[str]:
    driven = {days[0].stops[0].country: 0}
    for day in days:
        for leg in day.legs:
            for code, km, _ in leg.countries:
                driven[code] = max(driven.get(code, 0), km)
            if leg.ferry:
                names = [name for name in leg.crossing_names if name in rules().ferries]
                ferry = "a car ferry" if leg.crossings < 2 else f"{leg.crossings} car ferries"
                if trains := rules().trains.intersection(names):
                    ferry = "a car train" if leg.crossings < 2 else ferry.replace("ferries", "trains")
                    ferry += " and ferries" if len(trains) < leg.crossings else ""
                ferry += f" ({listed(names)})" if names else ""
                yield (
                    f"Day {day.day}: {leg.start} to {leg.end} takes {ferry}. Allow about "
                    f"{duration(leg.ferry_minutes)} on top of the driving."
                )
    if doubtful := [
        f"{leg.start} to {leg.end} (day {day.day})" for day in days for leg in day.legs if leg.uncertain
    ]:
        which = few(doubtful, 5, "legs")
        yield f"The map may lack the road for {which}, so check the distance before you go."
    stopped_in = {stop.country for day in days for stop in day.stops}
    codes = [code for code, km in driven.items() if km > _ABROAD_KM or code in stopped_in]
    if len(codes) > 1:
        abroad = listed(the(countries()[code].name) for code in codes[1:])
        yield f"The route crosses into {abroad}. Check the entry rules."
    if any(leg.terrain == "gravel" for day in days for leg in day.legs):
        yield "Some legs are likely to be on gravel. Check that the hire agreement allows it."
    free = sum(day.rest for day in days)
    if not any(day.legs for day in days):
        yield f"No other stop fits these days and driving hours, so the trip stays in {days[0].overnight}."
    elif free > max(2, len(days) * 0.4):
        yield f"{free} of the {len(days)} days are free, with no driving."
