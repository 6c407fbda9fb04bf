"""A budget of tokens that each request draws on before it is sent."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Protocol

DEFAULT_LIMIT = 2048  # tokens for a reply whose caller set no limit, since a budget needs one


class Budget(Protocol):
    async def reserve(self, tokens: int) -> None:
        """Hold the most that a request can use. It may wait, or raise to stop the request."""

    async def settle(self, reserved: int, used: int) -> None:
        """Called once for each reservation, however its request ended."""


BUDGET: ContextVar[Budget | None] = ContextVar("tripdemo_budget", default=None)


@contextmanager
def spending(budget: Budget | None) -> Iterator[None]:
    """Within this, every request at the host's expense is charged to `budget`."""
    token = BUDGET.set(budget)
    try:
        yield
    finally:
        BUDGET.reset(token)


@dataclass
class Charge:
    """A request costs all that it reserved unless it is known to have used less: it may have been stopped."""

    prompt: int = 0
    used: int = 0


@asynccontextmanager
async def charged(budget: Budget | None, body: dict[str, Any], reply_limit: int) -> AsyncIterator[Charge]:
    if budget is None:
        yield Charge()
        return
    prompt = most_tokens(json.dumps(body, ensure_ascii=False))
    reserved = prompt + reply_limit
    await budget.reserve(reserved)
    charge = Charge(prompt, reserved)
    try:
        yield charge
    finally:
        await asyncio.shield(budget.settle(reserved, charge.used))


def most_tokens(text: str) -> int:
    """Without the model's tokenizer: three letters of a word to a token, and one for every other byte."""
    others = len(re.sub(r"[A-Za-z ]+", "", text).encode(errors="replace"))
    return others + (len(text.encode(errors="replace")) - others + 2) // 3
