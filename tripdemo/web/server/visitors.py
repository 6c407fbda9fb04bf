"""Who is asking: a cookie that tells callers apart, an address for the limits, and the host's token."""

import hashlib
import hmac
import ipaddress
import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from gradio.context import LocalContext
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.runs import Visitor
from tripdemo.runs.access import sender_with
from tripdemo.settings import Settings
from tripdemo.web.server.body_guard import route_of

COOKIE = "tripdemo_visitor"
FORWARDED = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_CALLER = "tripdemo.caller"
_MCP = "/gradio_api/mcp"
_MCP_SESSION = "mcp-session-id"
_YEAR = 365 * 86_400


@dataclass(frozen=True)
class Caller:
    """What `Identity` found out about a request."""

    token: str | None  # the one that it came with
    fresh: str | None  # without one: the one that its reply will give it
    direct: bool  # it comes from the machine itself, by no proxy
    host: bool
    sender: str | None  # the sender of traces whose token it has


def caller_of(request: Any) -> Caller:
    caller: Caller = getattr(request, "request", request).scope[_CALLER]  # Gradio wraps Starlette's
    return caller


def visitor_of(request: Any, api_key: str | None = None) -> Visitor:
    """The sender of a Gradio or a Starlette request. Only a direct caller with no cookie has no owner."""
    caller = caller_of(request)
    # Where cookies are blocked, Gradio's session stands in for as long as the page is open.
    token = caller.token or getattr(request, "session_hash", None) or caller.fresh
    owner = hashlib.sha256(token.encode(errors="replace")).hexdigest() if token else None
    address = _network(request.client.host if request.client else "unknown")
    return Visitor(owner, address, (api_key or "").strip() or None, caller.host, caller.sender)


def _network(host: str) -> str:
    """One IPv6 customer has a whole /64 to pick addresses from."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


def _is_direct(request: HTTPConnection) -> bool:
    """A proxy and a share link connect from loopback too. Their headers tell, or nginx's HTTP/1.0 does."""
    headers = request.headers
    if not request.client or request.scope.get("http_version") == "1.0" or any(map(headers.get, FORWARDED)):
        return False
    try:
        hosts = {request.client.host, urlsplit(f"//{headers.get('host')}").hostname or ""}
        addresses = [ipaddress.ip_address(host) for host in hosts - {"localhost", "0.0.0.0"}]
    except ValueError:
        return False
    return all((getattr(address, "ipv4_mapped", None) or address).is_loopback for address in addresses)


class Identity:
    """Gives each caller a cookie with their first reply, and the host's cookie for `?token=`."""

    def __init__(self, app: ASGIApp, settings: Settings, host_token: str) -> None:
        self._app, self._settings, self._host_token = app, settings, host_token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, route = HTTPConnection(scope), route_of(scope)
        if self._settings.zero_gpu:
            # `spaces` charges GPU time to the caller in this variable. Gradio sets it for its events only.
            LocalContext.request.set(request)  # type: ignore[arg-type]
        caller = scope[_CALLER] = self._caller(request, route)
        https = self._settings.space_host or "https" in (
            scope["scheme"],
            request.headers.get("x-forwarded-proto"),
        )
        cookies = []
        if caller.fresh:
            # In another site's iframe only a partitioned cookie lasts, and that must be a secure one.
            reach = "SameSite=None; Secure; Partitioned" if https else "SameSite=Lax"
            cookies.append(f"{COOKIE}={caller.fresh}; {reach}")
        if self._is_hosts(request.query_params.get("token")):
            reach = "SameSite=Lax; Secure" if https else "SameSite=Lax"
            cookies.append(f"{_host_cookie(scope)}={self._host_proof()}; {reach}")

        async def send_with_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Cache-Control"] = "private, no-cache"
                # A run's link is its password, so it must not travel to a tile server as the referrer.
                headers["Referrer-Policy"] = "strict-origin"
                for cookie in cookies:
                    headers.append("Set-Cookie", f"{cookie}; Path=/; Max-Age={_YEAR}; HttpOnly")
                if caller.fresh and route.startswith(_MCP):  # an MCP client sends this back, but no cookie
                    headers[_MCP_SESSION] = caller.fresh
            await send(message)

        await self._app(scope, receive, send_with_cookies if cookies or route == "/" else send)

    def _caller(self, request: HTTPConnection, route: str) -> Caller:
        direct = _is_direct(request) and not self._settings.space_host
        token = request.cookies.get(COOKIE)
        if route.startswith(_MCP) and not direct:  # by either of MCP's transports
            token = token or request.headers.get(_MCP_SESSION) or request.query_params.get("session_id")
        fresh = secrets.token_urlsafe(24) if not token and (route == "/" or not direct) else None
        scheme, _, bearer = unquote(request.headers.get("authorization", "")).partition(" ")
        bearer = bearer.strip() if scheme.lower() == "bearer" else ""
        proof = request.cookies.get(_host_cookie(request.scope), "")
        host = _equal(proof, self._host_proof()) or any(
            map(self._is_hosts, (bearer, request.query_params.get("token")))
        )
        return Caller(token or None, fresh, direct, host, sender_with(bearer, self._settings))

    def _is_hosts(self, token: str | None) -> bool:
        return _equal(token or "", self._host_token)

    def _host_proof(self) -> str:
        """A token of the host's own choosing may hold what a cookie cannot."""
        return hashlib.sha256(self._host_token.encode(errors="replace")).hexdigest()


def _host_cookie(scope: Scope) -> str:
    """Two apps on one machine share their cookies, so each has a name of its own."""
    return f"tripdemo_host_{scope['server'][1]}"


def _equal(given: str, known: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), known.encode(errors="replace"))
