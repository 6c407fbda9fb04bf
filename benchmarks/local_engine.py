"""The models on real weights: a local plan's time beside plain prompts, and the route panel's model judge.

python benchmarks/local_engine.py time [--trips 3]
python benchmarks/local_engine.py judge [--split held_out] [--engine local]
"""

import argparse
import asyncio
import json
import resource
import sys
import time
from calendar import month_name
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model

from tripdemo.errors import ModelFailed
from tripdemo.flow import conversation
from tripdemo.models import Engine, Engines, Model
from tripdemo.settings import load_settings
from tripdemo.trip import TripRequest, build
from tripdemo.workflows.trip.review.car.needs import party_in_words
from tripdemo.workflows.trip.review.route.suitability import Outing
from tripdemo.workflows.trip.workflow import cast_for

CASES = Path(__file__).with_name("cases") / "suits.jsonl"  # model-written and model-labelled
TRIPS = [
    {"destination": "Tuscany", "days": 5, "travelers": 4, "tripType": "family"},
    {"destination": "Scottish Highlands", "days": 4, "travelers": 2, "tripType": "adventure"},
    {"destination": "Andalusia", "days": 7, "travelers": 2, "tripType": "romantic"},
]
WARM_UP = {"destination": "Alsace", "days": 2, "travelers": 2, "tripType": "roadtrip"}

# The limits on length keep the plain pipeline from rambling, which would flatter ours.
Line = Annotated[str, Field(max_length=40)]
Sentence = Annotated[str, Field(max_length=160)]


class PlainCar(BaseModel):
    type: Line
    model: Line
    reasoning: Sentence


class PlainDay(BaseModel):
    title: Line
    description: Sentence
    overnight_stop: Line


class PlainVote(BaseModel):
    score: Annotated[int, Field(ge=1, le=10)]
    suggestions: Sentence


class PlainCosts(BaseModel):
    rental: int
    fuel: int
    tolls: int
    accommodation: int
    food: int
    activities: int
    total: int


async def plain_plan(model: Model, request: TripRequest) -> int:
    """The same agents and loop as plain prompts, with no data behind them. Returns the number of votes."""
    trip = f"{party_in_words(request)} to {request.destination}, {request.tier} budget. {request.preferences}"

    async def ask(task: str, about: str, schema: type[BaseModel]) -> Any:
        system = f"{task} Be brief. Answer in JSON with {', '.join(schema.model_fields)}."
        return await model.using(temperature=0).fill(conversation(f"{trip}\n{about}", system=system), schema)

    days = Annotated[list[PlainDay], Field(min_length=request.days, max_length=request.days)]
    car = await ask("Recommend a hire car for this trip.", "", PlainCar)
    await ask("Plan this road trip, day by day.", "", create_model("Itinerary", days=(days, ...)))
    last = request.options.max_revisions + 1
    for rounds in range(1, last + 1):
        votes = [
            await ask(f"Score the car from 1 to 10 for {judge}.", f"Car: {car.model}", PlainVote)
            for judge in ("comfort", "cost", "fuel")
        ]
        if fmean(vote.score for vote in votes) >= request.options.threshold or rounds == last:
            break
        advice = " ".join(vote.suggestions for vote in votes)
        car = await ask("Recommend a better hire car.", f"Turned down: {car.model}. {advice}", PlainCar)
    await ask("Estimate the trip's costs in euros.", f"Car: {car.model}", PlainCosts)
    return rounds


async def our_plan(engine: Engine, request: TripRequest) -> None:
    await build(request, engine, at_limit="best").run({"request": request})


def trip(fields: dict[str, Any]) -> TripRequest:
    return TripRequest.model_validate({"startDate": "12 June", "budget": "moderate"} | fields)


def peak_memory() -> str:
    """Of this process and the model servers that it started. Only Linux tells it for a running child."""
    children = [
        pid for path in Path("/proc/self/task").glob("*/children") for pid in path.read_text().split()
    ]
    lines = [line for pid in children for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
    peaks = [int(line.split()[1]) for line in lines if line.startswith("VmHWM")]
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{(own + sum(peaks)) * 1024 / 1e9:.2f} GB" if peaks else "unknown"


async def compare_times(engine: Engine, count: int) -> None:
    assert engine.enhanced
    began = time.perf_counter()
    await our_plan(engine, trip(WARM_UP))
    print(f"First plan, with the model to load and its examples to read: {time.perf_counter() - began:.1f} s")
    # Ours all run first, so that the plain prompts do not push the examples out of the model's cache.
    requests, ours = [trip(fields) for fields in TRIPS[:count]], []
    for request in requests:
        began = time.perf_counter()
        await our_plan(engine, request)
        ours.append(time.perf_counter() - began)
    print(f"{'trip':<28}{'ours':>9}{'plain':>9}{'votes':>7}{'ratio':>7}")
    for request, first in zip(requests, ours, strict=True):
        began = time.perf_counter()
        try:
            votes = str(await plain_plan(engine.enhanced, request))
        except ModelFailed:
            votes = "failed"
        second, name = time.perf_counter() - began, f"{request.destination}, {request.days} days"
        print(f"{name:<28}{first:>7.1f} s{second:>7.1f} s{votes:>7}{first / second:>7.2f}", flush=True)
    print(f"Peak memory, app and models: {peak_memory()}")


async def compare_judge(engine: Engine, split: str) -> None:
    cast, cases = cast_for(engine), [json.loads(line) for line in CASES.read_text("utf-8").splitlines()]
    cases = [case for case in cases if case["split"] == split]
    verdicts = []
    for case in cases:
        party = {key: case[key] for key in ("tripType", "travelers")} | {"preferences": case["wrote"]}
        request = trip(WARM_UP | party | {"startDate": f"10 {month_name[case['month']]}"})
        outing = Outing(1, month_name[case["month"]], case["place"], case["there"])
        verdicts.append(not await cast.unsuited(request, [outing]))
        if verdicts[-1] != case["suits"]:
            print(
                f"wrong: {case['wrote'] or outing.month} | {case['place']}: {case['there']}", file=sys.stderr
            )
    print(f"{'':<24}{'right':>8}{'misfits caught':>16}{'good stops faulted':>20}")
    misfits = sum(not case["suits"] for case in cases)
    for name, said in ((cast.actor("suitability"), verdicts), ("always yes", [True] * len(cases))):
        faulted = [case["suits"] for case, suits in zip(cases, said, strict=True) if not suits]
        caught, wronged = faulted.count(False), faulted.count(True)
        right, good = len(cases) - misfits + caught - wronged, len(cases) - misfits
        print(
            f"{name[-24:]:<24}{f'{right}/{len(cases)}':>8}{f'{caught}/{misfits}':>16}{f'{wronged}/{good}':>20}"
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the trip's models on real weights.")
    parser.add_argument("what", choices=("time", "judge"))
    parser.add_argument("--trips", type=int, default=3)
    parser.add_argument("--split", choices=("development", "held_out"), default="held_out")
    parser.add_argument("--engine", choices=("local", "openai"), default="local")
    arguments, engines = parser.parse_args(), Engines(load_settings())
    engine = engines.get(arguments.engine)
    try:
        if arguments.what == "time":
            await compare_times(engine, arguments.trips)
        else:
            await compare_judge(engine, arguments.split)
    finally:
        engines.close()


if __name__ == "__main__":
    asyncio.run(main())
