"""The trip workflow, as the app knows it."""

from pathlib import Path

from tripdemo import world
from tripdemo.runs.entry import Entry
from tripdemo.words import counted
from tripdemo.workflows.trip.measuring.scoring import score
from tripdemo.workflows.trip.planning import WORKERS
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.car.picking import cars_for, pick_vehicle
from tripdemo.workflows.trip.view import plan_panel
from tripdemo.workflows.trip.wishes import trained
from tripdemo.workflows.trip.workflow import build


def _warm_up() -> None:
    world.warm_up()
    trained.warm_up()


ENTRY = Entry(
    name="planTrip",
    label="Trip",
    folder=Path(__file__).parent,
    request=TripRequest,
    build=build,
    title=lambda request: f"{request.destination}, {counted(request.days, 'day')}",
    panel=plan_panel,
    choices=cars_for,
    pick=pick_vehicle,
    earlier_options={"routeReview": False},
    on_serving=trained.fetch_in_the_background,
    warm_up=_warm_up,
    start_workers=WORKERS.start,
    score=score,
)
