"""The fields of the viewer's forms, and the form that answers a waiting run."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tripdemo.errors import InvalidRequest
from tripdemo.words import heading

Schema = dict[str, Any]


@dataclass(frozen=True)
class Field:
    """One field of a form that the browser draws. Whatever is typed or chosen comes back as text.

    `choices` are (label, value). On a "line" they are suggestions, and other text may be typed.
    """

    name: str
    label: str
    kind: Literal["line", "text", "number", "json", "select", "radio"] = "line"
    choices: Sequence[tuple[str, str]] = ()
    value: str = ""
    hint: str = ""
    required: bool = False
    when: str = ""  # shown only while the field named "change" has this value


def answer_fields(schema: Schema) -> list[Field]:
    """A field for each property of a reply that is an object, and otherwise one field with no name."""
    reply = _resolved(schema, schema)
    if not reply.get("properties"):
        return [_field("", "Your answer", reply, required=not reply.get("nullable"))]
    fields = []
    for name, written in reply["properties"].items():
        own, label = _resolved(written, schema), heading(name).capitalize()
        required = name in reply.get("required", ()) and not own.get("nullable")
        fields.append(_field(name, label, own, required=required))
    return fields


def read_answer(schema: Schema, typed: Mapping[str, Any]) -> Any:
    """The answer that a filled form stands for. The workflow checks it against the reply's type."""
    answer: dict[str, Any] = {}
    needed = _resolved(schema, schema).get("required", ())
    for field in answer_fields(schema):
        text = str(typed.get(field.name) or "")
        if text.strip():
            answer[field.name] = read_field(field, text)
        elif field.required:
            raise InvalidRequest(f"{field.label}: this is needed.")
        elif field.name in needed or not field.name:
            answer[field.name] = None
    return answer.get("", answer)


def read_field(field: Field, text: str) -> Any:
    if field.kind in ("line", "text"):
        return text
    try:
        if field.kind != "number":
            return json.loads(text)
        number = float(text)
        if not math.isfinite(number):
            raise ValueError
        return int(text) if text.strip().lstrip("+-").isdecimal() else number
    except (ValueError, RecursionError) as error:
        problem = (
            "write a number, such as 2 or 2.5" if field.kind == "number" else f"this is not JSON ({error})"
        )
        raise InvalidRequest(f"{field.label}: {problem}.") from None


def _resolved(schema: Schema, root: Schema) -> Schema:
    """With its reference followed, and "X or null" read as an X that is `nullable`."""
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    if len(options) == 1:
        schema = options[0] | schema | {"nullable": True}
    named: Schema = root.get("$defs", {}).get(schema.get("$ref", "").rpartition("/")[2], {})
    return named | schema


def _field(name: str, label: str, schema: Schema, *, required: bool) -> Field:
    default, hint = schema.get("default"), schema.get("description", "")
    value = "" if default is None else json.dumps(default)
    choices = [(str(option), json.dumps(option)) for option in schema.get("enum", ())]
    if schema.get("type") == "boolean":
        choices = [("Yes", "true"), ("No", "false")]
    if choices:
        return Field(name, label, "radio" if len(choices) < 6 else "select", choices, value, hint, required)
    if schema.get("type") == "string":
        return Field(name, label, "text", (), default or "", hint, required)
    if schema.get("type") in ("integer", "number"):
        return Field(name, label, "number", (), value, hint, required)
    example = '["one", "two"]' if schema.get("type") == "array" else '{"name": "value"}'
    return Field(
        name, label, "json", (), value, f"{hint} Write it as JSON, such as {example}.".strip(), required
    )
