"""Comparing a proposed argument with the restated one, which counts only where a source bears it out."""

import json
import re
import unicodedata
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from tripdemo.gate.moments import moment_of, moments_in
from tripdemo.gate.policy import Finding
from tripdemo.gate.quantities import quantities_in, worth
from tripdemo.gate.signature import Parameter
from tripdemo.gate.units import unit_of, units_in
from tripdemo.words import clip, heading

Verdict = Literal["match", "unclear", "mismatch"]
_WORST_LAST = ("match", "unclear", "mismatch")
_CODE = re.compile(r"[\d@/\\_*~]|\w\.\w\w")  # a text with one of these is an id, an address or a path
_STEM = 5  # letters that two forms of a word share


class Source(NamedTuple):
    """The user's words, or else a tool's result, whose bare whole numbers are already in the tools' units."""

    text: str
    is_result: bool = False


class Compared(NamedTuple):
    """`asked` is the value that the source bears out, and None if there is none."""

    verdict: Verdict
    asked: Any = None


def compare(parameter: Parameter, proposed: Any, restated: Any, source: Source) -> Compared:
    """Both values are JSON."""
    is_default = _is_default(parameter, proposed)
    if restated in (None, "", [], {}):
        others = (each for each in parameter.choices if not _is_default(parameter, each))
        is_overlooked = any(_names(parameter, each, source) for each in others)
        return Compared("match" if is_default and not is_overlooked else "unclear")
    found = _by_type(parameter, proposed, restated, source)
    if is_default and (_is_default(parameter, restated) or _is_invented(parameter, restated, found, source)):
        return Compared("match")
    return found


def finding(parameter: Parameter, proposed: Any, found: Compared) -> Finding:
    def shown(value: Any) -> str:
        return clip(json.dumps(value, ensure_ascii=False), 200)

    name, asked = parameter.name, "" if found.asked is None else shown(found.asked)
    given = "the default" if proposed == parameter.default else shown(proposed)
    if found.verdict == "match":
        text = f"{name} is {given}{', as asked' if asked else ''}."
    elif found.verdict == "mismatch":
        text = f"For {name} the request has {asked or 'something else'}, not {given}."
    elif asked not in ("", given):
        text = f"For {name} the request has {asked}, which may or may not be {given}."
    else:
        text = f"Nothing in the request bears out {given} for {name}."
    return Finding(about=name, verdict=found.verdict, text=text, asked=asked, proposed=given)


def _is_default(parameter: Parameter, value: Any) -> bool:
    """A default of None often stands for one that the description gives."""
    if parameter.default is not None:
        return bool(value == parameter.default)
    text = rf"['\"]?(?<![\w.]){re.escape(str(value))}['\"]?"
    told = rf"default\w*(?: value)?(?: is| to|:)? {text}(?:[.,;)](?: |$)|$| if\b)"
    told += rf"|{text} (?:as |is the |by |\()default"
    return value in (None, [], {}) or bool(re.search(told, parameter.about, re.IGNORECASE))


def _is_invented(parameter: Parameter, restated: Any, found: Compared, source: Source) -> bool:
    """A switch or a choice may have been put in other words, and a figure or a date worked out."""
    if found.asked is not None or parameter.choices or parameter.item.choices or isinstance(restated, bool):
        return False
    if isinstance(restated, int | float):
        return restated in {0, *(float(each.value) for each in quantities_in(parameter.about))}
    return not (moments_in(str(restated)) or stems(str(restated)) & stems(source.text))


def _by_type(parameter: Parameter, proposed: Any, restated: Any, source: Source) -> Compared:
    if isinstance(restated, list):
        return _lists(parameter, proposed, restated, source)
    if isinstance(restated, dict):
        return _objects(parameter, proposed, restated, source)
    if isinstance(restated, bool):
        named = stems(heading(parameter.name)) or stems(parameter.about)
        is_stated = bool(named & stems(source.text))
        return Compared(_equal(proposed is restated), restated) if is_stated else Compared("unclear")
    if isinstance(restated, int | float):
        return _numbers(parameter, proposed, Decimal(str(restated)), source)
    if parameter.choices:
        is_stated = _names(parameter, restated, source)
        return Compared(_equal(proposed == restated), restated) if is_stated else Compared("unclear")
    return _texts(parameter, proposed, restated, source)


def _names(parameter: Parameter, choice: Any, source: Source) -> bool:
    others = {stem for each in parameter.choices if each != choice for stem in stems(str(each))}
    return bool((stems(heading(str(choice))) - others) & stems(source.text)) or _is_written(
        str(choice), source
    )


def _equal(same: bool) -> Verdict:
    return "match" if same else "mismatch"


def _numbers(parameter: Parameter, proposed: Any, restated: Decimal, source: Source) -> Compared:
    """The model only points at a figure. Code works out what that is worth in the parameter's unit."""
    meant: set[Decimal] = set()
    pointers = {restated, restated * 100} if parameter.is_in_cents else {restated}
    quantities = quantities_in(source.text)
    for quantity in quantities:
        is_raw = source.is_result and quantity.unit is None and quantity.value == int(quantity.value)
        values = {quantity.value} if is_raw else worth(quantity, parameter)
        is_named = quantity.unit is None and any(q.unit and q.value == quantity.value for q in quantities)
        if pointers & {quantity.value, *values} and not is_named:
            meant |= values
    if not meant:
        is_written = any(each.value in pointers for each in quantities)
        return Compared("unclear", f"{restated}, perhaps in another unit" if is_written else None)
    asked = [int(value) if value == int(value) else float(value) for value in sorted(meant)]
    if isinstance(proposed, str) and re.fullmatch(r"-?\d+(\.\d+)?", proposed):  # a Decimal, as JSON
        proposed = float(proposed)
    is_among = not isinstance(proposed, bool) and proposed in asked
    if len(asked) > 1:
        return Compared("unclear" if is_among else "mismatch", " or ".join(map(str, asked)))
    return Compared(_equal(is_among), asked[0])


