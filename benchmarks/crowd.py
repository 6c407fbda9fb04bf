"""The real app under load, on loopback, with a scripted server standing in for the models.

python -m benchmarks.crowd [latency] [visitors] [quick_model] [memory]
"""

import asyncio
import itertools
import random
import statistics
import sys
import time

import httpx2
import psutil

from benchmarks.page_client import PageClient
from tests.support.app import RIVIERA, App
from tests.support.chat_server import ChatServer
from tests.support.scripted_trip import scripted_trip
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS

PLACES = (
    "Tuscany",
    "Provence",
    "Andalusia",
    "Bavaria",
    "Scottish Highlands",
    "Algarve",
    "Crete",
    "Swiss Alps",
    "Sicily",
    "Brittany",
    "Iceland",
    "Tasmania",
    "Garden Route",
    "Vermont",
    "Hokkaido",
    "Slovenia",
    "Morocco",
)
TRIPS = [
    RIVIERA | {"destination": place, "days": days, "travelers": people}
    for people in (2, 4)
    for days in range(3, 13)
    for place in PLACES
]
random.Random(0).shuffle(TRIPS)
VISITORS, REPEATS = 50, 5


async def over_rest(http, trip):
    plan = (await http.post("/trip/plan", json=trip)).raise_for_status().json()
    assert (plan["summary"]["asked"], len(plan["itinerary"])) == (trip["destination"], trip["days"])
    return plan["runId"]


def over_page(app):
    client = PageClient(app.http.get("/config").json())

    async def plan(http, trip):
        run_id, shown = await client.plan(http, {"Destination": trip["destination"], "Days": trip["days"]})
        assert run_id in shown and f"Day {trip['days']}" in shown, "the page shows another run, or a part"
        return run_id

    return plan


def client_of(app, address="127.0.0.1"):
    options = {
        "limits": httpx2.Limits(keepalive_expiry=1),
        "headers": {"X-Forwarded-For": address},
        "verify": False,
    }
    return httpx2.AsyncClient(base_url=app.url, timeout=180, trust_env=False, **options)


async def timed(plan, http, trip):
    began = time.perf_counter()
    run_id = await plan(http, trip)
    return time.perf_counter() - began, run_id


def calls_on_the_critical_path(span):
    counts = [calls_on_the_critical_path(child) for child in span.children]
    if span.started.kind == "chat":
        return 1
    return max(counts, default=0) if span.started.kind in ("parallel", "vote") else sum(counts)


def calls_in_a_row(app, run_id):
    events = EVENTS.validate_python(app.http.get(f"/runs/{run_id}").json()["events"])
    return calls_on_the_critical_path(Trace(events).roots[0])


def p95(values):
    return statistics.quantiles(values, n=20)[-1]


async def latency():
    with ChatServer(scripted_trip([5, 7, 8], delay=1)) as server, App(OPENAI_BASE_URL=server.url) as app:
        async with client_of(app) as http:
            await over_rest(http, RIVIERA)
            ratios = []
            for trip in TRIPS[:5]:
                seconds, run_id = await timed(over_rest, http, trip)
                ratios.append(seconds / calls_in_a_row(app, run_id))
    print(f"Wall time against the critical path, at 1 s a call: {statistics.median(ratios):.3f}")


async def visitors(delay=3.0):
    """Each visitor has an address and a trip of their own, whose car passes in round 1.

    A route that is sent back waits for more calls, crowd or no crowd. So each run is also set against the
    lone one with those calls added.
    """
    for name in ("REST", "the page's stream"):
        with ChatServer(scripted_trip([8], delay)) as server, App(OPENAI_BASE_URL=server.url) as app:
            plan, trips = over_rest if name == "REST" else over_page(app), iter(TRIPS)
            clients = [client_of(app, f"192.0.2.{at}") for at in range(VISITORS)]
            await plan(clients[0], RIVIERA)
            alone, lone_run = statistics.median_low(
                [await timed(plan, clients[0], next(trips)) for _ in range(3)]
            )
            fewest = calls_in_a_row(app, lone_run)
            print(f"Over {name}, at {delay:g} s a call: alone {alone:.1f} s, for {fewest} calls in a row")
            for _ in range(REPEATS):
                results = await asyncio.gather(*(timed(plan, http, next(trips)) for http in clients))
                assert len({run_id for _, run_id in results}) == VISITORS
                times = [seconds for seconds, _ in results]
                more = [calls_in_a_row(app, run_id) - fewest for _, run_id in results]
                alike = [
                    seconds / (alone + calls * delay) for seconds, calls in zip(times, more, strict=True)
                ]
                print(
                    f"  p95 of {VISITORS} at once: {p95(times) / alone:.2f} of the lone run, and "
                    f"{p95(alike):.2f} of one with as many calls; {sum(map(bool, more))} had more",
                    flush=True,
                )
            await asyncio.gather(*(http.aclose() for http in clients))


async def quick_model():
    await visitors(0.3)


async def memory():
    with App() as app:
        app.plan(
            preferences="We want to see Portofino, but not Genoa."
        ).raise_for_status()  # loads the reader
        async with client_of(app) as http:
            plans = zip(itertools.cycle((over_rest, over_page(app), over_page(app))), itertools.cycle(TRIPS))
            sizes = []
            for batches in (50, 450):
                for _ in range(batches):
                    await asyncio.gather(*(plan(http, trip) for plan, trip in itertools.islice(plans, 4)))
                main = psutil.Process(app.process.pid)
                sizes.append(sum(each.memory_info().rss for each in (main, *main.children())) / 1e6)
    print(
        f"Memory of the app and its workers: {sizes[0]:.0f} MB after 200 runs, {sizes[1]:.0f} MB after 2,000"
    )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (latency, visitors, quick_model, memory)}
    for chosen in sys.argv[1:] or measures:
        asyncio.run(measures[chosen]())
