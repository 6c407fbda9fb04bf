"""Lines that 3e00e97 got wrong, each made on the very plan that it gave then."""

import json
from pathlib import Path

import pytest

from tests.support.trips import run
from tripdemo.trip import TripPlan, TripRequest, follow_up

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "followups.jsonl").read_text("utf-8").splitlines()]
STORED = (HERE.parents[3] / "benchmarks/cases/plans.jsonl").read_text("utf-8").splitlines()
PLANS = {row["name"]: row["plan"] for row in map(json.loads, STORED)}


def beds(plan):
    return [day.overnight_stop for day in plan.itinerary[:-1]]


def visits(plan, day=None):
    return {s.name for each in plan.itinerary if day in (None, each.day) for s in each.stops if s.visit}


def with_nights(plan, **moved):
    return [moved.get(bed.replace(" ", "_"), bed) for bed in beds(plan)]


MEANT = [
    lambda old, new: len(new.itinerary) == 10 and new.itinerary[1].drive_minutes < 200,
    lambda old, new: (beds(new).count("Galway"), beds(new).count("Dingle"), len(beds(new))) == (2, 2, 8),
    lambda old, new: "onvertible" not in new.vehicle.type and beds(new) == beds(old),
    lambda old, new: set(beds(new)) == {"Pienza"},
    lambda old, new: set(beds(new)) == {"Siena"},
    lambda old, new: (visits(new, 3), visits(new, 5)) == ({"San Gimignano"}, {"Siena"}),
    lambda old, new: beds(new) == with_nights(old, Walvis_Bay="Swakopmund") and visits(new) == visits(old),
    lambda old, new: (beds(new).count("Spitzkoppe"), beds(new).count("Etosha National Park")) == (2, 4),
    lambda old, new: beds(new) == beds(old)[::-1],
    lambda old, new: "Hilux" in new.vehicle.model and beds(new) == beds(old),
    lambda old, new: visits(new) == visits(old) - {"Tulum"} and "Tulum" not in beds(new),
    lambda old, new: beds(new)[3:5] == ["Bacalar", "Xpujil"] and visits(new) >= visits(old),
    lambda old, new: new.itinerary[-1].drive_minutes <= 60 and "flight" in new.itinerary[-1].description,
    lambda old, new: all(any(park in name for name in visits(new)) for park in ("Capitol Reef", "Arches")),
    lambda old, new: beds(new) == [*beds(old)[:-1], "Las Vegas"],
    lambda old, new: (beds(new).count("Page"), len(new.itinerary)) == (1, 14),
]


@pytest.mark.parametrize(
    ("case", "holds"), list(zip(CASES, MEANT, strict=True)), ids=[c["line"] for c in CASES]
)
async def test_the_line_does_as_meant(case, holds):
    old = TripPlan.model_validate(PLANS[case["request"]["destination"]])
    new = (await run(follow_up(TripRequest.model_validate(case["request"]), case["line"], old))).output
    assert holds(old, new), (case["meant"], new.changed)
