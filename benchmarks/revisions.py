"""How often the review loop has work to do, over varied trips on the rules engine.

python benchmarks/revisions.py [--trips 400] [--seed 1] [--voting mean] [--terrain-judge]
"""

import argparse
import asyncio
import random
from collections import Counter
from typing import Any

from tripdemo.errors import TripdemoError
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trace import Event
from tripdemo.trace.events import ModelChosen, RoundDecided
from tripdemo.workflows.trip import BUDGETS, TRIP_TYPES, VOTING, TripRequest, build

DESTINATIONS = (
    "Tuscany", "Italian Riviera", "Swiss Alps", "Scottish Highlands", "Provence", "Andalusia", "Bavaria",
    "Iceland", "Norway", "Portugal", "Croatia", "Ireland", "Poland", "Crete", "Morocco", "Namibia",
    "Cape Town", "California", "Utah", "Vermont", "Quebec", "Yucatan", "Costa Rica", "Chile", "Brazil",
    "Japan", "Thailand", "Oman", "Rajasthan", "Tasmania", "New Zealand", "Lyon", "Graz", "Ohio", "Uruguay",
)  # fmt: skip
PREFERENCES = (
    "beaches and wine", "electric", "no SUV", "automatic", "we have a dog", "ski gear", "hiking, 4x4",
    "at most 3 hours of driving a day", "two kids and a pushchair", "history, no diesel", "a convertible",
)  # fmt: skip


def varied_request(pick: random.Random, options: dict[str, Any]) -> TripRequest:
    return TripRequest.model_validate(
        {
            "destination": pick.choice(DESTINATIONS),
            "startDate": f"2027-{pick.randint(1, 12):02}-10",
            "days": pick.choice((pick.randint(1, 10), pick.randint(1, 30))),
            "travelers": pick.choice((pick.randint(1, 5), pick.randint(1, 10))),
            "tripType": pick.choice(list(TRIP_TYPES)),
            "budget": pick.choice(list(BUDGETS)),
            "preferences": pick.choice(("", pick.choice(PREFERENCES))),
            "options": options,
        }
    )


async def outcomes(request: TripRequest) -> set[str]:
    events: list[Event] = []
    found = set()
    try:
        await build(request, Engines(Settings()).get("rules")).run(
            {"request": request}, listeners=[events.append]
        )
    except TripdemoError as error:
        found.add(f"refused: {error.code}")
    rounds = sum(isinstance(event, RoundDecided) for event in events)
    found |= {f"used the {event.tier} reviser" for event in events if isinstance(event, ModelChosen)}
    return found | {name for name, least in (("revised", 2), ("revised twice or more", 3)) if rounds >= least}


async def main() -> None:
    parser = argparse.ArgumentParser(description="Count revisions over varied trips.")
    parser.add_argument("--trips", type=int, default=400)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--voting", choices=list(VOTING), default="mean")
    parser.add_argument("--terrain-judge", action="store_true")
    arguments = parser.parse_args()
    pick = random.Random(arguments.seed)
    options = {"voting": arguments.voting, "terrainJudge": arguments.terrain_judge}
    counts = Counter({"refused: quality_not_met": 0})
    for _ in range(arguments.trips):
        counts.update(await outcomes(varied_request(pick, options)))
    print(f"{arguments.trips} trips")
    for name, count in counts.most_common():
        print(f"{name:<28}{count:>5}{count / arguments.trips:>8.1%}")


if __name__ == "__main__":
    asyncio.run(main())
