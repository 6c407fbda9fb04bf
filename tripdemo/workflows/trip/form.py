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
_WISHES = ("start", "finish", "mustSee", "maybeSee", "skip", "nights", "ownCar", "maxDrivingHours")


class Form:
    """Make it where it is to stand on the page. `boxes` are all of its inputs."""

    def __init__(self, runner: Runner) -> None:
        self.fields, self._below_destination = _trip_fields()
        with gr.Accordion("Places, nights and driving", open=False):
            self.fields |= _wish_fields()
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
        if "destination" in request and "days" in request:  # a whole request may be older than these fields
            request = {**dict.fromkeys(_WISHES), **request}
        values |= {self.fields[name]: _typed(request[name]) for name in _WISHES if name in request}
        options: Any = request.get("options", {})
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
                info=faults.get(name) or box.info or "", elem_classes=["faulty"] if name in faults else []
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
            placeholder="In your own words: we fly home from Nice, want two nights in Genoa, hate museums",
            lines=2,
        )
    return fields, below_destination


def _wish_fields() -> dict[str, Any]:
    def box(label: str, example: str) -> gr.Textbox:
        return gr.Textbox(label=label, placeholder=f"e.g. {example}", max_lines=1, min_width=120)

    with gr.Row():
        fields: dict[str, Any] = {"start": box("Start", "Porto"), "finish": box("Finish", "Faro")}
    fields |= {
        "mustSee": box("Must see", "Sintra, Évora"),
        "maybeSee": box("Maybe", "Tomar"),
        "skip": box("Skip", "Fátima"),
        "nights": box("Nights", "Porto 2, Lisbon 3"),
    }
    with gr.Row():
        answers = [("Not said", ""), ("Yes", "true"), ("No", "false")]
        fields["ownCar"] = gr.Dropdown(answers, value="", label="Own car", min_width=120)
        fields["maxDrivingHours"] = box("Hours a day", "4")
    return fields


def _typed(value: Any) -> str:
    """A wish field's JSON value, as the text that reads back as it."""
    if isinstance(value, dict):
        value = [f"{place} {count}" for place, count in value.items()]
    if isinstance(value, list):
        return "; ".join(value) + ";" if any("," in name for name in value) else ", ".join(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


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
