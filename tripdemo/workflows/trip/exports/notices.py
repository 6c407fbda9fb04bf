"""What stands at the top of a plan, wherever it is shown: all that is not as the traveller asked."""

from typing import NamedTuple

from tripdemo.workflows.trip.exports.units import Units
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.review.route.complaints import complaints
from tripdemo.workflows.trip.wishes.checks import GAVE_WAY, GAVE_WAY_TO_A_FIELD
from tripdemo.workflows.trip.wishes.trained import ONLY_NOTES
from tripdemo.workflows.trip.wishes.vocabulary import WishResult
from tripdemo.workflows.trip.writeup.assemble import NOT_UNDERSTOOD

NOT_PASSED = "The route did not pass its review"
STATUS = {"kept": "Kept", "not_kept": "Not kept", "not_understood": "Not understood"}


class Notices(NamedTuple):
    dangers: tuple[str, ...]
    handicap: str
    """That free text was not read, and why. It is also among the `warnings`."""
    failed: bool
    """Whether the route failed its review."""
    faults: list[str]
    """What the route's judges still complain of, whether it passed or not."""
    missed: list[WishResult]
    kept: list[WishResult]
    warnings: list[str]
    """The plan's warnings, less those that the fields above already give."""

    def lines(self) -> list[str]:
        """As plain text, for a calendar or a GPS file."""
        route = [f"{NOT_PASSED}.", *self.faults] if self.failed else []
        wishes = [
            f"{STATUS[wish.status]}: “{wish.said.rstrip('.')}”. {wish.why}".strip() for wish in self.missed
        ]
        return [*self.dangers, *route, *wishes, *self.warnings]


def notices_of(plan: TripPlan) -> Notices:
    units, review = Units(plan.currency, plan.miles), plan.route_review
    # An edit takes back what it contradicts, and that is no fault of the plan.
    taken_back = (GAVE_WAY_TO_A_FIELD, GAVE_WAY) if plan.changed else GAVE_WAY_TO_A_FIELD
    missed = [w for w in plan.wishes if w.status != "kept" and not w.why.startswith(taken_back)]
    told = (NOT_PASSED, *plan.dangers, *([NOT_UNDERSTOOD] if missed else []))
    votes, faults = list(review.votes if review else ()), []
    # The wishes judge complains of the same things as the list of wishes.
    if any(wish.status == "not_kept" for wish in missed):
        if complaints(vote for vote in votes if vote.judge == "wishes"):
            faults = ["It does not keep every wish."]
        votes = [vote for vote in votes if vote.judge != "wishes"]
    return Notices(
        dangers=plan.dangers,
        handicap=next((text for text in plan.warnings if text.startswith(ONLY_NOTES)), ""),
        failed=bool(review and not review.passed),
        faults=[*faults, *(units(fault) for fault in complaints(votes))],
        missed=missed,
        kept=[wish for wish in plan.wishes if wish.status == "kept"],
        warnings=[
            units(warning)
            for warning in plan.warnings
            if not warning.startswith(told) and not any(warning in wish.why for wish in missed)
        ],
    )
