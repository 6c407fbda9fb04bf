"""How a note compares a car with the one that it rejects. The wish reader knows only what a car is."""

import re
from collections.abc import Callable
from typing import Literal

from tripdemo.world.prices.fleet import Car

Matter = Literal["a lower price", "more space", "a smaller car", "less fuel"]
_COMPARING: dict[Matter, str] = {
    "a lower price": r"cheap|expensive|pric|costl?|dear\b",
    "more space": r"bigger|larger|roomier|too (?:small|tight|cramped)|more (?:room|space)|\b(?:boot|trunk)\b",
    "a smaller car": r"smaller|shorter|too (?:big|large|long|wide)|\bpark",
    "less fuel": r"thirst|economical|efficient|consum|less (?:fuel|petrol|gas)",
}


def matters_in(text: str) -> list[Matter]:
    return [matter for matter, words in _COMPARING.items() if re.search(words, text.lower())]


def better(
    matter: Matter, rejected: Car, travelers: int, cost: Callable[[Car], float] = lambda car: car.day_rate
) -> Callable[[Car], bool]:
    """Whether a car beats the rejected one in this matter. `cost` may know the route."""
    less_is_better: dict[Matter, Callable[[Car], float]] = {
        "a lower price": cost,
        "more space": lambda car: -car.boot_for(travelers) - 50 * car.room,
        "a smaller car": lambda car: car.length_m,
        "less fuel": lambda car: car.co2 or car.consumption,
    }
    return lambda car: less_is_better[matter](car) < less_is_better[matter](rejected)
