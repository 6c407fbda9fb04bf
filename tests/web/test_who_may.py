"""Who may answer, fork and read, and from where."""

import json
import sys

import httpx2
import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client

from tests.support.app import App
from tests.support.payments import workflow
from tripdemo.errors import Forbidden
from tripdemo.runs import Runner, Visitor, forking, resuming
from tripdemo.runs.own import entry_of
from tripdemo.settings import Settings

SERVE = (sys.executable, "-m", "tripdemo", "serve", "tests.support.payments:workflow", "--mcp")
AFAR = {"X-Forwarded-For": "192.0.2.7"}


@pytest.fixture(scope="module")
def served():
    with App(SERVE, TRIPDEMO_ALLOWED_HOSTS="trips.lan") as app:
        yield app


def caller(app, **headers):
    return httpx2.Client(base_url=app.url, headers=headers, timeout=60, trust_env=False)


def start(http, *euros):
    return http.post("/workflows/bills", json={"euros": euros}).json()


def answer(http, run, **more):
    return http.post(f"/runs/{run['runId']}/answer", json={"answer": True, **more})


def paid(home):
    return (home / "paid").read_text().split() if (home / "paid").exists() else []


def test_an_answer_that_is_sent_twice_counts_once(served):
    first = start(served.http, 1, 2, 3)
    second = answer(served.http, first).json()
    for more in ({}, {"question": first["question"]["id"]}, {"question": "other"}):
        refused = answer(served.http, first, **more)
        assert (refused.status_code, refused.json()["question"]) == (409, second["question"])
    assert paid(served.home)[-1:] == ["100"] and second["question"]["text"] == "Pay 200 cents?"
    third = answer(served.http, first, question=second["question"]["id"]).json()
    done = answer(served.http, first, question=third["question"]["id"], answer=False).json()
    assert done["output"] == ["paid 100", "paid 200", "declined"]


def test_only_direct_callers_without_a_cookie_are_one_visitor(served):
    with (
        caller(served, **AFAR) as ann,
        caller(served, **AFAR) as bob,
        caller(served) as a,
        caller(served) as b,
    ):
        anns, local = start(ann, 4), start(a, 5)
        assert [answer(who, run).status_code for who, run in ((bob, anns), (a, anns), (bob, local))] == [
            403
        ] * 3
        assert [answer(who, run).status_code for who, run in ((ann, anns), (b, local))] == [200] * 2
        assert not a.cookies


def test_a_stranger_has_a_desk_of_their_own(app):
    call = {
        "userRequest": "Refund it.",
        "toolName": "issueRefund",
        "arguments": {"orderId": "4712", "amountCents": 1},
    }
    with caller(app, **AFAR) as ann, caller(app, **AFAR) as bob:
        review = ann.post("/executions", json=call).json()["reviewId"]
        assert bob.get("/demo/reviews").json() == []
        assert bob.post(f"/demo/reviews/{review}/approve").status_code == 404
        bob.delete("/demo/refunds").raise_for_status()
        assert [each["id"] for each in ann.get("/demo/reviews").json()] == [review]


async def test_an_mcp_caller_is_known_by_its_session_even_with_no_cookies(served):
    async def forget_cookies(request):
        request.headers.pop("cookie", None)

    async def as_a_caller(talk):
        hooks = {"request": [forget_cookies]}
        async with (
            httpx2.AsyncClient(headers=AFAR, timeout=60, trust_env=False, event_hooks=hooks) as http,
            streamable_http_client(f"{served.url}/gradio_api/mcp/", http_client=http) as (read, write, _),
            ClientSession(read, write) as session,
        ):

            async def call(tool, **arguments):
                return json.loads((await session.call_tool(tool, arguments)).content[0].text)

            await session.initialize()
            return await talk(call)

    async def owner(call):
        first = await call("run_workflow", inputs={"euros": [6, 7]})
        yes = {"run_id": first["runId"], "answer": True}
        assert (await as_a_caller(lambda other: other("answer_run", **yes)))["error"] == "forbidden"
        second = await call("answer_run", **yes)
        assert (await call("answer_run", **yes))["error"] == "conflict"
        return await call("answer_run", **yes, question=second["question"]["id"])

    assert (await as_a_caller(owner))["output"] == ["paid 600", "paid 700"]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": "http://127.0.0.1:PORT"}, 202),
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:PORT"}, 202),
        ({"Host": "192.0.2.1:PORT"}, 202),
        ({"Host": "trips.lan:PORT"}, 202),
        ({"Host": "elsewhere.example"}, 400),
        ({"Host": "elsewhere.example:PORT", "Origin": "http://elsewhere.example:PORT"}, 400),
        ({"Host": "elsewhere.example:PORT", **AFAR}, 400),
        ({"Host": "trips.example", "Origin": "https://trips.example", **AFAR}, 202),
        ({"Host": "trips.example", "Origin": "http://trips.example:8080", **AFAR}, 202),
        ({"Host": "trips.example", "Origin": "https://elsewhere.example", **AFAR}, 403),
    ],
)
def test_another_origin_and_an_unknown_name_are_refused(served, headers, status):
    with caller(
        served, **{name: text.replace("PORT", str(served.port)) for name, text in headers.items()}
    ) as http:
        assert http.post("/workflows/bills", json={"euros": [1]}).status_code == status


