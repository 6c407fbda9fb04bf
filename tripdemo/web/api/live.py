"""What a pane fetches: a run's view as a stream of changes, and the parts that it needs only on demand.

These routes serve the page alone, and are no public API. The stream stays outside Gradio's queue, which
would copy, compare and encode the whole view again for every visitor at every update.
"""

import logging
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.evals.ratings import ratings_of
from tripdemo.runs import Progress, Runner, Visitor
from tripdemo.runs.access import PRIVATE
from tripdemo.runs.storing import stored
from tripdemo.settings import Settings
from tripdemo.turns import ASKER, in_turn
from tripdemo.views.frames import frames
from tripdemo.views.panel import pack
from tripdemo.web.api.rest import new_router
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.fork_form import edit_form, fork_form
from tripdemo.web.widgets.fragments import render
from tripdemo.web.widgets.panels import panel_maker, panel_of, trouble, view_of

_SHARE_OF_TIME = 0.1  # that all the streams together may use
_LONGEST_PAUSE = 3.0
_USUAL_COST = 0.01
_MANY_SPANS = 200  # a view of more would hold up other visitors if it were made on the event loop
_STREAM_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}

log = logging.getLogger(__name__)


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
        self._costs: dict[object, float] = {}  # the seconds that an update takes, for each open stream

    def pause(self, own: float = 0) -> float:
        """One large run slows its own stream, and hardly those of others."""
        shared = sum(min(cost, _USUAL_COST) for cost in self._costs.values())
        return min(max(own, shared) / _SHARE_OF_TIME, _LONGEST_PAUSE)

    async def follow(self, run_id: str, visitor: Visitor) -> AsyncIterator[str]:
        ASKER.set(visitor.payer)
        turn = object()
        self._costs[turn] = 0
        sent: dict[str, Any] = {}

        def update(progress: Progress) -> str:
            nonlocal sent
            view = view_of(progress, self._runner.settings, visitor)
            message, sent = _message(changes(sent, view)), view
            return message

        try:
            updates = self._runner.follow(run_id, lambda: self.pause(self._costs[turn]), visitor)
            async with aclosing(updates):
                async for progress in updates:
                    began, is_small = time.perf_counter(), len(progress.trace.spans) < _MANY_SPANS
                    message = update(progress) if is_small else await in_turn(update, progress)
                    cost = time.perf_counter() - began
                    self._costs[turn] = 0 if progress.done else (self._costs[turn] + cost) / 2
                    yield message
        except TripdemoError as error:
            yield _message(changes(sent, trouble(error)))
        except Exception:  # the browser would take a broken stream for a lost connection, and try for ever
            log.exception("A run could not be shown")
            fault = TripdemoError("This run cannot be shown, because of a fault in tripdemo.")
            yield _message(changes(sent, trouble(fault)))
        finally:
            del self._costs[turn]
        yield "event: end\ndata:\n\n"


def _message(value: Any) -> str:
    return f"data: {pack(value)}\n\n"


def _json(text: str) -> Response:
    return Response(text, media_type="application/json", headers={"Cache-Control": "no-store"})


def _comparison(first: Progress, second: Progress, settings: Settings) -> dict[str, Any]:
    shown = views.compare(first.trace, second.trace, (panel_of(first), panel_of(second)))
    link = f"{settings.space_url or ''}?run={second.heading.id}&versus={first.heading.id}"
    private = any(run.heading.label in PRIVATE for run in (first, second))
    return shown | {"share": render("compared", link=link, private=private)}


def routes(runner: Runner) -> APIRouter:
    router, streams = new_router(), Streams(runner)

    async def load(request: Request, run_id: str) -> Progress:
        return await runner.load(run_id, visitor_of(request))

    async def made(request: Request, make: Callable[..., Any], *arguments: Any) -> Response:
        ASKER.set(visitor_of(request).payer)
        return _json(await in_turn(lambda: pack(make(*arguments))))

    @router.get("/viewer/runs/{run_id}/stream")
    async def stream(request: Request, run_id: str) -> Response:
        messages = streams.follow(run_id, visitor_of(request))
        return StreamingResponse(messages, 200, _STREAM_HEADERS, "text/event-stream")

    @router.get("/viewer/runs/{run_id}/frames")
    async def replay(request: Request, run_id: str) -> Response:
        progress = await load(request, run_id)
        return await made(request, frames, progress.trace, panel_maker(progress))

    @router.get("/viewer/runs/{run_id}/comparison")
    async def comparison(request: Request, run_id: str, other: str) -> Response:
        pair = await load(request, other), await load(request, run_id)
        return await made(request, _comparison, *pair, runner.settings)

    @router.get("/viewer/runs/{run_id}/fork")
    async def fork(request: Request, run_id: str, loop: str = "", round: str = "") -> Response:
        return await made(request, fork_form, runner, await load(request, run_id), loop, round)

    @router.get("/viewer/runs/{run_id}/edit")
    async def edit(request: Request, run_id: str, span: int) -> Response:
        return await made(request, edit_form, runner, await load(request, run_id), visitor_of(request), span)

    @router.get("/viewer/runs/{run_id}/ratings")
    async def ratings(request: Request, run_id: str) -> Response:
        trace, owner = (await load(request, run_id)).trace, visitor_of(request).owner or ""
        return _json(pack(await stored(ratings_of, runner.database, owner, trace)))

    return router
