"""The trained reader: an encoder that marks places and wishes in English prose, and says if it is sure."""

from functools import cache, lru_cache
from pathlib import Path

from tripdemo.models.local.tagger import Tagger
from tripdemo.settings import load_settings
from tripdemo.workflows.trip.wishes.guesses import Guess, guesses_of
from tripdemo.workflows.trip.wishes.marks import Mark

NAME = "roberta-base wish reader"
# The least odds at which a role, or a kind of wish, counts as sure. See benchmarks/reader.py --bars.
SURE_OF_A_ROLE, SURE_OF_A_KIND = 0.99, 0.7

# A plan asks dozens of times whether the reader is ready, and to load the settings takes milliseconds.
_settings = cache(load_settings)


@cache
def tagger() -> Tagger:
    return Tagger(Path(__file__).with_name("adapter.safetensors"), _settings().model_cache)


_in_the_background = False


def fetch_in_the_background() -> None:
    """For a server, whose requests must not wait for a download."""
    global _in_the_background
    _in_the_background = True
    if _settings().trained_reader:
        tagger().fetch(wait=False)


def is_ready() -> bool:
    return _settings().trained_reader and tagger().ready


def warm_up() -> None:
    if is_ready():
        tagger().tag("Rome")


def handicap() -> str:
    """Why the reader cannot be used, or "" if it can. Outside a server, this waits for its download."""
    if not _settings().trained_reader:
        return "it is switched off here"
    (model := tagger()).fetch(wait=not _in_the_background)
    return "" if model.ready else model.state


def marks_in(text: str, known: tuple[str, ...] = ()) -> list[Mark]:
    """The `known` names count as places, whether or not the model notices them."""
    return [
        mark._replace(sure=odds >= (SURE_OF_A_ROLE if mark.role else SURE_OF_A_KIND))
        for mark, odds in guesses_in(text, known)
    ]


@lru_cache(maxsize=256)
def guesses_in(text: str, known: tuple[str, ...] = ()) -> tuple[Guess, ...]:
    return guesses_of(tagger(), text, known)
