"""Experiments: plots whose points open runs, a form that starts one, and the ratings of a visitor."""

import asyncio
import json
import math
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr

from tripdemo.errors import Forbidden, InvalidRequest, TripdemoError
from tripdemo.evals import ratings
from tripdemo.evals.lab import Lab
from tripdemo.evals.spending import Limits
from tripdemo.models.engines import asking_first
from tripdemo.runs import Runner
from tripdemo.runs.access import BE_THE_HOST
from tripdemo.runs.storing import stored
from tripdemo.store import ratings as kept_ratings
from tripdemo.views.templating import renderer
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.viewer import component
from tripdemo.web.widgets.fragments import action_of, fragment
from tripdemo.web.widgets.pane import AT_ONCE, IN_BROWSER, Controls, RunPane
from tripdemo.web.widgets.problems import problem

render = renderer("tripdemo.evals")
_STATIC = files("tripdemo.evals") / "static"
_ON_LOAD = """
const holder = element.querySelector("div");
const add = (tag, more) => document.head.appendChild(Object.assign(document.createElement(tag), more));
add("style", { textContent: %s });
const draw = showResults(holder, (run) => trigger("click", { action: "open", value: run }));
let loading;
function show() {
  holder.querySelectorAll("[data-plot]").forEach((plot) => window.Plotly?.purge(plot));
  holder.innerHTML = props.value;
  if (window.Plotly) draw();
  else if (holder.querySelector("[data-plot]")) loading ??= add("script", { src: plotly, onload: draw });
}
show();
watch("value", show);
"""
_DOWNLOAD = """(file) => {
  if (!file) return;
  const [name, text] = JSON.parse(file);
  const href = URL.createObjectURL(new Blob([text]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}"""


