"""`POST /v1/traces`: an OTLP/HTTP receiver, and who may send to it."""

import asyncio
import logging
from collections import Counter
from typing import TYPE_CHECKING, Any

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect

from tripdemo.errors import InvalidRequest, TooLarge, TripdemoError
from tripdemo.runs import Runner
from tripdemo.runs.access import LOOPBACK
from tripdemo.runs.received import MAX_REQUEST_BYTES
from tripdemo.settings import Settings
from tripdemo.web.server.visitors import caller_of

if TYPE_CHECKING:
    from google.protobuf.message import Message

PATH = "/v1/traces"
PROTOBUF, JSON = "application/x-protobuf", "application/json"

_AT_ONCE = 8  # bodies in memory
_UPLOAD_SECONDS = 30
# Each HTTP status with its google.rpc.Code, and what it means here.
_FAILURES = {
    400: (3, "The body cannot be decoded."),
    401: (16, "The token is missing or wrong."),
    403: (7, "The receiver is on for loopback only."),
    413: (8, "The request is too large."),
    415: (3, "The content type or encoding is not supported."),
    429: (8, "The sender is too fast; see Retry-After."),
    500: (13, "A fault in tripdemo."),
    503: (14, "The spans could not be stored; try again."),
}
_BODIES: dict[str, Any] = {PROTOBUF: {}, JSON: {"schema": {"type": "object"}}}

log = logging.getLogger(__name__)


class _Refused(TripdemoError):
    """Its status is in its details."""


def _sender(request: Request, settings: Settings) -> str:
    caller = caller_of(request)
    if caller.sender or caller.direct:
        return caller.sender or LOOPBACK
    if settings.otlp_token:
        raise _Refused("Send this app's TRIPDEMO_OTLP_TOKEN as `Authorization: Bearer TOKEN`.", status=401)
    raise _Refused("Traces are taken only from this machine unless TRIPDEMO_OTLP_TOKEN is set.", status=403)


def routes(runner: Runner) -> APIRouter:
    router, room = APIRouter(), asyncio.Semaphore(_AT_ONCE)

    async def take(request: Request, media: str) -> Counter[str]:
        sender = _sender(request, runner.settings)
        encoding = request.headers.get("content-encoding", "").strip().lower() or "identity"
        if media not in (PROTOBUF, JSON):
            raise _Refused(f"The Content-Type must be {PROTOBUF} or {JSON}.", status=415)
        if encoding not in ("identity", "gzip", "deflate"):
            raise _Refused("The Content-Encoding must be gzip, deflate or none.", status=415)
        runner.receiver.admit(sender)
        async with room:
            body = await _body(request)
            return await runner.receiver.take(sender, body, json=media == JSON, zipped=encoding != "identity")

    @router.post(
        PATH,
        response_class=Response,
        responses={
            status: {"description": meaning, "content": _BODIES}
            for status, (_, meaning) in (
                {200: (0, "Stored, but for any `partialSuccess`.")} | _FAILURES
            ).items()
        },
        openapi_extra={"requestBody": {"content": _BODIES}},
    )
    async def receive_traces(request: Request) -> Response:
        """Take spans over OTLP/HTTP. Each trace becomes the run whose id is the trace id."""
        media = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        try:
            return _success(await take(request, media), media)
        except TripdemoError as error:
            return _failure(error, media)
        except Exception:
            log.exception("%s failed", PATH)
            return _failure(TripdemoError("The request failed because of a fault in tripdemo."), media)

    return router


async def _body(request: Request) -> bytes:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            chunks = request.stream()
            while max(declared, len(body)) <= MAX_REQUEST_BYTES:
                if (chunk := await anext(chunks, None)) is None:
                    return bytes(body)
                body += chunk
    except (TimeoutError, ClientDisconnect):
        raise InvalidRequest(f"The body did not arrive whole within {_UPLOAD_SECONDS} seconds.") from None
    raise TooLarge(f"The request is larger than the limit of {MAX_REQUEST_BYTES // 2**20} MB.")


def _success(refused: Counter[str], media: str) -> Response:
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

    reply = ExportTraceServiceResponse()
    if refused:
        reply.partial_success.rejected_spans = refused.total()
        reply.partial_success.error_message = " ".join(f"{n:,} refused: {why}." for why, n in refused.items())
    return _reply(reply, 200, media, {})


def _failure(error: TripdemoError, media: str) -> Response:
    from google.rpc.status_pb2 import Status

    status = 400 if isinstance(error, InvalidRequest) else error.details.get("status", error.status)
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if status in (429, 503):
        headers["Retry-After"] = str(error.details.get("retryAfter", 2))
    code, _ = _FAILURES.get(status, _FAILURES[500])
    return _reply(Status(code=code, message=error.message), status, media, headers)


def _reply(message: "Message", status: int, media: str, headers: dict[str, str]) -> Response:
    from google.protobuf.json_format import MessageToJson

    if media == JSON:
        return Response(MessageToJson(message, indent=None), status, headers, JSON)
    return Response(message.SerializeToString(), status, headers, PROTOBUF)
