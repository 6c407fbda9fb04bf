"""A visitor's own runs: open, delete, compare two, or import a trace from elsewhere."""

import asyncio
import re
import time
from datetime import timedelta
from pathlib import Path
from typing import Any

import gradio as gr

from tripdemo import views
from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.runs import Runner
from tripdemo.runs.history import stored
from tripdemo.store.runs import Heading
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.fragments import action_of, fragment, render
from tripdemo.web.widgets.pane import AT_ONCE, STREAM, Controls, RunPane
from tripdemo.web.widgets.problems import problem


class HistoryTab:
    def __init__(self, runner: Runner, tab: gr.Tab) -> None:
        self._runner = runner
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self.runs = fragment()
                with gr.Group():
                    info = "One of yours, or a pasted link."
                    self._pair = [
                        gr.Dropdown([], label=label, allow_custom_value=True, info=info)
                        for label in ("First run", "Second run")
                    ]
                controls = Controls("Compare")
                self._upload = upload = gr.File(label="Import an OTLP or Jaeger trace (50 MB)", height=150)
            with gr.Column(elem_classes="stage"):
                self.pane = RunPane(runner, controls)
        self._notice = controls.notice
        listing = [self.runs, *self._pair, self._notice]
        tab.select(self._list, None, listing, **AT_ONCE)
        self.runs.click(self._delete, None, listing, **AT_ONCE)
        controls.go.click(self._compare, self._pair, [self.pane.viewer, *self.pane.outputs], **AT_ONCE)
        imported = upload.upload(self._import, upload, [upload, self.pane.run_id, *listing], **AT_ONCE)
        self.pane.remember(imported)
        shown = imported.then(self.pane.stream, self.pane.run_id, self.pane.viewer, **STREAM)
        shown.then(self.pane.settle, self.pane.run_id, self.pane.outputs, **AT_ONCE)

    async def _list(self, request: gr.Request) -> dict[Any, Any]:
        try:
            runs = await stored(self._runner.history.store.owned_by, visitor_of(request).owner or "")
        except TripdemoError as error:
            return {self._notice: problem(error)}
        options = [(f"{run.title} · {_age(run)} · {run.id[:4]}", run.id) for run in runs]
        newest = [*(run.id for run in reversed(runs[:2])), None, None]
        return {
            self.runs: render("history", runs=runs, age=_age),
            self._notice: "",
            **{field: gr.update(choices=options, value=newest[i]) for i, field in enumerate(self._pair)},
        }

    async def _delete(self, request: gr.Request, event: gr.EventData) -> Any:
        action, run_id = action_of(event)
        if action != "delete":
            return gr.skip()
        try:
            await self._runner.delete(run_id, visitor_of(request))
        except TripdemoError as error:
            return {self._notice: problem(error)}
        return await self._list(request)

    async def _compare(self, *links: str | None) -> dict[Any, Any]:
        try:
            first, second = [(await self._runner.load(_run_id(link))).trace for link in links]
        except TripdemoError as error:
            return {self._notice: problem(error)}
        view = await asyncio.to_thread(views.compare, first, second)
        return await self.pane.settle("") | {self.pane.viewer: view, self.pane.run_id: "", self._notice: ""}

    async def _import(self, request: gr.Request, path: str) -> dict[Any, Any]:
        file = Path(path)
        try:
            data = await asyncio.to_thread(_take, file)
            run_ids = await self._runner.import_traces(data, file.name, visitor_of(request))
        except TripdemoError as error:
            return {self._upload: None, self._notice: problem(error)}
        updates = await self._list(request) | {self._upload: None, self.pane.run_id: run_ids[0]}
        if len(run_ids) > 1:
            text = f"The file held {len(run_ids)} traces. The first is shown, and all are in your list."
            updates[self._notice] = render("note", text=text)
        return updates


def _take(file: Path) -> bytes:
    try:
        return file.read_bytes()
    finally:
        file.unlink(missing_ok=True)


def _run_id(link: str | None) -> str:
    if found := re.search(r"[0-9a-f]{32}", link or ""):
        return found[0]
    raise InvalidRequest("Choose two runs to compare, or paste their links.")


def _age(run: Heading) -> str:
    age = timedelta(seconds=max(time.time() - run.created, 0))
    for count, unit in ((age.days, "d"), (age.seconds // 3600, "h"), (age.seconds // 60, "min")):
        if count:
            return f"{count} {unit} ago"
    return "just now"
