"""A form made from a JSON schema. It sets no bounds of its own, so that validation names every mistake."""

import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import gradio as gr

from tripdemo.errors import InvalidRequest

Schema = Mapping[str, Any]
Path = tuple[str, ...]

_DEEPEST = 3  # an object further down, which may well hold itself, is typed as JSON
_SCALARS = ("string", "integer", "number")
_HINTS = {"lines": "One a line.", "json": "As JSON.", "any": "Text, or JSON."}


@dataclass(frozen=True)
class _Field:
    path: Path
    kind: str
    box: Any
    required: bool

    def read(self, value: Any) -> Any:
        if self.kind == "lines":
            return [line.strip() for line in (value or "").splitlines() if line.strip()]
        if self.kind not in ("json", "any") or value is None:
            return value
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            if self.kind == "any":
                return value
            name, sentence = ".".join(self.path) or "answer", "This is not valid JSON."
            raise InvalidRequest(f"{name}: {sentence}", field=name, fields={name: sentence}) from None


def _shown(kind: str, value: Any) -> Any:
    if value is None:
        return None if kind in ("choice", "number") else False if kind == "boolean" else ""
    if kind == "lines":
        return "\n".join(map(str, value))
    if kind == "json" or (kind == "any" and not isinstance(value, str)):
        return json.dumps(value, ensure_ascii=False)
    return value


class SchemaForm:
    """Make it inside a Gradio layout. `skip` names top-level fields that the caller asks for itself."""

    def __init__(self, schema: Schema, *, label: str = "Answer", skip: Collection[str] = ()) -> None:
        self._definitions = schema.get("$defs", {})
        self._skip = skip
        self._fields: list[_Field] = []
        self._add(self._resolved(schema), (), label, True)
        self.boxes = [field.box for field in self._fields]

    def read(self, values: Iterable[Any]) -> Any:
        """The JSON that the values of `boxes` stand for. An optional field that is blank is left out."""
        document: dict[str, Any] = {}
        for field, value in zip(self._fields, values, strict=True):
            if not field.path:
                return field.read(value)
            if field.required or value not in (None, ""):
                inner = document
                for name in field.path[:-1]:
                    inner = inner.setdefault(name, {})
                inner[field.path[-1]] = field.read(value)
        return document

    def fill(self, document: Any) -> dict[Any, Any]:
        """The values of the boxes for which `document` has one."""
        values = {}
        for field in self._fields:
            value = document
            for name in field.path:
                value = value.get(name, ...) if isinstance(value, Mapping) else ...
            if value is not ...:
                values[field.box] = _shown(field.kind, value)
        return values

    def _resolved(self, schema: Schema) -> Schema:
        """Without references, and with "this or null" as this."""
        if reference := schema.get("$ref"):
            inner = self._definitions[reference.rpartition("/")[2]]
            named = {key: value for key, value in inner.items() if key != "title"}
            return self._resolved(named | {key: value for key, value in schema.items() if key != "$ref"})
        options = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
        if len(options) == 1:
            return self._resolved(options[0] | {key: schema[key] for key in schema if key != "anyOf"})
        return schema

    def _add(self, schema: Schema, path: Path, label: str, required: bool) -> None:
        if "properties" not in schema or len(path) >= _DEEPEST:
            kind = self._kind(schema)
            self._fields.append(_Field(path, kind, _box(kind, schema, label), required))
            return
        for name, raw in schema["properties"].items():
            if not path and name in self._skip:
                continue
            inner, needed = self._resolved(raw), required and name in schema.get("required", ())
            if isinstance(default := schema.get("default"), Mapping) and name in default:
                inner = {**inner, "default": default[name]}
            if "properties" in inner and len(path) + 1 < _DEEPEST:
                with gr.Accordion(_label(name, inner), open=needed):
                    self._add(inner, (*path, name), "", needed)
            else:
                self._add(inner, (*path, name), _label(name, inner), needed)

    def _kind(self, schema: Schema) -> str:
        if "enum" in schema:
            return "choice"
        match schema.get("type"):
            case "integer" | "number":
                return "number"
            case "string" | "boolean" as kind:
                return str(kind)
            case "array" if self._resolved(schema.get("items", {})).get("type") in _SCALARS:
                return "lines"
        return "json" if "type" in schema else "any"


def _label(name: str, schema: Schema) -> str:
    """A title that somebody wrote, or else the name in words, which pydantic's own title garbles."""
    title = str(schema.get("title", name))
    own = re.sub(r"[\s_]", "", title).lower() != name.replace("_", "").lower()
    return title if own else re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).capitalize()


def _box(kind: str, schema: Schema, label: str) -> Any:
    value = _shown(kind, schema.get("default"))
    info = " ".join(filter(None, (schema.get("description"), _HINTS.get(kind)))) or None
    if kind == "choice":
        options = [(str(option), option) for option in schema["enum"]]
        first = value if "default" in schema else options[0][1]
        return gr.Dropdown(options, value=first, label=label, info=info, interactive=True)
    if kind == "boolean":
        return gr.Checkbox(value, label=label, info=info, interactive=True)
    if kind == "number":
        return gr.Number(value, label=label, info=info, interactive=True)
    return gr.Textbox(
        value,
        label=label,
        info=info,
        placeholder=next(map(str, schema.get("examples", ())), None),
        lines=3 if kind in ("lines", "json") or schema.get("maxLength", 0) > 1000 else 1,
        max_lines=14,
        interactive=True,
    )
