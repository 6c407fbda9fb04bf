"""`tripdemo eval run` and `tripdemo eval judges`."""

from __future__ import annotations

import asyncio
import json
import math
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from tripdemo.cli.running import err, out, plain
from tripdemo.errors import InvalidRequest, TripdemoError

if TYPE_CHECKING:
    from tripdemo.evals.document import Report
    from tripdemo.evals.experiment import Experiment
    from tripdemo.evals.planning import Plan, Source
    from tripdemo.evals.spending import Limits
    from tripdemo.evals.trials import Trial
    from tripdemo.runs.entry import Entry

_RESUME = "The same command goes on from here."
_FAILURES_TOLD = 5

Target = Annotated[
    str, typer.Argument(metavar="FILE.py:NAME", help="Your workflow, or the name of the app's.")
]
Cases = Annotated[
    Path, typer.Argument(help="CSV, .xlsx, JSON Lines or a JSON array, with a column for each input.")
]
Group = Annotated[str | None, typer.Option(help="A column whose cases belong together, and are never split.")]
VoteIn = Annotated[str | None, typer.Option(help="Measure the vote in this loop.")]
Engine = Annotated[str | None, typer.Option(help="For one of the app's workflows: rules, openai or local.")]
Limit = Annotated[int | None, typer.Option(min=1, help="Run only the first so many cases.")]
Concurrency = Annotated[int, typer.Option(min=1, max=256, help="How many runs go on at once.")]
MaxCost = Annotated[float | None, typer.Option(min=0, metavar="USD", help="Stop before spending more.")]
MaxTokens = Annotated[int | None, typer.Option(min=1, help="Stop before using more tokens.")]
Save = Annotated[Path | None, typer.Option(help="Where the results go; by default in TRIPDEMO_HOME.")]
ReportFile = Annotated[Path | None, typer.Option(help="Where the HTML report goes; by default beside them.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Run every case again, and do not resume.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the results as JSON, and nothing else.")]


def add_commands(evals: typer.Typer) -> None:
    evals.command()(run)
    evals.command()(judges)


