"""Finds a builder's own workflow by its file and name."""

import os
import sys
import traceback
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Workflow


def load_workflow(target: str) -> Workflow:
    """The workflow at FILE.py:NAME or module:NAME."""
    found = load(target)
    if not isinstance(found, Workflow):
        source, _, name = target.rpartition(":")
        kind, hint = type(found).__name__, _hint(_module(source))
        raise InvalidRequest(f"{name} in {source} is of type {kind}, not a flow.Workflow.{hint}")
    return found


def load(target: str) -> Any:
    """Whatever FILE.py:NAME or module:NAME names. Every failure is one line that gives its cause."""
    source, _, name = target.rpartition(":")
    if not source or not name.isidentifier():
        raise InvalidRequest(
            f"Give FILE.py:NAME or module:NAME, such as my_flow.py:workflow, not {target!r}."
        )
    module = _module(source)
    if not hasattr(module, name):
        raise InvalidRequest(f"{source} has nothing named {name}.{_hint(module)}")
    return getattr(module, name)


def _hint(module: ModuleType) -> str:
    names = [name for name, value in vars(module).items() if isinstance(value, Workflow)]
    return (
        f" Its workflows are: {', '.join(names)}."
        if names
        else " Make one with Workflow(step, inputs=[...])."
    )


def _module(source: str) -> ModuleType:
    path = Path(source).expanduser().resolve()
    is_file = source.lower().endswith(".py") or os.sep in source
    if is_file and not path.is_file():
        raise InvalidRequest(f"There is no file {source}.")
    if (folder := str(path.parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return _from_file(path) if is_file else import_module(source)
    except (Exception, SystemExit) as error:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
        ]
        where = f", at line {lines[-1]}" if lines else ""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        raise InvalidRequest(f"{source} does not import{where}: {cause}") from None


def _from_file(path: Path) -> ModuleType:
    """Under its own name if that is free, since stored runs name the types of their values by module."""
    for name in (path.stem, f"{path.stem}_workflow"):
        known = sys.modules.get(name)
        if known is None:
            break
        if getattr(known, "__file__", None) == str(path):
            return known
    loader = SourceFileLoader(name, str(path))
    spec = spec_from_loader(name, loader)
    assert spec
    sys.modules[name] = module = module_from_spec(spec)
    try:
        loader.exec_module(module)
    except BaseException:
        del sys.modules[name]
        raise
    return module
