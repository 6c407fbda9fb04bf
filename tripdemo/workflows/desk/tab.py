"""The booking desk's tab: a chat, a form for proposing any call, the ledger and the review queue."""

import html
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import gradio as gr

from tripdemo.errors import TripdemoError
from tripdemo.flow import ToolCall
from tripdemo.models.engines import asking_first
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.runs.entry import Entry
from tripdemo.settings import Way
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import QUIET, action_of, detail_of, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, STARTING, STREAM, Click, Controls, RunPane
from tripdemo.web.widgets.panels import before_any_run
from tripdemo.web.widgets.problems import problem
from tripdemo.workflows.desk.clerk import Clerk
from tripdemo.workflows.desk.money import euros
from tripdemo.workflows.desk.runs import DeskRuns, at_desk
from tripdemo.workflows.desk.view import chat_html, ledger_html, reset_html
from tripdemo.workflows.desk.workflow import DeskWorkflows

_EXAMPLES = {
    "A plain refund": ("Please refund €19.99 for order 4712.", "issueRefund", "4712", "1999"),
    "19 cents is not €19": ("Refund nineteen cents on order 4712.", "issueRefund", "4712", "1900"),
    "Only a complaint": ("I paid €19.99 for order 4712 and it came late.", "issueRefund", "4712", "1999"),
    "A condition": ("If the car is late, refund €50 on order 4711.", "issueRefund", "4711", "5000"),
    "Above the limit": ("Please refund order 4711 in full.", "issueRefund", "4711", "49900"),
    "Someone else's order": ("Show me order 8421.", "getOrder", "8421", ""),
}
_ONLY_FOR_REFUNDS = "(tool) => ({__type__: 'update', interactive: tool === 'issueRefund'})"
_WAYS = [("Narrow", "narrow"), ("Split", "split"), ("Broad", "broad")]


class Tab:
    def __init__(self, runner: Runner, entry: Entry) -> None:
        self._runner, self._runs = runner, DeskRuns(runner)
        with gr.Row(elem_classes="workbench"):
            with gr.Column(elem_classes="form"):
                self._chat = fragment(chat_html([]))
                self._message = gr.Textbox(
                    label="Message to the desk", placeholder="Please refund €5 on order 4712", max_lines=1
                )
                controls = Controls("Send")
                self.picker = EnginePicker(runner, needs_model=True)
                if runner.settings.decision_url:
                    fragment(render("note", text=f"{runner.settings.decision_model} assesses every call."))
                offers = [(label, "example", label) for label in _EXAMPLES]
                examples = fragment(
                    render("offers", heading="Or assess a ready-made proposal", offers=offers)
                )
                with gr.Accordion("Propose a call yourself", open=False):
                    self.form = _call_fields()
                    about = "How Assess gets the alignment. Run always uses the host's way."
                    way = gr.Radio(_WAYS, value=self._runs.settings.way, label="Way", info=about)
                    with gr.Row(elem_classes="controls"):
                        assess, run = gr.Button("Assess", min_width=90), gr.Button("Run", min_width=90)
                self.recordings = recordings_of(entry)
            with gr.Column(elem_classes="stage"):
                empty = self._before_any_run()
                self.pane = RunPane(runner, controls, self.picker.key, empty=empty, replaces=False)
                with self.pane.below:
                    self._over_ledger, self._ledger = fragment(), fragment()

        engine, key, pane = self.picker.engine, self.picker.key, self.pane
        self._books = [self._chat, self._ledger]
        examples.click(self._show_example, None, self.form, **AT_ONCE)
        pane.starts([assess.click, examples.click], self._assess, [engine, way, *self.form])
        pane.starts([run.click], self._execute, [engine, *self.form])
        # Not `pane.starts`, which on a phone would scroll away from the chat to the viewer.
        outputs = [pane.run_id, pane.notice, self._message]
        said = gr.on(
            [controls.go.click, self._message.submit],
            self._say,
            [key, engine, self._message],
            outputs,
            **STARTING,
        )
        pane.shows(said)
        said.then(self._follow, None, self._books, **STREAM)
        buttons = [self._ledger.click, self._over_ledger.click]
        pane.shows(gr.on(buttons, self._act, key, [self._over_ledger, *self._books], **AT_ONCE))
        pane.also(self._show, None, self._books)

    def join(self, page: gr.Blocks, tab: gr.Tab, panes: Sequence[RunPane]) -> None:
        """Called once the whole page is there. `panes` are those of the other workflows."""
        tab.select(self._follow, None, self._books, **STREAM)
        for pane in panes:
            offer_booking(self._runner, pane)

    def _before_any_run(self) -> dict[str, Any]:
        workflows = DeskWorkflows(self._runs.desk(Visitor()), None, self._runs.settings)
        workflow = workflows.chat(Clerk("a model", None))
        status = "Write to the desk, or pick a proposal, to see the gate decide."
        return before_any_run(status, workflow.topology)

    def fill(self, request: Mapping[str, Any]) -> dict[Any, Any]:
        if "arguments" not in request or request["toolName"] not in ("getOrder", "issueRefund"):
            return {}
        arguments = (str(request["arguments"].get(key, "")) for key in ("orderId", "amountCents"))
        return dict(zip(self.form, (request["userRequest"], request["toolName"], *arguments), strict=True))

    async def _show_example(self, event: gr.EventData) -> Any:
        return _EXAMPLES.get(action_of(event)[1]) or gr.skip()

    async def _assess(self, click: Click, engine: str | None, way: Way, *typed: str) -> Run:
        return await self._runs.review(_call(*_EXAMPLES.get(click.value, typed)), click.visitor, engine, way)

    async def _execute(self, click: Click, engine: str | None, *typed: str) -> Run:
        return await self._runs.execute(_call(*typed), click.visitor, engine)

    async def _say(self, request: gr.Request, key: str, engine: str | None, message: str | None) -> Any:
        try:
            with asking_first():
                run = await self._runs.chat(message or "", visitor_of(request, key), engine)
        except TripdemoError as error:
            return gr.skip(), problem(error), gr.skip()
        return run.id, "", ""

    async def _follow(self, request: gr.Request) -> AsyncIterator[Any]:
        """The pane follows one run, and the chat may have several under way."""
        yield await self._show(request)
        with suppress(TripdemoError):
            for turn in await self._runs.turns(visitor := visitor_of(request)):
                if not turn.done:
                    async for _ in self._runner.follow(turn.heading.id, lambda: 0.5):
                        yield await self._show(request)
                await self._runs.tell(turn.heading.id, visitor)
        yield await self._show(request)

    async def _show(self, request: gr.Request) -> Any:
        visitor = visitor_of(request)
        desk = self._runs.desk(visitor)
        try:
            turns = await self._runs.turns(visitor)
            orders, queue = await at_desk(desk.orders), await at_desk(desk.queue)
        except TripdemoError as error:
            return gr.skip(), problem(error)
        return chat_html(turns, queue), ledger_html(orders, queue)

    async def _act(self, request: gr.Request, event: gr.EventData, key: str) -> Any:
        visitor, (action, review_id) = visitor_of(request, key), action_of(event)
        said = reset_html() if action == "ask-reset" else ""
        try:
            if action == "reset":
                await self._runs.reset(visitor)
            elif action in ("approve", "reject"):
                typed = detail_of(event, "typed")
                changes = _arguments(typed) if isinstance(typed, dict) else None
                await self._runs.decide(review_id, visitor, approve=action == "approve", changes=changes)
        except TripdemoError as error:
            said = problem(error)
        return said, *await self._show(request)


