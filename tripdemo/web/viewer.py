"""The Gradio component that shows a run, and the routes that serve its scripts and styles."""

import gzip
import hashlib
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import gradio as gr
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tripdemo import views
from tripdemo.trace import Trace
from tripdemo.views import assets

_PANES = Path(__file__).with_name("static") / "pane.js"
_FILES: dict[str, tuple[Callable[[], str], str]] = {
    "viewer.js": (lambda: assets.script() + _PANES.read_text(encoding="utf-8"), "text/javascript"),
    "viewer.css": (assets.style, "text/css"),
    "plotly.js": (assets.plotly_script, "text/javascript"),
}

_ON_LOAD = """
const viewer = tripdemoViewer.mount(element.querySelector(".td-viewer"), {
  plotly,
  onAction: (detail) => trigger("action", detail),
});
viewer.show(props.value);
watch("value", () => viewer.show(props.value));
"""


def Viewer(value: dict[str, Any] | None = None, **options: Any) -> gr.HTML:
    """Shows what `views.view` or `views.compare` returns. The app must serve `routes()`.

    Its `action` event fires on a click on `[data-action]`; the event data has `action`, `value` and `run`.
    """
    return component(value or views.view(Trace()), '<div class="td-viewer"></div>', _ON_LOAD, **options)


def component(value: Any, html: str, on_load: str, **options: Any) -> gr.HTML:
    """Fixed `html` that `on_load` brings to life, with the viewer's scripts and the address of `plotly`."""
    head = f'<link rel="stylesheet" href="{_url("viewer.css")}"><script src="{_url("viewer.js")}"></script>'
    # A function, since Gradio writes a .pyi file beside the source of every subclass of a component.
    return gr.HTML(
        value,
        # The value never enters the template, which Gradio would evaluate and then redraw on each update.
        html_template=html,
        head=head,
        js_on_load=f'const plotly = "{_url("plotly.js")}";{on_load}',
        apply_default_css=False,
        **options,
    )


def routes() -> list[Route]:
    return [Route("/viewer/{name}", _serve, include_in_schema=False)]


@cache
def _url(name: str) -> str:
    """Relative, so that it holds behind a proxy, and stamped, so that a browser may keep it for ever."""
    content = version("plotly") if name == "plotly.js" else _FILES[name][0]()
    return f"viewer/{name}?v={hashlib.sha256(content.encode()).hexdigest()[:10]}"


@cache
def _compressed(name: str) -> bytes:
    return gzip.compress(_FILES[name][0]().encode(), compresslevel=4)


def _serve(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _FILES:
        return Response(status_code=404)
    read, media_type = _FILES[name]
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return Response(_compressed(name), 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(read(), 200, headers, media_type)
