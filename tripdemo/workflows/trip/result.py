"""The finished plan: the write-up, with the route panel's verdict and each wish checked against it."""

from collections.abc import Iterator

from tripdemo.flow import Evaluation, Outcome, Scope, score_at_least
from tripdemo.trace import Trace
from tripdemo.trace.events import Abstained, ModelChosen
from tripdemo.trace.recorder import events_so_far
from tripdemo.workflows.trip.edits.differences import changes_since
from tripdemo.workflows.trip.plan import Heard, RouteReview, TripPlan
from tripdemo.workflows.trip.request.keep import Keep
from tripdemo.workflows.trip.review.car.notes import rejections_in
from tripdemo.workflows.trip.review.route.complaints import complaints
from tripdemo.workflows.trip.wishes.checks import check_plan
from tripdemo.workflows.trip.wishes.corrections import questions_of, reading_of, sources_of
from tripdemo.workflows.trip.wishes.trained import without_the_reader
from tripdemo.workflows.trip.wishes.vocabulary import Wishes
from tripdemo.workflows.trip.writeup.advice import READ_THE_ADVICE
from tripdemo.workflows.trip.writeup.assemble import assemble

_FAULTS_AT_THE_TOP = 3


def finished_plan(scope: Scope) -> TripPlan:
    plan = assemble({**scope, "outcome": _car_outcome(scope)})
    # The planner knows interests only by their tags. The wish check has the last word on them.
    by_tag = {unmet.why for unmet in scope["route"].unmet if unmet.kind == "interest"}
    warnings = (*(warning for warning in plan.warnings if warning not in by_tag), *_without_a_model())
    plan = plan.model_copy(update={"warnings": warnings, "passed": plan.passed or not plan.vehicle.hired})
    request, read = scope["request"], scope["wishes"]
    if "route_outcome" in scope:
        plan = _with_route_review(plan, scope["route_evaluation"], scope["route_outcome"], read)
    wishes = check_plan(request, read, scope["route"], plan)
    heard = Heard(
        understood=tuple(dict.fromkeys(w.understood_as for w in wishes if w.status != "not_understood")),
        not_understood=tuple(dict.fromkeys(w.said for w in wishes if w.status == "not_understood")),
    )
    dangers = tuple(f"{danger} {READ_THE_ADVICE}" for danger in scope["route"].dangers)
    handicap = (without_the_reader(read.handicap),) if read.handicap else ()
    keep = request.keep or Keep()
    plan = plan.model_copy(
        update={
            "rejected_cars": (*keep.rejected, *rejections_in(Trace(events_so_far())))
            if "approval" in scope
            else keep.rejected,
            "offers": keep.offers,
            "previous": keep.previous or None,
            "wishes": wishes,
            "preferences": heard,
            "reading": reading_of(read),
            "read_from": sources_of(read),
            "questions": questions_of(request, read),
            "chatter": read.chatter,
            "dangers": dangers,
            "warnings": dangers + handicap + plan.warnings,
        }
    )
    return (
        plan.model_copy(update={"changed": tuple(changes_since(keep.was, plan, keep.said))})
        if keep.was
        else plan
    )


def _without_a_model() -> Iterator[str]:
    events = events_so_far()
    if any(isinstance(e, ModelChosen) and e.fallback and e.actor == "rules" for e in events):
        yield "Your GPU quota is spent, or no GPU was free, so rules decided in place of the model."
    elif any(isinstance(event, Abstained) for event in events):
        yield "The model that judges whether each day suits you gave no answer, so rules alone voted."


def _car_outcome(scope: Scope) -> Outcome | None:
    """A car that was picked after a traveller's note has a vote of its own."""
    outcome: Outcome | None = scope.get("outcome")
    asked: Outcome | None = scope.get("approval_outcome")
    if outcome is None or asked is None or not asked.revisions:
        return outcome
    passed = score_at_least(scope["request"].options.threshold).holds(scope["evaluation"])
    return outcome.model_copy(update={"passed": passed, "revisions": outcome.revisions + asked.revisions})


def _with_route_review(plan: TripPlan, evaluation: Evaluation, outcome: Outcome, wishes: Wishes) -> TripPlan:
    review = RouteReview(
        score=evaluation.score,
        passed=outcome.passed,
        revisions=outcome.revisions,
        votes=evaluation.votes,
        unread=len(wishes.not_understood) + len(wishes.unsure),
    )
    faults = complaints(evaluation.votes)[:_FAULTS_AT_THE_TOP]
    failed = () if outcome.passed else (" ".join(["The route did not pass its review.", *faults]),)
    return plan.model_copy(update={"route_review": review, "warnings": (*failed, *plan.warnings)})
