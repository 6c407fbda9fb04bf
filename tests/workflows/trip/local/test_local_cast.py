import re

import pytest

from tests.support.chat_server import ChatServer, Reply
from tests.support.local_engine import faithful, kind_of, local_engine, question_of, small_model
from tests.support.trips import assert_sound, request, run
from tripdemo.trace import Trace
from tripdemo.trace.events import ModelChosen, Noted, VoteCast
from tripdemo.workflows.trip.casts.local.scoring import ANCHORS, score
from tripdemo.workflows.trip.casts.local.verdicts import verdicts

CRAMMED = {"days": 8, "preferences": "two kids and a pushchair"}


async def planned(handler, **fields):
    with ChatServer(handler) as server:
        result = await run(request(**fields), local_engine(server), at_limit="best")
    return result, server.requests


def notes(result, topic):
    return [event for event in result.events if isinstance(event, Noted) and event.topic == topic]


def actors(result):
    return {span.name: span.actor for span in Trace(result.events).walk()}


async def test_a_crammed_car_is_revised_into_a_sound_plan():
    result, _ = await planned(small_model(), **CRAMMED)
    assert_sound(result.output, request(**CRAMMED))
    assert result.output.passed and result.output.revisions >= 1
    assert not notes(result, "fallback")
    assert result.output.vehicle.reasoning.startswith(f"Today, {result.output.vehicle.model}")


async def test_each_role_is_played_by_the_model_that_its_setting_names(monkeypatch):
    roles = ("vehicleAdvisor", "comfort", "itineraryWriter", "routePlanner")
    result, _ = await planned(small_model())
    assert [actors(result)[role] for role in roles] == ["small", "large", "small", "rules"]
    for name, tier in {"ADVISOR": "Enhanced", "JUDGE": "base", "WRITER": "enhanced"}.items():
        monkeypatch.setenv(f"TRIPDEMO_LOCAL_{name}", tier)
    result, bodies = await planned(small_model(), options={"maxRevisions": 0})
    assert [actors(result)[role] for role in roles] == ["large", "small", "large", "rules"]
    assert {kind_of(body): body["model"] for body in bodies} == {
        "pick": "large",
        "score": "small",
        "say": "large",
    }


@pytest.mark.parametrize(("mark", "model"), [(0, "large"), (10, "small")])
async def test_the_chosen_reviser_makes_the_pick(mark, model):
    result, bodies = await planned(small_model(), **CRAMMED, options={"escalateAbove": mark})
    assert {event.actor for event in result.events if isinstance(event, ModelChosen)} == {model}
    assert {body["model"] for body in [body for body in bodies if kind_of(body) == "pick"][1:]} == {model}


async def test_the_model_and_not_the_rules_chooses_from_the_shortlist():
    cars = set()
    for letter in "ABC":
        result, _ = await planned(small_model(letter=letter), options={"threshold": 0})
        odds = notes(result, "shortlist")[0].data
        assert odds[result.output.vehicle.model] == pytest.approx(0.8)
        cars.add(result.output.vehicle.model)
    assert len(cars) == 3


async def test_a_score_is_the_models_own_and_the_trace_has_what_it_was_told():
    usual = small_model()

    def contrary(body):
        anchor = any(question_of(body) in anchors for anchors in ANCHORS.values())
        return usual(body) if anchor or kind_of(body) != "score" else Reply("1", probabilities={"1": 1.0})

    result, bodies = await planned(contrary, **CRAMMED, options={"maxRevisions": 1})
    asked = [question_of(body) for body in bodies if kind_of(body) == "score"]
    votes = [event for event in result.events if isinstance(event, VoteCast)]
    told = [note.data["told"] for note in notes(result, "score")]
    assert len(told) == len(votes) == 6 and set(told) <= set(asked)
    assert not any(re.search(r"\d", facts) for facts in asked)
    assert {vote.score for vote in votes} == {1}


@pytest.mark.parametrize("digits", [("6", "4"), ("9", "7"), ("3", "2")])
async def test_any_models_range_is_stretched_to_the_anchors_once(digits):
    with ChatServer(small_model(digits=digits)) as server:
        model = local_engine(server).enhanced
        assert {facts: await score(model, "fuel", facts) for facts in ANCHORS["fuel"]} == ANCHORS["fuel"]
        assert 7.5 < await score(model, "fuel", "Its fuel use is nearly the best.") < 9.5
        assert len(server.requests) == 2 * len(ANCHORS["fuel"]) + 1


async def test_a_judge_that_gets_the_anchors_backwards_is_not_calibrated_and_the_trace_says_so():
    result, _ = await planned(small_model(digits=("4", "6")), options={"maxRevisions": 0})
    assert sum("not calibrated" in note.text for note in notes(result, "fallback")) == 3
    assert not result.output.passed


@pytest.mark.parametrize(
    "say",
    [
        lambda q: faithful(q)[:-1] + " near Naples.",
        lambda q: faithful(q)[:-3],
        lambda q: faithful(q) + " Pay 40.",
    ],
)
async def test_a_faulty_sentence_is_replaced_visibly(say):
    result, bodies = await planned(small_model(say=say), options={"threshold": 0})
    plan, by_rules = result.output, (await run(request())).output
    assert [day.description for day in plan.itinerary] == [day.description for day in by_rules.itinerary]
    assert plan.vehicle.reasoning.startswith("It has ")
    assert len(notes(result, "fallback")) == sum(kind_of(body) == "say" for body in bodies) > 1
    assert any(note.startswith("Rules wrote") for note in plan.notes)


async def test_a_long_trip_costs_at_most_a_sentence_a_day_and_only_the_last_message_varies():
    result, bodies = await planned(small_model(), destination="Italy", days=30, options={"threshold": 0})
    written = [note.data["sentence"] for note in notes(result, "sentence")][1:]
    assert 10 < len(written) <= 30
    assert all(any(sentence in day.description for day in result.output.itinerary) for sentence in written)
    assert len({str(body["messages"][:-1]) for body in bodies}) == 3


async def test_the_only_car_on_offer_needs_no_choice():
    fields = {"travelers": 9, "preferences": "electric", "options": {"threshold": 10, "maxRevisions": 1}}
    result, bodies = await planned(small_model(), **fields)
    assert_sound(result.output, request(**fields))
    assert "pick" not in map(kind_of, bodies)


async def test_the_verdicts_follow_the_figures():
    from tripdemo.workflows.trip.review.car.situation import situation_of
    from tripdemo.world.prices.fleet import find_car

    trip = situation_of(request(**CRAMMED), (await run(request(**CRAMMED))).scope["route"])
    assert "The boot is terribly small" in verdicts("comfort", trip, find_car("Toyota Yaris"))
    assert "does not suit" in verdicts("cost", trip, find_car("Toyota Yaris"))
    assert verdicts("cost", trip, trip.cheapest) == "It has the best value."
    thirstiest = max(trip.party.cars, key=lambda car: car.co2)
    assert verdicts("fuel", trip, thirstiest) == "Its fuel use is terribly high, a disaster."
    longest = max(trip.party.cars, key=lambda car: car.length_m)
    assert "its length" in verdicts("terrain", trip, longest)
