"""Refuses a body that is too large or too deep, or that would make Gradio fetch a visitor's URL."""

import json
import re
from contextlib import suppress
from itertools import accumulate
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.errors import InvalidRequest, TooLarge, TripdemoError

MAX_BODY_BYTES = 64 * 1024
MAX_DEPTH = 64  # well within what the store can read back
UPLOADS = "/gradio_api/upload"
_OWN_LIMITS = (UPLOADS, "/v1/traces")


class BodyGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD") or route_of(scope) in _OWN_LIMITS:
            await self._app(scope, receive, send)
            return
        try:
            held = await _read(scope, receive)
            body = b"".join(part.get("body", b"") for part in held)
            if _depth(body) > MAX_DEPTH:
                raise InvalidRequest(f"body: This is nested more than {MAX_DEPTH} levels deep.", field="body")
            if route_of(scope).startswith("/gradio_api/"):
                with suppress(ValueError):  # Gradio refuses what is not JSON
                    json.loads(body, object_hook=_refuse_url)
        except TripdemoError as error:
            await JSONResponse(error.body(), error.status)(scope, receive, send)
            return

        async def replay() -> Message:
            return held.pop(0) if held else await receive()

        await self._app(scope, replay, send)


def route_of(scope: Scope) -> str:
    return str(scope["path"].removeprefix(scope.get("root_path", "")))


async def _read(scope: Scope, receive: Receive) -> list[Message]:
    declared, size = int(Headers(scope=scope).get("content-length", 0)), 0
    held: list[Message] = []
    while max(declared, size) <= MAX_BODY_BYTES:
        if held and not held[-1].get("more_body"):
            return held
        held.append(await receive())
        size += len(held[-1].get("body", b""))
    raise TooLarge(f"The request is larger than the limit of {MAX_BODY_BYTES // 1024} KB.")


def _depth(body: bytes) -> int:
    brackets = re.findall(rb"[][{}]", re.sub(rb'(?s)"(?:[^"\\]|\\.)*+"?', b"", body))
    return max(accumulate(1 if bracket in b"[{" else -1 for bracket in brackets), default=0)


def _refuse_url(value: dict[str, Any]) -> dict[str, Any]:
    """Gradio downloads any input shaped like a file whose path is a URL, whatever the component."""
    if "://" in str(value.get("path")):
        raise InvalidRequest("A file must be uploaded. This app fetches no URL.")
    return value
