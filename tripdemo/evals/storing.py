"""Keeping each trial's run in the database, so that a point of a plot can open it."""

import logging
import time
from collections.abc import Awaitable, Callable

from tripdemo.evals.cases import Case
from tripdemo.evals.setups import Setup
from tripdemo.runs.run import TRIAL
from tripdemo.runs.storing import stored
from tripdemo.store import StoreUnavailable
from tripdemo.store.runs import Heading, RunStore
from tripdemo.trace import Event
from tripdemo.trace.events import RunStarted

log = logging.getLogger(__name__)


def keeper(store: RunStore) -> Callable[[Case, Setup, list[Event]], Awaitable[None]]:
    working = True

    async def keep(case: Case, setup: Setup, events: list[Event]) -> None:
        nonlocal working
        if working and isinstance(started := events[0], RunStarted):
            title = f"{setup.label}: {case.title}"
            heading = Heading(started.run_id, None, started.workflow, title, time.time(), TRIAL)
            try:
                await stored(store.append, heading, 0, events, patience=60)
            except StoreUnavailable as error:
                working = False
                log.warning("The experiment goes on, but its runs will not open. %s", error)

    return keep
