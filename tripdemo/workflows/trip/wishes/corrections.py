"""What was read, as the request's own fields, and the changes to those fields that would correct it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from tripdemo.words import counted, duration
from tripdemo.workflows.trip.plan import ReadFrom, Reading
from tripdemo.workflows.trip.request.fields import ANYWHERE, MOST_HOURS, TripRequest
from tripdemo.workflows.trip.wishes.vocabulary import Choice, Question, Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import as_note, in_words

FIELDS = {
    "start": "Start", "finish": "Finish", "mustSee": "Must see", "maybeSee": "Maybe", "skip": "Skip",
    "nights": "Nights", "ownCar": "Own car", "maxDrivingHours": "Hours a day",
}  # fmt: skip
_LISTS = ("mustSee", "maybeSee", "skip")
_ROLES = {
    "mustSee": "Visit", "maybeSee": "Maybe", "skip": "Skip", "start": "Start here", "finish": "Finish here",
}  # fmt: skip
_OFFERED = {
    "start": ("mustSee", "finish"), "finish": ("mustSee", "start"), "mustSee": ("maybeSee", "skip"),
    "maybeSee": ("mustSee", "skip"), "skip": ("mustSee", "maybeSee"),
}  # fmt: skip
_CAN_BE_REFUSED = ("interest", "car", "camper", "road", "beds")


class Row(NamedTuple):
    """One value of a field, as the page and the terminal show it."""

    field: str
    value: str
    said: str
    """Empty where it did not come from the text."""
    choices: tuple[Choice, ...]


def field_of(wish: Wish) -> str | None:
    match wish.kind:
        case "start" | "finish":
            return wish.kind
        case "place" | "drive":
            return "maybeSee" if wish.optional else "mustSee" if wish.wanted else "skip"
    return {"stay": "nights", "own_car": "ownCar", "drive_minutes": "maxDrivingHours"}.get(wish.kind)


def reading_of(wishes: Wishes) -> Reading:
    def names(field: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(wish.name for wish in wishes.standing if field_of(wish) == field))

    minutes = wishes.amount("drive_minutes")
    return Reading(
        start=wishes.name("start"),
        finish=wishes.name("finish"),
        must_see=names("mustSee"),
        maybe_see=names("maybeSee"),
        skip=names("skip"),
        nights={wish.name: wish.amount for wish in wishes.standing if wish.kind == "stay"},
        own_car=wishes.own_car,
        max_driving_hours=round(min(minutes / 60, MOST_HOURS), 2) if minutes else None,
    )


def sources_of(wishes: Wishes) -> tuple[ReadFrom, ...]:
    fields = ((field_of(wish), wish) for wish in wishes.standing if not wish.from_field)
    return tuple(dict.fromkeys(ReadFrom(field=f, name=wish.name, said=wish.said) for f, wish in fields if f))


def rows_of(request: TripRequest, wishes: Wishes) -> list[Row]:
    """In the order of the fields. The car has a row even if nothing was read of it, which may be a miss."""
    rows = {}
    for wish in wishes.standing:
        if field := field_of(wish):
            value, choices = _value(field, wish, request)
            rows[field, wish.name] = Row(field, value, "" if wish.from_field else wish.said, choices)
    own = Choice(label="Our own", fields={"ownCar": True})
    if rows or request.preferences or request.own_car is not None:
        rows.setdefault(("ownCar", ""), Row("ownCar", "No", "", (own,)))
    return sorted(rows.values(), key=lambda row: list(FIELDS).index(row.field))


def _value(field: str, wish: Wish, request: TripRequest) -> tuple[str, tuple[Choice, ...]]:
    if field == "ownCar":
        return "Yes", (Choice(label="Hire one", fields={field: False}),)
    if field == "nights":
        counts = [count for count in (wish.amount - 1, wish.amount + 1) if 0 <= count < request.days]
        others = {name: count for name, count in request.nights.items() if not _same(name, wish.name)}
        return f"{wish.amount} in {wish.name}", tuple(
            Choice(label=counted(count, "night"), fields={field: others | {wish.name: count}})
            for count in counts
        )
    if field == "maxDrivingHours":
        near = [each for each in (wish.amount - 60, wish.amount + 60) if 60 <= each <= 60 * MOST_HOURS]
        return duration(wish.amount), tuple(
            Choice(label=duration(minutes), fields={field: round(minutes / 60, 2)}) for minutes in near
        )
    return wish.name, tuple(_moved(request, wish.name, other, field) for other in _OFFERED[field])


def _same(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def _moved(request: TripRequest, name: str, field: str, away_from: str = "") -> Choice:
    """Puts a place into one field, and takes it out of those that would contradict that."""
    now = request.model_dump(mode="json")
    fields: dict[str, Any] = {
        each: [other for other in now[each] if not _same(other, name)] for each in _LISTS
    }
    fields[field] = [*fields[field], name] if field in _LISTS else name
    if away_from in ("start", "finish"):
        fields[away_from] = ANYWHERE
    return Choice(
        label=_ROLES[field], fields={key: value for key, value in fields.items() if value != now[key]}
    )


def questions_of(request: TripRequest, wishes: Wishes) -> tuple[Question, ...]:
    return tuple(
        Question(text=question_for(wish), said=wish.said, choices=tuple(_answers(request, wish)))
        for wish in wishes.unsure
    )


def question_for(wish: Wish) -> str:
    if wish.kind in ("place", "drive"):
        return f"{wish.name}: visit, skip, or start here?"
    if wish.kind == "own_car":
        return "Do you bring your own vehicle?"
    return f"Did you mean “{in_words(wish)}”?"


def _answers(request: TripRequest, wish: Wish) -> Iterator[Choice]:
    """What has no field is answered with a note at the end of the text, where the rules read it."""
    if wish.kind in ("place", "drive"):
        yield from (_moved(request, wish.name, field) for field in _ROLES)
    elif wish.kind == "own_car":
        yield Choice(label="Our own", fields={"ownCar": True})
        yield Choice(label="Hire one", fields={"ownCar": False})
    else:
        refusable = wish.kind in _CAN_BE_REFUSED
        for each in [wish, wish.model_copy(update={"wanted": not wish.wanted})][: 1 + refusable]:
            words = in_words(each)
            text = f"{request.preferences}; {as_note(each)}".removeprefix("; ")
            yield Choice(label=words[0].upper() + words[1:], fields={"preferences": text})
