"""The trip tab: the form, its examples, and what can be done with a plan."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import gradio as gr

from tripdemo.errors import (
    InvalidRequest,
    ModelRequired,
    NotFound,
    RateLimited,
    TripdemoError,
    UnknownDestination,
)
from tripdemo.runs import Run, Runner
from tripdemo.runs.entry import Entry, later
from tripdemo.trace.recorder import jsonable
from tripdemo.turns import in_turn
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, Click, Controls, RunPane
from tripdemo.web.widgets.problems import Offer
from tripdemo.workflows.trip.examples import EXAMPLES
from tripdemo.workflows.trip.form import Form
from tripdemo.world.route import MOST_DAYS

finished, start_change = (later(f"{__package__}.changing:{name}") for name in ("finished", "start_change"))
split_destination = later(f"{__package__}.wishes.destination:split_destination")
changes = later(f"{__package__}.request.differences:changes")


class Tab:
    def __init__(self, runner: Runner, entry: Entry) -> None:
        self._runner, self.workflow = runner, entry.name
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._form = Form(runner)
                self.picker, self.form = self._form.picker, self._form.boxes
                controls = Controls("Generate Trip Plan")
                self.recordings = recordings_of(entry)
            with gr.Column(elem_classes="stage"):
                examples = [(label, "example", label) for label in EXAMPLES]
                self._examples = fragment(render("offers", heading="", offers=examples))
                self._line = gr.Textbox(
                    label="Change the plan",
                    show_label=False,
                    container=False,
                    placeholder="Change the plan: add a lake day, make it cheaper…",
                    submit_btn="Plan again",
                    max_lines=1,
                    elem_classes="follow-up",
                )
                self._changes = fragment()
                self.pane = RunPane(runner, controls, self.picker.key, self._offers)
        self._wire(controls)

    def _wire(self, controls: Controls) -> None:
        buttons = [self._examples.click, controls.notice.click]
        triggers = [controls.go.click, self._form.fields["destination"].submit, *buttons]
        before = gr.Textbox(visible=False)
        gr.on([*triggers, self._line.submit], None, self.pane.run_id, before, js="(run) => run", **QUIET)
        gr.on(triggers, None, None, self._changes, js="() => ''", **QUIET)
        shown = [self.pane.run_id, *self.form]
        gr.on(buttons, self._show_choice, shown, self.form, **AT_ONCE)
        self.pane.viewer.action(self._show_choice, shown, self.form, **AT_ONCE)
        gr.on(triggers, self._mark_faults, self.form, self._form.markable, **AT_ONCE)
        self.pane.starts([], self._start, self.form)
        for planned in (
            self.pane.starts(triggers, self._start, self.form),
            self.pane.starts([self._line.submit], self._change, [self._line, *self.form]),
        ):
            inputs = [before, self.pane.run_id, self._form.fields["destination"]]
            planned.then(self._show_changes, inputs, [self._changes, self._line, *self.form], **AT_ONCE)

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        return self._form.fill(request)

    async def _show_choice(self, event: gr.EventData, shown: str, *values: Any) -> Any:
        return self.fill(await self._chosen(*action_of(event), shown, self._form.read(values))) or gr.skip()

    async def _chosen(self, action: str, value: str, shown: str, typed: Mapping[str, Any]) -> dict[str, Any]:
        """A button in a plan changes that plan's request, which the form may not hold after a reload."""
        chosen = _chosen(action, value, typed)
        if chosen and action in ("correct", "destination"):
            with suppress(TripdemoError):
                started = (await self._runner.load(shown or "")).trace.started
                asked = started.inputs.get("request", {}) if started else {}
                held = (typed["destination"] or "").strip()
                if asked and (not held or (action == "correct" and held != asked["destination"])):
                    options = asked["options"] | {"engine": typed["options"]["engine"]}
                    return (
                        {name: asked[name] for name in typed if name in asked} | {"options": options} | chosen
                    )
        return chosen

    async def _mark_faults(self, event: gr.EventData, *values: Any) -> Any:
        typed = self._form.read(values)
        try:
            request = self._runner.read(self.workflow, typed | _chosen(*action_of(event), typed))
            if request.options.engine in (None, "rules"):
                await in_turn(split_destination, request)
        except UnknownDestination:
            return self._form.marked({"destination": "No place to drive in has this name."})
        except TripdemoError as error:
            return self._form.marked(error.details.get("fields", {}))
        return self._form.marked({})

    async def _start(self, click: Click, *values: Any) -> Run | None:
        if click.action == "accept":
            return await self._runner.fork(click.shown, click.visitor, None)
        if click.action == "change":
            return await self._change(click, click.value, *values)
        typed = self._form.read(values)
        chosen = await self._chosen(click.action, click.value, click.shown, typed)
        if click.action and not chosen:
            return None
        return await self._runner.start(
            self.workflow, self._runner.read(self.workflow, typed | chosen), click.visitor
        )

    async def _change(self, click: Click, line: str, *values: Any) -> Run:
        try:
            earlier = await finished(self._runner, click.shown)
        except NotFound:
            raise InvalidRequest("Plan a trip first. Then say what to change.") from None
        typed = self._form.read(values)
        # What was edited in the form counts too. An empty form gives only its engine and options.
        edits = typed if (typed["destination"] or "").strip() else {"options": typed["options"]}
        try:
            run: Run = await start_change(self._runner, earlier, line, click.visitor, edits)
        except InvalidRequest as error:
            error.details["line"] = line
            raise
        return run

    async def _show_changes(self, before: str, after: str, destination: str) -> Any:
        """After a follow-up. Only the fields that it changed are written, so that other edits stay."""
        try:
            old, started = (
                await finished(self._runner, before or ""),
                (await self._runner.load(after or "")).trace.started,
            )
        except TripdemoError:
            return gr.skip()
        if before == after or started is None or "keep" not in (asked := started.inputs["request"]):
            return gr.skip()
        was = jsonable(old.request) if (destination or "").strip() else {}
        shown = {
            self._line: "",
            **self.fill({name: value for name, value in asked.items() if value != was.get(name)}),
        }
        try:
            new = await finished(self._runner, after)
        except NotFound:
            return shown
        return shown | {self._changes: render("changes", changes=changes(old.plan, new.plan))}

    def _offers(self, error: TripdemoError) -> list[Offer]:
        if isinstance(error, RateLimited | ModelRequired) and "rules" in self.picker.offered:
            return [("Plan with the rules engine", "engine", "rules")]
        return [
            *_ways_to_fit(error.details),
            *((name, "destination", name) for name in error.details.get("suggestions", ())),
        ]


