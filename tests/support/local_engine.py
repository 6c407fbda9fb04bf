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
    """It says that a stop is unsuitable if it is one of `objects_to`, and reads any note as `letter`."""

    def handle(body):
        system = body["messages"][0]["content"]
        if system == SUITS:
            no = 0.9 if any(f"\n{place}: " in question_of(body) for place in objects_to) else 0.1
            return Reply("Yes", probabilities={"Yes": 1 - no, "No": no})
        if system == ASKS_FOR:
            return Reply(letter, probabilities=dict.fromkeys("ABCDE", 0.05) | {letter: 0.8})
        return None

    return handle
