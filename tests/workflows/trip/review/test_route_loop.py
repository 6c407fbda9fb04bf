"""The route's loop in the whole workflow."""

import pytest

from tests.support.chat_server import ChatServer, error, prompt_of, schema_of
from tests.support.local_engine import local_engine, question_of, small_model
from tests.support.spans import of_type
from tests.support.trips import request, run
from tripdemo.flow import Fork
from tripdemo.models import Engines
from tripdemo.testing import ScriptedModel
from tripdemo.trace import Trace
from tripdemo.workflows.trip.casts.hosted import HostedCast
from tripdemo.workflows.trip.review.route.suitability import Outing

COUPLE = {"travelers": 2, "tripType": "romantic", "days": 4}


def visited(result):
    return [stop.name for day in result.output.itinerary for stop in day.stops if stop.visit]


def actors(result):
    return {span.name: span.actor for span in Trace(result.events).walk() if span.started.kind == "agent"}


def asks_for(body, field):
    return field in (schema_of(body) or {}).get("properties", {})


@pytest.fixture
async def a_stop():
    """One that the planner chooses of its own accord, in mid-trip."""
    days = (await run(request(**COUPLE))).output.itinerary
    return next(
        stop for day in days[1:] for stop in day.stops[1:] if stop.visit and stop.note in day.description
    )


async def test_without_the_loop_there_is_no_review():
    result = await run(request(options={"routeReview": False}))
    assert result.output.route_review is None
    assert "season" not in actors(result)


async def test_a_wish_that_cannot_be_kept_gives_the_best_route_marked_as_not_passed():
    plan = (await run(request(preferences="must see Oslo"))).output
    assert not plan.route_review.passed
    assert plan.passed
    assert plan.warnings[0].startswith("The route did not pass its review. Day ")
    assert "Oslo" in plan.warnings[0]
    assert [vote.judge for vote in plan.route_review.votes] == ["wishes", "season", "pace", "highlights"]


async def test_the_local_judge_gets_a_stop_replaced_and_is_asked_about_no_stop_twice(a_stop):
    with ChatServer(small_model(objects_to=[a_stop.note])) as server:
        result = await run(request(**COUPLE), local_engine(server))
    assert a_stop.name not in visited(result)
    assert result.output.route_review.revisions
    assert not any(a_stop.name in warning for warning in result.output.warnings)
    questions = [question_of(body) for body in server.requests]
    assert len(questions) == len(set(questions))
    by_a_model = {name for name, actor in actors(result).items() if not actor.startswith(("rules", "code"))}
    assert by_a_model == {"suitability"}


async def test_a_stop_that_was_asked_for_is_not_the_model_s_to_fault(a_stop):
    with ChatServer(small_model(objects_to=[a_stop.note])) as server:
        result = await run(request(preferences=f"must see {a_stop.name}", **COUPLE), local_engine(server))
    assert a_stop.name in visited(result)


async def test_a_hosted_judge_complains_and_a_hosted_reviser_proposes_what_code_then_checks(a_stop):
    offered = []

    def handler(body):
        if asks_for(body, "misfits"):
            named = [a_stop.name, "Atlantis"] if f"{a_stop.name}: " in prompt_of(body) else []
            return {"misfits": [{"place": name, "why": "Too steep for you"} for name in named]}
        if asks_for(body, "take_in"):
            offered.extend(schema_of(body)["properties"]["leave_out"]["items"]["enum"])
            return {"leave_out": ["Nowhere"], "take_in": ["Arezzo", "Borgo Inventato", "arezzo"]}
        return {"stops": []} if asks_for(body, "stops") else None

    with ChatServer(handler) as server:
        result = await run(request(**COUPLE), Engines(server.settings()).get("openai"))
    vote = next(vote for vote in of_type(result.events, "vote_cast") if vote.judge == "suitability")
    assert vote.suggestions.endswith(f", {a_stop.name}: Too steep for you.")
    assert "Atlantis" not in vote.suggestions
    assert a_stop.name not in visited(result)
    assert result.scope["route"].brief.proposed[-1] == "Arezzo"
    assert result.scope["route"].reasoning.count("take in Arezzo") == 1
    assert a_stop.name in offered
    assert {actors(result)[name] for name in ("wishes", "season", "pace", "highlights")} == {"rules"}


async def test_a_model_judge_that_fails_abstains():
    with ChatServer(lambda body: error(400, "no") if asks_for(body, "misfits") else None) as server:
        result = await run(request(**COUPLE), Engines(server.settings()).get("openai"))
    assert {event.judge for event in of_type(result.events, "abstained")} == {"suitability"}
    assert len(result.output.route_review.votes) == 4
    assert any("rules alone voted" in warning for warning in result.output.warnings)


async def test_a_revised_route_is_reused_by_a_fork_of_the_car_and_can_be_forked_itself(a_stop):
    with ChatServer(small_model(objects_to=[a_stop.note])) as server:
        asked, engine = request(**COUPLE), local_engine(server)
        first = await run(asked, engine)
        calls = len(server.requests)
        of_the_car = await run(asked, engine, fork=Fork(first.events, 1))
        assert len(server.requests) == calls
        of_the_route = await run(asked, engine, fork=Fork(first.events, 2, loop="routeReviewLoop"))
    assert of_the_car.output == of_the_route.output == first.output


@pytest.mark.parametrize(
    ("quoted", "counts"), [("Bad knees", True), ("afraid of heights", False), ("", False)]
)
async def test_a_models_complaint_counts_only_if_it_quotes_the_travellers(quoted, counts):
    model = ScriptedModel({"misfits": [{"place": "Siena", "their_words": quoted, "why": "Too steep"}]})
    outings = [Outing(1, "June", "Siena", "Climb the tower.")]
    complaints = await HostedCast(model, model).unsuited(request(preferences="wine, bad knees"), outings)
    assert bool(complaints) == counts
