"""Reads a request's wishes, once. Doubt goes upward: from rules to a model, and at last to the traveller."""

import itertools
from collections.abc import Awaitable, Callable, Iterator, Sequence
from functools import lru_cache

from tripdemo import world
from tripdemo.errors import UnknownDestination
from tripdemo.flow import Agent, Cascade
from tripdemo.models import Engine
from tripdemo.trace import note
from tripdemo.turns import in_turn
from tripdemo.workflows.trip.request.fields import CEILINGS, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.wishes import trained
from tripdemo.workflows.trip.wishes.by_chat import read_destination, read_rest, reader_of
from tripdemo.workflows.trip.wishes.by_chat.verifying import names_an_area
from tripdemo.workflows.trip.wishes.destination import Split, split_destination
from tripdemo.workflows.trip.wishes.english import NOT_A_NOTE, NOT_ENGLISH, Read, by_rules, read_english
from tripdemo.workflows.trip.wishes.given import given_wishes, key_of, overriding
from tripdemo.workflows.trip.wishes.marks import Clause
from tripdemo.workflows.trip.wishes.overruling import overruled
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world.wishes import EDITS


def _may_be_foreign(destination: str, engine: Engine) -> bool:
    """Whether a chat model should try a destination that the gazetteer does not know.

    It must name a country or a region, and hold more than names: "Paris, Germany" is a mistake.
    """
    if reader_of(engine) is None:
        return False
    return not all(map(world.is_place, destination.split(","))) and names_an_area(destination)


def _text_of(request: TripRequest, destination: str = "") -> tuple[str, world.Destination]:
    near, beside = Split(world.resolve(destination), "") if destination else split_destination(request)
    return "; ".join(filter(None, [beside, request.preferences])), near


def _in_english(request: TripRequest, destination: str = "") -> tuple[str, Read, world.Destination]:
    text, near = _text_of(request, destination)
    return text, _read(text, request, near, trained.is_ready()), near


@lru_cache(maxsize=128)
def _read(text: str, request: TripRequest, near: world.Destination, _with_the_trained_reader: bool) -> Read:
    return read_english(text, request, near)


def read_wishes(request: TripRequest) -> Wishes:
    """Without a chat model. Raises UnknownDestination."""
    return _gathered(request, *_in_english(request))


def _read_notes(request: TripRequest) -> Wishes:
    """By rules alone, which hand a text on whole if any of it is prose."""
    text, near = _text_of(request)
    return _handed_on(text, NOT_A_NOTE) if None in by_rules(text, near) else read_wishes(request)


def _handed_on(text: str, why: str) -> Wishes:
    return Wishes(not_understood=(text,), doubts=((text, why),))


def wish_reader(engine: Engine) -> Cascade:
    """Rules read notes, the trained reader English prose, and the engine's chat model what they leave."""
    model = reader_of(engine)

    def every_sentence_is_read(wishes: Wishes) -> bool:
        return not any(why in (NOT_A_NOTE, NOT_ENGLISH) for _, why in wishes.doubts)

    def rules_or_the_chat_model_read_it_all(wishes: Wishes) -> bool:
        """A hosted model reads prose better than the trained reader, whose reading is its fallback."""
        return wishes.reader != trained.NAME and every_sentence_is_read(wishes)

    sure = rules_or_the_chat_model_read_it_all if model and engine.name != "local" else every_sentence_is_read

    def without_chat(read: Callable[[TripRequest], Wishes]) -> Callable[[TripRequest], Awaitable[Wishes]]:
        async def reading(request: TripRequest) -> Wishes:
            try:
                wishes = await in_turn(read, request)
            except UnknownDestination:
                if not await in_turn(_may_be_foreign, request.destination, engine):
                    raise
                return _handed_on(request.destination, NOT_ENGLISH)
            return _told(wishes) if model is None or sure(wishes) else wishes

        return reading

    async def with_chat(request: TripRequest) -> Wishes:
        return _told(await read_with(request, engine))

    rungs = [
        Agent("noteReader", without_chat(_read_notes), output="wishes", actor="rules"),
        Agent("proseReader", without_chat(read_wishes), output="wishes", actor=trained.NAME),
        *([Agent("chatReader", with_chat, output="wishes", actor=model.name)] if model else []),
    ]
    description = "Reads what the travellers wrote into typed wishes, for every later step."
    return Cascade("wishReader", *rungs, sure=sure, description=description)


