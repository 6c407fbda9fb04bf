"""The page and the REST routes, on one port. This is an entry point: it knows the app's workflows."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from tripdemo.web.server.serving import prepare, without_collection

if TYPE_CHECKING:
    from tripdemo.flow import Workflow
    from tripdemo.web.server.launch import Server

__all__ = ["serve", "watch"]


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
    preparing = asyncio.run_coroutine_threadsafe(prepare(runner), loop)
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
    with without_collection():
        from tripdemo import workflows
        from tripdemo.runs.own import entry_of
        from tripdemo.web.server.launch import launch

        return launch([entry_of(workflow)] if workflow else workflows.for_the_page(), **options)
