"""Finding the answer in what a model wrote: past its thinking, inside its prose, valid or not."""

import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from tripdemo import thinking
from tripdemo.errors import invalid
from tripdemo.flow.model import Reply
from tripdemo.models.completion import Completion

_OBJECT = re.compile(r'\{\s*["}]')
_FENCE = re.compile(r"```\w*")
_INTRODUCTION = re.compile(r"(?:[^\d{}]{0,60}?(?::|[!.]\s*\n))?[\s\[\]]*")  # such as "Here is the JSON:"
_ONE_OBJECT = "Reply with your own JSON object alone, and quote no other."


class Unusable(Exception):
    """Why a reply will not do, in words that the model is shown."""


def thought(reply: Completion) -> bool:
    return bool(reply.reasoning or reply.thinking_parts or thinking.split(reply.content)[0])


def answer_in(reply: Completion) -> str:
    """A server that cannot tell thinking from answering may file it all under reasoning."""
    in_content = reply.content.strip() or reply.finish == "length"
    return thinking.split(reply.content if in_content else reply.reasoning)[1].strip()


def text_in(reply: Completion) -> str:
    if text := answer_in(reply):
        return text
    raise Unusable("The reply held thinking, but no answer." if thought(reply) else "The reply was empty.")


def record_in(reply: Completion, schema: type[Reply], asked: Sequence[Mapping[str, Any]]) -> Reply:
    source = json.dumps(_own_object(answer_in(reply), schema, asked))
    try:
        record = schema.model_validate_json(source)
    except ValidationError as error:
        raise Unusable(invalid(error.errors(), whole="The object").message) from None
    if "true" in source or "false" in source:
        _refuse_booleans_as_numbers(schema, source)
    if not _finite(record.model_dump()):
        raise Unusable("Every number must be finite.")
    return record


def _own_object(text: str, schema: type[Reply], asked: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The model's answer among the objects in its text. A judge may also quote one from what it judges."""
    fields = {key for name, field in schema.model_fields.items() for key in (name, field.alias)}
    objects = list(objects_in(text))
    if not objects or (last := objects[-1][0]) is None:
        raise Unusable("The reply was not a complete JSON object.")
    answers = [(found, source) for found, source in objects if found and fields & found.keys()]
    if not answers:
        return last
    answer, source = answers[0]
    if any(other != answer for other, _ in answers):
        raise Unusable(f"It holds more than one object that could be the answer. {_ONE_OBJECT}")
    is_only_introduced = _INTRODUCTION.fullmatch(_FENCE.sub("", text.replace(source, "")))
    if not is_only_introduced and any(_may_quote(answer, str(message["content"])) for message in asked):
        raise Unusable(f"Its only object may be a quotation. {_ONE_OBJECT}")
    return answer


def _may_quote(answer: dict[str, Any], prompt: str) -> bool:
    """Whether the prompt has an object with this one's verdict. A quotation often shortens the texts."""
    verdict = {name: value for name, value in answer.items() if not isinstance(value, str | list)} or answer
    shown = (found for found, _ in objects_in(prompt.replace('\\"', '"'), _ANY_OBJECT) if found)
    return any(verdict.items() <= found.items() for found in shown)


def _with_one_value_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs) and any(found[name] != value for name, value in pairs):
        raise Unusable("It gives two values for one field.")
    return found


# Not strict, because models put real line breaks in strings.
_ANY_OBJECT = json.JSONDecoder(strict=False)
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_with_one_value_each)


def objects_in(
    text: str, decoder: json.JSONDecoder = _DECODER
) -> Iterator[tuple[dict[str, Any] | None, str]]:
    """Each JSON object in a model's prose, with its source. None stands for one that is broken."""
    at = 0
    while start := _OBJECT.search(text, at):
        try:
            found, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            found, at = None, max(error.pos, start.end())
        except (ValueError, RecursionError):
            found, at = None, len(text)
        yield found, text[start.start() : at]


def _refuse_booleans_as_numbers(schema: type[Reply], source: str) -> None:
    # Lax validation rightly reads "8" as 8, but it also reads true as 1.
    try:
        schema.model_validate_json(source, strict=True)
    except ValidationError as error:
        for problem in error.errors():
            if isinstance(problem["input"], bool) and problem["type"] in ("int_type", "float_type"):
                raise Unusable(invalid([problem]).message) from None


def _finite(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_finite, value.values()))
    if isinstance(value, list | tuple | set | frozenset):
        return all(map(_finite, value))
    return math.isfinite(value) if isinstance(value, float | Decimal) else True
