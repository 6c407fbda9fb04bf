"""How CPU time and storage grow with ten times the work: items, rounds, questions and cases.

python -m benchmarks.scaling
"""

import asyncio
import gc
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace

from examples.measuring import workflow as slugs
from tripdemo import flow
from tripdemo.evals.planning import Source, comparing
from tripdemo.evals.report import report_of
from tripdemo.evals.spending import Limits
from tripdemo.evals.storing import Keeper
from tripdemo.runs import Runner, Visitor
from tripdemo.runs.own import entry_of
from tripdemo.runs.resuming import answer
from tripdemo.settings import Settings
from tripdemo.store import Database
from tripdemo.store.runs import RunStore
from tripdemo.trace.events import EVENTS


async def size(word):
    return len(word)


EACH = flow.Workflow(flow.Map("each", flow.Agent("size", size), over="words", item="word"), inputs="words")


async def mapping(count):
    return lambda: EACH.run({"words": [f"word {number}" for number in range(count)]})


async def resuming(count):
    events = (await (await mapping(count))()).events
    return lambda: EACH.resume(events[: len(events) // 2])


async def pay(cents: int):
    return cents


async def forking(count):
    """A map whose items have all paid, run again from its start."""
    tool = flow.Tool(pay)

    async def settle(item):
        return await tool.call({"cents": item})

    workflow = flow.Workflow(flow.Map("each", flow.Agent("settle", settle), over="bills"), inputs="bills")
    inputs = {"bills": list(range(count))}
    events = (await workflow.run(inputs)).events
    return lambda: workflow.run(inputs, fork=flow.Fork(events, step="each"))


class Repeat(flow.Planner):
    async def plan(self, stage):
        for word in stage.scope["words"]:
            await stage.branch(self.steps[0], given={"word": word})


async def repeating(count):
    """A builder's own planner, whose step has the same path in each of its runs."""
    workflow = flow.Workflow(
        Repeat("each", flow.Agent("size", size), inputs=("words",)), inputs=["words", "word"]
    )
    events = (await workflow.run({"words": [f"word {number}" for number in range(count)], "word": ""})).events
    return lambda: workflow.resume(events[:-3])


async def judge(text):
    return 5


async def revise(attempts):
    return f"{len(attempts)} " + "word " * 40


def looping(judge):
    reviser = flow.Agent("revise", revise, output="text")

    def prepare(count):
        loop = flow.Loop(
            "loop", judge, reviser, until=lambda _: False, max_revisions=count - 1, at_limit="best"
        )
        return flow.Workflow(loop, inputs="text"), {"text": "first"}

    return prepare


def asking(count):
    each = flow.Map("each", flow.Ask("approve", "Pay {item}?", reply=bool), over="bills")
    return flow.Workflow(each, inputs="bills"), {"bills": [f"bill {number}" for number in range(count)]}


def in_the_kit(make):
    """The run, with each of its questions answered in turn."""

    async def prepare(count):
        workflow, inputs = make(count)

        async def work():
            result = await workflow.run(inputs)
            while result.question:
                result = await workflow.resume(result.events, True)
            return result

        return work

    return prepare


def in_the_app(make):
    """The same, with every answer going through the database."""

    async def prepare(count):
        workflow, inputs = make(count)

        async def work():
            with tempfile.TemporaryDirectory() as name:
                runner = Runner(Settings(home=name), [entry_of(workflow)])
                runner.history.store.purge()
                began = time.process_time()  # without making the database
                await (run := await runner.launch(workflow, inputs, Visitor(), None, "")).result()
                while run.question:
                    run = await answer(runner, run.id, Visitor(), True, run.question.id)
                    await run.result()
                await runner.close()
                return SimpleNamespace(events=run.events, began=began)

        return work

    return prepare


async def measuring(count):
    """Reading the cases, running four set-ups, storing every run, and the report."""

    async def work():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rows = (f"Day {number} of the Long Way Round!,day-{number}-long-way" for number in range(count))
            (cases := folder / "cases.csv").write_text("\n".join(["title,expected", *rows]))
            plan, database = comparing(Source.of(slugs), cases), Database(Settings(home=folder))
            plan.bench.keeper = Keeper(RunStore(database, 0))
            await plan.run(experiment := plan.begin(folder), Limits())
            report_of(experiment).html()
            database.close()

    return work


async def cost(prepare, count, repeats):
    """The least CPU seconds, and the bytes of the events."""
    times = []
    for _ in range(repeats):
        work = await prepare(count)
        gc.collect()
        began = time.process_time()
        result = await work()
        times.append(time.process_time() - getattr(result, "began", began))
    return min(times), len(EVENTS.dump_json(result.events)) if result else None


async def main():
    judged, approved = (
        looping(flow.Agent("judge", judge)),
        looping(flow.Ask("approve", "{text}?", reply=bool)),
    )
    for name, prepare, counts, repeats in (
        ("items of a map", mapping, [1000], 5),
        ("items of a resumed map", resuming, [1000], 3),
        ("runs of a step in a resumed planner", repeating, [300], 3),
        ("payments in a fork", forking, [100], 3),
        ("rounds of a loop", in_the_kit(judged), [10, 100], 5),
        ("rounds that each ask", in_the_kit(approved), [10, 100], 5),
        ("questions of a map", in_the_kit(asking), [10, 100], 5),
        ("rounds that each ask, in the app", in_the_app(approved), [10], 3),
        ("questions of a map, in the app", in_the_app(asking), [10, 30], 3),
        ("cases of an experiment", measuring, [100], 1),
    ):
        await cost(prepare, 10, 1)
        for count in counts:
            (cpu, size), (more_cpu, more) = [await cost(prepare, n, repeats) for n in (count, count * 10)]
            storage = f", {more / size:.1f} times the storage" if size else ""
            print(f"{name}: {count:,} in {cpu:.3f} s; tenfold, {more_cpu / cpu:.1f} times the CPU{storage}")


if __name__ == "__main__":
    asyncio.run(main())