def _told(wishes: Wishes) -> Wishes:
    note("actor", f"The wishes were read by {wishes.reader}.", wishes.reader)
    if wishes.handicap:
        note("fallback", trained.without_the_reader(wishes.handicap))
    return wishes


async def read_with(request: TripRequest, engine: Engine) -> Wishes:
    """With the engine's chat model, if it has one."""
    destination = ""
    try:
        text, read, near = await in_turn(_in_english, request)
    except UnknownDestination as unknown:
        if not await in_turn(_may_be_foreign, request.destination, engine):
            raise
        destination = await read_destination(request.destination, engine, unknown)
        text, read, near = await in_turn(_in_english, request, destination)
    read = await read_rest(text, read, request, near, engine)
    wishes = await in_turn(_gathered, request, text, read, near)
    return wishes.model_copy(update={"destination": destination})


def _gathered(request: TripRequest, text: str, read: Read, near: world.Destination) -> Wishes:
    clauses, given = [_outright(clause) for clause in read.clauses], given_wishes(request, near)
    typed = _consistent([(clause.sentence, wish) for clause in clauses for wish in clause.wishes])
    items = [
        wish.model_copy(update={"replaced_by": field, "from_field": True})
        if (field := overriding(wish, request, given, near))
        else wish
        for wish in overruled(typed, near)
    ]
    doubts = dict(pair for clause in clauses for pair in clause.unread)
    wishes = Wishes(
        items=(*items, *given),
        not_understood=tuple(doubts),
        doubts=tuple(doubts.items()),
        unsure=_still_open([wish for each in clauses for wish in each.unsure], items + given, request, near),
        chatter=tuple(_chatter(text, clauses)),
        reader=read.reader,
        handicap=read.handicap and (trained.handicap() or read.handicap),
    )
    return _with_money(request, wishes)


def _consistent(typed: Sequence[tuple[int, Wish]]) -> list[tuple[int, Wish]]:
    """Beside a figure, "short drives" only says it again. Adults are counted apart from their children."""
    exact = any(
        wish.kind in ("drive_minutes", "drive_km") and wish.detail not in ("short", "long")
        for _, wish in typed
    )
    children = max((wish.amount for _, wish in typed if wish.kind == "children"), default=0)
    return [
        (
            sentence,
            wish.model_copy(update={"amount": wish.amount + children}) if wish.detail == "adults" else wish,
        )
        for sentence, wish in typed
        if not (exact and wish.kind == "drive_minutes" and wish.detail)
    ]


def _still_open(
    unsure: Sequence[Wish], sure: Sequence[Wish], request: TripRequest, near: world.Destination
) -> tuple[Wish, ...]:
    """One for each place or thing that neither a field nor other words have settled."""

    def subject(wish: Wish) -> object:
        return key_of(wish, near) or (wish.kind, wish.name, wish.detail if wish.kind == "interest" else "")

    settled = {subject(wish) for wish in sure}
    if request.own_car is not None:
        settled.add(subject(Wish(kind="own_car")))
    first = {subject(wish): wish for wish in reversed(unsure)}
    return tuple(wish for key, wish in reversed(first.items()) if key not in settled)


def _chatter(text: str, clauses: Sequence[Clause]) -> Iterator[str]:
    for asks, run in itertools.groupby(
        clauses, key=lambda each: bool(each.wishes or each.unsure or each.unread)
    ):
        if not asks:
            quiet = list(run)
            yield text[quiet[0].start : quiet[-1].end]


def _with_money(request: TripRequest, read: Wishes) -> Wishes:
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
    """With no plan to change yet, "an extra night in Porto" is two nights, and "cheaper" names no budget."""
    wishes, unread = [], list(clause.unread)
    for wish in clause.wishes:
        if (not wish.relative and wish.kind not in EDITS) or wish.kind == "children":
            wishes.append(wish)
        elif wish.kind == "stay" and wish.amount > 0:
            wishes.append(
                wish.model_copy(update={"relative": False, "detail": "at least", "amount": wish.amount + 1})
            )
        elif wish.kind == "budget":
            unread.append((wish.said, "It names no amount. The Budget field decides what is spent."))
        else:
            unread.append((wish.said, "It asks for a change. Plan the trip first, and then say it."))
    unsure = tuple(wish for wish in clause.unsure if not wish.relative and wish.kind not in EDITS)
    return clause._replace(wishes=tuple(wishes), unsure=unsure, unread=tuple(unread))
