import asyncio
import math

import pytest

from tests.support.chat_server import Reply, error
from tripdemo.errors import ModelFailed, RateLimited
from tripdemo.flow import conversation
from tripdemo.models import Engines
from tripdemo.models.budget import DEFAULT_LIMIT, spending

ASK = conversation("Hello.")


class Purse:
    def __init__(self, left=100_000):
        self.left, self.settled = left, []

    async def reserve(self, tokens):
        if tokens > self.left:
            raise RateLimited("Spent.")
        self.left -= tokens

    async def settle(self, reserved, used):
        self.left += reserved - used
        self.settled.append((reserved, used))


async def test_calls_at_once_cannot_spend_more_than_there_is(serve):
    server, model = serve(Reply(usage={"prompt_tokens": 10, "completion_tokens": 500}))
    with spending(purse := Purse(3000)):
        ends = await asyncio.gather(
            *(model.write(ASK, max_tokens=500) for _ in range(30)), return_exceptions=True
        )
    assert (len(server.requests), purse.left) == (5, 3000 - 5 * 510)
    assert sum(isinstance(end, RateLimited) for end in ends) == 25


async def test_each_attempt_is_charged_and_one_turned_away_is_free(serve):
    server, model = serve(error(503, "Busy."), "", "Hi")
    with spending(purse := Purse()):
        await model.write(ASK)
    assert [used for _, used in purse.settled] == [0, 120, 120]
    assert server.requests[0]["max_tokens"] == DEFAULT_LIMIT


async def test_an_uncounted_reply_is_charged_by_its_length_and_an_unanswered_call_in_full(serve):
    _, model = serve(Reply("Hi", usage=None), Reply(delay=math.inf), base_timeout=0.3)
    with spending(purse := Purse()), pytest.raises(ModelFailed, match="did not answer"):
        await model.write(ASK, max_tokens=900)
        await model.write(ASK, max_tokens=900)
    (_, short), *unanswered = purse.settled
    assert 0 < short < 100
    assert [used == reserved > 900 for reserved, used in unanswered] == [True, True]


async def test_a_stopped_call_is_settled(serve):
    _, model = serve(Reply(delay=math.inf))
    with spending(purse := Purse()), pytest.raises(TimeoutError):
        await asyncio.wait_for(model.write(ASK), 0.05)
    assert len(purse.settled) == 1


async def test_a_visitors_own_key_is_not_charged(serve):
    server, _ = serve("Hi")
    with spending(Purse(0)):
        assert await Engines(server.settings()).get(api_key="mine").base.write(ASK) == "Hi"
