"""Checks each wish against what was planned, without asking the planner."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wishes import Wish, Wishes, WishResult
from tripdemo.world import Route

if TYPE_CHECKING:
    from tripdemo.workflows.trip.plan import TripPlan


class Finding(NamedTuple):
    """Whether a route keeps a wish. `day` and `place` say where it fails, or where it comes nearest."""

    wish: Wish
    kept: bool
    why: str
    day: int | None = None
    place: str = ""


def check_route(request: TripRequest, wishes: Wishes, route: Route) -> list[Finding]:
    """One finding for each standing wish that a route alone can keep or break."""
    names = {stop.name for day in route.days for stop in day.stops}
    return [
        Finding(wish, (wish.name in names) == wish.wanted, f"Looked for {wish.name}.", place=wish.name)
        for wish in (*wishes.of("place"), *wishes.of("place", wanted=False))
    ]


def check_plan(request: TripRequest, wishes: Wishes, route: Route, plan: TripPlan) -> tuple[WishResult, ...]:
    """One result for each wish and for each clause that was not understood."""
    found = [
        WishResult(
            said=f.wish.said, understood_as=f.place, status="kept" if f.kept else "not_kept", why=f.why
        )
        for f in check_route(request, wishes, route)
    ]
    unread = [
        WishResult(said=said, understood_as="", status="not_understood", why="Not planned for.")
        for said in wishes.not_understood
    ]
    return (*found, *unread)
