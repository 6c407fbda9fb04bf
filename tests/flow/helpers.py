import json

from tripdemo.flow.tool_model import ToolRequest, Turn
from tripdemo.trace.events import EVENTS


def stored(events):
    """As a database gives them back: through JSON, with the members in another order."""
    return EVENTS.validate_json(json.dumps(EVENTS.dump_python(list(events), mode="json"), sort_keys=True))


def cut_after(events, test):
    return stored(events[: next(index for index, event in enumerate(events) if test(event)) + 1])


class Echo:
    """A chat model that replies with its name and the last message."""

    def __init__(self, name="echo"):
        self.name, self.asked = name, []

    async def write(self, messages, **_):
        self.asked.append(messages[-1]["content"])
        return f"{self.name}: {messages[-1]['content']}"


class Caller:
    """A tool model whose nth reply is turns[n]: text, or a list of (tool, arguments)."""

    name = "caller"

    def __init__(self, *turns):
        self.turns, self.asked = turns, []

    async def act(self, messages, tools, **_):
        self.asked.append(messages)
        number = sum(message["role"] == "assistant" for message in messages)
        turn = self.turns[min(number, len(self.turns) - 1)]
        if isinstance(turn, str):
            return Turn(text=turn)
        return Turn(
            calls=[
                ToolRequest(
                    id=f"c{number}{n}", name=name, arguments=a if isinstance(a, str) else json.dumps(a)
                )
                for n, (name, a) in enumerate(turn)
            ]
        )
