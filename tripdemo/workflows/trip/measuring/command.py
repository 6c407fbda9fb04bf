"""`tripdemo eval`, with no subcommand."""

import asyncio
import json
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from rich.table import Column, Table

from tripdemo.cli.running import EngineOption, err, out, plain
from tripdemo.errors import InvalidRequest, ModelFailed
from tripdemo.workflows.desk.measuring.command import _write

if TYPE_CHECKING:
    from tripdemo.workflows.trip import TripRequest
    from tripdemo.workflows.trip.measuring.trips import Outcome

_FAILURES_IN_A_ROW = 3


def eval_trips(
    context: typer.Context,
    trips: Annotated[
        Path | None, typer.Option(help="JSON Lines, one body of POST /trip/plan a line; by default our 20.")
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
    """Compare set-ups of the review loop over a set of trips. `eval gate` measures the decision gate."""
    if context.invoked_subcommand:
        return
    from tripdemo.workflows.trip.measuring import report as trip_report
    from tripdemo.workflows.trip.measuring import summary as trip_summary
    from tripdemo.workflows.trip.measuring.trips import SETUPS, TRIPS, read_outcomes, read_trips

    names = list(dict.fromkeys(name.strip().lower() for name in setup or SETUPS))
    if not set(names) <= set(SETUPS):
        raise InvalidRequest(f"--setup is one of {', '.join(SETUPS)}.")
    save = save or Path(f"trip-eval-{datetime.now():%Y%m%d-%H%M%S}.jsonl")
    report = report or save.with_name(f"{save.stem}.html")
    if report.resolve() in {path.resolve() for path in (save, trips or TRIPS)}:
        raise InvalidRequest(f"The report would overwrite {report}. Give --report another file.")
    earlier = read_outcomes(save) if save.exists() else []
    outcomes = asyncio.run(_outcomes(read_trips(trips or TRIPS)[:limit], names, engine, save, earlier))

    summaries = trip_summary.summarise(outcomes)
    if as_json:
        print(
            json.dumps(
                {"engine": outcomes[0].engine, "setups": [s.model_dump() for s in summaries]}, indent=2
            )
        )
    else:
        headings, *rows = trip_summary.table(summaries)
        columns = (Column(heading, justify="right") for heading in headings[1:])
        table = Table(Column(no_wrap=True), *columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        out.print(table, "", *trip_summary.method(outcomes), sep="\n")
    _write(report, trip_report.report(outcomes), "w")
    err.print(plain(f"The results are in {save}, and the report in {report}."))


async def _outcomes(
    trips: "list[TripRequest]", setups: list[str], name: str | None, path: Path, earlier: "list[Outcome]"
) -> "list[Outcome]":
    from tripdemo.models import Engines
    from tripdemo.settings import load_settings
    from tripdemo.workflows.trip.measuring.trips import evaluate, key_of, name_of

    engines = Engines(load_settings())
    engine = engines.get(name)
    if other := next((one.engine for one in earlier if one.engine != name_of(engine)), None):
        raise InvalidRequest(
            f"{path} holds results of the engine {other}. Choose it, or --save to another file."
        )
    wanted = [(key_of(trip), setup) for trip in trips for setup in setups]
    # A run that failed is tried again.
    found = {(one.trip, one.setup): one for one in earlier if not one.error}
    if left := sum(pair not in found for pair in wanted):
        _write(path, "", "a")
        bar = Progress(
            *Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn(), console=err
        )
        failures = 0
        try:
            with bar:
                task = bar.add_task("Warming up", total=len(wanted), completed=len(wanted) - left)
                async with engine.ready(lambda text, _: bar.update(task, description=_label(text))):
                    async for one in evaluate(engine, trips, setups, set(found)):
                        _write(path, one.model_dump_json() + "\n", "a")
                        found[one.trip, one.setup] = one
                        place = json.loads(one.trip)["destination"]
                        bar.update(task, advance=1, description=_label(place))
                        if one.error:
                            err.print(plain(f"{place}, {one.setup}: {one.error}", "yellow"))
                        failures = failures + 1 if (one.error or "").startswith(ModelFailed.code) else 0
                        if failures == _FAILURES_IN_A_ROW:
                            raise ModelFailed(f"{failures} runs in a row failed. Resume with --save {path}.")
        finally:
            engines.close()
    return [found[pair] for pair in wanted]


def _label(text: str) -> str:
    return escape(plain(text).plain)
