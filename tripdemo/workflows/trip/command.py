"""`tripdemo plan`."""

import shlex
from typing import Annotated, Any

import typer
from pydantic.alias_generators import to_snake
from rich.padding import Padding
from rich.table import Column, Table

from tripdemo.cli.running import EngineOption, JsonFlag, out, plain, run
from tripdemo.words import counted

_WISH: dict[str, Any] = {"rich_help_panel": "Wishes that win over the preferences"}
_MARKS = {
    "kept": ("✓", "green"),
    "not_kept": ("✗ Not kept:", "yellow"),
    "not_understood": ("? Not understood:", "yellow"),
}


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
    preferences: Annotated[str, typer.Option(help="Your wishes, in your own words.")] = "",
    start: Annotated[str | None, typer.Option(help="Where the driving starts.", **_WISH)] = None,
    finish: Annotated[str | None, typer.Option(help="Where it ends.", **_WISH)] = None,
    must_see: Annotated[list[str] | None, typer.Option(help='Such as "Siena, Lucca".', **_WISH)] = None,
    maybe_see: Annotated[
        list[str] | None, typer.Option("--maybe-see", "--maybe", help="If they fit.", **_WISH)
    ] = None,
    skip: Annotated[list[str] | None, typer.Option(help="Places to stay away from.", **_WISH)] = None,
    nights: Annotated[list[str] | None, typer.Option(help='Such as "Siena 2" or Siena=2.', **_WISH)] = None,
    own_car: Annotated[bool | None, typer.Option(help="Whether you bring a vehicle.", **_WISH)] = None,
    max_driving_hours: Annotated[str | None, typer.Option(metavar="N", help="In a day.", **_WISH)] = None,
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
        "start": start,
        "finish": finish,
        "mustSee": _one_or_many(must_see),
        "maybeSee": _one_or_many(maybe_see),
        "skip": _one_or_many(skip),
        "nights": _one_or_many(nights),
        "ownCar": own_car,
        "maxDrivingHours": max_driving_hours,
        "options": {"engine": engine, "routeReview": route_review},
    }
    from tripdemo.workflows.trip.entry import ENTRY

    run(ENTRY, fields, as_json, _show)


def _one_or_many(values: list[str] | None) -> str | list[str] | None:
    """One option may hold a list. If it is repeated, each is one name, which may then hold a comma."""
    return values[0] if values and len(values) == 1 else values


def _flags(fields: dict[str, Any]) -> str:
    """The options that give these fields."""
    words = []
    for name, value in fields.items():
        flag = to_snake(name).replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
        else:
            words += [
                word
                for each in (value if isinstance(value, list) else [value])
                for word in (f"--{flag}", each)
            ]
    return shlex.join(words)


def _show_reading(body: dict[str, Any]) -> None:
    from tripdemo.workflows.trip.wishes.corrections import FIELDS

    said = {(each["field"], each["name"]): f"“{each['said']}”" for each in body["readFrom"]}
    rows = Table(box=None, pad_edge=False, show_header=False)
    for field, value in body["reading"].items():
        named = field not in ("ownCar", "maxDrivingHours")
        for each in value if isinstance(value, list | dict) else filter(None, [value]):
            shown = f"{value[each]} in {each}" if field == "nights" else "yes" if each is True else each
            shown = f"{shown:g}" if isinstance(shown, float) else shown
            rows.add_row(
                plain(FIELDS[field]), plain(shown), plain(said.get((field, each if named else ""), ""), "dim")
            )
    if rows.row_count:
        out.print(plain("\nWhat was read", "bold"), rows)
    if body["chatter"]:
        out.print(
            plain(f"Taken to ask for nothing: {' '.join(f'“{each}”' for each in body['chatter'])}", "dim")
        )
    for question in body["questions"]:
        out.print(plain(f"\n? {question['text']}", "cyan"), plain(f"“{question['said']}”", "dim"))
        for choice in question["choices"]:
            how = (
                "add that to --preferences" if "preferences" in choice["fields"] else _flags(choice["fields"])
            )
            out.print(plain(f"  {choice['label']}:"), plain(how, "dim"))


def _show_wishes(wishes: list[dict[str, str]]) -> None:
    if wishes:
        out.print(plain("\nWishes", "bold"))
    for wish in sorted(wishes, key=lambda wish: wish["status"] == "kept"):
        mark, style = _MARKS[wish["status"]]
        named = wish["understoodAs"] or f"“{wish['said']}”"
        out.print(plain(f"{mark} {named}.", style), plain(wish["why"], "dim"))


def _show_review(review: dict[str, Any]) -> None:
    from tripdemo.flow.scores import cut

    verdict = "passed" if review["passed"] else "not passed"
    revised = counted(review["revisions"], "revision")
    out.print(plain(f"\nRoute review: {cut(review['score'], 1):g}, {verdict}, after {revised}", "bold"))
    if review["unread"]:
        out.print(
            plain(
                f"The score leaves out {counted(review['unread'], 'wish', 'wishes')} that could not be read."
            )
        )
    for vote in review["votes"]:
        out.print(plain(f"{vote['judge']} {vote['score']:g}:"), plain(vote["suggestions"], "dim"))


def _show(body: dict[str, Any]) -> None:
    from tripdemo.workflows.trip.request.field_values import KM_A_MILE

    vehicle, rate = body["vehicle"], body["currency"]
    for danger in body["dangers"]:
        out.print(plain(f"\n! {danger}", "bold red"))
    out.print(plain(f"\n{body['summary']['reading']}", "bold"), plain(body["routeOverview"]), sep="\n")
    _show_reading(body)
    asked = [question["text"] for question in body["questions"]]
    _show_wishes([wish for wish in body["wishes"] if wish["why"] not in asked])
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
            plain(line["label"]),
            *amounts,
            plain(line["arithmetic"], "dim"),
            style="bold" if line is total else "",
        )
    out.print("", costs, "")
    if readings := body["summary"]["alternatives"]:
        out.print(plain(f"Other readings: {'; '.join(readings)}"))
    for warning in body["warnings"][len(body["dangers"]) :]:
        out.print(plain(f"! {warning}", "yellow"))
    for note in (*body["notes"], f"Run {body['runId']}"):
        out.print(plain(note, "dim"))
