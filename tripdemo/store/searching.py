"""The words by which a run is found: those of its title and workflow, and its steps' and models' names."""

import re
import unicodedata
from collections.abc import Iterable

_LONGEST = 8_000  # characters for one run
_LONGEST_NAME = 200
RUN_ID = re.compile(r"[0-9a-f]{32}")


def words_in(text: str) -> list[str]:
    """Without case or accents, which neither database can ignore beyond ASCII."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    plain = "".join(each for each in letters if each != "\0" and not unicodedata.combining(each))
    return plain.encode(errors="replace").decode().split()


def sought(text: str) -> list[str]:
    """The words of a search, in which a link stands for the id of its run."""
    return [found[0] if (found := RUN_ID.search(word)) else word for word in words_in(text)]


def with_names(known: str, names: Iterable[str | None]) -> str:
    """A run's words so far, with those of more names."""
    more = words_in(" ".join(name[:_LONGEST_NAME] for name in dict.fromkeys(names) if name))
    return " ".join(dict.fromkeys([*known.split(), *more]))[:_LONGEST]
