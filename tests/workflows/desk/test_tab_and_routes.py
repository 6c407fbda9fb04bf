import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.app import App
from tests.support.chat_server import ChatServer, calling
from tests.support.decisions import SystemOne, lookup, refund
from tests.support.page import expect

LARGE = refund("Refund order 4711 in full.", "4711", 49_900)


GO_ON = threading.Event()


async def clerk(body):
    """It takes every "19" for euros, and does not answer a slow message until it is told to."""
    words = body["messages"][-1]["content"]
    if "slowly" in words:
        await asyncio.to_thread(GO_ON.wait, 60)
    order, cents = ("4711", 49_900) if "4711" in words else ("4712", 1900)
    if words.startswith("A refund on"):
        return "How much?"
    if "Show" in words:
        return calling(("getOrder", {"orderId": order}))
    return calling(("issueRefund", {"orderId": order, "amountCents": cents}))


@pytest.fixture(scope="module")
def served(own_environment):
    with (
        SystemOne() as decisions,
        ChatServer(clerk) as chat,
        App(TRIPDEMO_DECISION_URL=decisions.url, OPENAI_BASE_URL=chat.url, TRIPDEMO_RUNS_PER_MINUTE=0) as app,
    ):
        yield app


@pytest.fixture
def desk(served):
    assert served.http.delete("/demo/refunds").json() == {}
    return served


def post(app, path, call, **more):
    return app.http.post(path, json=call.model_dump() | more)


def test_with_no_model_rules_one_and_two_still_answer(app):
    assert post(app, "/reviews", refund("")).json()["outcome"] == "DENY"
    review = post(app, "/reviews", refund()).json()
    assert (review["outcome"], review["reason"]) == ("REVIEW_REQUIRED", "MODEL_UNAVAILABLE_OR_INVALID")
    assert post(app, "/executions", refund()).json()["executed"] is False


def test_a_review_only_assesses_and_is_a_stored_run(desk):
    review = post(desk, "/reviews", refund()).json()
    assert review["outcome"] == "ALLOW"
    assert review["scores"]["intentProbabilities"]["REFUND"] == 0.98
    assert (review["scores"]["intentMargin"], review["scores"]["alignment"]) == (0.97, 0.97)
    assert desk.http.get("/demo/refunds").json() == {}
    assert "POLICY_PASSED" in desk.http.get(f"/runs/{review['runId']}/report").text


def test_an_execution_trusts_no_earlier_answer_and_no_weaker_way(desk):
    wrong = refund("Refund 19 cents on order 4712.", cents=1900)
    earlier = post(desk, "/reviews", wrong, options={"way": "broad"}).json()
    assert earlier["outcome"] == "ALLOW"
    body = post(desk, "/executions", wrong, review=earlier, options={"way": "broad"}).json()
    assert (body["review"]["outcome"], body["executed"], body["result"]) == ("DENY", False, None)


def test_of_fifty_at_once_one_is_refunded(desk):
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(lambda _: post(desk, "/executions", refund()), range(50)))
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 49
    assert {reply.json().get("error") for reply in replies} == {None, "already_refunded"}
    [result] = [reply.json()["result"] for reply in replies if reply.is_success]
    assert result == {"refundedCents": 1999, "simulated": True, "orderId": "4712"}
    assert desk.http.get("/demo/refunds").json() == {"4712": 1999}
    assert post(desk, "/executions", lookup()).json()["result"]["refundedCents"] == 1999


def test_a_queued_call_is_approved_once(desk):
    held = post(desk, "/executions", LARGE).json()["reviewId"]
    assert [item["call"] for item in desk.http.get("/demo/reviews").json()] == [LARGE.model_dump()]
    stranger = {"cookie": "tripdemo_visitor=another"}
    assert desk.http.post(f"/demo/reviews/{held}/approve", headers=stranger).status_code == 404
    assert desk.http.post(f"/demo/reviews/{held}/approve").json()["result"]["refundedCents"] == 49_900
    assert desk.http.post(f"/demo/reviews/{held}/reject").json()["error"] == "already_decided"
    assert desk.http.post("/demo/reviews/%00/reject").status_code == 404


def test_a_queued_call_can_be_corrected(desk):
    approve = f"/demo/reviews/{post(desk, '/executions', LARGE).json()['reviewId']}/approve"
    for wrong in ({"amountCents": 0}, {"amountCents": True}, {"orderId": "8421"}, {"note": "x"}):
        assert desk.http.post(approve, json={"arguments": wrong}).status_code == 422
    assert (
        desk.http.post(approve, json={"arguments": {"amountCents": 700}}).json()["result"]["refundedCents"]
        == 700
    )
    assert desk.http.get("/demo/refunds").json() == {"4711": 700}


@pytest.mark.parametrize(
    ("body", "status"),
    [
        ("{", 422),
        (
            '{"userRequest": "x", "toolName": "getOrder", "arguments": {"orderId": '
            + "[" * 200
            + "]" * 200
            + "}}",
            422,
        ),
        ('{"toolName": "getOrder"}', 422),
        ('{"userRequest": "x", "toolName": "getOrder", "arguments": []}', 422),
        ('{"userRequest": "\\ud800 4712", "toolName": "getOrder", "arguments": {"orderId": "4712"}}', 422),
        ('{"userRequest": "x", "toolName": "getOrder", "arguments": {"orderId": "\\ud800"}}', 422),
        ('{"userRequest": "\\u0000", "toolName": "getOrder", "arguments": {"orderId": "4712"}}', 200),
        (
            '{"userRequest": "x", "toolName": "getOrder", "arguments": {"orderId": NaN}}',
            200,
        ),
    ],
)
def test_odd_bodies_get_a_plain_answer(desk, body, status):
    reply = desk.http.post("/executions", content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, reply.json().get("executed", False)) == (status, False)


