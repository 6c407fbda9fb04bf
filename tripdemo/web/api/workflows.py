"""The REST routes that start any workflow, answer its questions, and resume it."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Request, Response
from pydantic import ConfigDict, Field, JsonValue

from tripdemo.runs import Run, Runner, resuming
from tripdemo.trace import Record
from tripdemo.web.api.rest import RUN_ERRORS, errors, new_router, reply
from tripdemo.web.server.visitors import visitor_of

_GOING_ON = RUN_ERRORS | errors(403, 404, 409)


class WorkflowReply(Record):
    run_id: str
    status: Literal["ok"]
    output: Any


class Answer(Record):
    model_config = ConfigDict(extra="forbid")

    answer: JsonValue
    question: str | None = Field(None, description="The question's `id`. Only a run's first may go without.")


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    async def in_its_own_form(run: Run) -> Response:
        own_route = runner.entries[run.heading.workflow].folder is not None
        return await reply(run, spread=own_route, status="ok")

    @router.post("/workflows/{name:path}", response_model=WorkflowReply, responses=RUN_ERRORS | errors(404))
    async def run_workflow(
        name: str, request: Request, inputs: Annotated[dict[str, Any] | None, Body()] = None
    ) -> Response:
        """Run the workflow whose top step has this name. The body holds its inputs, or its one request."""
        entry, fields = runner.entries.get(name), inputs or {}
        if entry and entry.request and list(fields) == [entry.holder]:
            fields = fields if entry.holder in entry.request.model_fields else next(iter(fields.values()))
        run = await runner.start(name, runner.read(name, fields), visitor_of(request))
        return await reply(run, spread=False)

    @router.post("/runs/{run_id}/answer", response_model=dict[str, Any], responses=_GOING_ON)
    async def answer(run_id: str, body: Answer, request: Request) -> Response:
        """Answer the question of a run that waits. The reply is that of the workflow's own route."""
        return await in_its_own_form(
            await resuming.answer(runner, run_id, visitor_of(request), body.answer, body.question)
        )

    @router.post("/runs/{run_id}/resume", response_model=dict[str, Any], responses=_GOING_ON)
    async def resume(run_id: str, request: Request) -> Response:
        """Carry on with a run that was interrupted, was stopped or failed. No finished step runs again."""
        return await in_its_own_form(await resuming.resume(runner, run_id, visitor_of(request)))

    return router
