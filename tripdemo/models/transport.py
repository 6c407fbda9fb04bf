"""HTTP for model servers: pooled connections, and replies that are read only up to a size."""

import asyncio
import json
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from tripdemo.models.faults import Fault

if TYPE_CHECKING:
    from httpx2 import AsyncClient, Response

MOST_BYTES = 1_000_000  # of a whole reply, or of one event in a stream
MOST_STREAMED = 32 * MOST_BYTES  # a stream wraps each token in some 300 bytes

# A connection belongs to the event loop that opened it. Keys go with each request, so visitors share these.
_pools: dict[tuple[asyncio.AbstractEventLoop, str], tuple["AsyncClient", AsyncGenerator[None, None]]] = {}


@asynccontextmanager
async def post(url: str, body: Any, headers: Mapping[str, str]) -> AsyncIterator["Response"]:
    """The response, not yet read. Trouble on the way, or while it is read, is a Fault."""
    import httpx2

    client = await _client(url)
    try:
        async with client.stream("POST", url, content=json.dumps(body), headers=headers) as response:
            yield response
    except httpx2.SSEError:
        raise Fault("too_long") from None
    except (httpx2.RequestError, httpx2.InvalidURL, OSError):
        raise Fault("connection") from None


async def whole(response: "Response") -> bytes:
    data = bytearray()
    async for piece in response.aiter_bytes():
        data += piece
        if len(data) > MOST_BYTES:
            raise Fault("too_long")
    return bytes(data)


async def events(response: "Response") -> AsyncGenerator[Any, None]:
    import httpx2

    async for event in httpx2.EventSource(response, MOST_BYTES):
        if response.num_bytes_downloaded > MOST_STREAMED:
            raise Fault("too_long")
        if event.data and not event.data.startswith("[DONE]"):
            yield json.loads(event.data)


@cache
def tls() -> ssl.SSLContext:
    """Loading the certificates is most of the cost of a new client."""
    import httpx2

    return httpx2.create_ssl_context()


async def _client(url: str) -> "AsyncClient":
    import httpx2

    place = (asyncio.get_running_loop(), url)
    if place not in _pools:
        for stale in [other for other in list(_pools) if other[0].is_closed()]:
            _pools.pop(stale, None)
        client = httpx2.AsyncClient(
            headers={"content-type": "application/json", "accept-encoding": "identity"},
            verify=tls(),
            timeout=httpx2.Timeout(None, connect=10),
            limits=httpx2.Limits(max_connections=1000, max_keepalive_connections=200, keepalive_expiry=30),
            follow_redirects=True,  # the client leaves the key out when another host is named
            trust_env=urlsplit(url).hostname not in ("127.0.0.1", "localhost", "::1"),  # no proxy for those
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
