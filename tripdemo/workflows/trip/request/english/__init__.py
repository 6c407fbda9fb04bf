"""Reads English wishes by rules.

The text is cut into tokens. Rules, which are patterns over kinds of token, then take the tokens that they
can read. A clause is understood only if it yields a wish and no token that matters is left over.
"""

from tripdemo import world
from tripdemo.workflows.trip.request.english import ends, limits, nights, party
from tripdemo.workflows.trip.request.english.likes import read_likes
from tripdemo.workflows.trip.request.english.parse import Clause, Parse
from tripdemo.workflows.trip.request.english.tokens import tokens_of
from tripdemo.workflows.trip.request.fields import TripRequest

__all__ = ["Clause", "read_english"]

_RULES = [*limits.RULES, *party.RULES, *nights.BASES, *ends.RULES, *nights.RULES]


def read_english(text: str, request: TripRequest, near: world.Destination | None) -> list[Clause]:
    """The clauses of `text`, in order. Names are read as they would be meant on a trip to `near`."""
    parse = Parse(text, tokens_of(text, near), request)
    for rule in _RULES:
        parse.apply(rule)
    read_likes(parse)
    return [
        clause._replace(
            wishes=tuple(
                wish.model_copy(update={"said": text[clause.start : clause.end]})
                for wish in dict.fromkeys(clause.wishes)
            )
        )
        for clause in parse.clauses()
    ]
