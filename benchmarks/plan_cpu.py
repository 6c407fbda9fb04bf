"""The CPU of a warm plan with no free text, beside that of an earlier commit on the same trips.

python -m benchmarks.plan_cpu [COMMIT]

Each side is a process of its own, and they take turns. No destination comes twice, so no plan gains from
what an earlier one left in a cache.
"""

import io
import json
import random
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.revisions import DESTINATIONS

_PLANNER = """
import asyncio, gc, json, sys, time
from tripdemo import world
from tripdemo.errors import InvalidRequest
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trip import TripRequest, build

async def main():
    rules = Engines(Settings()).get("rules")
    world.warm_up()
    gc.freeze()
    for line in sys.stdin:
        request, began = TripRequest.model_validate_json(line), time.process_time()
        try:
            await build(request, rules, at_limit="best").run({"request": request})
            print(time.process_time() - began, flush=True)
        except InvalidRequest:
            print("null", flush=True)

asyncio.run(main())
"""
_WARMING = ("Alsace", "Wales", "Oregon", "Sardinia", "Vienna to Prague")


def trips(destinations):
    pick = random.Random(1)
    for destination in destinations:
        yield {
            "destination": destination,
            "startDate": f"2027-{pick.randint(3, 12):02}-10",
            "days": pick.randint(3, 14),
            "travelers": pick.randint(2, 5),
            "tripType": pick.choice(("family", "romantic", "adventure", "roadtrip")),
            "budget": pick.choice(("economy", "moderate", "luxury")),
        }


def planner(folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", _PLANNER], cwd=folder, **pipes)


def seconds(side, trip):
    time.sleep(0.2)  # until the other side's threads are at rest
    print(json.dumps(trip), file=side.stdin, flush=True)
    return json.loads(side.stdout.readline())


def main(commit="3e00e97"):
    archive = subprocess.run(["git", "archive", commit, "tripdemo"], capture_output=True, check=True).stdout
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
        with planner(Path(__file__).parents[1]) as now, planner(folder) as then:
            pairs = [(seconds(now, trip), seconds(then, trip)) for trip in trips([*_WARMING, *DESTINATIONS])]
    ours, theirs = zip(*(pair for pair in pairs[len(_WARMING) :] if None not in pair), strict=True)
    print(
        f"{len(ours)} plans: a median {median(ours) * 1000:.0f} ms, and {median(theirs) * 1000:.0f} ms at "
        f"{commit}: {median(ours) / median(theirs):.2f}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
