"""A side effect happens once."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.flow.helpers import caller, cut_after, down, stored, stubborn, twice
from tripdemo import flow
from tripdemo.errors import Forbidden, GuardrailViolation, InvalidRequest, ModelFailed, WiringError
from tripdemo.flow.rehearsal import rehearsing


class Bank:
    def __init__(self, **options):
        self.paid = []

        async def refund(cents: int, note: str = "") -> str:
            self.paid.append(cents)
            return f"receipt {len(self.paid)}"

        self.tool = flow.Tool(refund, **options)

    def agent(self, name="pay", cents=lambda: 5, then=lambda receipt: receipt, **options):
        async def pay():
            return then(await self.tool.call({"cents": cents()}))

        return flow.Agent(name, pay, **options)


def clerk(bank, model, name="clerk", **options):
    return flow.ToolAgent(name, model, "Refund.", tools=[bank.tool], **options)


async def test_a_retry_sees_what_was_done_and_the_same_call_gives_its_result():
    bank, model = Bank(), stubborn({"cents": 5})
    await flow.Workflow(clerk(bank, model, guardrails=[twice])).run()
    assert bank.paid == [5]
    second_attempt = [(m["role"], m["content"]) for m in model.requests[2].messages]
    assert second_attempt[2] == ("tool", "receipt 1") and "rejected" in second_attempt[-1][1]
    assert model.requests[-1].messages[-1]["content"] == "receipt 1"


async def test_a_fallback_does_not_pay_again_for_a_call_that_is_only_spelt_otherwise():
    bank, base = Bank(), stubborn({"note": "", "cents": "5"}, {"cents": 7})
    workers = {
        "base": clerk(bank, base, output="reply"),
        "enhanced": clerk(bank, stubborn({"cents": 5}, ending=down), output="reply"),
    }
    step = flow.Adaptive("clerk", when=flow.score_above(1), **workers)
    whole = await flow.Workflow(step, inputs="evaluation").run({"evaluation": 9})
    assert bank.paid == [5, 7] and base.requests[0].messages[-1]["content"] == "receipt 1"
    for end in range(1, len(whole.events)):
        bank.paid.clear()
        result = await flow.Workflow(step, inputs="evaluation").resume(before := stored(whole.events[:end]))
        begun = [
            e.effect.arguments["cents"] for e in before if e.type == "effect_marked" and e.state == "began"
        ]
        assert result.status == "waiting" or begun + bank.paid == [5, 7]
        assert not set(begun) & set(bank.paid)


async def test_equal_calls_that_all_count_are_all_made():
    bank = Bank()
    each = flow.Map(
        "each", clerk(bank, stubborn({"cents": 5}, {"cents": 5}), guardrails=[twice]), over="items"
    )
    await flow.Workflow(flow.Sequence("all", each, bank.agent()), inputs="items").run({"items": [1, 1]})
    assert bank.paid == [5] * 5


async def test_a_judge_or_a_chooser_that_is_asked_again_does_not_pay_again():
    bank, scores, labels = Bank(), [11, 5], ["?", "on"]
    vote = flow.Vote("panel", bank.agent("judge", then=lambda _: scores.pop(0)))
    route = flow.Route("route", bank.agent("chooser", then=lambda _: labels.pop(0)), {"on": bank.agent()})
    await flow.Workflow(flow.Sequence("all", vote, route)).run()
    assert bank.paid == [5, 5, 5] and scores == labels == []


async def test_a_workflow_inside_a_step_that_is_tried_again_does_not_pay_again():
    bank = Bank()

    async def inner():
        return (await flow.Workflow(bank.agent()).run()).output

    result = await flow.Workflow(flow.Agent("outer", inner, guardrails=[twice])).run()
    assert (result.output, bank.paid) == ("receipt 1", [5])


@pytest.mark.parametrize(("answer", "paid"), [(True, [5, 6]), (False, [5])])
async def test_a_function_that_tries_again_with_another_sum_asks_first(answer, paid):
    bank = Bank()

    async def pay(rejections):
        return await bank.tool.call({"cents": 5 + len(rejections)})

    once = [lambda output, rejections: None if rejections else flow.retry("No.")]
    workflow = flow.Workflow(flow.Agent("pay", pay, guardrails=once))
    waiting = await workflow.run()
    assert (
        "refund(cents=6) as well? An earlier try has already called refund(cents=5" in waiting.question.text
    )
    outcome = await asyncio.gather(workflow.resume(stored(waiting.events), answer), return_exceptions=True)
    assert (bank.paid, isinstance(outcome[0], flow.ToolDeclined)) == (paid, not answer)


async def test_resuming_after_the_last_rejection_does_not_pay_again():
    bank, events, strict = Bank(), [], [True]
    step = clerk(
        bank, stubborn({"cents": 5}), guardrails=[lambda text: flow.retry("No.") if strict else None]
    )
    with pytest.raises(GuardrailViolation):
        await flow.Workflow(step).run(listeners=[events.append])
    strict.clear()
    assert ((await flow.Workflow(step).resume(stored(events))).output, bank.paid) == ("Done.", [5])


@pytest.mark.parametrize(("error", "status"), [(TimeoutError(), "waiting"), (InvalidRequest("No."), "ok")])
async def test_a_tool_that_failed_may_have_taken_effect_unless_it_refused(error, status):
    errors, events = [error], []

    def charge():
        if errors:
            raise errors.pop()

    workflow = flow.Workflow(flow.Agent("pay", lambda: flow.Tool(charge).call({})))
    with pytest.raises(type(error)):
        await workflow.run(listeners=[events.append])
    assert (await workflow.resume(stored(events))).status == status


def shop(bank):
    async def pay(price):
        return await bank.tool.call({"cents": price})

    return flow.Workflow(flow.Sequence("shop", flow.Agent("price", lambda: 5), flow.Agent("pay", pay)))


async def test_a_fork_gets_the_result_of_an_equal_call_and_asks_before_any_other():
    workflow = shop(bank := Bank())
    events = (await workflow.run()).events
    for step in ("pay", "price", "shop", "pay"):  # each a fork of the last
        fork = await workflow.run(fork=flow.Fork(stored(events), step=step))
        assert (fork.output, bank.paid) == ("receipt 1", [5])
        events = fork.events
    assert (await workflow.resume(cut_after(events, lambda event: True))).output == "receipt 1"

    other = await workflow.run(fork=flow.Fork(events, step="price", output=6))
    assert "refund(cents=6" in other.question.text and bank.paid == [5]
    other = await workflow.resume(stored(other.events), True)
    for price, receipt in ((5, "receipt 1"), (6, "receipt 2")):
        assert (
            await workflow.run(fork=flow.Fork(other.events, step="price", output=price))
        ).output == receipt
    assert bank.paid == [5, 6]


async def test_a_fork_asks_even_if_the_earlier_run_never_came_to_the_call():
    bank = Bank()
    workflow = flow.Workflow(flow.Sequence("all", flow.Ask("sure", "Pay?", reply=bool), bank.agent()))
    fork = await workflow.run(fork=flow.Fork((await workflow.run()).events, step="sure", output=True))
    assert "This run is a fork" in fork.question.text and bank.paid == []


async def test_a_guest_gets_recorded_results_and_nothing_more():
    workflow = shop(bank := Bank())
    events = (await workflow.run()).events
    guests = await workflow.run(fork=flow.Fork(events, step="price", output=5, guest=True))
    assert guests.output == "receipt 1"
    with pytest.raises(Forbidden, match="cannot run refund"):
        await workflow.run(fork=flow.Fork(guests.events, step="price", output=6))
    assert bank.paid == [5]


async def test_a_rehearsal_runs_the_stand_in_behind_the_same_checks():
    bank = Bank(stand_in=lambda cents, note: f"pretend {cents}")
    model = caller([("refund", {"cents": "5"}), ("refund", {"cents": "x"})], "Done.")
    with rehearsing() as rehearsal:
        await flow.Workflow(clerk(bank, model)).run()
        with pytest.raises(InvalidRequest, match="never runs refund"):
            await Bank().tool.call({"cents": 1})
    assert (bank.paid, rehearsal.refusal.details["tool"], model.requests[1].messages[2]["content"]) == (
        [],
        "refund",
        "pretend 5",
    )
    with pytest.raises(WiringError, match=r"must take \(cents, note\)"):
        Bank(stand_in=lambda: None)


async def test_a_thread_of_a_steps_own_is_part_of_a_rehearsal_or_is_refused():
    bank = Bank(stand_in=lambda cents, note: "pretend")
    with ThreadPoolExecutor() as threads:
        with rehearsing():
            assert threads.submit(asyncio.run, bank.tool.call({"cents": 1})).result() == "pretend"
        with rehearsing(alone=False), pytest.raises(InvalidRequest, match="belongs to no run"):
            threads.submit(asyncio.run, bank.tool.call({"cents": 1})).result()
    assert bank.paid == []


async def test_a_model_that_only_rewords_its_call_does_not_pay_again_unasked():
    arguments = {"cents": 5, "note": "torn"}
    bank, model = Bank(), stubborn(arguments)

    def reword(output):
        arguments["note"] = "damaged"
        return flow.retry("Again.")

    waiting = await flow.Workflow(clerk(bank, model, guardrails=[reword])).run()
    assert "as well?" in waiting.question.text and bank.paid == [5]


async def test_a_retry_or_a_fork_inside_a_step_does_not_pay_again():
    inner = flow.Workflow((bank := Bank()).agent(guardrails=[twice]))

    async def outer():
        return (await inner.run(fork=flow.Fork((await inner.run()).events, step="pay"))).output

    assert ((await flow.Workflow(flow.Agent("outer", outer)).run()).output, bank.paid) == ("receipt 1", [5])


async def test_a_planner_that_begins_again_after_a_failure_does_not_pay_again():
    class Persistent(flow.Planner):
        async def plan(self, stage):
            for _ in range(3):
                with suppress(ModelFailed):
                    for step in self.steps:
                        await stage.run(step)

    await flow.Workflow(Persistent("all", (bank := Bank()).agent(), flow.Agent("flaky", down))).run()
    assert bank.paid == [5]


async def test_a_call_of_another_tool_with_the_same_name_is_another_call():
    def sending(function):
        return flow.Agent(function.__name__, lambda: flow.Tool(function, name="send").call({}))

    def mail():
        return "mailed"

    def text():
        return "texted"

    workflow = flow.Workflow(
        flow.Route("how", flow.Agent("way", lambda: "a"), {"a": sending(mail), "b": sending(text)})
    )
    fork = await workflow.run(fork=flow.Fork((await workflow.run()).events, step="way", output="b"))
    assert (await workflow.resume(fork.events, True)).output == "texted"


async def test_a_default_argument_stays_out_of_the_events():
    tool = flow.Tool(lambda cents, key="sk-of-the-builder": cents, name="pay")
    result = await flow.Workflow(flow.Agent("pay", lambda: tool.call({"cents": 5}))).run()
    assert result.output == 5 and "sk-of" not in repr(result.events)
