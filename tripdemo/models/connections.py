"""The HTTP connections to model servers, and the cap on how much of a reply is read."""

import asyncio
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from functools import cache
from urllib.parse import urlsplit

import httpx2

from tripdemo.models.faults import Fault, fault_from

MOST_BYTES = 1_000_000  # of a whole reply
MOST_STREAMED = 32 * MOST_BYTES  # a stream wraps each token in some 300 bytes

# A connection belongs to the event loop that opened it. Keys go with each request, so visitors share these.
_pools: dict[
    tuple[asyncio.AbstractEventLoop, str], tuple[httpx2.AsyncClient, AsyncGenerator[None, None]]
] = {}


async def capped(pieces: AsyncIterator[bytes], most: int) -> AsyncIterator[bytes]:
    size = 0
    async for piece in pieces:
        size += len(piece)
        if size > most:
            raise Fault("too_long")
        yield piece


async def whole(response: httpx2.Response) -> bytes:
    return b"".join([piece async for piece in capped(response.aiter_bytes(), MOST_BYTES)])


async def _raise_for_status(response: httpx2.Response) -> None:
    """Left to itself, the SDK would read an error's body whatever its size."""
    if response.is_error:
        raise fault_from(response.status_code, await whole(response), response.headers)


@cache
def tls() -> ssl.SSLContext:
    """Loading the certificates is most of the cost of a new client."""
    return httpx2.create_ssl_context()


async def pool_for(url: str) -> httpx2.AsyncClient:
    """The running event loop's connections to one server. An error status raises a Fault."""
    place = (asyncio.get_running_loop(), url)
    if place not in _pools:
        for stale in [other for other in list(_pools) if other[0].is_closed()]:
            _pools.pop(stale, None)
        client = httpx2.AsyncClient(
            verify=tls(),
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=200, keepalive_expiry=30),
            follow_redirects=True,  # the client leaves the key out when another host is named
            trust_env=urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"),  # no proxy for those
            event_hooks={"response": [_raise_for_status]},
        )

        # A loop has no hook for its own end, but it does finish its open async generators.
        async def close_with_loop() -> AsyncGenerator[None, None]:
            try:
                yield
            finally:
                _pools.pop(place, None)
                await client.aclose()

        _pools[place] = client, close_with_loop()
        await anext(_pools[place][1])
    return _pools[place][0]
