"""The local engine's cast against a scripted server."""

from dataclasses import replace

from tests.support.chat_server import Reply
from tripdemo.models import Engines
from tripdemo.workflows.trip.casts.local.prompts import PICK, SCORE


def local_engine(server):
    engine = Engines(server.settings(base_model="small", enhanced_model="large")).get("openai")
    engine.base.endpoint.embedded = True
    return replace(engine, name="local")


def kind_of(body):
    return {SCORE.system: "score", PICK.system: "pick"}.get(body["messages"][0]["content"], "say")


def question_of(body):
    return body["messages"][-1]["content"]


def severity(facts):
    """From 0 to 1."""
    weights = {"nearly": 0.1, "a bit": 0.3, "too": 0.6, "terribly": 0.9}
    return min(1, sum(weight * facts.count(word) for word, weight in weights.items()))


def faithful(question):
    subject, facts = question.split(": ", 1)
    return f"Today, {subject}: {facts.rstrip('.')}."


def small_model(*, digits=("6", "4"), letter="A", say=faithful, delay=0.0):
    """A timid judge, whose odds move from the first of `digits` to the second as the facts get worse."""

    def handle(body):
        if kind_of(body) == "score":
            bad = 0.001 + 0.998 * severity(question_of(body))
            return Reply(digits[0], delay, probabilities={digits[0]: 1 - bad, digits[1]: bad})
        if kind_of(body) == "pick":
            return Reply(letter, delay, probabilities=dict.fromkeys("ABC", 0.1) | {letter: 0.8})
        return Reply(say(question_of(body)), delay)

    return handle
