"""The public names of the trip workflow, which lives in `tripdemo.workflows.trip`."""

from tripdemo.workflows.trip.edits.differences import changes
from tripdemo.workflows.trip.edits.follow_up import edit, follow_up
from tripdemo.workflows.trip.examples import EXAMPLES
from tripdemo.workflows.trip.plan import TripPlan, Vehicle
from tripdemo.workflows.trip.request.fields import BUDGETS, TRIP_TYPES, VOTING, TripOptions, TripRequest
from tripdemo.workflows.trip.review.car.picking import cars_for, pick_vehicle
from tripdemo.workflows.trip.workflow import build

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
    "edit",
    "follow_up",
    "pick_vehicle",
]
