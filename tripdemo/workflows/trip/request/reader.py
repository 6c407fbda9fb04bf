"""Reads a request's wishes, once: by rules, and then by a model where the rules did not understand."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from tripdemo import world
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.destination import split_destination
from tripdemo.workflows.trip.request.english import Clause, read_english
from tripdemo.workflows.trip.request.fields import CEILINGS, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.request.overruling import overruled
from tripdemo.workflows.trip.request.wishes import Wishes

if TYPE_CHECKING:
    from tripdemo.models import Engine

_USES_MILES = ("USD", "GBP")


def destination_of(request: TripRequest, wishes: Wishes | None = None) -> world.Destination:
    """Where the trip goes, leaving out any wishes typed after the place. Raises UnknownDestination."""
    return world.resolve(wishes.destination) if wishes and wishes.destination else split_destination(request)[0]


def model_reads_destination(request: TripRequest, engine: Engine) -> bool:
    """Whether the destination stays unknown until `read_with` has asked a model."""
    return False


@lru_cache(maxsize=128)
def read_wishes(request: TripRequest) -> Wishes:
    """By rules alone, which read English. Raises UnknownDestination."""
    near, beside = split_destination(request)
    text = "; ".join(filter(None, [beside, request.preferences]))
    return gathered(request, text, read_english(text, request, near), near)


def gathered(request: TripRequest, text: str, clauses: Sequence[Clause], near: world.Destination) -> Wishes:
    clauses = [_outright(clause) for clause in clauses]
    items = overruled([(clause.sentence, wish) for clause in clauses for wish in clause.wishes], near)
    doubts = {text[clause.start : clause.end]: clause.doubt for clause in clauses if not clause.wishes}
    read = Wishes(items=items, not_understood=tuple(doubts), doubts=tuple(doubts.items()))
    money, limit = request.money, request.limit
    for budget in read.of("budget"):
        if budget.amount:
            money = Money(budget.amount, budget.name)
            limit = money.euros
        elif budget.detail:
            limit = next((ceiling for tier, ceiling in CEILINGS.items() if tier == budget.detail), None)
    currency = read.name("currency") or (money.code if money else "EUR")
    in_miles = bool(read.of("miles")) or any(wish.detail == "miles" for wish in read.of("drive_km"))
    return read.model_copy(update={"limit": limit, "currency": currency, "miles": in_miles or currency in _USES_MILES})


def _outright(clause: Clause) -> Clause:
    """A first request has no plan to change, so "an extra night in Porto" is two, and "cheaper" says nothing."""
    if any(wish.relative and wish.kind != "children" and not (wish.kind == "stay" and wish.amount > 0) for wish in clause.wishes):
        return clause._replace(wishes=(), doubt="It asks for a change. Plan the trip first, and then say it.")
    longer = {"relative": False, "detail": "at least"}
    wishes = (w.model_copy(update=longer | {"amount": w.amount + 1}) if w.relative and w.kind == "stay" else w for w in clause.wishes)
    return clause._replace(wishes=tuple(wishes))


def reader_name(request: TripRequest, engine: Engine) -> str:
    """Who reads this request: a model's name, or "rules"."""
    return "rules"


async def read_with(request: TripRequest, engine: Engine) -> Wishes:
    """The work of the step `wishReader`."""
    return await in_turn(read_wishes, request)
