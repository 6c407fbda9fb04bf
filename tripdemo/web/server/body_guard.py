"""Refuses a request body that is too large, or that would make Gradio fetch a URL of the visitor's."""

import json
from contextlib import suppress
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.errors import InvalidRequest, TooLarge, TripdemoError

MAX_BODY_BYTES = 64 * 1024
_OWN_LIMITS = ("/gradio_api/upload", "/v1/traces")


class BodyGuard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] in ("GET", "HEAD") or _route(scope) in _OWN_LIMITS:
            await self._app(scope, receive, send)
            return
        try:
            held = await _read(scope, receive)
            if _route(scope).startswith("/gradio_api/"):
                with suppress(ValueError, RecursionError):  # Gradio refuses what is not JSON
                    json.loads(b"".join(part.get("body", b"") for part in held), object_hook=_refuse_url)
        except TripdemoError as error:
            await JSONResponse(error.body(), error.status)(scope, receive, send)
            return

        async def replay() -> Message:
            return held.pop(0) if held else await receive()

        await self._app(scope, replay, send)


def _route(scope: Scope) -> str:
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


def _refuse_url(value: dict[str, Any]) -> dict[str, Any]:
    """Gradio downloads any input shaped like a file whose path is a URL, whatever the component."""
    if "://" in str(value.get("path")):
        raise InvalidRequest("A file must be uploaded. This app fetches no URL.")
    return value
