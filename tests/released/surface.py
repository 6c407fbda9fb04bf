"""What a program can rely on: the names, routes, settings and commands that the manual and examples show.

At each release, in that release's folder: python tests/released/surface.py > tests/released/COMMIT.json
"""

import dataclasses
import inspect
import json
import re
from importlib import import_module
from pathlib import Path

from pydantic import BaseModel

PACKAGES = ["flow", "trace", "models", "gate", "trip", "story", "codegen", "web", "views"]
SINGLE = {
    "models.decision_choice": ["decision_model"],
    "models.decisions": ["Choice", "YesNo"],
    "settings": ["Settings", "load_settings"],
    "trace.importing": ["read_traces"],
    "trace.otlp": ["otlp_listener", "to_otlp"],
    "web.viewer": ["Viewer", "routes"],
    "trace.events": ["EVENTS"],
    "testing": ["ScriptedModel", "tool_call"],
    "world": ["RouteBrief", "TAGS", "plan_route", "resolve", "warm_up"],
}


def call_of(function):
    """Its parameters in order: `name=` has a default, and `*name` is given by keyword only."""
    marks = {"KEYWORD_ONLY": "*", "VAR_POSITIONAL": "...", "VAR_KEYWORD": "**"}
    return " ".join(
        marks.get(one.kind.name, "") + one.name + ("=" if one.default is not one.empty else "")
        for one in inspect.signature(function).parameters.values()
    )


def describe(name, value):
    if not inspect.isclass(value):
        return {name: call_of(value) if inspect.isfunction(value) else None}
    found = {name: None}
    if issubclass(value, BaseModel):
        fields = value.model_fields.items()
        found[name] = " ".join(f"*{field}{'' if about.is_required() else '='}" for field, about in fields)
    elif inspect.isfunction(value.__init__) and not getattr(value, "_is_protocol", False):
        found[name] = call_of(value.__init__)
    if dataclasses.is_dataclass(value):
        found |= {f"{name}.{one.name}": None for one in dataclasses.fields(value) if one.name[0] != "_"}
    for base in reversed(value.__mro__):
        for member, inner in vars(base).items() if base.__module__.startswith("tripdemo") else ():
            if not member.startswith(("_", "model_")):
                found[f"{name}.{member}"] = call_of(inner) if inspect.isfunction(inner) else None
    return found


def names():
    errors = [name for name, value in vars(import_module("tripdemo.errors")).items() if is_error(value)]
    packages = {package: import_module(f"tripdemo.{package}").__all__ for package in PACKAGES}
    found = {}
    for module, listed in (packages | SINGLE | {"errors": errors}).items():
        for name in listed:
            found |= describe(f"{module}.{name}", getattr(import_module(f"tripdemo.{module}"), name))
    return found


def is_error(value):
    return inspect.isclass(value) and issubclass(value, Exception)


def routes(openapi):
    """Each route's request fields, as a signature, and the fields of its reply."""

    def fields(schema, path=""):
        if "$ref" in schema:
            schema = openapi["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for option in schema.get("anyOf", ()):
            yield from fields(option, path)
        if "items" in schema:
            yield from fields(schema["items"], path)
        for name, inner in schema.get("properties", {}).items() if path.count(".") < 3 else ():
            yield f"{path}{name}", name in schema.get("required", ())
            yield from fields(inner, f"{path}{name}.")

    def of(part):
        return dict(fields(part.get("content", {}).get("application/json", {}).get("schema", {})))

    found = {}
    for path, methods in openapi["paths"].items():
        for method, about in methods.items():
            takes = of(about.get("requestBody", {})).items()
            route = f"{method.upper()} {path}"
            found[route] = " ".join(f"*{name}{'' if needed else '='}" for name, needed in takes)
            found[f"{route} gives"] = " ".join(f"*{name}=" for name in of(about["responses"]["200"]))
    return found


def variables():
    from tripdemo.settings import DeskSettings, Settings

    return {
        about.validation_alias or f"{model.model_config['env_prefix']}{name}".upper(): None
        for model in (Settings, DeskSettings)
        for name, about in model.model_fields.items()
    }


def commands():
    from typer.main import get_command

    from tripdemo.cli import app

    found, waiting = {}, [("tripdemo", get_command(app))]
    for name, command in waiting:
        found[name] = " ".join(
            ("*" + option if option.startswith("-") else "argument") + ("" if one.required else "=")
            for one in command.params
            for option in (*one.opts, *one.secondary_opts)
        )
        waiting += [(f"{name} {word}", inner) for word, inner in getattr(command, "commands", {}).items()]
    return found


def surface(openapi):
    return names() | routes(openapi) | variables() | commands()


def as_shown(found, root):
    """Only what the manual or an example spells out, with the parameters that a caller could have learnt."""
    pages = [path.read_text(encoding="utf-8") for path in (root / "README.md", *root.glob("docs/*.md"))]
    code = [span for page in pages for span in re.findall(r"(?s)```.*?```|`[^`\n]+`", page)]
    code += [path.read_text(encoding="utf-8") for path in root.glob("examples/*.py")]
    words = set(re.findall(r"\w+", " ".join(code)))

    def is_shown(name):
        if name.isupper() and " " not in name:  # the manual leaves out a setting's prefix
            return any(name.removeprefix(prefix) in words for prefix in ("", "TRIPDEMO_", "TRIPDEMO_GATE_"))
        parts = re.findall(r"\w+", re.sub(r"\{\w+\}| gives$", "", name))
        return words.issuperset(parts if " " in name else parts[1:][-2:])

    def is_known(parameter):
        is_optional_keyword = parameter.startswith("*") and parameter.endswith("=")
        return not is_optional_keyword or words.issuperset(re.findall(r"\w+", parameter))

    return {
        name: signature and " ".join(filter(is_known, signature.split()))
        for name, signature in found.items()
        if is_shown(name)
    }


if __name__ == "__main__":
    from tests.support.app import App

    with App() as app:
        print(json.dumps(as_shown(surface(app.http.get("/openapi.json").json()), Path.cwd()), indent=0))
