"""Plans the route again with changes that answer the panel, starting from the best route so far."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Attempt
from tripdemo.trace import note
from tripdemo.words import counted, listed
from tripdemo.workflows.trip.planning import Planning, Proposal
from tripdemo.workflows.trip.review.route.changes import WIDER, Change, changes_for
from tripdemo.workflows.trip.review.route.complaints import CLEAR, Complaint, read_back
from tripdemo.workflows.trip.review.route.journey import Journey
from tripdemo.workflows.trip.review.route.panel import JUDGES, MODEL_JUDGE, complaints_of, merit
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.world import Unmet

# Planning takes time in step with the days, so a long trip is planned again fewer times.
_DAYS_PLANNED_AGAIN, _FEWEST_PLANS, _MOST_PLANS = 60, 2, 7
_ROUTES_COMPARED = 3


class Revision:
    """One turn of the reviser."""

    def __init__(self, journey: Journey, attempts: Sequence[Attempt]) -> None:
        best = max(attempts, key=lambda one: (not one.evaluation.vetoed_by, one.evaluation.score, one.round))
        self._best: Proposal = best.candidate
        self._round = best.round
        self._tried: list[str] = list(attempts[-1].candidate.tried)
        self._brief = self._best.brief or brief_for(journey.request, journey.wishes)
        self.journey = replace(journey, route=self._best)
        found = [complaint for judge in JUDGES for complaint in complaints_of(judge, self.journey)]
        for vote in best.evaluation.votes:
            found += read_back(vote.suggestions) if vote.judge == MODEL_JUDGE else []
        self.complaints: list[Complaint] = sorted(
            (complaint for complaint in found if complaint.points >= CLEAR), key=lambda one: -one.points
        )

    @property
    def hopeless(self) -> bool:
        """Nothing is left to try."""
        return not self._may_plan or next(self._one_by_one(), None) is None

    async def mend_worst(self, planning: Planning, proposed: Sequence[Change] = ()) -> Proposal:
        """Changes one thing. `proposed` are a model's changes, which are tried together with it."""
        for changes in self._one_by_one():
            if route := await self._plan(planning, changes, proposed):
                return self._explained(*route)
        return self._unchanged()

    async def search(self, planning: Planning, proposed: Sequence[Change] = ()) -> Proposal:
        """Plans several routes, from all the changes at once down to one, and keeps the best by the rules."""
        together = {ways[0].words: ways[0] for ways in self._ways() if ways}
        options = [
            list(together.values()),
            *self._one_by_one(),
            list((together | {WIDER.words: WIDER}).values()),
        ]
        routes: list[tuple[Proposal, list[Change]]] = []
        for changes in options:
            if len(routes) < _ROUTES_COMPARED and (route := await self._plan(planning, changes, proposed)):
                routes.append(route)
                if merit(replace(self.journey, route=route[0])) == (True, 10):
                    break
        if not routes:
            return self._unchanged()
        return self._explained(*max(routes, key=lambda route: self._merit(route[0])), among=len(routes))

    def _merit(self, route: Proposal) -> tuple[bool, float, int]:
        """Of two routes that the judges would like as well, the one that sees more."""
        journey = replace(self.journey, route=route)
        return *merit(journey), len(journey.visits)

    @property
    def _may_plan(self) -> bool:
        return len(self._tried) < min(
            _MOST_PLANS, max(_FEWEST_PLANS, _DAYS_PLANNED_AGAIN // self._brief.days)
        )

    def _ways(self) -> list[list[Change]]:
        return [changes_for(complaint, self.journey, self._brief) for complaint in self.complaints]

    def _one_by_one(self) -> Iterator[list[Change]]:
        """Each untried change, worst complaint first. Places that have to go are all left out at once."""
        ways = self._ways()
        going = [own[0] for own in ways if own and own[0].fields.keys() <= {"skip", "avoid_roads"}]
        going = list({change.words: change for change in going}.values())
        for change in (change for own in ways for change in own):
            changes = going if change in going else [change]
            if self._name(changes) not in self._tried:
                yield changes

    def _name(self, changes: Sequence[Change]) -> str:
        return f"{_asked(changes)} (after {self._best.title})"

    async def _plan(
        self, planning: Planning, changes: list[Change], proposed: Sequence[Change]
    ) -> tuple[Proposal, list[Change]] | None:
        """A route that differs from the best so far, with the changes that made it."""
        if not changes or not self._may_plan or self._name(changes) in self._tried:
            return None
        self._tried.append(self._name(changes))
        changes = list({change.words: change for change in (*changes, *proposed)}.values())
        brief = self._brief
        for change in changes:
            brief = change.on(brief)
        try:
            route = await planning.route(self.journey.destination, brief)
        except InvalidRequest as refusal:
            note("change", f"Asked to {_asked(changes)}, the planner refused: {refusal}")
            return None
        same = route.days == self._best.days
        note(
            "change",
            f"Asked to {_asked(changes)}, the planner gave {'the same route' if same else route.title}.",
        )
        return None if same else (route, changes)

    def _explained(self, route: Proposal, changes: list[Change], among: int = 1) -> Proposal:
        reasoning = f"Planned again from round {self._round}, so as to {_asked(changes)}."
        reasoning += f" It is the best of {counted(among, 'new route')}." if among > 1 else ""
        unmet = tuple(filter(self._was_wished, route.unmet))
        added = {"reasoning": reasoning, "tried": tuple(self._tried), "wishes": self.journey.wishes}
        return route.model_copy(update=added | {"unmet": unmet, "other": self._best.other})

    def _was_wished(self, unmet: Unmet) -> bool:
        """What only the reviser asked for is not the traveller's wish, so they are not warned of it."""
        asked = brief_for(self.journey.request, self.journey.wishes)
        match unmet.kind:
            case "place" if unmet.optional:
                return unmet.name in asked.maybe_see
            case "place":
                return unmet.wanted or unmet.name in asked.skip
            case "stay":
                return unmet.name in (*asked.no_night_at, *(stay.place for stay in asked.stays))
            case "stay_each":
                return asked.nights_each > 1
            case "flight":
                return asked.last_day_minutes is not None
        return True

    def _unchanged(self) -> Proposal:
        reasoning = f"No change gave another route, so that of round {self._round} stands."
        return self._best.model_copy(update={"reasoning": reasoning, "tried": tuple(self._tried)})


def _asked(changes: Sequence[Change]) -> str:
    return listed(change.words for change in changes)
