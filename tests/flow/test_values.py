"""After a wait, a step sees an equal value, or the run failed before anyone was asked."""

import asyncio
import threading
import uuid
from copy import copy

import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from tests.flow.helpers import stored
from tests.flow.kinds import (
    HIDDEN,
    KEPT,
    SECRET,
    Basket,
    Box,
    Dearer,
    Doubled,
    Login,
    Order,
    Pair,
    Price,
    Quote,
)
from tests.support.spans import of_type
from tripdemo import flow
from tripdemo.errors import InvalidRequest
from tripdemo.trace.events import EVENTS


def waiting_with(make, later=lambda made: made):
    steps = flow.Agent("made", make), flow.Ask("ok", "Go on?", reply=bool), flow.Agent("later", later)
    return flow.Workflow(flow.Sequence("all", *steps))


async def seen_later(value):
    waiting = await waiting_with(lambda: value).run()
    return (await waiting_with(lambda: 1 / 0).resume(stored(waiting.events), True)).output


@pytest.mark.parametrize("value", KEPT, ids=lambda value: type(value).__name__)
async def test_a_value_comes_back_equal_and_of_its_own_types(value):
    back = await seen_later(value)
    assert back == value
    if not isinstance(value, Box | pydantic.RootModel | dict):  # spelt with their parameters, or in an order
        assert (type(back), repr(back)) == (type(value), repr(value))


HASHABLE = st.one_of(
    *(st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(), st.binary()),
    *(st.dates(), st.timedeltas(), st.uuids(), st.fractions(), st.decimals(allow_nan=False)),
    st.datetimes(timezones=st.none() | st.timezones()),
)
VALUES = st.recursive(
    HASHABLE | st.sampled_from(KEPT + HIDDEN),
    lambda inner: st.one_of(
        st.lists(inner),
        st.tuples(inner, inner),
        st.sets(HASHABLE),
        st.dictionaries(HASHABLE, inner),
        *(st.builds(Pair, inner, inner), st.builds(Doubled, inner), st.builds(Box, item=inner)),
        st.builds(Dearer, cents=st.integers(), why=inner),
        st.builds(Basket, more=st.dictionaries(st.text(), inner)),
    ),
    max_leaves=8,
)


def is_hidden(value):
    if any(value is each for each in HIDDEN):
        return True
    if isinstance(value, BaseModel | Doubled):
        return any(is_hidden(getattr(value, name, None)) for name in ("n", "item", "why", "more"))
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return any(map(is_hidden, inside))


@settings(max_examples=300)
@given(VALUES)
def test_any_value_comes_back_equal_or_is_named_before_anyone_is_asked(value):
    async def check():
        events = []
        if not is_hidden(value):
            assert await seen_later(value) == value
            return
        with pytest.raises(InvalidRequest, match="cannot wait for an answer, because 'made' holds"):
            await waiting_with(lambda: value).run(listeners=[events.append])
        assert not of_type(events, "asked") and SECRET.encode() not in EVENTS.dump_json(events)

    asyncio.run(check())


async def test_a_secret_that_no_later_step_reads_does_not_stop_the_wait():
    used = []
    use = flow.Agent("use", lambda login, token: used.append(login.key.get_secret_value()))
    steps = flow.Agent("token", lambda: SecretStr(SECRET)), use, flow.Ask("ok", "Go on?")
    workflow = flow.Workflow(flow.Sequence("all", *steps), inputs={"login": Login})
    waiting = await workflow.run({"login": Login(key=SECRET)}, events_only=True)
    assert ((await workflow.resume(stored(waiting.events), "yes")).output, used) == ("yes", [SECRET])


async def test_a_secret_input_is_given_again_and_never_passed_on_as_asterisks():
    steps = flow.Ask("ok", "Go on?"), flow.Agent("use", lambda key: key.get_secret_value())
    workflow, inputs = (
        flow.Workflow(flow.Sequence("all", *steps), inputs={"key": SecretStr}),
        {"key": SecretStr("k")},
    )
    with pytest.raises(InvalidRequest, match="because 'key' holds a secret"):
        await workflow.run(inputs, events_only=True)
    events = stored((await workflow.run(inputs)).events)
    with pytest.raises(InvalidRequest, match="'key' cannot be made again"):
        await workflow.resume(events, "yes")
    assert (await workflow.resume(events, "yes", inputs=inputs)).output == "k"


@pytest.mark.parametrize("answer", [{"cents": 19}, Price(cents=19)])
async def test_an_answer_an_input_and_an_edit_are_validated_once(answer):
    steps = flow.Ask("price", "How much?", reply=Price), flow.Ask("ok", "Sure?")
    add = flow.Agent("sum", lambda price, given: price.cents + given.cents)
    workflow = flow.Workflow(flow.Sequence("all", *steps, add), inputs={"given": Price})
    inputs = {"given": Price(cents=1)}
    first = await workflow.resume(stored((await workflow.run(inputs)).events), answer)
    edited = await workflow.run(inputs, fork=flow.Fork(first.events, step="price", output=answer))
    for waiting in (first, edited):
        assert (await workflow.resume(stored(waiting.events), "yes")).output == 2000


