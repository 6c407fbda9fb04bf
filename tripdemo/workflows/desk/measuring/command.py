"""`tripdemo eval gate`."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from tripdemo.cli.running import EngineOption, err, out, plain
from tripdemo.errors import InvalidRequest, ModelRequired

if TYPE_CHECKING:
    from tripdemo.settings import DeskSettings
    from tripdemo.workflows.desk.measuring.gate import Case, Scored, Tally

_WAYS = ("narrow", "split", "broad")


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

    from tripdemo.evals.experiment import write
    from tripdemo.settings import DeskSettings, read_environment
    from tripdemo.workflows.desk.measuring import gate
    from tripdemo.workflows.desk.measuring.plot import sweep_page
    from tripdemo.workflows.desk.measuring.trials import without_a_model

    names = list(dict.fromkeys(name.strip().lower() for name in way or _WAYS))
    if not set(names) <= set(_WAYS):
        raise InvalidRequest(f"--way is one of {', '.join(_WAYS)}.")
    ways = [read_environment(DeskSettings).model_copy(update={"way": name}) for name in names]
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
        scored = _score(cases or gate.HELD_OUT, labelled, ways, engine, path)

    results = [gate.tally(labelled, scored, settings) for settings in ways]
    baseline = [gate.tally(labelled, asyncio.run(without_a_model(labelled, each)), each) for each in ways]
    swept = [row for each in ways for row in gate.sweep(labelled, scored, each, threshold or gate.THRESHOLDS)]
    if as_json:
        body = {
            "results": [row.model_dump() for row in results],
            "alwaysYes": [row.model_dump() for row in baseline],
            "sweep": [row.model_dump() for row in swept],
        }
        print(json.dumps(body, indent=2))
    else:
        _show(results, baseline, swept)
    if plot:
        write(plot, sweep_page(labelled, scored, ways))
        err.print(plain(f"The plot is in {plot}."))


def _score(
    source: Path, cases: "list[Case]", ways: "list[DeskSettings]", name: str | None, path: Path
) -> "list[Scored]":
    from tripdemo.cli.measure import with_progress
    from tripdemo.evals.experiment import folder, write
    from tripdemo.evals.spending import Limits
    from tripdemo.evals.trials import Trial
    from tripdemo.models import Engines
    from tripdemo.models.decision_choice import decision_model
    from tripdemo.settings import load_settings
    from tripdemo.workflows.desk.measuring.trials import plan_for, scored_in

    settings, scored = load_settings(), []
    engines = Engines(settings)
    engine = None if settings.decision_url else engines.get(name)
    model = decision_model(settings, engine)
    if model is None:
        raise ModelRequired(
            f"Scoring needs a model. {engines.advice} You can also set TRIPDEMO_DECISION_URL, or judge saved "
            "scores with --scores."
        )

    def save(trial: Trial) -> None:
        """One by one, so that an interrupted run keeps what it has paid for."""
        if row := scored_in(trial):
            write(path, row.model_dump_json() + "\n", "a")
            scored.append(row)

    plan = plan_for(source, cases, ways, model, engine)
    try:
        experiment = plan.begin(folder(settings), fresh=True)
        with_progress(plan, experiment, Limits(1), save, resume=f"Any scores so far are in {path}.")
    finally:
        engines.close()
    if scored:
        err.print(plain(f"The scores are in {path}."))
    return scored


def _show(results: "list[Tally]", baseline: "list[Tally]", swept: "list[Tally]") -> None:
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
        if label in ("Wrong allows", "Valid requests blocked"):
            table.add_row("  if the model always said yes", *map(measure, baseline))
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
