"""On ZeroGPU, charges the GPU time of a REST call to its caller, as Gradio does for its own events."""

from gradio.context import LocalContext
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send


class GpuQuota:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            # `spaces` reads the visitor's token from the headers of this variable, and from nowhere else.
            LocalContext.request.set(Request(scope))  # type: ignore[arg-type]
        await self._app(scope, receive, send)
