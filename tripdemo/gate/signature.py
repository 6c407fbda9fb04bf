"""What a tool's own signature and docstring say of it and of each parameter."""

import re
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic_core import PydanticUndefined, to_jsonable_python

from tripdemo.flow import Tool
from tripdemo.gate.units import CENT, SPELLING, scales_in, units_in
from tripdemo.models.schema import Schema, inlined
from tripdemo.words import clip, heading, listed

REQUIRED: Any = PydanticUndefined
_CENTS = re.compile(rf",? in (?:\w+ )?(?:{CENT.spelling})\b|[_ ]?(?:in_?)?cents\b", re.IGNORECASE)
_NOT_ITS_UNIT = re.compile(
    rf"\b(?:(?:not|no|never|rather than|instead of) (?:in |as )?(?:{SPELLING})(?!\w)|per (?!cent)\w+)"
)


def _opening(docstring: str) -> str:
    return re.split(r"\n\s*(?:Args:|Arguments:|Parameters|Returns:|:param)", docstring)[0]


@dataclass(frozen=True)
class Parameter:
    """`about` is its own description, and `docstring` the tool's. No model or finding shows a `default`."""

    name: str
    schema: Schema
    about: str = ""
    docstring: str = ""
    default: Any = field(default=REQUIRED, repr=False)

    @classmethod
    def of(cls, name: str, schema: Schema, docstring: str, default: Any = REQUIRED) -> Self:
        options = [each for each in schema.get("anyOf", ()) if each.get("type") != "null"]
        schema = options[0] | schema if len(options) == 1 else schema
        # Its entry in a docstring of the Google, Sphinx or NumPy style, with the lines indented below.
        entry = rf"^( *)(?:[-*] |:param (?:\S+ )?)?{re.escape(name)} ?(?:\(.*?\))?:(.*(?:\n\1 .*)*)"
        found = re.search(entry, docstring, re.MULTILINE)
        about = schema.get("description") or (found[2] if found else "")
        return cls(name, schema, clip(about, 300), docstring, default)

    @property
    def kind(self) -> str:
        return str(self.schema.get("type", "any"))

    @property
    def choices(self) -> tuple[Any, ...]:
        return tuple(self.schema.get("enum", ()))

    @property
    def wording(self) -> str:
        return f"{heading(self.name)}. {self.about}".lower()

    @property
    def on_units(self) -> tuple[str, str]:
        """Its own words and those on the whole tool, less the units that they rule out, as in "not cents"."""
        return _NOT_ITS_UNIT.sub("", self.wording), _NOT_ITS_UNIT.sub("", _opening(self.docstring).lower())

    @property
    def scales(self) -> set[int]:
        return {100} if CENT in units_in(heading(self.name)) else scales_in(self.on_units[0])

    @property
    def is_in_cents(self) -> bool:
        return self.kind in ("integer", "number") and self.scales == {100}

    @property
    def label(self) -> str:
        """Its name for the model. A small model slips when it converts a sum, so it never hears of cents."""
        return _CENTS.sub("", self.name) or "amount" if self.is_in_cents else self.name

    @property
    def item(self) -> "Parameter":
        return self.of(self.name, {"description": self.about} | self.schema.get("items", {}), self.docstring)

    @property
    def members(self) -> list["Parameter"]:
        members = self.schema.get("properties", {}).items()
        return [self.of(name, each, self.docstring, each.get("default", REQUIRED)) for name, each in members]

    def __str__(self) -> str:
        kind = listed(map(str, self.choices), "or") or self.schema.get("format", self.kind)
        kind, about = ("number", _CENTS.sub("", self.about)) if self.is_in_cents else (kind, self.about)
        line = f"- {self.label} ({kind}{'' if self.default is REQUIRED else ', optional'})"
        inner = (
            f"\n  {member}" for member in self.members or (self.kind == "array" and self.item.members) or ()
        )
        return f"{line}: {about}".removesuffix(": ") + "".join(inner)


class Signature:
    def __init__(self, tool: Tool) -> None:
        schemas = inlined(tool.parameters.model_json_schema()).get("properties", {})
        fields = tool.parameters.model_fields
        self.defaults = {
            name: each.get_default(call_default_factory=True)
            for name, each in fields.items()
            if not each.is_required()
        }
        as_json = to_jsonable_python(self.defaults, fallback=repr)
        self.parameters = [
            Parameter.of(
                name, schemas.get(each.alias or name, {}), tool.description, as_json.get(name, REQUIRED)
            )
            for name, each in fields.items()
        ]
        self.summary = f"{tool.name}: {clip(_opening(tool.description), 600)}"
        self.in_full = "\n".join([self.summary, *map(str, self.parameters)])
