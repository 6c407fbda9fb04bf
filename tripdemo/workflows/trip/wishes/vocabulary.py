"""What the traveller wished for, as one typed value that planner, judges and writer all use."""

from typing import Any, Literal

from tripdemo.trace import Record
from tripdemo.world.wishes import Kind as Kind
from tripdemo.world.wishes import Wish as Wish

Status = Literal["kept", "not_kept", "not_understood"]
AT_A_PLACE = ("place", "drive", "start", "finish", "stay", "one_base", "when")


class WishResult(Record):
    """What became of a wish in a finished plan."""

    said: str
    understood_as: str
    status: Status
    why: str


class Choice(Record):
    """One answer to a question. To give it, send the request again with these `fields` put in."""

    label: str
    fields: dict[str, Any]


class Question(Record):
    """What no reader was sure of. It is neither planned for nor ticked until it is answered."""

    text: str
    said: str
    choices: tuple[Choice, ...]


class Wishes(Record):
    """Every clause that was typed is the `said` of a wish or a doubt, or is not understood, or is chatter.

    The properties give the wishes that stand, oldest first, and leave out those that were overruled.
    """

    items: tuple[Wish, ...] = ()
    not_understood: tuple[str, ...] = ()
    doubts: tuple[tuple[str, str], ...] = ()
    """Clauses of `not_understood`, each with a sentence on what stood in the way."""
    unsure: tuple[Wish, ...] = ()
    """A reader's best guesses where it was not sure. They become questions."""
    chatter: tuple[str, ...] = ()
    """What asks for nothing."""
    reader: str = "rules"
    handicap: str = ""
    """Why the trained reader could not help, where it was needed."""
    destination: str = ""
    """Where the trip goes, if it took the wishes or a chat model to tell."""
    currency: str = "EUR"
    miles: bool = False
    limit: int | None = None
    """The most that the trip may cost, in euros: a budget among the wishes, or else the request's."""

    @property
    def standing(self) -> tuple[Wish, ...]:
        return tuple(wish for wish in self.items if not wish.replaced_by)

    def of(self, kind: Kind, *, wanted: bool = True) -> tuple[Wish, ...]:
        return tuple(wish for wish in self.standing if wish.kind == kind and wish.wanted == wanted)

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
