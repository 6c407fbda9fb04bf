"""Waiting for a person: the run stops, its events are kept as JSON, and any process can go on from them."""

import asyncio

from tripdemo import flow
from tripdemo.trace.events import EVENTS


def headline(draft: str) -> str:
    print("Writing the title, which happens only once.")
    return draft.split(".")[0].title()


def publish(title: str, approved: bool) -> str:
    return f"Published: {title}" if approved else "Kept as a draft."


steps = flow.Sequence(
    "publishing",
    flow.Agent("headline", headline, output="title"),
    flow.Ask("approve", "Publish {title}?", reply=bool, output="approved"),
    flow.Agent("publish", publish),
)
workflow = flow.Workflow(steps, inputs=["draft"])

if __name__ == "__main__":
    waiting = asyncio.run(workflow.run({"draft": "ten days by tractor. It rained on nine."}))
    print(waiting.status, waiting.question and waiting.question.text)
    saved = EVENTS.dump_json(waiting.events)
    print(asyncio.run(workflow.resume(EVENTS.validate_json(saved), answer=True)).output)
