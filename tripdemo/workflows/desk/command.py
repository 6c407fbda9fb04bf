"""`tripdemo eval gate`."""

import typer

from tripdemo.workflows.desk.measuring.command import eval_gate


def add_commands(app: typer.Typer, evals: typer.Typer) -> None:
    evals.command("gate")(eval_gate)
