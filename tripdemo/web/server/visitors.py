"""Who is asking: a cookie that tells browsers apart, and an address for the rate limit."""

import hashlib
import ipaddress
import secrets
from typing import Any

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.runs import Visitor

COOKIE = "tripdemo_visitor"
_YEAR = 365 * 86_400


def visitor_of(request: Any, api_key: str | None = None) -> Visitor:
    """The sender of a Gradio or a Starlette request. A REST caller with no cookie has no owner."""
    # Where cookies are blocked, Gradio's session stands in for as long as the page is open.
    token = dict(request.cookies).get(COOKIE) or getattr(request, "session_hash", None)
    owner = hashlib.sha256(token.encode(errors="replace")).hexdigest() if token else None
    host = request.client.host if request.client else "unknown"
    return Visitor(owner, _network(host), (api_key or "").strip() or None)


def _network(host: str) -> str:
    """One IPv6 customer has a whole /64 to pick addresses from."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class VisitorCookie:
    """Gives each browser its cookie along with the page."""

    def __init__(self, app: ASGIApp, *, always_https: bool) -> None:
        self._app = app
        self._always_https = always_https

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HTTPConnection(scope) if scope["type"] == "http" and scope["path"] == "/" else None
        if request is None:
            await self._app(scope, receive, send)
            return
        https = self._always_https or "https" in (scope["scheme"], request.headers.get("x-forwarded-proto"))
        # In another site's iframe only a partitioned cookie lasts, and that must be a secure one.
        reach = "SameSite=None; Secure; Partitioned" if https else "SameSite=Lax"

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Cache-Control"] = "private, no-cache"
                # A run's link is its password, so it must not travel to a tile server as the referrer.
                headers["Referrer-Policy"] = "strict-origin"
                if COOKIE not in request.cookies:
                    cookie = (
                        f"{COOKIE}={secrets.token_urlsafe(24)}; Path=/; Max-Age={_YEAR}; HttpOnly; {reach}"
                    )
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await self._app(scope, receive, send_with_cookie)
