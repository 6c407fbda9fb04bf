"""Places, distances and routes: data and pure functions, no model."""

from tripdemo.world.atlas.backdrop import Outlines, outlines
from tripdemo.world.names.destination import resolve
from tripdemo.world.names.in_prose import places_named
from tripdemo.world.names.near_trip import is_place
from tripdemo.world.names.spots import find_place
from tripdemo.world.planner import plan_route, warm_up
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
