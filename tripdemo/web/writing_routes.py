"""The REST routes for stories and code."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from tripdemo.runs import Runner
from tripdemo.runs.runner import body_of
from tripdemo.web.api.rest import RUN_ERRORS, new_router
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.codegen import CodeRequest, GeneratedCode
from tripdemo.workflows.story import Story, StoryRequest


class StoryReply(Story):
    run_id: str


class CodeReply(GeneratedCode):
    run_id: str


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    @router.post("/story", response_model=StoryReply, responses=RUN_ERRORS)
    async def write_story(body: StoryRequest, request: Request) -> Response:
        """Write a story. If five votes bring no pass, the best scored draft comes back as not passed."""
        return JSONResponse(await body_of(await runner.start("writeStory", body, visitor_of(request))))

    @router.post("/code_generation", response_model=CodeReply, responses=RUN_ERRORS)
    async def generate_code(body: CodeRequest, request: Request) -> Response:
        """Write Python and review it, three times at most. The code is never run."""
        return JSONResponse(await body_of(await runner.start("generateCode", body, visitor_of(request))))

    return router
