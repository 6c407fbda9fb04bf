"""Reading a table's cell as the value that it stands for."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from tripdemo.evals.rows import Cell

_NUMBER = re.compile(
    r"[+\-−]?(\d+([.,]\d+)?|[.,]\d+|\d{1,3}([.,' \xa0\u202f]\d{3})+([.,]\d+)?)([eE][+-]?\d+)?"
)
_EITHER = re.compile(r"[+\-−]?[1-9]\d{0,2}[.,]\d{3}")
_TRUTH = {"true": True, "false": False}


class Column:
    """The cells of one column, which say together what one alone may not: which mark is the decimal one."""

    def __init__(self, cells: Iterable[Any]) -> None:
        self._cells = [cell for cell in cells if isinstance(cell, Cell) and cell]

    @cached_property
    def _marks(self) -> set[str]:
        clear = [cell for cell in self._cells if _NUMBER.fullmatch(cell) and not _EITHER.fullmatch(cell)]
        return set(filter(None, map(_decimal_mark, clear)))

    @cached_property
    def _kind(self) -> Any:
        """What a column holds that nothing has given a type. A number with a leading zero is a code."""
        if all(_NUMBER.fullmatch(cell) and not re.match(r"\+|0\d", cell) for cell in self._cells):
            return float
        if all(cell.lower() in _TRUTH for cell in self._cells):
            return bool
        return (
            list if all(not isinstance(_json(cell), str) and cell[0] in "[{" for cell in self._cells) else str
        )

    def value(self, cell: Any, annotation: Any = Any) -> Any:
        """As JSON would hold it, for a validator to read. Raises ValueError for an ambiguous number."""
        if not isinstance(cell, Cell):
            return cell
        kinds = _kinds(annotation)
        kinds = {self._kind} if Any in kinds else kinds
        if str in kinds:
            return str(cell)
        if kinds & {int, float, Decimal} and _NUMBER.fullmatch(cell):
            digits = self._digits(cell)
            return (
                digits
                if Decimal in kinds
                else int(digits)
                if digits.lstrip("+-").isdigit()
                else float(digits)
            )
        if bool in kinds:
            return _TRUTH.get(cell.lower(), str(cell))
        return _json(cell) if cell[:1] in ("[", "{") or cell == "null" else str(cell)

    def _digits(self, text: str) -> str:
        mark = _decimal_mark(text)
        if _EITHER.fullmatch(text):
            if len(self._marks) != 1 and mark == ",":
                whole = text.replace(",", "")
                raise ValueError(f"{text} could be {whole} or {text.replace(',', '.')}. Write one of those.")
            mark = next(iter(self._marks)) if len(self._marks) == 1 else "."
        kept = (
            letter for letter in text.replace("−", "-") if letter == mark or letter not in ".,' \xa0\u202f"
        )
        return "".join(kept).replace(",", ".")


def _decimal_mark(number: str) -> str:
    marks = re.findall(r"[.,]", number)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _json(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    return str(cell)


def _kinds(annotation: Any) -> set[Any]:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kinds(parts[0])
    if origin is Literal:
        return set(map(type, parts))
    if origin in (Union, UnionType):
        return set().union(*map(_kinds, parts)) - {NoneType}
    return {origin or annotation}
