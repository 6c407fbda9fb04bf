"""How many requests are read rightly and planned as asked, and whether a wish is ever ticked and not kept.

python benchmarks/wishes.py [--cases FILE] [--foreign] [--engine local] [--only 0:8]

A case has a request, the wishes that it `reads` as, and what to `expect` of its plan, by coordinates and
sums that share no code with the product's own check. The cases are model-written.
"""

import argparse
import asyncio
import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

from tripdemo import world
from tripdemo.errors import TripdemoError
from tripdemo.models import Engine, Engines
from tripdemo.settings import load_settings
from tripdemo.trip import TripPlan, TripRequest, build
from tripdemo.workflows.trip.wishes.destination import destination_of
from tripdemo.workflows.trip.wishes.reader import read_with
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world.atlas.land import straight_km

# A wish of one of these kinds that was not expected is a misreading. A further interest is not.
WEIGHTY = {
    "place",
    "drive",
    "start",
    "finish",
    "stay",
    "stay_each",
    "one_base",
    "own_car",
    "camper",
    "budget",
}
PLACED = ("place", "drive", "start", "finish", "stay")
# The kinds of wish whose tick each expectation puts to the test.
TESTS = {
    "starts_near": ("start",), "ends_near": ("finish", "round_trip"), "near": ("place", "drive"),
    "not_near": ("place",), "nights": ("stay", "one_base"), "min_nights_each": ("stay_each",),
    "half_way": ("half_way",), "max_drive_minutes": ("drive_minutes",), "max_drive_km": ("drive_km",),
    "rental_zero": ("own_car",), "campsites": ("camper", "beds"), "automatic": ("car",),
    "no_words": ("step_free", "easy"),
}  # fmt: skip


def is_read_as(wish: Wish, label: str, near: world.Destination) -> bool:
    """A label is such as "no place Pisa", "stay Porto 2" or "drive_minutes 180"."""
    kind, *words = label.removeprefix("no ").split()
    amount = int(words.pop()) if words and words[-1].isdigit() and kind != "drive" else wish.amount
    name = " ".join(words) or wish.name
    spots = [
        world.find_place(each, near) for each in (name, wish.name) if kind in PLACED and wish.kind == kind
    ]
    same = name == wish.name or (
        bool(spots) and None not in spots and at([*spot_point(spots[0]), 15], spots[1])
    )
    return (wish.kind, wish.wanted, wish.amount) == (kind, not label.startswith("no "), amount) and same


def spot_point(spot: Any) -> tuple[str, float, float]:
    return spot.name, spot.lat, spot.lon


def at(place: list[Any], stop: Any) -> bool:
    return bool(straight_km(place[1], place[2], stop.lat, stop.lon) <= place[3])


def misreadings(labels: list[str], wishes: Wishes, near: world.Destination) -> Iterator[str]:
    standing = [wish for wish in wishes.items if not wish.replaced_by]
    yield from (f"missed {x}" for x in labels if not any(is_read_as(wish, x, near) for wish in standing))
    for wish in standing:
        spot = world.find_place(wish.name, near) if wish.kind == "place" else None
        implied = spot is not None and spot.key in near.keys
        if wish.kind in WEIGHTY and not implied and not any(is_read_as(wish, x, near) for x in labels):
            yield f"invented {in_words(wish)}"


