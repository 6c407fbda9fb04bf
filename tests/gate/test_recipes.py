"""The recipes in examples/agents, on the real packages and a scripted server."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.chat_server import ChatServer, calling, results_of
from tests.support.restating import as_the_gate

ROOT = Path(__file__).parents[2]
FRAMEWORKS = os.environ.get("TRIPDEMO_TEST_FRAMEWORKS")
elsewhere = pytest.mark.skipif(not FRAMEWORKS, reason="TRIPDEMO_TEST_FRAMEWORKS names no Python")


@pytest.mark.parametrize(
    "recipe",
    ["openai", pytest.param("langgraph", marks=elsewhere), pytest.param("pydantic_ai", marks=elsewhere)],
)
def test_a_recipe_allows_denies_and_pauses_for_a_person(recipe):
    """One conversation, in which the model tries five refunds in turn."""
    tries = [("7777", 99), ("1001", 40), ("1001", 40), ("1002", 500), ("1003", 300)]
    asked = [{"order_id": order, "amount": amount} for order, amount in [tries[1], *tries[1:]]]
    assessed, told = [], []

    def handler(body):
        if "tools" not in body:
            assessed.append(body)
            return as_the_gate(body, asked[len(told) - 1])
        assert body["reasoning_effort"] == "none", "OpenAI refuses tools here while the model reasons"
        told.append(results_of(body))
        if len(told) > len(tries):
            return "All done."
        order, amount = tries[len(told) - 1]
        return calling(("refund", {"order_id": order, "amount": amount}))

    with ChatServer(handler) as server:
        done = subprocess.run(
            [
                sys.executable if recipe == "openai" else FRAMEWORKS,
                ROOT / "examples" / "agents" / f"with_{recipe}.py",
                "Refund $40 on order 1001, $500 on 1002 and $300 on 1003.",
            ],
            input='n\n{"amount": 5000}\n{"amount": 50}\ny\n',
            env=os.environ | {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "none"},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr
    paid = [line.partition("Paid ")[2] for line in done.stdout.splitlines() if "Paid " in line]
    assert paid == ["$40.00 on 1001.", "$50.00 on 1002.", "$300.00 on 1003."]
    assert "This call was made before." in done.stdout and "from $0.01 to $1,000" in done.stdout
    assert 'has "1001", not "7777"' in told[1][0] and done.stdout.endswith("All done.\n")
    assert sum("response_format" in each for each in assessed) == len(tries), (
        "a resumed agent must not ask the gate again"
    )
    assert "7777" not in str(assessed)
