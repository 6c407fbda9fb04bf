"""The booking desk's tab: a chat, a form for proposing any call, the ledger and the review queue."""

import html
import re
from collections.abc import Mapping, Sequence
from typing import Any

import gradio as gr

from tripdemo import views
from tripdemo.errors import TripdemoError
from tripdemo.flow import ToolCall
from tripdemo.gate.policy import Way
from tripdemo.runs import Run, Runner, Visitor
from tripdemo.runs.entry import Entry
from tripdemo.trace import Trace
from tripdemo.web.server.visitors import visitor_of
from tripdemo.web.widgets.engine_picker import EnginePicker
from tripdemo.web.widgets.fragments import QUIET, action_of, fragment, recordings_of, render
from tripdemo.web.widgets.pane import AT_ONCE, STREAM, Click, Controls, RunPane
from tripdemo.web.widgets.problems import problem
from tripdemo.workflows.desk.mentions import euros
from tripdemo.workflows.desk.runs import DeskRuns, at_desk, is_desk_run
from tripdemo.workflows.desk.view import chat_html, ledger_html
from tripdemo.workflows.desk.workflow import ChatTurn, DeskWorkflows

_TURNS_KEPT = 20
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
                self.pane = RunPane(runner, controls, self.picker.key, empty=self._before_any_run())
                with self.pane.below:
                    self._ledger = fragment()

        engine, turns = self.picker.engine, gr.Textbox(visible=False)
        examples.click(self._show_example, None, self.form, **AT_ONCE)
        self.pane.starts([assess.click, examples.click], self._assess, [engine, way, *self.form])
        ran = self.pane.starts([run.click], self._execute, [engine, *self.form])
        said = self.pane.starts([controls.go.click, self._message.submit], self._say, [engine, self._message])
        outputs = [turns, self._chat, self._message]
        said.then(self._add_turn, [self.pane.run_id, turns, self._message], outputs, **AT_ONCE)
        for finished in (ran, said):
            finished.then(self._show_ledger, None, self._ledger, **AT_ONCE)
        self._ledger.click(self._act, None, self._ledger, **AT_ONCE)

    def join(self, page: gr.Blocks, tab: gr.Tab, panes: Sequence[RunPane]) -> None:
        """Called once the whole page is there. `panes` are those of the other workflows."""
        tab.select(self._show_ledger, None, self._ledger, **AT_ONCE)
        page.load(self._show_ledger_for_link, None, self._ledger, **AT_ONCE)
        for pane in panes:
            offer_booking(self._runner, pane)

    def _before_any_run(self) -> dict[str, Any]:
        workflow = DeskWorkflows(self._runs.desk(Visitor()), None, self._runs.settings).execution()
        status = "Write to the desk, or pick a proposal, to see the gate decide."
        return views.view(Trace(), topology=workflow.topology, status=status)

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

    async def _say(self, click: Click, engine: str | None, message: str | None) -> Run:
        return await self._runs.chat(message or "", click.visitor, engine)

    async def _add_turn(self, run_id: str | None, earlier: str | None, typed: str) -> Any:
        """`earlier` holds the ids of the chat's runs. It lives in the page, which outlasts a session."""
        ids = (earlier or "").split()
        if run_id is None or run_id in ids or (latest := await self._turn(run_id)) is None:
            return gr.skip()
        ids = [*ids, run_id][-_TURNS_KEPT:]
        turns = [turn for each in ids[:-1] if (turn := await self._turn(each))] + [latest]
        # The visitor may be typing the next message by now.
        return " ".join(ids), chat_html(turns), "" if typed == latest[0] else gr.skip()

    async def _turn(self, run_id: str) -> tuple[str, ChatTurn] | None:
        try:
            progress = await self._runner.load(run_id)
        except TripdemoError:
            return None
        started, ended = progress.trace.started, progress.trace.ended
        said = started.inputs["request"].get("message") if started and is_desk_run(progress) else None
        if said is None or ended is None:
            return None
        if ended.status == "ok":
            return said, ChatTurn.model_validate(ended.output)
        return said, ChatTurn(reply=ended.error.message if ended.error else "That was stopped.")

    async def _show_ledger(self, request: gr.Request, trouble: str = "") -> str:
        desk = self._runs.desk(visitor_of(request))
        try:
            return ledger_html((await at_desk(desk.orders)).values(), await at_desk(desk.queue), trouble)
        except TripdemoError as error:
            return problem(error)

    async def _show_ledger_for_link(self, request: gr.Request) -> Any:
        """A run's link can open the tab without anyone selecting it."""
        return await self._show_ledger(request) if "run" in dict(request.query_params) else gr.skip()

    async def _act(self, request: gr.Request, event: gr.EventData) -> str:
        desk, (action, review_id) = self._runs.desk(visitor_of(request)), action_of(event)
        try:
            if action == "reset":
                await at_desk(desk.reset)
            elif action in ("approve", "reject"):
                await at_desk(desk.approve if action == "approve" else desk.reject, review_id)
        except TripdemoError as error:
            return await self._show_ledger(request, error.message)
        return await self._show_ledger(request)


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
    """Nothing is checked here: refusing a bad amount is the gate's work."""
    arguments: dict[str, Any] = {"orderId": (order or "").strip()}
    if tool == "issueRefund":
        amount = (cents or "").strip()
        arguments["amountCents"] = int(amount) if re.fullmatch(r"-?\d{1,18}", amount) else amount
    return ToolCall(user_request=said or "", tool_name=tool or "", arguments=arguments)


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
