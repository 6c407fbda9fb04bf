"""Opens a run in the tab of its workflow, from the address bar or from a button."""

from collections.abc import Mapping
from typing import Any, Protocol

import gradio as gr

from tripdemo.errors import TripdemoError
from tripdemo.runs import Runner
from tripdemo.web.page.history_tab import HistoryTab
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import action_of, detail_of
from tripdemo.web.widgets.pane import AT_ONCE, IN_BROWSER, WHEN_READY, RunPane
from tripdemo.web.widgets.problems import problem

_FOLLOW = WHEN_READY % ("opened", "opened?.split(' ')[0]", "open(...opened.split(' ').slice(1))")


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
    panes = [history.pane, *(tab.pane for tab in workflows.values())]
    opened = gr.Textbox(visible=False)  # the names of a pane, a run and any run to compare it with

    async def show(request: gr.Request, run_id: str, versus: str) -> dict[Any, Any]:
        if not run_id:
            return {opened: ""}
        try:
            progress = await runner.load(run_id, visitor_of(request))
            if versus:
                await runner.load(versus, visitor_of(request))
                return {
                    tabs: gr.Tabs(selected="runs"),
                    trouble: "",
                    opened: f"{history.pane.name} {run_id} {versus}",
                }
        except TripdemoError as error:
            return {trouble: problem(error), opened: ""}
        entry, started = progress.entry, progress.trace.started
        tab = workflows[entry.name] if entry else None
        pane = tab.pane if tab else history.pane
        form = (
            tab.fill(entry.fields_of(started))
            if entry and tab and started and not progress.heading.label
            else {}
        )
        selected = gr.Tabs(selected=entry.name if entry else "runs")
        return form | {tabs: selected, trouble: "", pane.run_id: run_id, opened: f"{pane.name} {run_id}"}

    async def from_address(request: gr.Request) -> dict[Any, Any]:
        query = dict(request.query_params)
        return await show(request, query.get("run", "").strip(), query.get("versus", "").strip())

    async def from_button(request: gr.Request, event: gr.EventData) -> dict[Any, Any]:
        action, run_id = action_of(event)
        return await show(request, run_id if action == "open" else "", str(detail_of(event, "versus") or ""))

    outputs = [tabs, trouble, opened, *(pane.run_id for pane in panes)]
    outputs += [field for tab in workflows.values() for field in tab.form]
    buttons = [history.runs.click, *(tab.recordings.click for tab in workflows.values())]
    for shown in (
        page.load(from_address, None, outputs, **AT_ONCE),
        gr.on(buttons, from_button, None, outputs, trigger_mode="always_last", **AT_ONCE),
        # The browser's Back and Forward.
        *(
            pane.viewer.opened(from_button, None, outputs, trigger_mode="always_last", **AT_ONCE)
            for pane in panes
        ),
    ):
        shown.then(None, opened, js=_FOLLOW, **IN_BROWSER)
