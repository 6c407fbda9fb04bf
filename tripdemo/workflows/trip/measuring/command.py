"""`tripdemo eval` with no subcommand: `eval run trip` on our trips, under six set-ups of the car's review."""

from pathlib import Path
from typing import Annotated

import typer

from tripdemo.cli.measure import AsJson, Engine, Limit, ReportFile, Save, conduct

TRIPS = Path(__file__).with_name("trips.jsonl")
SETUPS = ("no-loop", "one-judge", "panel", "low", "base", "enhanced")


def eval_trips(
    context: typer.Context,
    trips: Annotated[
        Path | None, typer.Option(help="Bodies of POST /trip/plan, as JSON or CSV; by default our 20.")
    ] = None,
    engine: Engine = None,
    setup: Annotated[
        list[str] | None, typer.Option(help=f"{', '.join(SETUPS)}. Repeat it; all by default.")
    ] = None,
    limit: Limit = None,
    save: Save = None,
    report: ReportFile = None,
    as_json: AsJson = False,
) -> None:
    """Compare set-ups of the car's review over a set of trips. The commands below measure other things."""
    if context.invoked_subcommand:
        return
    from tripdemo.evals.planning import Source, comparing
    from tripdemo.evals.spending import Limits
    from tripdemo.models import Engines
    from tripdemo.settings import load_settings
    from tripdemo.workflows.trip.entry import ENTRY
    from tripdemo.workflows.trip.measuring.earlier import upgrade

    chosen, cases = Engines(load_settings()).get(engine), trips or TRIPS
    plan = comparing(Source.of_entry(ENTRY, chosen), cases, setups=setup or SETUPS, limit=limit)
    if save:
        upgrade(save, plan, chosen)
    ENTRY.warm_up()  # so that no set-up's time includes loading the data
    conduct(plan, cases, Limits(1), save, report, False, as_json)
