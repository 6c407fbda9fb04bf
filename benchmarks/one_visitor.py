"""What one visitor, within every limit of a Space, can do to the rest.

python -m benchmarks.one_visitor [tokens] [kill] [cpu]
"""

import asyncio
import json
import math
import statistics
import sys
import tempfile
import time

from benchmarks.crowd import client_of
from tests.support.app import RIVIERA, App, until
from tests.support.chat_server import ChatServer, Reply
from tests.support.scripted_trip import scripted_trip

SPACE = {"SPACE_HOST": "demo.example"}
MONTHS = ("Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov")
BUDGET = 100_000
LONG = RIVIERA | {"days": 30, "options": {"threshold": 10, "maxRevisions": 10}}


def plan(http, address, trip):
    return http.post("/trip/plan", json=trip, headers={"X-Forwarded-For": f"192.0.2.{address}"})


def hosted(server, **more):
    return App(
        **SPACE, OPENAI_BASE_URL=server.url, OPENAI_API_KEY="sk-host", TRIPDEMO_DAILY_TOKENS=BUDGET, **more
    )


async def tokens():
    script, used = scripted_trip([5], delay=0.1), []

    def metered(body):
        """It charges a token for four characters of the prompt, and all that the reply may use."""
        most = body.get("max_completion_tokens") or body.get("max_tokens") or 4096
        usage = {"prompt_tokens": len(json.dumps(body["messages"])) // 4, "completion_tokens": most}
        used.append(sum(usage.values()))
        reply = script(body)
        reply.usage = usage
        return reply

    with ChatServer(metered) as server, hosted(server) as app:
        async with client_of(app) as http:
            await asyncio.gather(*(plan(http, at % 3, LONG) for at in range(30)))
    print(f"30 long plans from three addresses used {sum(used):,} of {BUDGET:,} tokens")


async def kill():
    with tempfile.TemporaryDirectory() as home:
        with (
            ChatServer(lambda body: Reply(delay=math.inf)) as server,
            hosted(server, TRIPDEMO_HOME=home) as app,
        ):
            async with client_of(app) as http:
                live = asyncio.gather(*(plan(http, at, RIVIERA) for at in range(60)), return_exceptions=True)
                await asyncio.to_thread(until, lambda: server.active >= 13)
                await asyncio.sleep(5)
                calls = server.active
                app.process.kill()
                await live
        with ChatServer(scripted_trip([8])) as server, hosted(server, TRIPDEMO_HOME=home) as app:
            async with client_of(app) as http:
                replies = [await plan(http, at, RIVIERA) for at in range(3)]
    print(f"After a kill with {calls} calls live, new plans get {[reply.status_code for reply in replies]}")


async def cpu():
    async def seconds(http, address, place):
        began = time.perf_counter()
        (await plan(http, address, RIVIERA | {"destination": place})).raise_for_status()
        return time.perf_counter() - began

    places, far = (
        ("Tuscany", "Provence", "Bavaria"),
        RIVIERA | {"destination": "Lisbon to Helsinki", "days": 30},
    )
    with App(**SPACE) as app:
        async with client_of(app) as http:
            for place in places:
                await seconds(http, 1, place)
            alone = [await seconds(http, 2, place) for place in places]
            trips = [far | {"budget": "luxury", "startDate": f"14 {month}"} for month in MONTHS]
            heavy = asyncio.gather(*(plan(http, 3, trip) for trip in trips))
            await asyncio.sleep(0.5)
            beside = [await seconds(http, 4, place) for place in places]
            assert not heavy.done(), "the long plans were over before the others"
            await heavy
    ratios = [late / lone for late, lone in zip(beside, alone, strict=True)]
    print(
        f"A plan alone takes {statistics.median(alone):.2f} s, and beside ten long ones "
        f"{statistics.median(beside):.2f} s; at worst {max(ratios):.1f} times as long"
    )


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (tokens, kill, cpu)}
    for chosen in sys.argv[1:] or measures:
        asyncio.run(measures[chosen]())
