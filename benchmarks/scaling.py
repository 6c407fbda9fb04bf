"""How the CPU time of a map, of its resume and of an experiment grows with ten times the work.

python -m benchmarks.scaling
"""

import asyncio
import gc
import tempfile
import time
from pathlib import Path

from examples.measuring import workflow as slugs
from tripdemo import flow
from tripdemo.evals.planning import Source, comparing
from tripdemo.evals.report import report_of
from tripdemo.evals.spending import Limits
from tripdemo.evals.storing import keeper
from tripdemo.settings import Settings
from tripdemo.store import Database
from tripdemo.store.runs import RunStore


async def size(word):
    return len(word)


EACH = flow.Workflow(flow.Map("each", flow.Agent("size", size), over="words", item="word"), inputs="words")


async def mapping(count):
    return lambda: EACH.run({"words": [f"word {number}" for number in range(count)]})


async def resuming(count):
    events = (await (await mapping(count))()).events
    return lambda: EACH.resume(events[: len(events) // 2])


async def measuring(count):
    """Reading the cases, running four set-ups, storing every run, and the report."""

    async def work():
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            rows = (f"Day {number} of the Long Way Round!,day-{number}-long-way" for number in range(count))
            (cases := folder / "cases.csv").write_text("\n".join(["title,expected", *rows]))
            plan, database = comparing(Source.of(slugs), cases), Database(Settings(home=folder))
            plan.bench.keep = keeper(RunStore(database, 0))
            await plan.run(experiment := plan.begin(folder), Limits())
            report_of(experiment).html()
            database.close()

    return work


async def seconds(prepare, count, repeats):
    times = []
    for _ in range(repeats):
        work = await prepare(count)
        gc.collect()
        began = time.process_time()
        await work()
        times.append(time.process_time() - began)
    return min(times)


async def main():
    for prepare, count, repeats in ((mapping, 1000, 5), (resuming, 1000, 3), (measuring, 100, 1)):
        await seconds(prepare, 10, 1)
        small, large = await seconds(prepare, count, repeats), await seconds(prepare, count * 10, repeats)
        print(f"{prepare.__name__}: {count:,} in {small:.3f} s; ten times that, {large / small:.1f} times")


if __name__ == "__main__":
    asyncio.run(main())
