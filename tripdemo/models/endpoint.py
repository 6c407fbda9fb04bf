"""One OpenAI-compatible server: a request to it, and its key kept out of sight."""

import json
import os
import re
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, aclosing, nullcontext
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from tripdemo.models import transport
from tripdemo.models.completion import Completion
from tripdemo.models.faults import Fault, fault_from
from tripdemo.trace.plain import plain_text

OPENAI_URL = "https://api.openai.com/v1"
_HIDDEN = "[key]"
_SHORTEST_SECRET = 8  # "ollama" and "EMPTY" are placeholders, and words that a reply may well hold


@dataclass(eq=False)
class Endpoint:
    url: str = field(repr=False)
    key: str = field(default="", repr=False)
    visitors: bool = False  # whose key it is
    url_setting: str = "OPENAI_BASE_URL"
    key_setting: str = "OPENAI_API_KEY"
    embedded: bool = False  # our own llama.cpp, which takes every parameter and enforces every schema

    @property
    def label(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def turn(self) -> AbstractAsyncContextManager[None]:
        """Held around each request. The time-out starts once it is entered."""
        return nullcontext()

    def hide_key(self, text: str) -> str:
        return text.replace(self.key, _HIDDEN) if len(self.key) >= _SHORTEST_SECRET else text

    def quote(self, said: str) -> str:
        """A server's words, shortened, without the key: whole, or masked or cut as servers echo it."""
        if self.key:
            said = re.sub(rf"(?<!\w){re.escape(self.key)}(?!\w)", _HIDDEN, self.hide_key(said))
        if len(self.key) >= _SHORTEST_SECRET:
            head, tail = re.escape(self.key[:_SHORTEST_SECRET]), re.escape(self.key[-4:])
            said = re.sub(rf"{head}[\w*.-]*|[\w-]*[*.…]{{3,}}{tail}", _HIDDEN, said[:1000])
        said = " ".join(plain_text(said).split())
        return said if len(said) <= 300 else f"{said[:300]}…"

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
        parts = urlsplit(self.url)
        url = parts._replace(path=f"{parts.path.rstrip('/')}/chat/completions").geturl()
        try:
            async with transport.post(url, body, self._headers()) as response:
                if not response.is_success:
                    said = _json_or_text(await transport.whole(response))
                    raise fault_from(response.status_code, said, response.headers)
                if "event-stream" not in response.headers.get("content-type", ""):
                    reply.add(json.loads(await transport.whole(response)))
                    return
                async with aclosing(transport.events(response)) as chunks:
                    async for chunk in chunks:
                        if reply.add(chunk, chunk=True) and body.get("stream"):
                            on_text()
        except (ValueError, RecursionError):
            raise Fault("malformed") from None
        if reply.finish is None and reply.usage is None:
            raise Fault("connection", "The stream ended before the reply did.")

    def _headers(self) -> dict[str, str]:
        headers = {}
        if not self.visitors and self.url_setting == "OPENAI_BASE_URL":
            # As OpenAI's own client reads them. They belong to the host's account at this one server.
            lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
            headers = {
                "openai-organization": os.environ.get("OPENAI_ORG_ID", ""),
                "openai-project": os.environ.get("OPENAI_PROJECT_ID", ""),
                **{name.strip().lower(): value.strip() for name, _, value in lines},
            }
        headers["authorization"] = self.key and f"Bearer {self.key}"
        return {name: value for name, value in headers.items() if value}


def _json_or_text(data: bytes) -> Any:
    try:
        return json.loads(data)
    except ValueError:
        return data.decode(errors="replace")