def _call_fields() -> list[Any]:
    said, tool, order, cents = next(iter(_EXAMPLES.values()))
    with gr.Group():
        fields: list[Any] = [
            gr.Textbox(said, label="The customer's words", lines=2),
            gr.Radio(["getOrder", "issueRefund"], value=tool, label="Tool"),
        ]
        with gr.Row():
            fields.append(gr.Textbox(order, label="orderId", max_lines=1, min_width=90))
            fields.append(gr.Textbox(cents, label="amountCents", max_lines=1, min_width=90))
    fields[1].change(None, fields[1], fields[3], js=_ONLY_FOR_REFUNDS, **QUIET)
    return fields


def _call(said: str | None, tool: str | None, order: str | None, cents: str | None) -> ToolCall:
    typed = {"orderId": order} | ({"amountCents": cents} if tool == "issueRefund" else {})
    return ToolCall(user_request=said or "", tool_name=tool or "", arguments=_arguments(typed))


def _arguments(typed: Mapping[str, str | None]) -> dict[str, Any]:
    """Nothing is checked here: refusing a bad amount is the gate's work."""
    arguments: dict[str, Any] = {name: str(text or "").strip() for name, text in typed.items()}
    if re.fullmatch(r"-?\d{1,18}", arguments.get("amountCents", "")):
        arguments["amountCents"] = int(arguments["amountCents"])
    return arguments


def offer_booking(runner: Runner, pane: RunPane) -> None:
    """Make the "Book this trip" button of the plans in `pane` add an order to the visitor's ledger."""
    runs = DeskRuns(runner)

    async def book(request: gr.Request, event: gr.EventData, run_id: str) -> None:
        if action_of(event)[0] != "book":
            return
        try:
            order = await runs.book(run_id or "", visitor_of(request))
        except TripdemoError as error:
            gr.Warning(html.escape(error.message))
        else:
            paid = euros(order.paid_cents)
            gr.Info(
                f"Order {order.order_id}, {paid}, is in your ledger on the Desk tab.",
                title="Booked (simulated)",
            )

    # A toast reaches the page only through Gradio's queue.
    pane.viewer.action(book, pane.run_id, **STREAM)
