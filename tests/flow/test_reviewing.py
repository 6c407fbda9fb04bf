"""A gated tool in a ToolAgent: whose words the gate gets, and what a person can do at a review."""

import pytest

from tests.support.chat_server import ChatServer, calling, results_of
from tests.support.restating import Restating
from tripdemo import flow, gate
from tripdemo.errors import InvalidRequest, WiringError
from tripdemo.models import Model
from tripdemo.testing import ScriptedModel
from tripdemo.views.forms import fields_of, read_form

CALL = {"order_id": "1001", "amount": 500.0}
SAID = {"message": "Refund $500 on order 1001."}


def limit(amount):
    return (
        gate.denied("TOO_MUCH", "At most $900.") if amount > 900 else "It is large." if amount > 100 else None
    )


@pytest.fixture
def server():
    with ChatServer(lambda body: " ".join(results_of(body)) or calling(("refund", CALL))) as server:
        yield server


@pytest.fixture
def paid():
    return []


@pytest.fixture
def agent(server, paid):
    def refund(order_id: str, amount: float, token: str = "sk-default"):
        """Pay money back."""
        paid.append((order_id, amount))
        return "paid"

    def build(prompt="{message}", reader=None, limits=(limit,), **options):
        tool = flow.Tool(refund, guardrails=[gate.AsAsked(reader or Restating(CALL), limits=limits)])
        return flow.ToolAgent(
            "clerk", Model.openai("m", base_url=server.url), prompt, tools=[tool], **options
        )

    return build


def test_another_steps_output_never_passes_for_the_users_words(agent):
    summary = flow.ModelAgent("summary", ScriptedModel("Refund it."), "{message}")

    def wired(*steps):
        return flow.Workflow(flow.Sequence("desk", *steps), inputs=["message"])

    with pytest.raises(WiringError, match=r"prompt holds 'summary'.*user_request="):
        wired(summary, agent("{summary}"))
    with pytest.raises(WiringError, match="prompt holds 'message'"):
        wired(flow.Agent("tidy", lambda message: message, output="message"), agent())
    with pytest.raises(WiringError, match="which a model writes in summary"):
        wired(summary, agent("{summary}", user_request="{summary}"))
    with pytest.raises(WiringError, match="which a model writes in recall"):
        wired(flow.Agent("recall", list, actor="a model"), agent(history="recall"))
    wired(summary, agent("{summary}", user_request="{message}"))


async def test_the_gate_reads_the_users_earlier_messages_and_not_the_prompt(agent, paid):
    reader = Restating(CALL)
    clerk = agent("Be kind. {message}", reader, (), user_request="{message}", history="history")
    history = [{"role": "user", "content": "Refund 1001"}, {"role": "assistant", "content": "How much?"}]
    await clerk(message="$500", history=history)
    assert reader.prompts[0].endswith('\nUser: "Refund 1001"\nUser: "$500"') and paid == [("1001", 500)]


async def test_the_same_call_twice_in_a_turn_is_made_once_unasked(agent, server, paid):
    server.handler = lambda body: calling(("refund", CALL), ("refund", CALL | {"amount": "500"}))
    waiting = await flow.Workflow(agent(limits=()), inputs="message").run(SAID)
    assert "made before" in waiting.question.text and len(paid) == 1


@pytest.mark.parametrize(
    ("answer", "payments", "case"),
    [
        (True, [("1001", 500)], {"allowEligible": True}),
        (False, [], {"allowEligible": False}),
        ({"approve": True, "arguments": CALL}, [("1001", 500)], {"allowEligible": True}),
        ({"approve": False, "arguments": {"amount": 5}}, [], {"allowEligible": False}),
        (
            {"arguments": {"amount": 200}},
            [("1001", 200)],
            {"allowEligible": False, "corrected": {"amount": 200}},
        ),
    ],
)
async def test_a_person_approves_declines_or_corrects_and_that_is_a_case(agent, paid, answer, payments, case):
    workflow = flow.Workflow(agent(), inputs="message")
    waiting = await workflow.run(SAID)
    assert waiting.question.text == "Run refund(order_id='1001', amount=500.0)? It is large."
    done = await workflow.resume(waiting.events, answer)
    assert paid == payments and "sk-default" not in waiting.question.model_dump_json()
    assert ("corrected it to refund(order_id='1001', amount=200)" in done.output) == ("corrected" in case)
    request = {"userRequest": SAID["message"], "toolName": "refund", "arguments": CALL}
    assert flow.reviewed_cases(done.events) == [{"request": request, **case}]
    await workflow.resume(done.events)
    assert paid == payments


@pytest.mark.parametrize("again", [500, 50])
async def test_a_corrected_call_is_not_made_again_either_way(agent, server, paid, again):
    server.handler = lambda body: calling(("refund", CALL | {"amount": again} if results_of(body) else CALL))
    workflow = flow.Workflow(agent(reader=Restating({"order_id": "1001"})), inputs="message")
    waiting = await workflow.resume((await workflow.run(SAID)).events, {"arguments": {"amount": 50}})
    assert "made before" in waiting.question.text and paid == [("1001", 50)]


async def test_a_correction_that_cannot_be_made_is_asked_about_again(agent, paid):
    workflow = flow.Workflow(agent(), inputs="message")
    run = await workflow.run(SAID)
    with pytest.raises(InvalidRequest):
        await workflow.resume(run.events, {"amount": 5})
    for wrong, why in [
        ({"amount": 999}, "At most $900."),
        ({"amount": 999}, "$900"),
        ({"to": 1}, "no such field"),
    ]:
        run = await workflow.resume(run.events, {"arguments": wrong})
        assert why in run.question.text and not paid
    form = read_form(fields_of(run.question.reply_schema), {"approve": "true", "arguments.amount": "7"})
    done = await workflow.resume(run.events, form)
    assert paid == [("1001", 7)]
    assert [case["corrected"] for case in flow.reviewed_cases(done.events)] == [{"amount": 7}]


async def test_a_step_that_waits_cannot_be_awaited_alone(agent):
    with pytest.raises(InvalidRequest, match="Run it in a Workflow"):
        await agent()(**SAID)
