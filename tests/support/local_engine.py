"""The local engine's cast against a scripted server."""

from dataclasses import replace

from tests.support.chat_server import Reply
from tripdemo.models import Engines
from tripdemo.workflows.trip.casts.local import ASKS_FOR, SUITS


def local_engine(server):
    engine = Engines(server.settings(base_model="small", enhanced_model="large")).get("openai")
    engine.base.endpoint.embedded = True
    return replace(engine, name="local")


def question_of(body):
    return body["messages"][-1]["content"]


def small_model(*, objects_to=(), letter="E"):
    """It rates an activity low if that has one of `objects_to` in it, and reads any note as `letter`."""

    def handle(body):
        system = body["messages"][0]["content"]
        if system == SUITS:
            low = 0.95 if any(words in question_of(body) for words in objects_to) else 0.3
            return Reply("5", probabilities={"5": 1 - low, "1": low})
        if system == ASKS_FOR:
            return Reply(letter, probabilities=dict.fromkeys("ABCDE", 0.05) | {letter: 0.8})
        return None

    return handle
