"""The app's workflows, one folder each, in the order of their tabs. Only the entry points use these lists."""

from dataclasses import replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

    from tripdemo.runs.entry import Entry


def entries() -> "list[Entry]":
    from tripdemo.workflows.codegen.entry import ENTRY as CODE
    from tripdemo.workflows.desk.entry import ENTRY as DESK
    from tripdemo.workflows.story.entry import ENTRY as STORY
    from tripdemo.workflows.trip.entry import ENTRY as TRIP

    return [TRIP, STORY, CODE, DESK]


def for_the_page() -> "list[Entry]":
    """The entries with their tabs, routes and MCP tools, which need Gradio."""
    from tripdemo.workflows.codegen import routes as code_routes
    from tripdemo.workflows.desk import mcp as desk_mcp
    from tripdemo.workflows.desk import routes as desk_routes
    from tripdemo.workflows.desk import tab as desk_tab
    from tripdemo.workflows.story import routes as story_routes
    from tripdemo.workflows.story import tab as story_tab
    from tripdemo.workflows.trip import mcp as trip_mcp
    from tripdemo.workflows.trip import routes as trip_routes
    from tripdemo.workflows.trip import tab as trip_tab

    trip, story, code, desk = entries()
    return [
        replace(trip, tab=trip_tab.Tab, routes=trip_routes.routes, mcp_tools=trip_mcp.tools),
        replace(story, tab=story_tab.Tab, routes=story_routes.routes),
        replace(code, routes=code_routes.routes),
        replace(desk, tab=desk_tab.Tab, routes=desk_routes.routes, mcp_tools=desk_mcp.tools),
    ]


def add_commands(app: "Typer", evals: "Typer") -> None:
    """Add each workflow's own commands to `tripdemo` and to `tripdemo eval`."""
    from tripdemo.workflows.codegen.command import code
    from tripdemo.workflows.story.command import story
    from tripdemo.workflows.trip.command import plan
    from tripdemo.workflows.trip.measuring.command import eval_trips

    for command in (plan, story, code):
        app.command()(command)
    evals.callback(invoke_without_command=True)(eval_trips)
