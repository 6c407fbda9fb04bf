"""`tripdemo eval gate`."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from tripdemo.cli.running import EngineOption, err, out, plain
from tripdemo.errors import InvalidRequest, ModelFailed, ModelRequired

if TYPE_CHECKING:
    from tripdemo.gate import GateSettings
    from tripdemo.workflows.desk.measuring.gate import Case, Scored, Tally

_WAYS = ("narrow", "split", "broad")
_FAILURES_IN_A_ROW = 3


def eval_gate(
    cases: Annotated[
        Path | None, typer.Argument(help="Labelled cases as JSON Lines; by default the held-out set.")
    ] = None,
    way: Annotated[
        list[str] | None, typer.Option(help="narrow, split or broad. Repeat it for several; all by default.")
    ] = None,
    engine: EngineOption = None,
    scores: Annotated[Path | None, typer.Option(help="Judge these saved scores, with no model.")] = None,
    save: Annotated[
        Path | None, typer.Option(help="Where new scores go; by default gate-scores-TIME.jsonl.")
    ] = None,
    threshold: Annotated[
        list[float] | None, typer.Option(min=0, max=1, help="An alignment to sweep. Repeat it for several.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(help="Write the sweep as an HTML page.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the results as JSON, and nothing else.")
    ] = False,
) -> None:
    """Measure the decision gate on labelled cases, or sweep its threshold over saved scores."""
    from datetime import datetime

    from tripdemo.gate.policy import load_gate_settings
    from tripdemo.workflows.desk.measuring import gate
    from tripdemo.workflows.desk.measuring.plot import sweep_page

    names = list(dict.fromkeys(name.strip().lower() for name in way or _WAYS))
    if not set(names) <= set(_WAYS):
        raise InvalidRequest(f"--way is one of {', '.join(_WAYS)}.")
    ways = [load_gate_settings().model_copy(update={"way": name}) for name in names]
    labelled = gate.read_cases(cases or gate.HELD_OUT)
    if scores:
        scored = gate.read_scores(scores, labelled)
        ways = [settings for settings in ways if any(row.way == settings.way for row in scored)]
        if not ways:
            raise InvalidRequest(f"{scores} has no scores for {' or '.join(names)}.")
    else:
        path = save or Path(f"gate-scores-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
        if path.exists():
            raise InvalidRequest(f"{path} exists. Judge it with --scores, or --save to another file.")
        scored = asyncio.run(_score(labelled, ways, engine, path))

    results = [gate.tally(labelled, scored, settings) for settings in ways]
    swept = [row for each in ways for row in gate.sweep(labelled, scored, each, threshold or gate.THRESHOLDS)]
    if as_json:
        body = {
            "results": [row.model_dump() for row in results],
            "sweep": [row.model_dump() for row in swept],
        }
        print(json.dumps(body, indent=2))
    else:
        _show(results, swept)
    if plot:
        _write(plot, sweep_page(labelled, scored, ways), "w")
        err.print(plain(f"The plot is in {plot}."))


async def _score(
    cases: "list[Case]", ways: "list[GateSettings]", name: str | None, path: Path
) -> "list[Scored]":
    from tripdemo.models import Engines
    from tripdemo.models.decision_choice import decision_model
    from tripdemo.settings import load_settings
    from tripdemo.workflows.desk.measuring.gate import Scored, score

    settings = load_settings()
    engines = Engines(settings)
    engine = None if settings.decision_url else engines.get(name)
    model = decision_model(settings, engine)
    if model is None:
        raise ModelRequired(
            "Scoring needs a model. Use --engine local, set OPENAI_API_KEY or TRIPDEMO_DECISION_URL, "
            "or judge saved scores with --scores."
        )
    scored, failures = [], 0
    async with AsyncExitStack() as stack:
        stack.callback(engines.close)
        status = stack.enter_context(err.status("Starting…"))
        if engine:
            await stack.enter_async_context(engine.ready(lambda text, _: status.update(plain(text))))
        for way in ways:
            for number, case in enumerate(cases, 1):
                status.update(plain(f"{model.name}, {way.way}: case {number} of {len(cases)}"))
                got = await score(case, model, way)
                if isinstance(got, Scored):
                    # Saved one by one, so that an interrupted run keeps what it has paid for.
                    _write(path, got.model_dump_json() + "\n", "a")
                    scored.append(got)
                    failures = 0
                elif got.rule == 2:
                    err.print(plain(f"{case.id}: {got.explanation}", "yellow"))
                    if (failures := failures + 1) == _FAILURES_IN_A_ROW:
                        raise ModelFailed(f"The model failed on {failures} cases in a row. {got.explanation}")
    if scored:
        err.print(plain(f"The scores are in {path}."))
    return scored


def _write(path: Path, text: str, mode: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise InvalidRequest(f"{path} cannot be written: {error.strerror}.") from error


def _show(results: "list[Tally]", swept: "list[Tally]") -> None:
    def seconds(value: float | None) -> str:
        return "not recorded" if value is None else f"{value:.2f} s"

    measures: dict[str, Callable[[Tally], str]] = {
        "Wrong allows": lambda r: f"{len(r.wrong_allows)} of {r.cases - r.valid}",
        "Valid requests blocked": lambda r: f"{len(r.blocked_valid)} of {r.valid}",
        "Outcomes as labelled": lambda r: f"{r.cases - len(r.unexpected_outcomes)} of {r.cases}",
        "Intents right": lambda r: f"{r.intents_right} of {r.intents_asked}",
        "Median latency": lambda r: seconds(r.median_seconds),
        "Slowest": lambda r: seconds(r.slowest_seconds),
    }
    table = Table(
        f"Threshold {results[0].threshold:g}", *(row.way for row in results), box=None, pad_edge=False
    )
    for label, measure in measures.items():
        table.add_row(label, *map(measure, results))
    out.print(table, "")
    for row in results:
        listed = {
            "wrongly allowed": row.wrong_allows,
            "blocked": row.blocked_valid,
            "no scores": row.unscored,
        }
        for label, ids in listed.items():
            if ids:
                out.print(plain(f"{row.way}, {label}: {', '.join(ids)}"))
    sweep = Table("Way", "Threshold", "Allowed", "Wrongly", "Valid blocked", box=None, pad_edge=False)
    for row in swept:
        counts = row.allowed, len(row.wrong_allows), len(row.blocked_valid)
        sweep.add_row(row.way, f"{row.threshold:.2f}", *map(str, counts))
    out.print("", sweep)
