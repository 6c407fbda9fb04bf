"""The one vocabulary of wishes. Readers write it, checks read it, and the planner answers in it."""

from typing import Any, Literal

from pydantic import model_validator

from tripdemo.trace import Record

Kind = Literal[
    # Where: `name` is a place or a named drive.
    "place", "drive", "start", "finish", "round_trip", "one_way",
    # When: the place `name` on the day `amount`, or as `detail` says: a weekday, "first", "last", "early",
    # "late" or "before X". A direction's `name` is one of DIRECTIONS.
    "when", "direction",
    # Nights: `amount` of them in the place `name`, or in each place; one half way; all in one base.
    "stay", "stay_each", "half_way", "one_base", "rest_days",
    # One night of a kind: `detail` is the traveller's words, and `name` the guide's tag for them, if any.
    "night",
    # Driving: `amount` is minutes or km a day, the number of drivers, or the hour of the flight home.
    # The `name` of a road is "ferry", "gravel", "toll" or "motorway".
    "drive_minutes", "drive_km", "drivers", "flight", "road",
    # The vehicle: `name` is a key of terms.toml. Beds are "campsite", "hostel" or "hotel".
    "car", "cargo", "own_car", "camper", "beds",
    # The party and its tastes: an interest's `name` is one of the guide's tags, and its `amount` is days.
    "interest", "children", "step_free", "easy",
    # What the form has a field for. A budget's `name` is its currency.
    "budget", "days", "travelers", "month",
    # How to show the plan: `name` is a currency's code.
    "currency", "miles",
    # "Don't mind a manual": `detail` is the kind of wish that it takes back.
    "either_way",
    # Only of a plan that exists: the EDITS below. A day is its number in `amount`, or its words in `detail`.
    "split", "lighter", "cut", "swap", "elsewhere", "reverse", "other_car", "undo",
]  # fmt: skip
EDITS: tuple[Kind, ...] = ("split", "lighter", "cut", "swap", "elsewhere", "reverse", "other_car", "undo")
DIRECTIONS = ("clockwise", "anticlockwise", "north", "south", "east", "west")
# How runs that were stored up to 3e00e97 name the wishes that their routes did not meet.
_STORED: dict[str, dict[str, Any]] = {
    "must_see": {"kind": "place"},
    "proposed": {"kind": "place", "optional": True},
    "skip": {"kind": "place", "wanted": False},
    "no_night": {"kind": "stay", "wanted": False},
    "nights_each": {"kind": "stay_each"},
    "limit": {"kind": "drive_minutes"},
    "last_day": {"kind": "flight"},
}
_STORED_NIGHTS = (("stay", "first"), ("stay", "last"))


class Wish(Record):
    """One thing that was asked for or, if it is not `wanted`, refused. `said` is the clause that holds it."""

    kind: Kind
    said: str = ""
    name: str = ""
    amount: int = 0
    wanted: bool = True
    optional: bool = False
    """The place is to be seen if it fits, after all that is required."""
    detail: str = ""
    """The words that narrow an interest: "elephants" for wildlife."""
    unchecked: str = ""
    """Words of the wish that no plan can vouch for, such as a roof tent. With any, it gets no tick."""
    from_field: bool = False
    relative: bool = False
    """The amount is added to what there is, as in "one more day". It is negative for "one day less"."""
    replaced_by: str = ""
    """The later clause that overrules this wish, if any."""

    @model_validator(mode="before")
    @classmethod
    def _first_or_last_night(cls, stored: Any) -> Any:
        """Runs that were stored up to 3e00e97 hold these as stays."""
        old = (
            isinstance(stored, dict)
            and (str(stored.get("kind")), str(stored.get("detail"))) in _STORED_NIGHTS
        )
        return (
            stored | {"kind": "when", "amount": 0, "detail": f"{stored['detail']} night"} if old else stored
        )


class Unmet(Wish):
    """A wish that a route does not honour. `why` is a whole sentence for the traveller."""

    why: str

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, stored: Any) -> Any:
        return stored | _STORED.get(str(stored.get("kind")), {}) if isinstance(stored, dict) else stored
