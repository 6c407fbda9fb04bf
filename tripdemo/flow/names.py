"""What a builder's function names: its constants, its defaults, and the variables round it."""

import dis
import inspect
import os
import site
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import tripdemo

STANDARD = (sysconfig.get_path("stdlib"), "<frozen")
INSTALLED = (*site.getsitepackages(), site.getusersitepackages())
_NOT_OWN = (*STANDARD, *INSTALLED, f"{Path(tripdemo.__file__).parent}{os.sep}")


def is_own(thing: Any) -> bool:
    try:
        return not inspect.getfile(thing).startswith(_NOT_OWN)
    except (TypeError, OSError):  # a built-in, or a class that was typed into a notebook
        return getattr(thing, "__module__", "") == "__main__"


def named_by(function: FunctionType, is_ours: Callable[[Any], bool] = is_own) -> Iterator[Any]:
    yield from (function.__defaults__, function.__kwdefaults__, function.__dict__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # a variable that has no value yet
            yield cell.cell_contents
    if not is_ours(function):
        return
    codes = [function.__code__]
    for code in codes:
        codes += (inner for inner in code.co_consts if isinstance(inner, CodeType))
        yield from (code.co_code, code.co_names, *(c for c in code.co_consts if not isinstance(c, CodeType)))
    steps = [step for code in codes for step in dis.get_instructions(code)]
    names = dict.fromkeys(step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    attributes = dict.fromkeys(name for code in codes for name in code.co_names)
    named = [function.__globals__[name] for name in names if name in function.__globals__]
    for value in named:
        if isinstance(value, ModuleType) and is_ours(value):
            inside = (vars(value)[name] for name in attributes if name in vars(value))
            named += [each for each in inside if not any(each is known for known in named)]
        yield value
