"""Serving a run as a document. Those of large runs are made one at a time, kept zipped and streamed."""

import asyncio
import zlib
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

from tripdemo.errors import NotFound, RateLimited
from tripdemo.runs import Progress, Runner, Visitor
from tripdemo.runs.freeing import free_promptly
from tripdemo.runs.history import LARGE_BYTES
from tripdemo.runs.storing import stored
from tripdemo.store import StoreUnavailable
from tripdemo.store.runs import RECEIVED, Heading
from tripdemo.turns import ASKER, in_turn
from tripdemo.web.server.visitors import visitor_of

Writer = Callable[[Progress], Iterable[str]]

MOST_WAITING = 8  # requests of one visitor for large documents
_KEPT_BYTES = 64 * 2**20
_CHUNK = 2**18
_ZIP_RATIO = 20  # a received trace is stored zipped


class Documents:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._making = asyncio.Lock()
        self._waiting = Counter[str | None]()
        self._kept: OrderedDict[object, list[bytes]] = OrderedDict()

    async def reply(
        self, request: Request, run_id: str, write: Writer, media_type: str, filename: str | None = None
    ) -> Response:
        headers = {"X-Content-Type-Options": "nosniff"}
        if filename:
            headers["Content-Disposition"] = f'attachment; filename="{filename}"'
        visitor = visitor_of(request)
        ASKER.set(payer := visitor.payer)
        if (heading := await self._if_large(run_id)) is None:
            progress = await self._runner.load(run_id, visitor)
            text = await asyncio.to_thread(lambda: "".join(write(progress)))
            return Response(text, media_type=media_type, headers=headers)
        self._runner.access.check(heading, visitor)
        if self._waiting[payer] >= MOST_WAITING:
            raise RateLimited(f"You are already waiting for {MOST_WAITING} large downloads.", retryAfter=5)
        self._waiting[payer] += 1
        try:
            chunks = await self._made(heading, write, visitor)
        finally:
            self._waiting -= Counter([payer])
        return StreamingResponse(map(zlib.decompress, chunks), media_type=media_type, headers=headers)

    async def _if_large(self, run_id: str) -> Heading | None:
        if not self._runner.has_in_memory(run_id) and run_id.isalnum():
            with suppress(NotFound, StoreUnavailable):  # loading the run says so in its own words
                heading = await stored(self._runner.history.store.heading, run_id)
                if heading.size * (_ZIP_RATIO if heading.label == RECEIVED else 1) > LARGE_BYTES:
                    return heading
        return None

    async def _made(self, heading: Heading, write: Writer, visitor: Visitor) -> list[bytes]:
        key = (heading.id, heading.touched, heading.status, write)
        if key not in self._kept:
            async with self._making:
                if key not in self._kept:
                    progress = await self._runner.load(heading.id, visitor)
                    free_promptly(progress.trace)
                    self._kept[key] = await in_turn(lambda: list(_zipped(write(progress))))
        self._kept.move_to_end(key)
        while len(self._kept) > 1 and sum(len(c) for kept in self._kept.values() for c in kept) > _KEPT_BYTES:
            self._kept.popitem(last=False)
        return self._kept[key]


def _zipped(texts: Iterable[str]) -> Iterator[bytes]:
    held = bytearray()
    for text in texts:
        for at in range(0, len(text), _CHUNK):
            held += text[at : at + _CHUNK].encode()
            if len(held) >= _CHUNK:
                yield zlib.compress(held, 1)
                held.clear()
    yield zlib.compress(held, 1)
