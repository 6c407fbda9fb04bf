"""The story form, with a panel of critics that the visitor can edit and see wired before it runs."""

import re
from collections.abc import Mapping
from typing import Any

import gradio as gr

from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.fields import VOTING
from tripdemo.runs import Runner
from tripdemo.runs.entry import Entry
from tripdemo.web.widgets.fragments import QUIET, choices, fragment
from tripdemo.web.widgets.pane import AT_ONCE
from tripdemo.web.widgets.problems import problem
from tripdemo.web.widgets.tab import FormTab
from tripdemo.workflows.story.critics_form import CriticsForm
from tripdemo.workflows.story.request import StoryOptions

_DEFAULTS = StoryOptions()
_IF_WEIGHTED = "(voting) => Array(%d).fill({ __type__: 'update', visible: !voting || voting === 'weighted' })"


class Tab(FormTab):
    def __init__(self, runner: Runner, entry: Entry) -> None:
        super().__init__(runner, entry)
        inputs = [self.pane.run_id, *self._options]
        outputs = [self.pane.viewer, self._mistake]
        # A text box's `input` event misses pasting and deleting. An engine has its own models.
        changes = [field.change for field in self._options]
        gr.on(changes, self._show_edit, inputs, outputs, trigger_mode="always_last", **AT_ONCE)
        # A start that is refused leaves the pane with the default critics.
        self._ended.then(self._show_edit, inputs, outputs, **AT_ONCE)
        weights = self._critics.weights
        self._voting.change(None, self._voting, weights, js=_IF_WEIGHTED % len(weights), **QUIET)
        self.form += self._critics.layout

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        if (options := request.get("options")) is None:
            return super().fill(request)
        values = {field: options[name] for name, field in self._numbers.items()}
        values[self._voting] = options["voting"] or ""
        return super().fill(request) | values | self._critics.fill(options["critics"])

    def _option_fields(self) -> list[Any]:
        with gr.Accordion("Critics and voting", open=False) as self._box:
            self._critics = CriticsForm(_DEFAULTS.critics)
            with gr.Row():
                self._numbers: dict[str, Any] = {
                    "threshold": gr.Number(_DEFAULTS.threshold, label="Threshold", step=0.1, min_width=110),
                    "escalateAbove": gr.Number(
                        _DEFAULTS.escalate_above, label="Escalate above", step=0.1, min_width=110
                    ),
                }
            strategies = [("Mean, by weight if weights differ", ""), *choices(VOTING)]
            self._voting = gr.Dropdown(strategies, value="", label="Voting")
            self._mistake = fragment()
        return [*self._numbers.values(), self._voting, self._critics.count, *self._critics.fields]

    def _request(self, fields: Mapping[str, Any], *options: Any) -> Any:
        engine, threshold, escalate_above, voting, *critics = options
        chosen = {"engine": engine, "threshold": threshold, "escalateAbove": escalate_above, "voting": voting}
        fields = {**fields, "options": chosen | {"critics": self._critics.read(*critics)}}
        try:
            return self._runner.read(self._entry.name, fields)
        except InvalidRequest as error:
            # The form numbers its critics from 1.
            error.details["fields"] = {
                re.sub(r"critics\.(\d+)", lambda at: f"critic {int(at[1]) + 1}", name): sentence
                for name, sentence in error.details["fields"].items()
            }
            raise

    async def _show_edit(self, shown: str, *values: Any) -> dict[Any, Any]:
        """The new wiring takes the viewer, unless a run is shown there."""
        try:
            wiring = self._wiring(*values)
        except TripdemoError as error:
            # An alert would scroll the page away from the field that is being typed in.
            return {self._mistake: problem(error).replace('role="alert"', 'role="status"')}
        return {self._mistake: ""} | ({} if shown else {self.pane.viewer: wiring})
