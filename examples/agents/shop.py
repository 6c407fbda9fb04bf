"""What the three recipes share: a tool, its gate, and a person at the terminal.

Set OPENAI_API_KEY, or OPENAI_BASE_URL for a server of your own, and run a recipe with the user's message.
"""

import json
import os
from typing import Any

from tripdemo import gate
from tripdemo.models import Model

MODEL = os.environ.get(
    "SHOP_MODEL", "gpt-6-luna"
)  # on Chat Completions it calls tools only if it does not reason


def refund(order_id: str, amount: float) -> str:
    """Pay money back on an order.

    Args:
        order_id: The order's number.
        amount: The sum, in dollars.
    """
    print(f"Paid ${amount:.2f} on {order_id}.")
    return "It is paid."


def within_limits(amount: float) -> gate.Review | str | None:
    if not 0 < amount <= 1000:
        return gate.denied("AMOUNT", "A refund is from $0.01 to $1,000.")
    return "The refund is above $100." if amount > 100 else None


guard = gate.AsAsked(Model.openai(MODEL), limits=[within_limits])


def ask_a_person(arguments: dict[str, Any], why: str) -> dict[str, Any] | None:
    """The arguments to run the tool with, or None if the person declines."""
    while (typed := input(f"{why} Run refund({arguments})? y, n, or changes as JSON: ").strip()) != "y":
        if not typed.startswith("{"):
            return None
        corrected: dict[str, Any] = arguments | json.loads(typed)
        if (refusal := guard.refusal(refund, corrected)) is None:
            return corrected
        why = refusal.explanation
    return arguments
