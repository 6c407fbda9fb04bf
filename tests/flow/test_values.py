"""After a wait, a step sees an equal value, or the run failed before anyone was asked."""

import asyncio
import collections
import dataclasses
import datetime as dt
import enum
import io
import ipaddress
import itertools
import threading
import uuid
from copy import copy
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Generic, NamedTuple, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, Field, SecretStr

from tests.flow.helpers import Caller, stored
from tests.support.spans import of_type
from tripdemo import flow
from tripdemo.errors import InvalidRequest
from tripdemo.trace.events import EVENTS

T = TypeVar("T")
SECRET = "hunter2-hunter2"


class Price(BaseModel):
    cents: Annotated[int, AfterValidator(lambda euros: euros * 100)]


class Dearer(Price):
    why: Any = None


class Basket(BaseModel):
    model_config = pydantic.ConfigDict(extra="allow")
    prices: list[Price] = Field(default=[], validation_alias="in", serialization_alias="out")
    more: dict = {}
    note: str = Field("", exclude=True)
    _seen: int = 0


class Box(BaseModel, Generic[T]):
    item: T


class Login(BaseModel):
    key: SecretStr


class Card(BaseModel):
    number: Annotated[str, pydantic.PlainSerializer(lambda number: number[-2:])]


@dataclasses.dataclass(frozen=True, slots=True)
class Doubled:
    n: Any

    def __post_init__(self):
        object.__setattr__(self, "n", [self.n, self.n])


class Pair(NamedTuple):
    a: Any
    b: Any


class Access(enum.IntFlag):
    READ, WRITE = 1, 2


class Name(str):
    pass


class Quote:
    def __init__(self, cents):
        self._cents, self.key = cents, SECRET


class Masked(BaseModel):
    headers: dict[str, str]

    @pydantic.field_serializer("headers", when_used="json")
    def _mask(self, headers):
        return dict.fromkeys(headers, "...")


class Derived(BaseModel):
    n: int
    _double: int

    def model_post_init(self, _):
        self._double = 2 * self.n


class Order:
    def __init__(self, cents):
        self._lock, self.lines = threading.Lock(), [Quote(cents)]


KEPT = [
    Derived(n=1),
    Price(cents=19),
    Basket(**{"in": [Dearer(cents=1, why=b"\xff")]}, more={"on": dt.date(2027, 5, 1), 3: (4,)}, other={1}),
    Box[Price](item=Price(cents=2)),
    pydantic.RootModel[list[dt.date]]([dt.date(2027, 1, 1)]),
    pydantic.TypeAdapter(dt.datetime).validate_python("2027-05-01T10:00+02:00"),
    pydantic.HttpUrl("https://example.org/a"),
    dt.datetime(2027, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
    dt.time(9, tzinfo=dt.timezone(dt.timedelta(hours=2), "two")),
    Doubled(Decimal("1.10")),
    Pair(Access.READ | Access.WRITE, Access.READ),
    [Fraction(1, 3), 1j, -0.0, float("-inf"), 2**80, np.float64(1.5), np.int32(3), range(1, 9, 2), int],
    [Path("a/b"), PurePosixPath("/c"), uuid.UUID(int=7), ipaddress.ip_interface("192.0.2.1/24"), Name("x")],
    [
        collections.Counter("aab"),
        collections.OrderedDict(b=1, a=2),
        collections.deque([1], 3),
        bytearray(b"\0"),
    ],
    collections.defaultdict(list, a=[dt.timedelta(days=-1, microseconds=1)]),
    {1: "a", "1": "b", None: frozenset({(1, 2)}), frozenset(): ()},
    {"exact": ["list", 1], "lost": 2},
]
HIDDEN = [
    SecretStr(SECRET),
    [{"a": Login(key=SECRET)}],
    Basket(note=SECRET),
    Card(number=SECRET),
    Masked(headers={"key": SECRET}),
    [io.StringIO(SECRET)],
]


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


@pytest.mark.parametrize(
    "make",
    [
        lambda folder: (path.name for path in sorted(folder.glob("*"))),
        lambda folder: map(str.strip, "ab"),
        lambda folder: folder.glob("*"),
        lambda folder: (folder / "a").open(),
    ],
)
async def test_a_map_over_an_iterator_has_every_item(make, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("1\n2\n")
    each = flow.Map("each", flow.Agent("one", lambda item: 1), over="items")
    result = await flow.Workflow(
        flow.Sequence("all", flow.Agent("items", lambda: make(tmp_path)), each)
    ).run()
    assert result.output == [1, 1]
    getattr(result.scope["items"], "close", int)()
    assert (await flow.Workflow(each, inputs="items").run({"items": iter("abc")})).output == [1, 1, 1]


@pytest.mark.parametrize(
    "wrap", [lambda it: {"item": it}, lambda it: Box(item=it), lambda it: Box[Any](item=[it])]
)
async def test_recording_reads_no_iterator_inside_a_value_and_no_endless_one(wrap):
    inner, endless = iter("ab"), flow.Agent("endless", itertools.count, inputs=())
    steps = (
        flow.Agent("made", lambda: wrap(inner)),
        endless,
        flow.Agent("first", lambda made, endless: next(endless)),
    )
    assert ((await flow.Workflow(flow.Sequence("all", *steps)).run()).output, list(inner)) == (0, ["a", "b"])


async def test_a_model_is_told_the_items_that_a_tool_yields():
    def letters():
        yield from "ab"

    model = Caller([("letters", {})], "Done.")
    await flow.Workflow(flow.ToolAgent("agent", model, "Go.", tools=[letters])).run()
    assert model.asked[1][-1]["content"] == '["a", "b"]'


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


async def test_groups_keep_their_items():
    result = await flow.Workflow(flow.Agent("groups", lambda: itertools.groupby("aab"))).run()
    assert result.output == [("a", ["a", "a"]), ("b", ["b"])]
