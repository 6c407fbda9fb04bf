"""The finished plan: the write-up, with each wish checked against it."""

from tripdemo.flow import Scope
from tripdemo.workflows.trip.plan import Heard, TripPlan
from tripdemo.workflows.trip.review.wishes import check_plan
from tripdemo.workflows.trip.writeup.assemble import assemble


def finished_plan(scope: Scope) -> TripPlan:
    plan = assemble(scope)
    if not plan.vehicle.hired:
        plan = plan.model_copy(update={"passed": True})
    wishes = check_plan(scope["request"], scope["wishes"], scope["route"], plan)
    heard = Heard(
        understood=tuple(dict.fromkeys(w.understood_as for w in wishes if w.status != "not_understood")),
        not_understood=tuple(dict.fromkeys(w.said for w in wishes if w.status == "not_understood")),
    )
    return plan.model_copy(update={"wishes": wishes, "preferences": heard})
