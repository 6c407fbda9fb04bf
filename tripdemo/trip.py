"""The public names of the trip workflow, which lives in `tripdemo.workflows.trip`."""

from tripdemo.workflows.trip import (
    BUDGETS,
    EXAMPLES,
    TRIP_TYPES,
    VOTING,
    TripOptions,
    TripPlan,
    TripRequest,
    Vehicle,
    build,
    cars_for,
    changes,
    follow_up,
    pick_vehicle,
)

__all__ = [
    "BUDGETS",
    "EXAMPLES",
    "TRIP_TYPES",
    "VOTING",
    "TripOptions",
    "TripPlan",
    "TripRequest",
    "Vehicle",
    "build",
    "cars_for",
    "changes",
    "follow_up",
    "pick_vehicle",
]
