"""Refuses what a page of another site makes a browser send here."""

import ipaddress
import socket
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import SplitResult, urlsplit

from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tripdemo.errors import Forbidden, InvalidRequest
from tripdemo.web.server.visitors import FORWARDED

_KNOWN = "tripdemo.known_name"


class OwnOrigin:
    """A request must come from no page, or from one of this app's, and be for a name that the app has.

    Another site can point a name of its own at this machine, and is then its own origin. So an unknown `Host`
    is refused unless a proxy passed it on. Such a page can forge a proxy's headers, but not its port.
    """

    def __init__(self, app: ASGIApp, names: Iterable[str]) -> None:
        machine = socket.gethostname()
        known = ["localhost", "*.localhost", machine, f"{machine}.local", *names]
        self._app, self._by_name = app, TrustedHostMiddleware(_mark_as_known, known, www_redirect=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        headers = Headers(scope=scope)
        host = _parts(f"//{headers.get('host', '')}")
        proxied = any(map(headers.get, FORWARDED)) and (host.port or 80) != scope["server"][1]
        if _is_foreign(scope["method"], headers, host, proxied):
            error = Forbidden("This app takes no requests from a page of another origin.")
            await JSONResponse(error.body(), error.status)(scope, receive, send)
        elif proxied or _is_address(host.hostname) or await self._has_name(scope, receive):
            await self._app(scope, receive, send)
        else:
            wrong = InvalidRequest(
                "This app does not answer to that name. List it in TRIPDEMO_ALLOWED_HOSTS."
            )
            await JSONResponse(wrong.body(), 400)(scope, receive, send)

    async def _has_name(self, scope: Scope, receive: Receive) -> bool:
        """Starlette decides, but its own refusal would not say what to do."""

        async def ignore(_: Message) -> None:
            pass

        await self._by_name(scope, receive, ignore)
        return _KNOWN in scope


async def _mark_as_known(scope: Scope, *_: object) -> None:
    scope[_KNOWN] = True


def _is_foreign(method: str, headers: Headers, host: SplitResult, proxied: bool) -> bool:
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site == "same-origin":
        return False
    if origin is None:  # a program, or a link that was followed
        return site in ("same-site", "cross-site") and method not in ("GET", "HEAD")
    if site in ("same-site", "cross-site"):
        return True
    # A browser says no more than this over plain HTTP. A proxy may leave the port out of the name.
    page, ours = _parts(origin), (host, _parts(f"//{headers.get('x-forwarded-host', '')}"))
    return not any(
        page.hostname
        and page.hostname == own.hostname
        and (page.port == own.port or (proxied and not own.port))
        for own in ours
    )


def _parts(url: str) -> SplitResult:
    with suppress(ValueError):
        if (parts := urlsplit(url)).port != 0:
            return parts
    return urlsplit("")


def _is_address(name: str | None) -> bool:
    try:
        ipaddress.ip_address(name or "")
    except ValueError:
        return False
    return True
