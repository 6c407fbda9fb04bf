"""A loop that makes the slug of a title, and a scoring function that says whether the loop helps.

Measure it with: tripdemo eval run examples/measuring.py:workflow examples/slugs.csv
"""

import asyncio
import re
from difflib import SequenceMatcher

from tripdemo import flow


def draft(title: str) -> str:
    return "-".join(title.lower().split())


def safe(slug: str) -> flow.Ballot:
    return (
        flow.Ballot(score=3, suggestions="symbols") if re.search(r"[^\w-]", slug) else flow.Ballot(score=10)
    )


def short(slug: str) -> flow.Ballot:
    over = max(0, len(slug) - 20)
    return flow.Ballot(score=max(0, 10 - over), suggestions="length" if over else "")


def edit(slug: str, evaluation: flow.Evaluation) -> str:
    if "symbols" in evaluation.suggestions:
        return re.sub(r"[^\w-]", "", slug)
    words = slug.split("-")
    words.remove(min(words, key=len))
    return "-".join(words)


panel = flow.Vote("panel", flow.Agent("safe", safe), flow.Agent("short", short))
polish = flow.Loop("polish", panel, flow.Agent("edit", edit, output="slug"), until=flow.score_at_least(9))
workflow = flow.Workflow(
    flow.Sequence("slugs", flow.Agent("draft", draft, output="slug"), polish), inputs=["title"]
)


def score(output: str, expected: str) -> float:
    """How like the wanted slug the result is, from 0 to 1. The judges never see `expected`."""
    return SequenceMatcher(None, output, expected).ratio()


if __name__ == "__main__":
    print(asyncio.run(workflow.run({"title": "Ten Days by Tractor!"})).output)
