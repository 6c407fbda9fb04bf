"""A local model translates each clause, and the rules read the English.

A small model that is asked for the wishes themselves invents some.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from tripdemo import world
from tripdemo.flow.model import Message
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.english import Clause, read_english
from tripdemo.workflows.trip.request.english.tokens import tokens_of
from tripdemo.workflows.trip.request.field_values import tidy
from tripdemo.workflows.trip.request.fields import TripRequest

if TYPE_CHECKING:
    from tripdemo.models import Model

_TASK = "Translate each note about a road trip into plain English. Reply with the translation only."
_EXAMPLES = {
    "on récupère la voiture à Gênes": "we pick up the car in Genoa",
    "keine Fähren": "no ferries",
    "como mucho 5 horas al volante al día": "at most 5 hours of driving a day",
    "tre notti a Monaco di Baviera": "three nights in Munich",
}
_LONGEST_CLAUSE = 240


def foreign(text: str, unread: Sequence[Clause]) -> list[Clause]:
    """Those in which at least half of the words, apart from names and numbers, are not English."""

    def is_foreign(said: str) -> bool:
        tokens = [
            token for token in tokens_of(said, None) if token.kind != "PLACE" and token.text[:1].isalpha()
        ]
        unknown = sum(token.kind == "UNKNOWN" for token in tokens)
        english = sum(
            len(token.text.split()) for token in tokens if token.kind != "UNKNOWN" and len(token.text) > 2
        )
        return unknown >= max(1, english) and len(said) <= _LONGEST_CLAUSE

    return [clause for clause in unread if is_foreign(text[clause.start : clause.end])]


async def translated(model: Model, said: str, *, hosted: bool = False) -> str:
    messages: list[Message] = [{"role": "system", "content": _TASK}]
    for example, english in _EXAMPLES.items():
        messages += [{"role": "user", "content": example}, {"role": "assistant", "content": english}]
    messages.append({"role": "user", "content": said})
    writer = model if hosted else model.using(temperature=0, stop=["\n"])
    return tidy(await writer.write(messages, max_tokens=24 + len(said))).strip(' ."“”')


async def read(
    model: Model,
    text: str,
    clauses: Sequence[Clause],
    unread: Sequence[Clause],
    request: TripRequest,
    near: world.Destination,
) -> dict[Clause, Clause]:
    """The whole text is read again with the translations in place, so that a "no" still rules its list."""
    english, spans, at = "", {}, 0
    for clause in clauses:
        said = text[clause.start : clause.end]
        if clause.start >= at:
            english += text[at : clause.start]
            start = len(english)
            english += await translated(model, said) if clause in unread else said
            spans[clause], at = range(start, len(english)), clause.end
    again = await in_turn(read_english, english + text[at:], request, near)
    found = {}
    for clause, span in spans.items():
        parts = [part for part in again if part.start < span.stop and span.start < part.end]
        if not clause.wishes and parts and all(part.wishes for part in parts):
            found[clause] = clause._replace(
                wishes=tuple(wish for part in parts for wish in part.wishes), doubt=""
            )
        elif clause in unread:
            said = english[span.start : span.stop]
            doubt = f"The model translated it as “{said}”, which the rules cannot plan for."
            found[clause] = clause._replace(doubt=doubt)
    return found
