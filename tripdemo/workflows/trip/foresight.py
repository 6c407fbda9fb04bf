"""What can be told of a request before the run begins, so that no model is called or named for nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tripdemo.workflows.trip.planning import Planning
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Keep
from tripdemo.workflows.trip.review.car.needs import car_needs
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.reader import (
    chat_model_reads,
    destination_of,
    model_reads_destination,
    read_wishes,
)
from tripdemo.world.prices.fleet import find_car

if TYPE_CHECKING:
    from tripdemo.models import Engine


class Foresight(NamedTuple):
    own_car: bool = False
    car_kept: bool = False
    """A changed plan carries its car over, and the wishes still allow it."""


def foresee(request: TripRequest, engine: Engine, planning: Planning) -> Foresight:
    """Raises for an unknown place, or a drive that cannot fit, unless a model may yet read it otherwise."""
    if model_reads_destination(request, engine):
        return Foresight()
    wishes, keep = read_wishes(request), request.keep or Keep()
    all_read = not chat_model_reads(request, engine) or (
        wishes.reader == "rules" and not wishes.not_understood
    )
    destination = destination_of(request, wishes)
    if (
        all_read
        and not request.edited_route
        and (destination.one_way or wishes.of("start") or wishes.of("finish") or wishes.name("one_base"))
    ):
        planning.now(destination, brief_for(request, wishes), other=True)
    kept = find_car(keep.car) in car_needs(request, wishes).cars
    return Foresight(wishes.own_car and (all_read or bool(request.own_car)), kept)
