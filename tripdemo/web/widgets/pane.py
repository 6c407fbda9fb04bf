"""A pane shows one run: the viewer, with the run's link and downloads. Its other half is static/pane.js."""

import itertools
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr
from gradio.events import Dependency

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.models.engines import asking_first
from tripdemo.models.local import gpu
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.trace import Trace
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.viewer import component
from tripdemo.web.widgets.commands import obey
from tripdemo.web.widgets.fragments import QUIET, action_of, detail_of, fragment, render
from tripdemo.web.widgets.problems import Offer, problem

# A click is answered outside Gradio's queue, and a new one need not wait for the run before it.
AT_ONCE: dict[str, Any] = {"queue": False, **QUIET}
STREAM: dict[str, Any] = {"concurrency_limit": None, "trigger_mode": "multiple", **QUIET}
# For a listener that starts a run. On ZeroGPU, only a queued event carries the visitor's claim to GPU time.
STARTING: dict[str, Any] = {"concurrency_limit": None, **QUIET} if gpu.wanted() else AT_ONCE
IN_BROWSER: dict[str, Any] = {"trigger_mode": "multiple", **QUIET}

# Gradio takes every quoted word in this script for the name of an event, so it must hold no data.
_ON_LOAD = """
const events = ["action", "command", "busy", "moved", "refused", "cleared", "opened"];
const pane = tripdemoPanes.mount(%s, element, { plotly, trigger, starting: props.starting });
pane.give(props.value);
watch("value", () => pane.give(props.value));
"""
# A tab's contents are made when it is first opened, and the scripts when the first viewer is.
WHEN_READY = """async (%s) => {
  const name = %s;
  while (name && !window.tripdemoPanes?.get(name)) await new Promise((later) => setTimeout(later, 30));
  if (name) await tripdemoPanes.get(name).%s;
}"""
_numbers = itertools.count(1)


@dataclass(frozen=True)
class Click:
    """Who clicked, the run that they were looking at, and the `[data-action]` button, if it was one."""

    visitor: Visitor
    shown: str
    action: str
    value: str


class Controls:
    """The main button, Stop, and the place beside the form where errors are named."""

    def __init__(self, label: str) -> None:
        self.notice = fragment()
        with gr.Row(elem_classes="controls"):
            self.go = gr.Button(label, variant="primary", scale=3, min_width=170)
            self.stop = gr.Button("Stop", interactive=False, scale=1, min_width=70)


