"""Cases: a file's rows, with their columns matched to a workflow's inputs."""

import inspect
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from inspect import Parameter
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.evals.cells import Column, decimal_marks
from tripdemo.evals.rows import Cell, Row, folded, read_rows
from tripdemo.flow.inputs import reader_of
from tripdemo.trace.exact import digest
from tripdemo.trace.shapes import from_json
from tripdemo.trace.showing import jsonable
from tripdemo.words import clip

ABSENT: Any = Parameter.empty
_YES_OR_NO = {"yes": 1, "no": 0, "y": 1, "n": 0, "true": 1, "false": 0, "pass": 1, "fail": 0}
_folded = cache(folded)


@dataclass(frozen=True)
class Case:
    """`key` stays the same when the file is reordered or saved in another format."""

    key: str
    title: str
    inputs: dict[str, Any]
    row: Row
    columns: dict[str, Any]  # those that were asked for besides the inputs


class Sheet:
    """A file's rows, looked up by column. A name may have any letter case, and `a.b` reaches into `a`."""

    def __init__(
        self, path: Path, wanted: Collection[str], noun: str = "cases", *, all_count: bool = False
    ) -> None:
        self.path, self.rows = path, read_rows(path, wanted, all_count=all_count)
        if not self.rows:
            raise InvalidRequest(f"{path} has no {noun}. It needs a row for each, with: {', '.join(wanted)}.")
        self.names = list(dict.fromkeys(name for row in self.rows for name in row.values))
        self._columns: dict[str, Column] = {}
        if self._ends_in_a_total():
            raise self.rows[-1].problem("this is a total of the rows above, and not a case. Delete it.")

    @property
    def columns(self) -> list[str]:
        """The names, with `a.b` for each member of an object."""
        return list(dict.fromkeys(name for row in self.rows for name in _names(row.values)))

    def _marks(self) -> set[str]:
        return decimal_marks(value for row in self.rows for value in row.values.values())

    def _ends_in_a_total(self) -> bool:
        *above, last = self.rows
        if not any(
            isinstance(cell, Cell) and "total" in cell.lower().split() for cell in last.values.values()
        ):
            return False
        columns = ([self.value(row, name) for row in self.rows] for name in last.values)
        numeric = [column for column in columns if all(isinstance(each, int | float) for each in column)]
        return len(above) > 1 and any(math.isclose(sum(column[:-1]), column[-1]) for column in numeric)

    def has(self, name: str) -> bool:
        return any(_at(row.values, name) is not ABSENT for row in self.rows)

    def value(self, row: Row, name: str, annotation: Any = Any) -> Any:
        """ABSENT for an empty cell."""
        value = _at(row.values, name)
        if not isinstance(value, Cell):
            return value
        if name not in self._columns:
            self._columns[name] = Column((_at(each.values, name) for each in self.rows), self._marks)
        try:
            return self._columns[name].value(value, annotation) if value else ABSENT
        except ValueError as error:
            raise row.problem(f"{name}: {error}") from None

    def number(self, row: Row, name: str, advice: str = "") -> float | None:
        """None for an empty cell. Yes and no are 1 and 0."""
        value = self.value(row, name, float)
        if value is ABSENT or value is None:
            return None
        if isinstance(value, dict):
            parts = ", ".join(f"{name}.{key}" for key in value)
            raise row.problem(f"{name} holds several values. Name one with --label: {parts}.")
        if (number := as_number(value)) is None:
            raise row.problem(f"{name} must be a number, or yes or no, not {value!r:.40}.{advice}")
        return number

    def whole(self, row: Row) -> dict[str, Any]:
        return {name: None if (v := self.value(row, name)) is ABSENT else v for name in row.values}

    def lacks(self, name: str, advice: str = "") -> InvalidRequest:
        found = clip(", ".join(self.names), 200)
        return InvalidRequest(f"{self.path} has no column {name}. Its columns are: {found}. {advice}".strip())


