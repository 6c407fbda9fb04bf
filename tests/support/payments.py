"""A builder's workflow that pays each of its bills once a person has approved it."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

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
