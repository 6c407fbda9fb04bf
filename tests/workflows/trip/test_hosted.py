"""The whole workflow through the real client, against a scripted server."""

import contextlib
from collections import Counter

import pytest

from tests.support.chat_server import ChatServer, error, prompt_of, schema_of, valid_answer
from tests.support.spans import of_type, outline
from tests.support.trips import assert_sound, run
from tests.support.trips import request as reviewed_request
from tripdemo.errors import GuardrailViolation, InvalidRequest, ModelFailed, QualityNotMet, UnknownDestination
from tripdemo.models import Engines


def request(**fields):
    """With the car's loop alone. The route's has its own tests."""
    return reviewed_request(options={"routeReview": False}, **fields)


def asks(body):
    return body["response_format"]["json_schema"]["name"]


def is_reviser(body):
    return "Already tried" in prompt_of(body)


@contextlib.contextmanager
def scripted(scores=(8,), **answers):
    """Each round's judges give that round's score. `answers` are by schema: a list in turn, or a function."""
    calls = Counter()

    def handler(body):
        kind = asks(body)
        calls[kind] += 1
        if callable(answer := answers.get(kind)):
            return answer(body)
        if answer:
            return answer[min(calls[kind], len(answer)) - 1]
        if kind == "Score":
            return {"score": scores[(calls[kind] - 1) // 3], "suggestions": f"Advice {calls[kind]}."}
        return None

    with ChatServer(handler) as server:
        engines = Engines(server.settings())
        yield server, engines.get("openai")
        engines.close()


def car(model):
    return {"model": model, "reasoning": "It will do."}


def days(*descriptions):
    return {"days": [{"title": "A day", "description": text} for text in descriptions]}


def decisions(events):
    return [(e.guardrail, e.action) for e in of_type(events, "guardrail_decided") if e.action != "accept"]


@pytest.mark.parametrize(
    ("scores", "votes", "revisions", "enhanced"),
    [((8,), 3, 0, 0), ((6, 8), 6, 1, 0), ((7, 8), 6, 1, 1), ((5, 7, 7, 8), 12, 3, 2)],
)
async def test_the_revision_table(scores, votes, revisions, enhanced):
    with scripted(scores) as (server, engine):
        result = await run(request(), engine)
    assert len(of_type(result.events, "vote_cast")) == votes
    assert (result.output.revisions, result.output.evaluation.score) == (revisions, 8)
    assert sum(map(is_reviser, server.requests)) == revisions
    assert [is_reviser(body) for body in server.requests if body["model"] == "gpt-4o"] == [True] * enhanced
    assert_sound(result.output, request())


async def test_four_sevens_are_refused_with_the_best_attempt_and_no_cost_step():
    events = []
    with scripted((7, 7, 7, 7)) as (server, engine), pytest.raises(QualityNotMet) as refused:
        await run(request(), engine, events=events)
    assert len(of_type(events, "vote_cast")) == 12
    assert [body["model"] for body in server.requests if is_reviser(body)] == ["gpt-4o"] * 3
    assert refused.value.details["bestAttempt"]["evaluation"].score == 7
    assert "  costEstimator" not in outline(events)


async def test_the_whole_span_tree():
    with scripted((7, 8)) as (_, engine):
        result = await run(request(), engine)

    def vote(n):
        judges = [
            [f"        {name} #{n}", f"          gpt-4o-mini #{n}"] for name in ("comfort", "cost", "fuel")
        ]
        return [f"      vehicleEvaluators #{n}", *(line for judge in judges for line in judge)]

    assert outline(result.events) == [
        "planTrip",
        "  wishReader",
        "    noteReader",
        "  driveCheck",
        "  research",
        "    vehicleAdvisor",
        "      gpt-4o-mini",
        "    routePlanner",
        "      gpt-4o-mini",
        "  refine",
        "    vehicleReviewLoop",
        *vote(1),
        "      vehicleReviser #1",
        "        gpt-4o #1",
        *vote(2),
        "    itineraryWriter",
        "      gpt-4o-mini",
        "  costEstimator",
        "    estimateRental",
    ]
    assert of_type(result.events, "text_streamed")


async def test_each_agent_is_given_what_it_needs():
    with scripted((5, 5, 8)) as (server, engine):
        result = await run(request(preferences="with an automatic; a quiet cabin"), engine)
    server.requests[:] = [body for body in server.requests if asks(body) != "WishReading"]
    first = {asks(body): body for body in reversed(server.requests)}
    assert set(schema_of(first["Score"])["properties"]) == {"score", "suggestions"}
    listed = schema_of(first["Itinerary"])["properties"]["days"]
    assert listed["minItems"] == listed["maxItems"] == 3
    assert all(
        "a quiet cabin" in prompt_of(body) and "# Family trips" in prompt_of(body) for body in server.requests
    )
    judged = "\n".join(prompt_of(body) for body in server.requests if asks(body) == "Score")
    facts = [fact for e in of_type(result.events, "noted") if e.topic == "facts" for fact in e.data.values()]
    assert facts
    assert all(fact in judged for fact in facts)
    last = [body for body in server.requests if is_reviser(body)][-1]
    tried = [event.candidate["model"] for event in of_type(result.events, "round_decided")][:2]
    assert all(text in prompt_of(last) for text in [*tried, *(f"Advice {n}." for n in range(1, 7))])
    assert not {*tried, "Volkswagen Golf"} & set(schema_of(last)["properties"]["model"]["enum"])


@pytest.mark.parametrize(
    ("model", "guardrail"),
    [
        ("Vermont", "in_fleet"),
        ("Mazda MX-5", "seats_party"),
        ("Volvo XC90", "suits_budget"),
        ("Kia Sportage", "keeps_wishes"),
    ],
)
async def test_a_bad_car_is_sent_back_on_the_first_pick_and_on_a_revision(model, guardrail):
    answers = [car(model), car("Renault Clio"), car(model), car("Dacia Jogger")]
    with scripted((5, 8), Car=answers) as (server, engine):
        result = await run(request(budget="economy", preferences="no SUV"), engine)
    assert decisions(result.events) == [(guardrail, "retry")] * 2
    assert model in [body for body in server.requests if asks(body) == "Car"][1]["messages"][-1]["content"]
    assert result.output.vehicle.model == "Dacia Jogger"


@pytest.mark.parametrize("answers", [{"Car": [car("Vermont")]}, {"Itinerary": [days("Too few.")]}])
async def test_three_bad_answers_are_a_guardrail_violation(answers):
    with scripted(**answers) as (server, engine), pytest.raises(GuardrailViolation):
        await run(request(), engine)
    assert sum(asks(body) in answers for body in server.requests) == 3


async def test_a_model_that_rambles_has_a_limit_on_every_call():
    with scripted((6, 8)) as (server, engine):
        await run(request(days=4), engine)
    assert {asks(body): body["max_tokens"] for body in server.requests} == {
        "Car": 1000,
        "Stops": 1000,
        "Score": 1000,
        "Itinerary": 2200,
    }
    stops = next(body for body in server.requests if asks(body) == "Stops")
    assert schema_of(stops)["properties"]["stops"]["maxItems"] == 9


async def test_proposed_stops_are_verified_and_an_invented_one_is_replaced_visibly():
    with scripted(Stops=[{"stops": ["Volterra", "Borgo Inventato", "Tokyo"]}]) as (_, engine):
        made = (await run(request(days=4), engine)).output
    assert {stop.name for day in made.itinerary for stop in day.stops} & {"Volterra", "Tokyo"} == {"Volterra"}
    assert all(any(name in warning for warning in made.warnings) for name in ("Borgo Inventato", "Tokyo"))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("Have lunch in Barcelona.", [("known_places", "retry"), ("known_places", "rewrite")]),
        ("It is a 999 km drive.", [("true_figures", "rewrite")]),
        ("Tickets are €12.", [("true_figures", "rewrite")]),
        (" ", [("true_figures", "rewrite")]),
    ],
)
async def test_a_day_that_strays_from_the_facts_is_written_by_rules(words, expected):
    with scripted(Itinerary=[days("Enjoy Florence.", words, "Take it slowly.")]) as (_, engine):
        result = await run(request(), engine)
    first, second, third = (day.description for day in result.output.itinerary)
    assert (first, third) == ("Enjoy Florence.", "Take it slowly.")
    assert result.output.itinerary[1].overnight_stop in second
    assert decisions(result.events) == expected
    assert any("Rules wrote 1 day" in note for note in result.output.notes)


