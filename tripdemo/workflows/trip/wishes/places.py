"""What the places in one sentence are wished for, with the nights and days that go with each."""

import calendar
import re
from collections.abc import Iterator, Sequence

from tripdemo import world
from tripdemo.workflows.trip.wishes.amounts import amounts_in
from tripdemo.workflows.trip.wishes.marks import Mark, Span
from tripdemo.workflows.trip.wishes.names import NEAR_KM, name_for
from tripdemo.workflows.trip.wishes.vocabulary import Wish

COUNTS = ("nights", "more", "fewer", "by")
_UNITS = ("NIGHTS", "DAYS", "NUMBER")
_MOMENTS = {
    "first": r"first|1st", "last": r"last|final",
    "early": r"early|start|beginning", "late": r"late|end|way (?:back|home)",
}  # fmt: skip


class Places:
    def __init__(
        self, text: str, marks: Sequence[Mark], clauses: Sequence[Span], near: world.Destination | None
    ) -> None:
        self._text, self._clauses, self._near = text, clauses, near
        self._wanted = [mark for mark in marks if mark.role not in ("", "skip", "aside")]
        self._by = [mark for mark in marks if mark.kind in ("by", "more", "fewer") and not mark.role]
        counts = [mark for mark in marks if mark.kind in COUNTS and not mark.role]
        self._owner = self._owners_of_counts([mark for mark in counts if mark.kind != "by"])
        self._owner = {m: place for m in self._by if (place := self._nearest(m, self._wanted))} | self._owner
        self._owner |= {
            mark: place for mark in marks if mark.kind == "when" and (place := self._subject_of(mark))
        }

    def owner_of(self, mark: Mark) -> Mark | None:
        """The place that a count or a day belongs to."""
        return self._owner.get(mark)

    def _clause(self, mark: Mark) -> Span | None:
        return next((clause for clause in self._clauses if clause.holds(mark)), None)

    def _nearest(self, mark: Mark, places: Sequence[Mark]) -> Mark | None:
        def apart(place: Mark) -> tuple[bool, int]:
            return self._clause(place) != self._clause(mark), max(
                place.start - mark.end, mark.start - place.end
            )

        return min(places, key=apart, default=None)

    def _owners_of_counts(self, counts: Sequence[Mark]) -> dict[Mark, Mark]:
        """In "Rome 3 Siena 2", only their order tells which count is whose."""
        beds = [place for place in self._wanted if place.kind in ("sleep", "base")]
        if len(beds) == len(counts):
            return dict(zip(counts, beds, strict=True))
        return {count: place for count in counts if (place := self._nearest(count, beds or self._wanted))}

    def _subject_of(self, when: Mark) -> Mark | None:
        if re.fullmatch("before|after", when.words.lower()):  # "Siena before Rome", or "after Rome, Siena"
            earlier = [place for place in self._wanted if place.start < when.start]
            return next(iter([*reversed(earlier), *self._wanted[1:]]), None)
        return self._nearest(when, self._wanted)

    def wishes_for(self, place: Mark) -> list[Wish]:
        name = name_for(place.words, self._near)
        spot = world.find_place(name, self._near)
        if place.role == "aside" and place.sure:
            return []
        far = not spot or spot.away_km > NEAR_KM
        if far and not place.sure and place.role in ("aside", "skip"):
            return []  # whichever was meant, the trip would not have gone there
        if far and place.role == "visit" and re.fullmatch("[A-Z]{3}", place.words):
            return []  # "TIA" is thanks, and not the airport of Tirana
        if place.role in ("visit", "maybe") and place.kind != "base" and self._is_the_whole_trip(spot):
            return []
        if not place.sure and spot and self._near and spot.key in self._near.keys:
            return []  # the destination has answered that
        seen = Wish(kind="drive" if spot and spot.kind == "drive" else "place", name=name)
        if not place.sure or place.role == "skip":
            return [seen.model_copy(update={"wanted": place.role != "skip"})]
        if place.kind == "swap":
            return [Wish(kind="swap", name=name)]
        if place.kind in ("more", "fewer"):
            nights = [self._more_or_fewer(place, name)]
        elif place.kind == "base":
            nights = [Wish(kind="one_base", name=name)]
        elif place.kind == "nosleep":
            nights = [Wish(kind="stay", name=name, wanted=False)]
        elif place.role == "maybe":
            return [Wish(kind="place", name=name, optional=True)]
        else:
            nights = list(self._stay(place, name))
        ends = [Wish(kind=end, name=name) for end in place.ends]
        if self._near and self._near.one_way:  # on "San Jose to Halifax", "from California" moves no end
            ends = [] if spot and spot.kind == "region" else ends[:1]
        return [*ends, *nights] or [seen]

    def _is_the_whole_trip(self, spot: world.Spot | None) -> bool:
        near = self._near
        if near is None or spot is None or spot.kind != "region" or len(near.keys) > 1:
            return False
        return spot.key in (*near.keys, f"country:{near.country}")

    def _more_or_fewer(self, place: Mark, name: str) -> Wish:
        """With a count in all, `detail` says on which side of the present one it has to lie."""
        stay, sign = Wish(kind="stay", name=name), 1 if place.kind == "more" else -1
        totals = (mark for mark, owner in self._owner.items() if owner == place and mark.kind == "nights")
        if total := next((n for mark in totals for n in amounts_in(mark.words, _UNITS)), None):
            return stay.model_copy(update={"amount": min(total.value, 30), "detail": place.kind})
        by = self._nearest(place, self._by)
        count = next(amounts_in(by.words, _UNITS), None) if by else None
        change = {"amount": sign * min(count.value if count else 1, 30), "detail": "" if by else "some"}
        return stay.model_copy(update=change | {"relative": True})

    def _stay(self, place: Mark, name: str) -> Iterator[Wish]:
        counts = [mark for mark, owner in self._owner.items() if owner == place and mark.kind in COUNTS]
        if not counts and place.kind == "sleep":  # "two nights each in Porto and Lisbon"
            shared = (mark for mark in self._owner if mark.kind in COUNTS)
            counts = [mark for mark in shared if "each" in self._text[mark.start : mark.end + 6]]
        if not counts:
            if place.kind == "sleep":
                yield Wish(kind="stay", name=name, amount=1, detail="at least")
            return
        mark = counts[-1]
        count = next(amounts_in(mark.words, _UNITS), None)
        if change := change_in(mark, self._text):
            yield Wish(kind="stay", name=name, amount=change, relative=True)
        elif count is None or (count.kind == "DAYS" and count.value == 1):
            yield from [Wish(kind="stay", name=name, amount=1, detail="at least")] if count is None else []
        else:
            before = self._text[max(0, mark.start - 9) : mark.end].lower()
            open_ended = count.detail or re.search(r"least|\bmin|\ban? |overnight|the night", before)
            detail = "days" if count.kind == "DAYS" else "at least" if open_ended else ""
            yield Wish(kind="stay", name=name, amount=min(count.value, 30), detail=detail)

    def timing(self, when: Mark, *, of_a_plan: bool) -> list[Wish]:
        """Empty where the words name no day that code can tell. A plan can tell more days."""
        place, words = self._owner[when], when.words.lower()
        timed = Wish(kind="when", name=name_for(place.words, self._near))
        if words in ("before", "after"):
            other = next((each for each in self._wanted if each.start > when.start and each != place), None)
            names = [timed.name, name_for(other.words, self._near)] if other else []
            first, second = (names if words == "before" else names[::-1]) or ("", "")
            return [Wish(kind="when", name=first, detail=f"before {second}")] if other else []
        if of_a_plan and re.search(r"\d|day|night", words):
            return [timed.model_copy(update={"detail": words})]
        if days := [
            day for day in calendar.day_name if re.search(rf"\b{day[:3].lower()}(?:\w*day)?s?\b", words)
        ]:
            return [timed.model_copy(update={"detail": days[0]})]
        if number := re.search(r"\b(day|night) (\d\d?)\b", words):
            return [timed.model_copy(update={"amount": int(number[2]), "detail": number[1]})]
        moment = next((key for key, said in _MOMENTS.items() if re.search(rf"\b(?:{said})\b", words)), None)
        if moment in ("first", "last") and "night" in words:
            moment += " night"
        return [timed.model_copy(update={"detail": moment})] if moment else []


def change_in(mark: Mark, text: str, *, of_a_plan: bool = False) -> int:
    """The nights or days that a count adds or takes away. It is 0 for a count that stands for itself."""
    count = next(amounts_in(mark.words, ("NIGHTS", "DAYS", "PEOPLE")), None)
    if count and count.detail in ("more", "less"):
        return count.value if count.detail == "more" else -count.value
    if count and text[: mark.start].lower().endswith("add "):
        return count.value
    # In "3 nights is too many", the count is what they have. Under a plan, such a count is not marked.
    return {"more": 1, "fewer": -1}.get(mark.kind, 0) * (count.value if count and of_a_plan else 1)
