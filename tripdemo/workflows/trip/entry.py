"""The trip workflow, as the app knows it."""

from tripdemo import world
from tripdemo.runs.entry import Entry
from tripdemo.workflows import trip
from tripdemo.workflows.trip.view import plan_panel

ENTRY = Entry(
    name="planTrip",
    label="Trip",
    package=__package__,
    request=trip.TripRequest,
    build=trip.build,
    title=lambda request: f"{request.destination}, {request.days} day{'s' * (request.days > 1)}",
    panel=plan_panel,
    choices=trip.cars_for,
    pick=trip.pick_vehicle,
    earlier_options={"routeReview": False},
    warm_up=lambda: world.warm_up(),  # even looking the function up imports SciPy
)
