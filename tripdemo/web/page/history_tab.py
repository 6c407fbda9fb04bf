"""A visitor's runs, and the traces that were sent here: find, open, delete, compare two, or import more."""

import asyncio
import time
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from humanize import naturaltime

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner, uploads
from tripdemo.runs.storing import stored
from tripdemo.store.runs import Heading
from tripdemo.store.searching import RUN_ID
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.viewer import component
from tripdemo.web.widgets.fragments import detail_of, render
from tripdemo.web.widgets.pane import AT_ONCE, IN_BROWSER, Controls, RunPane
from tripdemo.web.widgets.panels import before_any_run
from tripdemo.web.widgets.problems import problem

_SCRIPT = (Path(__file__).parents[1] / "static" / "history.js").read_text(encoding="utf-8")
_PAGE, _MOST = 50, 1000
_READY = "Click a run to open it, tick two to compare them, or drop a file of traces here."
_STATUSES = {
    "running": "running",
    "waiting": "waiting",
    "ok": "finished",
    "failed": "failed",
    "cancelled": "stopped",
    "interrupted": "interrupted",
}


class HistoryTab:
    def __init__(self, runner: Runner, tab: gr.Tab) -> None:
        self._runner, settings = runner, runner.settings
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                # A shared host is asked less often, since all its visitors ask.
                every = 3000 if settings.space_host else 500
                frame = render(
                    "history_frame", statuses=_STATUSES, token=bool(settings.otlp_token), every=every
                )
                self.runs = component(None, frame, _SCRIPT, elem_classes="fragment")
                controls = Controls("Compare")
                label = "Import traces (50 MB). Drop a file anywhere."
                upload = gr.File(label=label, file_count="multiple", height=150, elem_classes="import")
            with gr.Column(elem_classes="stage"):
                self.pane = RunPane(runner, controls, empty=before_any_run(_READY))
        self._upload, self._notice = upload, controls.notice
        self.runs.refresh(self._list, None, self.runs, trigger_mode="multiple", **AT_ONCE)
        self.runs.remove(self._delete, None, [self.runs, self._notice], trigger_mode="multiple", **AT_ONCE)
        controls.go.click(None, js="() => document.querySelector('.runs').compare()", **IN_BROWSER)
        outputs = [upload, self.pane.run_id, self._notice]
        self.pane.shows(upload.upload(self._import, upload, outputs, **AT_ONCE), reveal=True)

    def _senders(self, request: gr.Request, event: gr.EventData) -> list[str]:
        return self._runner.access.senders(visitor_of(request), _said(event, "token"))

    async def _list(self, request: gr.Request, event: gr.EventData) -> dict[str, Any]:
        senders = self._senders(request, event)
        owners = [visitor_of(request).owner or "", *senders]
        text, workflow, status, pages = (
            _said(event, name) for name in ("text", "workflow", "status", "pages")
        )
        limit = min(_PAGE * int(pages), _MOST) if pages.isdecimal() else _PAGE
        store, asked = self._runner.history.store, {"asked": _said(event, "asked")}
        try:
            runs, workflows = await stored(
                partial(store.search, owners, text=text, workflow=workflow, status=status, limit=limit + 1)
            )
        except TripdemoError as error:
            return asked | {"html": problem(error)}
        html = render(
            "history",
            runs=runs[:limit],
            more=len(runs) > limit,
            at_most=limit == _MOST,
            filtered=bool(text or workflow or status),
            linked=next(iter(RUN_ID.findall(text.lower())), None),
            wrong_token=bool(_said(event, "token")) and not senders,
            senders=senders,
            statuses=_STATUSES,
            age=_age,
        )
        return asked | {"html": html, "workflows": workflows}

    async def _delete(self, request: gr.Request, event: gr.EventData) -> tuple[Any, str]:
        run_id, senders = _said(event, "run"), self._senders(request, event)
        try:
            await self._runner.delete(run_id, visitor_of(request), senders)
        except TripdemoError as error:
            return gr.skip(), problem(error)
        return await self._list(request, event) | {"deleted": run_id}, ""

    async def _import(self, request: gr.Request, paths: list[str]) -> dict[Any, Any]:
        run_ids: list[str] = []
        notices = []
        for file in map(Path, paths):
            try:
                data = await asyncio.to_thread(_take, file)
                run_ids += await uploads.import_traces(self._runner, data, file.name, visitor_of(request))
            except TripdemoError as error:
                named = TripdemoError(f"{file.name}: {error.message}") if len(paths) > 1 else error
                notices.append(problem(named))
        if len(run_ids) > 1:
            text = f"{len(run_ids)} traces were imported. The first is shown, and all are in your list."
            notices.append(render("note", text=text))
        shown = {self.pane.run_id: run_ids[0]} if run_ids else {}
        return shown | {self._upload: None, self._notice: "".join(notices)}


def _said(event: gr.EventData, name: str) -> str:
    return str(detail_of(event, name) or "").strip()[:500]


def _take(file: Path) -> bytes:
    try:
        return file.read_bytes()
    finally:
        file.unlink(missing_ok=True)


def _age(run: Heading) -> str:
    return naturaltime(max(time.time() - run.created, 0))
