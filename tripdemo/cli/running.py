"""Running a workflow in the terminal: progress on stderr, and the result alone on stdout."""

import asyncio
import json
import re
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.text import Text

from tripdemo.errors import TripdemoError

if TYPE_CHECKING:
    from tripdemo.runs.entry import Entry

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the REST body, and nothing else.")]
EngineOption = Annotated[
    str | None, typer.Option(help="rules, openai or local; by default as the settings say.")
]
ModelEngineOption = Annotated[
    str | None, typer.Option(help="openai or local; by default as the settings say.")
]

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    """Text from a user or a model, without anything that a terminal would obey."""
    return Text(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", str(text)), style)


def text_of(words: list[str]) -> str:
    from tripdemo import files

    return files.text_of(sys.stdin.buffer.read()) if words == ["-"] else " ".join(words)


def verdict(body: dict[str, Any], passed: str, not_passed: str) -> None:
    err.print(plain(f"\n{passed}", "green") if body["passed"] else plain(f"\n{not_passed}", "yellow"))
    for line in (*body.get("warnings", ()), f"Run {body['runId']}"):
        err.print(plain(line, "dim"))


def run(
    entry: "Entry", fields: Mapping[str, Any], as_json: bool, show: Callable[[dict[str, Any]], None]
) -> None:
    """Run one of the app's workflows. `show` prints its REST body for people."""
    body = asyncio.run(_run(entry, fields))
    if as_json:
        print(json.dumps(body, indent=2))
    else:
        show(body)


async def _run(entry: "Entry", fields: Mapping[str, Any]) -> dict[str, Any]:
    from tripdemo import views
    from tripdemo.runs import Runner, Visitor
    from tripdemo.settings import load_settings

    runner = Runner(load_settings(), [entry])
    request = runner.read(entry.name, fields)
    try:
        with err.status("Starting…") as status:
            started = await runner.start(entry.name, request, Visitor())
            told, awaited = 0, ""
            async for progress in started.follow():
                if progress.waiting:
                    what, fraction = progress.waiting
                    status.update(plain(what if fraction is None else f"{what} {_bar(fraction)}"))
                    if not err.is_terminal and (stage := re.sub(r"[\d.,]+", "", what)) != awaited:
                        err.print(plain(what))
                        awaited = stage
                elif progress.events:
                    status.update(plain(views.status(progress.trace)))
                for line in filter(None, map(_line, progress.events[told:])):
                    err.print(line)
                told = len(progress.events)
        return await started.body()
    finally:
        await runner.close()


def _bar(fraction: float) -> str:
    return f"{'━' * round(fraction * 20):─<20} {fraction:.0%}"


def _line(event: Any) -> Text | None:
    from tripdemo.flow.scores import cut

    match event.type:
        case "vote_cast":
            return plain(f"  {event.judge:<12} {event.score:4.1f}  {event.suggestions}", "dim")
        case "round_decided":
            score = "" if event.score is None else f"{cut(event.score):g}, "
            verdict, style = ("passed", "green") if event.passed else ("not passed", "yellow")
            return plain(f"Round {event.round}: {score}{verdict}", style)
        case "model_chosen":
            return plain(f"Revising with {event.actor} ({event.tier}). {event.reason}", "cyan")
        case "guardrail_decided" if event.action != "accept":
            return plain(f"  {event.guardrail}: {event.action}. {event.reason}", "magenta")
        case "noted" if event.topic == "fallback":
            return plain(f"  {event.text}", "magenta")
    return None


def report_error(error: TripdemoError, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(error.body(), indent=2))
    err.print(plain(f"{error.code}: {error.message}", "red"))
