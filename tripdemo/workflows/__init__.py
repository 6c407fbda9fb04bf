"""The app's workflows, one folder each, in the order of their tabs."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

    from tripdemo.runs.entry import Entry

FOLDERS = ("trip", "story", "codegen", "desk")


def entries() -> list[Entry]:
    return [import_module(f"{__name__}.{folder}.entry").ENTRY for folder in FOLDERS]


def add_commands(app: Typer, evals: Typer) -> None:
    """Let each workflow that has a `command.py` add to `tripdemo` and to `tripdemo eval`."""
    for folder in FOLDERS:
        if find_spec(module := f"{__name__}.{folder}.command"):
            import_module(module).add_commands(app, evals)
