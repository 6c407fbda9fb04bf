"""Lays whole plans of two releases side by side, for a reader who is not told which is which.

python benchmarks/whole_plans.py plan > new.json      # and the same in a checkout of the other release
python benchmarks/whole_plans.py pair old.json new.json > pairs.md
python benchmarks/whole_plans.py count grades.jsonl   # lines of {"pair": 1, "better": "A", "B" or "neither"}
"""

import asyncio
import json
import random
import sys
from collections import Counter
from pathlib import Path

from tripdemo.errors import TripdemoError
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trip import TripRequest, build

CASES = Path(__file__).parent / "cases/whole_plans.jsonl"
REQUESTS = [json.loads(line) for line in CASES.read_text(encoding="utf-8").splitlines()]
NEW_IS = random.Random(22).sample(["A", "B"] * (len(REQUESTS) // 2), len(REQUESTS))


def as_text(fields: dict[str, object]) -> str:
    request = TripRequest.model_validate(fields)
    try:
        workflow = build(request, Engines(Settings()).get("rules"), at_limit="best")
        plan = asyncio.run(workflow.run({"request": request})).output
    except TripdemoError as error:
        return f"No plan: {error.message}"
    lines = [f"{plan.route_overview} Car: {plan.vehicle.model}. Total: €{plan.costs.total:,}."]
    lines += [f"- Day {day.day}, {day.title}. {day.description}" for day in plan.itinerary]
    lines += [f"- Not as asked: “{wish.said}”. {wish.why}" for wish in plan.wishes if wish.status != "kept"]
    return "\n".join(lines)


def pair(old: list[str], new: list[str]) -> None:
    for number, (request, *plans, side) in enumerate(zip(REQUESTS, old, new, NEW_IS, strict=True), 1):
        first, second = plans if side == "B" else plans[::-1]
        print(f"# Pair {number}\n\n{json.dumps(request, ensure_ascii=False)}\n")
        print(f"## Plan A\n\n{first}\n\n## Plan B\n\n{second}\n")


def count(grades: list[dict[str, str]]) -> None:
    def verdict(grade: dict[str, str]) -> str:
        if grade["better"] == "neither":
            return "neither"
        return "preferred" if grade["better"] == NEW_IS[int(grade["pair"]) - 1] else "worse"

    print(dict(Counter(map(verdict, grades))), [g["pair"] for g in grades if verdict(g) == "worse"])


if __name__ == "__main__":
    command, *paths = sys.argv[1:]
    texts = [Path(path).read_text(encoding="utf-8") for path in paths]
    if command == "plan":
        print(json.dumps([as_text(request) for request in REQUESTS]))
    elif command == "pair":
        pair(*map(json.loads, texts))
    else:
        count([json.loads(line) for line in texts[0].splitlines()])
