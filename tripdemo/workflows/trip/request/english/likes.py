"""Decides whether each place or thing that is named is wanted or refused, once the other rules have read."""

import itertools

from tripdemo.workflows.trip.request.english.lexicon import Token
from tripdemo.workflows.trip.request.english.limits import LONG_DAY, SHORT_DAY
from tripdemo.workflows.trip.request.english.parse import ECHO, NEGATIONS, Parse, Stretch, understood, wish
from tripdemo.workflows.trip.request.wishes import Kind, Wish

_NAMED: dict[str, Kind] = {
    "PLACE": "place", "ROUTE": "drive", "INTEREST": "interest", "TRAIT": "car", "CARGO": "cargo",
    "CAMPER": "camper", "ROAD": "road", "BEDS": "beds",
}  # fmt: skip
# What it means to refuse these. To want them means nothing, apart from long drives.
_BURDENS = {
    "STEPS": wish("step_free"),
    "EFFORT": wish("easy"),
    "LONG_DRIVES": wish("drive_minutes", amount=SHORT_DAY, detail="short"),
    "ONE_NIGHTERS": wish("stay_each", amount=2),
    "MOVING": wish("one_base"),
}
_VERBS = ("WANT", "MUST", "SEE", "ADD", "ONLY", "FINE", "SWAP", "HIRE", "STAY", "MINE")
_SUBJECTS = ("i", "we", "we'd", "i'd", "we're", "i'm", "we'll", "is", "are", "with", "yes", "please")


def read_likes(parse: Parse) -> None:
    stretches = [stretch for stretch in parse.stretches if stretch.tokens]
    refusal: Token | None = None
    for at, stretch in enumerate(stretches):
        earlier = stretches[at - 1] if at else None
        things = [token for token in stretch.all(*_NAMED, *_BURDENS) if not token.read]
        negations = [token for token in stretch.all(*NEGATIONS) if not token.read]
        if not things:
            if earlier and not stretch.wishes:
                _read_echo(stretch, earlier, negations)
            refusal = next((token for token in negations if token.kind == "DISLIKE"), None)
            continue
        listed = earlier is not None and earlier.sentence == stretch.sentence and _is_bare(stretch)
        carried = refusal if listed and earlier and _carries(refusal, earlier, stretches[at:]) else None
        if earlier and not carried and _hangs_on(stretch, earlier, listed):
            stretch.doubt = "It depends on the words before it, which were not understood."
            refusal = None
            continue
        for thing in things:
            refusal = _refusal_of(thing, things, negations, stretch) if negations else carried
            if swaps := stretch.all("SWAP"):
                refusal = swaps[0] if thing is things[0] and len(things) > 1 else None
            if meant := _meaning(thing, refusal, stretch):
                stretch.wishes.append((thing.start, meant))
                thing.read = True
        if not _negated_twice(negations, things):
            stretch.take(*NEGATIONS, "SWAP")
        for count, thing in itertools.pairwise(stretch.tokens):
            count.read |= count.kind == "NUMBER" and thing.kind == "CARGO"


def _is_bare(stretch: Stretch) -> bool:
    """Only an item of a list, with no verb or negation of its own."""
    spoken = stretch.has(*_VERBS, *NEGATIONS) or any(token.text in _SUBJECTS for token in stretch.tokens)
    return not (spoken or stretch.wishes)


def _hangs_on(stretch: Stretch, earlier: Stretch, listed: bool) -> bool:
    """In "niente Pisa, Lucca" and "allergic to cats and dogs", the first words rule the whole list."""
    joint = stretch.joint.kind if stretch.joint else ""
    if joint in ("BECAUSE", "WHICH") and not stretch.has("WANT", "MUST", "SEE", *NEGATIONS):
        return True
    if not listed or understood(earlier) or not (earlier.left_over() or earlier.doubt):
        return False
    alike = (
        {token.kind for token in stretch.tokens} & {token.kind for token in earlier.tokens[-1:]} & set(_NAMED)
    )
    governs = earlier.has("ASIDE", *NEGATIONS) or (earlier.tokens[0].kind == "UNKNOWN" and "PLACE" in alike)
    names = stretch.has("PLACE", "ROUTE")
    return (joint in ("AND", "OR") or bool(alike) or names) and bool(governs or earlier.doubt)


