"""What the two review loops do to varied trips on the rules engine, and how long a plan takes.

python benchmarks/revisions.py [--trips 400] [--seed 1] [--voting mean] [--terrain-judge]
python benchmarks/revisions.py --worst
"""

import argparse
import asyncio
import random
import time
from collections import Counter
from itertools import pairwise
from statistics import median, quantiles
from typing import Any

from tripdemo import world
from tripdemo.errors import InvalidRequest
from tripdemo.flow import Result
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace import Trace
from tripdemo.trace.events import ModelChosen
from tripdemo.trip import BUDGETS, TRIP_TYPES, VOTING, TripPlan, TripRequest, build
from tripdemo.world.atlas.guide import listed_at
from tripdemo.world.atlas.seasons import seasonal_roads

DESTINATIONS = (
    "Tuscany", "Italian Riviera", "Swiss Alps", "Scottish Highlands", "Provence", "Andalusia", "Bavaria",
    "Iceland", "Norway", "Portugal", "Croatia", "Ireland", "Poland", "Crete", "Morocco", "Namibia",
    "Cape Town", "California", "Utah", "Vermont", "Quebec", "Yucatan", "Costa Rica", "Chile", "Brazil",
    "Japan", "Thailand", "Oman", "Rajasthan", "Tasmania", "New Zealand", "Lyon", "Graz", "Ohio", "Uruguay",
    "Dolomites", "Colorado", "Montana", "Hawaii", "Slovenia", "Romania", "Lapland", "Wild Atlantic Way",
    "Romantic Road", "Great Ocean Road", "Munich to Milan", "Seattle to San Francisco", "Paris to Nice",
)  # fmt: skip
PREFERENCES = (
    "beaches and wine", "electric", "no SUV", "automatic", "we have a dog", "ski gear", "hiking, 4x4",
    "at most 3 hours of driving a day", "two kids and a pushchair", "history, no diesel", "a convertible",
    "with a toddler", "no hiking", "two nights in each place", "our own car", "flight home at 4pm",
    "a camper",
)  # fmt: skip
LONGEST = ("Lisbon to Helsinki", "Miami to Vancouver", "Europe", "United States", "Australia", "Norway")
RULES = Engines(Settings()).get("rules")


def varied_request(pick: random.Random, options: dict[str, Any]) -> TripRequest:
    return TripRequest.model_validate(
        {
            "destination": pick.choice(DESTINATIONS),
            "startDate": f"2027-{pick.randint(1, 12):02}-{pick.choice((10, 10, 26))}",
            "days": pick.choice((pick.randint(1, 10), pick.randint(4, 14), pick.randint(1, 30))),
            "travelers": pick.choice((pick.randint(2, 5), pick.randint(1, 10))),
            "tripType": pick.choice(list(TRIP_TYPES)),
            "budget": pick.choice(list(BUDGETS)),
            "preferences": pick.choice(("", pick.choice(PREFERENCES))),
            "options": options,
        }
    )


async def planned(request: TripRequest) -> tuple[Result, float]:
    """The run, and the seconds of CPU that it took."""
    began = time.process_time()
    result = await build(request, RULES, at_limit="best").run({"request": request})
    return result, time.process_time() - began


def filler(plan: TripPlan) -> int:
    """Days that name nothing to do, other than the last and those with 90 minutes of driving to a new bed."""
    bare = (day for day in plan.itinerary[:-1] if not any(stop.things for stop in day.stops))
    return sum(day.drive_minutes < 90 or day.stops[0].name == day.overnight_stop for day in bare)


def counts(plan: TripPlan) -> dict[str, float]:
    """Plain counts from a finished plan. None of them uses a judge's code."""
    days, roads = plan.itinerary, {road.name: road.open for road in seasonal_roads()}
    seen = {stop.name: stop for day in days for stop in day.stops if stop.visit}
    entries = [listed_at((stop.name,), stop.lat, stop.lon, 3) for stop in seen.values()]
    beds = [day.stops[-1] for day in days[:-1]]
    family = plan.summary.trip_type == "family"
    passes = [(day.date.month, name) for day in days for leg in day.legs for name in leg.seasonal_roads]
    return {
        "closed roads driven": sum(month not in roads[name] for month, name in passes),
        "wishes not kept": sum(wish.status == "not_kept" for wish in plan.wishes),
        "last days over 4.5 h of driving": days[-1].drive_minutes > 270,
        "changes of bed, families": family * sum(one.name != other.name for one, other in pairwise(beds)),
        "changes of bed, all": sum(one.name != other.name for one, other in pairwise(beds)),
        "nights in unlisted towns": sum(not listed_at((bed.name,), bed.lat, bed.lon, 3) for bed in beds),
        "days over 10 hours": sum(d.drive_minutes / 60 + sum(s.hours for s in d.stops) > 10 for d in days),
        "filler days": filler(plan),
        "top sights seen": sum(entry is not None and entry.rank == 1 for entry in entries),
        "places seen": len(seen),
        "km": plan.summary.km,
    }


