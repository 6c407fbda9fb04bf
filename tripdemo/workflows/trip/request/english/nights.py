"""The rules for nights in a place, for bases, and for the length and date of the trip."""

from contextlib import suppress

from tripdemo.workflows.trip.request.english.lexicon import Token
from tripdemo.workflows.trip.request.english.parse import Found, Rule, Stretch, wish
from tripdemo.workflows.trip.request.field_values import read_date
from tripdemo.workflows.trip.request.wishes import Wish


def change_in(count: Token, clause: Stretch) -> int:
    """1 if the count is to be added, -1 if it is to be taken away, and 0 if it stands for itself."""
    cuts = [
        t
        for t in clause.all("NOT", "SHORTEN")
        if t.text in ("cut", "drop", "remove", "shorten", "minus", "lose")
    ]
    outright = any(t.text == "to" and t.end + 1 == count.start for t in clause.tokens)
    for token in cuts:
        token.read = True
    if outright and not count.detail:
        return 0
    return -1 if cuts or count.detail == "less" else int(count.detail == "more" or clause.has("ADD"))


def _base(found: Found) -> list[Wish] | None:
    if not found.place() or found.clause.has("NIGHTS", "DAYS"):
        return None
    # One day trip from a town does not make it the only base.
    single = any(not token.text.endswith(("s", "out")) for token in found.all("DAY_TRIPS"))
    found.clause.take("BASE", "ONE_BASE")
    return [wish("start", found.place()), *([] if single else [wish("one_base", found.place())])]


def _one_base(found: Found) -> list[Wish]:
    if found.clause.has("NIGHTS"):  # "stay put for two nights"
        found.clause.take("NIGHTS")
        return [wish("stay_each", amount=found.clause.all("NIGHTS")[0].value)]
    return [wish("one_base")]


def _stay(found: Found) -> list[Wish] | None:
    count = found.one("NIGHTS", "DAYS", "NUMBER")
    names = [place.key for place in found.all("PLACE")] or [found.place()]
    listing = found.parse.said("stay") or any(token.kind == "NIGHTS" for token in found.parse.tokens)
    if not (names[0] and count.value) or (count.kind == "NUMBER" and not listing):
        return None
    found.clause.take("BASE")
    if change := change_in(count, found.clause):
        return [wish("stay", name, change * count.value, relative=True) for name in names]
    if count.kind == "DAYS" and count.value == 1:
        return [wish("place", name) for name in names]
    if count.kind == "DAYS" and count.value >= found.parse.request.days:
        return [wish("days", amount=count.value), *(wish("place", name) for name in names)]
    open_ended = (
        count.detail or found.clause.has("AT_LEAST") or count.text.startswith(("a ", "an ", "over", "the"))
    )
    detail = "days" if count.kind == "DAYS" else "at least" if open_ended else ""
    return [wish("stay", name, count.value, detail=detail) for name in names]


def _sleep(found: Found) -> list[Wish] | None:
    if not (name := found.place()):
        return None
    if found.has("NOT", "DISLIKE"):
        return [wish("stay", name, wanted=False)]
    if any(token.text in ("more", "longer", "extra") for token in found.clause.tokens):
        return [wish("stay", name, 1, relative=True)]
    detail = "first" if found.has("FIRST_NIGHT") else "last" if found.has("LAST_NIGHT") else "at least"
    return [wish("stay", name, 1, detail=detail)]


def _each(found: Found) -> list[Wish] | None:
    count = found.one("NIGHTS", "DAYS")
    if found.has("NOT", "DISLIKE"):  # "never less than two nights", "not just one night anywhere"
        return [wish("stay_each", amount=count.value)] if found.has("AT_MOST") else None
    return None if found.clause.has("AT_MOST") or not count.value else [wish("stay_each", amount=count.value)]


def _moving(found: Found) -> list[Wish] | None:
    """As in "change hotels every three days"."""
    every = any(token.text == "every" for token in found.clause.tokens) and found.has("OVER") == found.has(
        "NOT", "DISLIKE"
    )
    return [wish("stay_each", amount=found.one("DAYS").value)] if every else None


