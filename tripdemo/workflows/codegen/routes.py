"""`POST /code_generation`."""

from fastapi import APIRouter, Request, Response

from tripdemo.runs import Runner
from tripdemo.web.api.rest import RUN_ERRORS, new_router, reply
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.codegen.request import CodeRequest, GeneratedCode


class CodeReply(GeneratedCode):
    run_id: str


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    @router.post("/code_generation", response_model=CodeReply, responses=RUN_ERRORS)
    async def generate_code(body: CodeRequest, request: Request) -> Response:
        """Write Python and review it, three times at most. The code is never run."""
        return await reply(await runner.start("generateCode", body, visitor_of(request)))

    return router
