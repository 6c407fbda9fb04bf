"""The `tripdemo` command. This is an entry point: it knows the app's workflows.

Each command imports what it needs when it runs, so that help is instant.
"""

import sys
from typing import Annotated

import typer

from tripdemo import workflows
from tripdemo.cli import measure
from tripdemo.cli.gate import eval_gate
from tripdemo.cli.publish import publish
from tripdemo.cli.trace import trace
from tripdemo.cli.tune import tune
from tripdemo.errors import TripdemoError

app = typer.Typer(
    help="Plan a road trip with a team of agents, and watch them work.",
    no_args_is_help=True,
    context_settings={"obj": workflows.entries},  # for the commands that name one of the app's workflows
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    workflow: Annotated[
        str | None,
        typer.Argument(metavar="[FILE.py:NAME]", help="A workflow of your own, in place of the app's."),
    ] = None,
    host: Annotated[str | None, typer.Option(help="The address to listen on; loopback by default.")] = None,
    port: Annotated[
        int | None, typer.Option(help="The port; the first free one from 7860 by default.")
    ] = None,
    share: Annotated[bool, typer.Option("--share", help="Also make a public Gradio link.")] = False,
    mcp: Annotated[bool, typer.Option("--mcp", help="Also offer MCP tools, at /gradio_api/mcp/.")] = False,
) -> None:
    """Start the page and the REST routes."""
    from tripdemo import web
    from tripdemo.loading import load_workflow

    web.serve(
        load_workflow(workflow) if workflow else None, host=host, port=port, share=share or None, mcp=mcp
    )


evals = typer.Typer()
measure.add_commands(evals)
workflows.add_commands(app, evals)
evals.command("gate")(eval_gate)
app.command()(tune)
app.command()(trace)
app.command()(publish)
app.add_typer(evals, name="eval")


def main() -> None:
    try:
        app()
    except TripdemoError as error:
        from tripdemo.cli.running import report_error

        report_error(error, as_json="--json" in sys.argv)
        sys.exit(2 if error.code in ("invalid_request", "unknown_destination") else 1)
