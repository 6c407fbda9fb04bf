"""Pydantic's JSON Schemas, rewritten as servers accept them."""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

_NOT_STRICT = ("default", "title", "discriminator", "uniqueItems", "examples")
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_BASIC = ("type", "description", "enum", "properties", "required", "items")
_MOST_NESTED = 4  # definitions inside one another, which bounds the size of an inlined schema


def _with_children(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    """A copy in which `change` has been applied to each schema directly inside `node`."""
    node = dict(node)
    for key in node.keys() & {"properties", "$defs"}:
        node[key] = {name: change(child) for name, child in node[key].items()}
    for key in node.keys() & {"anyOf", "oneOf", "allOf", "prefixItems"}:
        node[key] = [change(child) for child in node[key]]
    for key in node.keys() & {"items", "additionalProperties", "propertyNames"}:
        if isinstance(node[key], dict):
            node[key] = change(node[key])
    return node


@lru_cache(maxsize=128)
def response_format(model: type[BaseModel]) -> Schema:
    """Strict mode cannot say "any keys" or "any value", so a model that does is sent as not strict."""
    source = model.model_json_schema()
    strict = True

    def tighten(node: Schema) -> Schema:
        nonlocal strict
        if "$ref" in node:  # may have no siblings
            return {"$ref": node["$ref"]}
        node = {"anyOf" if key == "oneOf" else key: node[key] for key in node if key not in _NOT_STRICT}
        if node.get("format") not in _FORMATS:
            node.pop("format", None)
        if "const" in node:
            node["enum"] = [node.pop("const")]
        node = _with_children(node, tighten)
        if "properties" in node:
            node |= {"required": list(node["properties"]), "additionalProperties": False}
        elif node.get("type") == "object" or "prefixItems" in node or not node.keys() & {"type", "anyOf"}:
            strict = False
        return node

    if "$ref" in source:  # a model that contains itself
        source = {**source["$defs"][source["$ref"].rpartition("/")[2]], "$defs": source["$defs"]}
    schema = tighten(source)
    name = re.sub(r"[^A-Za-z0-9_-]", "_", model.__name__)[:64]
    return {"type": "json_schema", "json_schema": {"name": name, "strict": strict, "schema": schema}}


def inlined(schema: Schema) -> Schema:
    """With each definition written out where it is used, since Ollama drops a `$ref` from a tool's schema."""
    definitions = schema.get("$defs", {})

    def inline(node: Schema, within: tuple[str, ...]) -> Schema:
        if "$ref" in node:
            name = node["$ref"].rpartition("/")[2]
            defined = definitions.get(name, {})
            if name in within or ("properties" in defined and len(within) >= _MOST_NESTED):
                defined = {"type": defined.get("type", "object")}
            node, within = defined | node, (*within, name)
        kept = {key: value for key, value in node.items() if key not in ("$ref", "$defs", "discriminator")}
        return _with_children(kept, partial(inline, within=within))

    return inline(schema, ()) if definitions else schema


def basic(node: Schema) -> Schema:
    """An inlined schema in the few keywords that every server takes. The tool still checks its arguments."""
    choices = [each for each in node.get("anyOf") or node.get("oneOf") or () if each.get("type") != "null"]
    node = choices[0] | node if choices else node
    if "const" in node:
        node = node | {"enum": [node["const"]]}
    return _with_children({key: node[key] for key in _BASIC if key in node}, basic)
