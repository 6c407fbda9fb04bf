"""One chat request through the `openai` SDK. The SDK is slow to import, so this is loaded on first use."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl, urlsplit
from weakref import WeakKeyDictionary

import httpx2
import openai

from tripdemo.models.connections import MOST_STREAMED, capped, pool_for, tls, whole
from tripdemo.models.faults import Fault, fault_from, fault_on_the_way
from tripdemo.trace.plain import plain

if TYPE_CHECKING:
    from tripdemo.models.endpoint import Endpoint

_made: WeakKeyDictionary["Endpoint", tuple[httpx2.AsyncClient, openai.AsyncOpenAI]] = WeakKeyDictionary()


class _Chunks(openai.AsyncStream[object]):
    async def _iter_events(self) -> AsyncIterator[Any]:
        """Leaves out the empty events that keep a connection open, which the SDK would read as JSON."""
        async for event in super()._iter_events():
            if event.data.strip():
                yield event


def warm_up() -> None:
    """Do what would otherwise hold up the event loop at the first request."""
    tls()
    openai.AsyncOpenAI(api_key="unused", http_client=httpx2.AsyncClient(verify=tls())).chat  # noqa: B018


async def replies(endpoint: "Endpoint", body: dict[str, Any]) -> AsyncGenerator[tuple[Any, bool], None]:
    """The JSON of the whole reply, or of each chunk, with whether it is a chunk. Raises a Fault.

    Servers differ too much for the SDK's typed replies, so the JSON is passed on as it came.
    """
    client = endpoint.client or await _client_for(endpoint)
    if endpoint.other_keys is None:
        endpoint.other_keys = _keys_in({**client.default_headers, **client.default_query})
    try:
        async with client.chat.completions.with_streaming_response.create(
            model=body["model"],
            messages=(),  # `extra_body` overrides them, and spares the SDK's slow walk through their types
            extra_body=plain(body),  # the SDK cannot encode half a character
            extra_headers=None if endpoint.client else _headers(endpoint, client),
        ) as response:
            _note_key(endpoint, response.http_request)
            if "event-stream" not in response.headers.get("content-type", ""):
                yield json.loads(await whole(response.http_response)), False
                return
            pieces = response.iter_bytes()
            events = httpx2.Response(
                200, content=capped(pieces, MOST_STREAMED), request=response.http_request
            )
            async with _Chunks(cast_to=object, response=events, client=client) as chunks:
                async for chunk in chunks:
                    yield chunk, True
            async for _ in pieces:  # only a response that is read to its end frees its connection
                pass
    except openai.APIStatusError as error:
        if endpoint.client:  # the SDK blanks the key in an error's request
            endpoint.key = client.api_key or endpoint.key
        raise fault_from(error.status_code, error.response.content, error.response.headers) from None
    except (openai.APIConnectionError, httpx2.RequestError, httpx2.InvalidURL, OSError) as error:
        raise fault_on_the_way(error) from None
    except openai.APIError as error:  # the server reported it in the middle of a stream
        raise fault_from(200, error.body) from None
    except (ValueError, RecursionError):
        raise Fault("malformed") from None
    except RuntimeError as error:  # a builder's client keeps the connections of an earlier `asyncio.run`
        if "Event loop is closed" not in str(error):
            raise
        raise Fault("connection", wait=0) from None


async def _client_for(endpoint: "Endpoint") -> openai.AsyncOpenAI:
    pool = await pool_for(endpoint.url)
    made = _made.get(endpoint)
    if made is None or made[0] is not pool:
        address = urlsplit(endpoint.url)
        client = openai.AsyncOpenAI(
            base_url=address._replace(query="").geturl(),
            default_query=dict(parse_qsl(address.query)),
            api_key="unused",  # or the SDK would take OPENAI_API_KEY; `_headers` sends the real one
            http_client=pool,
            max_retries=0,
        )
        made = _made[endpoint] = pool, client
    return made[1]


def _headers(endpoint: "Endpoint", client: openai.AsyncOpenAI) -> dict[str, str | openai.Omit]:
    """The SDK adds an organisation, a project and headers from the environment, which are for one account."""
    left_out = () if endpoint.default_account else client.default_headers
    return {
        **dict.fromkeys(left_out, openai.omit),
        "Accept": "application/json",
        "Content-Type": "application/json",
        "User-Agent": client.user_agent,
        "Authorization": f"Bearer {endpoint.key}" if endpoint.key else openai.omit,
    }


def _keys_in(sent: dict[str, Any]) -> list[str]:
    secret = (value for name, value in sent.items() if re.search("key|token|auth|secret", name, re.I))
    return [value.rpartition(" ")[2] for value in secret if isinstance(value, str)]


def _note_key(endpoint: "Endpoint", request: httpx2.Request) -> None:
    """A builder's client may fetch a new token for any request. We must know it in order to hide its echo."""
    if endpoint.client:
        sent = request.headers.get("api-key") or request.headers.get("authorization", "")
        endpoint.key = sent.rpartition(" ")[2]
