"""Routing: a chooser gives a label, and only that way runs. Its Literal is checked against the ways."""

import asyncio
import re
from typing import Literal

from tripdemo import flow


def kind(message: str) -> Literal["billing", "other"]:
    return "billing" if re.search(r"invoice \d+", message) else "other"


def billing(message: str) -> str:
    return f"Accounts will look at {re.findall(r'invoice [0-9]+', message)[0]}."


ways = {
    "billing": flow.Agent("billing", billing, output="reply"),
    "other": flow.Agent("other", lambda: "A colleague will write to you.", output="reply"),
}
workflow = flow.Workflow(flow.Route("triage", flow.Agent("kind", kind), ways), inputs=["message"])

if __name__ == "__main__":
    for message in ("Why is invoice 1042 so high?", "Do you open on Sundays?"):
        print(asyncio.run(workflow.run({"message": message})).output)
