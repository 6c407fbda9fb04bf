"""The trip's form: its fields, and the request that their values stand for."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

import gradio as gr

from tripdemo.fields import VOTING
from tripdemo.runs import Runner
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import choices, fragment
from tripdemo.workflows.trip.request.fields import BUDGETS, TRIP_TYPES, TripOptions

_DEFAULTS = TripOptions()


class Form:
    """Make it where it is to stand on the page. `boxes` are all of its inputs."""

    def __init__(self, runner: Runner) -> None:
        self.fields, self._below_destination = _trip_fields()
        self.picker = EnginePicker(runner)
        with gr.Accordion("Options", open=False):
            options = _option_fields()
        self._options = {"engine": self.picker.engine, **options}
        self.boxes = [*self.fields.values(), *self._options.values()]
        self._named = self.fields | {f"options.{name}": box for name, box in options.items()}
        del self._named["destination"]
        self.markable = [*self._named.values(), self._below_destination]

    def read(self, values: Sequence[Any]) -> dict[str, Any]:
        """A request in its JSON form, from a value for each of the `boxes`."""
        typed = dict(zip(self.boxes, values, strict=True))
        options = {name: typed[box] for name, box in self._options.items()}
        return {name: typed[box] for name, box in self.fields.items()} | {"options": options}

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a request in its JSON form, or for a part of one."""
        values = {box: request[name] for name, box in self.fields.items() if name in request}
        options = request.get("options", {})
        values |= {box: options[name] for name, box in self._options.items() if name in options}
        if values.get(self.picker.engine) not in self.picker.offered:
            values.pop(self.picker.engine, None)
        if isinstance(budget := values.get(self.fields["budget"]), int):
            values[self.fields["budget"]] = f"€{budget:,}"
        return values

    def marked(self, faults: Mapping[str, str]) -> dict[Any, Any]:
        """Puts each sentence at its field, and takes away the others. Gradio reads them as Markdown."""
        marks: dict[Any, Any] = {
            box: gr.update(
                info=faults.get(name) or box.info or "", elem_classes=["faulty"] * (name in faults)
            )
            for name, box in self._named.items()
        }
        lost = faults.get("destination")
        return marks | {self._below_destination: f'<p class="fault">{escape(lost)}</p>' if lost else ""}


def _trip_fields() -> tuple[dict[str, Any], gr.HTML]:
    # The fields set no bounds of their own, so that the request's validators name every mistake alike.
    fields: dict[str, Any] = {}
    with gr.Group():
        fields["destination"] = gr.Textbox(
            label="Destination", placeholder="Italian Riviera, Route 66, Lisbon to Porto…", max_lines=1
        )
        below_destination = fragment()
        with gr.Row():
            fields["startDate"] = gr.Textbox(
                label="Start date", placeholder="e.g. 14 May", max_lines=1, min_width=120, scale=3
            )
            fields["days"] = gr.Number(5, label="Days", min_width=75, scale=2)
            fields["travelers"] = gr.Number(4, label="Travelers", min_width=90, scale=2)
        fields["tripType"] = gr.Dropdown(choices(TRIP_TYPES), value="family", label="Trip type")
        fields["budget"] = gr.Dropdown(
            choices(BUDGETS),
            value="moderate",
            label="Budget",
            info="For the whole party and trip. You can type an amount, such as £1,500.",
            allow_custom_value=True,
        )
        fields["preferences"] = gr.Textbox(
            label="Preferences",
            placeholder="fly home from Nice, 2 nights in Genoa, no museums, our own car",
            lines=2,
        )
    return fields, below_destination


def _option_fields() -> dict[str, Any]:
    return {
        "threshold": gr.Number(
            _DEFAULTS.threshold, label="Threshold", info="The score that passes.", step=0.1
        ),
        "maxRevisions": gr.Number(_DEFAULTS.max_revisions, label="Max revisions"),
        "escalateAbove": gr.Number(
            _DEFAULTS.escalate_above,
            label="Escalate above",
            info="A higher score gets the enhanced reviser.",
            step=0.1,
        ),
        "voting": gr.Dropdown(
            choices(VOTING),
            value=_DEFAULTS.voting,
            label="Voting",
            info="Weighted counts comfort double for families, and cost double on economy.",
        ),
        "terrainJudge": gr.Checkbox(_DEFAULTS.terrain_judge, label="Terrain judge"),
        "routeReview": gr.Checkbox(_DEFAULTS.route_review, label="Review the route"),
        "approve": gr.Checkbox(_DEFAULTS.approve, label="Ask me to approve the car"),
    }
