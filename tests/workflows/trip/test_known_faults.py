"""Model-written requests that once gave a wrong plan, each with what a right plan has."""

import json
from pathlib import Path

import pytest

from tests.support.trips import run
from tripdemo.trip import TripRequest
from tripdemo.world.atlas.land import straight_km


def cases_in(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


def is_near(stops, place):
    _, lat, lon, km = place
    return any(straight_km(stop.lat, stop.lon, lat, lon) <= km for stop in stops)


def broken(plan, expect):
    stops = [stop for day in plan.itinerary for stop in day.stops]
    beds = [day.stops[-1] for day in plan.itinerary[:-1]]
    words = " ".join(day.description for day in plan.itinerary).casefold()
    holds = {
        "starts_near": lambda place: is_near(stops[:1], place),
        "ends_near": lambda place: is_near(stops[-1:], place),
        "near": lambda place: is_near(stops, place),
        "not_near": lambda place: not is_near(stops, place),
        "no_words": lambda phrase: phrase.casefold() not in words,
        "max_drive_minutes": lambda most: max(day.drive_minutes for day in plan.itinerary) <= most,
        "min_total_km": lambda least: plan.summary.km >= least,
        "max_total_km": lambda most: plan.summary.km <= most,
        "nights": lambda place: sum(is_near([bed], place[:4]) for bed in beds) >= place[4],
        "max_beds": lambda most: len({bed.name for bed in beds}) <= most,
        "not_kept": lambda _: any(wish.status == "not_kept" for wish in plan.wishes),
        "rental_zero": lambda zero: (plan.costs.rental == 0) == zero,
    }
    each = {
        key: value if key in ("near", "not_near", "no_words") else [value] for key, value in expect.items()
    }
    return [(key, value) for key, values in each.items() for value in values if not holds[key](value)]


@pytest.mark.parametrize(
    "case",
    [case for case in cases_in("known_faults.jsonl") if not case.get("needsModel")],
    ids=lambda case: case["request"]["destination"],
)
async def test_the_plan_is_right(case):
    plan = (await run(TripRequest.model_validate(case["request"]))).output
    assert broken(plan, case["expect"]) == []


OF_THE_READING = ("starts_near", "ends_near", "rental_zero")


@pytest.mark.parametrize(
    "case",
    [case for case in cases_in("travellers.jsonl") if not case.get("needsModel")],
    ids=lambda case: case["request"]["destination"],
)
async def test_a_travellers_ends_and_car_are_right_once_the_question_of_the_car_is_answered(case):
    plan = (await run(TripRequest.model_validate(case["request"]), at_limit="best")).output
    if any("own vehicle" in question.text for question in plan.questions):
        answered = case["request"] | {"ownCar": case["expect"].get("rental_zero", False)}
        plan = (await run(TripRequest.model_validate(answered), at_limit="best")).output
    assert broken(plan, {key: value for key, value in case["expect"].items() if key in OF_THE_READING}) == []


@pytest.mark.parametrize(
    "destination", ["iceland", "Namibia", "Tuscany", "Rajasthan", "Canadian Rockies", "Yucatan"]
)
async def test_a_travellers_beds_and_stops_are_right(destination):
    (case,) = (case for case in cases_in("travellers.jsonl") if case["request"]["destination"] == destination)
    plan = (await run(TripRequest.model_validate(case["request"]), at_limit="best")).output
    assert broken(plan, case["expect"]) == []
