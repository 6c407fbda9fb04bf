"""How the other tabs name a route or a car, and draw a route before and after a revision."""

from typing import Any

from tripdemo.views import Candidates, Panel
from tripdemo.words import counted
from tripdemo.workflows.trip.exports.chart import chart_of
from tripdemo.workflows.trip.exports.phrases import templates
from tripdemo.workflows.trip.view.map import revision_map
from tripdemo.world import Route

_render = templates("tripdemo.workflows.trip.view")


def _route_name(route: Any) -> str:
    stops = [stop["name"] for day in route["days"] for stop in day["stops"]]
    way = f"Round trip from {stops[0]}" if stops[0] == stops[-1] else f"{stops[0]} to {stops[-1]}"
    return f"{way}, {counted(len(set(stops)), 'stop')}, {route['km']:,} km"


def _places(route: Route) -> list[str]:
    return list(dict.fromkeys(stop.name for day in route.days for stop in day.stops))


def _route_revision(before: Any, after: Any) -> Panel:
    old, new = Route.model_validate(before), Route.model_validate(after)
    were, are = _places(old), _places(new)
    added, dropped = [name for name in are if name not in were], [name for name in were if name not in are]
    nights = [
        (was.day, was.overnight, now.overnight)
        for was, now in zip(old.days[:-1], new.days, strict=False)
        if was.overnight != now.overnight
    ]
    html = _render(
        "revision", old=old, new=new, added=added, dropped=dropped, nights=nights, why=after.get("reasoning")
    )
    chart, beds = chart_of([*old.days, *new.days]), [name for _, *names in nights for name in names]
    figure = revision_map(chart, sum(len(day.legs) for day in old.days), added, dropped, beds)
    return Panel("", html, {"map": figure})


_CAR = Candidates("car", name=lambda vehicle: str(vehicle["model"]))
CANDIDATES = {
    "routeReviewLoop": Candidates("route", name=_route_name, revision=_route_revision),
    "vehicleReviewLoop": _CAR,
    "approvalLoop": _CAR,
}
