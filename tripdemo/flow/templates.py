"""Prompts and questions whose `{fields}` name values in the scope."""

import re
from string import Formatter
from typing import Any

from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.trace.showing import jsonable


def fields_of(step: str, template: str) -> list[str]:
    try:
        parts = Formatter().parse(template)
        keys = [re.split(r"[.\[]", field)[0] for _, field, _, _ in parts if field is not None]
        if all(key.isidentifier() for key in keys):
            return keys
    except ValueError:
        pass
    raise WiringError(
        f"The prompt of {step} has a brace that names no input. Write {{{{ or }}}} for a brace."
    )


def filled_again(step: str, template: str, original: str, values: dict[str, Any]) -> str:
    """Fill a fork's template, which a visitor may have written.

    A field of the `original` is filled as before. A new one reaches only into a value's JSON, since
    Python's own formatting would follow attributes to anything in the process.
    """
    formatter, text = Formatter(), ""
    trusted = {tuple(field) for _, *field in formatter.parse(original)}
    for literal, field, spec, conversion in formatter.parse(template):
        text += literal
        if field is None:
            continue
        if (field, spec, conversion) in trusted:
            value = formatter.convert_field(formatter.get_field(field, (), values)[0], conversion)
            text += format(value, (spec or "").format_map(values))
            continue
        value = jsonable(values)
        for key in re.findall(r"[^.\[\]]+", field):
            value = _member(value, key, f"The prompt of {step} names {{{field}}}, which it cannot read.")
        text += str(value)
    return text


def _member(value: Any, key: str, problem: str) -> Any:
    if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
        return value[int(key)]
    for name in (key, re.sub(r"_(.)", lambda match: match[1].upper(), key)):
        if isinstance(value, dict) and name in value:
            return value[name]
    raise InvalidRequest(problem, field="prompt")
