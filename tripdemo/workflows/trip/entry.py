"""The trip workflow, as the app knows it."""

from importlib import import_module

from tripdemo import world
from tripdemo.runs.entry import Entry, later
from tripdemo.workflows.trip.request.fields import TripRequest


def _warm_up() -> None:
    for module in ("workflow", "view", "exports", "changing"):
        import_module(f"{__package__}.{module}")
    world.warm_up()
    import_module(f"{__package__}.wishes.trained").warm_up()


ENTRY = Entry(
    name="planTrip",
    label="Trip",
    package=__package__,
    request=TripRequest,
    build=later(f"{__package__}.workflow:build"),
    title=lambda request: f"{request.destination}, {request.days} day{'s' * (request.days > 1)}",
    panel=later(f"{__package__}.view:plan_panel"),
    choices=later(f"{__package__}.review.car.picking:cars_for"),
    pick=later(f"{__package__}.review.car.picking:pick_vehicle"),
    earlier_options={"routeReview": False},
    on_serving=later(f"{__package__}.wishes.trained:fetch_in_the_background"),
    warm_up=_warm_up,
)
