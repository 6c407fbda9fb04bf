"""The trip tab: the form, its examples, and what can be done with a plan."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import Any, cast

import gradio as gr

from tripdemo.errors import (
    InvalidRequest,
    ModelRequired,
    NotFound,
    RateLimited,
    TripdemoError,
    UnknownDestination,
)
from tripdemo.runs import Run, Runner, Visitor, forking
from tripdemo.runs.entry import Entry
from tripdemo.trace.showing import jsonable
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, render
from tripdemo.web.widgets.pane import AT_ONCE, Click, Controls, RunPane
from tripdemo.web.widgets.problems import Offer
from tripdemo.words import listed
from tripdemo.workflows.trip import first_screen
from tripdemo.workflows.trip.changing import finished, start_change
from tripdemo.workflows.trip.examples import EXAMPLES
from tripdemo.workflows.trip.form import Form
from tripdemo.world.route import MOST_DAYS


class Tab:
    def __init__(self, runner: Runner, entry: Entry) -> None:
        self._runner, self.workflow = runner, entry.name
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._form = Form(runner)
                self.picker, self.form = self._form.picker, self._form.boxes
                controls = Controls("Generate Trip Plan")
            with gr.Column(elem_classes="stage"):
                self.recordings = first_screen.invitation(entry)
                examples = [(label, "example", label) for label in EXAMPLES]
                self._examples = fragment(render("offers", heading="", offers=examples))
                self._line = gr.Textbox(
                    label="Change the plan",
                    show_label=False,
                    container=False,
                    placeholder="Change the plan: split day 2, add a lake day, make it cheaper…",
                    submit_btn="Plan again",
                    max_lines=1,
                    elem_classes="follow-up",
                )
                self._refusal = fragment()
                wiring = first_screen.wiring(runner, self.picker.engine.value)
                self.pane = RunPane(runner, controls, self.picker.key, self._offers, wiring)
        self._wire(controls)
        show_wiring = partial(first_screen.wiring, runner)
        self.picker.engine.change(show_wiring, self.picker.engine, self.pane.viewer, **AT_ONCE)

    def _wire(self, controls: Controls) -> None:
        buttons = [self._examples.click, controls.notice.click]
        triggers = [controls.go.click, self._form.fields["destination"].submit, *buttons]
        before, changing = gr.Textbox(visible=False), [self._line.submit, self._refusal.click]
        for listen in (partial(gr.on, [*triggers, *changing]), self.pane.viewer.action):
            listen(None, self.pane.run_id, before, js="(run) => run", **QUIET)
        for listen in (partial(gr.on, triggers), self.pane.viewer.opened):
            listen(None, None, self._refusal, js="() => ''", **QUIET)
        buttons = [*buttons, self._refusal.click]
        shown = [self.pane.run_id, *self.form]
        gr.on(buttons, self._show_choice, shown, self.form, **AT_ONCE)
        self.pane.viewer.action(self._show_choice, shown, self.form, **AT_ONCE)
        gr.on(triggers, self._mark_faults, self.form, self._form.markable, **AT_ONCE)
        self.pane.viewer.refused(self._mark_the_destination, self.pane.run_id, self._form.markable, **AT_ONCE)
        self.pane.starts(triggers, self._start, self.form)
        for planned in (
            self.pane.starts([], self._start, self.form, self._refusal),
            self.pane.starts([self._refusal.click], self._start, self.form, self._refusal),
            self.pane.starts([self._line.submit], self._follow_up, [self._line, *self.form], self._refusal),
        ):
            inputs = [before, self.pane.run_id, self._form.fields["destination"]]
            planned.then(self._refill, inputs, [self._line, *self.form], **AT_ONCE)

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
            self._runner.read(self.workflow, typed | _chosen(*action_of(event), typed))
        except TripdemoError as error:
            return self._form.marked(error.details.get("fields", {}))
        return self._form.marked({})

    async def _mark_the_destination(self, run_id: str) -> Any:
        with suppress(TripdemoError):
            if isinstance((await self._runner.load(run_id or "")).refusal, UnknownDestination):
                return self._form.marked({"destination": "No place to drive in has this name."})
        return gr.skip()

    async def _start(self, click: Click, *values: Any) -> Run | str | None:
        if click.action == "undo":
            return click.value
        if click.action == "amend":
            return await self._amend(click, self._form.read(values)["options"])
        if click.action == "accept":
            return await forking.fork(self._runner, click.shown, click.visitor, None)
        if click.action == "change":
            return await self._follow_up(click, click.value, *values)
        typed = self._form.read(values)
        chosen = await self._chosen(click.action, click.value, click.shown, typed)
        if click.action and not chosen:
            return None
        if click.action == "correct":  # to plan an edited trip afresh would lose its edits
            with suppress(NotFound):
                if (earlier := await finished(self._runner, click.shown, click.visitor)).request.keep:
                    sets = [
                        {"op": "set", "field": name, "value": new}
                        for name, new in _chosen("correct", click.value, typed).items()
                    ]
                    return await self._edit(click, earlier, sets, typed["options"])
        return await self._runner.start(
            self.workflow, self._runner.read(self.workflow, typed | chosen), click.visitor
        )

    async def _earlier(self, run_id: str, visitor: Visitor) -> Any:
        try:
            return await finished(self._runner, run_id, visitor)
        except NotFound:
            raise InvalidRequest("Plan a trip first. Then say what to change.") from None

    async def _amend(self, click: Click, options: Mapping[str, Any]) -> Run:
        """A control names the plan that it stood in, so a second click makes the same edit, not another."""
        try:
            run_id, edits = json.loads(click.value)
        except (ValueError, TypeError):
            raise InvalidRequest("This control names no edit.") from None
        return await self._edit(click, await self._earlier(str(run_id), click.visitor), edits, options)

    async def _edit(self, click: Click, earlier: Any, edits: Any, options: Mapping[str, Any]) -> Run:
        changed = await start_change(
            self._runner, earlier, click.visitor, edits=edits, fields={"options": options}
        )
        return cast(Run, changed.run)

    async def _follow_up(self, click: Click, line: str, *values: Any) -> Run | str:
        earlier, typed = await self._earlier(click.shown, click.visitor), self._form.read(values)
        # What was edited in the form counts too. An empty form gives only its engine and options.
        fields = typed if (typed["destination"] or "").strip() else {"options": typed["options"]}
        try:
            changed = await start_change(self._runner, earlier, click.visitor, text=line, fields=fields)
        except InvalidRequest as error:
            error.details["line"] = line
            raise
        if not (shown := changed.run or changed.back_to):
            controls = [
                (each.label, "amend", json.dumps([click.shown, each.edits])) for each in changed.offers
            ]
            nearest = ["These controls come nearest:"] if controls else []
            raise InvalidRequest(" ".join(["Nothing changed.", *changed.said, *nearest]), controls=controls)
        return shown

    async def _refill(self, before: str, after: str, destination: str) -> Any:
        """After an edit or an Undo. Only the fields that changed are written, so other typing stays."""
        try:
            old = await finished(self._runner, before or "", Visitor())
            started = (await self._runner.load(after or "")).trace.started
        except TripdemoError:
            return gr.skip()
        if before == after or started is None:
            return gr.skip()
        if "keep" not in (asked := started.inputs["request"]) and old.plan.previous != after:
            return gr.skip()
        was = jsonable(old.request) if (destination or "").strip() else {}
        return {
            self._line: "",
            **self.fill({name: new for name, new in asked.items() if new != was.get(name)}),
        }

    def _offers(self, error: TripdemoError) -> list[Offer]:
        if isinstance(error, RateLimited | ModelRequired) and "rules" in self.picker.offered:
            return [("Plan with the rules engine", "engine", "rules")]
        return [
            *error.details.get("controls", ()),
            *_ways_to_fit(error.details),
            *((name, "destination", name) for name in error.details.get("suggestions", ())),
        ]


def _ways_to_fit(refusal: Mapping[str, Any]) -> list[Offer]:
    """More days, and longer days, for a drive that does not fit. After a follow-up, they add to its line."""
    days, hours, km = (refusal.get(key) for key in ("daysNeeded", "hoursNeeded", "kmNeeded"))
    ways = []
    if days and days <= MOST_DAYS:
        ways.append((f"Take {days} days", "days", str(days), f"{days} days"))
    if limits := [f"{amount} {unit}" for amount, unit in ((hours, "hours"), (km, "km")) if amount]:
        longer = ", ".join(f"up to {limit} of driving a day" for limit in limits)
        ways.append((f"Drive up to {listed(limits)} a day", "wish", longer, longer))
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
