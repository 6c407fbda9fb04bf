"""The one way from the workflow to the route planner, whose calls take most of a plan's CPU."""

from functools import partial

from tripdemo import world
from tripdemo.workers import Workers
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Destination, Route, RouteBrief

WORKERS = Workers(world.warm_up)


class Proposal(Route):
    """A route as it is put to the route panel, with what the reviser needs in order to change it."""

    title: str = ""
    """A line that tells it from the other rounds' routes."""
    reasoning: str = ""
    """What the reviser changed, and why."""
    brief: RouteBrief | None = None
    wishes: Wishes | None = None
    """What the planner was asked, and for which wishes. A route that it did not plan may have neither."""
    tried: tuple[str, ...] = ()
    """Every change that the reviser has tried so far, whether or not it helped."""


class Planning:
    """Plans the routes of one workflow, and none of them twice."""

    def __init__(self, router_url: str | None = None) -> None:
        self._router_url = router_url
        self._planned: dict[tuple[Destination, RouteBrief], Proposal] = {}

    async def route(self, destination: Destination, brief: RouteBrief, *, other: bool = False) -> Proposal:
        """Raises InvalidRequest for a drive that cannot be done. `other` asks for a second route too."""
        if (destination, brief) not in self._planned:
            plan = partial(world.plan_route, destination, brief, router_url=self._router_url, other=other)
            self._planned[destination, brief] = proposal_of(await WORKERS.call(plan), brief)
        return self._planned[destination, brief]


def proposal_of(route: Route, brief: RouteBrief | None = None) -> Proposal:
    return Proposal(**dict(route), title=_title(route), brief=brief)


def _title(route: Route) -> str:
    beds = list(dict.fromkeys(day.overnight for day in route.days[:-1] or route.days))
    shown = beds if len(beds) <= 4 else [*beds[:3], f"{len(beds) - 3} more"]
    return f"{route.km:,} km, by {', '.join(shown)}"
