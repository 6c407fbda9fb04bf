"""Over random plans and chains of edits: what an edit does not name stays, or the plan says why not."""

import random
from collections import Counter

import pytest

from tests.support.routes import day_faults, km
from tests.support.trips import request, run
from tripdemo.errors import InvalidRequest
from tripdemo.trip import TRIP_TYPES, cars_for, edit
from tripdemo.workflows.trip.review.route.journey import known_near
from tripdemo.world.atlas.spelling import fold

DESTINATIONS = (
    "Tuscany", "Portugal", "Scottish Highlands", "Norway", "Utah", "Namibia", "Japan", "Crete", "Ohio",
    "Paris to Nice", "Wild Atlantic Way", "Swiss Alps", "New Zealand", "Costa Rica",
)  # fmt: skip
WISHES = (
    "",
    "",
    "beaches",
    "at most 4 hours a day",
    "one base",
    "no hiking",
    "flight home at 4pm",
    "automatic",
)
EDITS_A_PLAN = 8


def beds(plan):
    return [day.overnight_stop for day in plan.itinerary[:-1]]


def visits(plan):
    return {stop.name for day in plan.itinerary for stop in day.stops if stop.visit}


def random_edit(pick, asked, plan):
    """The edit, and the places that it names."""
    stop = pick.choice([stop for day in plan.itinerary for stop in day.stops])
    near = [p for p in known_near(stop.lat, stop.lon, 110) if p.name not in (*visits(plan), *beds(plan))]
    # The guide has a few places twice, with and without beds or accents.
    near = [
        p
        for p in near
        if sum(fold(p.name) == fold(other.name) for other in known_near(p.lat, p.lon, 15)) == 1
    ]
    new = pick.choice(near).name if near else stop.name
    town = pick.choice([place.name for place in near if not place.sight] or [stop.name])
    bed, other = (pick.choice(beds(plan) or [stop.name]) for _ in range(2))
    days = [pick.randint(1, asked.days) for _ in range(2)]
    return pick.choice(
        [
            ({"op": "add", "place": new}, {new}),
            ({"op": "remove", "place": stop.name}, {stop.name}),
            ({"op": "nights", "place": bed, "nights": pick.randint(0, 4)}, {bed}),
            ({"op": "nights", "place": town, "nights": pick.randint(1, 2)}, {town}),
            (
                {"op": "nights", "place": bed, "nights": beds(plan).count(bed) + 1, "from": other},
                {bed, other},
            ),
            ({"op": "sleep", "place": town, "insteadOf": bed}, {town, bed}),
            ({"op": "split", "day": days[0]}, set()),
            ({"op": "reverse"}, set()),
            ({"op": "swap", "day": days[0], "with": days[1]}, set()),
            ({"op": "car", "model": pick.choice(cars_for(asked))}, set()),
            ({"op": "set", "field": "budget", "value": pick.choice(["comfortable", "luxury", 4321])}, set()),
            (
                {"op": "set", "field": "days", "value": min(30, max(1, asked.days + pick.choice((-1, 1))))},
                set(),
            ),
        ]
    )


def assert_done(change, old, new):
    before, after, op, place = beds(old), beds(new), change["op"], change.get("place")
    if op == "add":
        assert place in visits(new)
    elif op == "remove":
        assert place not in (*visits(new), *after)
    elif op == "nights":
        assert after.count(place) == change["nights"]
        if "from" in change:
            assert after.count(change["from"]) == before.count(change["from"]) - 1
    elif op == "sleep":
        place = next(
            (
                line.removesuffix(".").partition(" are in ")[2]
                for line in new.changed
                if "The beds for" in line
            ),
            place,
        )
        assert (after.count(place), after.count(change["insteadOf"])) == (
            before.count(place) + before.count(change["insteadOf"]),
            0,
        )
    elif op == "split":
        day = change["day"]
        assert len(after) == len(before) + 1
        assert [d.legs for d in new.itinerary[: day - 1]] == [d.legs for d in old.itinerary[: day - 1]]
    elif op == "reverse":
        assert (after, new.summary.km) == (before[::-1], old.summary.km)
    elif op == "car":
        assert new.vehicle.model == change["model"]
    elif change.get("field") == "days":
        assert len(new.itinerary) == change["value"]


def assert_the_rest_stays(change, named, asked, old, new):
    """Whatever else changed is named in a reason."""
    reasons = " ".join(asked.keep.said)
    assert set(asked.keep.said) <= set(new.changed)
    if "planned again" in reasons:
        assert change["op"] == "set"
        return
    lost, gained = Counter(beds(old)) - Counter(beds(new)), Counter(beds(new)) - Counter(beds(old))
    if change["op"] == "split":
        gained = Counter(list(gained.elements())[1:])
    unexplained = {*lost, *gained, *(visits(old) ^ visits(new))} - named
    assert [name for name in unexplained if name not in reasons] == []
    assert new.vehicle.model == old.vehicle.model or change["op"] == "car"
    if change["op"] in ("add", "remove", "sleep", "reverse", "swap", "car") or "from" in change:
        assert len(new.itinerary) == len(old.itinerary) or " longer, " in reasons
    if change["op"] == "car" or change.get("field") == "budget":
        assert [(d.description.partition(" Allow")[0], d.legs) for d in new.itinerary] == [
            (d.description.partition(" Allow")[0], d.legs) for d in old.itinerary
        ]
    kept = {(leg.start, leg.end): leg for day in old.itinerary for leg in day.legs}
    assert all(kept.get((leg.start, leg.end), leg).km == leg.km for day in new.itinerary for leg in day.legs)


@pytest.mark.parametrize("seed", range(len(DESTINATIONS)))
async def test_an_edit_changes_only_what_it_names(seed):
    pick = random.Random(seed)
    asked = request(
        destination=DESTINATIONS[seed % len(DESTINATIONS)],
        days=pick.randint(5, 14),
        travelers=pick.randint(1, 5),
        tripType=pick.choice(list(TRIP_TYPES)),
        budget="luxury",
        startDate=f"2031-{pick.randint(1, 12):02}-05",
        preferences=pick.choice(WISHES),
    )
    plan, made = (await run(asked, at_limit="best")).output, 0
    limit = max(360, *(day.drive_minutes for day in plan.itinerary))
    for _ in range(EDITS_A_PLAN):
        change, named = random_edit(pick, asked, plan)
        try:
            changed = edit(asked, [change], plan)
        except InvalidRequest as refusal:
            assert refusal.message.endswith(".")
            continue
        new = (await run(changed)).output
        print(change, new.changed)
        assert_done(change, plan, new)
        assert_the_rest_stays(change, named, changed, plan, new)
        assert [fault for day in new.itinerary for fault in day_faults(day, limit)] == []
        assert all(
            km(a.stops[-1], b.stops[0]) == 0 for a, b in zip(new.itinerary, new.itinerary[1:], strict=False)
        )
        assert new.route_review.revisions == new.revisions == 0
        asked, plan, made = changed, new, made + 1
    assert made >= 2
