"""Writes a planned tour out as a route, with what the traveller should know about it."""

import calendar
import itertools
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tripdemo.world.atlas.gazetteer import countries
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.land import straight_km
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.near_trip import Wishes, km_between
from tripdemo.world.route import Destination, Route, RouteBrief, RouteDay, Stop, Terrain, Unmet
from tripdemo.world.routing.candidates import Pool
from tripdemo.world.routing.days import Day
from tripdemo.world.routing.network import Network
from tripdemo.world.routing.roads import rules

_TAKES_THE = re.compile(
    r"^(?:United|[\w ]+ of|Netherlands|Philippines|Gambia|Bahamas"
    r"|Maldives|Seychelles|Vatican|Peloponnese|Algarve|Balkans|Caribbean|Caucasus|Midwest|Outback|Dolomites"
    r"|Pyrenees|Andes|Himalayas|Cyclades|Azores|Cotswolds|(?:North|South) Island$)"
    r"|\b(?:Republic|States|Islands|Coast|Riviera|Alps|Mountains|Rockies|Highlands|Lakes|Fjords|Valley"
    r"|Peninsula|Forest|District|Desert|Road|Route|Way|Keys|East|South|Southwest|Northwest)$"
)
_ABROAD_KM = 8  # less road than this in another country is more often a rough border line than a crossing


class Draft(NamedTuple):
    network: Network
    days: list[Day]
    pool: Pool
    shut: list[Place]
    wished: dict[str, int]
    """The node of each must-see and proposed stop that was near enough to be tried."""

    @property
    def visited(self) -> list[Place]:
        nodes = dict.fromkeys(call.node for day in self.days for call in day if call.hours)
        return [self.network.place(node) for node in nodes]


def _listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def _the(name: str) -> str:
    return (
        f"the {name}"
        if _TAKES_THE.search(name.partition(" and ")[0]) and not re.search("^The |'s ", name)
        else name
    )


def _season(months: Sequence[int]) -> str:
    """Runs of months, as in "November to April"."""
    firsts = sorted(month for month in months if (month - 2) % 12 + 1 not in months)
    lasts = [
        next(m % 12 or 12 for m in itertools.count(first) if m % 12 + 1 not in months) for first in firsts
    ]
    runs = (dict.fromkeys(calendar.month_name[m] for m in run) for run in zip(firsts, lasts, strict=True))
    return _listed(" to ".join(run) for run in runs)


def duration(minutes: int) -> str:
    hours, rest = divmod(minutes, 60)
    return " ".join([f"{hours} h"] * bool(hours) + [f"{rest} min"] * (bool(rest) or not hours))


def _route_days(draft: Draft) -> Iterator[RouteDay]:
    seen = set()
    for number, day in enumerate(draft.days, 1):
        stops = []
        for node, hours in day:
            place = draft.network.place(node)
            note = f"Take more time over {place.name}." if node in seen else place.note
            stops.append(
                Stop(
                    name=place.name,
                    lat=place.lat,
                    lon=place.lon,
                    country=place.country,
                    tags=place.tags if hours or len(day) == 1 else (),
                    note=note if hours else "",
                    visit=hours > 0,
                    hours=hours,
                )
            )
            seen |= {node} if hours else set()
        legs = tuple(draft.network.leg(a.node, b.node) for a, b in itertools.pairwise(day))
        yield RouteDay(
            day=number,
            stops=tuple(stops),
            legs=legs,
            overnight=stops[-1].name,
            km=sum(leg.km for leg in legs),
            minutes=sum(leg.minutes for leg in legs),
            rest=not legs and not stops[0].visit,
        )


def _unmet(brief: RouteBrief, wishes: Wishes, draft: Draft) -> Iterator[Unmet]:
    yield from wishes.unmet
    visited = draft.visited
    called = [draft.network.place(call.node) for day in draft.days for call in day]
    for name, area in wishes.skip.items():
        ends = [place for place in called if not wishes.allows(place) and area.holds_places([place])[0]]
        if ends:
            yield Unmet(kind="skip", name=name, why=f"The trip has to start or end in {ends[0].name}.")
    for name, place in (wishes.proposed | wishes.must_see).items():
        node = draft.wished.get(name)
        if node is not None and draft.network.place(node) in visited:
            continue
        if not wishes.allows(place):
            why = "is also to be skipped"
        elif place.open and brief.month and brief.month not in place.open:
            why = f"is usually closed in {calendar.month_name[brief.month]}"
        elif node is None:
            why = "is too far from this trip"
        elif draft.network.reach(draft.days[0][0].node).minutes[node] == float("inf"):
            why = "cannot be reached by car from the pick-up"
        else:
            why = "does not fit in these days within the driving limit"
        shown = place.name if fold(name) in fold(place.name) else f"{name} ({place.name})"
        if name in wishes.must_see:
            yield Unmet(kind="must_see", name=name, why=f"{shown} {why}.")
        else:
            yield Unmet(kind="proposed", name=name, why=f"{shown} {why}, so another stop takes its place.")
    for tag in dict.fromkeys(brief.interests):
        if not any(tag in place.tags for place in visited):
            yield Unmet(kind="interest", name=tag, why=f"No stop known for “{tag}” fits this route.")


def _provenance(visited: Sequence[Place]) -> str:
    unlisted = [place.name for place in visited if not place.region]
    if len(unlisted) in (0, len(visited)):
        return ""
    names = _listed(unlisted) if len(unlisted) < 5 else f"{len(unlisted)} stops"
    return f"The guide's regions do not cover {names}, which came from its highlights or the gazetteer."


