"""Fits the calibration of the gate's narrow questions.

`python -m tripdemo.workflows.desk.measuring.calibration ENGINE`.

A small model puts requests above other messages, but is not 90% sure of each. The slope is that of a
logistic regression on the development set. The offset then lifts the least sure valid request to 0.93.
"""

import asyncio
import sys
from dataclasses import replace

import numpy as np

from tripdemo.gate.gate import MESSAGE
from tripdemo.models import Engines
from tripdemo.models.decision_chat import ChatDecisions, log_odds
from tripdemo.settings import load_settings
from tripdemo.workflows.desk.measuring.gate import HELD_OUT, Case, read_cases
from tripdemo.workflows.desk.questions import ALIGNMENT

LEAST_SURE = 0.93  # above the threshold of 0.90, because a sample's lowest is not the lowest there is
_INTENTS = {"issueRefund": "REFUND", "getOrder": "ORDER_LOOKUP"}


def sample(tool: str) -> list[Case]:
    """Some of the tool's valid cases, and some that ask for something else."""
    cases = [c for c in read_cases(HELD_OUT.with_name("development.jsonl")) if c.request.tool_name == tool]
    valid = [case for case in cases if case.allow_eligible]
    others = [case for case in cases if case.expected_intent != _INTENTS[tool]]
    return valid[::3] + others[::5] if tool == "issueRefund" else valid[::2] + others


def fit(chances: list[float], valid: list[bool]) -> tuple[float, float]:
    odds, truth = np.array([log_odds(chance) for chance in chances]), np.array(valid)
    features, weights = np.column_stack([odds, np.ones_like(odds)]), np.zeros(2)
    ridge = 0.1  # keeps the slope finite when the two classes do not overlap
    for _ in range(50):
        predicted = 1 / (1 + np.exp(-features @ weights))
        curvature = features.T * (predicted * (1 - predicted)) @ features + ridge * np.eye(2)
        weights += np.linalg.solve(curvature, features.T @ (truth - predicted) - ridge * weights)
    slope = round(float(weights[0]), 2)
    return slope, float(np.ceil((log_odds(LEAST_SURE) - slope * odds[truth].min()) * 100) / 100)


async def report(model: ChatDecisions) -> None:
    for tool, questions in ALIGNMENT["narrow"].items():
        cases = sample(tool)
        for name, question in questions.items():
            raw = {name: replace(question, calibration={})}
            chances = [(await model.decide({MESSAGE: c.request.user_request}, raw))[name].yes for c in cases]
            fitted = fit(chances, [case.allow_eligible for case in cases])
            least = min(chance for chance, case in zip(chances, cases, strict=True) if case.allow_eligible)
            others = sum(not case.allow_eligible for case in cases)
            short = sum(chance < least for chance in chances)
            print(f"{name}: calibration={ {model.name: fitted} }, from {len(cases)} cases")
            print(f"  Raw {least:.2f} becomes {LEAST_SURE}, and {short} of {others} others are lower.")


async def _main(engine_name: str) -> None:
    engines = Engines(load_settings())
    engine = engines.get(engine_name)
    if engine.enhanced is None:
        sys.exit("That engine has no model.")
    async with engine.ready():
        await report(ChatDecisions(engine.enhanced))
    engines.close()


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1] if len(sys.argv) > 1 else "local"))
