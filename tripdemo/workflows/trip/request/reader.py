"""Reads a request's wishes, once."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from tripdemo import world
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.preferences import read_preferences
from tripdemo.workflows.trip.request.wishes import Wish, Wishes

if TYPE_CHECKING:
    from tripdemo.models import Engine


def destination_of(request: TripRequest, wishes: Wishes | None = None) -> world.Destination:
    """Where the trip goes, leaving out any wishes typed after the place. Raises UnknownDestination."""
    return world.resolve((wishes and wishes.destination) or request.destination)


def model_reads_destination(request: TripRequest, engine: Engine) -> bool:
    """Whether the destination stays unknown until `read_with` has asked a model."""
    return False


@lru_cache(maxsize=128)
def read_wishes(request: TripRequest) -> Wishes:
    """By rules alone, which read English."""
    read, items = read_preferences(request.preferences), []
    for (kind, key), value in read.said.items():
        fields: dict[str, Any] = {
            "cap": {"kind": "drive_minutes", "amount": value},
            "start": {"kind": "start", "name": value},
            "base": {"kind": "one_base"},
            "children": {"kind": "children", "amount": 0 if value is True else value},
        }.get(kind, {"kind": kind, "name": key})
        items.append(Wish(said=request.preferences, wanted=bool(value), **fields))
    return Wishes(items=tuple(items), not_understood=tuple(read.not_understood), limit=request.limit)


def reader_name(request: TripRequest, engine: Engine) -> str:
    """Who reads this request: a model's name, or "rules"."""
    return "rules"


async def read_with(request: TripRequest, engine: Engine) -> Wishes:
    """The work of the step `wishReader`."""
    return read_wishes(request)
