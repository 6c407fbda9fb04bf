"""`serve --mcp`, through the official client."""

import json
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

from tests.support.app import App

SERVE = (sys.executable, "-m", "tripdemo", "serve", "--mcp")


@pytest.fixture(scope="module")
def served():
    with App(SERVE, TRIPDEMO_RUNS_PER_MINUTE=3) as app:
        yield app


@asynccontextmanager
async def session_of(app, address):
    async with (
        httpx2.AsyncClient(headers={"X-Forwarded-For": address}, timeout=120, trust_env=False) as http,
        streamable_http_client(f"{app.url}/gradio_api/mcp/", http_client=http) as (read, write, _),
        ClientSession(read, write) as session,
    ):
        await session.initialize()
        yield session


async def call(session, tool, **arguments):
    result = await session.call_tool(tool, arguments)
    body = json.loads(result.content[0].text)
    assert result.isError == ("error" in body)
    return body


async def test_a_trip_is_planned_and_changed_through_typed_tools(served):
    async with session_of(served, "192.0.2.1") as session:
        tools = {tool.name: tool.inputSchema for tool in (await session.list_tools()).tools}
        assert set(tools) == {"plan_trip", "change_trip", "assess_tool_call"}
        assert tools["plan_trip"]["required"] == ["destination", "days"]
        assert tools["plan_trip"]["properties"]["days"] == {"type": "integer", "description": "From 1 to 30."}
        assert (await call(session, "plan_trip", destination="Tuscany", days=99))["field"] == "days"
        plan = await call(
            session, "plan_trip", destination="Tuscany", days=3, start="Pisa", nights={"Siena": 2}
        )
        assert (plan["reading"]["start"], plan["itinerary"][0]["overnightStop"]) == ("Pisa", "Siena")
        turned = await call(session, "change_trip", run_id=plan["runId"], edits=[{"op": "reverse"}])
        assert [d["driveKm"] for d in turned["itinerary"]] == [d["driveKm"] for d in plan["itinerary"]][::-1]
        changed = await call(session, "change_trip", run_id=plan["runId"], text="one more day")
    assert (len(plan["itinerary"]), len(changed["itinerary"])) == (3, 4)


async def test_each_caller_has_the_same_limits_as_over_rest(served):
    refund = {
        "user_request": "Show me order 8421.",
        "tool_name": "getOrder",
        "arguments": {"orderId": "8421"},
    }
    async with session_of(served, "192.0.2.2") as session:
        replies = [await call(session, "assess_tool_call", **refund) for _ in range(4)]
    assert "DENY" in json.dumps(replies[0]) and replies[3]["error"] == "rate_limited"
    assert served.plan({"X-Forwarded-For": "192.0.2.2"}).status_code == 429
    async with session_of(served, "192.0.2.3") as session:
        assert "runId" in await call(session, "assess_tool_call", **refund)


async def test_a_builders_workflow_is_a_tool_too():
    with App((*SERVE, "examples/own_workflow.py:workflow")) as app:
        async with session_of(app, "192.0.2.1") as session:
            asked = await call(session, "run_workflow", inputs={"message": "fix it."})
            done = await call(session, "answer_run", run_id=asked["runId"], answer=True)
    assert done["output"] == {"message": "Fix it", "kept": True}
