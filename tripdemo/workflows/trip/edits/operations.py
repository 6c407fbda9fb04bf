"""The edits that a plan takes. docs/editing.md says what each one does."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from tripdemo.trace import Record
from tripdemo.workflows.trip.request.fields import MAX_NAME
from tripdemo.workflows.trip.request.keep import Offer
from tripdemo.world.route import MOST_DAYS

MOST_EDITS = 12
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
DayNumber = Annotated[int, Field(ge=1, le=MOST_DAYS)]


class _Operation(Record):
    model_config = ConfigDict(extra="forbid")


class Add(_Operation):
    op: Literal["add"] = "add"
    place: Name
    day: DayNumber | None = None


class Remove(_Operation):
    op: Literal["remove"] = "remove"
    place: Name


class Nights(_Operation):
    op: Literal["nights"] = "nights"
    place: Name
    nights: Annotated[int, Field(ge=0, lt=MOST_DAYS)]
    other: Annotated[Name | None, Field(alias="from")] = None
    """The place that gives or takes the difference. With "anywhere", the planner chooses it."""


class Sleep(_Operation):
    op: Literal["sleep"] = "sleep"
    place: Name | None = None
    instead_of: Name | None = None
    day: DayNumber | None = None

    @model_validator(mode="after")
    def _names_its_nights(self) -> "Sleep":
        if self.instead_of is None and self.day is None:
            raise ValueError("Say which nights move, with insteadOf or day.")
        return self


class Split(_Operation):
    op: Literal["split"] = "split"
    day: DayNumber
    place: Name | None = None


class Reverse(_Operation):
    op: Literal["reverse"] = "reverse"


class Swap(_Operation):
    op: Literal["swap"] = "swap"
    day: DayNumber
    other: Annotated[DayNumber, Field(alias="with")]


class Drop(_Operation):
    op: Literal["drop"] = "drop"
    day: DayNumber


class TakeOtherRoute(_Operation):
    op: Literal["otherRoute"] = "otherRoute"


class TakeCar(_Operation):
    op: Literal["car"] = "car"
    model: Name


class Set(_Operation):
    op: Literal["set"] = "set"
    field: Name
    value: Any


RouteEdit = Add | Remove | Nights | Sleep | Split | Reverse | Swap | Drop
Edit = Annotated[RouteEdit | TakeOtherRoute | TakeCar | Set, Field(discriminator="op")]


class Edits(_Operation):
    edits: Annotated[tuple[Edit, ...], Field(min_length=1, max_length=MOST_EDITS)]


def offer(label: str, *edits: Edit) -> Offer:
    return Offer(label=label, edits=tuple(edit.model_dump(mode="json", exclude_none=True) for edit in edits))
