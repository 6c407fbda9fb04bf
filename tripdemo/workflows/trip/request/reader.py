"""Reads a request's wishes, once: by rules, and then by a model where the rules did not understand."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from tripdemo import world
from tripdemo.errors import UnknownDestination
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.by_model import left_for_model, read_destination, read_rest, reader_of
from tripdemo.workflows.trip.request.by_model.verifying import names_an_area
from tripdemo.workflows.trip.request.destination import split_destination
from tripdemo.workflows.trip.request.english import Clause, read_english
from tripdemo.workflows.trip.request.english.tokens import tokens_of
from tripdemo.workflows.trip.request.fields import CEILINGS, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.request.overruling import overruled
from tripdemo.workflows.trip.request.wishes import Wishes

if TYPE_CHECKING:
    from tripdemo.models import Engine


def destination_of(request: TripRequest, wishes: Wishes | None = None) -> world.Destination:
    """Where the trip goes, leaving out any wishes typed after the place. Raises UnknownDestination."""
    return (
        world.resolve(wishes.destination) if wishes and wishes.destination else split_destination(request)[0]
    )


def model_reads_destination(request: TripRequest, engine: Engine) -> bool:
    """Whether the destination stays unknown until `read_with` has asked a model.

    It must hold words that the rules do not know, and some that name a country or a region.
    """
    if reader_of(engine) is None:
        return False
    try:
        split_destination(request)
    except UnknownDestination:
        text = request.destination
        return any(token.kind == "UNKNOWN" for token in tokens_of(text, None)) and names_an_area(text)
    return False


@lru_cache(maxsize=128)
def _by_rules(request: TripRequest, destination: str = "") -> tuple[str, list[Clause], world.Destination]:
    near, beside = (world.resolve(destination), "") if destination else split_destination(request)
    text = "; ".join(filter(None, [beside, request.preferences]))
    return text, read_english(text, request, near), near


@lru_cache(maxsize=128)
def read_wishes(request: TripRequest) -> Wishes:
    """By rules alone, which read English. Raises UnknownDestination."""
    return _gathered(request, *_by_rules(request))


def reader_name(request: TripRequest, engine: Engine) -> str:
    """Who reads this request: "rules", or the name of a model if the rules leave anything for it."""
    model = reader_of(engine)
    asked = model and (
        model_reads_destination(request, engine) or left_for_model(*_by_rules(request)[:2], engine)
    )
    return model.name if model and asked else "rules"


async def read_with(request: TripRequest, engine: Engine) -> Wishes:
    """The work of the step `wishReader`."""
    destination = ""
    try:
        text, clauses, near = await in_turn(_by_rules, request)
    except UnknownDestination as unknown:
        if not await in_turn(model_reads_destination, request, engine):
            raise
        destination = await read_destination(request.destination, engine, unknown)
        text, clauses, near = await in_turn(_by_rules, request, destination)
    clauses = await read_rest(text, clauses, request, near, engine)
    wishes = await in_turn(_gathered, request, text, clauses, near)
    return wishes.model_copy(update={"destination": destination})


def _gathered(request: TripRequest, text: str, clauses: Sequence[Clause], near: world.Destination) -> Wishes:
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
    return read.model_copy(update={"limit": limit, "currency": currency, "miles": in_miles})


def _outright(clause: Clause) -> Clause:
    """With no plan to change yet, "an extra night in Porto" is two nights, and "cheaper" says nothing."""
    if any(
        wish.relative and wish.kind != "children" and not (wish.kind == "stay" and wish.amount > 0)
        for wish in clause.wishes
    ):
        return clause._replace(wishes=(), doubt="It asks for a change. Plan the trip first, and then say it.")
    longer = {"relative": False, "detail": "at least"}
    wishes = (
        w.model_copy(update=longer | {"amount": w.amount + 1}) if w.relative and w.kind == "stay" else w
        for w in clause.wishes
    )
    return clause._replace(wishes=tuple(wishes))
