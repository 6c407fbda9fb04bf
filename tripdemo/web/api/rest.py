"""What every REST route shares: errors as `{error, message}`, and their place in the OpenAPI description."""

import logging
from collections.abc import Callable, Coroutine
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import ConfigDict
from starlette.exceptions import HTTPException

from tripdemo.errors import InvalidRequest, TripdemoError, invalid
from tripdemo.runs import Run
from tripdemo.trace import Record
from tripdemo.trace.events import Question

log = logging.getLogger(__name__)

_MEANINGS = {
    403: "forbidden",
    404: "not_found",
    409: "conflict, already_refunded or already_decided",
    413: "too_large or quota_exceeded",
    422: "invalid_request, unknown_destination, guardrail_violation or quality_not_met",
    429: "rate_limited",
    500: "planning_failed",
    502: "model_failed",
    503: "model_required or store_unavailable",
}


class ErrorBody(Record):
    """`runId` is there once a run began. Some errors add `fields`, `suggestions` or `bestAttempt`."""

    model_config = ConfigDict(extra="allow")

    error: str
    message: str
    run_id: str | None = None


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": ErrorBody, "description": _MEANINGS[status]} for status in statuses}


class WaitingReply(Record):
    """The run goes on once it is answered at `POST /runs/{runId}/answer`."""

    run_id: str
    status: Literal["waiting"]
    question: Question


RUN_ERRORS = errors(413, 422, 429, 500, 502, 503)
RUN_ERRORS[202] = {"model": WaitingReply, "description": "The run waits for an answer"}


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_errors(request: Request) -> Response:
            try:
                return await handle(request)
            except TripdemoError as raised:
                error = raised
            except RequestValidationError as raised:
                error = invalid(_within_the_body(each) for each in raised.errors())
            except HTTPException:  # FastAPI's own, for a body that it cannot decode
                error = InvalidRequest("body: This is not valid JSON.", field="body")
            except Exception:
                log.exception("%s failed", self.path)
                error = TripdemoError("The request failed because of a fault in tripdemo.")
            wait = error.details.get("retryAfter")
            return JSONResponse(error.body(), error.status, {"Retry-After": str(wait)} if wait else None)

        return handle_errors


def new_router() -> APIRouter:
    return APIRouter(route_class=_Route)


async def reply(run: Run, *, spread: bool = True, **more: Any) -> Response:
    """The run's result once it has one, with `more` fields; or, with status 202, its question."""
    body = await run.body(spread=spread)
    return JSONResponse(body, 202) if run.question else JSONResponse(body | more)


def download(content: str, media_type: str, filename: str) -> Response:
    headers = {
        "Content-Disposition": f'attachment; filename="{filename}"',
        "X-Content-Type-Options": "nosniff",
    }
    return Response(content, media_type=media_type, headers=headers)


def _within_the_body(problem: dict[str, Any]) -> dict[str, Any]:
    """FastAPI puts "body" before the place of each problem."""
    return problem | {"loc": [part for part in problem["loc"] if part != "body"]}
