"""What a pane fetches: a run's view as a stream of changes, and the parts that it needs only on demand.

These routes serve the page alone, and are no public API. The stream stays outside Gradio's queue, which
would copy, compare and encode the whole view again for every visitor at every update.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.views.frames import frames
from tripdemo.views.panel import pack
from tripdemo.web.api.rest import new_router
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.fork_form import edit_form, fork_form
from tripdemo.web.widgets.panels import aside, panel_maker, panel_of, trouble, view_of

_SHARE_OF_CPU = 0.1  # that all the streams together may use
_LONGEST_PAUSE = 2.0
_STREAM_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


def changes(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """What turns `old` into `new`: values to `set`, and places to `patch` in a list or a dict."""
    message: dict[str, dict[str, Any]] = {"set": {}, "patch": {}}
    for key, value in new.items():
        was = old.get(key, ...)
        if was == value:
            continue
        if isinstance(was, list) and isinstance(value, list) and len(value) >= len(was):
            message["patch"][key] = {i: now for i, now in enumerate(value) if i >= len(was) or now != was[i]}
        elif isinstance(was, dict) and isinstance(value, dict) and was.keys() == value.keys():
            message["patch"][key] = {name: now for name, now in value.items() if now != was[name]}
        else:
            message["set"][key] = value
    message["set"] |= dict.fromkeys(old.keys() - new.keys())
    return message


class Streams:
    """Updates come at once while the server is quiet, and are gathered for longer as its followers grow."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._costs: dict[object, float] = {}  # CPU seconds of an update, for each open stream

    def pause(self) -> float:
        return min(sum(self._costs.values()) / _SHARE_OF_CPU, _LONGEST_PAUSE)

    async def follow(self, run_id: str) -> AsyncIterator[str]:
        turn = object()
        sent: dict[str, Any] = {}
        try:
            async with aclosing(self._runner.follow(run_id, self.pause)) as updates:
                async for progress in updates:

                    def update() -> str:
                        nonlocal sent
                        began = time.thread_time()
                        view = view_of(progress, self._runner.settings)  # noqa: B023
                        message, sent = _message(changes(sent, view)), view
                        cost = time.thread_time() - began
                        self._costs[turn] = 0 if view["done"] else (self._costs.get(turn, 0) + cost) / 2
                        return message

                    yield await aside(progress, update)
        except TripdemoError as error:
            yield _message(changes(sent, trouble(error)))
        finally:
            self._costs.pop(turn, None)
        yield "event: end\ndata:\n\n"


def _message(value: Any) -> str:
    return f"data: {pack(value)}\n\n"


def _json(text: str) -> Response:
    return Response(text, media_type="application/json", headers={"Cache-Control": "no-store"})


def routes(runner: Runner) -> APIRouter:
    router, streams = new_router(), Streams(runner)

    def part(name: str) -> Any:
        return router.get(f"/viewer/runs/{{run_id}}/{name}", include_in_schema=False)

    async def stream(run_id: str) -> Response:
        return StreamingResponse(streams.follow(run_id), 200, _STREAM_HEADERS, "text/event-stream")

    async def replay(run_id: str) -> Response:
        progress = await runner.load(run_id)
        return _json(await asyncio.to_thread(frames, progress.trace, panel_maker(progress)))

    async def comparison(run_id: str, other: str) -> Response:
        first, second = await runner.load(other), await runner.load(run_id)

        def compared() -> str:
            panel = panel_of(second) if first.entry is second.entry else None
            return pack(views.compare(first.trace, second.trace, panel.candidates if panel else None))

        return _json(await asyncio.to_thread(compared))

    async def fork(run_id: str, loop: str = "", round: str = "") -> Response:
        progress = await runner.load(run_id)
        return _json(pack(await asyncio.to_thread(fork_form, runner, progress, loop, round)))

    async def edit(request: Request, run_id: str, span: int) -> Response:
        return _json(pack(edit_form(runner, await runner.load(run_id), visitor_of(request), span)))

    for name, handler in (
        ("stream", stream),
        ("frames", replay),
        ("comparison", comparison),
        ("fork", fork),
        ("edit", edit),
    ):
        part(name)(handler)
    return router
