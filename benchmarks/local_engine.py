"""The local engine on real models: its time beside plain prompts, and its judges beside the rules.

python benchmarks/local_engine.py time [--trips 3]
python benchmarks/local_engine.py judges [--cases 100] [--bare-cases 30] [--seed 2027]
"""

import argparse
import asyncio
import random
import resource
import sys
import time
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

from pydantic import BaseModel, Field, create_model
from revisions import varied_request
from scipy.stats import spearmanr

from tripdemo import world
from tripdemo.errors import ModelFailed
from tripdemo.flow import conversation
from tripdemo.models import Engine, Engines, Model
from tripdemo.settings import load_settings
from tripdemo.workflows.trip import TripOptions, TripRequest, build
from tripdemo.workflows.trip.casts.local.prompts import Prompt
from tripdemo.workflows.trip.casts.local.scoring import score
from tripdemo.workflows.trip.casts.local.verdicts import verdicts
from tripdemo.workflows.trip.measuring.trips import TRIPS, read_trips
from tripdemo.workflows.trip.party import party_of
from tripdemo.workflows.trip.review.car.judges import JUDGES
from tripdemo.workflows.trip.review.car.panel import usual_cars
from tripdemo.workflows.trip.review.car.situation import Situation, situation_of
from tripdemo.world.prices.fleet import Car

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
    trip = f"{party_of(request)} to {request.destination}, {request.tier} budget. {request.preferences}"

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


async def our_plan(engine: Engine, request: TripRequest) -> int:
    result = await build(request, engine, at_limit="best").run({"request": request})
    return int(result.output.revisions) + 1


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
    *trips, spare = read_trips(TRIPS)
    began = time.perf_counter()
    await our_plan(engine, spare)
    print(f"First plan, with examples and anchors still to read: {time.perf_counter() - began:.1f} s")
    await our_plan(engine, spare.model_copy(update={"options": TripOptions(threshold=10, max_revisions=1)}))
    print(f"{'trip':<24}{'ours':>9}{'votes':>7}{'plain':>9}{'votes':>7}{'ratio':>7}")
    ours = plain = 0.0
    for request in trips[:count]:
        began = time.perf_counter()
        votes = await our_plan(engine, request)
        between = time.perf_counter()
        try:
            plain_votes = str(await plain_plan(engine.enhanced, request))
        except ModelFailed:
            plain_votes = "failed"
        first, second = between - began, time.perf_counter() - between
        ours, plain = ours + first, plain + second
        name = f"{request.destination}, {request.days} days"
        print(f"{name:<24}{first:>7.1f} s{votes:>7}{second:>7.1f} s{plain_votes:>7}{first / second:>7.2f}")
    print(f"{'all':<24}{ours:>7.1f} s{'':>7}{plain:>7.1f} s{'':>7}{ours / plain:>7.2f}")
    print(f"Peak memory, app and both models: {peak_memory()}")


BARE = {
    "comfort": {
        "2 people, 150 L luggage, economy. 5 seats, 380 L boot, room 2/5.": "9",
        "5 people, 700 L luggage, moderate. 5 seats, 300 L boot, room 2/5.": "1",
        "4 people, 420 L luggage, moderate. 5 seats, 390 L boot, room 3/5.": "6",
        "2 people, 200 L luggage, luxury. 5 seats, 350 L boot, room 2/5.": "4",
    },
    "cost": {
        "Car €300, cheapest €300, €900 left, moderate.": "9",
        "Car €880, cheapest €410, €500 left, economy.": "1",
        "Car €520, cheapest €390, €800 left, moderate.": "6",
        "Car €640, cheapest €400, €600 left, moderate.": "4",
    },
    "fuel": {
        "4.5 L/100 km, best 4.5, 600 km.": "9",
        "9.1 L/100 km, best 4.4, 1500 km.": "1",
        "5.9 L/100 km, best 4.4, 800 km.": "6",
        "7.4 L/100 km, best 4.6, 900 km.": "4",
    },
    "terrain": {
        "Flat 500 km. 4.2 m, fwd, low clearance.": "9",
        "Gravel 700 km, desert 300 km. 4.7 m, rwd, low clearance.": "1",
        "Coast 400 km. 5.2 m, fwd, low clearance.": "6",
        "Mountain 600 km, winter. 4.8 m, rwd, low clearance.": "4",
    },
}