def _texts(parameter: Parameter, proposed: Any, restated: str, source: Source) -> Compared:
    if not isinstance(proposed, str):
        return Compared("mismatch", restated) if _is_written(restated, source) else Compared("unclear")
    if (moment := moment_of(restated)) and moment <= moments_in(source.text):
        given = moment_of(proposed)
        return Compared(_equal(given == moment) if len(given) == len(moment) else "unclear", restated)
    asked, offered = _bare(restated, parameter), _bare(proposed, parameter)
    if not (_is_written(restated, source) or _is_written(asked, source)):
        return Compared("unclear")
    if unit_of(asked) and unit_of(offered):
        return Compared(_equal(unit_of(asked) == unit_of(offered)), restated)
    if asked.casefold() == offered.casefold():
        # Letter case may matter in an id or a path.
        is_phrase = " " in offered and not re.search(r"[/\\]|\.\w+$", offered)
        is_exact = not _CODE.search(offered) or is_phrase or offered in _plain(source.text)
        return Compared("match" if is_exact else "unclear", restated)
    if _CODE.search(asked) and " " not in asked:
        is_respelt = re.sub(r"[\W_]", "", asked.casefold()) == re.sub(r"[\W_]", "", offered.casefold())
        return Compared("unclear" if is_respelt else "mismatch", restated)
    # A name may stand for an id, and words that overlap may mean the same.
    may_agree = stems(asked) & stems(offered) or (_CODE.search(offered) and not _CODE.search(asked))
    return Compared("unclear" if may_agree else "mismatch", restated)


def _lists(parameter: Parameter, proposed: Any, restated: list[Any], source: Source) -> Compared:
    item, offered = parameter.item, proposed if isinstance(proposed, list) else []
    if item.choices or parameter.schema.get("uniqueItems"):
        offered, restated = (
            sorted(each, key=lambda value: str(value).casefold()) for each in (offered, restated)
        )
    padded = [*offered, *[None] * len(restated)]
    parts = [compare(item, one, other, source) for one, other in zip(padded, restated, strict=False)]
    if all(part.asked is None for part in parts):
        return Compared("unclear")
    if offered != restated and sorted(map(json.dumps, offered)) == sorted(map(json.dumps, restated)):
        return Compared("unclear", restated)  # only the order differs, which may not matter
    return Compared("mismatch" if len(offered) > len(restated) else _worst(parts), restated)


def _objects(parameter: Parameter, proposed: Any, restated: dict[str, Any], source: Source) -> Compared:
    offered, known = proposed if isinstance(proposed, dict) else {}, {m.name: m for m in parameter.members}
    parts = []
    for key in offered | restated:
        member = known.get(key) or Parameter(key, {})
        parts.append(compare(member, offered.get(key, member.default), restated.get(key), source))
    return Compared(_worst(parts), restated if any(part.asked is not None for part in parts) else None)


def _worst(parts: list[Compared]) -> Verdict:
    return max((part.verdict for part in parts), key=_WORST_LAST.index)


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text)
    text = re.sub(r"(?<=[\w)])\*\*(?=\d)", "^", text)  # two ways to write a power
    return " ".join(text.replace("’", "'").split())


def _bare(text: str, parameter: Parameter) -> str:
    """Without what only says what it is: "Order #12" is "12" for an order_id, and "Kent County" is "Kent"."""
    labels = "|".join(["the", *re.findall(r"[^\W\d_]{3,}", heading(parameter.name))])
    bare = re.sub(
        rf"^(?:(?:{labels}) )*(?:#(?=\d))?|(?: (?:{labels}))*(?<=\w)[.!]?$",
        "",
        _plain(text),
        flags=re.IGNORECASE,
    )
    return bare or text


def _is_written(value: str, source: Source) -> bool:
    """Whether the source has it whole, and not as a part of a longer word, id or path."""
    edge = r"[/\\@._-]" if _CODE.search(value) else r"[\\@_]"
    whole = rf"(?<![a-z\d])(?<![a-z\d]{edge}){re.escape(_plain(value))}(?!{edge}?[a-z\d])"
    if len(value) > _STEM and value.isalpha():  # a word may have another ending
        whole += rf"|\b{re.sub('(?i)(?:e?s|ed|ing)$', '', value)}(?:e?s|ed|ing)?\b"
    is_there = re.search(whole, _plain(source.text), re.IGNORECASE)
    is_spelt_out = value.isdecimal() and Decimal(value) in {q.value for q in quantities_in(source.text)}
    return bool(
        is_there or (is_spelt_out and value not in source.text) or unit_of(value) in units_in(source.text)
    )


def stems(text: str) -> set[str]:
    words = re.findall(r"[^\W_]{3,}", text.casefold())
    return {word.removesuffix("s")[:_STEM] for word in words if word not in ("the", "and")}
