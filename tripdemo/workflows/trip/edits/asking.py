"""Writes what an edit chose into the request, so that the checks and the next edit know of it."""

from collections.abc import Iterable
from typing import Any

from pydantic.alias_generators import to_camel

from tripdemo import world
from tripdemo.errors import InvalidRequest
from tripdemo.fields import read_request
from tripdemo.workflows.trip.request.fields import ANYWHERE, MAX_PLACES, TripOptions, TripRequest
from tripdemo.workflows.trip.request.money import Money
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.given import key_of
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import as_note
from tripdemo.world.atlas.areas import area_for
from tripdemo.world.names.near_trip import locate, remoteness
from tripdemo.world.names.spots import spot_holds

_NEAR_KM = 300
_LISTS = ("mustSee", "maybeSee", "skip")
FIELDS = tuple(to_camel(name) for name in TripRequest.model_fields if name != "keep")
_OPTIONS = tuple(map(to_camel, TripOptions.model_fields))


class Asking:
    """The fields of a request in their JSON form, on their way to being the next request."""

    def __init__(self, request: TripRequest, wishes: Wishes) -> None:
        self._first, self._wishes, self._near = request, wishes, destination_of(request, wishes)
        self.fields: dict[str, Any] = request.model_dump(mode="json", exclude={"keep"})
        self._notes: list[Wish] = []

    def set(self, field: str, value: Any) -> None:
        """`field` may also be an option, such as "options.threshold"."""
        name, _, option = (to_camel(part) if "_" in part else part for part in field.partition("."))
        if name not in FIELDS or (option and (name != "options" or option not in _OPTIONS)):
            raise InvalidRequest(
                f"A request has no “{field}”. Choose from {', '.join(FIELDS)}.", field="edits"
            )
        if option or (name == "options" and isinstance(value, dict)):
            value = self.fields["options"] | ({option: value} if option else value)
        if name in (*_LISTS, "nights"):  # the later word on a place wins
            alone: dict[str, Any] = self.fields | {each: [] for each in _LISTS} | {name: value}
            for place in read_request(TripRequest, alone).model_dump(mode="json")[name]:
                self._forget(place, (*_LISTS, "nights") if name == "skip" else ("skip",))
        self.fields = read_request(TripRequest, self.fields | {name: value}).model_dump(mode="json")

    def see(self, name: str, field: str = "mustSee") -> None:
        self._forget(name, _LISTS)
        self.fields[field] = [*self.fields[field], name][-MAX_PLACES:]

    def skip(self, name: str) -> None:
        self._forget(name, ("nights",))
        self.see(name, "skip")

    def stay(self, name: str, nights: int) -> None:
        self._forget(name, ("nights", "skip", "maybeSee") if nights else ("nights",))
        self.fields["nights"] = dict([*self.fields["nights"].items(), (name, nights)][-MAX_PLACES:])

    def note(self, wishes: Iterable[Wish], *, first: bool = False) -> None:
        """Adds them to the preferences, and takes out whatever in a field would overrule them."""
        for wish in wishes:
            self._notes.insert(0 if first else len(self._notes), wish)
            if wish.kind == "drive":
                self._forget(wish.name, _LISTS)
            if cleared := {"one_base": "nights", "round_trip": "finish", "drive_km": "maxDrivingHours"}.get(
                wish.kind
            ):
                self.fields[cleared] = {} if cleared == "nights" else None

    def _forget(self, name: str, fields: Iterable[str]) -> None:
        def is_other(other: str) -> bool:
            return len({key_of(Wish(kind="place", name=each), self._near) for each in (name, other)}) > 1

        for field in fields:
            old = self.fields[field]
            kept = list(filter(is_other, old))
            self.fields[field] = {place: old[place] for place in kept} if isinstance(old, dict) else kept

    def forget_far_places(self) -> list[str]:
        """After a change of destination: the names in the earlier fields that lie far from the new one."""
        try:
            near = destination_of(read_request(TripRequest, self.fields))
        except InvalidRequest:  # planning will say so, unless a chat model can read it
            return []
        areas, first = [area_for(key) for key in near.keys], self._first
        ends = {end: name for end in ("start", "finish") if (name := getattr(first, end)) == self.fields[end]}
        names = [*filter(None, ends.values()), *first.must_see, *first.maybe_see, *first.skip, *first.nights]
        found = {name: locate(name, areas) for name in names if name != ANYWHERE}
        far = [name for name, area in found.items() if not area or remoteness(area, areas) > _NEAR_KM]
        self.fields |= {end: None for end, name in ends.items() if name in far}
        for name in far:
            self._forget(name, (*_LISTS, "nights"))
        return far

    def request(self) -> TripRequest:
        plain = read_request(TripRequest, self.fields)
        notes = list(dict.fromkeys(map(as_note, [*self._notes, *self._restated(plain)])))
        parts = [part for part in plain.preferences.split("; ") if part not in notes]
        request = (
            read_request(TripRequest, self.fields | {"preferences": [*parts, *notes]}) if notes else plain
        )
        if request.destination != self._first.destination:
            return request
        # A short note that this change overrules goes, so that the plan does not list it as not kept.
        items = self.read(request).items
        stale = {w.said for w in self._wishes.standing} - {w.said for w in items if not w.replaced_by}
        stale &= {w.said for w in items}
        rest = [part for part in parts if part not in stale]
        return (
            request
            if rest == parts
            else read_request(TripRequest, self.fields | {"preferences": [*rest, *notes]})
        )

    def read(self, request: TripRequest) -> Wishes:
        """Its wishes without a chat model, even where it took one to read the destination."""
        understood = self._wishes.destination if request.destination == self._first.destination else ""
        wishes = read_wishes(request.model_copy(update={"destination": understood or request.destination}))
        return wishes.model_copy(update={"destination": understood})

    def _restated(self, new: TripRequest) -> list[Wish]:
        """The text may name a length, a party, a month or a budget, which a changed field has to overrule."""
        old, money = self._first, new.money or Money(0, "")
        changed = [
            (new.days != old.days, Wish(kind="days", amount=new.days)),
            (new.travelers != old.travelers, Wish(kind="travelers", amount=new.travelers)),
            (
                new.first_day != old.first_day,
                Wish(kind="month", name=str(new.first_day), amount=new.first_day.month),
            ),
            (
                new.budget != old.budget,
                Wish(
                    kind="budget", name=money.code, amount=money.amount, detail="" if new.money else new.tier
                ),
            ),
        ]
        return [wish for differs, wish in changed if differs and self._wishes.of(wish.kind)]

    def knows(self, name: str, lat: float, lon: float) -> bool:
        """Whether a wish with this name would be taken to mean the place at this position."""
        spot = world.find_place(name, self._near)
        return spot is not None and spot_holds(spot, lat, lon)
