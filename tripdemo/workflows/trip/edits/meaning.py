"""Turns the wishes that were read in a line into edits of the plan that it was typed under."""

import re
from collections.abc import Iterator, Sequence

from tripdemo.words import counted
from tripdemo.workflows.trip.edits.applying import Asked
from tripdemo.workflows.trip.edits.cars import CarChoice
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.edits.fields import FIELD_KINDS, fields_for
from tripdemo.workflows.trip.edits.operations import (
    Add,
    Drop,
    Edit,
    Nights,
    Remove,
    Reverse,
    Set,
    Sleep,
    Split,
    Swap,
    TakeCar,
)
from tripdemo.workflows.trip.request.fields import ANYWHERE
from tripdemo.workflows.trip.wishes.vocabulary import Kind, Wish
from tripdemo.world import Stop
from tripdemo.world.atlas.spelling import mentions
from tripdemo.world.editing.ground import place_of
from tripdemo.world.prices.fleet import find_car
from tripdemo.world.route import MOST_DAYS

_WORTH_SPLITTING_MINUTES = 100


def meant(wishes: Sequence[Wish], line: str, earlier: Earlier) -> Asked:
    return _Line(wishes, line, earlier).asked()


class _Line:
    """Each method takes the wishes that it deals with out of `_left`. The rest become notes."""

    def __init__(self, wishes: Sequence[Wish], line: str, earlier: Earlier) -> None:
        self._left, self._line, self._earlier = list(wishes), line, earlier
        self._said: list[str] = []

    def asked(self) -> Asked:
        earlier, cheaper = self._earlier, any(w.kind == "budget" and w.relative for w in self._left)
        if any(wish.kind in ("reverse", "direction") for wish in self._left):
            self._take("when", "swap")  # "the other way round, so that Skye comes first"
        if any(wish.kind == "one_base" and wish.name for wish in self._left):
            self._take("stay", wanted=False)  # every night moves to the base
        by_day = sorted([*self._timed(), *self._days()], key=lambda edit: -(edit.day or 0))
        edits: list[Edit] = [*by_day, *self._replacements(), *self._nights(), *self._places()]
        edits += [Reverse()] if self._take("reverse") or self._turning_would_do() else []
        edits += fields_for(self._left, earlier.request, earlier.wishes, earlier.plan)
        self._take(*FIELD_KINDS)
        edits += self._car()
        complaints = [wish.said or self._line for wish in self._take("other_car")]
        car = CarChoice(complaint=", ".join(complaints) if complaints else None, cheaper=cheaper)
        notes = [wish.model_copy(update={"relative": False}) for wish in self._left]
        return Asked(edits, notes, self._said, car, lenient=True)

    def _take(self, *kinds: Kind, **fields: object) -> list[Wish]:
        found = [
            w for w in self._left if w.kind in kinds and all(getattr(w, k) == v for k, v in fields.items())
        ]
        self._left = [wish for wish in self._left if wish not in found]
        return found

    def _day(self, wish: Wish, *, night: bool = False) -> int | None:
        day = wish.amount or self._earlier.day_named(wish.detail, night=night)
        if day is not None and not 1 <= day <= len(self._earlier.days):
            self._said.append(f"There is no day {day}: the trip has {len(self._earlier.days)}.")
            return 0
        return day

    def _longest_drive(self) -> int:
        """Of the days between the plan's places that the line names, if it names any."""
        names = [name for name in self._earlier.shown.places if mentions(self._line, name)]

        def fit(number: int) -> tuple[int, int]:
            day = self._earlier.days[number - 1]
            named = sum(name in names for name in {stop.name for stop in day.stops})
            return named if day.legs else 0, day.minutes

        return max(range(1, len(self._earlier.days) + 1), key=fit)

    def _new_bed(self) -> str | None:
        """A place that the line wants a night in, and that has none."""
        stays = (w for w in self._left if w.kind == "stay" and w.wanted and w.amount == 1)
        wish = next((wish for wish in stays if not self._earlier.nights_in(wish.name)), None)
        return self._take("stay", name=wish.name)[0].name if wish else None

    def _timed(self) -> Iterator[Add | Sleep]:
        """A place on a day that can be told. Any other order is left to the planner."""
        earlier = self._earlier
        for wish in [wish for wish in self._left if wish.kind == "when"]:
            beds = {w.name: w.wanted for w in self._left if w.kind == "stay"}
            # In "A rather than B on Tuesday", the day goes with the bed that is wanted.
            name = wish.name if beds.get(wish.name, True) else next((n for n in beds if beds[n]), "")
            sight = any(not place_of(stop).beds for stop in earlier.stops_named(name)[:1])
            night = "night" in wish.detail or not name or (name in beds and not sight)
            if wish.detail in ("first", "last") or (day := self._day(wish, night=night)) is None:
                continue
            self._left.remove(wish)
            if any(each.kind in ("split", "elsewhere") for each in self._left):
                continue
            self._take("stay", "place", name=name, wanted=True)
            if day:
                yield Sleep(place=name or None, day=day) if night else Add(place=name, day=day)
            if night:
                self._take("stay", wanted=False)

    def _turning_would_do(self) -> bool:
        """Whether the line asks for an order that the same loop has when it is driven the other way round."""
        earlier, middle = self._earlier, (len(self._earlier.days) + 1) / 2
        turning = []
        for wish in self._take("when"):
            day, before = earlier.visit_day(wish.name), wish.detail.removeprefix("before ")
            other = earlier.visit_day(before) if before != wish.detail else middle
            if not (day and other):
                self._left.append(wish)
            elif day < other if wish.detail in ("last", "late") else day > other:
                turning.append(wish)
            else:
                self._said.append(f"{wish.name} is on day {day} already.")
        if turning and not earlier.plan.summary.round_trip:
            self._left += turning
            return False
        return bool(turning)

    def _days(self) -> Iterator[Split | Sleep | Drop | Swap]:
        earlier = self._earlier
        too_long = self._take("split", "lighter")
        self._left += [each for wish in too_long for each in self._remedy(wish)]
        days = [self._day(wish) for wish in self._take("split")]
        for day in dict.fromkeys(days if any(days) else days and [self._longest_drive()]):
            if day:
                yield Split(day=day, place=self._new_bed())
        for wish in self._take("elsewhere"):
            if day := self._day(wish, night=True):
                yield Sleep(place=self._new_bed(), day=day)
        yield from (Drop(day=day) for wish in self._take("cut") if (day := self._day(wish)))
        for wish in self._take("lighter"):
            if day := self._day(wish):
                self._lighten(day)
        swapped = self._take("swap")
        if len(named_days := [wish for wish in swapped if not wish.name]) == 2:
            swapped = named_days
            self._take("when")  # "so that Siena comes first"
        pair = [earlier.visit_day(wish.name) if wish.name else self._day(wish) for wish in swapped]
        if len(pair) == 2 and pair[0] and pair[1]:
            beds = {earlier.days[day - 1].stops[end].name for day in pair if day for end in (0, -1)}
            if len(beds) == 1 or not all(wish.name for wish in swapped):
                yield Swap(day=pair[0], other=pair[1])
            else:
                first, second = swapped[:: 1 if pair[0] < pair[1] else -1]
                self._left.append(Wish(kind="when", name=second.name, detail=f"before {first.name}"))
        elif swapped and not any(wish.kind == "when" for wish in self._left):
            self._said.append("It is not clear which two days are to change places.")

    def _remedy(self, wish: Wish) -> Iterator[Wish]:
        """A day with little driving is not split, and one with no stop on the way cannot lose one."""
        if (number := self._day(wish)) is None:
            yield wish.model_copy(update={"kind": "split"})
        elif number:
            day = self._earlier.days[number - 1]
            has_stops = any(stop.visit for stop in day.stops[1:-1])
            lighter = has_stops and (wish.kind == "lighter" or day.minutes < _WORTH_SPLITTING_MINUTES)
            yield wish.model_copy(update={"kind": "lighter" if lighter else "split"})

    def _lighten(self, number: int) -> None:
        """The least known of the day's stops goes, unless the line says which."""
        earlier, day = self._earlier, self._earlier.days[number - 1]
        asked = [stop for name in earlier.wishes.wanted("place") for stop in earlier.stops_named(name)]
        stops = [stop for stop in day.stops[1:-1] if stop.visit]
        if any(wish.kind in ("place", "interest") and not wish.wanted for wish in self._left):
            return
        least = max(stops, key=lambda stop: (stop not in asked, place_of(stop).rank, -stop.hours))
        self._left.append(Wish(kind="place", name=least.name, wanted=False))

    def _replacements(self) -> Iterator[Edit]:
        """A place that comes instead of another takes over its nights, and its part as an end of the trip."""
        earlier = self._earlier
        out = [w for w in self._left if w.kind in ("place", "stay") and not w.wanted]
        new = [w for w in self._left if w.kind in ("place", "stay") and w.wanted and not w.optional]
        if len(out) != 1 or len(new) != 1 or new[0].relative:
            return
        (old,), (wish,) = out, new
        there, nights = earlier.stops_named(old.name), earlier.nights_in(old.name)
        if old.kind == wish.kind == "place" and earlier.visit_day(wish.name):
            return  # "keep A, but drop B"
        if old.kind == "place" and not any(w.kind in ("start", "finish") for w in self._left):
            ends: dict[Kind, Stop] = {"start": earlier.stops[0], "finish": earlier.stops[-1]}
            given = [
                end
                for end, stop in ends.items()
                if stop in there and (earlier.near.one_way or earlier.wishes.of(end))
            ]
            yield from (Set(field=end, value=wish.name) for end in given)
        if nights:
            self._take("stay", name=old.name)
            yield Sleep(place=wish.name, instead_of=old.name)
            if wish.kind == "stay" and (wish.detail == "at least" or wish.amount == nights):
                self._left.remove(wish)

    def _nights(self) -> Iterator[Nights | Sleep]:
        earlier = self._earlier
        # "Some time" at a place that the plan lacks is a visit.
        for wish in self._take("stay", detail="some", amount=1):
            known = earlier.stops_named(wish.name) or any(w.kind == "stay" for w in self._left)
            self._left.append(wish if known else Wish(kind="place", name=wish.name))
        stays = self._take("stay", wanted=True)
        yield from (Sleep(instead_of=wish.name) for wish in self._take("stay", wanted=False))
        had = {wish: earlier.nights_in(wish.name) for wish in stays}
        counts = {wish: _count(wish, had[wish]) for wish in stays}
        gaining, giving = ([w for w in stays if sign * (counts[w] - had[w]) > 0] for sign in (1, -1))
        bases = {bed.name for bed in earlier.beds}
        if len(bases) == 1 and len(earlier.beds) > 2 and earlier.wishes.of("one_base") and len(gaining) == 1:
            (wish,) = gaining
            if wish.detail == "at least" and not had[wish]:
                yield Sleep(place=wish.name, instead_of=bases.pop())
                return
        if len(gaining) == len(giving) == 1:
            (taker,), (giver,) = gaining, giving
            gained, given = counts[taker] - had[taker], had[giver] - counts[giver]
            moved = given if _is_vague(taker) else gained
            if moved <= had[giver] and (gained == given or _is_vague(taker) or _is_vague(giver)):
                yield Nights(place=taker.name, nights=had[taker] + moved, other=giver.name)
                return
        # "One more night" changes the length of the trip. A count, or "more time", does not.
        resizes = {wish: wish.relative and not _is_vague(wish) for wish in stays}
        balanced = sum(counts[wish] - had[wish] for wish in stays) == 0
        balanced |= any(wish.kind == "days" for wish in self._left)  # the length is set last
        for wish in [*giving, *gaining]:
            other = None if resizes[wish] or balanced else ANYWHERE
            yield Nights(place=wish.name, nights=counts[wish], other=other)
        for wish in stays:
            if counts[wish] == had[wish]:
                nights = counted(had[wish], "night") if had[wish] else "no nights"
                self._said.append(f"The plan has {nights} in {wish.name}.")

    def _places(self) -> Iterator[Add | Remove]:
        places = self._take("place", optional=False)
        yield from (Remove(place=wish.name) for wish in places if not wish.wanted)
        yield from (Add(place=wish.name) for wish in places if wish.wanted)

    def _car(self) -> Iterator[TakeCar]:
        """One model that is wanted is taken as it is. Of anything else, the agents pick."""
        models = [w for w in self._left if w.kind == "car" and w.wanted and find_car(w.name)]
        if len(models) == 1:
            self._left.remove(models[0])
            self._take("other_car")
            yield TakeCar(model=models[0].name)


def _is_vague(wish: Wish) -> bool:
    return wish.detail == "some" or (wish.detail == "at least" and wish.amount == 1)


def _count(wish: Wish, had: int) -> int:
    """The nights that a wish asks for. A count in a complaint is what they have, and never what they want."""
    count = had + wish.amount if wish.relative else wish.amount
    if wish.detail == "at least":
        count = (
            max(count, had) if re.search(r"least|\bmin", wish.said, re.IGNORECASE) or count == 1 else count
        )
    elif wish.detail == "fewer":
        count = min(count, had - 1)
    elif wish.detail == "more":
        count += count == had
    return min(max(count, 0), MOST_DAYS - 1)