def _scope_notes(destination: Destination, brief: RouteBrief, wishes: Wishes, draft: Draft) -> Iterator[str]:
    visited, first = draft.visited, draft.network.place(draft.days[0][0].node)
    if visited and not any(place.region for place in visited):
        yield (
            "The guide has no region here, so the stops come from a short model-written list of highlights "
            "and from the gazetteer's best-known towns. Check what there is to see before you go."
        )
    if destination.one_way:
        yield "This is a one-way trip. Hire companies usually charge extra to leave the car elsewhere."
        if brief.one_base:
            yield "A one-way trip cannot keep one base, so the nights follow the road."
        return
    for area in wishes.areas:
        if not area.holds_places(visited).any() or (
            area.place and area.place.town not in {p.town for p in visited}
        ):
            yield f"{area.name} itself is out of reach from {first.name} in these days and driving hours."
        elif not area.place and not area.region and len(wishes.areas) == 1:
            others = [*area.known, *filter(None, [area.anchor])]
            if (km_between(others, visited) > 150).mean() > 0.25:
                part = _the(draft.pool.home.name) if draft.pool.home else f"the part around {first.name}"
                whole = _the(area.name)
                yield f"One drive of this length cannot cover all of {whole}, so it centres on {part}."
    if outside := [place.name for place in visited if place.identity in draft.pool.next_door]:
        yield f"To fill the days the route goes beyond {_the(wishes.areas[0].name)}, to {_listed(outside)}."


def _season_notes(brief: RouteBrief, draft: Draft, days: Sequence[RouteDay]) -> Iterator[str]:
    if brief.month is None:
        return
    month, visited = calendar.month_name[brief.month], draft.visited
    regions = Counter(place.region for place in visited if place.region)
    if regions and brief.month not in (region := regions.most_common(1)[0][0]).months:
        yield f"{month} is out of season for {_the(region.name)}. The best time is {_season(region.months)}."
    if shut := [place.name for place in draft.shut if visited and km_between([place], visited)[0] < 80]:
        yield f"Left out because usually closed in {month}: {_listed(shut)}."
    lat = days[0].stops[0].lat
    winter = brief.month in ((11, 12, 1, 2, 3) if lat > 0 else (6, 7, 8)) and abs(lat) > 35
    if winter and (abs(lat) > 58 or any(leg.terrain == "mountain" for day in days for leg in day.legs)):
        yield "Expect winter roads: passes can close, and winter tyres or chains may be required."


def _road_notes(draft: Draft, days: Sequence[RouteDay]) -> Iterator[str]:
    network, driven = draft.network, {days[0].stops[0].country: 0.0}
    for calls, day in zip(draft.days, days, strict=True):
        for (a, b), leg in zip(itertools.pairwise(calls), day.legs, strict=True):
            path = np.array(network.path(a.node, b.node))
            lat, lon, country = network.lat[path], network.lon[path], network.country[path]
            steps = straight_km(lat[:-1], lon[:-1], lat[1:], lon[1:]) * (country[:-1] == country[1:])
            for code in dict.fromkeys(country.tolist()):
                driven[code] = max(driven.get(code, 0), float(steps[country[1:] == code].sum()))
            if leg.ferry:
                names = [name for name in network.ferries(a.node, b.node) if name]
                ferry = "a car ferry" if leg.crossings < 2 else f"{leg.crossings} car ferries"
                ferry += f" ({_listed(names)})" if names else ""
                yield (
                    f"Day {day.day}: {leg.start} to {leg.end} takes {ferry}. Allow about "
                    f"{duration(leg.ferry_minutes)} on top of the driving."
                )
    stopped_in = {stop.country for day in days for stop in day.stops}
    codes = [code for code, km in driven.items() if km > _ABROAD_KM or code in stopped_in]
    if len(codes) > 1:
        abroad = _listed(_the(countries()[code].name) for code in codes[1:])
        yield f"The route crosses into {abroad}. Check entry rules, and that the hire car may go there."
    if risky := [_the(countries()[code].name) for code in codes if code in rules().dangerous]:
        yield f"Many governments advise against travel in {_listed(risky)}. Read the official advice first."
    if any(leg.terrain == "gravel" for day in days for leg in day.legs):
        yield "Some legs are likely to be on gravel. Check that the hire agreement allows it."
    free = sum(day.rest for day in days)
    if not any(day.legs for day in days):
        yield f"No other stop was found within reach by road, so the trip stays in {days[0].overnight}."
    elif free > max(2, len(days) * 0.4):
        yield f"{free} of the {len(days)} days are free, with no driving."


def write_route(destination: Destination, brief: RouteBrief, wishes: Wishes, draft: Draft) -> Route:
    days, visited = tuple(_route_days(draft)), draft.visited
    terrains = Counter[Terrain]()
    for leg in (leg for day in days for leg in day.legs):
        terrains[leg.terrain] += leg.minutes
    at_home = draft.pool.home and 2 * sum(place.region is draft.pool.home for place in visited) >= len(
        visited
    )
    usual: Terrain = terrains.most_common(1)[0][0] if terrains else "flat"
    return Route(
        reading=destination.reading,
        alternatives=destination.alternatives,
        source="guide"
        if 2 * sum(bool(place.region) for place in visited) >= max(1, len(visited))
        else "gazetteer",
        country=days[0].stops[0].country,
        terrain=draft.pool.home.terrain if draft.pool.home and at_home else usual,
        round_trip=draft.days[0][0].node == draft.days[-1][-1].node,
        km=sum(day.km for day in days),
        minutes=sum(day.minutes for day in days),
        notes=(
            *_scope_notes(destination, brief, wishes, draft),
            *_season_notes(brief, draft, days),
            *_road_notes(draft, days),
        ),
        provenance=_provenance(visited),
        unmet=tuple(_unmet(brief, wishes, draft)),
        days=days,
    )