def as_number(value: Any) -> float | None:
    with suppress(ValueError, TypeError, OverflowError):
        number = float(_YES_OR_NO.get(value.strip().lower(), value) if isinstance(value, str) else value)
        return number if abs(number) < 1e100 else None
    return None


def _names(values: Mapping[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield from (f"{name}.{inner}" for inner in _names(value)) if isinstance(value, dict) else [name]


def _at(values: Mapping[str, Any], name: str) -> Any:
    if name in values:
        return values[name]
    for key, value in values.items():
        if _folded(key) == _folded(name):
            return value
    head, dot, rest = name.partition(".")
    inner = _at(values, head) if dot else None
    return _at(inner, rest) if isinstance(inner, dict) else ABSENT


def _fields(annotation: Any) -> dict[str, Any]:
    is_model = inspect.isclass(annotation) and issubclass(annotation, BaseModel)
    return {f.alias or name: f.annotation for name, f in annotation.model_fields.items()} if is_model else {}


def names_in(parameters: Mapping[str, Parameter]) -> list[str]:
    return [name for key, each in parameters.items() for name in (key, *_fields(each.annotation))]


def _gathered(sheet: Sheet, row: Row, name: str, annotation: Any, bare: bool) -> Any:
    """A model is one column of JSON, or a column for each field: `name.field` or, if `bare`, `field`."""
    whole, fields = sheet.value(row, name, annotation), _fields(annotation)
    if not fields or isinstance(whole, dict):
        return whole
    found = {}
    for field, kind in fields.items():
        for column in [f"{name}.{field}", field] if bare else [f"{name}.{field}"]:
            if column.count(".") < 4 and (value := _gathered(sheet, row, column, kind, False)) is not ABSENT:
                found[field] = value
                break
    return found or whole


def cases_in(
    sheet: Sheet, parameters: Mapping[str, Parameter], columns: Mapping[str, Parameter]
) -> list[Case]:
    """`columns` are read besides the inputs, such as those that a scoring function names."""
    readers = {name: reader_of(parameter) for name, parameter in {**columns, **parameters}.items()}

    def read(row: Row, name: str, parameter: Parameter, bare: bool) -> Any:
        value = _gathered(sheet, row, name, parameter.annotation, bare)
        if value is ABSENT and parameter.default is not ABSENT:
            return parameter.default
        if value is ABSENT:
            names = names_in({name: parameter})
            raise (
                row.problem(f"it has no {name}.")
                if any(map(sheet.has, names))
                else sheet.lacks(" or ".join(names[:2]))
            )
        try:
            return from_json(readers[name], value)
        except ValidationError as error:
            prefix = () if _fields(parameter.annotation) and bare else (name,)
            faults = [{**fault, "loc": (*prefix, *fault["loc"]) or (name,)} for fault in error.errors()]
            wants_a_list = any(fault["type"] == "list_type" for fault in faults)
            hint = ' Write it as JSON, such as ["a", "b"].' if wants_a_list else ""
            raise row.problem(invalid(faults).message + hint) from None

    cases, seen = [], Counter[str]()
    for row in sheet.rows:
        inputs = {name: read(row, name, parameter, True) for name, parameter in parameters.items()}
        others = {name: read(row, name, parameter, False) for name, parameter in columns.items()}
        data = jsonable(inputs)
        seen[key := digest([data, jsonable(others)])] += 1
        cases.append(Case(f"{key}-{seen[key]}", title_of(data), inputs, row, others))
    return cases


def title_of(data: Any) -> str:
    texts = [text for text in _leaves(data) if text]
    return (
        clip(" · ".join(clip(text, max(30, 110 // len(texts))) for text in texts[:5]), 120) or "(no inputs)"
    )


def _leaves(data: Any) -> Iterator[str]:
    if isinstance(data, dict | Sequence) and not isinstance(data, str):
        for each in data.values() if isinstance(data, dict) else data:
            yield from _leaves(each)
    elif data is not None and not isinstance(data, bool):
        yield str(data)
