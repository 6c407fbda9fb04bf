"""The route panel's judges and its reviser, as steps of the workflow."""

from collections.abc import Callable, Coroutine, Sequence
from typing import Any

from tripdemo.flow import Adaptive, Agent, Attempt, Ballot, score_above
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.casts.rules import Cast, Reviser
from tripdemo.workflows.trip.planning import Planning, Proposal
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.review.route import suitability
from tripdemo.workflows.trip.review.route.complaints import ballot
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.panel import ESCALATE_ABOVE, JUDGES, MODEL_JUDGE, vote_of
from tripdemo.workflows.trip.review.route.reviser import Revision
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.world import Route


def _journey(request: TripRequest, wishes: Wishes, route: Route) -> Journey:
    return Journey(request, wishes, destination_of(request, wishes), route)


def route_judges(cast: Cast) -> list[Agent]:
    """Rules play the four on every engine. Where there is a model, it takes a fifth seat."""
    judges = [_rules_judge(name) for name in JUDGES]
    return judges if cast.actor("suitability") == "rules" else [*judges, _model_judge(cast)]


def _rules_judge(name: str) -> Agent:
    async def vote(request: TripRequest, wishes: Wishes, route: Route) -> Ballot:
        return await in_turn(vote_of, name, _journey(request, wishes, route))

    return Agent(name, vote, actor="rules", description=f"Looks at {JUDGES[name].assesses}.")


def _model_judge(cast: Cast) -> Agent:
    async def vote(request: TripRequest, wishes: Wishes, route: Route) -> Ballot:
        outings = suitability.outings(_journey(request, wishes, route))
        return ballot(await cast.unsuited(request, outings) if outings else [], suitability.CONTENT)

    description = "Looks at whether each day suits this party, in this month, given what they wrote."
    return Agent(MODEL_JUDGE, vote, actor=cast.actor("suitability"), description=description)


def route_reviser(cast: Cast, planning: Planning) -> Agent:
    def revising(reviser: Reviser) -> Callable[..., Coroutine[Any, Any, Proposal]]:
        async def revise(
            request: TripRequest, wishes: Wishes, route: Route, attempts: Sequence[Attempt]
        ) -> Proposal:
            revision = Revision(_journey(request, wishes, route), attempts)
            proposed = await cast.change_route(reviser, revision.journey, revision.complaints)
            return await (revision.search if reviser == "enhanced" else revision.mend_worst)(
                planning, proposed
            )

        return revise

    return Adaptive(
        "routeReviser",
        base=Agent("base", revising("base"), output="route", actor=cast.actor("route_base")),
        enhanced=Agent("enhanced", revising("enhanced"), output="route", actor=cast.actor("route_enhanced")),
        when=score_above(ESCALATE_ABOVE),
        evaluation="route_evaluation",
        description="Turns the complaints into constraints, and has the route planned again.",
    )


def nothing_left_to_try(request: TripRequest, attempts: Sequence[Attempt]) -> bool:
    route: Proposal = attempts[-1].candidate
    return Revision(_journey(request, route.wishes or read_wishes(request), route), attempts).hopeless
