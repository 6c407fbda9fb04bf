"""A traveller's answer to the car, and the cars that would meet what they wrote."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from pydantic import Field, model_validator

from tripdemo.trace import Record, Trace
from tripdemo.trace.events import RoundDecided
from tripdemo.words import listed
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Rejected
from tripdemo.workflows.trip.review.car.matters import Matter, better, matters_in
from tripdemo.workflows.trip.review.car.needs import CarWish, car_wishes
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world.prices.fleet import Car


class Approval(Record):
    """Take this car, or say what is wrong with it."""

    approved: bool
    note: str = Field(default="", max_length=500, description="What to change, such as “a cheaper one”.")

    @model_validator(mode="before")
    @classmethod
    def _bare_answer(cls, answer: Any) -> Any:
        return {"approved": answer} if isinstance(answer, bool) else answer

    @property
    def feedback(self) -> str:
        """Where a loop looks for its judge's advice."""
        return self.note


class Note(NamedTuple):
    """What was written about a rejected car, and what was understood of it."""

    car: Car
    text: str
    traits: Sequence[CarWish]
    matters: Sequence[Matter]


def traits_in(text: str, request: TripRequest, wishes: Wishes) -> list[Wish]:
    """The kinds of car that a note wants or refuses. "Too big" is no wish for a big one."""
    alone = {"preferences": text, "destination": wishes.destination or request.destination, "keep": None}
    read, compares = read_wishes(request.model_copy(update=alone)), matters_in(text)
    return [w for w in read.standing if w.kind == "car" and not (compares and w.name in ("big", "small"))]


def read_note(trip: Situation, car: Car, text: str) -> Note:
    traits = Wishes(items=tuple(traits_in(text, trip.request, trip.wishes)))
    return Note(car, text, car_wishes(traits), matters_in(text))


def rejections_in(trace: Trace) -> list[Rejected]:
    """The cars that the traveller turned down in a run, with their notes."""
    loops = (span for span in trace.spans.values() if span.name == "approvalLoop")
    rounds = [event for loop in loops for event in loop.events if isinstance(event, RoundDecided)]
    notes = (Rejected(model=r.candidate["model"], note=r.suggestions) for r in rounds if not r.passed)
    return list(dict.fromkeys(notes))


def answering(trip: Situation, cars: Sequence[Car], notes: Sequence[Note]) -> tuple[Sequence[Car], str]:
    """The cars that meet as many of the notes as can be met, the latest first, and a sentence on that."""
    met, unmet = [], []
    for note in reversed(notes):
        tests: dict[str, Callable[[Car], bool]] = {str(trait): trait.met_by for trait in note.traits}
        for matter in note.matters:
            tests[matter] = better(
                matter, note.car, trip.request.travelers, lambda car: trip.figures(car).cost
            )
        for asked, test in tests.items():
            if meeting := list(filter(test, cars)):
                cars = meeting
                met.append(asked)
            elif note is notes[-1]:
                unmet.append(asked)
    said = [f"Your note asked for {listed(dict.fromkeys(met))}."] if met else []
    said += [f"No other car on offer allows {listed(unmet)}."] if unmet else []
    if (last := notes[-1]).text.strip() and not (last.traits or last.matters):
        said.append(f"“{last.text}” was not understood.")
    return cars, " ".join(said if met else [*said, "This is the panel's next choice."])
