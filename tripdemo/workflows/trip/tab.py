"""The trip form, its examples, and what can be done with a plan."""

from collections.abc import Mapping
from typing import Any

import gradio as gr

from tripdemo import trip
from tripdemo.errors import InvalidRequest, ModelRequired, RateLimited, TripdemoError
from tripdemo.runs import Run, Runner
from tripdemo.runs.entry import Entry
from tripdemo.trace.recorder import jsonable
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import QUIET, action_of, choices, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, Click, Controls, RunPane
from tripdemo.web.widgets.problems import Offer

_DEFAULTS = trip.TripOptions()


class Tab:
    def __init__(self, runner: Runner, entry: Entry) -> None:
        self._runner, self.workflow = runner, entry.name
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._fields = _trip_fields()
                self.picker = EnginePicker(runner)
                with gr.Accordion("Options", open=False):
                    self._options = {"engine": self.picker.engine, **_option_fields()}
                controls = Controls("Generate Trip Plan")
                self.recordings = recordings_of(entry)
            with gr.Column(elem_classes="stage"):
                examples = [(label, "example", label) for label in trip.EXAMPLES]
                self._examples = fragment(render("offers", heading="", offers=examples))
                self._follow_up = gr.Textbox(
                    label="Change the plan",
                    show_label=False,
                    container=False,
                    placeholder="Change the plan: add a lake day, make it electric…",
                    submit_btn="Plan again",
                    max_lines=1,
                    elem_classes="follow-up",
                )
                self._changes = fragment()
                self.pane = RunPane(runner, controls, self.picker.key, self._offers)
        self.form = [*self._fields.values(), *self._options.values()]
        self._wire(controls)

    def _wire(self, controls: Controls) -> None:
        buttons = [self._examples.click, controls.notice.click]
        triggers = [controls.go.click, self._fields["destination"].submit, *buttons]
        gr.on(buttons, self._show_choice, None, self.form, **AT_ONCE)
        gr.on(triggers, None, None, self._changes, js="() => ''", **QUIET)
        self.pane.starts(triggers, self._start, self.form)
        self.pane.viewer.action(self._show_choice, None, self.form, **AT_ONCE)
        self.pane.starts([], self._start, self.form)

        before = gr.Textbox(visible=False)
        self._follow_up.submit(None, self.pane.run_id, before, js="(run) => run", **QUIET)
        planned = self.pane.starts(
            [self._follow_up.submit], self._plan_again, [self._follow_up, self.picker.engine]
        )
        outputs = [self._changes, self._follow_up, *self.form]
        planned.then(self._show_changes, [before, self.pane.run_id], outputs, **AT_ONCE)

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        """The form's values for a request in its JSON form, or for a part of one."""
        values = {field: request[name] for name, field in self._fields.items() if name in request}
        options = request.get("options", {})
        values |= {field: options[name] for name, field in self._options.items() if name in options}
        if values.get(self.picker.engine) not in self.picker.offered:
            values.pop(self.picker.engine, None)
        if isinstance(budget := values.get(self._fields["budget"]), int):
            values[self._fields["budget"]] = f"€{budget:,}"
        return values

    async def _show_choice(self, event: gr.EventData) -> Any:
        return self.fill(_chosen(*action_of(event))) or gr.skip()

    async def _start(self, click: Click, *values: Any) -> Run | None:
        if click.action == "accept":
            return await self._runner.fork(click.shown, click.visitor, None)
        chosen = _chosen(click.action, click.value)
        if click.action and not chosen:
            return None
        typed = dict(zip(self.form, values, strict=True)) | self.fill(chosen)
        fields = {name: typed[field] for name, field in self._fields.items()}
        fields["options"] = {name: typed[field] for name, field in self._options.items()}
        return await self._runner.start(
            self.workflow, self._runner.read(self.workflow, fields), click.visitor
        )

    async def _plan_again(self, click: Click, line: str, engine: str | None) -> Run:
        started = (await self._runner.load(click.shown)).trace.started if click.shown else None
        if started is None or started.workflow != self.workflow:
            raise InvalidRequest("Plan a trip first. Then say what to change.")
        # The form's engine, so that changing a recording does not start a download of its models.
        fields = started.inputs["request"]
        earlier = fields | {"options": fields["options"] | {"engine": engine}}
        request = trip.follow_up(trip.TripRequest.model_validate(earlier), line)
        return await self._runner.start(self.workflow, request, click.visitor)

    async def _show_changes(self, before: str, after: str) -> Any:
        try:
            old, new = [(await self._runner.load(run_id or "")).trace for run_id in (before, after)]
        except TripdemoError:
            return gr.skip()
        if before == after or new.started is None:
            return gr.skip()
        plans = [
            trip.TripPlan.model_validate(t.ended.output) for t in (old, new) if t.ended and t.ended.output
        ]
        changes = render("changes", changes=trip.changes(plans[0], plans[1])) if len(plans) == 2 else ""
        return {self._changes: changes, self._follow_up: "", **self.fill(new.started.inputs["request"])}

    def _offers(self, error: TripdemoError) -> list[Offer]:
        if isinstance(error, RateLimited | ModelRequired) and "rules" in self.picker.offered:
            return [("Plan with the rules engine", "engine", "rules")]
        return [(name, "destination", name) for name in error.details.get("suggestions", ())]


def _chosen(action: str, value: str) -> dict[str, Any]:
    """The part of the request that a button stands for."""
    if action == "example" and value in trip.EXAMPLES:
        example: dict[str, Any] = jsonable(trip.EXAMPLES[value])
        return example
    if action == "engine":
        return {"options": {"engine": value}}
    return {"destination": value} if action == "destination" else {}


def _trip_fields() -> dict[str, Any]:
    # The fields set no bounds of their own, so that the request's validators name every mistake alike.
    fields: dict[str, Any] = {}
    with gr.Group():
        fields["destination"] = gr.Textbox(
            label="Destination", placeholder="Italian Riviera, Japan, Lisbon to Porto…", max_lines=1
        )
        with gr.Row():
            fields["startDate"] = gr.Textbox(
                label="Start date", placeholder="e.g. 14 May", max_lines=1, min_width=120, scale=3
            )
            fields["days"] = gr.Number(5, label="Days", min_width=75, scale=2)
            fields["travelers"] = gr.Number(4, label="Travelers", min_width=90, scale=2)
        fields["tripType"] = gr.Dropdown(choices(trip.TRIP_TYPES), value="family", label="Trip type")
        fields["budget"] = gr.Dropdown(
            choices(trip.BUDGETS),
            value="moderate",
            label="Budget",
            info="For the whole party and trip. You can type an amount.",
            allow_custom_value=True,
        )
        fields["preferences"] = gr.Textbox(
            label="Preferences", placeholder="beaches and wine, skip Genoa, automatic, a dog", lines=2
        )
    return fields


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
            choices(trip.VOTING),
            value=_DEFAULTS.voting,
            label="Voting",
            info="Weighted counts comfort double for families, and cost double on economy.",
        ),
        "terrainJudge": gr.Checkbox(_DEFAULTS.terrain_judge, label="Terrain judge"),
    }
