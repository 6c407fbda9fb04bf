"""The page: a tab for each workflow, one for the visitor's runs, and one for experiments."""

from pathlib import Path

import gradio as gr
from markupsafe import Markup

from tripdemo.runs import Runner
from tripdemo.web.api.mcp import add_tools
from tripdemo.web.page.experiments_tab import ExperimentsTab
from tripdemo.web.page.history_tab import HistoryTab
from tripdemo.web.page.links import WorkflowTab, open_links
from tripdemo.web.widgets.fragments import QUIET, fragment, render
from tripdemo.web.widgets.tab import FormTab

LOGO = Path(__file__).parents[1] / "static" / "icon.svg"
_ABOUT = "A team of agents plans your road trip. Watch them vote, revise and call in a stronger model."
# Only the box under the cursor is copied, or a copy could come back and undo the typing since.
_COPY_IF_TYPING = (
    "(key) => Array(%d).fill(document.activeElement.value === key ? key : { __type__: 'update' })"
)


def build_page(runner: Runner, *, mcp: bool = False) -> gr.Blocks:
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
                    workflows[name] = (entry.tab or FormTab)(runner, entry)
            with gr.Tab("Runs", id="runs") as runs_tab:
                history = HistoryTab(runner, runs_tab)
            with gr.Tab("Experiments", id="experiments") as experiments_tab:
                ExperimentsTab(runner, experiments_tab)
        for name, tab in workflows.items():
            if tab.picker:
                tab.picker.refresh_on(page.load, sections[name].select)
            if join := getattr(tab, "join", None):
                join(page, sections[name], [other.pane for other in workflows.values() if other is not tab])
        _share_key([tab.picker.key for tab in workflows.values() if tab.picker])
        open_links(runner, page, tabs, trouble, workflows, history)
        if mcp:
            add_tools(runner)
    return page


def _share_key(keys: list[gr.Textbox]) -> None:
    """A key pasted in one tab serves the others. It is copied in the browser alone."""
    for key in keys:
        if others := [other for other in keys if other is not key]:
            key.change(None, key, others, js=_COPY_IF_TYPING % len(others), **QUIET)
