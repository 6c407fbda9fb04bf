"""Tool calls, reasoning and pauses, on their way out as OTLP and on their way in."""

import json

import pytest

from tests.support.chat_server import ChatServer, Reply, calling, in_turn
from tripdemo import flow
from tripdemo.importing import read_traces
from tripdemo.models import Model
from tripdemo.testing import ScriptedModel, tool_call
from tripdemo.trace import Trace
from tripdemo.trace.otlp import to_otlp


def tide(port: str) -> str:
    return "noon"


async def exported(model):
    events = (await flow.Workflow(flow.ToolAgent("clerk", model, "Tide?", tools=[tide])).run()).events
    document = to_otlp(events)
    assert read_traces(json.dumps(document).encode()) == [events]
    spans = document["resourceSpans"][0]["scopeSpans"][0]["spans"]
    chats = [{pair["key"]: pair["value"] for pair in s["attributes"]} for s in spans if "chat" in s["name"]]
    return [
        [json.loads(chat[f"gen_ai.{way}.messages"]["stringValue"]) for way in ("input", "output")]
        for chat in chats
    ]


async def test_tool_calls_are_exported_as_genai_parts():
    (_, [reply]), (prompt, _) = await exported(ScriptedModel(tool_call("tide", port="Oban"), "Noon."))
    call = {"type": "tool_call", "id": "call_1", "name": "tide", "arguments": {"port": "Oban"}}
    assert (reply["parts"], reply["finish_reason"]) == ([call], "tool_call")
    assert [message["parts"] for message in prompt[1:]] == [
        [call],
        [{"type": "tool_call_response", "id": "call_1", "response": "noon"}],
    ]


async def test_reasoning_is_exported_as_a_part_of_its_own():
    replies = calling(("tide", {"port": "Oban"})), Reply("Noon.", message={"reasoning_content": "Hm."})
    with ChatServer(in_turn(*replies)) as server:
        (_, [first]), (_, [last]) = await exported(Model.openai("m", base_url=server.url))
    assert [part["type"] for part in first["parts"]] == ["tool_call"]
    assert last["parts"] == [{"type": "reasoning", "content": "Hm."}, {"type": "text", "content": "Noon."}]


def imported(attributes, **more):
    span = {"traceId": "ab" * 16, "spanId": "cd" * 8, "name": "step", "attributes": attributes, **more}
    times = {"startTimeUnixNano": "1790000000000000000", "endTimeUnixNano": "1790000001000000000"}
    return Trace(read_traces(json.dumps([span | times]).encode())[0])


PARTS = [{"type": "reasoning", "content": "Hm."}, {"type": "text", "content": "Noon."}]
CONTENTS = "llm.output_messages.0.message.contents"


@pytest.mark.parametrize(
    "attributes",
    [
        {"gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": PARTS}])},
        {"gen_ai.completion.0.content": json.dumps(PARTS)},
        {"output.value": json.dumps({"choices": [{"message": {"content": "Noon.", "reasoning": "Hm."}}]})},
        {
            f"{CONTENTS}.{number}.message_content.{key}": value
            for number, part in enumerate(PARTS)
            for key, value in (("type", part["type"]), ("text", part["content"]))
        },
        {
            "gen_ai.completion.0.role": "thinking",
            "gen_ai.completion.0.content": "Hm.",
            "gen_ai.completion.1.content": "Noon.",
        },
    ],
)
def test_imported_reasoning_stays_apart_from_the_answer(attributes):
    [span] = imported({"gen_ai.operation.name": "chat", **attributes}).roots
    assert span.output == {"content": "Noon.", "reasoning": "Hm."}


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("GraphInterrupt((Interrupt(value='Book it?'),))Traceback (most recent call last): ...", "paused"),
        ("(Interrupt(value='Book it?'),)", "paused"),
        ("langgraph.errors.ParentCommand: Command(goto='pay')", "ok"),
        (
            '[{"value": "Book it?"}]\n\nGraphInterrupt: [{"value": "Book it?"}]\n at interrupt (x.js)',
            "paused",
        ),
        ("KeyboardInterrupt", "failed"),
        ("ValueError: cannot handle GraphInterrupt", "failed"),
    ],
)
def test_an_exception_that_only_steers_a_run_is_no_failure(message, status):
    trace = imported({}, status={"code": 2, "message": message})
    [span] = trace.roots
    paused = [
        event for event in span.events if "paused for a person" in event.text and "Book it?" in event.text
    ]
    assert bool(paused) == (status == "paused")
    assert trace.ended.status == span.status == ("failed" if status == "failed" else "ok")
