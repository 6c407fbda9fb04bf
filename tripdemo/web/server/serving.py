"""The two ways to start the server, and the chores that go on beside it."""

from __future__ import annotations

import asyncio
import gc
import logging
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from tripdemo.errors import TripdemoError

if TYPE_CHECKING:
    from tripdemo.flow import Workflow
    from tripdemo.runs import Runner
    from tripdemo.web.server.launch import Server

log = logging.getLogger(__name__)

_HEAD_START_SECONDS = 1.5  # for the first page, which would otherwise share the interpreter with the loading
_TIDY_SECONDS = 600


def serve(
    workflow: Workflow | None = None,
    *,
    host: str | None = None,
    port: int | None = None,
    share: bool | None = None,
    mcp: bool = False,
) -> None:
    """Serve the app, or the same page and routes for a workflow of your own, until it is interrupted."""
    runner, page, loop, token = _start(
        workflow, server_name=host, server_port=port, share=share, mcp_server=mcp
    )
    address = runner.settings.space_url or page.local_url
    # A token that the host chose lasts, so it stays out of the log.
    link = f"{address}?token={'YOUR_TRIPDEMO_HOST_TOKEN' if runner.settings.host_token else token}"
    print(f"* To be the host, who has the experiments and received traces, open: {link}", flush=True)
    preparing = asyncio.run_coroutine_threadsafe(_prepare(runner), loop)
    page.block_thread()
    preparing.cancel()


def watch(workflow: Workflow, inputs: Mapping[str, Any] | None = None) -> None:
    """Run a workflow of your own, and open it live in the viewer. It serves until it is interrupted."""
    import webbrowser

    from tripdemo.runs import Visitor

    runner, page, loop, token = _start(workflow, quiet=True)
    starting = runner.launch(workflow, inputs or {}, Visitor(), None, workflow.name)
    address = f"{page.local_url}?run={asyncio.run_coroutine_threadsafe(starting, loop).result().id}"
    print(f"Watch it at {address} (Ctrl+C ends the viewer)", flush=True)
    webbrowser.open(f"{address}&token={quote(token)}")
    page.block_thread()


def _start(workflow: Workflow | None, **options: Any) -> Server:
    # What is loaded here lasts as long as the process. Searching it for garbage would slow the launch, and
    # later stall every visitor for a tenth of a second at a time.
    gc.disable()
    try:
        from tripdemo.runs.own import entry_of
        from tripdemo.web.server.launch import launch

        return launch([entry_of(workflow)] if workflow else None, **options)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


async def _prepare(runner: Runner) -> None:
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
    if runner.settings.default_engine == "local":
        try:
            async with runner.engines.get("local").ready():
                log.info("The local models are ready.")
        except TripdemoError as error:
            log.error("The local models could not be loaded: %s", error)
    while True:
        await asyncio.sleep(_TIDY_SECONDS)
        await runner.tidy_up()
