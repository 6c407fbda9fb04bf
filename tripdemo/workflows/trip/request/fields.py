"""What a traveller asks for. The form, REST and the terminal all go through these validators."""

import hashlib
import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Annotated, Literal, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
)

from tripdemo.fields import VOTING as VOTING
from tripdemo.fields import Form
from tripdemo.fields import Voting as Voting
from tripdemo.settings import EngineName
from tripdemo.trace import Record
from tripdemo.workflows.trip.request.field_values import (
    NUMBER_WORDS,
    read_count,
    read_date,
    read_number,
    tidy,
)
from tripdemo.workflows.trip.request.keep import Keep
from tripdemo.workflows.trip.request.money import Money, read_money
from tripdemo.world.route import Route

T = TypeVar("T")
TripType = Literal["family", "business", "adventure", "romantic", "roadtrip"]
Tier = Literal["economy", "moderate", "comfortable", "luxury"]

TRIP_TYPES: dict[TripType, str] = {
    "family": "Family Vacation",
    "business": "Business Travel",
    "adventure": "Adventure Trip",
    "romantic": "Romantic Getaway",
    "roadtrip": "Road Trip",
}
BUDGETS: dict[Tier, str] = {
    "economy": "Economy (€500–€1,000)",
    "moderate": "Moderate (€1,000–€2,500)",
    "comfortable": "Comfortable (€2,500–€5,000)",
    "luxury": "Luxury (€5,000 and up)",
}
ENGINES: dict[EngineName, str] = {"rules": "Rules", "openai": "OpenAI", "local": "Local"}
CEILINGS: dict[Tier, int] = {"economy": 1000, "moderate": 2500, "comfortable": 5000}
MAX_DESTINATION, MAX_PREFERENCES = 200, 2000
MAX_NAME, MAX_PLACES, MOST_HOURS = 120, 30, 12
ANYWHERE = "anywhere"
"""As a start or a finish, it takes back the one in the text."""
DAYS_OF_NOTICE = 14

# Words that a label adds to its key: "Family Vacation", "road-trip", "Weighted mean".
_TRIMMINGS = r"vacation|holiday|getaway|travel|trip|budget|score|vote|(?<=weighted)mean"


def _bare(text: str) -> str:
    return re.sub(_TRIMMINGS, "", re.sub(r"\(.*|[\W_]", "", tidy(text).lower()))


def _one_of(value: object, labels: Mapping[T, str], otherwise: str = "") -> T:
    for key in labels:
        if isinstance(value, str) and _bare(value) == _bare(str(key)):
            return key
    raise ValueError(f"Choose one of {', '.join(map(str, labels))}{otherwise}.")


def _text(value: object, limit: int) -> str:
    if not isinstance(value, str):
        raise ValueError("This must be text.")
    if len(text := tidy(value)) > limit:
        raise ValueError(f"This is {len(text):,} characters long; the limit is {limit:,}.")
    return text


def _destination(value: object) -> str:
    if not (text := _text("" if value is None else value, MAX_DESTINATION)):
        raise ValueError("Say where to go: a country, a region, a city, or “A to B”.")
    return text


def _preferences(value: object) -> str:
    lines = value.splitlines() if isinstance(value, str) else value if isinstance(value, list) else [value]
    texts = (_text(line, MAX_PREFERENCES) for line in lines if line is not None)
    return _text("; ".join(text for text in texts if text), MAX_PREFERENCES)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not tidy(value))


def _end(value: object) -> str | None:
    name = None if _is_blank(value) else _text(value, MAX_NAME)
    return ANYWHERE if name and name.lower() == ANYWHERE else name


def _places(value: object) -> tuple[str, ...]:
    """A list, or one text. Semicolons or lines, where there are any, let a name hold a comma."""
    if isinstance(value, str):
        value = re.split(r"[;\n]" if re.search(r"[;\n]", value.strip(" \n")) else ",", value)
    if not isinstance(value, list | tuple | None):
        raise ValueError("Give a list of places.")
    typed = [name for name in value or () if not _is_blank(name)]
    if len(typed) > MAX_PLACES:
        raise ValueError(f"This names {len(typed):,} places; the limit is {MAX_PLACES}.")
    return tuple(dict.fromkeys(_text(name, MAX_NAME) for name in typed))


