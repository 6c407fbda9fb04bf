"""A workflow's own tab as it stood at each moment of a run, for the replay."""

from collections.abc import Callable
from typing import Any

from tripdemo.trace import Event, Trace
from tripdemo.views.panel import Panel

PanelOf = Callable[[Trace], Panel | None]

_MOST = 60


def frames(trace: Trace, panel_of: PanelOf) -> dict[str, Any]:
    """`frames` holds [time, HTML, figures] for each change, the last two as places in `texts`."""
    if trace.started is None:
        return {"frames": [], "texts": []}
    events: list[Event] = []
    for span in trace.spans.values():
        events += [span.started, *span.events, *filter(None, [span.ended])]
    events.sort(key=lambda event: (event.at, event.seq))
    # The replay itself steps over model calls, so only a step's own events are worth a frame.
    steps = {span.id for span in trace.spans.values() if span.started.node}
    times = sorted({event.at for event in events if getattr(event, "span", None) in steps})
    times = [0.0, *times[:: len(times) // (4 * _MOST) + 1]]

    so_far, taken = Trace([trace.started]), 0
    changes: list[tuple[float, Panel]] = []
    for time in times:
        first = taken
        while taken < len(events) and events[taken].at <= time:
            taken += 1
        so_far.extend(events[first:taken])
        panel = panel_of(so_far) or Panel("", "")
        if not changes or panel._packed != changes[-1][1]._packed:
            changes.append((time, panel))

    texts: dict[str, int] = {}
    kept: list[list[Any]] = [
        [time, *(texts.setdefault(panel._packed[part], len(texts)) for part in ("html", "figures"))]
        for time, panel in changes[:: len(changes) // _MOST + 1]
    ]
    return {"frames": kept, "texts": list(texts)}
