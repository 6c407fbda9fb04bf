import json

from tripdemo import flow
from tripdemo.errors import ModelFailed
from tripdemo.flow.model import as_text
from tripdemo.flow.tool_model import ToolRequest
from tripdemo.testing import ScriptedModel, tool_call
from tripdemo.trace.events import EVENTS


def stored(events):
    """As a database gives them back: through JSON, with the members in another order."""
    return EVENTS.validate_json(json.dumps(EVENTS.dump_python(list(events), mode="json"), sort_keys=True))


def cut_after(events, test):
    return stored(events[: next(index for index, event in enumerate(events) if test(event)) + 1])


def echo(name="echo"):
    """A model that replies with its name and the last message."""
    return ScriptedModel(lambda request: f"{name}: {request.messages[-1]['content']}", name=name)


def caller(*turns):
    """A model whose nth turn in any conversation is turns[n]: text, or a list of (tool, arguments)."""

    def reply(request):
        number = sum(message["role"] == "assistant" for message in request.messages)
        turn = turns[min(number, len(turns) - 1)]
        if isinstance(turn, str):
            return turn
        return [ToolRequest(id="", name=name, arguments=as_text(given)) for name, given in turn]

    return ScriptedModel(reply, name="caller")


def stubborn(*arguments, name="stubborn", ending=lambda: "Done."):
    """Asks for its refunds in each attempt, whatever it is told, and then ends with `ending()`."""

    def reply(request):
        is_its_own = request.messages[-1].get("tool_call_id", "").startswith("call_")
        return ending() if is_its_own else [tool_call("refund", **given) for given in arguments]

    return ScriptedModel(reply, name=name)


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
