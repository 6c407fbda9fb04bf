"""Whether a sentence says what its facts say. It may use their words and joining words, and no others."""

import re
import unicodedata

from tripdemo.prose import whole_sentences

_JOINING = """
    a an the and but or so then also too with while where which that this it its is are be has have to of in
    at on for by from as you your can will there here their them they day today time highlight worth known
    visit see enjoy explore go take stop place spot great offers
"""
_DENYING = "no not never without avoid skip closed"
# A fact that loses one of these may say something else.
_TURNING = """
    more less much bigger smaller roomier tighter higher lower shorter longer before after above below
"""
_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[^\w\s.,;:!'’()-]")
_CLAUSE_END = re.compile(r"[.,;:](?!\d)|\b(?:and|but|with|while|then)\b")
_LEAST_KEPT = 0.75


def _stem(word: str) -> str:
    word = unicodedata.normalize("NFC", word.casefold())
    return re.sub(r"(?<=[^\W\d]{3})(?:ings?|ed|es|e|s)$", "", word)


def _stems(text: str) -> set[str]:
    return set(map(_stem, _WORD.findall(re.sub(r"['’](?:s|ll)\b", "", text))))


_JOINS, _DENIALS, _TURNS = _stems(_JOINING), _stems(_DENYING), _stems(_TURNING)


def _clauses(text: str) -> list[set[str]]:
    return [_stems(clause) - _JOINS for clause in _CLAUSE_END.split(text)]


def fault_in(sentence: str, subject: str, facts: str) -> str | None:
    """What is wrong with a sentence about `subject`, in words that can follow "it"."""
    if not sentence or whole_sentences(sentence) != sentence:
        return "stops short"
    name, said = _stems(subject), _stems(sentence)
    known = _stems(facts) - _JOINS - name
    if added := said - known - name - _JOINS:
        words = dict.fromkeys(word for word in _WORD.findall(sentence) if _stem(word) in added)
        return f"adds to the facts ({', '.join(words)})"
    if subject not in sentence:
        return f"does not name {subject}"
    given = _clauses(facts)
    if not all(any(clause - name <= fact for fact in given) for clause in _clauses(sentence)):
        return "mixes up the facts"
    if (known - said) & (_DENIALS | _TURNS) or len(known & said) < _LEAST_KEPT * len(known):
        return "leaves facts out"
    return None
