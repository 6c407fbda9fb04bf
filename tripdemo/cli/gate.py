"""`tripdemo eval gate`, and `tripdemo tune` for a gate."""

from __future__ import annotations

import asyncio
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from tripdemo.cli import measure
from tripdemo.cli.running import EngineOption, err, out, plain
from tripdemo.errors import InvalidRequest, ModelRequired
from tripdemo.words import few

if TYPE_CHECKING:
    from tripdemo.evals.gates.cases import Case
    from tripdemo.evals.gates.subject import Gated
    from tripdemo.evals.gates.tally import Scored, Tally
    from tripdemo.evals.spending import Limits
    from tripdemo.models import Engine
    from tripdemo.runs.entry import Gates


def eval_gate(
    context: typer.Context,
    cases: Annotated[
        Path | None, typer.Argument(help="Labelled calls; by default the desk's held-out set.")
    ] = None,
    tool: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:NAME", help="A gated tool, a function or a list; by default the desk's."
        ),
    ] = None,
    way: Annotated[
        list[str] | None, typer.Option(help="The desk's narrow, split or broad. Repeat it; all by default.")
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
    as_json: measure.AsJson = False,
) -> None:
    """Measure a gate on labelled calls, or sweep its threshold over saved scores. No tool is run."""
    from datetime import datetime

    from tripdemo.evals.experiment import write
    from tripdemo.evals.gates.cases import read_cases, with_wrong_ones
    from tripdemo.evals.gates.plot import sweep_page
    from tripdemo.evals.gates.tally import THRESHOLDS, read_scores, tally
    from tripdemo.evals.gates.trials import without_a_model

    if tool and (way or not cases):
        raise InvalidRequest("--tool needs a file of cases, and takes no --way: those are the desk's.")
    path = save or Path(f"gate-scores-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
    if path.exists() and not scores:
        raise InvalidRequest(f"{path} exists. Judge it with --scores, or --save to another file.")
    desk = next(entry for entry in context.obj() if entry.gates)
    cases = cases or desk.folder / "cases" / "held_out.jsonl"
    with _ways(tool, desk.gates, way, engine, needs_model=not scores) as (ways, used):
        labelled = read_cases(cases, ways[0])
        labelled = with_wrong_ones(labelled, ways[0]) if tool else labelled
        scored = read_scores(scores, labelled) if scores else _score(cases, labelled, ways, used, path)
    if scores and not (ways := [each for each in ways if any(row.way == each.way for row in scored)]):
        raise InvalidRequest(f"{scores} has no scores for this gate or way.")

    results = [tally(labelled, scored, each) for each in ways]
    baseline = [tally(labelled, asyncio.run(without_a_model(labelled, each)), each) for each in ways]
    swept = [tally(labelled, scored, each, at) for each in ways for at in threshold or THRESHOLDS]
    if as_json:
        parts = {"results": results, "alwaysYes": baseline, "sweep": swept}
        print(
            json.dumps({name: [row.model_dump() for row in rows] for name, rows in parts.items()}, indent=2)
        )
    else:
        _show(results, baseline, swept)
    if plot:
        write(plot, sweep_page(labelled, scored, ways))
        err.print(plain(f"The plot is in {plot}."))


def tune_gate(
    tool: str,
    cases: Path,
    engine: str | None,
    max_error: float | None,
    limits: Limits,
    save: Path | None,
    as_json: bool,
) -> None:
    from tripdemo.evals.experiment import write
    from tripdemo.evals.gates import tuning
    from tripdemo.evals.gates.cases import read_cases, with_wrong_ones
    from tripdemo.evals.gates.tally import in_words

    with _ways(tool, None, None, engine, needs_model=True) as ([gated], used):
        labelled = with_wrong_ones(read_cases(cases, gated), gated)
        scored = _score(cases, labelled, [gated], used, None, limits)
    found = tuning.tune_gate(labelled, scored, gated, max_error or tuning.MAX_ERROR)
    if save:
        write(save, found.tuned.text())
    if as_json:
        print(json.dumps(found.model_dump() | {"saved": save and str(save)}, indent=2))
        return
    table = Table("", f"At {found.was:g}", "Tuned, on cases left out", box=None, pad_edge=False)
    table.add_row("Wrong allows", in_words(found.wrong_allow_rate_before), in_words(found.wrong_allow_rate))
    table.add_row(
        "Valid calls blocked", in_words(found.blocked_valid_rate_before), in_words(found.blocked_valid_rate)
    )
    out.print(table, "", plain(f"The threshold is {found.threshold:g}."), sep="\n")
    if not found.reached:
        out.print(
            plain(f"None keeps each kind of wrong call within {found.max_error:.0%}. This comes closest.")
        )
    use = f"Saved in {save}. Use AsAsked(model, allow_at=flow.Tuned.load({str(save)!r}))."
    err.print(plain(use if save else "To keep this tuning, give --save FILE."))


@contextmanager
def _ways(
    tool: str | None, gates: Gates | None, wanted: list[str] | None, name: str | None, *, needs_model: bool
) -> Iterator[tuple[list[Gated], Engine | None]]:
    """What is to be measured, and the engine whose model it was given, if any."""
    from tripdemo.evals.gates.subject import Gated
    from tripdemo.loading import load
    from tripdemo.models import Engine, Engines
    from tripdemo.models.decision_choice import decision_model
    from tripdemo.settings import load_settings

    settings, used = load_settings(), list[Engine]()
    engines = Engines(settings)

    def engine() -> Engine:
        used.append(engines.get(name if needs_model else "rules"))
        return used[-1]

    if tool:
        with redirect_stdout(sys.stderr):
            ways = [Gated.of(load(tool), tool, lambda: engine().enhanced)]
        if name and not used:
            raise InvalidRequest(f"{tool} brings its own model, so --engine would change nothing.")
    else:
        assert gates
        known = gates(
            decision_model(settings, None if settings.decision_url or not needs_model else engine())
        )
        names = dict.fromkeys(each.strip().lower() for each in wanted or known)
        if not names.keys() <= known.keys():
            raise InvalidRequest(f"--way is one of {', '.join(known)}.")
        ways = [Gated(each, dict.fromkeys(known[each].policies, known[each])) for each in names]
    try:
        yield ways, next(iter(used), None)
    finally:
        engines.close()


def _score(
    source: Path,
    cases: list[Case],
    ways: Sequence[Gated],
    engine: Engine | None,
    path: Path | None,
    limits: Limits | None = None,
) -> list[Scored]:
    from tripdemo.evals.experiment import folder, write
    from tripdemo.evals.gates.trials import plan_for, scored_in
    from tripdemo.evals.spending import Limits
    from tripdemo.evals.trials import Trial
    from tripdemo.settings import load_settings

    if any(gate.model is None for each in ways for gate in each.gates.values()):
        advice = engine.advice if engine else "Give the gate one."
        raise ModelRequired(f"Scoring needs a model. {advice} You can also judge saved scores with --scores.")
    scored = []

    def save(trial: Trial) -> None:
        """One by one, so that an interrupted run keeps what it has paid for."""
        if row := scored_in(trial):
            scored.append(row)
            if path:
                write(path, row.model_dump_json() + "\n", "a")

    plan = plan_for(source, cases, ways, engine)
    kept = f"The scores are in {path}." if path else ""
    measure.with_progress(
        plan, plan.begin(folder(load_settings()), fresh=True), limits or Limits(1), save, resume=kept
    )
    if scored and path:
        err.print(plain(kept))
    return scored


def _show(results: list[Tally], baseline: list[Tally], swept: list[Tally]) -> None:
    from tripdemo.evals.gates.tally import in_words

    for row, yes in zip(results, baseline, strict=True):
        title = f"{row.way.capitalize()}, at {row.threshold:g}"
        table = Table(title, "With the model", "If it always said yes", box=None, pad_edge=False)
        table.add_row(
            "Valid calls blocked", in_words(row.blocked_valid_rate), in_words(yes.blocked_valid_rate)
        )
        table.add_row("Wrong allows", in_words(row.wrong_allow_rate), in_words(yes.wrong_allow_rate))
        for kind in row.kinds if len(row.kinds) > 1 else ():
            table.add_row(f"  {kind}", in_words(row.kinds[kind]), in_words(yes.kinds[kind]))
        if count := row.outcomes_labelled:
            table.add_row("Outcomes as labelled", f"{count - len(row.unexpected_outcomes)} of {count}")
        if row.intents_asked:
            table.add_row("Intents right", f"{row.intents_right} of {row.intents_asked}")
        if row.median_seconds is not None:
            table.add_row("Median, slowest", f"{row.median_seconds:.2f} s, {row.slowest_seconds:.2f} s")
        out.print(table)
        listed = {
            "wrongly allowed": row.wrong_allows,
            "blocked": row.blocked_valid,
            "no scores": row.unscored,
        }
        for label, ids in listed.items():
            if ids:
                out.print(plain(f"{row.way}, {label}: {few(ids, 30)}"))
        out.print()
    sweep = Table("Way", "Threshold", "Allowed", "Wrongly", "Valid blocked", box=None, pad_edge=False)
    for row in swept:
        counts = row.allowed, len(row.wrong_allows), len(row.blocked_valid)
        sweep.add_row(row.way, f"{row.threshold:.2f}", *map(str, counts))
    out.print(sweep, plain("In brackets are 95% intervals.", "dim"), sep="\n")
