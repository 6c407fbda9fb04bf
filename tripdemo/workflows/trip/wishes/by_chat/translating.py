"""A local model translates each foreign sentence, and its English is read like any other.

A small model that is asked for the wishes themselves invents some.
"""

from collections.abc import Sequence

from tripdemo import world
from tripdemo.flow import conversation
from tripdemo.models import Model
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.field_values import tidy
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.by_chat.verifying import verified
from tripdemo.workflows.trip.wishes.english import read_english
from tripdemo.workflows.trip.wishes.marks import Clause, Shown

_TASK = "Translate each note about a road trip into plain English. Reply with the translation only."
_EXAMPLES = {
    "on récupère la voiture à Gênes": "we pick up the car in Genoa",
    "keine Fähren": "no ferries",
    "como mucho 5 horas al volante al día": "at most 5 hours of driving a day",
    "tre notti a Monaco di Baviera": "three nights in Munich",
}
_MOST_SENTENCES, _LONGEST_SENTENCE = 12, 400


async def translated(model: Model, said: str, *, hosted: bool = False) -> str:
    messages = conversation(said, system=_TASK, examples=_EXAMPLES.items())
    writer = model if hosted else model.using(temperature=0, stop=["\n"])
    return tidy(await writer.write(messages, max_tokens=24 + len(said))).strip(' ."“”')


async def read(
    model: Model,
    text: str,
    clauses: Sequence[Clause],
    request: TripRequest,
    near: world.Destination,
    plan: Shown | None,
) -> list[Clause]:
    foreign = [each for each in clauses if each.foreign and each.end - each.start <= _LONGEST_SENTENCE]
    found = {}
    for clause in foreign[:_MOST_SENTENCES]:
        said = text[clause.start : clause.end]
        english = await translated(model, said)
        parts = (await in_turn(read_english, english, request, near, plan)).clauses
        unread = [
            (words, f"{why} It is translated from “{said}”.") for part in parts for words, why in part.unread
        ]
        read = clause._replace(
            wishes=tuple(wish.model_copy(update={"said": said}) for part in parts for wish in part.wishes),
            unsure=tuple(wish.model_copy(update={"said": said}) for part in parts for wish in part.unsure),
            unread=tuple(unread),
        )
        found[clause] = await in_turn(verified, read, text, near, (), plan)
    return [found.get(clause, clause) for clause in clauses]
