"""Whether lines of text change a plan as they were meant to, on the default engine, and what an edit costs.

python benchmarks/edits.py [--cases benchmarks/cases/edits_development.jsonl] [--show]
python benchmarks/edits.py --speed

The lines are model-written, each with checks for what it means and for its opposite. They were written about
the plans in cases/plans.jsonl, which 3e00e97 made. Never tune on cases/edits.jsonl.
"""

import argparse
import asyncio
import json
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from tripdemo import world
from tripdemo.errors import InvalidRequest
from tripdemo.models import Engines
from tripdemo.settings import Settings
from tripdemo.trip import TripPlan, TripRequest, build, edit, follow_up
from tripdemo.world.atlas.spelling import fold
from tripdemo.world.names.spots import spot_holds

CASES = Path(__file__).parent / "cases"
RULES = Engines(Settings()).get("rules")


def rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def planned(request: TripRequest) -> TripPlan:
    plan: TripPlan = asyncio.run(build(request, RULES, at_limit="best").run({"request": request})).output
    return plan


def compares(wanted: Any, new: float, old: float) -> bool:
    return {"more": new > old, "fewer": new < old, "less": new < old, "same": new == old}.get(
        wanted, new == wanted
    )


def checks(old: TripPlan, new: TripPlan, expect: dict[str, Any]) -> Iterator[bool]:
    near = world.resolve(old.summary.asked)

    def is_at(name: str, stop: world.Stop) -> bool:
        if any(fold(name) == fold(each.name) for day in old.itinerary for each in day.stops):
            return fold(name) == fold(stop.name)
        spot = world.find_place(name, near)
        return fold(name) in fold(stop.name) or bool(spot and spot_holds(spot, stop.lat, stop.lon))

    def nights(plan: TripPlan, name: str) -> int:
        return sum(is_at(name, day.stops[-1]) for day in plan.itinerary[:-1])

    def days_at(name: str) -> list[int]:
        return [day.day for day in new.itinerary if any(s.visit and is_at(name, s) for s in day.stops)]

    def beds(plan: TripPlan) -> list[str]:
        return [day.overnight_stop for day in plan.itinerary[:-1]]

    def mentions(plan: TripPlan, pattern: str) -> int:
        return len(re.findall(pattern, " ".join(day.description for day in plan.itinerary), re.IGNORECASE))

    def longest(plan: TripPlan) -> int:
        return max(day.drive_minutes for day in plan.itinerary)

    def on_day(plan: TripPlan, number: int) -> Any:
        return plan.itinerary[min(number, len(plan.itinerary)) - 1]

    car, days = new.vehicle, new.itinerary
    of_the_car: dict[str, Callable[[Any], bool]] = {
        "model": lambda word: word.lower() in car.model.lower(),
        "not_model": lambda word: word.lower() not in car.model.lower(),
        "automatic": lambda wanted: car.automatic == wanted,
        "fuel": lambda fuel: car.fuel == fuel,
        "type_has": lambda word: word.lower() in car.type.lower(),
        "type_lacks": lambda word: word.lower() not in car.type.lower(),
        "boot": lambda way: compares(way, car.boot_litres, old.vehicle.boot_litres),
    }
    of_each: dict[str, Callable[..., bool]] = {
        "visits": lambda name: bool(days_at(name) or nights(new, name)),
        "not_visits": lambda name: not (days_at(name) or nights(new, name)),
        "nights": lambda name, count: compares(count, nights(new, name), nights(old, name)),
        "night": lambda number, name: is_at(name, on_day(new, int(number)).stops[-1]),
        "on_day": lambda name, number: number in days_at(name),
        "mentions": lambda words, way: compares(way, mentions(new, words), mentions(old, words)),
        "car": lambda check, value: of_the_car[check](value),
        "days": lambda count: compares(count, len(days), len(old.itinerary)),
        "shorter_day": lambda n: on_day(new, n).drive_minutes < on_day(old, n).drive_minutes,
        "lighter_day": lambda n: (
            sum(s.visit for s in on_day(new, n).stops) < sum(s.visit for s in on_day(old, n).stops)
        ),
        "longest_drive": lambda most: (
            longest(new) <= most if isinstance(most, int) else compares(most, longest(new), longest(old))
        ),
        "reversed": lambda _: beds(new) == beds(old)[::-1] and days[0].stops != old.itinerary[0].stops,
        "starts": lambda name: is_at(name, days[0].stops[0]),
        "ends": lambda name: is_at(name, days[-1].stops[-1]),
        "cost": lambda way: compares(way, new.costs.total, old.costs.total),
        "travelers": lambda count: new.summary.travelers == count,
        "month": lambda month: days[0].date.month == month,
        "first_day": lambda day: str(days[0].date) == day,
        "flight": lambda hour: any(f"flight home at {hour}:00" in wish.understood_as for wish in new.wishes),
    }
    for key, value in expect.items():
        if isinstance(value, dict):
            yield from (of_each[key](*pair) for pair in value.items())
        else:
            yield from map(of_each[key], value if isinstance(value, list) else [value])


