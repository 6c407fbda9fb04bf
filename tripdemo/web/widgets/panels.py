"""A run as the viewer shows it, with its workflow's own first tab if it has one."""

import asyncio
from collections.abc import Callable
from typing import Any

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.runs import Progress
from tripdemo.runs.catalog import kind_of
from tripdemo.trace import Trace
from tripdemo.views.writing import code_panel, story_panel
from tripdemo.workflows.desk.view import decision_panel
from tripdemo.workflows.trip.view import plan_panel

_MANY_SPANS = 200  # a view of more would hold up other visitors if it were made on the event loop

PANELS: dict[str, Callable[[Trace], views.Panel | None]] = {
    "planTrip": plan_panel,
    "writeStory": story_panel,
    "generateCode": code_panel,
    "bookingDesk": decision_panel,
}


def panel_of(progress: Progress) -> views.Panel | None:
    panel = PANELS.get(progress.heading.workflow)
    return panel(progress.trace) if panel and not progress.imported else None


def waiting(text: str = "Starting…", fraction: float | None = None) -> dict[str, Any]:
    """The viewer before a run's first event."""
    return views.view(Trace(), status=text, progress=fraction)


async def view_of(progress: Progress) -> dict[str, Any]:
    if progress.trace.started is None:
        return trouble(progress.error) if progress.error else waiting(*progress.waiting or ())

    def view() -> dict[str, Any]:
        return views.view(
            progress.trace,
            panel=panel_of(progress),
            now_ms=progress.now_ms,
            label=progress.heading.label,
            forkable=kind_of(progress) is not None,
        )

    return view() if len(progress.trace.spans) < _MANY_SPANS else await asyncio.to_thread(view)


def trouble(error: TripdemoError) -> dict[str, Any]:
    return waiting(error.message) | {"state": "failed"}
