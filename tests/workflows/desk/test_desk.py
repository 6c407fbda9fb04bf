import asyncio
import time

import pytest

from tests.support.chat_server import ChatServer, calling, error, in_turn, results_of
from tests.support.decisions import Scripted, lookup, refund
from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.models import Engines
from tripdemo.settings import DeskSettings
from tripdemo.store import Database
from tripdemo.workflows.desk.clerk import HELP, Clerk
from tripdemo.workflows.desk.desk import Desk
from tripdemo.workflows.desk.tables import AlreadyDecided, AlreadyRefunded
from tripdemo.workflows.desk.workflow import ChatMessage, DeskWorkflows

LARGE = refund("Refund order 4711 in full.", "4711", 49_900)


@pytest.fixture
def desk(database):
    return Desk(database, "ann")


@pytest.fixture
def replica(database):
    """The same visitor's desk, through connections of its own."""
    other = Database(database._settings)
    yield Desk(other, "ann")
    other.close()


async def execute(desk, call, model=None):
    workflow = DeskWorkflows(desk, model or Scripted(), DeskSettings()).execution()
    return (await workflow.run({"request": call})).output


def kinds(results):
    return sorted(type(result).__name__ for result in results)


async def test_an_assessment_neither_runs_nor_queues(desk):
    workflow = DeskWorkflows(desk, Scripted(), DeskSettings()).review()
    outcomes = [(await workflow.run({"request": call})).output.outcome for call in (refund(), LARGE)]
    assert (outcomes, desk.refunds(), desk.queue()) == (["ALLOW", "REVIEW_REQUIRED"], {}, [])


async def test_fifty_refunds_at_once_on_two_replicas_pay_once(desk, replica):
    results = await asyncio.gather(
        *(execute(each, refund()) for each in [desk, replica] * 25), return_exceptions=True
    )
    assert kinds(results) == ["AlreadyRefunded"] * 49 + ["Execution"]
    assert replica.refunds() == {"4712": 1999}


async def test_a_review_is_decided_once_whoever_races(desk, replica):
    held = (await execute(desk, LARGE)).review_id
    assert [(item.id, item.call, item.status) for item in replica.queue()] == [(held, LARGE, "pending")]
    decisions = [desk.approve, replica.reject, replica.approve, desk.reject] * 5
    results = await asyncio.gather(
        *(asyncio.to_thread(each, held) for each in decisions), return_exceptions=True
    )
    assert kinds(results) == ["AlreadyDecided"] * 19 + ["Decision"]
    assert desk.refunds() == ({"4711": 49_900} if desk.queue()[0].status == "approved" else {})


async def test_approving_cannot_refund_an_order_twice_and_rejecting_pays_nothing(desk):
    other = refund("Refund €200 on order 4711.", "4711", 20_000)
    first, second = [(await execute(desk, call)).review_id for call in (LARGE, other)]
    assert desk.approve(first).result.refunded_cents == 49_900
    with pytest.raises(AlreadyRefunded):
        desk.approve(second)
    assert desk.reject(second).result is None
    with pytest.raises(AlreadyDecided):
        desk.approve(second)
    assert desk.refunds() == {"4711": 49_900}


async def test_the_queue_takes_no_duplicate_and_nothing_that_cannot_be_paid(desk, replica):
    held = await asyncio.gather(*(execute(each, LARGE) for each in [desk, replica] * 3))
    [only] = desk.queue()
    assert {each.review_id for each in held} == {only.id}
    desk.reject(only.id)
    again = (await execute(desk, LARGE)).review_id
    desk.approve(again)
    with pytest.raises(AlreadyRefunded):
        await execute(desk, LARGE)
    assert [item.status for item in desk.queue()] == ["approved", "rejected"]


async def test_a_denied_call_is_not_queued_and_any_words_can_be(desk):
    assert (await execute(desk, refund(cents=5))).review_id is None
    odd = lookup("Show order 4712 \0 🙂")
    held = await execute(desk, odd, Scripted(0.5))
    assert [item.call for item in desk.queue()] == [odd]
    assert desk.approve(held.review_id).result.paid_cents == 1999


async def test_each_visitor_has_a_ledger_of_their_own(desk, database):
    other = Desk(database, "bob")
    order = desk.book("run", "Tuscany, 5 days", 210_000)
    assert desk.book("run", "Tuscany, 5 days", 210_000) == order
    call = refund(f"Refund €50 on order {order.order_id}.", order.order_id, 5000)
    assert (await execute(other, call)).review.reason == "ORDER_NOT_ACCESSIBLE"
    assert (await execute(desk, call)).executed
    with pytest.raises(NotFound):
        other.approve((await execute(desk, LARGE)).review_id)
    await execute(other, refund())
    desk.reset()
    assert (list(desk.orders()), desk.refunds(), desk.queue()) == (["4711", "4712"], {}, [])
    assert other.refunds() == {"4712": 1999}