def run(
    context: typer.Context,
    workflow: Target,
    cases: Cases,
    score: Annotated[
        str | None,
        typer.Option(metavar="[FILE.py:]NAME", help="Your scoring function; by default the one named score."),
    ] = None,
    setup: Annotated[
        list[str] | None,
        typer.Option(
            help="no-loop, only-JUDGE, one-judge, panel, low, base, enhanced, sweep, or another workflow as "
            "FILE.py:NAME. Repeat it; by default all the usual ones."
        ),
    ] = None,
    sweep: Annotated[
        list[float] | None, typer.Option(help="A threshold to escalate at. Repeat it; by default three.")
    ] = None,
    fail_under: Annotated[
        float | None, typer.Option(help="Exit with 1 if the quality is lower. A failed run counts as 0.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="Exit with 1 if the quality is worse than in this file of --save.")
    ] = None,
    loop: Annotated[
        str | None, typer.Option(help="The loop to vary; by default the primary or first.")
    ] = None,
    engine: Engine = None,
    limit: Limit = None,
    concurrency: Concurrency = 4,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    save: Save = None,
    report: ReportFile = None,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Run a workflow over cases under several set-ups, and compare their quality, cost and time."""
    from tripdemo.evals import experiment as experiments
    from tripdemo.evals.gating import Bar
    from tripdemo.evals.planning import comparing, own_setup
    from tripdemo.loading import load, load_workflow

    with redirect_stdout(sys.stderr):
        source = source_of(workflow, engine, context.obj)
        function = (
            load(score if ":" in score else f"{workflow.rpartition(':')[0]}:{score}") if score else None
        )
        if score and not callable(function):
            raise InvalidRequest(f"{score} is not a function.")
        setups = [own_setup(s.rpartition(":")[2], load_workflow(s)) if ":" in s else s for s in setup or ()]
        plan = comparing(
            source, cases, score=function, setups=setups, sweep=sweep or (), loop=loop, limit=limit
        )
    if baseline and save and baseline.resolve() == save.resolve():
        raise InvalidRequest("--save would replace the baseline, even with worse results. Name another file.")
    bar = Bar(fail_under, experiments.load(baseline) if baseline else None)
    bar.check(plan.design)
    limits = limits_of(concurrency, max_cost, max_tokens)
    conduct(plan, cases, limits, save, report, fresh, as_json, bar.shortfalls)


def judges(
    context: typer.Context,
    workflow: Target,
    cases: Cases,
    label: Annotated[str, typer.Option(help="The column of people's ratings; a.b reaches into a.")] = "label",
    label_scale: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="The labels' scale, if it is not the judges'."),
    ] = None,
    good: Annotated[
        float | None, typer.Option(help="The lowest label that should pass; by default the median.")
    ] = None,
    group: Group = None,
    loop: VoteIn = None,
    engine: Engine = None,
    limit: Limit = None,
    concurrency: Concurrency = 4,
    max_cost: MaxCost = None,
    max_tokens: MaxTokens = None,
    save: Save = None,
    report: ReportFile = None,
    fresh: Fresh = False,
    as_json: AsJson = False,
) -> None:
    """Hold a vote's judges against labels that people gave."""
    from tripdemo.evals.planning import judging

    with redirect_stdout(sys.stderr):
        source = source_of(workflow, engine, context.obj)
        plan = judging(
            source,
            cases,
            label=label,
            label_scale=label_scale,
            good=good,
            group=group,
            loop=loop,
            limit=limit,
        )
    conduct(plan, cases, limits_of(concurrency, max_cost, max_tokens), save, report, fresh, as_json)


def source_of(target: str, engine: str | None, entries: Callable[[], list[Entry]]) -> Source:
    from tripdemo.evals.planning import Source
    from tripdemo.loading import load_workflow
    from tripdemo.models import Engines
    from tripdemo.settings import load_settings

    for entry in entries() if target.isidentifier() else ():
        if target.casefold() in (entry.name.casefold(), entry.label.casefold()):
            return Source.of_entry(entry, Engines(load_settings()).get(engine))
    workflow = load_workflow(target)
    if engine:
        raise InvalidRequest(f"{workflow.name} brings its own models, so --engine would change nothing.")
    return Source.of(workflow)


def limits_of(concurrency: int, usd: float | None, tokens: int | None) -> Limits:
    from tripdemo.evals.spending import Limits

    return Limits(concurrency, math.inf if usd is None else usd, tokens or math.inf)


def conduct(
    plan: Plan,
    cases: Path,
    limits: Limits,
    save: Path | None,
    page: Path | None,
    fresh: bool,
    as_json: bool,
    shortfalls: Callable[[Experiment], list[str]] = lambda experiment: [],
) -> None:
    from tripdemo.evals.experiment import folder, write
    from tripdemo.evals.exploring import Explorer
    from tripdemo.settings import load_settings

    home = folder(load_settings())
    results = save or home / f"{plan.name}.jsonl"
    page = page or results.with_name(f"{results.stem}.html")
    if page.resolve() in (results.resolve(), cases.resolve()):
        raise InvalidRequest(f"The report would overwrite {page}. Give --report another file.")
    experiment = plan.begin(home, save=save, fresh=fresh)
    write(page, "", "a")
    stop = make_trials(plan, experiment, limits)
    found, short = Explorer.of(experiment).report(), shortfalls(experiment)
    if as_json:
        more = {"stopped": stop and stop.message, "report": str(page), "shortfalls": short}
        print(json.dumps(found.data | more, indent=2))
    else:
        show(found)
    write(page, found.page())
    err.print(
        plain(f"The plots are in {page}, and in the Experiments tab of tripdemo serve."), soft_wrap=True
    )
    if stop:
        err.print(plain(f"{stop.message} {_RESUME}", "yellow"))
    for shortfall in short:
        err.print(plain(shortfall, "red"), soft_wrap=True)
    trials = (trial for setup in plan.setups for _, trial in experiment.trials(setup.name))
    if short or (not stop and all(trial.error for trial in trials)):
        raise typer.Exit(1)


def make_trials(plan: Plan, experiment: Experiment, limits: Limits) -> TripdemoError | None:
    """Gives the limit that stopped it, if one did."""
    from tripdemo.evals.spending import LimitReached

    if experiment.set_aside:
        err.print(
            plain(f"The earlier results are in {experiment.set_aside}."),
            soft_wrap=True,
        )
    if kept := experiment.size - len(plan.left(experiment)):
        err.print(plain(f"{kept:,} of {experiment.size:,} runs were made earlier. --fresh makes them again."))
    try:
        with_progress(plan, experiment, limits)
    except LimitReached as reached:
        return reached
    return None


def with_progress(
    plan: Plan,
    experiment: Experiment,
    limits: Limits,
    on_trial: Callable[[Trial], object] = lambda trial: None,
    resume: str = _RESUME,
) -> None:
    """Make the trials that are left. Their runs, and the experiment, are kept for the Experiments tab."""
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    from tripdemo.errors import ModelFailed
    from tripdemo.evals.experiment import folder
    from tripdemo.evals.storing import Keeper
    from tripdemo.settings import load_settings
    from tripdemo.store import Database
    from tripdemo.store.runs import RunStore

    settings, left, failures = load_settings(), len(plan.left(experiment)), 0
    database, places = Database(settings), {case.key: case.where for case in plan.design.cases}
    plan.bench.keeper = Keeper(RunStore(database, settings.days_kept))
    bar = Progress(
        *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn(), console=err
    )
    task = bar.add_task("Running", total=experiment.size, completed=experiment.size - left)

    def told(trial: Trial) -> None:
        nonlocal failures
        on_trial(trial)
        bar.update(task, advance=1, description="Running")
        if trial.error and (failures := failures + 1) <= _FAILURES_TOLD:
            err.print(plain(f"{places[trial.case]}, {trial.setup}: {trial.error}", "yellow"))

    def waiting(text: str, _: float | None) -> None:
        bar.update(task, description=escape(plain(text).plain))

    try:
        with redirect_stdout(sys.stderr), bar:
            asyncio.run(plan.run(experiment, limits, told, waiting))
    except KeyboardInterrupt:
        err.print(plain(f"Stopped. The finished runs are saved. {resume}", "yellow"))
        raise typer.Exit(130) from None
    except ModelFailed as error:
        raise ModelFailed(f"{error.message} {resume}") from None
    finally:
        database.close()
        if experiment.path.parent != folder(settings):
            experiment.save(folder(settings) / f"{plan.name}.jsonl")


def show(report: Report) -> None:
    from rich.measure import Measurement
    from rich.table import Column, Table

    out.print(plain(report.title, "bold"), plain(report.about), sep="\n")
    for table in report.tables:
        headings, *rows = table.rows
        side: Literal["left", "right"] = "left" if table.runs else "right"
        others = (Column(plain(heading), justify=side, overflow="fold") for heading in headings[1:])
        grid = Table(Column(plain(headings[0]), no_wrap=not table.runs), *others, box=None, pad_edge=False)
        for row in rows:
            grid.add_row(*map(plain, row))
        # A table of figures is never squeezed, which would break its numbers across lines.
        grid.width = None if table.runs else Measurement.get(out, out.options.update_width(999), grid).maximum
        out.print("", plain(table.caption, "bold"), sep="\n")
        out.print(grid, crop=False)
    out.print()
    for sentence in report.sentences:
        out.print(plain(sentence), soft_wrap=True)
    out.print(plain(" ".join(report.notes), "dim"), soft_wrap=True)