def first_route(result: Result) -> world.Route:
    planner = next(span for span in Trace(result.events).walk() if span.name == "routePlanner")
    return world.Route.model_validate(planner.output)


def outcomes(result: Result) -> set[str]:
    plan: TripPlan = result.output
    assert plan.route_review
    vetoed = any(v.judge in ("wishes", "season") and v.score < 10 for v in plan.route_review.votes)
    facts = {
        "route sent to the reviser": plan.route_review.revisions > 0,
        "route replaced": result.scope["route"].days != first_route(result).days,
        "route revised, and passed": plan.route_review.revisions > 0 and plan.route_review.passed,
        "route not passed": not plan.route_review.passed,
        "route not passed, by a veto": vetoed,
        "route passed despite a veto fault": plan.route_review.passed
        and (vetoed or counts(plan)["closed roads driven"] > 0),
        "another route on offer": plan.other_route is not None,
        "car revised": plan.revisions > 0,
        "car not passed": not plan.passed,
    }
    for span in Trace(result.events).walk():
        facts |= {f"{span.name}: {e.tier}": True for e in span.events if isinstance(e, ModelChosen)}
    return {name for name, holds in facts.items() if holds}


async def survey(trips: int, seed: int, options: dict[str, Any]) -> None:
    pick, seconds, refused, days, idle = random.Random(seed), [], 0, 0, 0
    tally: Counter[str] = Counter({"route passed despite a veto fault": 0})
    before: Counter[str] = Counter()
    after: Counter[str] = Counter()
    while len(seconds) < trips:
        request = varied_request(pick, options)
        try:
            result, took = await planned(request)
        except InvalidRequest:
            refused += 1
            continue
        seconds.append(took)
        tally.update(outcomes(result))
        days, idle = days + len(result.output.itinerary), idle + filler(result.output)
        if result.output.route_review.revisions:
            unreviewed = request.options.model_copy(update={"route_review": False})
            plain, _ = await planned(request.model_copy(update={"options": unreviewed}))
            before.update(counts(plain.output))
            after.update(counts(result.output))
    print(f"{trips} trips, and {refused} more that were refused as too far for their days")
    for name, count in sorted(tally.items()):
        print(f"{name:<36}{count:>5}{count / trips:>8.1%}")
    print(f"Filler: {idle} of {days:,} days, {idle / days:.1%}")
    print(f"\n{'over the revised trips':<34}{'no review':>10}{'review':>10}")
    for name in before:
        print(f"{name:<34}{before[name]:>10,}{after[name]:>10,}")
    slow = quantiles(seconds, n=20)[-1]
    print(f"\nCPU for a plan: median {median(seconds):.2f} s, 95% {slow:.2f} s, most {max(seconds):.2f} s")


async def worst() -> None:
    """The longest trips, with a wish that keeps the reviser busy."""
    for destination in LONGEST:
        for wishes in ("", "with a toddler, 8 hours of driving a day, two nights in each place, elephants"):
            fields = {"destination": destination, "days": 30, "travelers": 4, "preferences": wishes}
            fields |= {"tripType": "roadtrip", "budget": "moderate", "startDate": "2027-10-20"}
            result, took = await planned(TripRequest.model_validate(fields))
            revisions = result.output.route_review.revisions
            print(
                f"{destination:<22}{'wishes' if wishes else '':<8}{revisions} revisions{took:>7.2f} s of CPU"
            )


async def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the review loops over varied trips.")
    parser.add_argument("--trips", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--voting", choices=list(VOTING), default="mean")
    parser.add_argument("--terrain-judge", action="store_true")
    parser.add_argument("--worst", action="store_true", help="time the longest legal requests instead")
    arguments = parser.parse_args()
    options = {"voting": arguments.voting, "terrainJudge": arguments.terrain_judge}
    world.warm_up()
    await planned(varied_request(random.Random(0), {}).model_copy(update={"destination": "Alsace"}))
    await (worst() if arguments.worst else survey(arguments.trips, arguments.seed, options))


if __name__ == "__main__":
    asyncio.run(main())
