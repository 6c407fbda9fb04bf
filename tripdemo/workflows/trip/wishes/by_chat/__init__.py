"""Where the engine has a chat model, it reads or translates the text, and code verifies what it says."""

from collections.abc import Sequence

from tripdemo import world
from tripdemo.errors import ModelFailed, UnknownDestination
from tripdemo.models import Engine, Model
from tripdemo.models.local.gpu import QuotaSpent
from tripdemo.trace import note
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.by_chat import filling, translating
from tripdemo.workflows.trip.wishes.by_chat.verifying import is_named
from tripdemo.workflows.trip.wishes.english import Read
from tripdemo.workflows.trip.wishes.marks import Clause, Shown


def reader_of(engine: Engine) -> Model | None:
    """Only the larger of the local models can translate."""
    return engine.enhanced if engine.name == "local" else engine.base


def has_work(clauses: Sequence[Clause], engine: Engine) -> bool:
    """A hosted model reads every text. A local one translates what may not be English."""
    return reader_of(engine) is not None and any(c.foreign or engine.name != "local" for c in clauses)


async def read_rest(
    text: str,
    read: Read,
    request: TripRequest,
    near: world.Destination,
    engine: Engine,
    plan: Shown | None = None,
) -> Read:
    """The chat model's reading, as far as code could verify it. If the model fails, `read` stands."""
    model = reader_of(engine)
    if model is None or not has_work(read.clauses, engine):
        return read
    try:
        if engine.name == "local":
            return Read(
                await translating.read(model, text, read.clauses, request, near, plan),
                model.name,
                read.handicap,
            )
        return Read(await filling.read(model, text, read.clauses, request, near, plan), model.name)
    except QuotaSpent as spent:
        spent.fall_back()
    except ModelFailed as error:
        note("fallback", f"The wishes were read without the chat model. {error.message}")
    return read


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