def _ways_to_fit(refusal: Mapping[str, Any]) -> list[Offer]:
    """More days, and longer days, for a drive that does not fit. After a follow-up, they add to its line."""
    days, hours, km = (refusal.get(key) for key in ("daysNeeded", "hoursNeeded", "kmNeeded"))
    limits = [*[f"{hours} hours"] * bool(hours), *[f"{km} km"] * bool(km)]
    longer = ", ".join(f"up to {limit} of driving a day" for limit in limits)
    ways = [(f"Take {days} days", "days", str(days), f"{days} days")] * bool(days and days <= MOST_DAYS)
    ways += [(f"Drive up to {' and '.join(limits)} a day", "wish", longer, longer)] * bool(limits)
    line = refusal.get("line")
    return [
        (label, "change", f"{line}; {words}") if line else (label, action, value)
        for label, action, value, words in ways
    ]


def _chosen(action: str, value: str, typed: Mapping[str, Any]) -> dict[str, Any]:
    """The part of the request that a button stands for."""
    match action:
        case "example" if value in EXAMPLES:
            example: dict[str, Any] = jsonable(EXAMPLES[value])
            return example | {"options": example["options"] | {"engine": typed["options"]["engine"]}}
        case "engine":
            return {"options": typed["options"] | {"engine": value}}
        case "correct":
            with suppress(ValueError, AttributeError):
                return {
                    name: new
                    for name, new in json.loads(value).items()
                    if name in typed and name != "options"
                }
        case "destination":
            return {"destination": value}
        case "days" if value.isdecimal():
            return {"days": int(value[:3])}
        case "wish":
            text = "; ".join(filter(None, [(typed["preferences"] or "").strip(), value]))
            return {"preferences": text, "maxDrivingHours": None}  # which would overrule the longer days
    return {}
