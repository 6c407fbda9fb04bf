import os
from contextlib import ExitStack

import pytest

from tests.support.chat_server import ChatServer, in_turn
from tripdemo.models import Engines, call
from tripdemo.trace import Node, Trace
from tripdemo.trace.events import RunStarted
from tripdemo.trace.recorder import Recorder, recording, span


@pytest.fixture(autouse=True)
def _plain_host(monkeypatch):
    for name in os.environ:
        if name.startswith("OPENAI_"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(call, "FIRST_WAIT", 0.001)


@pytest.fixture
def serve():
    """Starts a server with a handler or with replies in turn; gives it and the base model that it serves."""
    with ExitStack() as stack:

        def start(*replies, **settings):
            server = stack.enter_context(
                ChatServer(replies[0] if callable(replies[0]) else in_turn(*replies))
            )
            return server, Engines(server.settings(**settings)).get("openai").base

        yield start


class Watcher:
    def __init__(self):
        self.recorder = Recorder()
        self.events = self.recorder.events

    async def __call__(self, call):
        topology = Node(id="step", name="step", kind="agent")
        started = RunStarted(run_id="run", workflow="test", epoch_ms=0, topology=topology)
        with recording(self.recorder, started), span("agent", "step"):
            return await call

    @property
    def calls(self):
        return Trace(self.events).roots[0].children

    def of_type(self, name):
        return [event for event in self.events if event.type == name]


@pytest.fixture
def watch():
    """Awaits one call inside a recorded run."""
    return Watcher()
