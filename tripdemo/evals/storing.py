"""Keeping each trial's run in the database, so that a point of a plot can open it."""

import logging
import time

from tripdemo.errors import TripdemoError
from tripdemo.runs.run import TRIAL
from tripdemo.runs.storing import stored
from tripdemo.store import StoreUnavailable
from tripdemo.store.runs import Heading, RunStore
from tripdemo.trace import Event
from tripdemo.trace.events import RunStarted

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: RunStore) -> None:
        self._store, self._working = store, True

    async def keep(self, title: str, events: list[Event]) -> None:
        if self._working and isinstance(started := events[0], RunStarted):
            heading = Heading(started.run_id, None, started.workflow, title, time.time(), TRIAL)
            try:
                await stored(self._store.append, heading, 0, events, patience=60)
            except StoreUnavailable as error:
                self._working = False
                log.warning("The experiment goes on, but its runs will not open. %s", error)

    async def recall(self, run_id: str) -> list[Event]:
        """Nothing, if the run is gone."""
        try:
            return (await stored(self._store.load, run_id, patience=60))[1]
        except TripdemoError:
            return []