@pytest.mark.parametrize(
    ("options", "settings", "name", "known"),
    [
        ({"share": True}, {}, "*.gradio.live", True),
        ({}, {}, "*.gradio.live", False),
        ({}, {"space_host": "a"}, "*", True),
    ],
)
def test_a_share_link_and_a_space_have_their_names(options, settings, name, known):
    from tripdemo.web.server.launch import _names

    assert (name in _names(Settings(**settings), options)) == known


def test_the_host_is_whoever_opened_the_printed_link(served):
    span = {
        "traceId": "cd" * 16,
        "spanId": "1" * 16,
        "name": "a",
        "startTimeUnixNano": "1",
        "endTimeUnixNano": "2",
    }
    served.http.post(
        "/v1/traces", json={"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
    ).raise_for_status()
    paths = [f"/runs/{'cd' * 16}{end}" for end in ("", "/otlp", "/report")] + [
        f"/viewer/runs/{'cd' * 16}/frames"
    ]
    with caller(served) as local, caller(served, **AFAR) as host:
        local.get("/?token=wrong")
        host.get(served.host_link)
        assert {local.get(path).status_code for path in paths} == {403}
        assert {host.get(path).status_code for path in paths} == {200}
        assert "Only the host" in local.get(f"/viewer/runs/{'cd' * 16}/stream").text


async def test_a_readers_fork_neither_answers_nor_pays(tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPDEMO_HOME", str(tmp_path))
    runner, ann, bob = Runner(Settings(), [entry_of(workflow)]), Visitor("ann"), Visitor("bob")
    await (run := await runner.start("bills", runner.read("bills", {"euros": [1]}), ann)).result()
    await (await resuming.answer(runner, run.id, ann, False)).result()
    spans = {span.name: span.id for span in (await runner.load(run.id)).trace.walk()}
    for step, output in (("approve", True), ("bills", ["paid"])):
        with pytest.raises(Forbidden, match="cannot answer a question in their name"):
            await forking.edit(runner, run.id, bob, spans[step], output=output)
    with pytest.raises(Forbidden, match="cannot answer"):
        await (await forking.edit(runner, run.id, bob, spans["pay"], output="mine")).result()

    await (own := await forking.edit(runner, run.id, ann, spans["approve"], output=True)).result()
    assert (own.question.text.partition("?")[0], paid(tmp_path)) == ("Run transfer(cents=100)", [])
    assert await (await resuming.answer(runner, own.id, ann, True)).result() == ["paid 100"]
    await runner.close()


@pytest.mark.browser
def test_a_double_click_answers_one_question(served, page):
    from tests.support.page import expect

    page.goto(served.url)
    page.get_by_label("euros").fill("8\n9")
    page.get_by_role("button", name="Run", exact=True).click()
    page.get_by_role("button", name="Yes", exact=True).click()
    expect(page.get_by_role("heading", name="Pay 900 cents?")).to_be_visible()
    page.get_by_role("button", name="Yes", exact=True).hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.get_by_role("button", name="No", exact=True).click()
    expect(page.get_by_text("declined").first).to_be_visible()
    assert paid(served.home)[-1] == "800"
