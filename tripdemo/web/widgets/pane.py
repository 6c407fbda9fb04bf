"""A pane shows one run: the viewer, its link and downloads, and the form that forks it."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import gradio as gr
from gradio.events import Dependency

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.runs import Progress, Run, Runner, Visitor
from tripdemo.runs.runner import NOT_SAVED
from tripdemo.settings import EngineName
from tripdemo.trace import Trace
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.viewer import Viewer
from tripdemo.web.widgets.fork_form import ForkForm
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, render
from tripdemo.web.widgets.panels import trouble, view_of, waiting
from tripdemo.web.widgets.problems import Offer, problem

# A click is answered outside Gradio's queue, and a new one need not wait for the run before it.
AT_ONCE: dict[str, Any] = {"queue": False, **QUIET}
STREAM: dict[str, Any] = {"concurrency_limit": None, "trigger_mode": "multiple", **QUIET}

# On a phone the viewer lies below the form, out of sight.
_SIGN_OF_LIFE = """() => {
  const viewer = [...document.querySelectorAll(".td-viewer")].find((element) => element.offsetParent);
  const top = viewer?.getBoundingClientRect().top ?? 0;
  if (top < 0 || top > innerHeight - 120) viewer.scrollIntoView({ behavior: "smooth" });
  return %s;
}"""
_REMEMBER = """(run) => {
  const address = new URL(location.href);
  if (run) address.searchParams.set("run", run); else address.searchParams.delete("run");
  history.replaceState(history.state, "", address);
}"""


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
    """`offers` gives the buttons to show under an error. `key` holds the visitor's own API key."""

    def __init__(
        self,
        runner: Runner,
        controls: Controls,
        key: gr.Textbox | None = None,
        offers: Callable[[TripdemoError], list[Offer]] = lambda error: [],
        empty: dict[str, Any] | None = None,
        engines: list[EngineName] | None = None,
    ) -> None:
        self._runner, self._controls, self._offers = runner, controls, offers
        self._empty = empty or views.view(Trace())
        self._turns: dict[str | None, object] = {}
        self._key = key or gr.Textbox(visible=False)
        self.run_id = gr.Textbox(visible=False)
        self.viewer = Viewer(self._empty)
        self.below = gr.Column(elem_classes="below")
        self._share = fragment()
        self._fork = ForkForm(runner, engines or list(runner.settings.engines))
        self.outputs = [self.run_id, controls.notice, controls.stop, self._share, *self._fork.outputs]

        controls.stop.click(self._stop, self.run_id, controls.notice, **AT_ONCE)
        self.starts([self._fork.button.click], self._start_fork, self._fork.inputs)
        self.viewer.action(self._fork.open_at, None, self._fork.outputs, **AT_ONCE)
        self._share.click(self._compare, self.run_id, [self.viewer, self._share], **AT_ONCE)

    def starts(
        self,
        triggers: Sequence[Any],
        start: Callable[..., Awaitable[Run | None]],
        inputs: Sequence[Any] = (),
    ) -> Dependency:
        """On a trigger, await `start(click, *inputs)` and show its run live. Returns the last listener.

        With no triggers, it listens to the buttons inside the viewer. `start` may return None to do nothing.
        """

        async def begin(request: gr.Request, event: gr.EventData, shown: str, key: str, *values: Any) -> Any:
            click = Click(visitor_of(request, key), shown or "", *action_of(event))
            try:
                run = await start(click, *values)
            except TripdemoError as error:
                return {self._controls.notice: problem(error, self._offers(error))}
            if run is None:
                return gr.skip()
            self._runner.cancel(click.shown, click.visitor)
            return {self._controls.notice: "", **self._surroundings(Progress(run.heading))}

        if triggers:
            gr.on(triggers, None, None, self.viewer, js=_SIGN_OF_LIFE % json.dumps(waiting()), **QUIET)
        listen = partial(gr.on, triggers) if triggers else self.viewer.action
        begun = listen(begin, [self.run_id, self._key, *inputs], self.outputs, **AT_ONCE)
        self.remember(begun)
        streamed = begun.then(self.stream, self.run_id, self.viewer, **STREAM)
        settled: Dependency = streamed.then(self.settle, self.run_id, self.outputs, **AT_ONCE)
        return settled

    def remember(self, after: Dependency) -> None:
        """Put the run in the address bar, so that a reload comes back to it."""
        after.then(None, self.run_id, js=_REMEMBER, **QUIET)

    async def stream(self, request: gr.Request, run_id: str) -> AsyncIterator[Any]:
        session, turn = request.session_hash, object()
        self._turns[session] = turn
        try:
            if not run_id:
                yield self._empty
                return
            async for progress in self._runner.follow(run_id):
                if self._turns.get(session) is not turn:
                    # A newer run has the pane. Gradio sends the last value again when a stream ends.
                    yield gr.skip()
                    return
                yield await view_of(progress)
        except TripdemoError as error:
            yield trouble(error)
        finally:
            if self._turns.get(session) is turn:
                del self._turns[session]

    async def settle(self, run_id: str) -> dict[Any, Any]:
        """Bring all that surrounds the viewer in line with the run."""
        try:
            progress = await self._runner.load(run_id or "")
        except TripdemoError:
            return {
                self._controls.stop: gr.update(interactive=False),
                self._share: "",
                **self._fork.fit(None),
            }
        if progress.error:
            return self._surroundings(progress) | {
                self._controls.notice: problem(progress.error, self._offers(progress.error)),
                self._share: "",
            }
        return self._surroundings(progress)

    def _surroundings(self, progress: Progress) -> dict[Any, Any]:
        return {
            self.run_id: progress.heading.id,
            self._controls.stop: gr.update(interactive=not progress.done),
            self._share: self._share_bar(progress),
            **self._fork.fit(progress),
        }

    def _share_bar(self, progress: Progress, *, comparing: bool = False) -> str:
        settings, started = self._runner.settings, progress.trace.started
        days = settings.retention_days
        lasts = f"{days:g} day{'' if days == 1 else 's'}" if days else "until the run is deleted"
        if settings.space_host and not settings.database_url:
            lasts += ", or until this Space restarts"
        return render(
            "share",
            run=progress.heading.id,
            base=f"https://{settings.space_host.split(',')[0]}/" if settings.space_host else "",
            saved=progress.saved,
            not_saved=NOT_SAVED,
            lasts=lasts,
            original=started.forked_from if started and progress.done else None,
            comparing=comparing,
        )

    async def _start_fork(self, click: Click, *values: Any) -> Run:
        return await self._fork.start(click.visitor, click.shown, *values)

    async def _stop(self, request: gr.Request, run_id: str) -> str:
        if self._runner.cancel(run_id, visitor_of(request)):
            return ""
        return render("note", text="Only the visitor who started a run can stop it, while it is going on.")

    async def _compare(self, event: gr.EventData, run_id: str) -> tuple[Any, Any]:
        action, other = action_of(event)
        try:
            shown = await self._runner.load(run_id)
            if action != "compare":
                return await view_of(shown), self._share_bar(shown)
            original = await self._runner.load(other)
        except TripdemoError as error:
            return trouble(error), gr.skip()
        return views.compare(original.trace, shown.trace), self._share_bar(shown, comparing=True)