async def test_no_row_expires_so_an_order_is_never_refunded_twice(desk, monkeypatch):
    desk.book("run", "Tuscany", 100)
    await execute(desk, refund())
    await execute(desk, LARGE)
    later = time.time() + 400 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    assert (len(desk.orders()), desk.refunds(), len(desk.queue())) == (3, {"4712": 1999}, 1)
    with pytest.raises(AlreadyRefunded):
        await execute(desk, refund("Refund €5 on order 4712.", cents=500))


def pay(order, cents):
    return "issueRefund", {"orderId": order, "amountCents": cents}


def chat(desk, server, model=None):
    clerk = Engines(server.settings()).get("openai").base
    return DeskWorkflows(desk, model or Scripted(), DeskSettings()).chat(Clerk(clerk.name, clerk))


def said(words):
    return {"request": ChatMessage(message=words)}


@pytest.mark.parametrize(
    ("words", "reply"),
    [
        ("Refund €19 on order 4712.", "Refunded €19.00"),
        ("Refund 19 cents on order 4712.", "has 19, not 1900"),
    ],
)
async def test_in_a_chat_the_gate_gets_the_users_words_and_a_block_ends_the_turn(desk, words, reply):
    model = Scripted()
    with ChatServer(lambda body: calling(pay("4712", 1900))) as server:
        assert reply in (await chat(desk, server, model).run(said(words))).output
    assert [state["Customer"] for state, _ in model.asked] == [words]
    assert (len(server.requests), desk.refunds()) == (1, {"4712": 1900} if "€19" in words else {})


async def test_bad_arguments_go_back_to_the_model(desk):
    with ChatServer(in_turn(calling(pay("4712", "five")), calling(pay("4712", 500)))) as server:
        await chat(desk, server).run(said("Refund €5 on order 4712."))
    assert "amountCents" in results_of(server.requests[1])[0]
    assert desk.refunds() == {"4712": 500}


async def test_a_server_without_tools_gets_a_form(desk):
    form = {"tool": "issueRefund", "orderId": "4712", "amountCents": 500}
    with ChatServer(
        lambda body: error(400, "It does not support tools") if "tools" in body else form
    ) as server:
        await chat(desk, server).run(said("Refund €5 on order 4712."))
    assert desk.refunds() == {"4712": 500}


@pytest.mark.parametrize(
    ("in_the_queue", "answer", "status"),
    [
        (None, True, "approved"),
        (None, False, "rejected"),
        ("approve", True, "approved"),
        ("reject", True, "rejected"),
    ],
)
async def test_a_chat_waits_for_review_and_the_first_decision_counts(
    desk, replica, in_the_queue, answer, status
):
    with ChatServer(lambda body: calling(pay("4711", 49_900))) as server:
        waiting = await chat(desk, server).run(said(LARGE.user_request))
        assert "already waiting" in (await chat(desk, server).run(said(LARGE.user_request))).output
    [held] = desk.queue()
    assert (waiting.status, desk.refunds()) == ("waiting", {})
    if in_the_queue:
        getattr(replica, in_the_queue)(held.id)
    later = DeskWorkflows(replica, None, DeskSettings()).chat(Clerk("gpt-4o-mini", None))
    reply = (await later.resume(waiting.events, answer=answer)).output
    assert ("Refunded €499.00" if status == "approved" else "rejected") in reply
    assert (desk.queue()[0].status, desk.refunds()) == (
        status,
        {"4711": 49_900} if status == "approved" else {},
    )


@pytest.mark.parametrize("in_the_queue", [False, True])
async def test_a_reviewer_corrects_a_call_within_the_desks_rules(desk, in_the_queue):
    with ChatServer(lambda body: calling(pay("4711", 49_900))) as server:
        run = await (workflow := chat(desk, server)).run(said(LARGE.user_request))
    [held] = desk.queue()
    with pytest.raises(InvalidRequest, match="from 1 to the 49900"):
        desk.approve(held.id, {"amountCents": 50_000})
    run = await workflow.resume(run.events, {"arguments": {"orderId": "8421"}})
    assert "no such order" in run.question.text
    if in_the_queue:
        desk.approve(held.id, {"amountCents": 5000})
    run = await workflow.resume(run.events, {"arguments": {"amountCents": 5000}})
    assert "Refunded €50.00" in run.output and desk.refunds() == {"4711": 5000}
    [decided] = desk.queue()
    assert (decided.status, decided.call, decided.corrected["amountCents"]) == ("approved", held.call, 5000)


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("I have refunded €40. Anything else?", "The model asks: “Anything else?”"),
        ("Done, it is paid!", HELP),
    ],
)
async def test_a_models_claim_to_have_paid_is_not_the_desks_word(desk, text, reply):
    with ChatServer(lambda body: text) as server:
        assert (await chat(desk, server).run(said("Refund €40 on 4711."))).output == reply
