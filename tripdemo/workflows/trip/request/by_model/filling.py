"""A hosted model fills in the wishes of each clause."""

from __future__ import annotations

import json
from collections.abc import Sequence
from importlib.resources import files
from typing import TYPE_CHECKING

from pydantic import BaseModel

from tripdemo.flow.model import conversation
from tripdemo.workflows.trip.request.english import Clause
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.terms import terms
from tripdemo.workflows.trip.request.wishes import Kind, Wish
from tripdemo.workflows.trip.request.wording import ROADS

if TYPE_CHECKING:
    from tripdemo.models import Model


class FilledWish(BaseModel):
    kind: Kind
    name: str
    amount: int
    wanted: bool
    detail: str
    relative: bool


class FilledClause(BaseModel):
    number: int
    wishes: list[FilledWish]
    whole: bool


class WishReading(BaseModel):
    clauses: list[FilledClause]


async def read(
    model: Model, text: str, unread: Sequence[Clause], request: TripRequest
) -> dict[Clause, Clause]:
    interests = (
        f"{key} ({', '.join(term.narrow)})" if term.narrow else key for key, term in terms("interest").items()
    )
    system = (
        (files(__package__) / "filling.md")
        .read_text(encoding="utf-8")
        .format(
            interests="; ".join(interests),
            cars=", ".join(key for key, term in terms("car").items() if term.field != "model"),
            cargo=", ".join(terms("cargo")),
            roads=", ".join(ROADS),
        )
    )
    numbered = dict(enumerate(unread, 1))
    asked = {
        "destination": request.destination,
        "text": text,
        "clauses": {number: text[clause.start : clause.end] for number, clause in numbered.items()},
    }
    reply = await model.fill(
        conversation(json.dumps(asked, ensure_ascii=False), system=system),
        WishReading,
        max_tokens=200 + 160 * len(unread),
    )
    found = {
        clause: clause._replace(doubt="Neither the rules nor the model could plan for all of it.")
        for clause in unread
    }
    for filled in reply.clauses:
        if (clause := numbered.get(filled.number)) and filled.whole and filled.wishes:
            found[clause] = clause._replace(
                wishes=tuple(Wish(**dict(wish)) for wish in filled.wishes), doubt=""
            )
    return found
