"""`tripdemo eval`, with no subcommand."""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from tripdemo.cli.measure import show, with_progress
from tripdemo.cli.running import EngineOption, err, plain
from tripdemo.errors import InvalidRequest


def eval_trips(
    context: typer.Context,
    trips: Annotated[
        Path | None, typer.Option(help="Bodies of POST /trip/plan, as JSON or CSV; by default our 20.")
    ] = None,
    engine: EngineOption = None,
    setup: Annotated[
        list[str] | None,
        typer.Option(help="no-loop, one-judge, panel, low, base or enhanced. Repeat it; all by default."),
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Run only the first so many trips.")] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            help="Where each result goes; name it again to resume. By default trip-eval-TIME.jsonl."
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(help="Where the HTML report goes; by default beside the results.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the results as JSON, and nothing else.")
    ] = False,
) -> None:
    """Compare set-ups of the car's review over a set of trips. The commands below measure other things."""
    if context.invoked_subcommand:
        return
    from tripdemo import world
    from tripdemo.evals.experiment import folder, write
    from tripdemo.evals.report import report_of
    from tripdemo.evals.spending import Limits
    from tripdemo.models import Engines
    from tripdemo.settings import load_settings
    from tripdemo.workflows.trip.measuring import results, setups

    save = save or Path(f"trip-eval-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
    report = report or save.with_name(f"{save.stem}.html")
    if report.resolve() in {path.resolve() for path in (save, trips or setups.TRIPS)}:
        raise InvalidRequest(f"The report would overwrite {report}. Give --report another file.")
    engines = Engines(settings := load_settings())
    chosen = engines.get(engine)
    plan, name = setups.plan_for(chosen, trips or setups.TRIPS, setup or (), limit), setups.name_of(chosen)
    earlier = results.read(save, name)
    write(save, "", "a")
    experiment = plan.begin(folder(settings), fresh=True)
    for trial in earlier:
        experiment.add(trial)
    world.warm_up()  # so that no set-up's time includes loading the data
    try:
        resume = f"Resume with --save {save}."
        with_progress(plan, experiment, Limits(1), lambda trial: results.add(save, name, trial), resume)
    finally:
        engines.close()

    found = report_of(experiment)
    if as_json:
        print(json.dumps({"engine": name, "setups": results.summaries(experiment)}, indent=2))
    else:
        show(found)
    write(report, found.page())
    err.print(plain(f"The results are in {save}, and the report in {report}."))
