"""The REST routes for the runs of any workflow."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from tripdemo.errors import NotFound
from tripdemo.runs import Progress, Runner
from tripdemo.trace import Event, Record
from tripdemo.trace.events import EVENTS, Status
from tripdemo.views.offline import report_text
from tripdemo.web.api import otlp
from tripdemo.web.api.documents import Documents
from tripdemo.web.api.rest import errors, new_router
from tripdemo.web.widgets.panels import panel_maker

_READ_ERRORS = errors(404, 422, 429, 503)
_BATCH = 1_000


class RunReply(Record):
    run_id: str
    status: Status | Literal["running"]
    events: list[Annotated[Event, Field(discriminator="type")]]


def routes(runner: Runner) -> APIRouter:
    router, documents = new_router(), Documents(runner)

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        """Answers as long as the app serves, with or without its database and models."""
        return {"status": "ok"}

    @router.get("/runs/{run_id}", response_model=RunReply, responses=_READ_ERRORS)
    async def read_run(run_id: str, request: Request) -> Response:
        """A run's events so far."""
        return await documents.reply(request, run_id, _events, "application/json")

    @router.get("/runs/{run_id}/otlp", response_model=dict[str, Any], responses=_READ_ERRORS)
    async def export_otlp(run_id: str, request: Request) -> Response:
        """The run as OTLP JSON."""
        return await documents.reply(
            request, run_id, _otlp, "application/json", f"run-{run_id[:8]}.otlp.json"
        )

    @router.get("/runs/{run_id}/report", response_class=Response, responses=_file("text/html"))
    async def export_report(run_id: str, request: Request) -> Response:
        """The run as one HTML file that opens offline."""
        return await documents.reply(request, run_id, _report, "text/html", f"run-{run_id[:8]}.html")

    router.routes += otlp.routes(runner).routes
    return router


def _events(progress: Progress) -> Iterator[str]:
    events, ended = progress.events, progress.trace.ended
    reply = RunReply(run_id=progress.heading.id, status=ended.status if ended else "running", events=[])
    yield reply.model_dump_json().removesuffix("]}")
    for at in range(0, len(events), _BATCH):
        yield ("," if at else "") + EVENTS.dump_json(events[at : at + _BATCH]).decode()[1:-1]
    yield "]}"


def _otlp(progress: Progress) -> Iterator[str]:
    from tripdemo.trace.otlp.document import otlp_text

    return otlp_text(_begun(progress).events)


def _report(progress: Progress) -> Iterator[str]:
    return report_text(_begun(progress).trace, panel_maker(progress))


def _begun(progress: Progress) -> Progress:
    if not progress.events:
        raise NotFound("This run has not begun yet.")
    return progress


def _file(*media_types: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {} for media_type in media_types}}, **_READ_ERRORS}
