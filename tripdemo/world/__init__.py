"""Places, distances and routes: data and pure functions, no model."""

import importlib
from typing import TYPE_CHECKING, Any

from tripdemo.world.route import (
    TAGS,
    Destination,
    Leg,
    Route,
    RouteBrief,
    RouteDay,
    Spot,
    Stay,
    Stop,
    Terrain,
    Thing,
    Timing,
    Unmet,
)

if TYPE_CHECKING:
    from tripdemo.world.atlas.backdrop import Outlines, outlines
    from tripdemo.world.names.destination import resolve
    from tripdemo.world.names.in_prose import places_named
    from tripdemo.world.names.near_trip import is_place
    from tripdemo.world.names.spots import find_place
    from tripdemo.world.planner import plan_route, warm_up

__all__ = [
    "TAGS",
    "Destination",
    "Leg",
    "Outlines",
    "Route",
    "RouteBrief",
    "RouteDay",
    "Spot",
    "Stay",
    "Stop",
    "Terrain",
    "Thing",
    "Timing",
    "Unmet",
    "find_place",
    "is_place",
    "outlines",
    "places_named",
    "plan_route",
    "resolve",
    "warm_up",
]

# SciPy and Shapely take a while to import, so they wait until a function is first asked for.
_MODULES = {
    "Outlines": "atlas.backdrop",
    "find_place": "names.spots",
    "is_place": "names.near_trip",
    "outlines": "atlas.backdrop",
    "places_named": "names.in_prose",
    "plan_route": "planner",
    "resolve": "names.destination",
    "warm_up": "planner",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
