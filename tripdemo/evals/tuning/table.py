"""Votes from a table that any tool recorded."""

from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tripdemo.errors import InvalidRequest
from tripdemo.evals.cases import ABSENT, Sheet, as_number
from tripdemo.evals.rows import folded
from tripdemo.evals.tuning.votes import Floats, Votes
from tripdemo.words import counted, few

MOST_JUDGES = 30
_NOT_JUDGES = {"id", "index", "row", "line", "case", "item", "no", "nr", "number", "group", "labelscale"}
_VOTES = "votes."


def by_judge(pairs: Iterable[str], flag: str) -> dict[str, float]:
    """From such texts as `gpt-4=0.15`."""
    numbers = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.rpartition("="))
        if not name or (number := as_number(text.removeprefix("$").replace(",", "."))) is None:
            raise InvalidRequest(f"{flag} takes a judge and a number, such as critic=0.15, not {pair}.")
        numbers[name] = number
    return numbers


def in_table(
    path: Path, label: str, group: str | None = None, judges: Sequence[str] = (), limit: int | None = None
) -> Votes:
    """Unless `judges` names their columns, each column of numbers is a judge."""
    sheet = Sheet(path, [label, *filter(None, [group]), *judges], "votes", all_count=True)
    for name, advice in (
        (label, "Name the column of labels with --label."),
        *((n, "") for n in (group, *judges)),
    ):
        if name and not sheet.has(name):
            raise sheet.lacks(name, advice)
    sheet.rows, notes = sheet.rows[:limit], []
    others = [name for name in sheet.columns if folded(name) not in (folded(label), folded(group or ""))]
    columns = list(dict.fromkeys(judges)) or _judges_among(others, label, sheet)
    if not judges and (left := [name for name in others if name not in columns and name != "label_scale"]):
        notes.append(f"Not taken for judges: {few(left, 6)}. To name the judges, use --judge.")
    if group is None and "group" in map(folded, others):
        notes.append("The column group was not used. If its rows belong together, give --group group.")
    if not 1 <= len(columns) <= MOST_JUDGES:
        found = counted(len(columns), "column")
        raise InvalidRequest(f"{sheet.path} has {found} of votes. It needs from 1 to {MOST_JUDGES}.")
    if folded(label) in map(folded, columns):
        raise InvalidRequest(f"{label} holds the labels, so it cannot be a judge.")
    labels = np.array([sheet.number(row, label) for row in sheet.rows], float)
    advice = " Leave it empty if the judge abstained."
    scores = np.array([[sheet.number(row, name, advice) for name in columns] for row in sheet.rows], float)
    rows = np.flatnonzero(np.isfinite(labels))
    if len(rows) < len(labels):
        notes.append(f"Left out: {counted(len(labels) - len(rows), 'row')} with no {label}.")
    if len(set(labels[rows])) < 2:
        raise _one_label(sheet, label, labels, rows)
    names = [sheet.value(sheet.rows[at], group, str) if group else None for at in rows]
    return Votes(
        source=sheet.path.name,
        judges=tuple(name.removeprefix(_VOTES) for name in columns),
        scores=scores[rows],
        labels=labels[rows],
        groups=[f"row {at}" if name in (None, ABSENT) else f"group {name}" for at, name in enumerate(names)],
        notes=tuple(notes),
    )


def _judges_among(columns: list[str], label: str, sheet: Sheet) -> list[str]:
    """Those under `votes`, as in downloaded ratings. Or else any that mostly holds numbers, but no id."""
    if marked := [name for name in columns if name.startswith(_VOTES)]:
        return marked
    beside_label = f"{label.rpartition('.')[0]}."  # such as human.coherence, beside human.overall

    def holds_votes(name: str) -> bool:
        values = (sheet.value(row, name, float) for row in sheet.rows)
        cells = list(islice((cell for cell in values if cell not in (None, ABSENT)), 1000))
        numbers = [number for number in map(as_number, cells) if number is not None]
        counts_rows = len(numbers) > 10 and bool(np.all(np.diff(numbers) == 1))
        return 2 * len(numbers) > len(cells) and not counts_rows

    def is_an_id(name: str) -> bool:
        return folded(name) in _NOT_JUDGES or name.lower().endswith(("_id", " id")) or not folded(name)

    return [n for n in columns if not (is_an_id(n) or n.startswith(beside_label)) and holds_votes(n)]


def _one_label(sheet: Sheet, label: str, labels: Floats, rows: NDArray[np.intp]) -> InvalidRequest:
    if not len(rows):
        return sheet.rows[0].problem(f"{label} is empty here, and in every other row.")
    same = f"{label} is {labels[rows[0]]:g} here, and in every other row."
    return sheet.rows[int(rows[0])].problem(f"{same} Tuning needs good cases and bad ones.")
