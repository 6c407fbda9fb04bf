"""The sheets of an .xlsx workbook, with each cell as the text that CSV would hold."""

import io
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from functools import partial
from pathlib import Path
from typing import Any

from tripdemo.errors import InvalidRequest, TooLarge

Records = Iterator[tuple[int, list[str]]]  # each row that holds anything, with its number
_MOST_UNZIPPED, _MOST_COLUMNS = 200 * 2**20, 1000


def worksheets(path: Path, data: bytes) -> dict[str, Callable[[], Records]]:
    """Those that are not hidden, by name. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    with _as_a_workbook(path):
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > _MOST_UNZIPPED:
            raise TooLarge(f"{path} is over {_MOST_UNZIPPED // 2**20} MB once unzipped. Measure a sample.")
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        return {sheet.title: partial(_records, path, sheet) for sheet in shown or [book.worksheets[0]]}


def _records(path: Path, sheet: Any) -> Records:
    with _as_a_workbook(path):
        sheet.reset_dimensions()  # some programs state a wrong size
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(cells := [_text(value) for value in values[:_MOST_COLUMNS]]):
                yield number, cells


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        return (value.date() if value.time() == time() else value).isoformat()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value).strip()


@contextmanager
def _as_a_workbook(path: Path) -> Iterator[None]:
    try:
        yield
    except TooLarge:
        raise
    except Exception:  # the zip and XML readers share no base
        raise InvalidRequest(
            f"{path} is not an .xlsx workbook, or is damaged. Save it as CSV, or as one."
        ) from None
