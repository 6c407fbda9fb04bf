"""Reads an English text: by rules where they account for every word, and else by the trained reader."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tripdemo import world
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.wishes import things, trained
from tripdemo.workflows.trip.wishes.marks import Clause, Mark, Shown, Span, clauses_of, sentences_of
from tripdemo.workflows.trip.wishes.names import name_for
from tripdemo.workflows.trip.wishes.notes import Note, notes_in
from tripdemo.workflows.trip.wishes.places import COUNTS, Places
from tripdemo.workflows.trip.wishes.terms import models_named
from tripdemo.workflows.trip.wishes.vocabulary import Wish

NOT_ENGLISH = "It is not in English. The local and the openai engine read other languages."
_CANNOT_PLAN = "No plan can be made to keep this."
NOT_A_NOTE = "The rules read only short notes, such as “skip Pisa”."


class Read(NamedTuple):
    clauses: list[Clause]
    reader: str = "rules"
    handicap: str = ""


def by_rules(text: str, near: world.Destination | None) -> list[list[Note] | None]:
    """The notes of each sentence, or None for one that the rules leave to a better reader.

    A bare "Pisa" is a wish in a text of notes. After prose it may be an item under "Seen already:".
    """
    sentences = sentences_of(text)
    read = [None if text[s.end : s.end + 1] == "?" else notes_in(text, s, near) for s in sentences]
    if None not in read:
        return read
    prose = read.index(None)

    def is_in_doubt(at: int, notes: list[Note]) -> bool:
        return all(note.bare for note in notes) and (at > prose or text[sentences[at].end] != ";")

    return [None if notes is None or is_in_doubt(at, notes) else notes for at, notes in enumerate(read)]


def read_english(
    text: str, request: TripRequest, near: world.Destination | None, plan: Shown | None = None
) -> Read:
    """Names are read as they would be meant on a trip to `near`. With a `plan`, the text is to change it."""
    notes = by_rules(text, near)
    handicap = trained.handicap(of_a_plan=plan is not None) if None in notes else ""
    by_model = None in notes and not handicap
    marks = _marks(_without_last_notes(text, notes), near, plan) if by_model else []
    clauses: list[Clause] = []
    for number, (sentence, its_notes) in enumerate(zip(sentences_of(text), notes, strict=True)):
        own = [mark for mark in marks if sentence.holds(mark)]
        if its_notes:
            for note in its_notes:
                clauses += _meant(text, number, [note.span], note.marks, request, near, False)
        elif handicap or any(mark.kind == "foreign" for mark in own):
            clauses.append(_unread(text, number, sentence, NOT_A_NOTE if handicap else NOT_ENGLISH, near))
        else:
            clauses += _meant(
                text, number, clauses_of(text, sentence, own), own, request, near, plan is not None
            )
    return Read(clauses, trained.NAME if by_model else "rules", handicap)


def _without_last_notes(text: str, notes: Sequence[list[Note] | None]) -> str:
    """Edits add notes at the end, and those must not sway the reading of what stands before them."""
    prose = [sentence for sentence, read in zip(sentences_of(text), notes, strict=True) if read is None]
    cut = text.find("; ", prose[-1].end)
    return text if cut < 0 else text[:cut]


def _marks(text: str, near: world.Destination | None, plan: Shown | None) -> list[Mark]:
    known = [wish.name for wish in unexplained(text, near)]
    for name in plan.places if plan else ():
        known += re.findall(rf"\b{re.escape(name)}\b", text, re.IGNORECASE)
    marks = trained.marks_in(text, tuple(known), of_a_plan=plan is not None)
    if plan is None:
        return _the_way_it_was_typed(marks, near)
    return [mark if mark.words in known else _as_a_car(mark) for mark in marks]


def _the_way_it_was_typed(marks: list[Mark], near: world.Destination | None) -> list[Mark]:
    """One mark alone does not turn an "A to B" round: "roll into B" is easily taken for a start."""
    ends = [mark for mark in marks if mark.role in ("start", "finish")]
    if near and near.one_way and len(ends) == 1:
        spot = world.find_place(name_for(ends[0].words, near), near)
        if spot and spot.key == near.keys[-1 if ends[0].role == "start" else 0]:
            return [mark for mark in marks if mark not in ends]
    return marks


def _as_a_car(mark: Mark) -> Mark:
    """The model takes any strange name for a place, so "the Skoda" is looked for in the fleet."""
    is_car = mark.role and not world.is_place(mark.words) and models_named(mark.words)
    return (
        mark._replace(role="", kind="nocar" if mark.role == "skip" else "car")
        if is_car and mark.role != "aside"
        else mark
    )


def _unread(text: str, number: int, sentence: Span, why: str, near: world.Destination | None) -> Clause:
    said = text[sentence.start : sentence.end]
    return Clause(*sentence, number, (), tuple(unexplained(said, near)), ((said, why),), foreign=True)


def unexplained(said: str, near: world.Destination | None) -> Iterator[Wish]:
    """The well-known places near the trip that a text names, for the traveller to be asked about."""
    for name in sorted(world.places_named(said)):
        spot = world.find_place(name, near)
        if spot and near and not spot.away_km and spot.key not in near.keys:
            yield Wish(kind="place", name=name, said=said)


def _meant(
    text: str,
    number: int,
    spans: Sequence[Span],
    marks: Sequence[Mark],
    request: TripRequest,
    near: world.Destination | None,
    of_a_plan: bool,
) -> Iterator[Clause]:
    """The clauses of one sentence."""
    places = Places(text, marks, spans, near)

    def wishes_for(mark: Mark) -> list[Wish] | None:
        """None for a wish that cannot be planned for, and empty for a mark that adds nothing."""
        if mark.role:
            return places.wishes_for(mark)
        owner = places.owner_of(mark)
        if owner and not owner.sure:
            return []
        if owner and owner.role == "maybe":
            return None
        if owner and mark.kind == "when":
            return [] if owner.role != "visit" else places.timing(mark, of_a_plan=of_a_plan) or None
        if owner and mark.kind in COUNTS:
            return []
        return things.wishes_for(things.Said(mark, text, request, of_a_plan)) or None

    for span in spans:
        meant = {mark: wishes_for(mark) for mark in marks if span.holds(mark)}
        said = text[span.start : span.end]
        unread = [mark for mark, wishes in meant.items() if wishes is None]
        # A tick must not stand beside words that were not planned for.
        whole = not unread and all(mark.sure for mark, wishes in meant.items() if wishes)
        sure, unsure = list[Wish](), list[Wish]()
        for mark, wishes in meant.items():
            words = said if whole or not mark.sure else mark.words
            (sure if mark.sure else unsure).extend(
                wish.model_copy(update={"said": words}) for wish in wishes or ()
            )
        given_back = _stretches(text, unread, meant) if sure or unsure else [said][: len(unread)]
        yield Clause(
            *span,
            number,
            tuple(dict.fromkeys(sure)),
            tuple(unsure),
            tuple((words, _CANNOT_PLAN) for words in given_back),
        )


def _stretches(text: str, unread: Sequence[Mark], marks: Iterable[Mark]) -> list[str]:
    """Unread marks that follow one another are given as one. A lone word of no sure kind is a stray."""
    runs = [list(run) for is_unread, run in itertools.groupby(marks, unread.__contains__) if is_unread]
    stretches = ((text[run[0].start : run[-1].end], run[0].sure and run[0].kind != "other") for run in runs)
    return [words for words, sure in stretches if sure or " " in words]