class ExperimentsTab:
    def __init__(self, runner: Runner, tab: gr.Tab) -> None:
        self._runner, self._lab = runner, Lab(runner)
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._which = gr.Dropdown([], label="Experiment", allow_custom_value=True, visible=False)
                with gr.Column(visible=False) as self._new:
                    fields = self._form()
                    self._controls = controls = Controls("Start the experiment")
                self._progress, self._ratings = fragment(), fragment()
            with gr.Column(elem_classes="stage"):
                script = (_STATIC / "results.js").read_text("utf-8")
                style = json.dumps((_STATIC / "results.css").read_text("utf-8"))
                self._results = component("", "<div></div>", script + _ON_LOAD % style)
                with gr.Column(elem_classes="td-trial"):
                    back = gr.Button("Back to the plots", size="sm")
                    with gr.Column(visible=False):
                        unused = Controls("")
                    self.pane = RunPane(runner, unused)
        self._timer, self._file = gr.Timer(1, active=False), gr.Textbox(visible=False)

        state = [self._which, self._results, self._progress, self._timer, controls.stop, controls.notice]
        tab.select(self._open, self._which, [*state, self._new, self._ratings], **AT_ONCE)
        self._which.input(self._show, self._which, self._results, trigger_mode="always_last", **AT_ONCE)
        controls.go.click(self._start, fields, state, **AT_ONCE)
        controls.stop.click(self._stop, None, state, **AT_ONCE)
        self._timer.tick(self._tick, None, state, **AT_ONCE)
        clicked = self._results.click(_run_of, None, self.pane.run_id, trigger_mode="always_last", **AT_ONCE)
        back.click(None, js="() => document.querySelector('.td-plots')?.scrollIntoView()", **IN_BROWSER)
        self.pane.shows(clicked, reveal=True)
        exported = self._ratings.click(self._export, None, [self._file, self._ratings], **AT_ONCE)
        exported.then(None, self._file, js=_DOWNLOAD, **IN_BROWSER)

    def _form(self) -> list[Any]:
        entries = [entry for entry in self._runner.entries.values() if entry.build]
        engines = list(self._runner.settings.engines)
        with gr.Group():
            workflow = gr.Dropdown(
                [(entry.label, entry.name) for entry in entries],
                label="Workflow to measure",
                visible=len(entries) > 1,
            )
            kind = gr.Radio(
                [("Compare set-ups", "run"), ("Check the judges", "judges")], value="run", label="Question"
            )
            label = gr.Textbox("label", label="Column of people's ratings", visible=False)
            cases = gr.File(label="Cases: CSV, JSON Lines or JSON", height=170)
            engine = gr.Dropdown(
                engines,
                value=self._runner.settings.default_engine,
                label="Engine for the cases",
                visible=any(entry.has_engine for entry in entries),
            )
            usd = gr.Textbox("1", label="Spend at most, in US dollars", info="Leave it empty for no limit.")
        kind.change(
            None,
            kind,
            label,
            js="(kind) => ({ __type__: 'update', visible: kind === 'judges' })",
            **IN_BROWSER,
        )
        return [workflow, kind, label, cases, engine, usd]

    async def _open(self, request: gr.Request, name: str | None) -> dict[Any, Any]:
        return await self._state(request, name) | {
            self._new: gr.Column(visible=visitor_of(request).host),
            self._ratings: await self._rated(request),
        }

    async def _state(self, request: gr.Request, name: str | None) -> dict[Any, Any]:
        if not visitor_of(request).host:
            return {self._results: await self._show(request, None), self._timer: gr.Timer(active=False)}
        listed = await asyncio.to_thread(self._lab.listed)
        names = [each for _, each in listed]
        name = name if name in names else next(iter(names), None)
        return self._going() | {
            self._which: gr.update(choices=listed, value=name, visible=bool(listed)),
            self._results: await self._show(request, name),
            self._controls.notice: "",
        }

    def _going(self) -> dict[Any, Any]:
        lab, current = self._lab, self._lab.current
        done = sum(1 for setup in current.design.setups for _ in current.trials(setup)) if current else 0
        return {
            self._progress: render(
                "progress", busy=lab.busy, done=done, size=current and current.size, news=lab.news
            ),
            self._timer: gr.Timer(active=lab.busy),
            self._controls.stop: gr.update(interactive=lab.busy),
        }

    async def _show(self, request: gr.Request, name: str | None) -> str:
        if not visitor_of(request).host:
            return render("empty", host=False)
        try:
            return await asyncio.to_thread(self._lab.shown, name) if name else render("empty", host=True)
        except TripdemoError as error:
            return f'<div class="fragment">{problem(error)}</div>'

    async def _tick(self, request: gr.Request) -> dict[Any, Any]:
        if self._lab.busy and visitor_of(request).host:
            return self._going()
        return await self._state(request, self._lab.current.path.stem if self._lab.current else None)

    async def _start(
        self,
        request: gr.Request,
        workflow: str,
        kind: str,
        label: str,
        cases: str | None,
        engine: str,
        usd: str,
    ) -> dict[Any, Any]:
        try:
            if not visitor_of(request).host:
                raise Forbidden(f"Only the host starts experiments here. {BE_THE_HOST}")
            column = (label.strip() or "label") if kind == "judges" else None
            with asking_first():
                path, limits = Path(cases) if cases else None, Limits(usd=_dollars(usd))
                await self._lab.start(workflow, path, column, engine, limits)
        except TripdemoError as error:
            return {self._controls.notice: problem(error)}
        return self._going() | {self._controls.notice: "", self._timer: gr.Timer(active=True)}

    async def _stop(self, request: gr.Request) -> dict[Any, Any]:
        if visitor_of(request).host:
            await self._lab.stop()
        return await self._tick(request)

    async def _rated(self, request: gr.Request) -> str:
        try:
            counts = await stored(kept_ratings.counts, self._runner.database, visitor_of(request).owner or "")
        except TripdemoError as error:
            return problem(error)
        return render("ratings", counts=counts)

    async def _export(self, request: gr.Request, event: gr.EventData) -> tuple[str, str]:
        (action, workflow), file = action_of(event), ""
        whose = self._runner.database, visitor_of(request).owner or "", workflow
        try:
            if action == "forget":
                await stored(kept_ratings.delete, *whose)
            elif action in ("csv", "jsonl"):
                text = await stored(ratings.as_cases, *whose, action, patience=30)
                file = json.dumps([f"{workflow}-ratings.{action}", text])
        except TripdemoError as error:
            return "", problem(error)
        return file, await self._rated(request)


def _run_of(event: gr.EventData) -> Any:
    action, run_id = action_of(event)
    return run_id if action == "open" else gr.skip()


def _dollars(text: str) -> float:
    try:
        if (amount := float(text.strip(" $").replace(",", ".") or math.inf)) > 0:
            return amount
    except ValueError:
        pass
    raise InvalidRequest("The limit on spending is a number above 0, or empty for none.")