def bare_numbers(judge: str, trip: Situation, car: Car) -> str:
    party, tier, left = trip.party, trip.request.tier, trip.left_for_car
    best = min((one.consumption for one in trip.suitable if one.unit == car.unit), default=car.consumption)
    roads = ", ".join(f"{kind} {km} km" for kind, km in trip.km_on.items()).capitalize() or "Town"
    return {
        "comfort": f"{party.aboard(car)} people, {party.luggage} L luggage, {tier}. "
        f"{car.seats} seats, {party.boot(car)} L boot, room {car.room}/5.",
        "cost": f"Car €{trip.figures(car).cost}, cheapest €{trip.figures(trip.cheapest).cost}, "
        f"{'no limit' if left is None else f'€{max(0, left)} left'}, {tier}.",
        "fuel": f"{car.consumption:g} {car.unit}/100 km, best {best:g}, {trip.route.km} km.",
        "terrain": f"{roads}{', winter' * trip.wintry_mountains}. "
        f"{car.length_m:.1f} m, {car.drive}, {car.clearance} clearance.",
    }[judge]


def varied_cases(count: int, seed: int) -> list[tuple[Situation, Car]]:
    """Two cars for each trip: the usual one, which a judge is likeliest to see, and any that is allowed."""
    pick, cases = random.Random(seed), []
    while len(cases) < count:
        request = varied_request(pick, {})
        party = party_of(request)
        trip = situation_of(request, world.plan_route(world.resolve(request.destination), party.brief()))
        cases += [(trip, usual_cars(party)[0]), (trip, pick.choice(party.cars))]
    return cases[:count]


async def compare_judges(model: Model, count: int, bare_count: int, seed: int) -> None:
    cases = varied_cases(max(count, bare_count), seed)
    print(f"{model.name}: Spearman's rank correlation with the rules, on {count} cases ({bare_count} bare)")
    print(f"{'judge':<9}{'verdicts':>9}{'wordings':>10}{'mean gap':>10}{'bare numbers':>14}")
    for name, judge in JUDGES.items():
        rules = [judge.find(*case).score for case in cases]
        told = [verdicts(name, *case) for case in cases[:count]]
        marks = {facts: await score(model, name, facts) for facts in sorted(set(told))}
        scores = [marks[facts] for facts in told]
        prompt = Prompt(f"Rate a hire car for {name}, from 1 (terrible) to 9 (perfect).", BARE[name])
        bare = []
        for case in cases[:bare_count]:
            odds = await model.choose(prompt(bare_numbers(name, *case)), "123456789")
            bare.append(sum(int(digit) * share for digit, share in odds.items()))
        gap = fmean(abs(own - rule) for own, rule in zip(scores, rules, strict=False))
        unaided = f"{spearmanr(bare, rules[:bare_count])[0]:.2f}" if bare else "-"
        print(
            f"{name:<9}{spearmanr(scores, rules[:count])[0]:>9.2f}{len(marks):>10}{gap:>10.2f}{unaided:>14}"
        )


async def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the local engine on real models.")
    parser.add_argument("what", choices=("time", "judges"))
    parser.add_argument("--trips", type=int, default=3)
    parser.add_argument("--cases", type=int, default=100)
    parser.add_argument("--bare-cases", type=int, default=30)
    parser.add_argument("--seed", type=int, default=2027)
    arguments, settings = parser.parse_args(), load_settings()
    engines = Engines(settings)
    engine = engines.get("local")
    try:
        async with engine.ready(lambda text, fraction: print(text, file=sys.stderr)):
            if arguments.what == "time":
                await compare_times(engine, arguments.trips)
            else:
                judge = getattr(engine, settings.local_judge)
                await compare_judges(judge, arguments.cases, arguments.bare_cases, arguments.seed)
    finally:
        engines.close()


if __name__ == "__main__":
    asyncio.run(main())
