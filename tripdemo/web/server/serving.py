"""The chores that go with starting the server and keeping it running."""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tripdemo.errors import TripdemoError

if TYPE_CHECKING:
    from tripdemo.runs import Runner

log = logging.getLogger(__name__)

_HEAD_START_SECONDS = 1.5  # for the first page, which would otherwise share the interpreter with the loading
_TIDY_SECONDS = 600


@contextmanager
def without_collection() -> Iterator[None]:
    """What is loaded within this lasts as long as the process.

    Searching it for garbage would slow the launch, and later stall every visitor for a tenth of a second.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


async def prepare(runner: Runner) -> None:
    """Load in the background what the first run would otherwise wait for, then keep the store tidy."""
    for entry in runner.entries.values():
        entry.on_serving()
    await asyncio.sleep(_HEAD_START_SECONDS)
    for entry in runner.entries.values():
        await asyncio.to_thread(entry.warm_up)
    await runner.tidy_up()
    if runner.settings.default_engine != "rules":
        await asyncio.to_thread(runner.engines.warm_up)
    gc.collect()
    gc.freeze()
    for entry in runner.entries.values():
        await asyncio.to_thread(entry.start_workers, runner.settings.workers)
    if runner.settings.default_engine == "local":
        try:
            async with runner.engines.get("local").ready():
                log.info("The local models are ready.")
        except TripdemoError as error:
            log.error("The local models could not be loaded: %s", error)
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        await runner.tidy_up()