class _Nights(dict[str, int]):
    """A request is a key of several caches, so its parts must have a hash."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(tuple(self.items()))


def _nights(value: object) -> dict[str, int]:
    pairs = list(value.items() if isinstance(value, Mapping) else map(_place_and_count, _places(value)))
    if len(names := _places([name for name, _ in pairs])) != len(pairs):
        raise ValueError("Name each place once.")
    return {name: read_count(count, 0, 29) for name, (_, count) in zip(names, pairs, strict=True)}


def _place_and_count(text: str) -> tuple[str, str]:
    count = rf"(?P<count>\d+|{'|'.join(NUMBER_WORDS)})(?: ?n| nights?)?"
    for shape in (rf"(?P<place>.+?)(?: ?[:=] ?| x?){count}", rf"{count} (?:in |at )?(?P<place>.+)"):
        if found := re.fullmatch(shape, text, re.IGNORECASE):
            return found["place"], found["count"]
    raise ValueError(f"“{text}” is not a place and a number. Write it as “Porto 2”.")


def _hours(value: object) -> float | None:
    typed = re.sub(r"(?i) ?h(?:ours?|rs?)?$", "", value.strip()) if isinstance(value, str) else value
    return None if _is_blank(value) else read_number(typed, 0.5, MOST_HOURS)


def _budget(value: object) -> str | int:
    named = isinstance(value, str) and value.strip().lower().startswith(tuple(BUDGETS))
    if not named and (money := read_money(value)):
        return money.amount if money.code == "EUR" else str(money)
    return _one_of(value, BUDGETS, ", or give an amount such as €1,500 or £1,200")


def _switch(value: object) -> bool:
    said = str(value).strip().lower()
    if said not in ("true", "yes", "on", "1", "false", "no", "off", "0"):
        raise ValueError("Give true or false.")
    return said in ("true", "yes", "on", "1")


class TripOptions(Form):
    """How the route and the car are reviewed. An option that is null or blank has its default."""

    engine: Annotated[EngineName | None, BeforeValidator(lambda v: _one_of(v, ENGINES))] = None
    threshold: Annotated[float, Field(ge=0, le=10), BeforeValidator(lambda v: read_number(v, 0, 10))] = 7.5
    max_revisions: Annotated[int, Field(ge=0, le=10), BeforeValidator(lambda v: read_count(v, 0, 10))] = 3
    escalate_above: Annotated[float, Field(ge=0, le=10), BeforeValidator(lambda v: read_number(v, 0, 10))] = 6
    voting: Annotated[Voting, BeforeValidator(lambda v: _one_of(v, VOTING))] = "mean"
    terrain_judge: Annotated[bool, BeforeValidator(_switch)] = False
    route_review: Annotated[bool, BeforeValidator(_switch)] = True
    approve: Annotated[bool, BeforeValidator(_switch)] = False


class TripRequest(Record):
    """A trip to plan. The budget covers the whole party and the whole trip."""

    model_config = ConfigDict(extra="forbid")

    destination: Annotated[
        str, Field(min_length=1, max_length=MAX_DESTINATION), BeforeValidator(_destination)
    ]
    start_date: Annotated[date | None, BeforeValidator(read_date)] = None
    days: Annotated[int, Field(ge=1, le=30), BeforeValidator(lambda v: read_count(v, 1, 30))]
    travelers: Annotated[int, Field(ge=1, le=10), BeforeValidator(lambda v: read_count(v, 1, 10))]
    trip_type: Annotated[TripType, BeforeValidator(lambda v: _one_of(v, TRIP_TYPES))]
    budget: Annotated[Tier | Annotated[int, Field(ge=1, le=1_000_000)] | str, BeforeValidator(_budget)]
    """A tier, a number of euros, or an amount in another currency, such as "£1,500"."""
    preferences: Annotated[str, Field(max_length=MAX_PREFERENCES), BeforeValidator(_preferences)] = ""
    start: Annotated[str | None, BeforeValidator(_end)] = None
    finish: Annotated[str | None, BeforeValidator(_end)] = None
    must_see: Annotated[tuple[str, ...], BeforeValidator(_places)] = ()
    maybe_see: Annotated[tuple[str, ...], BeforeValidator(_places)] = ()
    skip: Annotated[tuple[str, ...], BeforeValidator(_places)] = ()
    nights: Annotated[dict[str, int], BeforeValidator(_nights), AfterValidator(_Nights)] = _Nights()
    own_car: Annotated[bool | None, BeforeValidator(lambda v: None if _is_blank(v) else _switch(v))] = None
    max_driving_hours: Annotated[float | None, BeforeValidator(_hours)] = None
    options: Annotated[TripOptions, BeforeValidator(lambda v: {} if v is None else v)] = TripOptions()
    keep: Annotated[Keep | None, Field(exclude_if=lambda keep: keep is None)] = None

    @field_validator("skip")
    @classmethod
    def _not_also_wanted(cls, skip: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        wanted = {name.casefold() for field in ("must_see", "maybe_see") for name in info.data.get(field, ())}
        if both := [name for name in skip if name.casefold() in wanted]:
            raise ValueError(f"{both[0]} is also among the places to see.")
        return skip

    @property
    def money(self) -> Money | None:
        """The budget, if it is an amount."""
        return None if self.budget in BUDGETS else read_money(self.budget)

    @property
    def tier(self) -> Tier:
        if (money := self.money) is None:
            return next(tier for tier in BUDGETS if tier == self.budget)
        return next((tier for tier, ceiling in CEILINGS.items() if money.euros < ceiling), "luxury")

    @property
    def limit(self) -> int | None:
        """The most that the trip should cost, in euros. The luxury tier has no ceiling."""
        return money.euros if (money := self.money) else CEILINGS.get(self.tier)

    @property
    def shape(self) -> str:
        """A digest of the fields that decide the route."""
        fields = self.model_dump_json(exclude={"travelers", "budget", "options", "keep"})
        return hashlib.sha256(fields.encode()).hexdigest()[:16]

    @property
    def edited_route(self) -> Route | None:
        """The route that an edit made, unless the request has been changed since."""
        route = self.keep.route if self.keep and self.keep.shape == self.shape else None
        return route if route and len(route.days) == self.days else None

    @property
    def first_day(self) -> date:
        return self.start_date or date.today() + timedelta(DAYS_OF_NOTICE)
