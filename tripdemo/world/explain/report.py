"""Writes a draft out as a route."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tripdemo.words import listed
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.unsafe import warnings_for
from tripdemo.world.explain.left_out import left_out
from tripdemo.world.explain.notes import notes_on
from tripdemo.world.route import Destination, Route, RouteDay, Stop, Terrain, Unmet
from tripdemo.world.stops.asked import Wished
from tripdemo.world.tours.draft import Draft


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
        legs = tuple(draft.legs_of(day))
        yield RouteDay(
            day=number,
            stops=tuple(stops),
            legs=legs,
            overnight=stops[-1].name,
            km=sum(leg.km for leg in legs),
            minutes=sum(leg.minutes for leg in legs),
            rest=not legs and not stops[0].visit,
        )


def _provenance(visited: Sequence[Place]) -> str:
    unlisted = [place.name for place in visited if not place.region]
    if len(unlisted) in (0, len(visited)):
        return ""
    names = listed(unlisted) if len(unlisted) < 5 else f"{len(unlisted)} stops"
    return f"The guide's regions do not cover {names}, which came from its highlights or the gazetteer."


def _dangers(wished: Wished, draft: Draft) -> tuple[str, ...]:
    called = [draft.network.place(call.node) for day in draft.days for call in day]
    return tuple(dict.fromkeys(filter(None, [*wished.risked, *warnings_for(called)])))


def write_route(destination: Destination, wished: Wished, draft: Draft, unmet: Iterable[Unmet]) -> Route:
    days, visited, home = tuple(_route_days(draft)), draft.visited, draft.survey.gathered.pool.home
    terrains = Counter[Terrain]()
    for leg in (leg for day in days for leg in day.legs):
        terrains[leg.terrain] += leg.minutes
    usual: Terrain = terrains.most_common(1)[0][0] if terrains else "flat"
    at_home = 2 * sum(place.region is home for place in visited) >= len(visited)
    guided = 2 * sum(bool(place.region) for place in visited) >= max(1, len(visited))
    respelt = (f"“{typed}” was taken for {meant}." for typed, meant in destination.respelt)
    return Route(
        reading=destination.reading,
        alternatives=destination.alternatives,
        source="guide" if guided else "gazetteer",
        country=days[0].stops[0].country,
        terrain=home.terrain if home and at_home else usual,
        round_trip=draft.days[0][0].node == draft.days[-1][-1].node,
        km=sum(day.km for day in days),
        minutes=sum(day.minutes for day in days),
        notes=(*respelt, *notes_on(wished, draft, days)),
        dangers=_dangers(wished, draft),
        provenance=_provenance(visited),
        unmet=tuple(unmet),
        drives=tuple(dict.fromkeys(point.drive.name for point in draft.followed if point.drive)),
        router_failure=draft.router_failure,
        days=days,
        left_out=left_out(draft),
    )
