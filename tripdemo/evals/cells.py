"""Reading a table's cell as the value that it stands for."""

import json
import re
from collections.abc import Callable, Iterable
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
_PLAIN = re.compile(r"-?\d+(\.\d+)?")  # as most of a large table is
_TRUTH = {"true": True, "false": False}


class Column:
    """The cells of one column, which say together what one alone may not: which mark is the decimal one."""

    def __init__(self, cells: Iterable[Any], table: Callable[[], set[str]]) -> None:
        self._cells, self._table = [cell for cell in cells if isinstance(cell, Cell) and cell], table

    @cached_property
    def _marks(self) -> set[str]:
        return decimal_marks(self._cells) or self._table()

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
            digits = self._digits(cell, whole=kinds == {int})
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

    def _digits(self, text: str, whole: bool) -> str:
        if _PLAIN.fullmatch(text) and not _EITHER.fullmatch(text):
            return text
        mark = _decimal_mark(text)
        if _EITHER.fullmatch(text):
            if whole and not text.endswith("000"):
                mark = ""
            elif len(self._marks) == 1:
                [mark] = self._marks
            elif mark == "," or whole:
                large, small = text.replace(mark, ""), float(text.replace(",", ".").replace("−", "-"))
                raise ValueError(f"{text} could be {large} or {small:g}. Write one of those.")
        kept = (
            letter for letter in text.replace("−", "-") if letter == mark or letter not in ".,' \xa0\u202f"
        )
        return "".join(kept).replace(",", ".")


def decimal_marks(cells: Iterable[Any]) -> set[str]:
    """Those of the numbers that can be read in only one way."""
    numbers = (cell for cell in cells if isinstance(cell, Cell) and _NUMBER.fullmatch(cell))
    return {_decimal_mark(cell) for cell in numbers if not _EITHER.fullmatch(cell)} - {""}


def _decimal_mark(number: str) -> str:
    marks = re.findall(r"[.,]", number)
    return marks[-1] if marks and marks.count(marks[-1]) == 1 else ""


def _json(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    return str(cell)


def _kinds(annotation: Any) -> set[Any]:
    if type(annotation) is type:
        return {annotation}
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kinds(parts[0])
    if origin is Literal:
        return set(map(type, parts))
    if origin in (Union, UnionType):
        return set().union(*map(_kinds, parts)) - {NoneType}
    return {origin or annotation}