def lines(path: Path, show: bool) -> None:
    plans = {row["name"]: row for row in rows(CASES / "plans.jsonl")}
    cases, right, opposite = rows(path), 0, 0
    for case in cases:
        request = TripRequest.model_validate(plans[case["plan"]]["request"])
        stored = TripPlan.model_validate(plans[case["plan"]]["plan"])
        # The same days in today's words, so that only the line makes a difference to them.
        old = planned(follow_up(request, "in miles", stored))
        try:
            new = planned(follow_up(request, case["line"], stored))
        except InvalidRequest as refusal:
            new = old.model_copy(update={"changed": (f"Refused: {refusal}",)})
        as_meant = all(checks(old, new, case["expect"]))
        # A check of the opposite that the old plan already meets says nothing about the line.
        pairs = zip(checks(old, new, case["opposite"]), checks(old, old, case["opposite"]), strict=True)
        wrong_way = any(now and not before for now, before in pairs)
        right, opposite = right + (as_meant and not wrong_way), opposite + wrong_way
        if show and (wrong_way or not as_meant):
            print(f"{'OPPOSITE' if wrong_way else 'missed'}: {case['plan']}: {case['line']}")
            print(f"    {case['expect']}\n    {' '.join(new.changed)}")
    print(f"{right} of {len(cases)} lines do as meant, and {opposite} do the opposite.")


def speed() -> None:
    """Each edit's CPU over that of its own first plan, the making of the next request included."""
    ratios: dict[str, list[float]] = {}
    for row in rows(CASES / "plans.jsonl"):
        planned(TripRequest.model_validate(row["request"] | {"days": 5, "preferences": ""}))  # loads the area
        request, began = TripRequest.model_validate(row["request"]), time.process_time()
        plan = planned(request)
        first, bed = time.process_time() - began, plan.itinerary[1].overnight_stop
        longest = max(plan.itinerary, key=lambda day: day.drive_minutes).day
        changes = [
            {"op": "add", "place": plan.left_out[0].name if plan.left_out else bed},
            {"op": "remove", "place": bed},
            {"op": "nights", "place": bed, "nights": 4},
            {"op": "sleep", "insteadOf": bed},
            {"op": "split", "day": longest},
            {"op": "reverse"},
            {"op": "set", "field": "days", "value": request.days - 1},
            f"we would get bored in {bed}, so a night less there please",
        ]
        for change in changes:
            began = time.process_time()
            try:
                planned(
                    follow_up(request, change, plan)
                    if isinstance(change, str)
                    else edit(request, [change], plan)
                )
            except InvalidRequest:
                continue
            name = "a line" if isinstance(change, str) else str(change["op"])
            ratios.setdefault(name, []).append((time.process_time() - began) / first)
    for name, each in ratios.items():
        print(
            f"{name}: median {median(each):.2f}, at worst {max(each):.2f} of a first plan, over {len(each)}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=Path, default=CASES / "edits.jsonl")
    parser.add_argument("--show", action="store_true", help="list the misses")
    parser.add_argument("--speed", action="store_true")
    given = parser.parse_args()
    world.warm_up()
    speed() if given.speed else lines(given.cases, given.show)
