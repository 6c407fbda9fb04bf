"""The rules for who travels, and for a vehicle of their own."""

from tripdemo.workflows.trip.request.english.nights import change_in
from tripdemo.workflows.trip.request.english.parse import Found, Rule, wish
from tripdemo.workflows.trip.request.terms import terms
from tripdemo.workflows.trip.request.wishes import Wish

_OF_SOME = ("WHEELCHAIR", "STEP_FREE", "FRAIL", "NOT", "DISLIKE", "INTEREST")
_SMALL_UNTIL, _GROWN_AT = 6, 18


def _children(found: Found) -> list[Wish] | None:
    nouns = found.all("CHILD", "SMALL_CHILD")
    noun = nouns[0] if nouns else found.one("AGE")
    counts = [token for token in found.all("NUMBER") if token.start < noun.start]
    ages = [token.value for token in found.all("NUMBER", "AGE") if token not in counts]
    if ages and min(ages) >= _GROWN_AT:
        return None
    plural = noun.text.endswith(("s", "ren"))
    count = counts[0].value if counts else 2 if noun.text == "twins" else len(ages) or int(not plural)
    if not counts and not plural and any(other.amount > 1 for other in found.parse.said("children")):
        count = 0  # "two kids; my son loves castles"
    change = change_in(counts[0], found.clause) if counts else int(found.clause.has("ADD"))
    small = noun.kind == "SMALL_CHILD" or any(age <= _SMALL_UNTIL for age in ages)
    return [wish("children", "small" if small else "", min(count, 10) * (change or 1), relative=bool(change))]


def _no_children(found: Found) -> list[Wish] | None:
    return [wish("children", wanted=False)] if found.tokens[0].text in ("no", "without") else None


def _people(found: Found) -> list[Wish] | None:
    count = found.one("PEOPLE")
    if change := change_in(count, found.clause):
        return [wish("travelers", amount=change * count.value, relative=True)]
    if count.key == "of us" and (count.value == 1 or found.clause.wishes or found.clause.has(*_OF_SOME)):
        count.read = True  # "one of us uses a wheelchair"
        return None
    if count.key.startswith("friend"):
        return None
    young = sum(other.amount for other in found.parse.said("children") if not other.relative)
    return [wish("travelers", amount=count.value + young * count.key.startswith(("adult", "grown")))]


def _joining(found: Found) -> list[Wish] | None:
    one = not found.one("PERSON").text.endswith(("s", "family")) and not found.clause.has("PLACE", "INTEREST")
    return [wish("travelers", amount=1, relative=True)] if one and not found.clause.wishes else None


def _own(found: Found) -> list[Wish] | None:
    clause, last = found.clause, found.tokens[-1]
    # "Our car" may be the one that is to be hired: "we pick up our car in Pisa", "our car must be automatic".
    to_hire = clause.has("HIRE") or any(t.text.startswith(("pick", "collect", "drop")) for t in clause.tokens)
    after = [token for token in clause.tokens if token.start > last.start]
    to_choose = any(token.kind in ("WANT", "MUST") or token.text == "too" for token in after)
    if not found.has("OWN") and (to_hire or to_choose):
        return None
    traits = [terms("car")[token.key] for token in found.all("TRAIT")]
    fuels = [
        token.key for token, term in zip(found.all("TRAIT"), traits, strict=True) if term.field == "fuel"
    ]
    fuels += ["electric"] if any(term.name.startswith("Tesla") for term in traits) else []
    return [wish("own_car"), *[wish("camper")] * found.has("CAMPER"), *(wish("car", fuel) for fuel in fuels)]


def _own_make(found: Found) -> list[Wish] | None:
    """In "our own Saab" and "my old Saab", a capital stands for a make that the fleet does not have."""
    name, driven = found.all("UNKNOWN")[-1], found.has("OWN") or found.clause.has("DRIVE")
    describes = any(token.start == name.end + 1 for token in found.all("VEHICLE", "CAMPER", "TRAIT"))
    is_make = name.text[0].isupper() and (driven or found.has("TRAIT"))
    return _own(found) if describes or is_make else None


def _ours(found: Found) -> list[Wish] | None:
    """A bare "ours" or "our own" is a car where cars are spoken of."""
    of_cars = any(token.kind in ("HIRE", "VEHICLE", "DRIVE") for token in found.parse.tokens)
    return [wish("own_car")] if of_cars and not found.clause.has("CARGO", "BEDS", "INTEREST") else None


def _no_hire(found: Found) -> list[Wish] | None:
    return None if found.clause.has("TRAIT", "CAMPER", "PLACE") else [wish("own_car")]


_YOUNG, _AGES = "[CHILD SMALL_CHILD]", "[NUMBER AGE] (?! [CARGO CHILD SMALL_CHILD DRIVERS])"
_VEHICLE = "[TRAIT CAMPER VEHICLE]"
# Naming a kind in a pattern makes it visible, so that "my wife wants a van" is not read as "my van".
_NOT_ACROSS = "[PERSON WANT CHILD SMALL_CHILD CARGO MUST BUDGET HIRE]{0}"

RULES: list[Rule] = [
    (f"NOT {_YOUNG}", _no_children),
    (f"NUMBER? AGE? {_YOUNG}+ (COMMA? {_AGES} ([COMMA AND]+ {_AGES})*)? | NUMBER? AGE", _children),
    ("PEOPLE", _people),
    ("ADD PERSON | PERSON ADD", _joining),
    (f"[MINE OWN]+ {_NOT_ACROSS} TRAIT* UNKNOWN{{1,2}} {_VEHICLE}*", _own_make),
    (f"[MINE OWN]+ {_NOT_ACROSS} {_VEHICLE}+", _own),
    ("OWN", _ours),
    ("HAS_A_CAR", lambda found: [wish("own_car")]),
    ("[NOT NEEDLESS DISLIKE] HIRE | HIRE NEEDLESS", _no_hire),
    ("WHEELCHAIR", lambda found: [wish("step_free", "wheelchair")]),
    ("STEP_FREE", lambda found: [wish("step_free")]),
    ("FRAIL", lambda found: [wish("easy")]),
]
