"""The fields of a JSON Schema, drawn as Gradio components."""

import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import nullcontext
from itertools import groupby
from typing import Any

import gradio as gr

from tripdemo.views.forms import YES_OR_NO, Field, Schema, fields_of, read_form


class SchemaForm:
    """Make it inside a Gradio layout. `skip` names top-level fields that the caller asks for itself."""

    def __init__(self, schema: Schema, *, skip: Collection[str] = ()) -> None:
        self._fields = [field for field in fields_of(schema) if field.path and field.path[0] not in skip]
        self.boxes: list[Any] = []
        for section, members in groupby(self._fields, lambda field: field.section):
            fields = list(members)
            needed = any(field.required for field in fields)
            with gr.Accordion(section, open=needed) if section else nullcontext():
                self.boxes += map(_box, fields)

    def read(self, values: Iterable[Any]) -> Any:
        """The JSON that the values of `boxes` stand for."""
        pairs = zip(self._fields, values, strict=True)
        texts = {
            field.name: value if isinstance(value, str) else field.text_for(value) for field, value in pairs
        }
        return read_form(self._fields, texts)

    def fill(self, document: Any) -> dict[Any, Any]:
        """The values of the boxes for which `document` has one."""
        values = {}
        for field, box in zip(self._fields, self.boxes, strict=True):
            value = document
            for name in field.path:
                value = value.get(name, ...) if isinstance(value, Mapping) else ...
            if value is not ...:
                values[box] = _in_a_box(field, field.text_for(value))
        return values


def _in_a_box(field: Field, text: str) -> Any:
    if field.choices == YES_OR_NO:
        return text == "true"
    if field.kind == "number":
        return json.loads(text or "null")
    return (text or None) if field.choices else text


def _box(field: Field) -> Any:
    value = _in_a_box(field, field.value)
    shared: dict[str, Any] = {"label": field.label, "info": field.hint or None, "interactive": True}
    if field.choices == YES_OR_NO:
        return gr.Checkbox(value, **shared)
    if field.choices:
        return gr.Dropdown(
            list(field.choices), value=field.choices[0][1] if field.required else value, **shared
        )
    if field.kind == "number":
        return gr.Number(value, **shared)
    return gr.Textbox(
        value, placeholder=field.example or None, lines=3 if field.long else 1, max_lines=14, **shared
    )
