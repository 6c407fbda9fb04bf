"""A hosted model reads the whole text, and fills in the wishes of each sentence."""

import json
from collections.abc import Sequence
from importlib.resources import files

from pydantic import BaseModel

from tripdemo import world
from tripdemo.flow.model import conversation
from tripdemo.models import Model
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes.by_chat.verifying import has_an_amount, verified
from tripdemo.workflows.trip.wishes.english import by_rules
from tripdemo.workflows.trip.wishes.marks import Clause, Shown, sentences_of
from tripdemo.workflows.trip.wishes.terms import models_named, terms
from tripdemo.workflows.trip.wishes.vocabulary import AT_A_PLACE, Kind, Wish


class FilledWish(BaseModel):
    said: str
    kind: Kind
    name: str
    amount: int
    wanted: bool
    optional: bool
    detail: str
    relative: bool
    sure: bool


class FilledSentence(BaseModel):
    number: int
    wishes: list[FilledWish]
    other: list[str]
    mentioned: list[str]


class WishReading(BaseModel):
    sentences: list[FilledSentence]


async def read(
    model: Model,
    text: str,
    earlier: Sequence[Clause],
    request: TripRequest,
    near: world.Destination,
    plan: Shown | None,
) -> list[Clause]:
    """The `earlier` reading stands for a sentence that the model passes over or wholly misreads, and for
    a note of which it is not sure.
    """
    spans = dict(enumerate(sentences_of(text), 1))
    asked = {
        "destination": request.destination,
        "text": text,
        "sentences": {number: text[start:end] for number, (start, end) in spans.items()},
    } | ({"plan": plan.summary} if plan else {})
    messages = conversation(
        json.dumps(asked, ensure_ascii=False), system=_task() + (_prompt("changing") if plan else "")
    )
    reply = await model.fill(messages, WishReading, max_tokens=400 + 4 * len(text))
    filled, clauses = {sentence.number: sentence for sentence in reply.sentences}, []
    for (number, span), notes in zip(spans.items(), await in_turn(by_rules, text, near), strict=True):
        before = [clause for clause in earlier if span.start <= clause.start < span.end]
        if (sentence := filled.get(number)) is None:
            clauses += before
            continue
        given = _with(Clause(*span, number), text[span.start : span.end], sentence)
        kept = await in_turn(verified, given, text, near, sentence.mentioned, plan)
        misread = sentence.wishes and set(kept.unsure).isdisjoint(given.unsure)
        gives_way = not kept.wishes and (notes or (misread and _can_stand_in(before)))
        clauses += before if gives_way else [kept]
    return clauses


def _can_stand_in(clauses: Sequence[Clause]) -> bool:
    """The trained reader takes any strange word for a place, so its places never overrule a chat model."""
    kinds = {wish.kind for clause in clauses for wish in clause.wishes}
    return bool(kinds) and kinds.isdisjoint(AT_A_PLACE)


def _with(clause: Clause, said: str, sentence: FilledSentence) -> Clause:
    def quoted(words: str) -> str:
        """Only the traveller's own words are shown as theirs."""
        return words if words.strip() and words in said else said

    def wishes(*, sure: bool) -> tuple[Wish, ...]:
        return tuple(_as_a_wish(wish, quoted(wish.said)) for wish in sentence.wishes if wish.sure == sure)

    names = {wish.name for wish in sentence.wishes}
    other = (words for words in sentence.other if words not in names)
    unread = tuple((quoted(words), "No plan can be made to keep this.") for words in other)
    return clause._replace(wishes=wishes(sure=True), unsure=wishes(sure=False), unread=unread)


def _as_a_wish(wish: FilledWish, said: str) -> Wish:
    unlisted = wish.kind == "car" and wish.name not in terms("car")
    name = next(iter(models_named(wish.name) if unlisted else ()), wish.name)
    # The schema asks for an amount even where a wish has none, and a small model then writes 1.
    amount = 0 if wish.amount == 1 and not has_an_amount(wish.kind) else wish.amount
    return Wish(**wish.model_dump(exclude={"sure"}) | {"said": said, "name": name, "amount": amount})


def _task() -> str:
    interests = (
        f"{key} ({', '.join(term.narrow)})" if term.narrow else key for key, term in terms("interest").items()
    )
    return _prompt("filling").format(
        interests="; ".join(interests),
        cars=", ".join(key for key, term in terms("car").items() if term.field != "model"),
        cargo=", ".join(terms("cargo")),
        roads=", ".join(terms("road")),
    )


def _prompt(name: str) -> str:
    return (files(__package__) / f"{name}.md").read_text(encoding="utf-8")
