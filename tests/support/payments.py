"""A builder's workflows that pay once a person has approved."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from tests.flow.helpers import caller
from tripdemo import flow


def transfer(cents: int) -> str:
    with Path(os.environ["TRIPDEMO_HOME"], "paid").open("a") as paid:
        print(cents, file=paid)
    return f"paid {cents}"


async def pay(bill: int, approve: bool) -> str:
    return await flow.Tool(transfer).call({"cents": bill}) if approve else "declined"


one = flow.Sequence("one", flow.Ask("approve", "Pay {bill} cents?", reply=bool), flow.Agent("pay", pay))
in_cents = Annotated[int, AfterValidator(lambda euros: euros * 100)]
workflow = flow.Workflow(flow.Map("bills", one, over="euros", item="bill"), inputs={"euros": list[in_cents]})


class Claim(BaseModel):
    cents: in_cents


class Verdict(BaseModel):
    allowed: bool
    needs_review: bool = True
    reason: str = "It is a lot."


class Limit:
    async def assess(self, call):
        return Verdict(allowed=call.arguments["cents"] < 10)


def sceptical(reply, rejections):
    return None if rejections else flow.retry("Are you sure?")


# It pays 5, waits for a yes to 50, and is then sent back and asks for both again.
calls = [("transfer", {"cents": "5"}), ("transfer", {"cents": 50})]
clerk = flow.ToolAgent(
    "clerk",
    caller(calls, "Done.", calls, "Done."),
    "Settle {claim.cents} cents.",
    tools=[flow.Tool(transfer, guardrails=[Limit()])],
    guardrails=[sceptical],
)
claims = flow.Workflow(
    flow.Sequence("claims", clerk, flow.Agent("sum", lambda claim: claim.cents)), inputs={"claim": Claim}
)
