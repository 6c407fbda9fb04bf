"""One OpenAI-compatible server: a request to it, and its key kept out of sight."""

import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar, cast
from urllib.parse import urlsplit

from tripdemo.errors import WiringError
from tripdemo.models.completion import Completion
from tripdemo.models.faults import Fault
from tripdemo.settings import Settings, clean_address, clean_key
from tripdemo.trace.plain import plain_text

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")

OPENAI_URL = "https://api.openai.com/v1"
_HIDDEN = "[key]"
_SIGNED_TOKEN = re.compile(r"\beyJ[\w-]+\.[\w.-]+")  # such as Azure's, which the client fetches unseen
_SHORTEST_SECRET = 8  # "ollama" and "EMPTY" are placeholders, and words that a reply may well hold


@dataclass(eq=False)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    visitors: bool = False  # whose key it is
    url_setting: str = "OPENAI_BASE_URL"
    key_setting: str = "OPENAI_API_KEY"
    embedded: bool = False  # our own llama.cpp, which takes every parameter and enforces every schema
    default_account: bool = False  # the one that the OPENAI_ variables describe, whose headers go along
    client: "AsyncOpenAI | None" = field(default=None, repr=False)  # a builder's own
    other_keys: list[str] | None = field(default=None, repr=False)  # in headers or the query, once known

    @property
    def label(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def turn(self) -> AbstractAsyncContextManager[None]:
        """Held around each request. The time-out starts once it is entered."""
        return nullcontext()

    def hide_key(self, value: T) -> T:
        """Text, or JSON at any depth, without the key."""
        hidden: Any = value
        if isinstance(value, str):
            for key in (self.key, *(self.other_keys or ())):
                hidden = hidden.replace(key, _HIDDEN) if len(key) >= _SHORTEST_SECRET else hidden
        elif isinstance(value, list):
            hidden = [self.hide_key(item) for item in value]
        elif isinstance(value, dict):
            hidden = {name: self.hide_key(item) for name, item in value.items()}
        return cast(T, hidden)

    def quote(self, said: str) -> str:
        """A server's words, shortened, without the key: whole, or masked or cut as servers echo it."""
        said = self.hide_key(said)
        if self.key:
            said = re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", _HIDDEN, said)
        if len(self.key) >= _SHORTEST_SECRET:
            head, tail = re.escape(self.key[:_SHORTEST_SECRET]), re.escape(self.key[-4:])
            said = re.sub(rf"{head}[\w*.-]*|[\w-]*[*.…]{{3,}}{tail}", _HIDDEN, said[:1000])
        said = " ".join(plain_text(_SIGNED_TOKEN.sub(_HIDDEN, said[:1000])).split())
        return said if len(said) <= 500 else f"{said[:500]}…"

    def safe_to_show(self, so_far: str) -> str:
        """A reply in progress, without the key or an end that may turn out to be its beginning."""
        so_far = self.hide_key(so_far)
        if len(self.key) >= _SHORTEST_SECRET:
            at = max(0, len(so_far) - len(self.key))
            while (at := so_far.find(self.key[0], at)) >= 0:
                if self.key.startswith(so_far[at:]):
                    return so_far[:at]
                at += 1
        return so_far

    async def send(self, body: dict[str, Any], reply: Completion, on_text: Callable[[], None]) -> None:
        """Fill `reply`, calling `on_text` whenever its content grows in a stream, or raise a Fault."""
        from tripdemo.models import sdk

        async with aclosing(sdk.replies(self, body)) as replies:
            async for data, streamed in replies:
                grew = reply.add(data, chunk=streamed)
                if not streamed:
                    return
                if grew and body.get("stream"):
                    on_text()
        if reply.finish is None and reply.usage is None:
            raise Fault("connection", "The stream ended before the reply did.")


def default_endpoint(settings: Settings) -> Endpoint:
    """The server and the account that the OPENAI_ variables describe."""
    key = settings.openai_api_key.get_secret_value() if settings.openai_api_key else ""
    return Endpoint(settings.openai_base_url or OPENAI_URL, key, default_account=True)


def builders_endpoint(
    settings: Settings, client: "AsyncOpenAI | None", base_url: str | None, api_key: str | None
) -> Endpoint:
    """The server that the arguments of `Model.openai` name."""
    if client is not None:
        from openai import AsyncOpenAI

        if not isinstance(client, AsyncOpenAI) or base_url or api_key:
            raise WiringError(
                "Give an AsyncOpenAI or AsyncAzureOpenAI as client, or else base_url and api_key."
            )
        return Endpoint(
            str(client.base_url),
            client.api_key,
            url_setting="the client's base_url",
            key_setting="the client's key",
            client=client.with_options(max_retries=0),
        )
    usual = default_endpoint(settings)
    try:
        url, key = usual.url if base_url is None else clean_address(base_url), clean_key(api_key or "")
    except ValueError as error:
        raise WiringError(f"base_url or api_key will not do: {error}.") from None
    if url is None:
        raise WiringError("base_url is empty. Leave it out to use OPENAI_BASE_URL, or else OpenAI.")
    if url == usual.url and api_key is None:
        return usual
    return Endpoint(url, key, url_setting="base_url", key_setting="api_key")
