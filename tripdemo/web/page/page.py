"""The page: a tab for each workflow, and the links that open a run in the right one."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, Protocol

import gradio as gr

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.runs.catalog import kind_of
from tripdemo.web.page.history_tab import HistoryTab
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, render
from tripdemo.web.widgets.pane import STREAM, RunPane
from tripdemo.web.widgets.problems import problem
from tripdemo.workflows.codegen.tab import CodeTab
from tripdemo.workflows.desk.runs import is_desk_run
from tripdemo.workflows.desk.tab import DeskTab, offer_booking
from tripdemo.workflows.story.tab import StoryTab
from tripdemo.workflows.trip.tab import TripTab

# Only the box under the cursor is copied, or a copy could come back and undo the typing since.
_COPY_IF_TYPING = (
    "(key) => Array(%d).fill(document.activeElement.value === key ? key : { __type__: 'update' })"
)


class WorkflowTab(Protocol):
    workflow: str
    picker: EnginePicker
    pane: RunPane
    recordings: gr.HTML
    form: list[Any]

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a stored request."""


def build_page(runner: Runner) -> gr.Blocks:
    page = gr.Blocks(title="tripdemo", analytics_enabled=False, fill_width=True, delete_cache=(600, 600))
    with page:
        fragment(render("header"))
        trouble = fragment()
        workflows: dict[str, WorkflowTab] = {}
        with gr.Tabs(elem_classes="sections") as tabs:
            for label, make in (("Trip", TripTab), ("Story", StoryTab), ("Code", CodeTab), ("Desk", DeskTab)):
                with gr.Tab(label, id=make.workflow):
                    workflows[make.workflow] = make(runner)
            with gr.Tab("Runs", id="runs") as runs_tab:
                history = HistoryTab(runner, runs_tab)
        offer_booking(runner, workflows[TripTab.workflow].pane)
        _share_key([tab.picker.key for tab in workflows.values()])
        _open_links(runner, page, tabs, trouble, workflows, history)
    return page


def _share_key(keys: list[gr.Textbox]) -> None:
    """A key pasted in one tab serves the others. It is copied in the browser alone."""
    for key in keys:
        if others := [other for other in keys if other is not key]:
            key.change(None, key, others, js=_COPY_IF_TYPING % len(others), **QUIET)


def _open_links(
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
        ours = not progress.events or kind_of(progress) or is_desk_run(progress)
        tab = workflows.get(progress.heading.workflow) if ours else None
        pane, started = tab.pane if tab else history.pane, progress.trace.started
        opened = {tabs: gr.Tabs(selected=tab.workflow if tab else "runs"), trouble: ""}
        if tab and started and progress.heading.label is None:
            opened |= tab.fill(started.inputs["request"])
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
