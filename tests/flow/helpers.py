import json

from tripdemo import flow
from tripdemo.errors import ModelFailed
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


class Stubborn:
    """Asks for its refunds in each attempt, whatever it is told, and then ends with `ending()`."""

    def __init__(self, *arguments, name="stubborn", ending=lambda: "Done."):
        self.name, self.arguments, self.ending, self.asked = name, arguments, ending, []

    async def act(self, messages, tools, **_):
        self.asked.append(messages)
        if messages[-1].get("tool_call_id") == "mine":
            return Turn(text=self.ending())
        return Turn(
            calls=[ToolRequest(id="mine", name="refund", arguments=json.dumps(a)) for a in self.arguments]
        )


def twice(output, rejections):
    return flow.retry("Again.") if len(rejections) < 2 else None


def down():
    raise ModelFailed("It is down.")


class Fallback(flow.Planner):
    """Runs its second step if its first fails."""

    async def plan(self, stage):
        try:
            await stage.run(self.steps[0])
        except (ZeroDivisionError, ModelFailed):
            await stage.run(self.steps[1])