def open_desk(page, app):
    page.goto(app.url)
    page.get_by_role("tab", name="Desk").click()
    expect(page.locator(".desk-ledger")).to_contain_text("Road atlas")
    expect(page.locator(".desk-chat")).to_be_visible()


def say(page, words, expected):
    page.get_by_label("Message to the desk").fill(words)
    page.get_by_label("Message to the desk").press("Enter")
    expect(page.locator(".desk-chat li").last).to_contain_text(expected)


@pytest.mark.browser
def test_the_tab_from_chat_to_queue_to_reset(desk, page):
    open_desk(page, desk)
    ledger, queue, decision = (page.locator(name) for name in (".desk-ledger", ".desk-queue", ".gate"))
    say(page, "Refund 19 cents on order 4712.", "Denied")
    expect(decision).to_contain_text("For amountCents the request has 19, not 1900.")
    say(page, "Refund €19 on order 4712.", "Refunded €19.00")
    expect(ledger).to_contain_text("€19.00")
    expect(decision.locator(".gate-bar").first).to_contain_text("0.97")
    say(page, "Again: refund €19 on order 4712.", "Refused. Order 4712 has already had")
    expect(decision).not_to_contain_text("Allowed")
    say(page, "Refund order 4711 in full. <img src=x>", "Needs review")
    expect(queue).to_contain_text("<img src=x>")
    expect(page.locator(".desk-said")).to_have_count(4)
    expect(page.locator(".desk-books img, .desk-chat img, .gate img")).to_have_count(0)
    queue.get_by_role("button", name="Approve").click()
    expect(page.locator(".desk-chat li").last).to_contain_text("Approved. Refunded €499.00")
    expect(decision).to_contain_text("Refunded €499.00")
    assert desk.http.get("/demo/refunds").json() == {}

    page.reload()
    expect(page.locator(".desk-said")).to_have_count(4)
    expect(ledger).to_contain_text("€19.00")
    ledger.get_by_role("button", name="Reset").click()
    expect(page.locator(".desk-confirm")).to_contain_text("Clear your refunds")
    expect(ledger).to_contain_text("€19.00")
    page.get_by_role("button", name="Yes, clear them").click()
    expect(ledger).not_to_contain_text("€19.00")
    page.get_by_role("button", name="Someone else's order").click()
    expect(decision).to_contain_text("ORDER_NOT_ACCESSIBLE")
    page.get_by_text("Propose a call yourself").click()
    expect(page.get_by_label("The customer's words")).to_have_value("Show me order 8421.")
    page.get_by_label("The customer's words").fill("Show me order 4712.")
    page.get_by_label("orderId").fill("4712")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(decision).to_contain_text("Road atlas: €19.99 paid")


@pytest.mark.browser
def test_a_second_message_leaves_the_first_running_and_a_phone_stays_at_the_chat(desk, page):
    page.set_viewport_size({"width": 390, "height": 760})
    open_desk(page, desk)
    say(page, "Refund €19 on order 4712, slowly.", "Working")
    say(page, "Show order 4711.", "Estate car")
    GO_ON.set()
    expect(page.locator(".desk-chat li").nth(2)).to_contain_text("Refunded €19.00")
    expect(page.locator(".desk-ledger")).to_contain_text("€19.00")
    expect(page.locator(".desk-chat")).to_be_in_viewport()


@pytest.mark.browser
def test_the_chat_remembers_and_a_reviewer_corrects(desk, page):
    open_desk(page, desk)
    say(page, "A refund on order 4712, please.", "Nothing was done. The model asks: “How much?”")
    say(page, "€19 please", "Refunded €19.00")
    say(page, "Refund order 4711 in full.", "Needs review")
    queue = page.locator(".desk-queue")
    expect(queue.locator(".gate-values")).to_contain_text("49900")
    queue.get_by_label("amountCents").fill("5000")
    queue.get_by_role("button", name="Approve").click()
    expect(page.locator(".desk-chat li").last).to_contain_text("Corrected. Refunded €50.00")
    expect(page.locator(".gate")).to_contain_text("Refunded €50.00")
    expect(page.get_by_text(re.compile("needs (review|approval)", re.I)).filter(visible=True)).to_have_count(
        0
    )
    page.get_by_role("tab", name="Experiments").click()
    expect(page.locator(".td-ratings")).to_contain_text("bookingDesk.issueRefund-reviews: 1 labelled.")


@pytest.mark.browser
def test_a_recording_plays_without_a_model(app, page):
    open_desk(page, app)
    page.get_by_role("button", name="▶ The car broke down").click()
    expect(page.get_by_role("status").filter(has_text="Replay, step")).to_be_visible()
    page.get_by_role("button", name="End replay").click()
    expect(page.locator(".gate")).to_contain_text("Refunded €499.00")
    expect(page.locator(".gate")).to_contain_text("SmolLM3-3B restated it")


@pytest.mark.browser
def test_booking_a_plan_adds_an_order(app, page):
    plan = app.plan().json()
    page.goto(f"{app.url}/?run={plan['runId']}")
    page.get_by_role("button", name="Book this trip").click()
    expect(page.get_by_text("is in your ledger")).to_be_visible()
    page.get_by_role("tab", name="Desk").click()
    expect(page.locator(".desk-ledger")).to_contain_text(f"€{plan['costs']['total']:,}.00")
