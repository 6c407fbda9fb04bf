"""The interests, things for the boot and traits of a car that can be wished for, from terms.toml."""

import dataclasses
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from tripdemo.world.prices.fleet import Car, fleet

_SPELLINGS = {"Volkswagen": "volkswagen|vw", "Mercedes-Benz": "mercedes(?:-benz)?", "Skoda": "[sš]koda"}
_ORDINARY_WORDS = ("SEAT", "MINI")


@dataclasses.dataclass(frozen=True)
class Term:
    """An interest, a thing for the boot or a trait of a car. terms.toml explains the fields."""

    name: str
    words: list[str]
    litres: int = 0
    each: bool = False
    field: str = ""
    values: Any = ()
    narrow: dict[str, str] = dataclasses.field(default_factory=dict)

    def describes(self, car: Car) -> bool:
        return getattr(car, self.field) in self.values


@cache
def _table() -> dict[str, Any]:
    return tomllib.loads((files(__package__) / "terms.toml").read_text(encoding="utf-8"))


@cache
def terms(kind: Literal["cargo", "car", "interest"]) -> dict[str, Term]:
    listed = {key: Term(**entry) for key, entry in _table()[kind].items()}
    return _makes_and_models() | listed if kind == "car" else listed


def _makes_and_models() -> dict[str, Term]:
    models = sorted((car.model for car in fleet()), key=len, reverse=True)
    makes = dict.fromkeys(model.split()[0] for model in models if not model.startswith(_ORDINARY_WORDS))
    return {
        name: Term(
            name,
            [_SPELLINGS.get(name, name.lower())],
            field="model",
            values=[name] if name in models else [model for model in models if model.startswith(name)],
        )
        for name in [*models, *makes]
    }
