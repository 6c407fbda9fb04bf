"""Telling whether an interrupted experiment would go on with the code that it began with."""

import hashlib
import secrets
import sys
import time
from collections.abc import Collection, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from tripdemo.evals.reach import INSTALLED, STANDARD, reach
from tripdemo.trace.exact import ADDRESS, digest

_BEGAN, _THIS_PROCESS = time.time(), secrets.token_hex(8)
_marks: dict[int, tuple[Any, str]] = {}  # by id, with the object so that the id stays its own


def mark_of(root: Any) -> str:
    """A hash of the functions and values that a step or a function can reach, as they first were."""
    if id(root) not in _marks:
        _marks[id(root)] = root, digest([_spelt(each) for each in reach(root)])
    return _marks[id(root)][1]


def _spelt(each: Any) -> str:
    if isinstance(each, str | bytes | int | float):
        return repr(each)
    if isinstance(each, FunctionType | type):
        return f"{each.__module__}:{each.__qualname__}"
    if isinstance(each, list | tuple | dict | set | frozenset) or type(each).__module__.startswith(
        "tripdemo."
    ):
        return type(each).__name__
    try:
        return ADDRESS.sub("", repr(each))
    except Exception:
        return type(each).__name__


def loaded(known: Collection[str]) -> dict[str, str]:
    """A stamp for each file of a loaded module that is not `known`. A library goes by its first file."""
    stamps = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or file in known:
            continue
        if "." not in name if file.startswith(INSTALLED) else not file.startswith(STANDARD):
            stamps[file] = _stamp(file)
    return stamps


def are_unchanged(stamps: Mapping[str, str]) -> bool:
    return bool(stamps) and all(_stamp(file) == stamp for file, stamp in stamps.items())


def _stamp(file: str) -> str:
    try:
        content, edited = Path(file).read_bytes(), Path(file).stat().st_mtime
    except OSError:
        return ""
    # A file that was edited while this process ran may not hold the code that the process has.
    return hashlib.blake2b(content, digest_size=10).hexdigest() + (_THIS_PROCESS if edited > _BEGAN else "")
