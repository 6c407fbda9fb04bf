"""The rows of a file of cases: JSON Lines, a JSON array, a workbook, or CSV as people save it."""

import csv
import io
import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from tripdemo.errors import InvalidRequest, TooLarge
from tripdemo.evals.workbooks import Records, worksheets
from tripdemo.files import json_values, text_of
from tripdemo.trace.plain import plain

MAX_BYTES, MAX_ROWS = 50 * 2**20, 100_000
_TITLE_ROWS = 30
_SEPARATORS = (",", ";", "\t", "|")
_FORMULA = r"(?='*[=+\-@\t\r＝＋－＠])"
_APOSTROPHE = re.compile(rf"\A'(?=\s*{_FORMULA})")
# The ways in which a file may hold a table: by the separator of a text, or by the sheet of a workbook.
Readings = Mapping[str, Callable[[], Records]]


class Cell(str):
    """Text from a table, which has yet to be read as a number, a list or whatever its column holds."""

    __slots__ = ()


@dataclass(frozen=True)
class Row:
    where: str  # such as "cases.csv, line 3"
    values: dict[str, Any]

    def problem(self, text: str) -> InvalidRequest:
        return InvalidRequest(f"{self.where}: {text}")


def folded(name: str) -> str:
    """`Trip Type`, `trip_type` and `tripType` are one name."""
    return re.sub(r"[\W_]", "", name).casefold()


def as_cell(value: Any) -> Any:
    """For writing: a spreadsheet runs text that begins like a formula, unless an apostrophe comes first."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return re.sub(rf"\A(?=\s*{_FORMULA})", "'", plain(text))


def read_rows(path: Path, wanted: Collection[str], *, all_count: bool = False) -> list[Row]:
    """A table's header is the first row that has the most of the `wanted` names.

    No two columns may have one of those names or, if `all_count`, any one name.
    """
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise TooLarge(f"{path} is over {MAX_BYTES // 2**20} MB. Measure a sample of it.")
    rows = list(islice(_rows_in(path, data, wanted, all_count), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS:
        raise TooLarge(f"{path} has more than {MAX_ROWS:,} rows. Measure a sample of it.")
    return rows


def _rows_in(path: Path, data: bytes, wanted: Collection[str], all_count: bool) -> Iterator[Row]:
    if data.startswith(b"PK\x03\x04"):
        return _table_rows(path, worksheets(path, data), wanted, all_count)
    text = re.sub(r"\r+\n?", "\n", text_of(data))
    if "\0" in text or data.startswith((b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")):
        raise InvalidRequest(f"{path} is not text. Save it as .xlsx, or as CSV or JSON Lines in UTF-8.")
    is_json = re.match(r"\s*(```.*\s*)?(\{|\[\s*[{\]])", text)
    if is_json or path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _json_rows(path, text)
    return _table_rows(path, {each: partial(_records, text, each) for each in _SEPARATORS}, wanted, all_count)


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    line, before = 1, 0
    try:
        for number, (at, value) in enumerate(json_values(text, open_array=True), 1):
            breaks = text.count("\n", before, at)
            line, before = line + breaks, at
            where = f"{path}, line {line}" + (f", case {number}" if number > 1 and not breaks else "")
            if not isinstance(value, dict):
                raise InvalidRequest(f"{where}: a case is a JSON object, with a member for each input.")
            yield Row(where, plain(value))
    except json.JSONDecodeError as error:
        line = text[: error.pos].rstrip().count("\n") + 1 if error.pos >= len(text) else error.lineno
        cause = error.msg[:1].lower() + error.msg[1:]
        raise InvalidRequest(f"{path}, line {line}: this is not JSON ({cause}).") from None


def _records(text: str, separator: str) -> Records:
    """Each record that holds anything, with the line on which it begins."""
    csv.field_size_limit(MAX_BYTES)
    # Strictly, a quote that never closes is an error. Otherwise it would swallow the rows after it.
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True), 1
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error:
        raise _OpenQuote(line) from None


class _OpenQuote(Exception):
    pass


def _header(readings: Readings, wanted: Collection[str]) -> tuple[str, int, list[str]]:
    names = set(map(folded, wanted))
    best: tuple[tuple[int, int, int], str, int, list[str]] = ((-1, 0, 0), next(iter(readings)), 0, [])
    for reading, records in readings.items():
        top: list[tuple[int, list[str]]] = []
        with suppress(_OpenQuote):
            top.extend(islice(records(), _TITLE_ROWS))
        for place, (line, cells) in enumerate(top):
            found = names & {folded(part) for cell in cells for part in (cell, cell.partition(".")[0])}
            overflowing = any(any(later[len(cells) :]) for _, later in top[place:])
            # With none of the names to go by, the widest row is the likeliest header.
            merit = (len(found), not overflowing if found else sum(map(bool, cells)), -line)
            if merit > best[0]:
                best = (merit, reading, line, cells)
    return best[1:]


def _table_rows(path: Path, readings: Readings, wanted: Collection[str], all_count: bool) -> Iterator[Row]:
    reading, first, header = _header(readings, wanted)
    names = [folded(name) for name in header]
    counting = [*wanted, *filter(None, header)] if all_count else wanted
    if twice := [name for name in counting if names.count(folded(name)) > 1 and header.count(name) != 1]:
        raise InvalidRequest(f"{path}, line {first}: more than one column is named {twice[0]}.")
    try:
        for line, cells in readings[reading]():
            if line <= first or cells == header or cells == ["```"]:
                continue
            if reading in _SEPARATORS and any(cells[len(header) :]):
                problem = f"it has more cells than the header. Put quotes round text that holds {reading!r}."
                raise InvalidRequest(f"{path}, line {line}: {problem}")
            cells += [""] * (len(header) - len(cells))
            texts = (Cell(_APOSTROPHE.sub("", cell)) for cell in cells)
            yield Row(f"{path}, line {line}", {k: v for k, v in zip(header, texts, strict=False) if k})
    except _OpenQuote as quote:
        raise InvalidRequest(
            f"{path}, line {quote}: a quoted cell does not end at its closing quote. "
            'Inside one, write a quote as "".'
        ) from None
