"""Finding the answer in what a model wrote: past its thinking, inside its prose, valid or not."""

import json
import math
import re
import secrets
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from tripdemo.flow.model import Reply
from tripdemo.flow.tool_model import ToolRequest, Turn
from tripdemo.models.completion import MOST_CALLS, Completion
from tripdemo.trace.plain import as_text

_THINKING = re.compile(r"\s*<think(?:ing)?>")
_THOUGHT = re.compile(r"</think(?:ing)?>")
_OBJECT = re.compile(r'\{\s*["}]')
_DECODER = json.JSONDecoder(strict=False)  # models put real line breaks in strings
_AROUND_A_WORD = " \t\r\n*_`'\"()[].,:;!▁Ġ"


class Unusable(Exception):
    """Why a reply will not do, in words that the model is shown."""


def after_thinking(text: str) -> str:
    """Some chat templates open the <think> themselves, so only its end is in the reply."""
    *thoughts, answer = _THOUGHT.split(text)
    if thoughts and text.lstrip().startswith("{"):
        try:
            _DECODER.decode(text)
        except (ValueError, RecursionError):
            pass
        else:
            return text  # the tag is inside one of its strings
    return "" if _THINKING.match(answer) else answer


def thought(reply: Completion) -> bool:
    return bool(reply.reasoning or _THINKING.match(reply.content) or _THOUGHT.search(reply.content))


def answer_in(reply: Completion) -> str:
    """A server that cannot tell thinking from answering may file it all under reasoning."""
    if reply.content.strip() or reply.finish == "length":
        return after_thinking(reply.content).strip()
    return after_thinking(reply.reasoning).strip()


def text_in(reply: Completion) -> str:
    if text := answer_in(reply):
        return text
    raise Unusable("The reply was empty.")


def turn_in(reply: Completion) -> Turn:
    """A call's result goes back under its id, so a call that has none of its own is given one."""
    if not reply.calls and "<tool_call>" in answer_in(reply):
        return turn_in(_with_calls_from_text(answer_in(reply)))
    if not reply.calls:
        return Turn(text=text_in(reply))
    calls: dict[str, ToolRequest] = {}
    for call in reply.calls:
        own = call["id"] if call["id"] and call["id"] not in calls else secrets.token_hex(5)[:9]
        calls[own] = ToolRequest(id=own, name=call["name"], arguments=call["arguments"].strip() or "{}")
    return Turn(text=after_thinking(reply.content).strip(), calls=tuple(calls.values()))


def _with_calls_from_text(text: str) -> Completion:
    """A server that does not know the model's way of calling tools passes the calls on as text."""
    before, *tagged = text.split("<tool_call>")
    reply = Completion(content=before)
    for part in tagged[:MOST_CALLS]:
        call = next(_objects(part), None)
        if not call or not isinstance(call.get("name"), str):
            raise Unusable("A tool call must be one JSON object with a name and arguments.")
        reply.calls.append({"id": "", "name": call["name"], "arguments": as_text(call.get("arguments", {}))})
    return reply


def record_in(reply: Completion, schema: type[Reply]) -> Reply:
    """Of several objects the last one counts, so that a draft never stands in for a faulty answer."""
    fields = {key for name, field in schema.model_fields.items() for key in (name, field.alias)}
    objects = list(_objects(answer_in(reply)))
    if not objects or objects[-1] is None:
        raise Unusable("The reply was not a complete JSON object.")
    found = next((one for one in reversed(objects) if one and fields & one.keys()), objects[-1])
    source = json.dumps(found)
    try:
        record = schema.model_validate_json(source)
    except ValidationError as error:
        raise Unusable(" ".join(_problem(e["loc"], e["msg"]) for e in error.errors()[:5])) from None
    if "true" in source or "false" in source:
        _refuse_booleans_as_numbers(schema, source)
    if not _finite(record.model_dump()):
        raise Unusable("Every number must be finite.")
    return record


def _objects(text: str) -> Iterator[dict[str, Any] | None]:
    """None stands for one that is broken."""
    at = 0
    while start := _OBJECT.search(text, at):
        try:
            found, at = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            found, at = None, max(error.pos, start.end())
        except (ValueError, RecursionError):
            found, at = None, len(text)
        yield found


def _problem(place: Sequence[int | str], message: str) -> str:
    return f"{'.'.join(map(str, place)) or 'The object'}: {message[:400].rstrip('.')}."


def _refuse_booleans_as_numbers(schema: type[Reply], source: str) -> None:
    # Lax validation rightly reads "8" as 8, but it also reads true as 1.
    try:
        schema.model_validate_json(source, strict=True)
    except ValidationError as error:
        for problem in error.errors():
            if isinstance(problem["input"], bool) and problem["type"] in ("int_type", "float_type"):
                raise Unusable(_problem(problem["loc"], "Input should be a number")) from None


def _finite(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_finite, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(_finite, value))
    return math.isfinite(value) if isinstance(value, float | Decimal) else True


def plain(word: str) -> str:
    return (word.strip(_AROUND_A_WORD) or word.strip()).casefold()


def mass_of(first_token: Sequence[tuple[str, float]], options: Sequence[str]) -> dict[str, float]:
    """A token counts for the option that it spells, or else for the only one that it begins."""
    by_word = {plain(option): option for option in options}
    mass = dict.fromkeys(options, 0.0)
    for token, logprob in first_token:
        word = plain(token)
        begun = [option for spelt, option in by_word.items() if len(word) > 1 and spelt.startswith(word)]
        if word in by_word or len(begun) == 1:
            mass[by_word.get(word) or begun[0]] += math.exp(logprob)
    return mass


def only(reply: Completion, options: Sequence[str]) -> Completion:
    """Drop the first token's values that count for no option, but for the likeliest: a run stores them."""
    if reply.first_token:
        first, *rest = reply.first_token
        reply.first_token = [first, *(rival for rival in rest if any(mass_of([rival], options).values()))]
    return reply


def option_in(reply: Completion, options: Sequence[str]) -> str:
    """The option that the reply is, or the only one that it names."""
    text = answer_in(reply)
    named = [option for option in options if plain(option) == plain(text)] or [
        option
        for option in options
        # Inside a sentence "a" is an article and not option A, and the 7 of "7.5" is not option 7.
        if re.search(rf"(?<![\w.]){re.escape(option)}(?!\w|\.\d)", text, re.I if len(option) > 1 else 0)
    ]
    if len(named) != 1:
        raise Unusable(f"The reply must be exactly one of: {', '.join(options)}.")
    return named[0]
