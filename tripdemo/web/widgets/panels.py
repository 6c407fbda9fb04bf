"""A run as the viewer shows it, with its workflow's own first tab if it has one."""

import asyncio
from typing import Any

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.runs import Progress
from tripdemo.trace import Trace

_MANY_SPANS = 200  # a view of more would hold up other visitors if it were made on the event loop


def panel_of(progress: Progress) -> views.Panel | None:
    return progress.entry.panel(progress.trace) if progress.entry else None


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
            forkable=progress.forkable,
        )

    return view() if len(progress.trace.spans) < _MANY_SPANS else await asyncio.to_thread(view)


def trouble(error: TripdemoError) -> dict[str, Any]:
    return waiting(error.message) | {"state": "failed"}
