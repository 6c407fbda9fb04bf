"""Keeping the traces in a file as a visitor's runs."""

import time

from tripdemo.errors import TooLarge
from tripdemo.flow.workflow import new_run_id
from tripdemo.runs.history import interruption
from tripdemo.runs.limits import Visitor
from tripdemo.runs.run import IMPORTED
from tripdemo.runs.runner import Runner
from tripdemo.runs.storing import stored
from tripdemo.store.runs import Heading, packed
from tripdemo.trace import Event
from tripdemo.trace.events import RunEnded, RunStarted
from tripdemo.turns import ASKER, in_turn

MAX_TRACES = 200


async def import_traces(runner: Runner, data: bytes, name: str, visitor: Visitor) -> list[str]:
    """Keep all of the file's traces, each under an id of its own, or none. Returns the ids."""
    from tripdemo.importing import read_traces

    ASKER.set(visitor.payer)
    await runner.limits.count_run(visitor, uses_model=False)
    # One file at a time, which bounds the memory, and lets no two pass the quota together.
    async with runner.importing:
        traces = await in_turn(read_traces, data, runner.settings.prices)
        if len(traces) > MAX_TRACES:
            raise TooLarge(f"The file holds {len(traces):,} traces; the page takes {MAX_TRACES} at a time.")
        runs = []
        for number, trace in enumerate(traces, 1):
            title = f"{name} ({number} of {len(traces)})" if len(traces) > 1 else name
            heading, events = _as_a_run(trace, title, visitor)
            runs.append((heading, events, await in_turn(packed, events)))
        size = sum(len(body) for *_, bodies in runs for body in bodies.values())
        await runner.limits.check_room(visitor, size)
        for heading, events, bodies in runs:
            await stored(runner.history.store.append, heading, 0, events, bodies, patience=60)
    return [heading.id for heading, _, _ in runs]


def _as_a_run(trace: list[Event], title: str, visitor: Visitor) -> tuple[Heading, list[Event]]:
    run_id, (first, *rest) = new_run_id(), trace
    assert isinstance(first, RunStarted)
    events = [first.model_copy(update={"run_id": run_id}), *rest]
    if not isinstance(events[-1], RunEnded):
        events.append(interruption(events))
    heading = Heading(
        run_id, visitor.owner, first.workflow, title, time.time(), IMPORTED, payer=visitor.payer
    )
    return heading, events
