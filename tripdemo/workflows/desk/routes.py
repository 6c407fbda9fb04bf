"""The REST routes of the gate and its simulated desk."""

from collections.abc import Awaitable, Callable
from typing import Any, Self

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, JsonValue, StrictInt, model_validator

from tripdemo.errors import ModelFailed, ModelRequired
from tripdemo.flow import ToolCall
from tripdemo.gate import Review
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.settings import EngineName, Way
from tripdemo.trace import Record
from tripdemo.trace.plain import plain
from tripdemo.web.api.rest import errors, new_router
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.desk.desk import Decision, QueuedReview
from tripdemo.workflows.desk.money import Order
from tripdemo.workflows.desk.runs import NO_ENGINE, DeskRuns, at_desk
from tripdemo.workflows.desk.workflow import Execution

_DEEPEST = 16
_EXAMPLE: JsonValue = {
    "userRequest": "Please refund €19.99 for order 4712.",
    "toolName": "issueRefund",
    "arguments": {"orderId": "4712", "amountCents": 1999},
}


class ExecutionOptions(Record):
    engine: EngineName | None = None


class ReviewOptions(ExecutionOptions):
    way: Way | None = None


class ExecutionRequest(Record):
    """A proposed call, with the user's own words. What breaks rule 1 is denied, with status 200."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    user_request: str
    tool_name: str
    arguments: dict[str, Any]
    options: ExecutionOptions = ExecutionOptions()

    @model_validator(mode="after")
    def _is_text(self) -> Self:
        if plain(self.arguments, _DEEPEST) != plain(self.arguments):
            raise ValueError(f"The arguments are nested more than {_DEEPEST} levels deep.")
        try:
            self.model_dump_json()
        except ValueError:
            raise ValueError("This holds half of a Unicode surrogate pair.") from None
        return self

    def call(self) -> ToolCall:
        return ToolCall(user_request=self.user_request, tool_name=self.tool_name, arguments=self.arguments)


class ReviewRequest(ExecutionRequest):
    options: ReviewOptions = ReviewOptions()


class Approval(Record):
    """`arguments` has those that the reviewer corrects."""

    model_config = ConfigDict(extra="forbid")

    arguments: dict[str, str | StrictInt] | None = None


class ReviewReply(Review):
    run_id: str


class ExecutionReply(Execution):
    run_id: str


def routes(runner: Runner) -> APIRouter:
    router, runs = new_router(), DeskRuns(runner)
    store_errors, decision_errors = errors(503), errors(404, 409, 422, 503)

    @router.post("/reviews", response_model=ReviewReply, responses=errors(413, 422, 429, 503))
    async def review(body: ReviewRequest, request: Request) -> Response:
        """Assess a call. Nothing is run or queued."""
        return JSONResponse(await assess(runs, body, visitor_of(request)))

    @router.post("/executions", response_model=ExecutionReply, responses=errors(409, 413, 422, 429, 503))
    async def execute(body: ExecutionRequest, request: Request) -> Response:
        """Assess a call afresh. Run it (simulated) if it is allowed, and queue it if it needs review."""
        visitor = visitor_of(request)
        call, engine = body.call(), body.options.engine
        return JSONResponse(await _answer(lambda name: runs.execute(call, visitor, name), engine))

    @router.get("/demo/orders", responses=store_errors)
    async def read_orders(request: Request) -> list[Order]:
        """The caller's simulated orders."""
        return list((await at_desk(runs.desk(visitor_of(request)).orders)).values())

    @router.get("/demo/refunds", responses=store_errors)
    async def read_refunds(request: Request) -> dict[str, int]:
        """The cents refunded on each order."""
        return await at_desk(runs.desk(visitor_of(request)).refunds)

    @router.delete("/demo/refunds", responses=store_errors)
    async def reset(request: Request) -> dict[str, int]:
        """Reset the caller's ledger: its refunds, bookings, review queue and chat."""
        await runs.reset(visitor_of(request))
        return {}

    @router.get("/demo/reviews", responses=store_errors)
    async def read_queue(request: Request) -> list[QueuedReview]:
        """Up to 100 queued calls: those that wait first, and the newest first."""
        return await at_desk(runs.desk(visitor_of(request)).queue)

    @router.post("/demo/reviews/{review_id}/approve", responses=decision_errors)
    async def approve(review_id: str, request: Request, body: Approval | None = None) -> Decision:
        """Run the queued call, as it was stored or as corrected. A second decision gets `already_decided`."""
        changes = body.arguments if body else None
        return await runs.decide(review_id, visitor_of(request), approve=True, changes=changes)

    @router.post("/demo/reviews/{review_id}/reject", responses=decision_errors)
    async def reject(review_id: str, request: Request) -> Decision:
        """Close the review, and run nothing."""
        return await runs.decide(review_id, visitor_of(request), approve=False)

    return router


async def assess(runs: DeskRuns, body: ReviewRequest, visitor: Visitor) -> dict[str, Any]:
    options = body.options
    return await _answer(lambda name: runs.review(body.call(), visitor, name, options.way), options.engine)


async def _answer(start: Callable[[str | None], Awaitable[Run]], engine: str | None) -> dict[str, Any]:
    run = await start(engine)
    try:
        return await run.body()
    except (ModelFailed, ModelRequired):
        if run.events:
            raise
    # The local model would not start, and with no model the policy's answer is a review.
    return await (await start(NO_ENGINE)).body()