def _half_way(found: Found) -> list[Wish] | None:
    clause = found.clause
    if any(count.value > 1 for count in clause.all("NIGHTS")) or clause.has("PLACE"):
        return None
    clause.take("NIGHTS", "HALF_WAY", "NUMBER", "BEDS")
    for days in clause.all("DAYS"):
        days.read = days.value == 2
    return [wish("half_way")]


def _themed_days(found: Found) -> list[Wish] | None:
    theme, count = found.one("INTEREST"), found.all("DAYS", "NUMBER")
    if found.clause.has("NOT", "DISLIKE") or (count and count[0].value >= found.parse.request.days > 1):
        return None
    return [wish("interest", theme.key, count[0].value if count else 1, detail=theme.detail)]


def _length(found: Found) -> list[Wish] | None:
    count = found.one("DAYS", "NIGHTS")
    if change := change_in(count, found.clause):
        return [wish("days", amount=change * count.value, relative=True)]
    if count.kind == "NIGHTS" and found.clause.has("AT_LEAST"):
        return [wish("stay_each", amount=count.value)]
    if found.clause.joint and found.clause.joint.kind == "WHICH":
        return None
    if count.value == 1 and not count.text.startswith(("1", "one")):
        return None
    return [wish("days", amount=count.value + (count.kind == "NIGHTS"))]


def _date(found: Found) -> list[Wish] | None:
    when = found.tokens[0]
    if found.clause.has("END") or found.clause.has("PLACE") > found.clause.has(
        "START", "ARRIVE", "LEAVE", "IN"
    ):
        return None
    found.clause.take("START", "ARRIVE", "LEAVE")
    if when.kind == "MONTH":
        return [wish("month", amount=when.value, detail=when.key)]
    with suppress(ValueError):
        if day := read_date(when.text):
            return [wish("month", when.text, day.month)]
    return None


def _shift(found: Found) -> list[Wish]:
    found.clause.take("START", "ARRIVE", "LEAVE")
    days = found.tokens[0].value
    return [wish("month", amount=-days if found.tokens[0].detail == "less" else days, relative=True)]


def _rest(found: Found) -> list[Wish]:
    return [wish("rest_days", amount=sum(count.value for count in found.all("NUMBER")) or 1)]


BASES: list[Rule] = [
    (
        "[BASE ONE_BASE] PREP? [PLACE THERE] | DAY_TRIPS [FROM OUT] [PLACE THERE] | PLACE [BASE ONE_BASE]",
        _base,
    ),
    ("STAY IN PLACE WHOLE | WHOLE IN PLACE", _base),
    ("ONE_BASE", _one_base),
    ("DAY_TRIPS", lambda found: found.parse.said("one_base")[:1]),
]
_COUNT, _NAME = "[NIGHTS DAYS]", "[PLACE USED]"
RULES: list[Rule] = [
    ("HALF_WAY", _half_way),
    ("NUMBER? REST", _rest),
    ("LONGER_STAYS", lambda found: [wish("stay_each", amount=2)]),
    ("[NOT DISLIKE]? MOVING ([NOT DISLIKE]? OVER)? DAYS", _moving),
    (f"{_COUNT} (EACH IN | IN EACH) PLACE ([COMMA AND]+ IN? PLACE)*", _stay),
    (f"[NOT DISLIKE]? AT_MOST? {_COUNT} EACH | EACH {_COUNT}", _each),
    (
        f"{_COUNT} PREP? [PLACE USED THERE] | {_NAME} {_COUNT} (?! PREP) | THERE {_COUNT}"
        f" | {_NAME} [COMMA WHICH]+ {_COUNT} $",
        _stay,
    ),
    ("NUMBER IN PLACE | PLACE COMMA? NUMBER $", _stay),
    ("[FIRST_NIGHT LAST_NIGHT] PREP? [PLACE USED] | [PLACE USED] [FIRST_NIGHT LAST_NIGHT]", _sleep),
    ("[NOT DISLIKE]? STAY IN PLACE", _sleep),
    ("NUMBER? INTEREST DAY | DAYS INTEREST | INTEREST DAYS $", _themed_days),
    (_COUNT, _length),
    ("[MONTH DATE]", _date),
    ("SHIFT", _shift),
]