def _carries(refusal: Token | None, earlier: Stretch, rest: list[Stretch]) -> bool:
    """A refusal goes on in "no SUV or van" and "skip Pisa, Lucca", but not in "no SUV, automatic"."""
    if refusal is None:
        return False
    items = itertools.takewhile(lambda s: s.sentence == earlier.sentence and _is_bare(s), rest)
    joints = [item.joint.kind for item in items if item.joint]
    closing = next((joint for joint in joints if joint != "COMMA"), "COMMA")
    last = next((token.kind for token in reversed(earlier.all(*_NAMED, *_BURDENS))), "")
    this = rest[0].all(*_NAMED, *_BURDENS)[0].kind
    if closing == "OR" or this in _BURDENS or (rest[0].joint and rest[0].joint.text == "("):
        return True
    if joints[0] not in ("COMMA", "AND"):
        return False
    if this == last and this in ("PLACE", "ROUTE", "ROAD"):
        return True
    if refusal.kind == "DISLIKE":
        return this == last == "INTEREST" or (closing == "AND" and (this == last or this != "TRAIT"))
    return joints[0] == "AND" and this == last == "INTEREST"


def _refusal_of(thing: Token, things: list[Token], negations: list[Token], stretch: Stretch) -> Token | None:
    before = [negation for negation in negations if negation.start < thing.start]
    if not before:  # "museums are not for us", as against "beaches not museums"
        return negations[0] if negations[0].start > things[-1].start else None
    others = [other for other in things if before[-1].start < other.start < thing.start]
    turns = [t for t in stretch.tokens if t.kind in ("ONLY", "WANT") or t.text == "with"]
    turned = others and any(others[-1].start < turn.start < thing.start for turn in turns)
    return None if turned else before[-1]  # "no museums just beaches"


def _negated_twice(negations: list[Token], things: list[Token]) -> bool:
    return any(
        not any(one.start < thing.start < other.start for thing in things) and one.kind != "BEEN"
        for one, other in itertools.pairwise(negations)
    )


def _meaning(thing: Token, refusal: Token | None, stretch: Stretch) -> Wish | None:
    if thing.kind in _BURDENS:
        long_days = wish("drive_minutes", amount=LONG_DAY, detail="long")
        return _BURDENS[thing.kind] if refusal else long_days if thing.kind == "LONG_DRIVES" else None
    kind, name = _NAMED[thing.kind], thing.key
    if kind == "beds" and not refusal and any(said.kind == "stay" for _, said in stretch.wishes):
        thing.read = True  # "a hotel in Annecy for three nights" says nothing of the other nights
        return None
    indifferent = refusal.kind == "NEEDLESS" and kind == "car" if refusal else stretch.has("FINE")
    if indifferent and kind not in ("place", "drive", "camper"):
        return wish("either_way", name, detail=kind)
    if kind == "interest" and not refusal and stretch.has("AT_MOST") and not stretch.wishes:
        return None  # "one museum at most"
    if kind == "place" and any(t.kind == "FROM" and 0 < thing.start - t.end < 6 for t in stretch.tokens):
        return None
    if refusal and kind in ("place", "interest"):
        # "No driving in Rome" and "no shopping in Milan" do not leave the city out.
        between = [token for token in stretch.tokens if refusal.start < token.start < thing.start]
        if any(token.text in ("in", "at", "around", "on") for token in between[1:]) and not stretch.has(
            "SEE"
        ):
            return None
    return wish(kind, name, wanted=refusal is None, detail=thing.detail if kind == "interest" else "")


def _read_echo(stretch: Stretch, earlier: Stretch, negations: list[Token]) -> None:
    """A clause such as "so skip it" or "we love them", which is about what the clause before it named."""
    rest = [token for token in stretch.left_over() if token not in negations]
    named = [(at, said) for at, said in earlier.wishes if said.kind in _NAMED.values()]
    if rest or not named or not understood(earlier) or len(negations) > 1 or stretch.aside:
        return
    if not negations:
        if earlier.has("BEEN") and stretch.has("WANT"):
            earlier.doubt = "The words after it may take it back."
        if stretch.has("MUST") and all(said.wanted for _, said in named):
            stretch.doubt = ECHO
    elif all(not said.wanted for _, said in named):
        stretch.doubt = ECHO if stretch.has("IT") or negations[0].kind != "NOT" else ""
    elif not stretch.has("DRIVE", "STAY", "DAY") and (negations[0].kind == "DISLIKE" or _says_no(stretch)):
        if earlier.has("WANT", "MUST") or len(earlier.wishes) > 1:
            earlier.doubt = "The words after it may take it back."
        else:
            earlier.wishes = [(at, said.model_copy(update={"wanted": False})) for at, said in named]
            stretch.doubt = ECHO


def _says_no(stretch: Stretch) -> bool:
    """As in "no thanks", "not for us" and "leave that out", and not in "not too many"."""
    plain = ("for", "us", "me", "out", "really", "again", "this", "time", "way")
    return all(token.kind in ("NOT", "POLITE", "IT") or token.text in plain for token in stretch.tokens)
