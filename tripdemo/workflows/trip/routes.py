"""The routes that plan a trip, and that serve a finished plan to take along."""

import asyncio
import json
import re
from typing import Annotated, Any

from anyascii import anyascii
from fastapi import APIRouter, Body, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from pydantic import Field

from tripdemo.fields import Form, text_up_to
from tripdemo.runs import Runner
from tripdemo.web.api.rest import RUN_ERRORS, download, errors, new_router, reply
from tripdemo.web.server.visitors import visitor_of
from tripdemo.workflows.trip.changing import change_trip, finished
from tripdemo.workflows.trip.edits.operations import MOST_EDITS, Edit
from tripdemo.workflows.trip.exports import to_gpx, to_html, to_ics
from tripdemo.workflows.trip.plan import TripPlan
from tripdemo.workflows.trip.request.fields import MAX_PREFERENCES, TripRequest

_ERRORS = errors(404, 422, 503)
_EXAMPLE = {"destination": "Tuscany", "days": 5, "travelers": 4, "tripType": "family", "budget": "moderate"}
_TripBody = Annotated[TripRequest, Body(examples=[_EXAMPLE])]


class TripReply(TripPlan):
    run_id: str


class Change(Form):
    """Give one of the two."""

    text: Annotated[str, text_up_to(MAX_PREFERENCES)] | None = None
    edits: Annotated[list[Edit], Field(min_length=1, max_length=MOST_EDITS)] | None = None


def routes(runner: Runner) -> APIRouter:
    router = new_router()

    async def plan_of(run_id: str, request: Request) -> TripPlan:
        plan: TripPlan = (await finished(runner, run_id, visitor_of(request))).plan
        return plan

    @router.post("/trip/plan", response_model=TripReply, responses=RUN_ERRORS)
    async def plan_trip(body: _TripBody, request: Request) -> Response:
        """Plan a trip, and answer when the run is over."""
        return await reply(await runner.start("planTrip", body, visitor_of(request)))

    @router.post("/runs/{run_id}/change", response_model=TripReply, responses=RUN_ERRORS | errors(404))
    async def change(run_id: str, body: Change, request: Request) -> Response:
        """Change a plan by `edits`, or as `text` says, in a new run. What they do not name stays."""
        changed = await change_trip(runner, run_id, visitor_of(request), body.text, body.edits)
        return JSONResponse(changed, 202 if "question" in changed else 200)

    @router.get("/runs/{run_id}/plan.html", response_class=Response, responses=_file("text/html"))
    async def plan_as_page(run_id: str, request: Request) -> Response:
        """The plan as a page to print."""
        return HTMLResponse(await asyncio.to_thread(to_html, await plan_of(run_id, request)))

    @router.get("/runs/{run_id}/plan.ics", response_class=Response, responses=_file("text/calendar"))
    async def plan_as_calendar(run_id: str, request: Request) -> Response:
        """The plan as a calendar, with an all-day event for each day."""
        plan = await plan_of(run_id, request)
        text = await asyncio.to_thread(to_ics, plan, run_id)
        return download(text, "text/calendar", _name(plan, "ics"))

    @router.get("/runs/{run_id}/plan.gpx", response_class=Response, responses=_file("application/gpx+xml"))
    async def plan_as_gpx(run_id: str, request: Request) -> Response:
        """The plan as GPX, with a waypoint for each place and a route for each day."""
        plan = await plan_of(run_id, request)
        text = await asyncio.to_thread(to_gpx, plan)
        return download(text, "application/gpx+xml", _name(plan, "gpx"))

    @router.get("/runs/{run_id}/plan.json", response_model=TripReply, responses=_ERRORS)
    async def plan_as_json(run_id: str, request: Request) -> Response:
        """The plan as `POST /trip/plan` gives it."""
        plan = await plan_of(run_id, request)
        text = json.dumps({"runId": run_id, **plan.model_dump(mode="json")}, indent=2, ensure_ascii=False)
        return download(text, "application/json", _name(plan, "json"))

    return router


def _file(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {}}}, **_ERRORS}


def _name(plan: TripPlan, suffix: str) -> str:
    words = re.findall(r"[a-z0-9]+", anyascii(plan.summary.reading).lower())[:8]
    return f"{'-'.join([*words, str(plan.itinerary[0].date)])}.{suffix}"
