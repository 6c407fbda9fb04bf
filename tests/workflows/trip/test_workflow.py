"""The whole workflow on the rules engine."""

import random

import pytest

from tests.support.spans import of_type, outline
from tests.support.trips import assert_sound, in_car_loop, plan, request, run
from tripdemo import world
from tripdemo.errors import InvalidRequest, QualityNotMet
from tripdemo.flow import Escalation, Fork
from tripdemo.models import Engine
from tripdemo.trace import Trace
from tripdemo.trace.recorder import current
from tripdemo.trip import BUDGETS, EXAMPLES, TRIP_TYPES, VOTING, build, cars_for, pick_vehicle
from tripdemo.workflows.trip.wishes import reader

LADEN = {"destination": "Tuscany", "days": 4, "preferences": "a dog and a pushchair"}


async def test_the_steps_run_as_they_are_drawn():
    result = await run(request(**LADEN))
    assert outline(result.events) == [
        "planTrip",
        "  wishReader",
        "    noteReader",
        "  research",
        "    vehicleAdvisor",
        "    routePlanner",
        "  routeReviewLoop",
        "    routeEvaluators #1",
        "      wishes #1",
        "      season #1",
        "      pace #1",
        "      highlights #1",
        "  refine",
        "    vehicleReviewLoop",
        "      vehicleEvaluators #1",
        "        comfort #1",
        "        cost #1",
        "        fuel #1",
        "      vehicleReviser #1",
        "      vehicleEvaluators #2",
        "        comfort #2",
        "        cost #2",
        "        fuel #2",
        "    itineraryWriter",
        "  costEstimator",
        "    estimateRental",
    ]
    assert [event.tier for event in of_type(result.events, "model_chosen")] == ["enhanced"]
    noted = {
        (span.name, e.topic) for span in Trace(result.events).walk() for e in of_type(span.events, "noted")
    }
    assert noted == {
        ("noteReader", "actor"),
        ("vehicleAdvisor", "skill"),
        ("comfort", "facts"),
        ("cost", "facts"),
        ("fuel", "facts"),
    }


async def test_the_examples_are_sound_and_show_both_panels_at_work_and_a_pass_in_the_first_round():
    revisions = []
    for example in EXAMPLES.values():
        made = (await run(example)).output
        assert_sound(made, example)
        assert {wish.status for wish in made.wishes} <= {"kept"}
        assert made.route_review.passed and not made.budget.shortfall
        revisions.append((made.route_review.revisions > 0, made.revisions > 0))
    assert revisions[0] == (True, True)
    assert (False, False) in revisions


@pytest.mark.parametrize("seed", range(20))
async def test_varied_trips_are_sound(seed):
    pick = random.Random(seed)
    asked = request(
        destination=pick.choice(["Provence", "Iceland", "Utah", "Morocco", "Graz", "Tasmania"]),
        days=pick.choice([1, 2, 5, 9, 30]),
        travelers=seed % 10 + 1,
        tripType=pick.choice(list(TRIP_TYPES)),
        budget=pick.choice([*BUDGETS, 300]),
        preferences=pick.choice(["", "electric", "a dog, no SUV"]),
        options={"voting": pick.choice(list(VOTING)), "terrainJudge": seed % 2},
    )
    made = (await run(asked, at_limit="best")).output
    assert_sound(made, asked)
    assert [vote.judge for vote in made.evaluation.votes] == ["comfort", "cost", "fuel", "terrain"][
        : 3 + seed % 2
    ]
    for day in made.itinerary:
        assert all(stop.name in f"{day.title} {day.description}" for stop in day.stops[1:])


async def test_an_electric_car_gets_its_charging_time():
    made = await plan(
        destination="Paris to Marseille", travelers=9, tripType="roadtrip", preferences="electric"
    )
    longest = max(made.itinerary, key=lambda day: day.drive_km)
    assert longest.charge_minutes > 0
    assert longest.description.endswith("on the way for charging.")


async def test_a_wish_that_suits_the_road_badly_is_kept_with_a_warning():
    made = await plan(destination="Namibia", days=10, tripType="adventure", preferences="a hatchback")
    assert all(any(words in warning for warning in made.warnings) for words in ("sits low", "Pack light"))


async def test_a_refused_car_can_be_priced_anyway_without_running_again():
    asked, events = request(options={"threshold": 9.9}), []
    with pytest.raises(QualityNotMet) as refused:
        await run(asked, events=events)
    tried = [event.candidate["model"] for event in of_type(in_car_loop(events), "round_decided")]
    assert len(set(tried)) == 4
    result = await run(asked, fork=Fork(events, 5), at_limit="best")
    assert result.output.vehicle == refused.value.details["bestAttempt"]["vehicle"]
    assert not result.output.passed
    assert "did not pass" in result.output.warnings[0]
    assert_sound(result.output, asked)
    ran = [s.name for s in Trace(result.events).walk() if s.started.kind == "agent" and not s.started.reused]
    assert ran == ["costEstimator"]


async def test_a_person_can_pick_the_car_of_a_fork():
    asked = request(options={"threshold": 1})
    fork = Fork((await run(asked)).events, 1, candidate=pick_vehicle(asked, "toyota rav4"))
    assert (await run(asked, fork=fork)).output.vehicle.model == "Toyota RAV4"


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        ("Vermont", "not in the fleet"),
        ("Mazda MX-5", "too few"),
        ("Volvo XC90", "luxury"),
        ("Nissan Qashqai", "no SUV"),
    ],
)
def test_a_pick_meets_the_guardrails(model, reason):
    asked = request(budget="economy", preferences="no SUV")
    with pytest.raises(InvalidRequest, match=reason):
        pick_vehicle(asked, model)
    assert model not in cars_for(asked)
    assert [pick_vehicle(asked, name).model for name in cars_for(asked)] == cars_for(asked)


async def test_comparisons_can_change_the_judges_and_the_escalation():
    alone = await run(
        request(**LADEN), judges=["comfort"], escalation=Escalation("never", lambda score: False)
    )
    assert {event.judge for event in of_type(in_car_loop(alone.events), "vote_cast")} == {"comfort"}
    assert {event.tier for event in of_type(in_car_loop(alone.events), "model_chosen")} == {"base"}
    unreviewed = await run(request(**LADEN), judges=[])
    assert (unreviewed.output.evaluation, of_type(in_car_loop(unreviewed.events), "vote_cast")) == (None, [])


async def test_all_reading_and_planning_happens_once_and_in_a_step(monkeypatch):
    seen = []

    def watch(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *a, **k: seen.append((name, current().node)) or real(*a, **k)
        )

    watch(world, "plan_route")
    watch(reader, "read_english")
    asked = request(
        destination="Lisbon to Porto", preferences="tiles, own car", options={"routeReview": False}
    )
    workflow = build(asked, Engine("rules"))
    assert seen == []
    result = await workflow.run({"request": asked})
    assert seen == [
        ("read_english", "planTrip/wishReader/proseReader"),
        ("plan_route", "planTrip/research/routePlanner"),
    ]
    skipped = [event.text for event in of_type(result.events, "noted") if event.topic == "skipped"]
    assert skipped == ["vehicleReviewLoop was skipped. It runs only if the car is hired."]
