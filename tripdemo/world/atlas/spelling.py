"""One spelling for the many ways in which a name is typed."""

import unicodedata

from anyascii import anyascii

_SHORT = {"saint": "st", "sankt": "st", "sainte": "ste", "mount": "mt", "fort": "ft", "mts": "mountains"}


def _plain(letter: str) -> str:
    """Latin letters lose their accents. Other scripts are kept: romanised, different names would collide."""
    if letter in "'’‘ʼʻ`" or unicodedata.category(letter) == "Cf" or "\u0300" <= letter <= "\u036f":
        return ""
    if unicodedata.category(letter)[0] not in "LNM":
        return " "
    if unicodedata.name(letter, "").startswith("LATIN"):
        return "".join(filter(str.isalpha, anyascii(letter).lower()))
    return unicodedata.normalize("NFD", letter)[0] if letter < "\u0530" else letter


class _Letters(dict[int, str]):
    def __missing__(self, code: int) -> str:
        return self.setdefault(code, _plain(chr(code)))


_LETTERS = _Letters()


def words(text: str) -> list[str]:
    return unicodedata.normalize("NFKC", text.replace("´", "")).casefold().translate(_LETTERS).split()


def fold(text: str) -> str:
    """A key that ignores case, accents, punctuation, spacing, "and", a leading "the" and St for Saint."""
    found = words(text)
    if len(found) == 1:
        return found[0]
    if found[:1] == ["the"]:
        del found[0]
    return "".join([_SHORT.get(word, word) for word in found if word != "and"])


def mentions(text: str, name: str) -> bool:
    """Whether the name's words stand in the text, whatever their case and accents."""
    return f" {' '.join(words(name))} " in f" {' '.join(words(text))} "
