"""`tripdemo plan`."""

from typing import Annotated, Any

import typer
from rich.padding import Padding
from rich.table import Table

from tripdemo.cli.running import EngineOption, JsonFlag, out, plain, run
from tripdemo.workflows.trip.measuring.command import eval_trips


def add_commands(app: typer.Typer, evals: typer.Typer) -> None:
    app.command()(plan)
    evals.callback(invoke_without_command=True)(eval_trips)


def plan(
    destination: Annotated[list[str], typer.Argument(help='A country, region or city, or "A to B".')],
    days: Annotated[str, typer.Option(metavar="N", help="1 to 30.")] = "5",
    travelers: Annotated[
        str, typer.Option("--travelers", "--travellers", metavar="N", help="1 to 10.")
    ] = "2",
    trip_type: Annotated[
        str, typer.Option("--type", help="family, business, adventure, romantic or roadtrip.")
    ] = "roadtrip",
    budget: Annotated[
        str, typer.Option(help="economy, moderate, comfortable, luxury, or euros for the whole party.")
    ] = "moderate",
    start_date: Annotated[str | None, typer.Option(help="Such as 2027-05-14 or 14 May 2027.")] = None,
    preferences: Annotated[str, typer.Option(help='Such as "beaches and wine, skip Genoa".')] = "",
    engine: EngineOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Plan a trip, and show each vote and revision as it happens."""
    fields = {
        "destination": " ".join(destination),
        "days": days,
        "travelers": travelers,
        "tripType": trip_type,
        "budget": budget,
        "startDate": start_date,
        "preferences": preferences,
        "options": {"engine": engine},
    }
    run("planTrip", fields, as_json, _show)


def _show(body: dict[str, Any]) -> None:
    vehicle, heard = body["vehicle"], body["preferences"]
    out.print(plain(f"\n{body['summary']['reading']}", "bold"), plain(body["routeOverview"]), sep="\n")
    count = f"{vehicle['count']} × " if vehicle["count"] > 1 else ""
    out.print(plain(f"\n{count}{vehicle['model']} ({vehicle['type']})", "bold"))
    out.print(plain(vehicle["reasoning"]))
    for day in body["itinerary"]:
        hours, minutes = divmod(day["driveMinutes"], 60)
        drive = f"{day['driveKm']} km, {hours} h {minutes:02} min" if day["driveKm"] else "no driving"
        out.print(
            plain(f"\nDay {day['day']}, {day['date']}: {day['title']}", "bold"), plain(f"({drive})", "dim")
        )
        out.print(Padding.indent(plain(day["description"]), 2))
    costs = Table("Costs", "Euros", "Working", box=None, pad_edge=False)
    costs.columns[1].justify = "right"
    for line in body["costLines"]:
        costs.add_row(plain(line["label"]), f"{line['amount']:,}", plain(line["arithmetic"], "dim"))
    costs.add_row("Total", f"{body['costs']['total']:,}", style="bold")
    out.print("", costs, "")
    for label, items in (
        ("Understood", heard["understood"]),
        ("Not understood", heard["notUnderstood"]),
        ("Other readings", body["summary"]["alternatives"]),
    ):
        if items:
            out.print(plain(f"{label}: {'; '.join(items)}"))
    for warning in body["warnings"]:
        out.print(plain(f"! {warning}", "yellow"))
    for note in (*body["notes"], f"Run {body['runId']}"):
        out.print(plain(note, "dim"))
