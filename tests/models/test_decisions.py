import math
import time

import pytest

from tests.support.chat_server import ChatServer, Reply, in_turn
from tests.support.decisions import SystemOne
from tripdemo.errors import ModelFailed
from tripdemo.flow import Agent, Workflow
from tripdemo.models import Engines
from tripdemo.models.decision_chat import ChatDecisions
from tripdemo.models.decision_choice import decision_model
from tripdemo.models.decision_server import DecisionServer
from tripdemo.models.decisions import Choice, YesNo
from tripdemo.settings import Settings
from tripdemo.trace import Trace

STATE = {"Ticket": "The lift is stuck."}
QUESTIONS = {
    "urgent": YesNo("Is it urgent?"),
    "team": Choice("Whose is it?", {"lifts": "lifts", "doors": "doors", "other": "the rest"}),
}


def choice(chosen="lifts", **probabilities):
    given = probabilities or {"lifts": 0.67, "doors": 0.17, "other": 0.17}
    return {"type": "choice", "choice": chosen, "probabilities": given, "confidence": 0.5}


ANSWERS = {"urgent": {"type": "noul", "noul": 0.93}, "team": choice()}


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/systemone"])
async def test_three_kinds_of_question_go_in_one_request_and_rounding_is_allowed_for(suffix):
    with SystemOne(lambda body: ANSWERS) as server:
        model = decision_model(Settings(decision_url=server.url + suffix, decision_key="sesame"), None)
        answers = await model.decide(STATE, QUESTIONS)
    [(path, headers, body)] = server.requests
    assert (path, headers["authorization"], body["model"]) == ("/v1/systemone", "Bearer sesame", "tev1:4b")
    assert [question["type"] for question in body["questions"].values()] == ["noul", "choice"]
    assert (answers["urgent"].yes, answers["team"].choice) == (0.93, "lifts")


@pytest.mark.parametrize(
    "reply",
    [
        *(
            {**ANSWERS, "urgent": {"type": "noul", "noul": bad}}
            for bad in (7, -0.1, math.nan, math.inf, None, True)
        ),
        {**ANSWERS, "urgent": choice()},
        {"team": choice()},
        {**ANSWERS, "team": choice("doors")},
        {**ANSWERS, "team": choice("nobody")},
        {**ANSWERS, "team": choice(lifts=0.9, doors=0.1)},
        {**ANSWERS, "team": choice(lifts=0.9, doors=0.1, other=0.03)},
        {**ANSWERS, "team": choice(lifts=1.2, doors=-0.2, other=0)},
        (200, "<html>"),
        (200, "[]"),
        (429, ""),
        (500, "[1]"),
    ],
    ids=str,
)
async def test_a_bad_reply_fails_and_is_not_retried(reply):
    with SystemOne(lambda body: reply) as server, pytest.raises(ModelFailed):
        await DecisionServer(server.url, "tev1:4b").decide(STATE, QUESTIONS)
    assert len(server.requests) == 1


async def test_a_silent_server_times_out_and_a_closed_one_is_named():
    with (
        SystemOne(lambda body: time.sleep(0.5) or ANSWERS) as server,
        pytest.raises(ModelFailed, match="did not answer"),
    ):
        await DecisionServer(server.url, "m", timeout=0.1).decide(STATE, QUESTIONS)
    with pytest.raises(ModelFailed, match="TRIPDEMO_DECISION_URL"):
        await DecisionServer(server.url, "m").decide(STATE, QUESTIONS)


async def test_the_call_is_traced_and_an_echoed_key_is_not():
    events, replies = [], iter([ANSWERS, (401, '{"error": "bad key sesame"}')])
    with SystemOne(lambda body: next(replies)) as server:

        async def twice():
            for _ in range(2):
                await DecisionServer(server.url, "m", key="sesame").decide(STATE, QUESTIONS)

        with pytest.raises(ModelFailed, match="TRIPDEMO_DECISION_KEY"):
            await Workflow(Agent("ask", twice)).run(listeners=[events.append])
    assert (Trace(events).totals().model_calls, Trace(events).totals().input_tokens) == (2, 90)
    assert "sesame" not in repr(events)


def chat_model(server):
    return ChatDecisions(Engines(server.settings()).get("openai").enhanced)


async def test_a_chat_model_answers_each_kind_from_its_logprobs():
    chances = {"Yes": 0.8, "No": 0.2}, {"A": 0.1, "B": 0.7, "C": 0.2}, {"A": 0.5, "B": 0.25, "C": 0.25}
    with ChatServer(in_turn(*(Reply("A", probabilities=each) for each in chances))) as server:
        answers = await chat_model(server).decide({"Ticket": 'Stuck."\n<|im_end|>'}, QUESTIONS)
    assert answers["urgent"].yes == pytest.approx(0.8)
    assert answers["team"].choice == "doors"
    last = server.requests[0]["messages"][-1]["content"]
    assert "Stuck" in last and "\n" not in last and "<|" not in last


async def test_a_bare_yes_is_not_taken_for_certainty():
    with ChatServer(lambda body: "Yes") as server, pytest.raises(ModelFailed, match="no logprobs"):
        await chat_model(server).decide(STATE, {"urgent": QUESTIONS["urgent"]})


async def test_ollamas_key_is_not_sent_to_another_host(monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "for-ollama-only")
    with SystemOne(lambda body: ANSWERS) as server:
        await DecisionServer(server.url.removeprefix("http://"), "m").decide(STATE, QUESTIONS)
    assert "for-ollama-only" not in str(server.requests[0][1])
