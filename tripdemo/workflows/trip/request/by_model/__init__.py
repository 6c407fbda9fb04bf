"""A model reads the clauses that the rules did not understand, and code verifies what it says of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tripdemo import world
from tripdemo.errors import ModelFailed, UnknownDestination
from tripdemo.models.local.gpu import QuotaSpent
from tripdemo.trace import note
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.by_model import filling, translating
from tripdemo.workflows.trip.request.by_model.verifying import fault_in, is_named
from tripdemo.workflows.trip.request.english import Clause
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.wording import in_words

if TYPE_CHECKING:
    from tripdemo.models import Engine, Model

MOST_CLAUSES = 12


def reader_of(engine: Engine) -> Model | None:
    """Only the larger of the local models can translate."""
    return engine.enhanced if engine.name == "local" else engine.base


def left_for_model(text: str, clauses: Sequence[Clause], engine: Engine) -> list[Clause]:
    if reader_of(engine) is None:
        return []
    unread = [clause for clause in clauses if not clause.wishes]
    return (translating.foreign(text, unread) if engine.name == "local" else unread)[:MOST_CLAUSES]


async def read_rest(
    text: str, clauses: Sequence[Clause], request: TripRequest, near: world.Destination, engine: Engine
) -> list[Clause]:
    """The same clauses, with wishes for those that the model read and that code could verify."""
    model, unread = reader_of(engine), left_for_model(text, clauses, engine)
    if model is None or not unread:
        return list(clauses)
    try:
        if engine.name == "local":
            read = await translating.read(model, text, clauses, unread, request, near)
        else:
            read = await filling.read(model, text, unread, request)
    except QuotaSpent as spent:
        spent.fall_back()
        return list(clauses)
    except ModelFailed as error:
        note("fallback", f"Only what the rules understood is planned for. {error.message}")
        return list(clauses)
    found = []
    for clause in clauses:
        said, new = text[clause.start : clause.end], read.get(clause, clause)
        if new.wishes and not clause.wishes:
            if fault := await in_turn(fault_in, new.wishes, said, text, near):
                note("rejected", f"The model's reading of “{said}” was not used. {fault}")
                new = clause._replace(doubt=f"The model's reading did not pass its check. {fault}")
            else:
                note("reading", f"“{said}” was read as: {'; '.join(map(in_words, new.wishes))}.")
        found.append(new._replace(wishes=tuple(w.model_copy(update={"said": said}) for w in new.wishes)))
    return found


async def read_destination(text: str, engine: Engine, unknown: UnknownDestination) -> str:
    """The destination in English. Raises `unknown` unless that is a place, in an area that the text names."""
    model = reader_of(engine)
    assert model
    try:
        english = await translating.translated(model, text, hosted=engine.name != "local")
        reading = (await in_turn(world.resolve, english)).reading
    except (UnknownDestination, QuotaSpent):
        raise unknown from None
    spot = await in_turn(world.find_place, english)
    if spot is None or not await in_turn(is_named, spot, text, True):
        raise unknown
    note("reading", f"“{text}” was read as {reading}.")
    return english
