"""Reading the preferences, by code on every engine. Where two wishes clash, the later one wins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tripdemo.workflows.trip.request.clause import NUMBER, Clause, Kind, vocabulary
from tripdemo.workflows.trip.request.typed import NUMBER_WORDS
from tripdemo.workflows.trip.request.vocabulary import phrase, terms

SHORT_DAY = 150
_KM_AN_HOUR = 65

_CAP = (
    r"(?:(?:no|not|never|don'?t)(?: \w+){0,3} (?:more|longer|further) than |(?:less|fewer) than "
    r"|(?:no|not|nothing)(?: \w+)? over |at most |up to |under |below |limit(?:ed)?(?: \w+)? to "
    r"|cap(?:ped)?(?: \w+)? at |max(?:imum|\.)?(?: of)? ?)?"
    rf"(?<![\w.,])(?P<n>{NUMBER})(?: ?(?:-|–|to) ?(?P<upper>\d{{1,4}}))?(?P<half> and a half)?[ -]?"
    r"(?P<unit>h(?:ours?|rs?)?|min(?:ute)?s?|km|kilomet(?:re|er)s|miles)"
    r"(?: ?(?P<minutes>[0-5]\d)(?: ?min\w*)?)?\b'?"
    r"(?: (?:of |in the |behind the |at the |on the )?(?:driving|drives?|car|wheel|road))?"
    r"(?: ?(?:a|per|each|/) ?day| daily)?(?: tops| or less)?"
)
_ABOUT_DRIVING = r"driv|wheel|in the car|on the road|(?:a|per|each|/) ?day|daily|max|at most|more than"
_SENTENCE_END = re.compile(r"[;!?]|(?<!\bst)(?<!\bmt)(?<!\bmax)\.(?!\d)", re.IGNORECASE)
_JOINT = re.compile(
    r"((?<!\d),|,(?!\d)|[&+():]| [-–] |/(?! ?day)"
    r"|\b(?:and(?! a half)|or(?! less)|but|plus|though|however|so|because)\b)",
    re.IGNORECASE,
)
_YEARS = r"\d\d?(?:(?:,| and| &|, and) ?\d\d?\b(?! ?h| min| km| [a-z]+s\b))*"
_CHILDREN_AGED = re.compile(
    rf"(?:\b(?P<n>{NUMBER}) (?:\w+ )?)?\b(?:kids|children|teens|teenagers|boys|girls)"
    rf"(?:[,:]? \(?age[ds]? | \(| (?=\d\d?(?:,| and| &) ?\d))(?P<ages>{_YEARS})\)?",
    re.IGNORECASE,
)
_REWORDED = {
    rf"(?:(?<=\bson)|(?<=daughter)) is \d\d?\b|\b(?:aged?|ages) {_YEARS}|\b\w+ adults\b": "",
    r"\b(?:anything|anywhere|everything) but\b": "no",
    r"\bnothing but\b": "only",
    r"\btwins\b": "two kids",
    r"\? ?no(?:,? thanks?(?: you)?)?(?= ?(?:[.,;!]|$))": " no",
}
_OWN_VERB = (
    r"i|we|want|love|like|prefer|enjoy|need|must|add|include|more|lots|plenty|some|only|just|please|with"
)


@dataclass
class Wishes:
    """`said` maps each wish to its value, oldest first; a refusal has the value False."""

    said: dict[tuple[Kind, str], Any] = field(default_factory=dict)
    not_understood: list[str] = field(default_factory=list)

    def wanted(self, kind: Kind) -> tuple[str, ...]:
        return tuple(key for (its_kind, key), value in self.said.items() if its_kind == kind and value)

    def refused(self, kind: Kind) -> tuple[str, ...]:
        return tuple(key for (its_kind, key), value in self.said.items() if its_kind == kind and not value)

    def value(self, kind: Kind) -> Any:
        return self.said.get((kind, ""))


def read_preferences(text: str) -> Wishes:
    wishes = Wishes()
    text = _CHILDREN_AGED.sub(lambda m: f"{m['n'] or len(re.findall('[0-9]+', m['ages']))} kids", text)
    for pattern, plain in _REWORDED.items():
        text = re.sub(pattern, plain, text, flags=re.IGNORECASE)
    for sentence in _SENTENCE_END.split(text.replace("’", "'")):
        _Sentence(wishes).read(sentence)
    wishes.not_understood = list(dict.fromkeys(wishes.not_understood))
    return wishes


def _number(text: str) -> float:
    words = {"a": 1, "an": 1, "half an": 0.5, **NUMBER_WORDS}
    return words[text] if text in words else float(re.sub(r",(?=\d{3})", "", text).replace(",", "."))


class _Sentence:
    def __init__(self, wishes: Wishes) -> None:
        self._wishes = wishes
        self._own: set[tuple[Kind, str]] = set()
        self._last: Kind | None = None
        self._refusing = self._disliking = self._understood = False

    def read(self, sentence: str) -> None:
        parts, unread = ["", *_JOINT.split(sentence)], []
        joints = [joint.lower() for joint in parts[::2]]
        for index, typed in enumerate(parts[1::2]):
            # In "no beaches, museums or bars", the comma stands for an "or".
            closing = next((joint for joint in joints[index:] if joint != ","), ",")
            listing = closing == "or" and self._last == "interest"
            if typed.strip():
                unread += self._read_clause(Clause(typed), "or" if listing else joints[index])
        self._wishes.not_understood += [sentence.strip()] if unread and not self._understood else unread

    def _read_clause(self, clause: Clause, joint: str) -> list[str]:
        """The part of the clause that could not be read, if any."""
        if clause.find(phrase("aside")):
            self._last, self._refusing = None, False
            return [clause.typed]
        plain, disliking = self._read_plain_wishes(clause), bool(clause.find(phrase("disliking")))
        refusals = [found.start() for found in clause.take(phrase("negation"))]
        turns = [found.start() for found in clause.find(r"just|only|prefer|instead|more")]
        own_verb = clause.insists or bool(clause.find(_OWN_VERB))
        items = sorted(self._items(clause, cued=bool(refusals)), key=lambda item: item[0])
        for at, kind, key, value in items:
            before = [position for position in refusals if position < at]
            if before:  # "no museums just beaches"
                wanted = any(before[-1] < other < turn < at for other, *_ in items for turn in turns)
            elif refusals:  # "museums are not for us", as against "beaches not museums"
                wanted = (kind == "children" and len(items) > 1) or refusals[0] < items[-1][0]
            else:
                wanted = own_verb or not self._still_refusing(joint, kind)
            self._note(kind, key, None if clause.indifferent else wanted and value)
            self._last, self._refusing = kind, not wanted
        if refusals:
            self._disliking = disliking
        if not items and (refusals or own_verb or plain):
            self._last, self._refusing = None, bool(refusals)
        self._understood |= plain or bool(items)
        if not (unread := clause.unread()):
            # "No driving at night" has only common words, but it does refuse something.
            return [clause.typed] if refusals and not (items or plain) and len(clause.words()) > 1 else []
        return [clause.typed[unread[0].start() : unread[-1].end()] if items or plain else clause.typed]

    def _still_refusing(self, joint: str, kind: Kind) -> bool:
        """A refusal goes on in "no SUV or van" and "skip Pisa, Lucca", but not in "no SUV, automatic"."""
        if joint in ("or", "/"):
            return self._refusing
        if kind == self._last == "place":
            return self._refusing and joint in (",", "and", "&")
        alike = kind == self._last or (kind == "interest" and self._last in ("cap", None))
        return (
            self._refusing
            and joint in ("and", "&")
            and alike
            and (self._disliking or kind == self._last == "interest")
        )

    def _read_plain_wishes(self, clause: Clause) -> bool:
        """Those whose wording already holds any "no"."""
        before = clause.rest
        if re.search(_ABOUT_DRIVING, before) and not re.search(r"\b(?:hik|walk|at least)", before):
            for found in clause.take(_CAP):
                amount = _number(found["upper"] or found["n"]) + 0.5 * bool(found["half"])
                unit = found["unit"]
                each = 1 if unit.startswith("min") else 60 if unit[0] == "h" else 60 / _KM_AN_HOUR
                minutes = amount * each * (1.609 if unit == "miles" else 1) + int(found["minutes"] or 0)
                self._note("cap", "", max(1, round(min(minutes, 24 * 60))))
        for _ in clause.take(phrase("no_cap")):
            self._note("cap", "", None)
        for _ in clause.take(phrase("short_drives")):
            self._note("cap", "", SHORT_DAY)
        for _ in clause.take(phrase("one_base")):
            self._note("base", "", True)
        for cue in ("starting", "basing"):
            for found in clause.find(phrase(cue)):
                for at, name in clause.take_places(cued=True, start=found.end()):
                    self._note("start", "", name)
                    clause.blank(found.start(), at)
                    if cue == "basing":
                        self._note("base", "", True)
                    break
        return clause.rest != before

    def _items(self, clause: Clause, *, cued: bool) -> Iterator[tuple[int, Kind, str, Any]]:
        cued = cued or clause.insists or bool(clause.find(phrase("visiting")))
        for at, name in clause.take_places(cued=cued, listing=self._last == "place"):
            yield at, "place", name, True
        for kind, key, pattern in vocabulary():
            for found in clause.take(pattern):
                count = found.groupdict().get("n")
                owned = kind == "children" and re.search(r"\b(?:my|our) $", clause.rest[: found.start()])
                if owned and not count and not found[0].endswith(("s", "ren")):
                    # "My son" is one child, unless the children have been counted already.
                    count = "1" if (self._wishes.value("children") or 0) < 2 else None
                yield found.start(), kind, key, (count and int(min(_number(count), 10))) or True

    def _note(self, kind: Kind, key: str, value: Any) -> None:
        """None withdraws a wish."""
        said = self._wishes.said
        if kind == "cap" and key:
            key, value = "", SHORT_DAY if value is False else None
        if kind == "children" and value and (earlier := said.get((kind, key))):
            # "A baby and a toddler" are two, and "the kids love beaches" does not undo a count.
            counts = [count for count in (earlier, value) if count is not True]
            value = (sum(counts) if (kind, key) in self._own else counts[-1]) if counts else True
        for other in list(said):
            same = other[0] == kind and other[1].casefold() == key.casefold()
            earlier_rival = said[other] and other not in self._own and _rivals(other, (kind, key))
            if same or (earlier_rival and value is not False):
                del said[other]
        if value is not None:
            said[kind, key] = value
            self._own.add((kind, key))


def _rivals(one: tuple[Kind, str], other: tuple[Kind, str]) -> bool:
    return one[0] == other[0] == "car" and terms("car")[one[1]].field == terms("car")[other[1]].field
