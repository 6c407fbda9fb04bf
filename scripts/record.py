"""Makes the recordings that ship with the app, on the local models.

    python scripts/record.py [NAME ...]

Each takes minutes on two idle cores. Models differ from run to run, so look at a recording before you commit
it: the one on the first screen must have a candidate that is sent back, and the stronger model stepping in.
"""

import asyncio
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from tripdemo import workflows
from tripdemo.models.local.weights import RECIPES, SMOLLM3, Recipe
from tripdemo.runs import Runner, Visitor
from tripdemo.settings import Settings
from tripdemo.trip import build
from tripdemo.workflows.desk.runs import DeskRuns

FOLDER = Path(workflows.__file__).parent
# The local engine gives its models only closed questions. For the first screen they play every agent, as
# hosted models do, which takes a larger pair. The stronger one is a download of 16 GB.
LARGE = "ibm-granite/granite-3.3-8b-instruct"
RECIPES[LARGE] = Recipe(
    "Q4_0", 16.4e9, 4.7e9, tuple(f"model-0000{n}-of-00004.safetensors" for n in range(1, 5))
)
LARGER = {"local_base_model": SMOLLM3, "local_enhanced_model": LARGE, "local_timeout": 900}
PROVENCE = {"destination": "Provence", "startDate": "2027-06-14", "days": 3, "travelers": 6}
PROVENCE |= {"tripType": "family", "budget": "moderate", "options": {"threshold": 7}}


async def finished(starting):
    run = await starting
    await run.task
    return run


async def on_the_local_engine(workflow, fields, runner):
    fields = fields | {"options": fields.get("options", {}) | {"engine": "local"}}
    return await finished(runner.start(workflow, runner.read(workflow, fields), Visitor()))


async def with_models_in_every_role(fields, runner):
    engine = replace(runner.engines.get("local"), name="openai")
    request = runner.read("planTrip", fields)
    return await finished(runner.launch(build(request, engine), {"request": request}, Visitor(), engine, ""))


async def at_the_desk(message, runner):
    """What the gate holds for review is approved."""
    desk, visitor = DeskRuns(runner), Visitor()
    run = await finished(desk.chat(message, visitor, "local"))
    if run.question:
        await desk.decide(run.question.data["verdict"]["reviewId"], visitor, approve=True)
    return await runner.load(run.id)


RECORDINGS = {
    "trip/provence": partial(with_models_in_every_role, PROVENCE),
    "story/robot": partial(on_the_local_engine, "writeStory", {"topic": "A robot who learns to bake bread"}),
    "codegen/palindrome": partial(
        on_the_local_engine,
        "generateCode",
        {"input": "Write is_palindrome(text), which ignores case, spaces and punctuation."},
    ),
    "desk/refund": partial(at_the_desk, "The atlas came torn. Please refund 12 euros on order 4712."),
    "desk/review": partial(at_the_desk, "The car broke down, so please refund order 4711 in full."),
}


async def record(name):
    start = RECORDINGS[name]
    with tempfile.TemporaryDirectory() as home:
        models = LARGER if start.func is with_models_in_every_role else {}
        runner = Runner(Settings(home=home, **models), workflows.entries())
        run = await start(runner)
        await runner.close()
        runner.engines.close()
    lines = [event.model_dump_json() for event in run.events]
    folder, stem = name.split("/")
    (FOLDER / folder / "recorded" / f"{stem}.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    print(f"{name}: {run.events[-1].status} after {run.events[-1].at / 1000:.0f} s", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or RECORDINGS:
        asyncio.run(record(name))
