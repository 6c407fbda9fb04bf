"""A yes counts only for what was shown."""

import pytest

from tests.flow.helpers import stored
from tests.support.spans import of_type
from tripdemo import flow
from tripdemo.errors import Conflict


def paying(paid, question="Pay {euros} euros?", payee="Ann", reply=bool):
    steps = flow.Agent("payee", lambda: payee), flow.Ask("ok", question, reply=reply)
    pay = flow.Agent("pay", lambda euros, payee, ok: paid.append((euros, payee)))
    return flow.Workflow(flow.Sequence("all", *steps, pay), inputs="euros")


@pytest.mark.parametrize(
    ("edit", "inputs", "changed"),
    [
        ({"question": "Pay {euros} thousand euros?"}, None, ("the wording",)),
        ({"question": "{euros} euros Pay?"}, None, ("the wording",)),
        ({"reply": int}, None, ("the wording",)),
        ({}, {"euros": 10_000}, ("euros",)),
    ],
)
async def test_it_asks_again_if_the_words_or_the_values_differ(edit, inputs, changed):
    paid = []
    waiting = await paying(paid).run({"euros": 10})
    again = await paying(paid, **edit).resume(stored(waiting.events), True, inputs=inputs)
    assert (again.question.changed, paid) == (changed, []) and again.question.id != waiting.question.id
    await paying(paid, **edit).resume(stored(again.events), True, inputs=inputs)
    assert len(paid) == 1


async def test_a_fork_does_not_reuse_a_yes_for_a_value_that_the_question_did_not_show():
    paid = []
    workflow = paying(paid, "Pay?")
    done = await workflow.resume((await workflow.run({"euros": 10})).events, True)
    same, other = [
        await workflow.run({"euros": n}, fork=flow.Fork(done.events, step="pay")) for n in (10, 99)
    ]
    assert (same.status, other.status, paid) == ("ok", "waiting", [(10, "Ann")] * 2)


async def test_a_value_that_is_only_spelt_in_another_order_is_not_asked_about_again():
    workflow = paying([])
    waiting = await workflow.run({"euros": {"b": 1, "a": 2}})
    assert (await workflow.resume(stored(waiting.events), True)).status == "ok"


async def test_an_answer_that_names_a_question_counts_for_no_other():
    workflow = flow.Workflow(
        flow.Map("each", flow.Ask("ok", "{item}?", reply=bool), over="all"), inputs="all"
    )
    first = await workflow.run({"all": [1, 2]})
    second = await workflow.resume(first.events, True, question=first.question.id)
    with pytest.raises(Conflict, match=r"another question: 2\?"):
        await workflow.resume(second.events, True, question=first.question.id)
    assert (await workflow.resume(second.events, False, question=second.question.id)).output == [True, False]
    # The same events can be taken up again, and are as they were.
    assert (await workflow.resume(second.events, True)).output == [True, True]


@pytest.mark.parametrize("through", [stored, list])
@pytest.mark.parametrize("pattern", ["map", "loop"])
async def test_each_answer_adds_as_many_events_however_many_there_are(pattern, through):
    ask = flow.Ask("ok", "{item}?", reply=int)
    reviser = flow.Agent("add", lambda attempts: len(attempts), output="item")
    step = flow.Loop("loop", ask, reviser, until=lambda _: False, max_revisions=19, at_limit="best")
    workflow = flow.Workflow(
        flow.Map("each", ask, over="all") if pattern == "map" else step, inputs=["all", "item"]
    )
    result, added = await workflow.run({"all": list(range(20)), "item": 0}), []
    while result.question:
        before, number = len(result.events), int(result.question.text[:-1])
        result = await workflow.resume(through(result.events), -abs(number - 7))
        added.append(len(result.events) - before)
    assert len(added) == 20 and len(set(added[:-1])) == 1
    assert result.output == (7 if pattern == "loop" else [-abs(n - 7) for n in range(20)])
    assert max(len(event.inputs.get("attempts", ())) for event in of_type(result.events, "span_started")) <= 6
