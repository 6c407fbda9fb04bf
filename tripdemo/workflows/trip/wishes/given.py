"""The wishes that are given as fields of the request. A field wins over the text."""

from collections.abc import Iterator, Sequence

from tripdemo import world
from tripdemo.workflows.trip.request.fields import ANYWHERE, TripRequest
from tripdemo.workflows.trip.wishes.names import name_for
from tripdemo.workflows.trip.wishes.vocabulary import AT_A_PLACE, Wish
from tripdemo.workflows.trip.wishes.wording import in_words


def given_wishes(request: TripRequest, near: world.Destination | None) -> list[Wish]:
    return [
        wish.model_copy(update={"said": in_words(wish), "from_field": True})
        for wish in dict.fromkeys(_given(request, near))
    ]


def _given(request: TripRequest, near: world.Destination | None) -> Iterator[Wish]:
    def place(typed: str, *, wanted: bool = True) -> Wish:
        spot = world.find_place(name := name_for(typed, near), near)
        return Wish(kind="drive" if spot and spot.kind == "drive" else "place", name=name, wanted=wanted)

    for end in ("start", "finish"):
        if (typed := getattr(request, end)) not in (None, ANYWHERE):
            yield Wish(kind=end, name=name_for(typed, near))
    yield from map(place, request.must_see)
    yield from (Wish(kind="place", name=name_for(typed, near), optional=True) for typed in request.maybe_see)
    yield from (place(typed, wanted=False) for typed in request.skip)
    for typed, count in request.nights.items():
        yield Wish(kind="stay", name=name_for(typed, near), amount=count, wanted=count > 0)
    if request.own_car:
        yield Wish(kind="own_car")
    if request.max_driving_hours:
        yield Wish(kind="drive_minutes", amount=round(60 * request.max_driving_hours))


def key_of(wish: Wish, near: world.Destination | None) -> str:
    """The same for two wishes about one place, however they spell it. Empty for a wish about none."""
    if wish.kind not in AT_A_PLACE or not wish.name:
        return ""
    spot = world.find_place(wish.name, near)
    return spot.key if spot else wish.name.casefold()


def overriding(
    wish: Wish, request: TripRequest, given: Sequence[Wish], near: world.Destination | None
) -> str:
    """The words of the field that a wish from the text gives way to, or "" if it stands."""
    if wish.kind in ("start", "finish") and (end := getattr(request, wish.kind)):
        return f"{wish.kind} {end}" if end == ANYWHERE else f"{wish.kind} in {end}"
    if wish.kind == "own_car" and request.own_car is not None:
        return "own car" if request.own_car else "a hired car"
    key = key_of(wish, near)
    for other in given:
        same_place = bool(key) and key == key_of(other, near)
        if _clash_at_a_place(wish, other) if same_place else _clash(wish, other):
            return other.said
    return ""


def _clash(text: Wish, field: Wish) -> bool:
    if field.kind == "drive_minutes":
        return text.kind in ("drive_minutes", "drive_km")
    if field.kind == "stay":
        return text.kind == "one_base" and field.wanted
    return (text.kind, field.kind) == ("round_trip", "finish")


def _clash_at_a_place(text: Wish, field: Wish) -> bool:
    """To fly into Milan and skip it is no clash, nor to see Siena and sleep there."""
    if {text.kind, field.kind} & {"start", "finish"}:
        return False
    if field.kind == "stay":
        return text.kind == "stay" or (field.wanted and (text.optional or not text.wanted))
    return text.kind in ("place", "drive") or field.optional or not field.wanted
