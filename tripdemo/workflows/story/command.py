"""`tripdemo story`."""

from typing import Annotated, Any

import typer

from tripdemo.cli.running import JsonFlag, ModelEngineOption, out, plain, run, text_of, verdict


def story(
    topic: Annotated[list[str], typer.Argument(help="What the story is about; - reads standard input.")],
    threshold: Annotated[str, typer.Option(metavar="SCORE", help="The score that passes, 0 to 10.")] = "8.5",
    engine: ModelEngineOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write a short story, and have three critics and an editor improve it."""
    fields = {"topic": text_of(topic), "options": {"engine": engine, "threshold": threshold}}
    from tripdemo.workflows.story.entry import ENTRY

    run(ENTRY, fields, as_json, _show)


def _show(body: dict[str, Any]) -> None:
    from tripdemo.views import score_text

    out.print(plain(body["story"]), soft_wrap=not out.is_terminal)
    score = f"{score_text(body['score'])} of 10"
    verdict(body, f"Passed with {score}.", f"Not passed. This is the best draft, with {score}.")
