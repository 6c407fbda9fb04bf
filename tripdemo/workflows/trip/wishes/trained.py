"""The trained reader: an encoder that marks places and wishes in English prose, and says if it is sure."""

from functools import cache, lru_cache
from pathlib import Path

from tripdemo.models.local.tagger import Tagger
from tripdemo.settings import load_settings
from tripdemo.workflows.trip.wishes.guesses import Guess, guesses_of
from tripdemo.workflows.trip.wishes.marks import Mark

NAME = "roberta-base wish reader"
ONLY_NOTES = "Only short notes and the fields were read."
# The least odds at which a role, or a kind of wish, counts as sure. See benchmarks/reader.py --bars.
SURE_OF_A_ROLE, SURE_OF_A_KIND = 0.99, 0.7
# The same for a line that changes a plan. They are lower, since what changed is shown at once beside Undo.
SURE_OF_A_CHANGE = 0.75, 0.62
_CHANGE = "Change: "  # as in training/lines.py

# A plan asks dozens of times whether the reader is ready, and to load the settings takes milliseconds.
_settings = cache(load_settings)


@cache
def tagger(of_a_plan: bool) -> Tagger:
    """Lines that change a plan have an adapter of their own, since one for both read requests less well."""
    adapter = "changes.safetensors" if of_a_plan else "adapter.safetensors"
    return Tagger(Path(__file__).with_name(adapter), _settings().model_cache)


_in_the_background = False


def fetch_in_the_background() -> None:
    """For a server, whose requests must not wait for a download."""
    global _in_the_background
    _in_the_background = True
    if _settings().trained_reader:
        tagger(False).fetch(wait=False)
        tagger(True).fetch(wait=False)


def is_ready() -> bool:
    return _settings().trained_reader and tagger(False).ready


def warm_up() -> None:
    if is_ready():
        tagger(False).tag("Rome")


def handicap(*, of_a_plan: bool = False) -> str:
    """Why the reader cannot be used, or "" if it can. Outside a server, this waits for its download."""
    if not _settings().trained_reader:
        return "it is switched off here"
    (model := tagger(of_a_plan)).fetch(wait=not _in_the_background)
    return "" if model.ready else model.state


def marks_in(text: str, known: tuple[str, ...] = (), *, of_a_plan: bool = False) -> list[Mark]:
    """The `known` names count as places, whether or not the model notices them."""
    role, kind = SURE_OF_A_CHANGE if of_a_plan else (SURE_OF_A_ROLE, SURE_OF_A_KIND)
    guesses = guesses_in(text, known, of_a_plan)
    return [mark._replace(sure=odds >= (role if mark.role else kind)) for mark, odds in guesses]


@lru_cache(maxsize=256)
def guesses_in(text: str, known: tuple[str, ...] = (), of_a_plan: bool = False) -> tuple[Guess, ...]:
    opening = _CHANGE if of_a_plan else ""
    found, by = guesses_of(tagger(of_a_plan), opening + text, known, of_a_plan=of_a_plan), len(opening)
    return tuple(
        Guess(
            mark._replace(
                start=max(0, mark.start - by), end=mark.end - by, words=mark.words.removeprefix(opening)
            ),
            odds,
        )
        for mark, odds in found
        if mark.end > by
    )


def without_the_reader(handicap: str) -> str:
    return f"{ONLY_NOTES} Free text needs the {NAME}, and {handicap}."
