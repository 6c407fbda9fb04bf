"""A workflow's own tab as it stood at each moment of a run, for the replay."""

from collections.abc import Callable
from typing import Any

from tripdemo.trace import Event, Trace
from tripdemo.views.panel import Panel

PanelOf = Callable[[Trace], Panel | None]

_MOST = 60
_WORK = 100_000  # spans, summed over all the moments that are looked at


def frames(trace: Trace, panel_of: PanelOf) -> dict[str, Any]:
    """`frames` holds [time, HTML, figures] for each change, the last two as places in `texts`."""
    if trace.started is None:
        return {"frames": [], "texts": []}
    events: list[Event] = []
    for span in trace.spans.values():
        events += [span.started, *span.events, *filter(None, [span.ended])]
    events.sort(key=lambda event: (event.at, event.seq))
    # The replay itself steps over model calls, and a large run's tab is not made anew for each item of a map.
    looks = max(10, min(4 * _MOST, _WORK // (len(trace.spans) + 1)))
    steps = {span.id for span in trace.spans.values() if span.started.node}
    if len(steps) > looks:
        steps = {id for id in steps if trace.spans[id].started.item is None}
    times = sorted({event.at for event in events if getattr(event, "span", None) in steps})
    times = [0.0, *times[:: len(times) // looks + 1]]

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
