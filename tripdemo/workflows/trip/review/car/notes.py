"""A traveller's answer to the car, and the cars that would meet what they wrote."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from pydantic import Field, model_validator

from tripdemo.trace import Record
from tripdemo.workflows.trip.review.car.needs import CarWish, car_wishes
from tripdemo.workflows.trip.review.car.situation import Situation
from tripdemo.workflows.trip.wishes.reader import read_wishes
from tripdemo.workflows.trip.writeup.words import listed
from tripdemo.world.prices.fleet import Car

Matter = Literal["a lower price", "more space", "a smaller car", "less fuel"]
# How a note compares a car with the one that it rejects. The wish reader knows only what a car is.
_COMPARING: dict[Matter, str] = {
    "a lower price": r"cheap|expensive|pric|costl?|dear\b",
    "more space": r"bigger|larger|roomier|too (?:small|tight|cramped)|more (?:room|space)|\b(?:boot|trunk)\b",
    "a smaller car": r"smaller|shorter|too (?:big|large|long|wide)|\bpark",
    "less fuel": r"thirst|economical|efficient|consum|less (?:fuel|petrol|gas)",
}
_LESS_IS_BETTER: dict[Matter, Callable[[Situation, Car], float]] = {
    "a lower price": lambda trip, car: trip.figures(car).cost,
    "more space": lambda trip, car: -trip.needs.boot(car) - 50 * car.room,
    "a smaller car": lambda trip, car: car.length_m,
    "less fuel": lambda trip, car: car.co2 or car.consumption,
}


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


def read_note(trip: Situation, car: Car, text: str) -> Note:
    matters = [matter for matter, words in _COMPARING.items() if re.search(words, text.lower())]
    alone = {"preferences": text, "destination": trip.wishes.destination or trip.request.destination}
    traits = car_wishes(read_wishes(trip.request.model_copy(update=alone)))
    # "Too big" is about this car, and no wish for a big one.
    traits = [trait for trait in traits if not (matters and {"big", "small"} & set(trait.keys))]
    return Note(car, text, traits, matters)


def answering(trip: Situation, cars: Sequence[Car], notes: Sequence[Note]) -> tuple[Sequence[Car], str]:
    """The cars that meet as many of the notes as can be met, the latest first, and a sentence on that."""
    met, unmet = [], []
    for note in reversed(notes):
        tests: dict[str, Callable[[Car], bool]] = {str(trait): trait.met_by for trait in note.traits}
        tests |= {matter: _better(trip, matter, note.car) for matter in note.matters}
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


def _better(trip: Situation, matter: Matter, rejected: Car) -> Callable[[Car], bool]:
    measure = _LESS_IS_BETTER[matter]
    return lambda car: measure(trip, car) < measure(trip, rejected)
