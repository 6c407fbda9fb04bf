"""Experiments: plots whose points open runs, sliders that tune, a form that starts one, and ratings."""

import asyncio
import json
import math
import re
import time
from contextlib import suppress
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

import gradio as gr

from tripdemo.errors import Forbidden, InvalidRequest, TripdemoError
from tripdemo.evals import ratings
from tripdemo.evals.cases import as_number
from tripdemo.evals.lab import EXAMPLE, LABELS, Lab, Labels, Unasked
from tripdemo.evals.spending import Limits
from tripdemo.models.engines import asking_first
from tripdemo.runs import Runner, Visitor
from tripdemo.runs.access import BE_THE_HOST
from tripdemo.runs.labels import REVIEWS
from tripdemo.runs.storing import stored
from tripdemo.store import ratings as kept_ratings
from tripdemo.views.templating import renderer
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.viewer import component
from tripdemo.web.widgets.fragments import action_of, detail_of, fragment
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
_DIALS = """
const holder = element.querySelector("div");
const show = () => (holder.innerHTML = props.value);
watchDials(holder, (data) => trigger(data.action === "file" ? "submit" : "click", data));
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
                self._intro = fragment()
                self._which = gr.Dropdown([], label="Experiment", allow_custom_value=True)
                with gr.Column(visible=False) as self._new:
                    fields = self._form()
                    self._controls = controls = Controls("Start the experiment")
                self._progress, self._ratings = fragment(), fragment()
            with gr.Column(elem_classes="stage"):
                self._head = component("", "<div></div>", (_STATIC / "dials.js").read_text("utf-8") + _DIALS)
                script = (_STATIC / "results.js").read_text("utf-8")
                style = json.dumps((_STATIC / "results.css").read_text("utf-8"))
                self._results = component("", "<div></div>", script + _ON_LOAD % style)
                with gr.Column(elem_classes="td-trial"):
                    back = gr.Button("Back to the plots", size="sm")
                    with gr.Column(visible=False):
                        unused = Controls("")
                    self.pane = RunPane(runner, unused)
        self._timer, self._file = gr.Timer(1, active=False), gr.Textbox(visible=False)

        shown = [self._head, self._results]
        state = [self._which, *shown, self._progress, self._timer, controls.stop, controls.notice]
        opened = [*state, self._new, self._intro, self._ratings]
        tab.select(self._open, self._which, opened, **AT_ONCE)
        self._which.input(self._show, self._which, shown, trigger_mode="always_last", **AT_ONCE)
        self._head.click(self._tune, None, self._results, trigger_mode="always_last", **AT_ONCE)
        tuned = self._head.submit(self._tuned_file, None, self._file, **AT_ONCE)
        gr.on([controls.go.click, controls.notice.click], self._start, fields, state, **AT_ONCE)
        controls.stop.click(self._stop, None, state, **AT_ONCE)
        self._timer.tick(self._tick, None, state, **AT_ONCE)
        clicked = self._results.click(_run_of, None, self.pane.run_id, trigger_mode="always_last", **AT_ONCE)
        back.click(None, js="() => document.querySelector('.td-plots')?.scrollIntoView()", **IN_BROWSER)
        self.pane.shows(clicked, reveal=True)
        self.pane.obeyed.then(self._after_rating, None, [self._which, self._ratings], **AT_ONCE)
        exported = self._ratings.click(self._export, None, [self._file, self._ratings], **AT_ONCE)
        for made in (tuned, exported):
            made.success(None, self._file, js=_DOWNLOAD, **IN_BROWSER)

    def _form(self) -> list[Any]:
        entries = [entry for entry in self._runner.entries.values() if entry.build]
        engines = list(self._runner.settings.engines)
        with gr.Group():
            workflow = gr.Dropdown(
                [(entry.label, entry.name) for entry in entries],
                label="Workflow to measure",
                visible=len(entries) > 1,
            )
            kinds = [
                ("Compare set-ups", "run"),
                ("Check the judges", "judges"),
                ("Tune recorded votes", "votes"),
            ]
            kind = gr.Radio(kinds, value="run", label="Question")
            label = gr.Textbox("label", label="Column of people's ratings", visible=False)
            group = gr.Textbox(label="Column of groups", info="If some rows belong together.", visible=False)
            good = gr.Textbox(label="Lowest label that should pass", placeholder="The median", visible=False)
            costs = gr.Textbox(
                label="Costs", placeholder="A line for each judge: small=0.15", lines=2, visible=False
            )
            cases = gr.File(label="Cases: CSV, .xlsx, JSON Lines or JSON", height=170, elem_classes="cases")
            engine = gr.Dropdown(
                engines,
                value=self._runner.settings.default_engine,
                label="Engine for the cases",
                visible=any(entry.has_engine for entry in entries),
            )
            usd = gr.Textbox("1", label="Spend at most, in US dollars", info="Leave it empty for no limit.")
            tokens = gr.Textbox(label="Use at most, in tokens", info="For a model whose price is unknown.")
        is_running = "kind !== 'votes'"
        shown_if = dict.fromkeys((label, group, good), "kind !== 'run'") | {costs: "kind === 'votes'"}
        running: dict[Any, str] = {
            field: is_running for field in (workflow, engine, usd, tokens) if field.visible
        }
        rules = shown_if | running
        script = (
            f"(kind) => [{', '.join(rules.values())}].map((visible) => ({{ __type__: 'update', visible }}))"
        )
        kind.change(None, kind, list(rules), js=script, **IN_BROWSER)
        return [workflow, kind, cases, engine, usd, tokens, label, group, good, costs]

    async def _open(self, request: gr.Request, name: str | None) -> dict[Any, Any]:
        host = visitor_of(request).host
        return await self._state(request, name, shown=name) | {
            self._new: gr.Column(visible=host),
            self._intro: render("intro", host=host),
            self._ratings: await self._rated(request),
        }

    async def _listed(self, visitor: Visitor) -> list[tuple[str, str]]:
        listed = await asyncio.to_thread(self._lab.listed, visitor)
        with suppress(TripdemoError):  # the list of ratings says what is wrong
            subjects = await stored(kept_ratings.counts, self._runner.database, visitor.owner or "")
            listed += [
                (f"Your labels: {subject}", f"{LABELS}{subject}")
                for subject in subjects
                if not subject.endswith(REVIEWS)
            ]
        return listed

    async def _after_rating(self, request: gr.Request) -> tuple[Any, str]:
        return gr.update(choices=await self._listed(visitor_of(request))), await self._rated(request)

    async def _state(self, request: gr.Request, name: str | None, shown: str | None = None) -> dict[Any, Any]:
        listed = await self._listed(visitor := visitor_of(request))
        name = next((each for _, each in listed if each == name), listed[0][1])
        state = {self._which: gr.update(choices=listed, value=name), self._controls.notice: ""}
        if not name == shown == EXAMPLE:  # it never changes, so its sliders can stay where they are
            state |= await self._show(request, name)
        return state | (self._going() if visitor.host else {self._timer: gr.Timer(active=False)})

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

    async def _show(self, request: gr.Request, name: str | None) -> dict[Any, Any]:
        try:
            explorer = await asyncio.to_thread(self._lab.opened, name or EXAMPLE, visitor_of(request))
            html = await asyncio.to_thread(explorer.html)
        except TripdemoError as error:
            return {self._head: "", self._results: _shown(error)}
        # Gradio passes over a value that it already has, and the sliders would stay where they were moved.
        return {self._head: f"{explorer.head(name or EXAMPLE)}<!-- {time.time()} -->", self._results: html}

    async def _tune(self, request: gr.Request, event: gr.EventData) -> str:
        try:
            explorer = await asyncio.to_thread(self._lab.opened, action_of(event)[1], visitor_of(request))
            return await asyncio.to_thread(explorer.html, *_dials(event))
        except TripdemoError as error:
            return _shown(error)

    async def _tuned_file(self, request: gr.Request, event: gr.EventData) -> str:
        try:
            explorer = await asyncio.to_thread(self._lab.opened, action_of(event)[1], visitor_of(request))
            return json.dumps(["tuned.json", await asyncio.to_thread(explorer.file, *_dials(event))])
        except TripdemoError as error:
            raise gr.Error(escape(error.message), print_exception=False) from None

    async def _tick(self, request: gr.Request) -> dict[Any, Any]:
        if self._lab.busy and visitor_of(request).host:
            return self._going()
        return await self._state(request, self._lab.current.path.stem if self._lab.current else None)

    async def _start(
        self,
        request: gr.Request,
        event: gr.EventData,
        workflow: str,
        kind: str,
        cases: str | None,
        engine: str,
        usd: str,
        tokens: str,
        label: str,
        group: str,
        good: str,
        costs: str,
    ) -> dict[Any, Any]:
        try:
            if not visitor_of(request).host:
                raise Forbidden(f"Only the host starts experiments here. {BE_THE_HOST}")
            path = Path(cases) if cases else None
            labels = None if kind == "run" else _labels(label, group, good)
            if labels and kind == "votes":
                return await self._state(
                    request, await asyncio.to_thread(self._lab.take_in, path, labels, costs or "")
                )
            limits = Limits(usd=_limit(usd, "spending"), tokens=_limit(tokens, "tokens"))
            with asking_first():
                agreed = action_of(event) == ("examples", f"{workflow} {engine}")
                await self._lab.start(workflow, path, labels, engine, limits, agreed=agreed)
        except Unasked as error:
            offer = ("Run the example cases", "examples", f"{workflow} {engine}")
            return {self._controls.notice: problem(error, [offer])}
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


def _shown(error: TripdemoError) -> str:
    return f'<div class="fragment">{problem(error)}</div>'


def _dials(event: gr.EventData) -> tuple[float | None, float]:
    return as_number(detail_of(event, "mark")), as_number(detail_of(event, "error")) or 0


def _labels(label: str | None, group: str | None, good: str | None) -> Labels:
    label, group, good = ((text or "").strip() for text in (label, group, good))
    if good and as_number(good.replace(",", ".")) is None:
        raise InvalidRequest("The lowest label that should pass is a number, or empty for the median.")
    return Labels(label or "label", group or None, as_number(good.replace(",", ".")))


def _run_of(event: gr.EventData) -> Any:
    action, run_id = action_of(event)
    return run_id if action == "open" else gr.skip()


def _limit(text: str | None, what: str) -> float:
    typed = (text or "").strip(" $")
    plain = re.sub(r"[ ,.](?=\d{3}\b)", "", typed) if what == "tokens" else typed
    with suppress(ValueError):
        if (amount := float(plain.replace(",", ".") or math.inf)) > 0:
            return amount
    raise InvalidRequest(f"The limit on {what} is a number above 0, or empty for none.")