async def test_a_day_is_not_numbered_twice():
    titles = ["Day 1: Domes", "Day 2 – Towers", "Day at leisure"]
    written = {"days": [{"title": title, "description": "Take it slowly."} for title in titles]}
    with scripted(Itinerary=[written]) as (_, engine):
        made = (await run(request(), engine)).output
    assert [day.title for day in made.itinerary] == ["Domes", "Towers", "Day at leisure"]


@pytest.mark.parametrize("score", [0, 11, True, None, "high"])
async def test_a_score_that_is_not_one_is_never_counted(score):
    events = []
    with scripted(Score=[{"score": score, "suggestions": ""}]) as (_, engine), pytest.raises(ModelFailed):
        await run(request(), engine, events=events)
    assert not of_type(events, "vote_cast")


async def test_the_base_model_takes_over_from_a_failed_enhanced_one():
    def cars(body):
        return error(404, "no such model") if body["model"] == "gpt-4o" else None

    with scripted((7, 8), Car=cars) as (_, engine):
        result = await run(request(), engine)
    assert [event.fallback for event in of_type(result.events, "model_chosen")] == [False, True]


@pytest.mark.parametrize(
    "fields",
    [
        {"days": 1, "travelers": 1},
        {"days": 30, "travelers": 10, "budget": "economy"},
        {"travelers": 9, "preferences": "electric"},
    ],
)
async def test_valid_but_dumb_answers_still_make_a_sound_plan(fields):
    def last_car(body):
        return valid_answer(
            schema_of(body), model=schema_of(body)["properties"]["model"]["enum"][-1], reasoning=""
        )

    with scripted((2, 10), Car=last_car, Stops=[{"stops": ["", "string", "string"]}]) as (_, engine):
        made = (await run(request(**fields), engine)).output
    assert_sound(made, request(**fields))
    assert made.vehicle.reasoning


@pytest.mark.parametrize(
    ("destination", "refusal"), [("Qwxzland", UnknownDestination), ("Lisbon to Warsaw", InvalidRequest)]
)
async def test_a_trip_that_cannot_be_is_refused_before_any_model_is_called(destination, refusal):
    with scripted() as (server, engine), pytest.raises(refusal):
        await run(request(destination=destination, days=2), engine)
    assert not server.requests
