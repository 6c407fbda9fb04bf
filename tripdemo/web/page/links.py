"""Opens a run in the tab of its workflow, from the address bar or from a button."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, Protocol

import gradio as gr

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.web.page.history_tab import HistoryTab
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import action_of
from tripdemo.web.widgets.pane import STREAM, RunPane
from tripdemo.web.widgets.problems import problem


class WorkflowTab(Protocol):
    """It may also have `join(page, tab, panes)`, to listen to the page and to the other workflows' panes."""

    picker: EnginePicker | None
    pane: RunPane
    recordings: gr.HTML
    form: list[Any]

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a stored request."""


def open_links(
    runner: Runner,
    page: gr.Blocks,
    tabs: gr.Tabs,
    trouble: gr.HTML,
    workflows: dict[str, WorkflowTab],
    history: HistoryTab,
) -> None:
    async def show(request: gr.Request, run_id: str) -> AsyncIterator[dict[Any, Any]]:
        try:
            progress = await runner.load(run_id)
        except TripdemoError as error:
            yield {trouble: problem(error)}
            return
        entry = progress.entry
        tab = workflows[entry.name] if entry else None
        pane, started = tab.pane if tab else history.pane, progress.trace.started
        opened = {tabs: gr.Tabs(selected=entry.name if entry else "runs"), trouble: ""}
        if entry and tab and started and progress.heading.label is None:
            opened |= tab.fill(entry.fields_of(started))
        yield opened | await pane.settle(run_id)
        view = gr.skip()
        async for view in pane.stream(request, run_id):
            yield {pane.viewer: view}
        # Gradio's client patches each value in place to get the next, so the last must hold the view too.
        if view != gr.skip():
            yield {pane.viewer: view} | await pane.settle(run_id)

    async def from_address(request: gr.Request) -> AsyncIterator[Any]:
        if run_id := dict(request.query_params).get("run", "").strip():
            async for update in show(request, run_id):
                yield update
        else:
            yield gr.skip()

    async def from_button(request: gr.Request, event: gr.EventData) -> AsyncIterator[Any]:
        action, run_id = action_of(event)
        if action == "open":
            async for update in show(request, run_id):
                yield update
        else:
            yield gr.skip()

    panes = [history.pane, *(tab.pane for tab in workflows.values())]
    outputs = [tabs, trouble, *(part for pane in panes for part in (pane.viewer, *pane.outputs))]
    outputs += [field for tab in workflows.values() for field in tab.form]
    page.load(from_address, None, outputs, **STREAM)
    buttons = [history.runs.click, *(tab.recordings.click for tab in workflows.values())]
    gr.on(buttons, from_button, None, outputs, **STREAM)
