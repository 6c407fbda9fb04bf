"""Where two wishes clash, the later one stands, and the earlier one is marked with what replaced it."""

from collections.abc import Sequence

from tripdemo import world
from tripdemo.workflows.trip.wishes.terms import terms
from tripdemo.workflows.trip.wishes.vocabulary import Wish

_ONE_VALUE = {
    "start", "finish", "stay_each", "rest_days", "drive_minutes", "drive_km", "drivers", "flight", "budget",
    "days", "travelers", "month", "currency", "direction",
}  # fmt: skip
_AT_A_PLACE = {"place", "stay", "start", "finish", "one_base"}
_OPPOSITES = [{"round_trip", "one_way"}, {"one_base", "half_way"}]


def overruled(wishes: Sequence[tuple[int, Wish]], near: world.Destination | None) -> tuple[Wish, ...]:
    """Each wish comes with its sentence's number: "hybrid or electric" are alternatives only within one."""

    def where(wish: Wish) -> str:
        spot = world.find_place(wish.name, near) if wish.kind in _AT_A_PLACE and wish.name else None
        return spot.key if spot else ""

    keys, marked = [where(wish) for _, wish in wishes], []
    for at, (sentence, wish) in enumerate(wishes):
        rivals = [
            other
            for (its_sentence, other), key in zip(wishes[at + 1 :], keys[at + 1 :], strict=True)
            if _clash(wish, other, apart=its_sentence != sentence, same_place=bool(key) and key == keys[at])
        ]
        marked.append(wish.model_copy(update={"replaced_by": rivals[0].said}) if rivals else wish)
    return tuple(marked)


def _clash(old: Wish, new: Wish, *, apart: bool, same_place: bool) -> bool:
    if new.relative or old.relative:
        return False
    kinds = {old.kind, new.kind}
    if same_place:
        if kinds == {"stay"}:
            return (old.wanted, old.amount) != (new.wanted, new.amount) and (apart or not new.wanted)
        if kinds == {"place"} and old.wanted and new.wanted:
            return old.optional != new.optional
        # To fly into Milan and skip it is no clash.
        skips = any(wish.kind == "place" and not wish.wanted for wish in (old, new))
        return skips and old.wanted != new.wanted and kinds <= {"place", "stay"}
    if kinds in _OPPOSITES or (old.kind, new.kind) in (("finish", "round_trip"), ("round_trip", "finish")):
        return apart
    if new.kind == "either_way":
        return old.kind == new.detail and (old.name == new.name or _same_field(old, new))
    if old.kind != new.kind:
        return apart and (old.kind, new.kind) == ("one_base", "stay")
    if old.kind in _ONE_VALUE:
        return (old.name, old.amount, old.detail) != (new.name, new.amount, new.detail)
    if old.kind == "children":
        return old.wanted != new.wanted or (apart and old.amount > 0 and new.amount > 1)
    if old.name == new.name and old.detail == new.detail:
        return old.wanted != new.wanted
    return apart and old.wanted and new.wanted and (old.kind == "beds" or _same_field(old, new))


def _same_field(old: Wish, new: Wish) -> bool:
    return old.kind == "car" and terms("car")[old.name].field == terms("car")[new.name].field
