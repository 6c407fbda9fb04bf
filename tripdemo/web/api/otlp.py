"""`POST /v1/traces`: an OTLP/HTTP receiver, and who may send to it."""

import asyncio
import hashlib
import hmac
import ipaddress
import logging
from collections import Counter
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from fastapi import APIRouter, Request, Response
from starlette.requests import ClientDisconnect

from tripdemo.errors import InvalidRequest, TooLarge, TripdemoError
from tripdemo.runs import Runner
from tripdemo.runs.received import MAX_REQUEST_BYTES
from tripdemo.settings import Settings

if TYPE_CHECKING:
    from google.protobuf.message import Message

PATH = "/v1/traces"
PROTOBUF, JSON = "application/x-protobuf", "application/json"

_LOOPBACK = "otlp:loopback"
_AT_ONCE = 8  # bodies in memory
_UPLOAD_SECONDS = 30
_FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")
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


def readable_owners(request: Any, settings: Settings, token: str = "") -> list[str]:
    """The senders whose traces a visitor may list and delete: all on loopback, else the one with `token`."""
    if _is_local(request, settings):
        return [_LOOPBACK, *map(_owner, _tokens(settings))]
    return [owner] if (owner := _holder(token, settings)) else []


def _tokens(settings: Settings) -> list[str]:
    return settings.otlp_token.get_secret_value().replace(",", " ").split() if settings.otlp_token else []


def _owner(token: str) -> str:
    return f"otlp:{hashlib.sha256(token.encode(errors='replace')).hexdigest()[:40]}"


def _holder(token: str, settings: Settings) -> str | None:
    given = _owner(token.strip().removeprefix("Bearer ").strip())
    return given if any(hmac.compare_digest(given, _owner(known)) for known in _tokens(settings)) else None


def _is_local(request: Any, settings: Settings) -> bool:
    """A proxy, a share link and a web page connect from loopback too, but their headers tell."""
    headers = {name.lower(): value for name, value in dict(request.headers).items()}
    if settings.space_host or not request.client or any(name in headers for name in _FORWARDED):
        return False
    try:
        named = [urlsplit(url).hostname for url in (f"//{headers.get('host')}", headers.get("origin")) if url]
        hosts = (host for host in (request.client.host, *named) if host not in ("localhost", "0.0.0.0"))
        addresses = [ipaddress.ip_address(host or "") for host in hosts]
    except ValueError:
        return False
    return all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)


def _sender(request: Request, settings: Settings) -> str:
    scheme, _, token = unquote(request.headers.get("authorization", "")).partition(" ")
    if holder := _holder(token if scheme.lower() == "bearer" else "", settings):
        return holder
    if _is_local(request, settings):
        return _LOOPBACK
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
