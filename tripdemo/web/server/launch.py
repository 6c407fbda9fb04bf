"""Starting the page and the REST routes."""

import asyncio
import logging
import os
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import gradio as gr
from fastapi import FastAPI, Request
from fastapi.openapi.utils import get_openapi
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Route

from tripdemo import __version__
from tripdemo.runs import Runner
from tripdemo.runs.entry import Entry
from tripdemo.runs.limits import MB
from tripdemo.settings import Settings, load_settings
from tripdemo.store import StoreUnavailable
from tripdemo.web import viewer
from tripdemo.web.api import live, runs, workflows
from tripdemo.web.page.page import build_page
from tripdemo.web.page.theme import THEME
from tripdemo.web.server.body_guard import BodyGuard
from tripdemo.web.server.origins import OwnOrigin
from tripdemo.web.server.uploads import FILE_MB, UploadQuota
from tripdemo.web.server.visitors import Identity

_STATIC = Path(__file__).parents[1] / "static"
_GRADIO_DEFAULTS = {
    "GRADIO_ANALYTICS_ENABLED": "False",
    # Gradio keeps figures on every call, and rebuilds a table of them after each, unless told otherwise.
    "GRADIO_ANALYTICS_MAX_EVENTS": "200",
    "GRADIO_ANALYTICS_CACHE_FREQUENCY": str(10**12),
}
_PRIVATE_NETWORKS = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,100.64.0.0/10,::1,fc00::/7"

log = logging.getLogger(__name__)


class Server(NamedTuple):
    runner: Runner
    page: gr.Blocks
    loop: asyncio.AbstractEventLoop
    host_token: str


def launch(entries: list[Entry], **options: Any) -> Server:
    """Serve the page from another thread, whose event loop is returned. `options` are Gradio's."""
    runner = Runner(load_settings(), entries)
    try:
        runner.database.open()
    except StoreUnavailable as error:
        log.warning("No run is saved until this is mended: %s", error)
    on_space = runner.settings.space_host is not None
    for name, value in _GRADIO_DEFAULTS.items():
        os.environ.setdefault(name, value)
    if on_space:
        os.environ.setdefault("GRADIO_SERVER_NAME", "0.0.0.0")
        # The visitor's address is the last one in X-Forwarded-For that is not the Space's own proxy.
        os.environ.setdefault("FORWARDED_ALLOW_IPS", _PRIVATE_NETWORKS)
        options["server_name"] = options.get("server_name") or os.environ["GRADIO_SERVER_NAME"]

    loops: list[asyncio.AbstractEventLoop] = []

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        loops.append(asyncio.get_running_loop())
        yield
        await runner.close()

    page = build_page(runner, mcp=bool(options.get("mcp_server")))
    chosen = runner.settings.host_token
    host_token = chosen.get_secret_value() if chosen else secrets.token_urlsafe(24)
    middleware = [
        Middleware(OwnOrigin, _names(runner.settings, options)),
        Middleware(Identity, runner.settings, host_token),
        Middleware(BodyGuard),
        Middleware(UploadQuota),
    ]
    folders = [entry.folder for entry in runner.entries.values()]
    page.queue(max_size=2000)  # ZeroGPU would otherwise cap it at 1
    page.launch(
        theme=THEME,
        css_paths=[
            *sorted(_STATIC.glob("*.css")),
            *(path for folder in folders if folder for path in folder.glob("static/page.css")),
        ],
        js=(_STATIC / "page.js").read_text(encoding="utf-8"),
        favicon_path=_STATIC / "icon.svg",
        footer_links=[],
        ssr_mode=False,
        run_history=False,
        enable_monitoring=False,
        max_threads=400,
        max_file_size=FILE_MB * MB,
        state_session_capacity=64,  # half a megabyte each, and the page keeps nothing that it needs in one
        prevent_thread_lock=True,
        app_kwargs={"routes": _routes(runner), "middleware": middleware, "lifespan": lifespan},
        **options,
    )
    return Server(runner, page, loops[-1], host_token)


def _names(settings: Settings, options: dict[str, Any]) -> list[str]:
    """The names that the app answers to, besides the machine's own. Only its proxy can reach a Space."""
    if settings.space_host:
        return ["*"]
    names = [*settings.allowed_hosts, options.get("server_name") or os.environ.get("GRADIO_SERVER_NAME")]
    shared = options.get("share") or os.environ.get("GRADIO_SHARE", "").lower() == "true"
    return [*filter(None, names), *(["*.gradio.live"] if shared else [])]


def _routes(runner: Runner) -> list[BaseRoute]:
    api = [
        *runs.routes(runner).routes,
        *workflows.routes(runner).routes,
        *(
            route
            for entry in runner.entries.values()
            if entry.routes
            for route in entry.routes(runner).routes
        ),
    ]

    @cache
    def description() -> dict[str, Any]:
        return get_openapi(title="tripdemo", version=__version__, routes=api)

    def openapi(_: Request) -> JSONResponse:
        return JSONResponse(description())

    # Gradio gives up its launch if this takes three seconds, as its own can on a busy machine.
    alive = Route("/", lambda _: HTMLResponse(), methods=["HEAD"])
    return [alive, *api, *live.routes(runner).routes, *viewer.routes(), Route("/openapi.json", openapi)]
