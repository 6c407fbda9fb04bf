"""A builder's own scoring function, which says how good a run's result is."""

import math
import sys
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

from tripdemo.errors import InvalidRequest
from tripdemo.evals.cases import Case, Sheet
from tripdemo.flow import Result, Step, Workflow
from tripdemo.flow.calling import call, name_of, parameters_of
from tripdemo.flow.scores import score_of
from tripdemo.trace.showing import jsonable

_WHOLE = ("output", "case", "scope", "events")


class Scorer:
    """Gives each of `function`'s parameters what it names.

    That is `output`, `case` (the whole row), `scope`, `events`, a column, or a value in the final scope. A
    first parameter that names none of these gets the output, and a second the row.
    """

    def __init__(self, function: Callable[..., Any], workflow: Workflow, sheet: Sheet) -> None:
        self.name, self._function, self._sheet = name_of(function), function, sheet
        steps = workflow.steps.values()
        written = {key for step in steps for key in (step.output, getattr(step, "outcome", None)) if key}
        parameters = parameters_of(function)
        spare = [name for name in ("output", "case") if name not in {p.name for p in parameters}]
        self.columns: dict[str, Parameter] = {}
        self._sources: dict[str, str] = {}
        for place, parameter in enumerate(parameters):
            name = parameter.name
            if name in _WHOLE or name in written or name in workflow.inputs:
                self._sources[name] = name
            elif sheet.has(name):
                kind = Any if parameter.annotation is parameter.empty else parameter.annotation
                self.columns[name] = parameter.replace(annotation=kind)
            elif parameter.default is parameter.empty:
                if (
                    place > 1
                    or not spare
                    or (spare[0] == "case" and name not in ("row", "inputs", "example"))
                ):
                    raise sheet.lacks(name, f"The scoring function {self.name} takes it.")
                self._sources[name] = spare.pop(0)
        self.reads = frozenset(written if "scope" in self._sources else self._sources.values())

    def row_of(self, case: Case) -> dict[str, Any] | None:
        return self._sheet.whole(case.row) | case.inputs if "case" in self._sources.values() else None

    async def __call__(self, case: Case, result: Result) -> tuple[float, dict[str, Any]]:
        """The quality, and any further measures."""
        whole = {"output": result.output, "scope": result.scope, "events": result.events}
        known = {**result.scope, **whole, "case": _AnyCase(self.row_of(case) or {})}
        given = {name: known[source] for name, source in self._sources.items() if source in known}
        marks = await call(self._function, **given, **case.columns)
        measures = dict(marks) if isinstance(marks, Mapping) else {}
        main = next((key for key in ("score", "quality", *measures) if key in measures), None)
        mark = marks if main is None else measures.pop(main)
        mark = mark.item() if hasattr(mark, "item") else mark  # one of NumPy's own numbers or booleans
        quality = float(mark) if isinstance(mark, bool) else score_of(mark)
        if quality is None or math.fabs(quality) > 1e100:
            raise InvalidRequest(f"It returned {marks!r:.60}, and not a number.")
        return quality, jsonable(measures)


class _AnyCase(dict[str, Any]):
    def __missing__(self, name: str) -> Any:
        for key, value in self.items():
            if key.casefold() == name.casefold():
                return value
        raise KeyError(name)


def usual_scorer(workflow: Workflow) -> Callable[..., Any] | None:
    """The function named `score` beside the workflow, unless it is one of the workflow's own steps."""
    working = [getattr(step, "_function", None) for step in workflow.steps.values()]
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        score: Callable[..., Any] | None = names.get("score")
        is_scorer = callable(score) and not isinstance(score, Step) and score not in working
        if is_scorer and any(each is workflow for each in names.values()):
            return score
    return None


def as_expected(output: Any, expected: Any) -> bool:
    """Whether the output is the case's `expected`, apart from the spaces round it."""
    made, wanted = jsonable(output), jsonable(expected)
    return bool(made == wanted or str(made).strip() == str(wanted).strip())
