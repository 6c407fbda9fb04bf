"""`tripdemo tune`."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tripdemo.cli import gate, measure
from tripdemo.cli.running import err, plain
from tripdemo.errors import InvalidRequest

if TYPE_CHECKING:
    from tripdemo.evals.planning import Plan
    from tripdemo.evals.spending import Limits
    from tripdemo.evals.tuning.votes import Votes


def tune(
    context: typer.Context,
    source: Annotated[
        str,
        typer.Argument(
            metavar="VOTES | FILE.py:NAME",
            help="A table with a column for each judge, a workflow, or a gated tool.",
        ),
    ],
    cases: Annotated[
        Path | None, typer.Argument(help="For a workflow or a tool: the labelled cases.")
    ] = None,
    label: Annotated[str, typer.Option(help="The column of labels; a.b reaches into a.")] = "label",
    group: measure.Group = None,
    good: Annotated[float | None, typer.Option(help="The lowest label that should pass.")] = None,
    cost: Annotated[
        list[str] | None, typer.Option(metavar="JUDGE=COST", help="What one vote costs, for each judge.")
    ] = None,
    max_error: Annotated[
        float | None,
        typer.Option(help="The share of wrong verdicts to allow, such as 0.1. A person gets the rest."),
    ] = None,
    judge: Annotated[
        list[str] | None,
        typer.Option(help="A table's column of votes. Repeat it; by default all with numbers."),
    ] = None,
    veto: Annotated[
        list[str] | None,
        typer.Option(metavar="JUDGE=FLOOR", help="Nothing passes that this judge scores lower."),
    ] = None,
    quorum: Annotated[
        int | None, typer.Option(min=1, help="The panel passes nothing on fewer votes.")
    ] = None,
    save: Annotated[Path | None, typer.Option(help="Where the file for flow.Tuned.load goes.")] = None,
    report: Annotated[Path | None, typer.Option(help="Where an HTML report with the plot goes.")] = None,
    loop: measure.VoteIn = None,
    engine: measure.Engine = None,
    limit: measure.Limit = None,
    concurrency: measure.Concurrency = 4,
    max_cost: measure.MaxCost = None,
    max_tokens: measure.MaxTokens = None,
    fresh: measure.Fresh = False,
    as_json: measure.AsJson = False,
) -> None:
    """Fit a panel, a cascade or a gate to labels, and say what they are worth on other rows."""
    from tripdemo.evals.experiment import write
    from tripdemo.evals.planning import judging
    from tripdemo.evals.tuning.study import Aim, Study, Tuner
    from tripdemo.evals.tuning.table import by_judge, in_table
    from tripdemo.evals.tuning.telling import tuning_report

    if max_error is not None and not 0 < max_error < 1:
        raise InvalidRequest(f"--max-error is a share between 0 and 1, such as 0.1, not {max_error:g}.")
    files = [path.resolve() for path in (cases or Path(source), save, report) if path]
    if len(set(files)) < len(files):
        raise InvalidRequest("--save and --report each need a file of their own, which is not the input.")
    costs, vetoes = by_judge(cost or (), "--cost"), by_judge(veto or (), "--veto")
    if cases and _is_a_tool(source):
        if any((group, good, cost, judge, veto, quorum, report, loop, limit, label != "label")):
            raise InvalidRequest(
                "For a gate, tune takes only --max-error, --save, --engine and limits on spending."
            )
        limits = measure.limits_of(1, max_cost, max_tokens)
        gate.tune_gate(source, cases, engine, max_error, limits, save, as_json)
        return
    if cases:
        if judge:
            raise InvalidRequest(
                "--judge names a table's columns. A workflow's judges are those of its vote."
            )
        with redirect_stdout(sys.stderr):
            workflow = measure.source_of(source, engine, context.obj)
            plan = judging(workflow, cases, label=label, good=good, group=group, loop=loop, limit=limit)
        votes = _recorded(plan, measure.limits_of(concurrency, max_cost, max_tokens), fresh)
    elif ".py:" in source:
        raise InvalidRequest(f"Give the file of labelled cases too: tripdemo tune {source} CASES.")
    else:
        votes = in_table(Path(source), label, group, judge or (), limit)
    study = Study(votes.on_terms(costs, vetoes, quorum), max_error)
    tuner = Tuner(study, Aim(study.middle if costs and good is None else good, max_error=max_error))
    found = tuning_report(tuner)
    if save:
        write(save, tuner.tuned.text())
    if report:
        write(report, found.page())
    if as_json:
        print(json.dumps(found.data | {"saved": save and str(save)}, indent=2))
    else:
        measure.show(found)
        err.print(plain(f"Saved in {save}." if save else "To keep this tuning, give --save FILE."))


def _is_a_tool(source: str) -> bool:
    from inspect import isfunction

    from tripdemo.flow import Tool
    from tripdemo.gate import Gate
    from tripdemo.loading import load

    with redirect_stdout(sys.stderr):
        found = load(source) if ":" in source else None
    return isinstance(found, Tool | Gate | list | tuple) or isfunction(found)


def _recorded(plan: Plan, limits: Limits, fresh: bool) -> Votes:
    """The judges run once: tuning again with other flags reads the votes that they gave."""
    from tripdemo.evals import experiment as experiments
    from tripdemo.evals.tuning.recorded import in_experiment
    from tripdemo.settings import load_settings

    assert plan.design.panel
    if len({case.label for case in plan.design.cases}) < 2:
        raise plan.cases[0].row.problem("every case has this label. Tuning needs good cases and bad ones.")
    experiment = plan.begin(experiments.folder(load_settings()), fresh=fresh, even_finished=True)
    if stop := measure.make_trials(plan, experiment, limits):
        err.print(plain(f"{stop.message} The cases so far are tuned on.", "yellow"))
    return in_experiment(experiment, plan.design.panel)
