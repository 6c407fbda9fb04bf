"""Runs to export, spans to import, and the promises that every import keeps."""

import base64
import json
from contextlib import suppress
from itertools import pairwise

from tests.support.sync import run
from tripdemo.errors import QualityNotMet
from tripdemo.flow import Agent, Ballot, Loop, Sequence, Tool, Vote, Workflow, score_at_least
from tripdemo.importing import read_traces
from tripdemo.trace import Trace, Usage, note, span
from tripdemo.trace.events import EVENTS, RunEnded, RunStarted, SpanStarted, TextStreamed
from tripdemo.trace.otlp import to_otlp
from tripdemo.trace.recorder import emit

EPOCH = 1_751_474_840_301_046_017
PROMPT = "Write about the crossing to Åland ⛴"


def workflow(threshold=8):
    def count(text: str) -> int:
        return len(text.split())

    async def write(topic):
        messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PROMPT}]
        with span("chat", "small", actor="small", inputs={"messages": messages, "max_tokens": 9}) as call:
            for piece in ("A ", "ferry"):
                emit(TextStreamed(text=piece))
            call.output, call.usage = "A ferry", Usage(input_tokens=20, output_tokens=2, cost_usd=0.001)
        note("facts", "Two words.", {"words": await Tool(count).call({"text": "A ferry"})})
        return "A ferry"

    def judge(name, bonus):
        return Agent(
            name, lambda draft: Ballot(score=5 + bonus + draft.count("!") * 2, suggestions="Louder.")
        )

    review = Loop(
        "review",
        Vote("judges", judge("style", 0.5), judge("pace", 2)),
        Agent("editor", lambda draft: draft + "!", output="draft"),
        until=score_at_least(threshold),
        max_revisions=1,
    )
    root = Sequence("tell", Agent("writer", write, output="draft", actor="small"), review)
    return Workflow(root, inputs="topic", settings={"engine": "openai"})


async def recorded(threshold=8, listeners=()):
    events = []
    with suppress(QualityNotMet):
        await workflow(threshold).run({"topic": "ferries"}, listeners=[events.append, *listeners])
    return events


def record(threshold=8, listeners=()):
    return run(recorded(threshold, listeners))


def any_value(value):
    if isinstance(value, list):
        return {"arrayValue": {"values": [any_value(item) for item in value]}}
    if isinstance(value, dict):
        return {"kvlistValue": {"values": pairs(value)}}
    if type(value) is int:
        return {"intValue": str(value)}
    return {{str: "stringValue", float: "doubleValue", bool: "boolValue"}[type(value)]: value}


def pairs(values):
    return [{"key": key, "value": any_value(value)} for key, value in values.items()]


def otlp_span(id, parent=None, *, name=None, ms=(0, 10), attributes=None, trace=1, **more):
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{id:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name or f"s{id}",
        "startTimeUnixNano": str(EPOCH + ms[0] * 1_000_000),
        "endTimeUnixNano": str(EPOCH + ms[1] * 1_000_000),
        "attributes": pairs(attributes or {}),
    } | more


def envelope(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def protobuf(*spans):
    """Through protobuf's own parser, which wants ids in base64."""
    from google.protobuf.json_format import ParseDict
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    ids = ("traceId", "spanId", "parentSpanId")
    spans = [
        span | {key: base64.b64encode(bytes.fromhex(span.get(key, ""))).decode() for key in ids}
        for span in spans
    ]
    return ParseDict(envelope(*spans), ExportTraceServiceRequest()).SerializeToString()


def spans_of(document):
    return document["resourceSpans"][0]["scopeSpans"][0]["spans"]


def read(document):
    return read_traces(json.dumps(document).encode())


def one(*spans):
    (events,) = read(envelope(*spans))
    return Trace(events)


def assert_sound(events):
    """Safe to store, to view and to export, and whole when that export is read again."""
    assert isinstance(events[0], RunStarted)
    assert all(
        after.type == "run_resumed" for event, after in pairwise(events) if isinstance(event, RunEnded)
    )
    assert [event.seq for event in events] == list(range(len(events)))
    assert all(event.at >= 0 for event in events)
    seen = set()
    for event in events:
        if isinstance(event, SpanStarted):
            assert event.span not in seen
            assert event.parent is None or event.parent in seen
            seen.add(event.span)
    assert EVENTS.validate_json(EVENTS.dump_json(events)) == events
    json.dumps([EVENTS.dump_python(events), Trace(events).totals().model_dump()], allow_nan=False)
    exported = json.dumps(to_otlp(events), allow_nan=False, ensure_ascii=False).encode()
    assert read_traces(exported) == [events]
