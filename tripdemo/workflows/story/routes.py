"""`POST /story`."""

from fastapi import APIRouter, Request, Response

from tripdemo.runs import Runner
from tripdemo.web.api.rest import RUN_ERRORS, new_router, reply
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.story.request import Story, StoryRequest


class StoryReply(Story):
    run_id: str


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    @router.post("/story", response_model=StoryReply, responses=RUN_ERRORS)
    async def write_story(body: StoryRequest, request: Request) -> Response:
        """Write a story. If five votes bring no pass, the best scored draft comes back as not passed."""
        return await reply(await runner.start("writeStory", body, visitor_of(request)))

    return router
