"""The interests, cars, cargo, roads and beds that can be wished for by name, from terms.toml."""

import dataclasses
import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple, get_args

from tripdemo.world.atlas.spelling import fold
from tripdemo.world.prices.fleet import Car, hire_cars

Family = Literal["interest", "car", "cargo", "road", "beds"]
_SPELLINGS = {"Volkswagen": "volkswagen|vw", "Mercedes-Benz": "mercedes(?:-benz)?", "Skoda": "[sš]koda"}
_ORDINARY_WORDS = ("SEAT", "MINI", "Jeep")


@dataclasses.dataclass(frozen=True)
class Term:
    """terms.toml explains the fields."""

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
def terms(kind: Family) -> dict[str, Term]:
    listed = {key: Term(**entry) for key, entry in _table()[kind].items()}
    return _makes_and_models() | listed if kind == "car" else listed


def _makes_and_models() -> dict[str, Term]:
    models = sorted((car.model for car in hire_cars()), key=len, reverse=True)
    makes = dict.fromkeys(model.split()[0] for model in models if not model.startswith(_ORDINARY_WORDS))
    return {
        name: Term(
            name,
            [_SPELLINGS.get(name, name.lower())],
            field="model",
            values=[model for model in models if model.startswith(name)],
        )
        for name in [*models, *makes]
    }


def models_named(words: str) -> list[str]:
    """The models that words such as "RAV 4" could mean, the plainest first. The words must name a car."""
    short = fold(words.removeprefix("VW "))
    parts = ((car.model, car.model.split()) for car in hire_cars())
    found = [
        model
        for model, own in parts
        if any(fold(" ".join(own[a:b])) == short for a in range(len(own)) for b in range(a + 1, len(own) + 1))
    ]
    return sorted(found, key=len) if len(short) > 2 else []


class Named(NamedTuple):
    """A term's key and, for an interest, the narrow kind of it that was named."""

    key: str
    narrow: str = ""


@cache
def _patterns(family: Family) -> list[tuple[re.Pattern[str], Named]]:
    listed = terms(family).items()
    spellings = [(words, Named(key, name)) for key, term in listed for name, words in term.narrow.items()]
    spellings += [(re.escape(name.lower()), Named(key, name)) for key, term in listed for name in term.narrow]
    spellings += [
        (w, Named(key)) for key, term in listed for w in (*term.words, re.escape(term.name.lower()))
    ]
    if family == "car":
        spellings += [(words, Named("camper")) for words in _table()["camper"]]
    return [(re.compile(rf"(?<!\w)(?:{words})(?!\w)"), named) for words, named in spellings]


def terms_in(words: str, family: Family) -> tuple[list[Named], list[str]]:
    """The terms that a phrase names, and its other words, apart from those that narrow nothing."""
    # A trait such as "small" is a term only before "car".
    text = f"{words.lower()} car" if family == "car" else words.lower()
    matches = [(match, named) for pattern, named in _patterns(family) for match in pattern.finditer(text)]
    found, rest, done = [], "", 0
    for match, named in sorted(matches, key=lambda each: (each[0].start(), -each[0].end())):
        if match.start() >= done:
            found.append(named)
            rest, done = f"{rest} {text[done : match.start()]}", match.end()
    idle = {*_table()["idle"]["any"].split(), *_table()["idle"].get(family, "").split()}
    others = re.findall(r"\w[\w'-]*", f"{rest} {text[done:]}")
    return list(dict.fromkeys(found)), [word for word in others if word not in idle]


def family_of(words: str) -> Family | None:
    """None unless the words name terms of one family and nothing else."""
    for family in get_args(Family):
        found, rest = terms_in(words, family)
        if found and not rest and (len(found) == 1 or family == "car"):
            return family  # type: ignore[no-any-return]
    return None
