"""What the traveller wished for, as one typed value that planner, judges and writer all use."""

from typing import Literal

from tripdemo.trace import Record

Kind = Literal[
    # Where: `name` is a place or a named drive.
    "place", "drive", "start", "finish", "round_trip", "one_way",
    # Nights: `amount` of them in the place `name`, or in each place; one half way; all in one base.
    "stay", "stay_each", "half_way", "one_base", "rest_days",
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
]  # fmt: skip
Status = Literal["kept", "not_kept", "not_understood"]


class Wish(Record):
    """One thing that was asked for or, if it is not `wanted`, refused. `said` is the clause that holds it."""

    kind: Kind
    said: str = ""
    name: str = ""
    amount: int = 0
    wanted: bool = True
    detail: str = ""
    """The word that narrows an interest: "elephants" for wildlife."""
    relative: bool = False
    """The amount is added to what there is, as in "one more day". It is negative for "one day less"."""
    replaced_by: str = ""
    """The later clause that overrules this wish, if any."""


class WishResult(Record):
    """What became of a wish in a finished plan."""

    said: str
    understood_as: str
    status: Status
    why: str


class Wishes(Record):
    """Every clause that was typed is the `said` of a wish in `items`, or is in `not_understood`.

    The properties give the wishes that stand, oldest first, and leave out those that were overruled.
    """

    items: tuple[Wish, ...] = ()
    not_understood: tuple[str, ...] = ()
    doubts: tuple[tuple[str, str], ...] = ()
    """Clauses of `not_understood`, each with a sentence on what stood in the way."""
    destination: str = ""
    """Where a model understood the trip to go, if the rules could not read the destination."""
    currency: str = "EUR"
    miles: bool = False
    limit: int | None = None
    """The most that the trip may cost, in euros: a budget among the wishes, or else the request's."""

    def of(self, kind: Kind, *, wanted: bool = True) -> tuple[Wish, ...]:
        return tuple(w for w in self.items if w.kind == kind and w.wanted == wanted and not w.replaced_by)

    def wanted(self, kind: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(wish.name for wish in self.of(kind)))

    def refused(self, kind: Kind) -> tuple[str, ...]:
        return tuple(dict.fromkeys(wish.name for wish in self.of(kind, wanted=False)))

    def name(self, kind: Kind) -> str | None:
        return next(reversed(self.wanted(kind)), None)

    def amount(self, kind: Kind) -> int | None:
        return next((wish.amount for wish in reversed(self.of(kind))), None)

    @property
    def own_car(self) -> bool:
        """They bring the vehicle, so nothing is hired. With `camper`, it is their own camper."""
        return bool(self.of("own_car"))

    @property
    def camper(self) -> bool:
        return bool(self.of("camper"))

    @property
    def beds(self) -> str | None:
        """Where they want to sleep: "campsite", "hostel" or "hotel". A camper implies campsites."""
        return self.name("beds") or ("campsite" if self.camper else None)

    @property
    def step_free(self) -> bool:
        """A wheelchair, or no steps."""
        return bool(self.of("step_free"))

    @property
    def no_hiking(self) -> bool:
        """Nothing may be suggested that takes more than a stroll."""
        return self.step_free or bool(self.of("easy")) or "hiking" in self.refused("interest")

    @property
    def with_children(self) -> bool:
        return bool(self.of("children"))

    @property
    def children(self) -> int:
        """How many were counted, which is 0 for a plain "with the kids"."""
        return sum(wish.amount for wish in self.of("children"))

    @property
    def small_children(self) -> bool:
        """A baby, a toddler or a child under seven."""
        return "small" in self.wanted("children")

    @property
    def cargo(self) -> tuple[str, ...]:
        """Keys of the things for the boot."""
        skis = ("skis",) if "ski" in self.wanted("interest") else ()
        chair = ("wheelchair",) if "wheelchair" in self.wanted("step_free") else ()
        brought = dict.fromkeys(self.wanted("cargo") + skis + chair)
        return tuple(key for key in brought if key not in self.refused("cargo"))
