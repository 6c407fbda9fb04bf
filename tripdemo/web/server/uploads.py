"""A quota on the files that visitors upload, which lie on the disk until they are read or expire."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.errors import QuotaExceeded, TooLarge, TripdemoError
from tripdemo.runs.limits import MB
from tripdemo.web.server.body_guard import UPLOADS, route_of
from tripdemo.web.server.visitors import visitor_of

FILE_MB, VISITOR_MB, HOST_MB = 50, 100, 500
_BLOCK = 64 * 1024  # the least that a file is charged, so that empty ones cannot pile up
_MOST = FILE_MB * MB + _BLOCK  # with its headers


class UploadQuota:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._files: dict[Path, tuple[str | None, int]] = {}
        self._arriving: Counter[str | None] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] != "POST" or route_of(scope) != UPLOADS:
            await self._app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        payer, size = visitor_of(request).payer, int(request.headers.get("content-length", -1))
        try:
            self._admit(payer, size)
        except TripdemoError as error:
            await JSONResponse(error.body(), error.status)(scope, receive, send)
            return

        async def note_files(message: Message) -> None:
            with suppress(ValueError, TypeError, OSError):  # a refusal names no files
                for path in map(Path, json.loads(message.get("body", b""))):
                    self._files[path] = payer, max(path.stat().st_size, _BLOCK)
            await send(message)

        # Without compression, so that the reply's list of files can be read.
        scope["headers"] = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
        self._arriving[payer] += size
        try:
            await self._app(scope, receive, note_files)
        finally:
            self._arriving -= Counter({payer: size})

    def _admit(self, payer: str | None, size: int) -> None:
        if not 0 <= size <= _MOST:
            raise TooLarge(f"An upload must state its length, which is at most {FILE_MB} MB.")
        self._files = {path: charge for path, charge in self._files.items() if path.exists()}
        used = self._arriving.copy()
        for whose, taken in self._files.values():
            used[whose] += taken
        for whose, taken, quota in (("your", used[payer], VISITOR_MB), ("the host's", used.total(), HOST_MB)):
            if taken + size > quota * MB:
                raise QuotaExceeded(
                    f"This would pass {whose} quota of {quota} MB of uploads. They expire within 20 minutes."
                )