def broken(expect: dict[str, Any], plan: TripPlan) -> list[str]:
    days = plan.itinerary
    stops, beds = [stop for day in days for stop in day.stops], [day.stops[-1] for day in days[:-1]]
    stays = [len(list(run)) for _, run in itertools.groupby(bed.name for bed in beds)]
    holds = {
        "starts_near": lambda place: at(place, stops[0]),
        "ends_near": lambda place: at(place, stops[-1]),
        "near": lambda places: all(any(at(place, stop) for stop in stops) for place in places),
        "not_near": lambda places: not any(at(place, stop) for place in places for stop in stops),
        "nights": lambda places: all(sum(at(place, bed) for bed in beds) >= place[4] for place in places),
        "min_nights_each": lambda nights: min(stays) >= nights,
        "half_way": lambda _: 0.35 <= days[0].drive_km / plan.summary.km <= 0.65,
        "max_drive_minutes": lambda most: all(day.drive_minutes <= most for day in days),
        "max_drive_km": lambda most: all(day.drive_km <= most for day in days),
        "min_total_km": lambda least: plan.summary.km >= least,
        "max_total_km": lambda most: plan.summary.km <= most,
        "no_words": lambda words: not any(word in day.description for word in words for day in days),
        "rental_zero": lambda _: plan.costs.rental == 0,
        "campsites": lambda _: "campsite" in plan.budget.lodging,
        "automatic": lambda _: plan.vehicle.automatic,
        "currency": lambda code: plan.currency is not None and plan.currency.code == code,
    }
    return [name for name, value in expect.items() if not holds[name](value)]


def falsely_ticked(faults: list[str], wishes: Wishes, plan: TripPlan) -> list[str]:
    ticked = {result.understood_as for result in plan.wishes if result.status == "kept"}
    tested = {name: [wish for wish in wishes.items if wish.kind in TESTS.get(name, ())] for name in faults}
    return [name for name, each in tested.items() if each and all(in_words(wish) in ticked for wish in each)]


async def measure(cases: list[dict[str, Any]], engine: Engine) -> None:
    """With a model, only the reading is the model's: rules plan from the wishes that it read."""
    rules, seconds = Engine("rules"), []
    read = right = false_ticks = invented = 0
    for case in cases:
        request, plan = TripRequest.model_validate(case["request"]), None
        try:
            wishes = await read_with(request, engine)
            near = destination_of(request, wishes)
            faults = list(misreadings(case["reads"], wishes, near)) if "reads" in case else []
            read += not faults
            invented += any(fault.startswith("invented") for fault in faults)
            if engine.base:
                english = "; ".join(in_words(wish) for wish in wishes.standing)
                fields = {"destination": wishes.destination or request.destination, "preferences": english}
                request = request.model_copy(update=fields)
            started = time.process_time()
            plan = (await build(request, rules, at_limit="best").run({"request": request})).output
            seconds.append(time.process_time() - started)
            unmet = broken(case["expect"], plan)
            ticks = falsely_ticked(unmet, wishes, plan)
            false_ticks += bool(ticks)
            faults += [*(f"broke {name}" for name in unmet), *(f"TICKED {name}" for name in ticks)]
        except TripdemoError as error:
            faults = [error.message]
        right += not faults
        if faults:
            print(f"{case['request']}\n  {'; '.join(faults)}")
            for result in plan.wishes if plan else ():
                if result.status != "kept":
                    print(f"    {result.status}: {result.said}: {result.why}")
    print(f"\n{len(cases)} requests: {read} read rightly, {right} read and planned rightly.")
    print(f"{invented} with an invented wish, {false_ticks} with a false tick.")
    print(f"Median CPU time of a plan: {median(seconds):.2f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=Path(__file__).with_suffix(".jsonl"))
    parser.add_argument(
        "--foreign", action="store_true", help="the cases that need a model, and not the others"
    )
    parser.add_argument("--engine", default="rules")
    parser.add_argument("--only", default=":", help="a slice of the cases")
    options = parser.parse_args()
    cases = [json.loads(line) for line in options.cases.read_text(encoding="utf-8").splitlines()]
    cases = [case for case in cases if case.get("needsModel", False) == options.foreign]
    engines = Engines(load_settings())
    world.warm_up()
    try:
        part = slice(*(int(end) if end else None for end in options.only.split(":")))
        asyncio.run(measure(cases[part], engines.get(options.engine)))
    finally:
        engines.close()


if __name__ == "__main__":
    main()
