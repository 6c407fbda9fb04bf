"""The REST routes for the runs of any workflow."""

import asyncio
import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field

from tripdemo import views
from tripdemo.errors import NotFound
from tripdemo.runs import Progress, Runner
from tripdemo.trace import Event, Record
from tripdemo.trace.events import Status
from tripdemo.web.api.rest import download, errors, new_router
from tripdemo.web.widgets.panels import panel_of

_READ_ERRORS = errors(404, 422, 503)


class RunReply(Record):
    run_id: str
    status: Status | Literal["running"]
    events: list[Annotated[Event, Field(discriminator="type")]]


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    async def begun(run_id: str) -> Progress:
        progress = await runner.load(run_id)
        if not progress.events:
            raise NotFound("This run has not begun yet.")
        return progress

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Answers as long as the app serves, with or without its database and models."""
        return {"status": "ok"}

    @router.get("/runs/{run_id}", response_model=RunReply, responses=_READ_ERRORS)
    async def read_run(run_id: str) -> Response:
        """A run's events so far."""
        progress = await runner.load(run_id)
        ended = progress.trace.ended
        reply = RunReply(run_id=run_id, status=ended.status if ended else "running", events=progress.events)
        return Response(reply.model_dump_json(), media_type="application/json")

    @router.get("/runs/{run_id}/otlp", response_model=dict[str, Any], responses=_READ_ERRORS)
    async def export_otlp(run_id: str) -> Response:
        """The run as OTLP JSON."""
        from tripdemo.trace.otlp import to_otlp

        events = (await begun(run_id)).events
        text = await asyncio.to_thread(lambda: json.dumps(to_otlp(events)))
        return download(text, "application/json", f"run-{run_id[:8]}.otlp.json")

    @router.get("/runs/{run_id}/report", response_class=Response, responses=_file("text/html"))
    async def export_report(run_id: str) -> Response:
        """The run as one HTML file that opens offline."""
        progress = await begun(run_id)
        html = await asyncio.to_thread(lambda: views.report(progress.trace, panel_of(progress)))
        return download(html, "text/html", f"run-{run_id[:8]}.html")

    return router


def _file(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}, **_READ_ERRORS}
