"""The tab that any workflow gets: a form made from its request, its examples, and the viewer."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tripdemo import views
from tripdemo.errors import ModelRequired, TripdemoError
from tripdemo.runs import Run, Runner
from tripdemo.runs.entry import Entry
from tripdemo.trace import Trace
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import action_of, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, Click, Controls, RunPane
from tripdemo.web.widgets.problems import Offer
from tripdemo.web.widgets.schema_form import SchemaForm


class FormTab:
    """A workflow whose options need fields of their own overrides `_option_fields` and `_request`."""

    def __init__(self, runner: Runner, entry: Entry) -> None:
        assert entry.request
        self._runner, self._entry = runner, entry
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                schema = entry.request.model_json_schema()
                self._fields = SchemaForm(schema, skip=["options"] if entry.has_engine else [])
                self.picker = (
                    EnginePicker(runner, needs_model=entry.needs_model) if entry.has_engine else None
                )
                self._options = [self.picker.engine, *self._option_fields()] if self.picker else []
                self._offered = self.picker.offered if self.picker else []
                controls = Controls(entry.button)
                offers = [(label, "example", label) for label in entry.examples]
                examples = fragment(render("offers", heading="Or try one", offers=offers) if offers else "")
                self.recordings = recordings_of(entry)
                fragment(render("note", text=entry.local_note) if "local" in self._offered else "")
            with gr.Column(elem_classes="stage"):
                key = self.picker.key if self.picker else None
                self.pane = RunPane(runner, controls, key, self._offers, self._before_any_run())
        self._inputs = [*self._fields.boxes, *self._options]
        self.form = list(self._inputs)
        buttons = [examples.click, controls.notice.click]
        typed = [box.submit for box in self._fields.boxes if isinstance(box, gr.Textbox | gr.Number)]
        gr.on(buttons, self._show_choice, None, self._inputs, **AT_ONCE)
        self._ended = self.pane.starts([controls.go.click, *typed, *buttons], self._start, self._inputs)

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a request in its JSON form, or for a part of one."""
        values = self._fields.fill(request)
        if self.picker and (engine := request.get("options", {}).get("engine")) in self._offered:
            values[self.picker.engine] = engine
        return values

    def _option_fields(self) -> list[Any]:
        return []

    def _request(self, fields: Mapping[str, Any], *options: Any) -> Any:
        chosen = {"options": {"engine": options[0]}} if options else {}
        return self._runner.read(self._entry.name, {**fields, **chosen})

    def _wiring(self, *options: Any) -> dict[str, Any]:
        """The viewer with the workflow that these options would run."""
        assert self._entry.build
        request = engine = None
        if options:
            request = self._request(next(iter(self._entry.examples.values())), *options)
            # Nothing is called, so a hosted engine's wiring can be shown before its key is pasted.
            engine = self._runner.engines.get(options[0], api_key="unused")
        return views.view(Trace(), topology=self._entry.build(request, engine).topology)

    def _before_any_run(self) -> dict[str, Any] | None:
        if self.picker and not (self._offered and self._entry.examples):
            return None
        return self._wiring(*(field.value for field in self._options))

    def _chosen(self, action: str, value: str) -> dict[Any, Any]:
        if action == "example" and value in self._entry.examples:
            # What an example leaves out goes back to its default.
            return {box: box.value for box in self._fields.boxes} | self.fill(self._entry.examples[value])
        return (
            {self._options[0]: value} if action in ("engine", "download") and value in self._offered else {}
        )

    async def _show_choice(self, event: gr.EventData) -> Any:
        return self._chosen(*action_of(event)) or gr.skip()

    async def _start(self, click: Click, *values: Any) -> Run:
        typed = dict(zip(self._inputs, values, strict=True)) | self._chosen(click.action, click.value)
        fields = self._fields.read(typed[box] for box in self._fields.boxes)
        request = self._request(fields, *(typed[field] for field in self._options))
        return await self._runner.start(self._entry.name, request, click.visitor)

    def _offers(self, error: TripdemoError) -> list[Offer]:
        if not isinstance(error, ModelRequired) or "local" not in self._offered:
            return []
        if self._runner.engines.local_download():
            return [("Download the local models and run", "download", "local")]
        return [("Use the local models", "engine", "local")]