class RunPane:
    """`offers` gives the buttons to show under an error. `key` holds the visitor's own API key.

    `viewer` takes the view to show while there is no run. Unless `replaces` is false, a new run stops the one
    that was shown.
    """

    def __init__(
        self,
        runner: Runner,
        controls: Controls,
        key: gr.Textbox | None = None,
        offers: Callable[[TripdemoError], list[Offer]] = lambda error: [],
        empty: dict[str, Any] | None = None,
        *,
        replaces: bool = True,
    ) -> None:
        self._runner, self._offers, self._replaces = runner, offers, replaces
        self.name, self.notice = f"pane-{next(_numbers)}", controls.notice
        self._key = key or gr.Textbox(visible=False)
        self.run_id, refusal = gr.Textbox(visible=False), gr.Textbox(visible=False)
        self.viewer = component(
            empty or views.view(Trace()),
            '<div class="td-viewer"></div><div class="fragment td-below"></div>',
            _ON_LOAD % json.dumps(self.name),
            starting=views.view(Trace(), status="Starting…"),
        )
        self.below = gr.Column(elem_classes="below")

        controls.stop.click(self._stop, self.run_id, self.notice, **AT_ONCE)
        can_stop = (
            f"() => ({{ __type__: 'update', interactive: tripdemoPanes.get('{self.name}').stoppable }})"
        )
        self.viewer.busy(None, None, controls.stop, js=can_stop, **IN_BROWSER)
        self.viewer.cleared(None, None, self.run_id, js="() => ''", **IN_BROWSER)
        self.viewer.refused(self._explain_refusal, self.run_id, self.notice, **AT_ONCE)
        outputs = [self.run_id, refusal, self.notice]
        self.obeyed = self.viewer.command(self._obey, [self.run_id, self._key], outputs, **STARTING)
        answered = self._script("run, refusal", "answered(run, refusal)")
        self.obeyed.then(None, [self.run_id, refusal], js=answered, **IN_BROWSER)

    def _script(self, parameters: str, call: str) -> str:
        """JavaScript for a listener, which calls a method of this pane in the browser."""
        return WHEN_READY % (parameters, json.dumps(self.name), call)

    def starts(
        self,
        triggers: Sequence[Any],
        start: Callable[..., Awaitable[Run | str | None]],
        inputs: Sequence[Any] = (),
        notice: gr.HTML | None = None,
    ) -> Dependency:
        """On a trigger, await `start(click, *inputs)` and show its run live, in place of the one before.

        With no triggers, it listens to the buttons inside the viewer. `start` may return None to do nothing,
        or the id of an earlier run to show. Its errors go to `notice`, or else beside the form.
        The listener that is returned ends with the run, or when another run takes the pane.
        """

        notices = {self.notice: "", notice or self.notice: ""}

        async def begin(request: gr.Request, event: gr.EventData, shown: str, key: str, *values: Any) -> Any:
            click = Click(visitor_of(request, key), shown or "", *action_of(event))
            try:
                with asking_first(agreed=click.action == "download"):
                    run = await start(click, *values)
            except TripdemoError as error:
                return notices | {notice or self.notice: problem(error, self._offers(error))}
            if run is None:
                return gr.skip()
            run_id = run if isinstance(run, str) else run.id
            if self._replaces and run_id != click.shown:
                self._runner.live.cancel(click.shown, click.visitor)
            return {**notices, self.run_id: run_id}

        if triggers:
            gr.on(triggers, None, js=self._script("", "expect()"), **IN_BROWSER)
        listen = partial(gr.on, triggers) if triggers else self.viewer.action
        return self.shows(
            listen(begin, [self.run_id, self._key, *inputs], [self.run_id, *notices], **STARTING)
        )

    def shows(self, after: Dependency, *, reveal: bool = False) -> Dependency:
        """Once `after` has put a run into `run_id`, show it and follow it to its end."""
        call = "follow(run, { reveal: run && 'smooth' })" if reveal else "follow(run)"
        following: Dependency = after.then(None, self.run_id, js=self._script("run", call), **IN_BROWSER)
        return following

    def also(self, function: Callable[..., Any], inputs: Any, outputs: Any, **options: Any) -> Dependency:
        """Call `function` whenever a run comes into the pane, goes on after an answer, ends or waits."""
        listener: Dependency = self.viewer.moved(
            function, inputs, outputs, **(AT_ONCE | {"trigger_mode": "always_last"} | options)
        )
        return listener

    async def _obey(self, request: gr.Request, event: gr.EventData, shown: str, key: str) -> Any:
        try:
            with asking_first():
                run = await obey(
                    self._runner, shown or "", visitor_of(request, key), detail_of(event, "command")
                )
        except TripdemoError as error:
            return gr.skip(), error.message, gr.skip()
        return (run.id, "", "") if run else (gr.skip(), "", gr.skip())

    async def _explain_refusal(self, run_id: str) -> Any:
        """A request that was refused is told beside the form, with a way forward."""
        try:
            error = (await self._runner.load(run_id or "")).refusal
        except TripdemoError:
            return gr.skip()
        return problem(error, self._offers(error)) if error else gr.skip()

    async def _stop(self, request: gr.Request, run_id: str) -> str:
        if self._runner.live.cancel(run_id, visitor_of(request)):
            return ""
        return render("note", text="Only the visitor who started a run can stop it, while it is going on.")
