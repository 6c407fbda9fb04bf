"""What a mark that is not a place wishes for. Code reads its numbers, and finds its terms in terms.toml."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from tripdemo.workflows.trip.request.field_values import read_date
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.money import MOST_EUROS, Money
from tripdemo.workflows.trip.wishes.amounts import Amount, amount_of, amounts_in
from tripdemo.workflows.trip.wishes.marks import Mark
from tripdemo.workflows.trip.wishes.places import change_in
from tripdemo.workflows.trip.wishes.terms import Family, Named, family_of, models_named, terms_in
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world.wishes import EDITS

SHORT_DAY, LONG_DAY = 150, 480
LANDSCAPES = ("desert", "beach", "mountain", "lake", "village", "nature")
_SMALL_UNTIL, _GROWN_AT = 6, 18
_NAMED: dict[str, tuple[Family, bool]] = {
    "like": ("interest", True), "dislike": ("interest", False), "car": ("car", True), "nocar": ("car", False),
    "cargo": ("cargo", True), "nocargo": ("cargo", False), "road": ("road", True), "noroad": ("road", False),
    "beds": ("beds", True), "nobeds": ("beds", False),
}  # fmt: skip
_PLAIN = {
    "loop": Wish(kind="round_trip"),
    "oneway": Wish(kind="one_way"),
    "onebase": Wish(kind="one_base"),
    "halfway": Wish(kind="half_way"),
    "short": Wish(kind="drive_minutes", amount=SHORT_DAY, detail="short"),
    "long": Wish(kind="drive_minutes", amount=LONG_DAY, detail="long"),
    "share": Wish(kind="drivers", amount=2),
    "easy": Wish(kind="easy"),
    "cheap": Wish(kind="budget", relative=True),
    "miles": Wish(kind="miles"),
    "nokids": Wish(kind="children", wanted=False),
    "reverse": Wish(kind="reverse"),
    "othercar": Wish(kind="other_car"),
    "undo": Wish(kind="undo"),
}


class Said(NamedTuple):
    """A mark, in its text."""

    mark: Mark
    text: str
    request: TripRequest
    of_a_plan: bool = False

    @property
    def words(self) -> str:
        return self.mark.words.lower()

    def amount(self, *kinds: str) -> Amount | None:
        return next(amounts_in(self.words, kinds), None)


def wishes_for(said: Said) -> list[Wish]:
    """Empty where no plan could be made to keep it."""
    kind = said.mark.kind
    if kind in ("short", "long") and (limit := _limit(said)):  # "ten hour days"
        return limit
    if kind in _PLAIN:
        return [_PLAIN[kind]]
    if kind in EDITS:
        return [Wish.model_validate({"kind": kind, "detail": said.words})]
    if kind in _NAMED:
        return _named(said.words, *_NAMED[kind])
    return _READERS[kind](said) if kind in _READERS else []


def _named(words: str, family: Family, wanted: bool) -> list[Wish]:
    found, rest = terms_in(words, family)
    if family == "car" and rest and (models := models_named(" ".join(rest))):  # "a Hilux"
        found, rest = [*(term for term in found if term.key not in models[0]), Named(models[0])], []
    if not found and (other := family_of(words)):  # "camping" may be marked as something that they like
        family, (found, rest) = other, terms_in(words, other)
    if not found and wanted and family == "road" and terms_in(words, "interest")[0]:  # "mountain passes"
        return _named(words, "interest", wanted)
    if rest and not wanted and family != "car":
        return []  # to refuse crowded beaches is not to refuse beaches
    if family == "interest" and (rest or len(found) > 1):
        return [Wish(kind="interest", name=found[-1].key if found else "", detail=words)] if wanted else []
    return [
        Wish(
            kind="camper" if term.key == "camper" else family,
            name="" if term.key == "camper" else term.key,
            wanted=wanted,
            detail=term.narrow,
            unchecked=" ".join(rest) if wanted and family != "cargo" else "",
        )
        for term in found
    ]


def _either_way(said: Said) -> list[Wish]:
    named = _named(said.words, family_of(said.words) or "car", True)
    return [Wish(kind="either_way", name=wish.name, detail=wish.kind) for wish in named]


def _themed(said: Said) -> list[Wish]:
    return [wish.model_copy(update={"amount": 1}) for wish in _named(said.words.split()[1], "interest", True)]


def _own(said: Said) -> list[Wish]:
    """Of their own vehicle, a plan needs only whether they sleep in it, and whether it is electric."""
    keys = {term.key for term in terms_in(said.words, "car")[0]}
    found = [Wish(kind="own_car")]
    if "camper" in keys:
        found.append(Wish(kind="camper"))
    if any(key == "electric" or key.startswith("Tesla") for key in keys):
        found.append(Wish(kind="car", name="electric"))
    return found


def _children(said: Said) -> list[Wish]:
    """A number that opens the words counts the children, and any other is an age."""
    numbers = list(amounts_in(said.words, ("AGE", "NUMBER")))
    opening = numbers[0] if numbers and numbers[0].kind == "NUMBER" else None
    counted = opening if opening and re.match(r" [a-z]+", said.words[opening.end :]) else None
    if counted and re.search(r"kid|child|teen|son|daughter|boy|girl|\d", said.words[: counted.start]):
        counted = None
    if counted and said.words[counted.end :].startswith(" and"):
        counted = None
    ages = [number.value for number in numbers if number is not counted]
    if ages and min(ages) >= _GROWN_AT:
        return []
    one = re.search(r"\b(?:kid|child|toddler|baby|son|daughter|teen|teenager)\b", said.words)
    count = counted.value if counted else 2 if "twins" in said.words else len(ages) or int(bool(one))
    small = re.search(r"toddler|bab[yi]|infant|small|little|young", said.words)
    name = "small" if small or any(age <= _SMALL_UNTIL for age in ages) else ""
    return [Wish(kind="children", name=name, amount=min(count, 10), relative=said.mark.kind == "morekids")]


def _people(said: Said) -> list[Wish]:
    if change := change_in(said.mark, said.text):
        return [Wish(kind="travelers", amount=change, relative=True)]
    count = said.amount("PEOPLE") or said.amount("NUMBER")
    adults = count is not None and count.key.startswith(("adult", "grown"))
    return [Wish(kind="travelers", amount=count.value, detail="adults" if adults else "")] if count else []


def _party_change(said: Said) -> list[Wish]:
    """Uncounted, "my sister" is one person, and "my parents" or "Tom and Ann" are two."""
    count = said.amount("NUMBER")
    plural = re.search(r"\band\b|parents|in-laws|couple|twins", said.words)
    heads = count.value if count else 2 if plural else 1
    return [Wish(kind="travelers", amount=heads if said.mark.kind == "joins" else -heads, relative=True)]


def _length(said: Said) -> list[Wish]:
    if change := change_in(said.mark, said.text, of_a_plan=said.of_a_plan):
        return [Wish(kind="days", amount=change, relative=True)]
    count = said.amount("DAYS", "NIGHTS") or said.amount("NUMBER")
    return [Wish(kind="days", amount=count.value + (count.kind == "NIGHTS"))] if count else []


def _date(said: Said) -> list[Wish]:
    when = said.amount("SHIFT", "DATE", "MONTH")
    if when is None:
        return []
    if when.kind == "SHIFT":
        return [
            Wish(kind="month", amount=-when.value if when.detail == "less" else when.value, relative=True)
        ]
    if when.kind == "MONTH":
        return [Wish(kind="month", amount=when.value, detail=when.key)]
    with suppress(ValueError):
        if day := read_date(when.text):
            return [Wish(kind="month", name=when.text, amount=day.month)]
    return []


def _limit(said: Said) -> list[Wish]:
    most = said.amount("TIME", "DISTANCE")
    if most is None or not most.value:
        return []
    if most.kind == "TIME":
        return [Wish(kind="drive_minutes", amount=min(most.value, 24 * 60))]
    return [Wish(kind="drive_km", amount=most.value, detail=most.key)]


def _budget(said: Said) -> list[Wish]:
    amount = said.amount("MONEY") or amount_of(said.words, ("NUMBER",))
    unit = said.text[said.mark.start : said.mark.end + 12].lower()
    if amount is None or re.search(r"(?:a |per |/)night", unit):
        return []
    total, usual = amount.value, said.request.money
    code = amount.key or (usual.code if usual else "EUR")
    total *= said.request.days if re.search(r"(?:a |per |/)day", unit) else 1
    total *= said.request.travelers if re.search(r"each|(?:per|a) (?:person|head)|\bpp\b", unit) else 1
    fits = 1 <= Money(total, code).euros <= MOST_EUROS
    return [Wish(kind="budget", name=code, amount=total)] if fits else []


def _direction(said: Said) -> list[Wish]:
    if "clockwise" in said.words:
        return [
            Wish(
                kind="direction",
                name="anticlockwise" if re.search("anti|counter", said.words) else "clockwise",
            )
        ]
    headings = re.findall("north|south|east|west", said.words)
    return [Wish(kind="direction", name=headings[-1])] if headings and "first" not in said.words else []


def _night(said: Said) -> list[Wish]:
    named = terms_in(said.words, "interest")[0]
    if named and re.match(r"(?:an?|one) (?:\w+ )?day\b", said.words):  # "a day in the hills" needs no bed
        return [Wish(kind="interest", name=named[0].key, detail=named[0].narrow)]
    tags = [term.key for term in named if term.key in LANDSCAPES]
    return [Wish(kind="night", name=tags[0] if tags else "", detail=said.words)]


def _each(said: Said) -> list[Wish]:
    if "each way" in said.text[said.mark.start : said.mark.end + 9].lower():  # not "in each place"
        return [Wish(kind="half_way")]
    count = said.amount("NIGHTS", "DAYS")
    # Whoever speaks of one-night stops does not want them.
    return [Wish(kind="stay_each", amount=max(2, count.value if count else 2))]


def _rest(said: Said) -> list[Wish]:
    count = said.amount("DAYS", "NUMBER")
    return [Wish(kind="rest_days", amount=max(1, count.value if count else 1))]


def _flight(said: Said) -> list[Wish]:
    clock = said.amount("CLOCK")
    return [Wish(kind="flight", amount=clock.value)] if clock and clock.value < 24 else []


def _currency(said: Said) -> list[Wish]:
    return [Wish(kind="currency", name=code.key) for code in amounts_in(said.words, ("CURRENCY",))]


_READERS: dict[str, Callable[[Said], list[Wish]]] = {
    "either": _either_way,
    "themed": _themed,
    "own": _own,
    "kids": _children,
    "morekids": _children,
    "people": _people,
    "joins": _party_change,
    "leaves": _party_change,
    "length": _length,
    "more": _length,
    "fewer": _length,
    "date": _date,
    "limit": _limit,
    "budget": _budget,
    "tier": lambda said: [Wish(kind="budget", detail=said.words)],
    "direction": _direction,
    "night": _night,
    "each": _each,
    "rest": _rest,
    "flight": _flight,
    "currency": _currency,
    "stepfree": lambda said: [Wish(kind="step_free", name="wheelchair" if "chair" in said.words else "")],
}
