"""The rules. They read only a list of short notes in which every word is accounted for."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from tripdemo import world
from tripdemo.workflows.trip.wishes.amounts import amount_of
from tripdemo.workflows.trip.wishes.marks import Mark, Span
from tripdemo.workflows.trip.wishes.names import is_exact
from tripdemo.workflows.trip.wishes.terms import family_of

_JOINT = re.compile(r",(?!\d) ?(?:and |or )?| (?:and|or|&|but) ", re.IGNORECASE)
_SLOT = re.compile(r"\{([a-z+]+)(?::([^{}]+))?\}")
_ROLES = ("start", "finish", "both", "visit", "maybe", "skip")
_AMOUNTS = {
    "flight": ("CLOCK",), "each": ("NIGHTS",), "nights": ("NIGHTS", "DAYS"), "length": ("DAYS", "NIGHTS"),
    "date": ("MONTH", "DATE", "SHIFT"), "limit": ("TIME", "DISTANCE"), "people": ("PEOPLE",),
    "budget": ("MONEY",), "currency": ("CURRENCY",),
}  # fmt: skip
_KINDS = {
    "interest": ("like", "dislike"), "car": ("car", "nocar"), "cargo": ("cargo", "nocargo"),
    "road": ("road", "noroad"), "beds": ("beds", "nobeds"),
}  # fmt: skip
_LONGEST_NOTE, _MOST_JOINTS = 80, 3


class Note(NamedTuple):
    span: Span
    marks: list[Mark]
    bare: bool = False
    """It only names something, so the words around it could turn that into a refusal."""


@cache
def _patterns() -> list[tuple[re.Pattern[str], list[tuple[str, str]]]]:
    """Each pattern, with the mark of each of its groups, and the group's words if they are fixed."""
    table = tomllib.loads((files(__package__) / "notes.toml").read_text(encoding="utf-8"))

    def compiled(note: str) -> re.Pattern[str]:
        body = _SLOT.sub(lambda slot: f"({slot[2] or '.+?'})", note)
        return re.compile(rf"(?:(?:{table['filler']}) )*{body}(?:,? (?:please|thanks))?", re.IGNORECASE)

    return [(compiled(note), _SLOT.findall(note)) for note in table["notes"]]


def notes_in(text: str, sentence: Span, near: world.Destination | None) -> list[Note] | None:
    """None unless all of the sentence is accounted for. A note may hold a joint: "kids aged 4 and 7"."""
    joints = list(_JOINT.finditer(text, *sentence))
    starts = [sentence.start, *(joint.end() for joint in joints)]
    ends = [*(joint.start() for joint in joints), sentence.end]
    found: list[Note] = []
    first = 0
    while first < len(starts):
        tries = range(min(first + _MOST_JOINTS, len(ends) - 1), first - 1, -1)
        read = ((last, _note(text, Span(starts[first], ends[last]), near)) for last in tries)
        last, note = next(((last, note) for last, note in read if note), (0, None))
        if note and note.bare and found:
            note = _in_a_list(note, found[-1], joints[first - 1][0].lower())
        if note is None:
            return None
        found.append(note)
        first = last + 1
    return found


def _note(text: str, span: Span, near: world.Destination | None) -> Note | None:
    if span.end - span.start > _LONGEST_NOTE:
        return None
    for pattern, slots in _patterns():
        if match := pattern.fullmatch(text.replace("’", "'"), *span):
            marks = [
                _marked(Mark(*match.span(group), match[group]), label, bool(fixed), near)
                for group, (label, fixed) in enumerate(slots, 1)
            ]
            if all(marks):
                return Note(span, list(filter(None, marks)), bare=pattern is _patterns()[-1][0])
    return None


def _marked(mark: Mark, label: str, fixed: bool, near: world.Destination | None) -> Mark | None:
    """None if code cannot account for the words."""
    role, _, kind = label.partition("+")
    if label == "themed":
        return mark._replace(kind=label) if family_of(mark.words.split()[1]) == "interest" else None
    if fixed or label in _AMOUNTS:
        return mark._replace(kind=label) if fixed or amount_of(mark.words, _AMOUNTS[label]) else None
    if label in ("want", "refuse", "either"):
        if not _JOINT.search(mark.words) and (family := family_of(mark.words)):
            return mark._replace(kind=label if label == "either" else _KINDS[family][label == "refuse"])
        role = {"want": "visit", "refuse": "skip"}.get(label, "")
    return mark._replace(role=role, kind=kind) if role in _ROLES and is_exact(mark.words, near) else None


def _in_a_list(note: Note, before: Note, joint: str) -> Note | None:
    """ "No SUV or van" refuses both, "no SUV, automatic" only one, and "no SUV and van" could be either."""
    (mark,), last = note.marks, before.marks[-1]
    if mark.role:
        spot = world.find_place(mark.words)
        if last.role and joint == ", " and spot and spot.kind == "region":  # "Portland, Maine" is one place
            return None
        if last.role == "skip" and len(before.marks) == 1:
            return None if "but" in joint else Note(note.span, [mark._replace(role="skip")])
        plain = not last.role or (last.role, last.kind) == ("visit", "") or joint == ", "
        return note if plain and "or" not in joint else None
    refusals = dict(_KINDS.values())
    if last.kind == refusals.get(mark.kind) and "but" not in joint:
        if joint == " or " or (joint == " and " and mark.kind != "car"):
            return Note(note.span, [mark._replace(kind=last.kind)])
        return note if mark.kind == "car" and joint == ", " else None
    return None if "or" in joint and last.kind != mark.kind else note
