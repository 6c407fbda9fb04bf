"""`tripdemo code`."""

from typing import Annotated, Any

import typer

from tripdemo.cli.running import JsonFlag, ModelEngineOption, plain, run, text_of, verdict


def code(
    task: Annotated[list[str], typer.Argument(help="What the code should do; - reads standard input.")],
    engine: ModelEngineOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Write Python and have it reviewed. The code goes to standard output, and is never run."""
    from tripdemo.workflows.codegen.entry import ENTRY

    run(ENTRY, {"input": text_of(task), "options": {"engine": engine}}, as_json, _show)


def _show(body: dict[str, Any]) -> None:
    # Rich would wrap long lines and turn tabs into spaces.
    print(plain(body["code"]).plain)
    verdict(body, "Passed: it parses, and the reviewer approved it. It was not run.", "Not passed.")
