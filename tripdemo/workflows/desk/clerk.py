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
from tripdemo.workflows.desk.questions import PROMPTS

HELP = "I can look up an order or refund one. Tell me its number and, for a refund, the amount."


class Proposal(Record):
    """There is no field for the user's words, so the model cannot hand the gate its own."""

    tool: Literal["getOrder", "issueRefund", "none"]
    order_id: str = Field(max_length=16)
    amount_cents: int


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
        asked = conversation(said, system=PROMPTS["clerk"]["form"], examples=PROMPTS["clerk"]["examples"])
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
