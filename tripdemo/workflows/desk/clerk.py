"""The model at the desk, which proposes tool calls."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from tripdemo.errors import ModelFailed, ModelRequired
from tripdemo.flow import conversation
from tripdemo.flow.tool_model import ToolRequest, ToolSpec, Turn
from tripdemo.models import Model
from tripdemo.trace import Record, note

SYSTEM = (
    "You work at a booking desk. Call getOrder to look an order up, or issueRefund to pay money back, "
    "when the customer asks for that. Do not look an order up in order to refund it. amountCents is in euro "
    "cents. If the order's number or the amount is missing, ask for it in one short question."
)
HELP = "I can look up an order or refund one. Tell me its number and, for a refund, the amount."


class Proposal(Record):
    """There is no field for the user's words, so the model cannot hand the gate its own."""

    tool: Literal["getOrder", "issueRefund", "none"]
    order_id: str = Field(max_length=16)
    amount_cents: int


_ON_A_FORM = (
    "You work at a booking desk. Pick the tool for the customer's message: getOrder to look an order up, "
    "issueRefund to pay money back, or none. amountCents is in euro cents, and 0 unless they name a sum or "
    "want it all back. The last line is their latest message."
)
_EXAMPLES = (
    ("Please refund €14.50 on order 3050.", Proposal(tool="issueRefund", order_id="3050", amount_cents=1450)),
    ("Where is order 2210?", Proposal(tool="getOrder", order_id="2210", amount_cents=0)),
    ("Good morning!", Proposal(tool="none", order_id="", amount_cents=0)),
    ("I want eight euros back for 6120", Proposal(tool="issueRefund", order_id="6120", amount_cents=800)),
    ("Can I have a refund on 7040?", Proposal(tool="issueRefund", order_id="7040", amount_cents=0)),
    (
        "I want a refund\nIt's 5230\n€3 will do",
        Proposal(tool="issueRefund", order_id="5230", amount_cents=300),
    ),
)


class Clerk:
    """A `flow.ToolModel`. A small local model, or one whose server has no tools, fills in a form instead.

    `model` is None for a run that is taken up where its engine cannot be had: an answer needs no model.
    """

    def __init__(self, name: str, model: Model | None) -> None:
        self.name, self._model = name, model

    async def act(
        self,
        messages: Sequence[Mapping[str, Any]],
        tools: Sequence[ToolSpec],
        *,
        max_tokens: int | None = None,
    ) -> Turn:
        if self._model is None:
            raise ModelRequired(f"{self.name} is not available now. Send the message again.")
        if not self._model.endpoint.embedded:
            try:
                turn = await self._model.act(messages, tools, max_tokens=max_tokens)
                return turn if turn.calls else Turn(text=_only_its_questions(turn.text))
            except ModelFailed as error:
                if error.details.get("reason") != "no_tools":
                    raise
                note("fallback", f"{self.name} cannot call tools here, so it proposes its call on a form.")
        said = "\n".join(message["content"] for message in messages if message["role"] == "user")
        examples = ((words, proposal.model_dump_json()) for words, proposal in _EXAMPLES)
        asked = conversation(said, system=_ON_A_FORM, examples=examples)
        proposal = await self._model.using(temperature=0).fill(asked, Proposal, max_tokens=60)
        if proposal.tool == "none":
            return Turn(text=HELP)
        if not proposal.order_id or proposal.order_id not in said:
            return Turn(text="Which order is it about? Please give its number.")
        if proposal.tool == "issueRefund" and not proposal.amount_cents:
            return Turn(text=f"How much should be refunded on order {proposal.order_id}?")
        amount = {"amountCents": proposal.amount_cents} if proposal.tool == "issueRefund" else {}
        arguments = json.dumps({"orderId": proposal.order_id, **amount})
        return Turn(calls=(ToolRequest(id="proposal", name=proposal.tool, arguments=arguments),))


def _only_its_questions(text: str) -> str:
    """A model that made no call may still claim to have paid. Only the ledger can say that."""
    asked = [each for each in re.split(r"(?<=[.!?])\s+|\n", text) if each.endswith("?")]
    return f"The model asks: “{' '.join(asked)}”" if asked else HELP