async def test_a_secret_answer_reaches_the_next_step_and_not_the_events():
    steps = (
        flow.Ask("code", "The code?", reply=SecretStr),
        flow.Agent("size", lambda code: len(code.get_secret_value())),
    )
    workflow = flow.Workflow(flow.Sequence("all", *steps))
    done = await workflow.resume((await workflow.run()).events, SECRET)
    assert done.output == len(SECRET) and SECRET.encode() not in EVENTS.dump_json(done.events)


@pytest.mark.parametrize(
    "make",
    [
        Quote,
        Order,
        lambda n: {"q": [Quote(n)]},
        lambda n: np.full(5000, 0) + (np.arange(5000) == 2500) * n,
        lambda n: lambda: n,
    ],
)
async def test_an_object_is_made_again_and_asked_about_again_if_it_differs(make):
    amounts = [10, 10, 10_000, 10_000]
    workflow = waiting_with(lambda: make(amounts.pop(0)), lambda made: "paid")
    events = stored((await workflow.run()).events)
    assert SECRET.encode() not in EVENTS.dump_json(events)
    assert (await workflow.resume(events, True)).output == "paid"
    again = await workflow.resume(events, True)
    assert (again.status, again.question.changed) == ("waiting", ("made",))
    assert (await workflow.resume(stored(again.events), True)).output == "paid"


async def test_a_client_that_has_been_used_is_still_the_same_client():
    class Client:
        def __init__(self):
            self.url, self._lock, self._calls = "here", threading.Lock(), []

    calls = []
    use = flow.Agent("use", lambda client: calls.append(client._calls.append(1)))
    steps = (
        flow.Agent("client", Client, inputs=()),
        use,
        flow.Ask("ok", "Go on?"),
        flow.Agent("url", lambda client: client.url),
    )
    workflow = flow.Workflow(flow.Sequence("all", *steps))
    assert ((await workflow.resume(stored((await workflow.run()).events), "yes")).output, len(calls)) == (
        "here",
        1,
    )


@pytest.mark.parametrize(
    ("value", "change"), [([1], list.clear), (Price(cents=1), lambda p: setattr(p, "cents", 2))]
)
async def test_a_change_in_place_is_made_again_or_else_named(value, change):
    def workflow(pattern):
        edit = pattern("inner", flow.Agent("edit", lambda cart: change(cart)))
        last = flow.Agent("last", lambda cart: cart)
        return flow.Workflow(
            flow.Sequence("all", flow.Agent("cart", lambda: copy(value)), edit, flow.Ask("ok", "?"), last)
        )

    change(changed := copy(value))
    events = stored((await workflow(flow.Sequence).run()).events)
    forked = await workflow(flow.Sequence).run(fork=flow.Fork(events, step="ok", output="yes"))
    assert (await workflow(flow.Sequence).resume(events, "yes")).output == forked.output == changed != value
    with pytest.raises(InvalidRequest, match="a step changed 'cart' in place"):
        await workflow(flow.Parallel).run()


async def test_an_object_that_differs_each_time_is_named_and_not_asked_about_for_ever():
    workflow = waiting_with(lambda: Quote(uuid.uuid4()))
    again = await workflow.resume((await workflow.run()).events, True)
    with pytest.raises(InvalidRequest, match="'made' holds a Quote that differs each time"):
        await workflow.resume(again.events, True)


async def test_an_answer_is_bound_to_the_list_of_a_later_map():
    amounts, each = [10, 10_000], flow.Map("each", flow.Agent("pay", lambda item: 1 / 0), over="bills")
    steps = flow.Agent("bills", lambda: [Quote(amounts.pop(0))]), flow.Ask("ok", "Pay?"), each
    workflow = flow.Workflow(flow.Sequence("all", *steps))
    assert (await workflow.resume((await workflow.run()).events, "yes")).question.changed == ("bills",)


async def test_a_run_does_not_wait_for_a_receipt_that_it_could_only_get_by_paying_again():
    with pytest.raises(InvalidRequest, match="because 'pay' holds a Quote"):
        await waiting_with(lambda: flow.Tool(lambda: Quote(1), name="pay").call({})).run()


async def test_a_secret_answer_that_has_served_is_not_asked_for_again():
    login = flow.Ask("code", "The code?", reply=SecretStr), flow.Agent("login", lambda code: True)
    workflow = flow.Workflow(flow.Sequence("all", *login, flow.Ask("ok", "Go on?")))
    second = await workflow.resume((await workflow.run()).events, SECRET)
    assert (await workflow.resume(stored(second.events), "yes")).output == "yes"
