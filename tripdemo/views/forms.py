"""The fields of a form, made from a JSON Schema, and what a filled form stands for.

The viewer draws these fields in the browser, and `SchemaForm` draws them in Gradio. They set no bounds of
their own, so that validation names every mistake.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from tripdemo.errors import InvalidRequest
from tripdemo.words import heading

Schema = Mapping[str, Any]
Kind = Literal["line", "text", "lines", "number", "json", "any", "select", "radio"]

YES_OR_NO = (("Yes", "true"), ("No", "false"))
_DEEPEST = 3  # an object further down, which may well hold itself, is typed as JSON
_SCALARS = ("string", "integer", "number")
_HINTS = {"lines": "One a line.", "json": 'As JSON, such as {"name": "value"}.', "any": "Text, or JSON."}


@dataclass(frozen=True)
class Field:
    """Whatever is typed or chosen comes back as text.

    `choices` are (label, value). On a "line" they are suggestions, and other text may be typed.
    """

    name: str
    label: str
    kind: Kind = "line"
    choices: Sequence[tuple[str, str]] = ()
    value: str = ""
    hint: str = ""
    required: bool = False
    when: str = ""  # shown only while the field named "change" has this value
    path: tuple[str, ...] = ()  # of its value in the document
    section: str = ""  # the label of the object that it is in
    example: str = ""
    long: bool = False  # it may hold many lines
    null_if_blank: bool = False

    def text_for(self, value: Any) -> str:
        if value is None:
            return ""
        if self.kind == "lines":
            return "\n".join(map(str, value))
        is_text = isinstance(value, str) and self.kind in ("line", "text", "any")
        return value if is_text else json.dumps(value, ensure_ascii=False)

    def read(self, text: str) -> Any:
        if self.kind in ("line", "text"):
            return text
        if self.kind == "lines":
            return [line.strip() for line in text.splitlines() if line.strip()]
        try:
            if self.kind != "number":
                return json.loads(text)
            if math.isfinite(number := float(text)):
                return int(text) if text.strip().lstrip("+-").isdecimal() else number
        except (ValueError, RecursionError):
            if self.kind == "any":
                return text
        problem = "Write a number, such as 2 or 2.5." if self.kind == "number" else "This is not valid JSON."
        raise InvalidRequest(f"{self.label}: {problem}", field=self.name, fields={self.name: problem})


def fields_of(schema: Schema) -> list[Field]:
    """A field for each property of an object, and for any other value one field with no name."""
    return list(_fields(schema, schema.get("$defs", {}), (), (), needed=True))


def read_form(fields: Iterable[Field], typed: Mapping[str, str]) -> Any:
    """The JSON that the typed texts stand for. A blank field is left out, unless its default was cleared."""
    document: dict[str, Any] = {}
    for field in fields:
        text = typed.get(field.name, field.value)
        can_be_empty = field.kind in ("line", "text", "lines") and not field.null_if_blank
        if text.strip() or (can_be_empty and (field.required or field.value)):
            value = field.read(text)
        elif field.null_if_blank:
            value = None
        elif field.required:
            raise InvalidRequest(f"{field.label}: This is needed.", fields={field.name: "This is needed."})
        else:
            continue
        if not field.path:
            return value
        inner = document
        for name in field.path[:-1]:
            inner = inner.setdefault(name, {})
        inner[field.path[-1]] = value
    return document


def _fields(
    written: Schema, definitions: Schema, path: tuple[str, ...], labels: tuple[str, ...], *, needed: bool
) -> Iterator[Field]:
    schema = _resolved(written, definitions)
    if schema.get("properties") and len(path) < _DEEPEST:
        defaults = schema["default"] if isinstance(schema.get("default"), Mapping) else {}
        for name, inner in schema["properties"].items():
            own = inner | {"default": defaults[name]} if name in defaults else inner
            is_needed = (
                needed and name in schema.get("required", ()) and not (path and schema.get("nullable"))
            )
            yield from _fields(
                own, definitions, (*path, name), (*labels, _label(name, own)), needed=is_needed
            )
        return
    kind, choices = _kind(schema, definitions)
    default, nullable = schema.get("default"), bool(schema.get("nullable"))
    yield Field(
        ".".join(path),
        labels[-1] if labels else "Your answer",
        kind,
        choices,
        value=Field("", "", kind).text_for(default),
        hint=" ".join(filter(None, [schema.get("description"), _HINTS.get(kind)])),
        required=needed and not nullable,
        path=path,
        section=" · ".join(labels[:-1]),
        example=next(map(str, schema.get("examples", ())), ""),
        long=kind in ("lines", "json") or schema.get("maxLength", 0) > 1000,
        null_if_blank=nullable and (needed or default is not None),
    )


def _resolved(schema: Schema, definitions: Schema) -> Schema:
    """With its reference followed, and "X or null" read as an X that is `nullable`."""
    options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    if len(options) == 1:
        schema = {**options[0], **schema, "nullable": True}
    return {**definitions.get(schema.get("$ref", "").rpartition("/")[2], {}), **schema}


def _kind(schema: Schema, definitions: Schema) -> tuple[Kind, Sequence[tuple[str, str]]]:
    if options := schema.get("enum"):
        choices = [(str(option), json.dumps(option, ensure_ascii=False)) for option in options]
        return "radio" if len(choices) < 6 else "select", choices
    match schema.get("type"):
        case "boolean":
            return "radio", YES_OR_NO
        case "string":
            return "text", ()
        case "integer" | "number":
            return "number", ()
        case "array" if _resolved(schema.get("items", {}), definitions).get("type") in _SCALARS:
            return "lines", ()
    return "json" if "type" in schema else "any", ()


def _label(name: str, schema: Schema) -> str:
    """A title that somebody wrote, or else the name in words, which pydantic's own title garbles."""
    title = str(schema.get("title", name))
    is_their_own = re.sub(r"[\s_]", "", title).lower() != name.replace("_", "").lower()
    return title if is_their_own else heading(name).capitalize()
