"""The page: a tab for each workflow, and the links that open a run in the right one."""

from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any, Protocol

import gradio as gr
from markupsafe import Markup

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.web.page.history_tab import HistoryTab
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, render
from tripdemo.web.widgets.pane import STREAM, RunPane
from tripdemo.web.widgets.problems import problem
from tripdemo.web.widgets.tab import FormTab

LOGO = Path(__file__).parents[1] / "static" / "icon.svg"
_ABOUT = "A team of agents plans your road trip. Watch them vote, revise and call in a stronger model."
# Only the box under the cursor is copied, or a copy could come back and undo the typing since.
_COPY_IF_TYPING = (
    "(key) => Array(%d).fill(document.activeElement.value === key ? key : { __type__: 'update' })"
)


class WorkflowTab(Protocol):
    """It may also have `join(page, tab, panes)`, to listen to the page and to the other workflows' panes."""

    picker: EnginePicker | None
    pane: RunPane
    recordings: gr.HTML
    form: list[Any]

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a stored request."""


def build_page(runner: Runner) -> gr.Blocks:
    first, *others = runner.entries.values()
    title, about = ("tripdemo", _ABOUT) if others else (first.label, first.about)
    page = gr.Blocks(title=title, analytics_enabled=False, fill_width=True, delete_cache=(600, 600))
    with page:
        fragment(render("header", title=title, about=about, logo=Markup(LOGO.read_text(encoding="utf-8"))))
        trouble = fragment()
        workflows: dict[str, WorkflowTab] = {}
        sections: dict[str, gr.Tab] = {}
        with gr.Tabs(elem_classes="sections") as tabs:
            for name, entry in runner.entries.items():
                with gr.Tab(entry.label, id=name) as sections[name]:
                    own = entry.part("tab")
                    workflows[name] = (own.Tab if own else FormTab)(runner, entry)
            with gr.Tab("Runs", id="runs") as runs_tab:
                history = HistoryTab(runner, runs_tab)
        for name, tab in workflows.items():
            if join := getattr(tab, "join", None):
                join(page, sections[name], [other.pane for other in workflows.values() if other is not tab])
        _share_key([tab.picker.key for tab in workflows.values() if tab.picker])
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
