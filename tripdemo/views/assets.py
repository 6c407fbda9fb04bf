"""The scripts and styles of the viewer, the same for the live page and the offline report."""

from functools import cache
from importlib.resources import files

_SCRIPTS = (
    "dom",
    "figures",
    "run",
    "follow",
    "topology",
    "timeline",
    "inspector",
    "replay",
    "forms",
    "viewer",
)
_STYLES = ("base", "tabs", "trace", "forms")


def _read(name: str) -> str:
    return (files("tripdemo.views") / "static" / name).read_text(encoding="utf-8")


def _of_panels(suffix: str) -> list[str]:
    """What the workflows' own panels need, from the `view/static` folder of each."""
    folders = (package / "view" / "static" for package in (files("tripdemo") / "workflows").iterdir())
    found = [file for folder in folders if folder.is_dir() for file in folder.iterdir()]
    return [file.read_text(encoding="utf-8") for file in sorted(found, key=str) if file.name.endswith(suffix)]


@cache
def script() -> str:
    """The files share one scope, and add only `tripdemoViewer` to the page."""
    scopes = ["\n".join(_read(f"{name}.js") for name in _SCRIPTS), *_of_panels(".js")]
    return "".join(f'(() => {{\n"use strict";\n{scope}\n}})();\n' for scope in scopes)


@cache
def style() -> str:
    return "\n".join([*(_read(f"{name}.css") for name in _STYLES), *_of_panels(".css")])


def plotly_script() -> str:
    return (files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")
