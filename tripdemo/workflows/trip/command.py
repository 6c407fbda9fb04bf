"""`tripdemo plan`."""

from typing import Annotated, Any

import typer
from rich.padding import Padding
from rich.table import Column, Table

from tripdemo.cli.running import EngineOption, JsonFlag, out, plain, run
from tripdemo.workflows.trip.measuring.command import eval_trips
from tripdemo.workflows.trip.writeup.words import counted

_MARKS = {
    "kept": ("✓", "green"),
    "not_kept": ("✗ Not kept:", "yellow"),
    "not_understood": ("? Not understood:", "yellow"),
}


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
        str, typer.Option(help="economy, moderate, comfortable, luxury, or an amount in all, such as £1,500.")
    ] = "moderate",
    start_date: Annotated[str | None, typer.Option(help="Such as 2027-05-14 or 14 May 2027.")] = None,
    preferences: Annotated[str, typer.Option(help='Such as "beaches and wine, skip Genoa".')] = "",
    engine: EngineOption = None,
    as_json: JsonFlag = False,
    route_review: Annotated[bool, typer.Option(help="Put the route to its panel.")] = True,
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
        "options": {"engine": engine, "routeReview": route_review},
    }
    run("planTrip", fields, as_json, _show)


def _show_wishes(wishes: list[dict[str, str]]) -> None:
    if wishes:
        out.print(plain("\nWishes", "bold"))
    for wish in sorted(wishes, key=lambda wish: wish["status"] == "kept"):
        mark, style = _MARKS[wish["status"]]
        named = wish["understoodAs"] or f"“{wish['said']}”"
        out.print(plain(f"{mark} {named}.", style), plain(wish["why"], "dim"))


def _show_review(review: dict[str, Any]) -> None:
    from tripdemo.flow.scores import cut

    verdict, revised = (
        "passed" if review["passed"] else "not passed",
        counted(review["revisions"], "revision"),
    )
    out.print(plain(f"\nRoute review: {cut(review['score'], 1):g}, {verdict}, after {revised}", "bold"))
    for vote in review["votes"]:
        out.print(plain(f"{vote['judge']} {vote['score']:g}:"), plain(vote["suggestions"], "dim"))


def _show(body: dict[str, Any]) -> None:
    from tripdemo.workflows.trip.request.field_values import KM_A_MILE

    vehicle, rate = body["vehicle"], body["currency"]
    for danger in body["dangers"]:
        out.print(plain(f"\n! {danger}", "bold red"))
    out.print(plain(f"\n{body['summary']['reading']}", "bold"), plain(body["routeOverview"]), sep="\n")
    _show_wishes(body["wishes"])
    if review := body["routeReview"]:
        _show_review(review)
    count = f"{vehicle['count']} × " if vehicle["count"] > 1 else ""
    out.print(plain(f"\n{count}{vehicle['model']} ({vehicle['type']})", "bold"))
    out.print(plain(vehicle["reasoning"]))
    for day in body["itinerary"]:
        hours, minutes = divmod(day["driveMinutes"], 60)
        miles = f" or {round(day['driveKm'] / KM_A_MILE)} miles" * body["miles"]
        drive = f"{day['driveKm']} km{miles}, {hours} h {minutes:02} min" if day["driveKm"] else "no driving"
        out.print(
            plain(f"\nDay {day['day']}, {day['date']}: {day['title']}", "bold"), plain(f"({drive})", "dim")
        )
        out.print(Padding.indent(plain(day["description"]), 2))
    rates = {"Euros": 1} | ({rate["code"]: rate["perEuro"]} if rate else {})
    costs = Table(
        "Costs", *(Column(name, justify="right") for name in rates), "Working", box=None, pad_edge=False
    )
    total = {"label": "Total", "amount": body["costs"]["total"], "arithmetic": ""}
    for line in (*body["costLines"], total):
        amounts = (f"{round(line['amount'] * per_euro):,}" for per_euro in rates.values())
        costs.add_row(
            plain(line["label"]), *amounts, plain(line["arithmetic"], "dim"), style="bold" * (line is total)
        )
    out.print("", costs, "")
    if readings := body["summary"]["alternatives"]:
        out.print(plain(f"Other readings: {'; '.join(readings)}"))
    for warning in body["warnings"][len(body["dangers"]) :]:
        out.print(plain(f"! {warning}", "yellow"))
    for note in (*body["notes"], f"Run {body['runId']}"):
        out.print(plain(note, "dim"))
