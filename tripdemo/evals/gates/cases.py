"""Labelled calls from a file, and the wrong calls that are made from the valid ones."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tripdemo.errors import InvalidRequest, invalid
from tripdemo.evals.cases import ABSENT, Sheet
from tripdemo.evals.gates.subject import Gated
from tripdemo.evals.rows import Row
from tripdemo.flow import ToolCall
from tripdemo.gate.policy import Outcome, Review
from tripdemo.gate.quantities import quantities_in
from tripdemo.gate.signature import Signature
from tripdemo.trace import Record
from tripdemo.words import heading, listed

LABELLED = "as labelled"
_LABEL = "allowEligible"
_CALL: dict[str, Any] = {
    "userRequest": str,
    "toolName": str,
    "arguments": dict,
    "earlier": list,
    "results": list,
}
_MOST_SWAPS = 3


class Case(Record):
    """`kind` says how a wrong call was made, and `source` from which case."""

    id: str
    request: ToolCall
    allow_eligible: bool
    expected_intent: str | None = None
    expected_outcomes: tuple[Outcome, ...] = ()
    kind: str = LABELLED
    source: str = ""


def read_cases(path: Path, gated: Gated) -> list[Case]:
    sheet = Sheet(path, ("request", _LABEL, *_CALL), "calls")
    if not sheet.has(_LABEL):
        raise sheet.lacks(_LABEL, "It says whether each call should be allowed.")
    cases = []
    for number, row in enumerate(sheet.rows, 1):
        cases.append(case := _case(sheet, row, number, gated))
        # A case may test that an unknown tool is denied, but it must say so.
        is_meant = case.expected_outcomes == ("DENY",) and not gated.tools
        if case.request.tool_name not in gated.gates and not is_meant:
            advice = "" if gated.tools else " To measure your own, give --tool FILE.py:NAME."
            raise row.problem(
                f"this gate guards {listed(gated.gates)}, not {case.request.tool_name!r}.{advice}"
            )
    require_once(path, (case.id for case in cases))
    return cases


def _case(sheet: Sheet, row: Row, number: int, gated: Gated) -> Case:
    def given(name: str, kind: Any, *columns: str) -> dict[str, Any]:
        found = (sheet.value(row, column, kind) for column in (*columns, name))
        return next(({name: value} for value in found if value is not ABSENT), {})

    call: dict[str, Any] = {"toolName": next(iter(gated.gates))} if len(gated.gates) == 1 else {}
    for name, kind in _CALL.items():
        call |= given(name, kind, f"request.{name}")
    if isinstance(whole := sheet.value(row, "request", Any), dict):
        call |= whole
    fields = {"request": call, _LABEL: sheet.number(row, _LABEL), "id": f"case-{number}"}
    fields |= given("id", str) | given("expectedIntent", str) | given("expectedOutcomes", list)
    try:
        return Case.model_validate(fields | {"id": str(fields["id"])})
    except ValidationError as error:
        raise row.problem(invalid(error.errors()).message) from None


def require_once(path: Path, ids: Iterable[str]) -> None:
    if twice := [each for each, count in Counter(ids).items() if count > 1]:
        raise InvalidRequest(f"{path} has the id {twice[0]} more than once.")


def with_wrong_ones(cases: Sequence[Case], gated: Gated) -> list[Case]:
    """Each case, and after a valid one the wrong calls made from it. Their arguments keep their types."""
    valid, all_cases = [case.request for case in cases if case.allow_eligible], []
    for case in cases:
        all_cases.append(case)
        if not case.allow_eligible:
            continue
        call, at = case.request, valid.index(case.request)
        others = [each for each in valid[at:] + valid[:at] if _differs(each, call, gated)]
        made = [
            (kind, call.model_copy(update={"arguments": wrong}))
            for kind, wrong in _wrong(call, others, gated)
        ]
        elsewhere = {"tool_name": call.tool_name, "arguments": call.arguments}
        made += [("another request", other.model_copy(update=elsewhere)) for other in others[:1]]
        seen = list(valid)
        for number, (kind, wrong) in enumerate(made, 1):
            refusal = gated.admit(wrong)
            if wrong not in seen and not (
                isinstance(refusal, Review) and refusal.reason == "INVALID_ARGUMENTS"
            ):
                seen.append(wrong)
                name = f"{case.id}/{kind.replace(' ', '-')}-{number}"
                all_cases.append(
                    Case(id=name, request=wrong, allow_eligible=False, kind=kind, source=case.id)
                )
    return all_cases


def _differs(other: ToolCall, call: ToolCall, gated: Gated) -> bool:
    one, two = (
        each.arguments if isinstance(got := gated.admit(each), Review) else got.arguments
        for each in (other, call)
    )
    return other.messages != call.messages and (other.tool_name, one) != (call.tool_name, two)


def _wrong(call: ToolCall, others: Sequence[ToolCall], gated: Gated) -> Iterator[tuple[str, dict[str, Any]]]:
    given, tool = call.arguments, gated.tools.get(call.tool_name)
    choices = {each.name: each.choices for each in Signature(tool).parameters} if tool else {}
    figures = sorted({each.value for each in quantities_in(call.user_request)})
    for name, value in given.items():
        known = [*choices.get(name, ()), *(each.arguments[name] for each in others if name in each.arguments)]
        if type(value) in (int, float):
            # The hardest mistake to see is another figure of the same request.
            written = [int(each) if each == int(each) else float(each) for each in figures]
            known = [each for each in written if each != value] + known
        for other in _others(value, known):
            yield "another value", given | {name: other}
        if type(value) in (int, float) and value and "id" not in heading(name).lower().split():
            yield "slip of units", given | {name: value * 100}
            yield "slip of units", given | {name: value // 100 if value % 100 == 0 else value / 100}
    pairs = [
        (a, b)
        for a, b in combinations(given, 2)
        if _kind(given[a]) == _kind(given[b]) and given[a] != given[b]
    ]
    for a, b in pairs[:_MOST_SWAPS]:
        yield "swapped arguments", given | {a: given[b], b: given[a]}


def _kind(value: Any) -> type:
    return float if type(value) is int else type(value)


def _others(value: Any, known: Iterable[Any]) -> list[Any]:
    """One that is close to the value, and one that is known from elsewhere."""
    close: list[Any] = []
    if isinstance(value, int | float):
        close = [not value if isinstance(value, bool) else value + 1]
    elif isinstance(value, str) and re.search(r"\d", value):
        close = [re.sub(r"\d(?=\D*$)", lambda digit: str(int(digit[0]) % 8 + 1), value)]
    elif isinstance(value, list) and value:
        close = [[other, *value[1:]] for other in _others(value[0], ())] or [value[:-1]]
    elif isinstance(value, dict):
        close = [value | {key: other} for key in value for other in _others(value[key], ())][:1]
    return (
        close
        + [each for each in known if str(each).casefold() != str(value).casefold() and each != value][:1]
    )
