import json

import gpxpy
import httpx2
import icalendar
import pytest
from fastapi import FastAPI

from tests.support.plans import Page, events_of
from tripdemo import workflows
from tripdemo.runs import Runner
from tripdemo.runs.limits import Visitor
from tripdemo.runs.uploads import import_traces
from tripdemo.settings import Settings
from tripdemo.trace.otlp import to_otlp
from tripdemo.web.server.visitors import Identity
from tripdemo.workflows.trip import routes as trip_downloads

SUFFIXES = ("html", "ics", "gpx", "json")


def test_a_plan_can_be_taken_along_in_four_forms(app):
    plan = app.plan(destination="São Miguel", startDate="2031-05-14", options={"threshold": 0}).json()
    page, ics, gpx, json = (app.http.get(f"/runs/{plan['runId']}/plan.{suffix}") for suffix in SUFFIXES)
    assert plan["itinerary"][-1]["description"] in Page(page.text).text
    assert len(icalendar.Calendar.from_ical(ics.content).events) == 5
    assert gpxpy.parse(gpx.text).waypoints[0].name == plan["itinerary"][0]["stops"][0]["name"]
    assert json.json() == plan
    assert "content-disposition" not in page.headers
    assert ics.headers["content-type"] == "text/calendar; charset=utf-8"
    assert ics.headers["content-disposition"].endswith('-2031-05-14.ics"')
    assert ics.headers["content-disposition"].isascii()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_run_without_a_plan_has_nothing_to_download(app, suffix):
    refused = app.plan(budget="economy", options={"threshold": 10, "maxRevisions": 0}).json()
    assert refused["error"] == "quality_not_met"
    for run_id in (refused["runId"], "0" * 32, "nonsense"):
        reply = app.http.get(f"/runs/{run_id}/plan.{suffix}")
        assert (reply.status_code, reply.json()["error"]) == (404, "not_found")


async def test_an_imported_run_has_nothing_to_download(tmp_path):
    runner = Runner(Settings(home=tmp_path), workflows.for_the_page())
    [run_id] = await import_traces(runner, json.dumps(to_otlp(events_of())).encode(), "A file", Visitor())
    served = FastAPI(routes=trip_downloads.routes(runner).routes)
    transport = httpx2.ASGITransport(Identity(served, runner.settings, "token"))
    async with httpx2.AsyncClient(transport=transport, base_url="http://trip.test") as client:
        replies = [await client.get(f"/runs/{run_id}/plan.{suffix}") for suffix in SUFFIXES]
    await runner.close()
    assert {(reply.status_code, reply.json()["error"]) for reply in replies} == {(404, "not_found")}
    assert "planned here" in replies[0].json()["message"]
