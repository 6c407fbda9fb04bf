"""The next request, from a plan and either a line of text or a list of edits."""

from collections.abc import Mapping, Sequence
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.fields import read_request
from tripdemo.workflows.trip.edits.applying import Asked, edited
from tripdemo.workflows.trip.edits.asking import Asking
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.edits.fields import FIELD_KINDS, fields_for
from tripdemo.workflows.trip.edits.meaning import meant
from tripdemo.workflows.trip.edits.offers import offers_for
from tripdemo.workflows.trip.edits.operations import Edits
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.field_values import tidy
from tripdemo.workflows.trip.request.fields import MAX_PREFERENCES, TripRequest
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.english import Read, read_english
from tripdemo.workflows.trip.wishes.marks import Shown
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.trained import without_the_reader
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world.wishes import EDITS


def line_of(text: str) -> str:
    line = tidy(text)
    if not line:
        raise InvalidRequest("Say what to change, such as “add a lake day”.", field="preferences")
    if len(line) > MAX_PREFERENCES:
        raise InvalidRequest(
            f"This is {len(line):,} characters long; the limit is {MAX_PREFERENCES:,}.", field="preferences"
        )
    return line


def asks_to_undo(read: Read) -> bool:
    return {wish.kind for clause in read.clauses for wish in clause.wishes} == {"undo"}


def understood(line: str, read: Read, earlier: Earlier) -> Asked:
    wishes = [wish for clause in read.clauses for wish in clause.wishes]
    unsure = [wish for clause in read.clauses for wish in clause.unsure]
    unread = [words for clause in read.clauses for words, _ in clause.unread] + [w.said for w in unsure]
    unread = unread if wishes else [line.rstrip(".?!")]
    said = [f"“{words}” is not understood." for words in dict.fromkeys(unread)]
    said += [without_the_reader(read.handicap)] if read.handicap else []
    asked = meant([wish for wish in wishes if wish.kind != "undo"], line, earlier)
    offers = offers_for(" ".join(unread), unsure, earlier) if unread else ()
    return asked._replace(said=(*said, *asked.said), offers=offers)


def edit(request: TripRequest, edits: Sequence[Mapping[str, Any]], plan: TripPlan) -> TripRequest:
    """The request that gives the plan with these edits made. Raises InvalidRequest if one cannot be."""
    typed = read_request(Edits, {"edits": edits}).edits
    return edited(Earlier(request, read_wishes(request), plan), Asked(typed))


def follow_up(request: TripRequest, line: str, plan: TripPlan | None = None) -> TripRequest:
    """The request that gives the plan with a line's changes made. Whatever the line does not name stays.

    Without the `plan`, the line only changes the request, and the trip is planned afresh.
    """
    line, wishes = line_of(line), read_wishes(request)
    if plan is None:
        clauses = read_english(line, request, destination_of(request), Shown()).clauses
        return _afresh(request, [wish for clause in clauses for wish in clause.wishes])
    earlier = Earlier(request, wishes, plan)
    read = read_english(line, request, earlier.near, earlier.shown)
    return edited(earlier, understood(line, read, earlier))


def _afresh(request: TripRequest, wishes: Sequence[Wish]) -> TripRequest:
    before = read_wishes(request)
    asking = Asking(request, before)
    for change in fields_for(wishes, request, before, None):
        asking.set(change.field, change.value)
    for wish in wishes:
        if wish.kind == "stay" and wish.relative:
            had = next((each.amount for each in before.of("stay") if each.name == wish.name), 1)
            asking.set("days", asking.fields["days"] + max(wish.amount, -had))
            asking.stay(wish.name, max(0, had + wish.amount))
        elif wish.kind == "stay":
            asking.stay(wish.name, wish.amount)
        elif wish.kind == "place" and wish.wanted:
            asking.see(wish.name, "maybeSee" if wish.optional else "mustSee")
        elif wish.kind == "place":
            asking.skip(wish.name)
        elif wish.kind not in (*FIELD_KINDS, *EDITS):
            asking.note([wish.model_copy(update={"relative": False})])
    return asking.request()
