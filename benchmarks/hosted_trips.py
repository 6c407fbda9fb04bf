"""Five whole trips on the hosted engine, against whichever server OPENAI_BASE_URL names.

    export OPENAI_BASE_URL=http://127.0.0.1:8080/v1 TRIPDEMO_BASE_TIMEOUT=900 TRIPDEMO_ENHANCED_TIMEOUT=900
    export TRIPDEMO_BASE_MODEL=SmolLM3-3B TRIPDEMO_ENHANCED_MODEL=SmolLM3-3B
    python -m benchmarks.hosted_trips [FOLDER]

The manual's figures are from llama.cpp's server as `xllamacpp` has it, with SmolLM3-3B-Q4_0.gguf, thinking
off, and four slots that share a context of 16,384 tokens.

Each trip also runs on the rules engine. With a FOLDER, the hosted runs' events are saved there.
"""

import asyncio
import sys
from collections import Counter
from pathlib import Path

from tripdemo.errors import TripdemoError
from tripdemo.models import Engines
from tripdemo.settings import load_settings
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS
from tripdemo.trip import TripRequest, build
from tripdemo.workflows.trip.measuring.scoring import score

TRIPS = [
    ("Tuscany", 3, 2, "romantic", "moderate", ""),
    ("Scottish Highlands", 3, 5, "family", "moderate", "Three kids and a dog. We want castles."),
    ("Lisbon to Porto", 2, 1, "business", "comfortable", "automatic"),
    ("Iceland", 3, 4, "adventure", "economy", "waterfalls, and skip Akureyri"),
    ("Provence", 2, 2, "roadtrip", "economy", "Nous voulons voir Arles, sans trop conduire."),
]
FIELDS = ("destination", "days", "travelers", "tripType", "budget", "preferences")


async def plan(request, engine):
    events = []
    try:
        result = await build(request, engine, at_limit="best").run(
            {"request": request}, listeners=[events.append]
        )
    except TripdemoError as error:
        return events, f"failed: {error.message}"
    marks = score(request, result.output, result.scope)
    verdict = "passed" if result.output.passed else "did not pass"
    return events, f"{marks['car']} {verdict}, rules give it {marks['quality']:.1f}, faults {marks['faults']}"


async def main(folder):
    engines = Engines(load_settings())
    for trip in TRIPS:
        request = TripRequest.model_validate(
            dict(zip(FIELDS, trip, strict=True)) | {"startDate": "2027-06-07"}
        )
        events, outcome = await plan(request, engines.get("openai"))
        trace = Trace(events)
        calls = Counter(span.status for span in trace.walk() if span.started.kind == "chat")
        sent_back = sum(event.type == "guardrail_decided" and event.action == "retry" for event in events)
        print(f"{trip[0]}: {outcome}")
        print(
            f"  {trace.duration_ms / 1000:.0f} s, calls {dict(calls)}, {sent_back} sent back by a guardrail"
        )
        print(f"  on the rules engine: {(await plan(request, engines.get('rules')))[1]}", flush=True)
        if folder:
            await asyncio.to_thread((folder / f"{trip[0]}.json").write_bytes, EVENTS.dump_json(events))


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else None))
