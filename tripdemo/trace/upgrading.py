"""Bringing events of format 1 up to date as they are loaded. Doing so twice changes nothing.

Format 1 has no paths, which follow from the rounds. It has no shapes either, so its values can only be made
again by validating their JSON as the types that the steps declare. Later formats need no change.
"""

from typing import Any

from tripdemo.trace.shapes import AS_DECLARED


def upgraded(events: list[Any]) -> list[Any]:
    """`events` are one run's, from the first."""
    if not events or events[0].type != "run_started" or events[0].format_version != 1:
        return events
    shapes = dict.fromkeys(events[0].inputs, AS_DECLARED)
    result = [events[0].model_copy(update={"shapes": shapes})]
    paths: dict[int, str] = {}
    loops: set[int] = set()
    unshaped: set[int] = set()
    for event in events[1:]:
        if event.type == "span_started":
            round_ = f"#{event.round}" if event.parent in loops else ""
            path = f"{paths[event.parent]}{round_}/{event.name}" if event.parent in paths else event.name
            paths[event.span] = event.path or path
            if event.kind == "loop":
                loops.add(event.span)
            if event.node and not event.path:
                unshaped.add(event.span)
                event = event.model_copy(update={"path": path})
        elif event.type == "span_ended" and event.span in unshaped and event.shape is None:
            event = event.model_copy(update={"shape": AS_DECLARED})
        result.append(event)
    return result
