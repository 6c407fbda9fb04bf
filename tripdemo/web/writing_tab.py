"""What the story and code tabs share: a text to work from, an engine that has a model, and examples."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tripdemo import views
from tripdemo.errors import ModelRequired, TripdemoError
from tripdemo.runs import Run, Runner
from tripdemo.runs.catalog import KINDS, read_request
from tripdemo.trace import Trace
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import action_of, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, Click, Controls, RunPane
from tripdemo.web.widgets.problems import Offer


class WritingTab:
    workflow: str
    field: str
    button: str
    examples: Mapping[str, str]
    small_models: str

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._text = self._text_field()
                self.picker = EnginePicker(runner, needs_model=True)
                self._options = self._option_fields()
                controls = Controls(self.button)
                offers = [(label, "example", label) for label in self.examples]
                examples = fragment(render("offers", heading="Or try one", offers=offers))
                self.recordings = recordings_of(self.workflow)
                fragment(render("note", text=self.small_models) if "local" in self.picker.offered else "")
            with gr.Column(elem_classes="stage"):
                empty = self._before_any_run()
                self.pane = RunPane(
                    runner, controls, self.picker.key, self._offers, empty, self.picker.offered
                )
        self.form = [self._text, self.picker.engine, *self._options]
        buttons = [examples.click, controls.notice.click]
        triggers = [controls.go.click, self._text.submit, *buttons]
        gr.on(buttons, self._show_choice, None, [self._text, self.picker.engine], **AT_ONCE)
        self._ended = self.pane.starts(triggers, self._start, self.form)

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a stored request."""
        engine = request["options"]["engine"]
        chosen = {self.picker.engine: engine} if engine in self.picker.offered else {}
        return {self._text: request[self.field], **chosen}

    def _text_field(self) -> gr.Textbox:
        raise NotImplementedError

    def _option_fields(self) -> list[Any]:
        return []

    def _request(self, text: str, engine: str | None, *options: Any) -> Any:
        return read_request(self.workflow, {self.field: text, "options": {"engine": engine}})

    def _wiring(self, engine: str | None, *options: Any) -> dict[str, Any]:
        """The viewer with the workflow that these choices would run."""
        # Nothing is called, so a hosted engine's wiring can be shown before its key is pasted.
        models = self._runner.engines.get(engine, api_key="unused")
        workflow = KINDS[self.workflow].build(self._request("anything", engine, *options), models)
        return views.view(Trace(), topology=workflow.topology)

    def _before_any_run(self) -> dict[str, Any] | None:
        values = [field.value for field in (self.picker.engine, *self._options)]
        return self._wiring(*values) if self.picker.offered else None

    def _chosen(self, action: str, value: str) -> dict[Any, Any]:
        if action == "example" and value in self.examples:
            return {self._text: self.examples[value]}
        return {self.picker.engine: value} if action == "engine" and value in self.picker.offered else {}

    async def _show_choice(self, event: gr.EventData) -> Any:
        return self._chosen(*action_of(event)) or gr.skip()

    async def _start(self, click: Click, *values: Any) -> Run:
        typed = dict(zip([self._text, self.picker.engine, *self._options], values, strict=True))
        request = self._request(*(typed | self._chosen(click.action, click.value)).values())
        return await self._runner.start(self.workflow, request, click.visitor)

    def _offers(self, error: TripdemoError) -> list[Offer]:
        if isinstance(error, ModelRequired) and "local" in self.picker.offered:
            download = self._runner.engines.local_download()
            return [
                (
                    "Download the local models and run" if download else "Use the local models",
                    "engine",
                    "local",
                )
            ]
        return []
