import asyncio
import time

import pytest

from tests.support.chat_server import ChatServer
from tests.support.decisions import Scripted, intents, lookup, refund
from tripdemo.errors import NotFound
from tripdemo.gate import GateSettings
from tripdemo.models import Engines
from tripdemo.store import Database
from tripdemo.workflows.desk import tables as rows
from tripdemo.workflows.desk.desk import Desk
from tripdemo.workflows.desk.tables import AlreadyDecided, AlreadyRefunded, Ledger
from tripdemo.workflows.desk.workflow import ChatMessage, DeskWorkflows

LARGE = refund("Refund order 4711 in full.", "4711", 49_900)


@pytest.fixture
def desk(database):
    return Desk(Ledger(database, "ann", 30))


@pytest.fixture
def replica(database):
    """The same visitor's desk, through connections of its own."""
    other = Database(database._settings)
    yield Desk(Ledger(other, "ann", 30))
    other.close()


async def execute(desk, call, model=None):
    workflow = DeskWorkflows(desk, model or Scripted(), GateSettings()).execution()
    return (await workflow.run({"request": call})).output


def kinds(results):
    return sorted(type(result).__name__ for result in results)


async def test_an_assessment_neither_runs_nor_queues(desk):
    workflow = DeskWorkflows(desk, Scripted(), GateSettings()).review()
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
    first, second = [(await execute(desk, LARGE)).review_id for _ in range(2)]
    assert desk.approve(first).result.refunded_cents == 49_900
    with pytest.raises(AlreadyRefunded):
        desk.approve(second)
    assert desk.reject(second).result is None
    with pytest.raises(AlreadyDecided):
        desk.approve(second)
    assert desk.refunds() == {"4711": 49_900}


async def test_a_denied_call_is_not_queued_and_any_words_can_be(desk):
    assert (await execute(desk, refund(cents=5))).review_id is None
    odd = lookup("Show order 4712 \0 🙂")
    held = await execute(desk, odd, Scripted(0.5))
    assert [item.call for item in desk.queue()] == [odd]
    assert desk.approve(held.review_id).result.paid_cents == 1999


async def test_each_visitor_has_a_ledger_of_their_own(desk, database):
    other = Desk(Ledger(database, "bob"))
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


async def test_rows_expire_with_the_retention_setting(desk, database, monkeypatch):
    desk.book("run", "Tuscany", 100)
    await execute(desk, refund())
    await execute(desk, LARGE)
    later, for_ever = time.time() + 31 * 86_400, Desk(Ledger(database, "ann", 0))
    monkeypatch.setattr(time, "time", lambda: later)
    assert (len(desk.orders()), desk.refunds(), desk.queue()) == (2, {}, [])
    assert (await execute(desk, refund("Refund €5 on order 4712.", cents=500))).executed
    assert (len(for_ever.orders()), len(for_ever.queue())) == (3, 1)
    rows.purge(database, 30)
    assert (len(for_ever.orders()), for_ever.refunds(), for_ever.queue()) == (2, {"4712": 500}, [])


@pytest.mark.parametrize(
    ("words", "tool", "executed"),
    [
        ("Refund €19 on order 4712.", "issueRefund", True),
        ("Refund 19 cents on order 4712.", "issueRefund", False),
        ("Hello", "none", None),
    ],
)
async def test_in_a_chat_the_gate_gets_the_users_words_and_a_block_ends_the_turn(desk, words, tool, executed):
    proposal = {
        "tool": tool,
        "orderId": "4712",
        "amountCents": 1900,
        "userRequest": "Refund €19 on order 4712.",
    }
    model = Scripted(intent=intents())
    with ChatServer(lambda body: proposal) as server:
        clerk = Engines(server.settings()).get("openai").enhanced
        workflow = DeskWorkflows(desk, model, GateSettings()).chat(clerk)
        turn = (await workflow.run({"request": ChatMessage(message=words)})).output
    assert (turn.execution and turn.execution.executed) == executed
    assert [state["Customer"] for state, _ in model.asked] == ([] if executed is None else [words])
    assert (len(server.requests), desk.refunds()) == (1, {"4712": 1900} if executed else {})
