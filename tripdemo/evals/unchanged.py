"""Telling whether an interrupted experiment would go on with the code that it began with."""

import hashlib
import os
import secrets
import sys
import time
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

from tripdemo.evals.reach import reach
from tripdemo.flow.names import INSTALLED, STANDARD
from tripdemo.flow.rehearsal import REHEARSAL
from tripdemo.trace.exact import ADDRESS, digest

_BEGAN, _THIS_PROCESS = time.time(), secrets.token_hex(8)
_LARGE = 2**23  # bytes; such a file goes by its size and time
_read: set[str] = set()
_written: set[str] = set()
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


def used(known: Collection[str], *, modules: bool) -> dict[str, str]:
    """A stamp for each file that is not `known`: those that trials have read, and with `modules` the code."""
    _watch_files()
    files = {file for file in _read.copy() - _written.copy() if not file.startswith((*STANDARD, *INSTALLED))}
    _read.clear()
    for name, module in list(sys.modules.items()) if modules else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        # A library goes by its first file, which any upgrade rewrites.
        if isinstance(file, str) and (
            "." not in name if file.startswith(INSTALLED) else not file.startswith(STANDARD)
        ):
            files.add(file)
    return {file: _stamp(file) for file in sorted(files) if file not in known and Path(file).is_file()}


@cache
def _watch_files() -> None:
    """A prompt that a step reads from a file counts as its code. A file that a step writes does not."""

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and REHEARSAL.get(None) and isinstance(arguments[0], str | os.PathLike):
            file = str(Path(arguments[0]).absolute())
            if not file.startswith(("/proc/", "/sys/")) and not file.endswith(".pyc"):
                (_written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else _read).add(file)

    sys.addaudithook(hear)


def are_unchanged(stamps: Mapping[str, str]) -> bool:
    return bool(stamps) and all(_stamp(file) == stamp for file, stamp in stamps.items())


def _stamp(file: str) -> str:
    try:
        state = Path(file).stat()
        content = (
            Path(file).read_bytes()
            if state.st_size < _LARGE
            else f"{state.st_size} {state.st_mtime}".encode()
        )
    except OSError:
        return ""
    # A file that was edited while this process ran may not hold the code that the process has.
    return hashlib.blake2b(content, digest_size=10).hexdigest() + (
        _THIS_PROCESS if state.st_mtime > _BEGAN else ""
    )
