"""The figures, statuses and doubts of traces from other libraries and platforms."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.traces import assert_sound, envelope, one, otlp_span, pairs, protobuf, read
from tripdemo.errors import InvalidRequest
from tripdemo.importing import read_traces
from tripdemo.settings import Price
from tripdemo.trace import Trace

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())
TIMES = {"start_time": "2026-12-01T10:00:00Z", "end_time": "2026-12-01T10:00:03Z"}


def chat(given=None, made=None, model="house", **more):
    counts = {"gen_ai.usage.input_tokens": given, "gen_ai.usage.output_tokens": made}
    known = {key: count for key, count in counts.items() if count is not None}
    return {"gen_ai.operation.name": "chat", "gen_ai.request.model": model} | known | more


def agent(given, **more):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.usage.input_tokens": given} | more


def notes(trace, topic):
    return [event for span in trace.walk() for event in span.events if event.topic == topic]


@pytest.mark.parametrize("name", EXPECTED)
def test_the_cases(name):
    (events,) = read_traces((CASES / name).read_bytes())
    trace, expected = Trace(events), EXPECTED[name]["expect"]
    totals = trace.totals().model_dump()
    assert {key: totals[key] for key in expected} == pytest.approx(expected)
    assert trace.ended.status == ("failed" if "langsmith" in name else "ok")
    assert totals["costEstimated"] == (totals["costUsd"] is not None and name != "split_cost.json")
    assert notes(trace, "import") == []
    assert_sound(events)


@pytest.mark.parametrize(
    ("values", "tokens"),
    [
        (chat(9000, 5, **{"gen_ai.usage.cache_read.input_tokens": 8000}), 9000),
        (chat(6, 5, **{"gen_ai.usage.cache_read.input_tokens": 8000}), 8006),
        (chat(900, 5, **{"gen_ai.usage.cache_read_input_tokens": 80, "llm.usage.total_tokens": 985}), 980),
        ({"llm.token_count.prompt": 3, "llm.token_count.prompt_details.cache_write": 40}, 43),
        ({"model": "m", "input_tokens": 3, "cache_read_tokens": 40, "cache_creation_tokens": 7}, 50),
        ({"usage": '{"input_tokens": 900, "output_tokens": 5, "cache_read_input_tokens": 80}'}, 980),
        ({"usage": '{"prompt_tokens": 900, "prompt_tokens_details": {"cached_tokens": 80}}'}, 900),
    ],
)
def test_cached_tokens_are_in_the_input_once(values, tokens):
    assert one(otlp_span(1, attributes=values)).totals().input_tokens == tokens


def test_running_totals_in_events_count_once():
    counts = [{"prompt_tokens": 9, "completion_tokens": made} for made in (1, 4)]
    events = [{"name": "chunk", "attributes": pairs(each)} for each in counts]
    totals = one(otlp_span(1, events=events)).totals()
    assert (totals.input_tokens, totals.output_tokens, totals.model_calls) == (9, 4, 1)


@pytest.mark.parametrize(
    ("rows", "tokens"),
    [
        ([(None, agent(50), (0, 90)), (9, chat(20), (1, 8))], 50),
        ([(None, agent(20), (0, 9)), (9, chat(20), (20, 28))], 40),
        ([(None, agent(5), (0, 90)), (9, chat(20), (1, 8))], 25),
        ([(None, agent(30), (0, 90)), (8, agent(30), (1, 80)), (9, chat(30), (2, 70))], 30),
        (
            [
                (None, agent(10), (0, 90)),
                (None, agent(20), (0, 80)),
                (8, chat(10), (2, 9)),
                (9, chat(20), (2, 9)),
            ],
            30,
        ),
        ([(9, chat(20), (0, 90)), (9, chat(20), (1, 8))], 40),
    ],
)
def test_usage_across_a_missing_span(rows, tokens):
    spans = (otlp_span(n, parent, attributes=values, ms=ms) for n, (parent, values, ms) in enumerate(rows, 1))
    assert one(*spans).totals().input_tokens == tokens


@pytest.mark.parametrize(
    ("scopes", "ids", "second", "calls"),
    [
        ("ab", ("r1", "r1"), (1, 8), 1),
        ("ab", (None, None), (1, 8), 1),
        ("ab", ("r1", "r2"), (1, 8), 2),
        ("ab", ("r1", "r1"), (20, 28), 2),
        ("aa", (None, None), (1, 8), 2),
        ("aa", ("r1", "r1"), (1, 8), 2),
    ],
)
def test_one_call_that_two_libraries_recorded(scopes, ids, second, calls):
    spans = [
        otlp_span(n, name="chat", ms=ms, attributes=chat(10, 2) | ({"gen_ai.response.id": id} if id else {}))
        for n, (id, ms) in enumerate(zip(ids, [(0, 9), second], strict=True), 1)
    ]
    scoped = [{"scope": {"name": name}, "spans": [span]} for name, span in zip(scopes, spans, strict=True)]
    totals = Trace(read({"resourceSpans": [{"scopeSpans": scoped}]})[0]).totals()
    assert (totals.model_calls, totals.input_tokens) == (calls, 10 * calls)


def test_a_cost_is_estimated_only_where_none_is_reported():
    million = chat(1_000_000, 0, "gpt-4.1-mini")
    paid = one(
        otlp_span(1, attributes=agent(0, **{"llm.cost.total": 2.0})), otlp_span(2, 1, attributes=million)
    )
    assert (paid.totals().cost_usd, paid.totals().cost_estimated) == (2, False)
    cached = one(otlp_span(1, attributes=million | {"gen_ai.usage.cache_read.input_tokens": 1_000_000}))
    assert cached.totals().cost_usd == pytest.approx(0.1)
    assert one(otlp_span(1, attributes=chat(9, 9))).totals().cost_usd is None
    data = json.dumps(envelope(otlp_span(1, attributes=million))).encode()
    (events,) = read_traces(data, {"gpt-4.1-mini": Price(input=3, output=1)})
    assert Trace(events).totals().cost_usd == 3


def test_a_langfuse_trace_with_its_scores():
    usage = {"input": 20, "input_cached_tokens": 10, "output": 4, "output_reasoning_tokens": 6, "total": 40}
    call = {"id": "b", "parentObservationId": "a", "type": "GENERATION", "usageDetails": usage}
    observations = [
        {"id": "a", "type": "SPAN", "level": "ERROR", "statusMessage": "No stock."} | TIMES,
        call | {"costDetails": {"input": 0.25, "output": 0.5}} | TIMES,
        {"id": "c", "parentObservationId": "a", "type": "EVENT", "startTime": TIMES["start_time"]},
    ]
    scores = [{"name": "tone", "value": 0.5, "comment": "Curt.", "observationId": "b"}]
    trace = Trace(read({"id": "t", "name": "shop", "observations": observations, "scores": scores})[0])
    totals = trace.totals()
    assert (totals.spans, totals.input_tokens, totals.output_tokens, totals.cost_usd) == (3, 30, 10, 0.75)
    assert (trace.ended.error.message, [span.status for span in trace.walk()][1:]) == (
        "No stock.",
        ["ok"] * 2,
    )
    assert [(note.text, note.data["score"]) for note in notes(trace, "evaluation")] == [("Curt.", 0.5)]


def test_a_langsmith_run_with_its_children_inside():
    outputs = {"llm_output": {"token_usage": {"prompt_tokens": 8, "completion_tokens": 2}}}
    call = {"id": "b", "name": "ask", "run_type": "llm", "outputs": outputs, "prompt_tokens": 0}
    call |= {"extra": {"metadata": {"ls_model_name": "m"}}} | TIMES
    root = {
        "id": "a",
        "name": "graph",
        "run_type": "chain",
        "child_runs": [call],
        "status": "success",
    } | TIMES
    trace = Trace(read({"runs": [root | {"feedback_stats": {"right": {"n": 1, "avg": 1}}}]})[0])
    (asked,) = trace.roots[0].children
    assert (asked.actor, asked.usage.input_tokens, trace.ended.status) == ("m", 8, "ok")
    assert notes(trace, "evaluation")[0].data == {"name": "right", "score": 1, "label": None}


@pytest.mark.parametrize(
    "sign",
    [
        {"error": "Boom"},
        {"error": {"message": "Boom"}},
        {"exception": "Boom"},
        {"status": "failed"},
        {"status": "TIMEOUT"},
        {"success": False},
        {"level": "ERROR"},
    ],
)
def test_a_strange_format_says_so_and_keeps_its_failure(sign):
    trace = Trace(read([{"id": "a", "trace_id": "t", "name": "job", "meters": {"in": 3}} | TIMES | sign])[0])
    assert trace.ended.status == "failed"
    (doubt,) = notes(trace, "import")
    assert "partly understood" in doubt.text
    assert trace.roots[0].started.inputs["attributes"]["meters"] == {"in": 3}


def test_counts_under_strange_names_are_owned_up_to():
    trace = one(otlp_span(1, attributes={"acme.tokens_read": 9, "gen_ai.request.max_tokens": 99}))
    assert notes(trace, "import")[0].text.endswith("totals: acme.tokens_read.")


@pytest.mark.parametrize(("after", "status"), [([], "failed"), ([otlp_span(3, 1, ms=(6, 9))], "ok")])
def test_a_run_that_ends_with_a_failed_agent_failed(after, status):
    failed = otlp_span(2, 1, ms=(1, 5), attributes=agent(0), status={"code": 2})
    assert one(otlp_span(1, status={"code": 1}), failed, *after).ended.status == status


@pytest.mark.parametrize(
    "values",
    [
        {"eval.tone.score": 0.5, "eval.tone.label": "curt"},
        {
            f"evaluations.0.evaluation.{k}": v
            for k, v in {"name": "tone", "score": 0.5, "label": "curt"}.items()
        },
        {
            f"gen_ai.evaluation.{k}": v
            for k, v in {"name": "tone", "score.value": 0.5, "score.label": "curt"}.items()
        },
    ],
)
def test_evaluations_in_attributes(values):
    (note,) = notes(one(otlp_span(1, attributes=values)), "evaluation")
    assert note.data == {"name": "tone", "score": 0.5, "label": "curt"}


def test_protobuf_files():
    values = chat(7, 1) | {"list": [1.5, True], "map": {"a": "é"}}
    spans = [otlp_span(2, 1, attributes=values, status={"code": 2, "message": "No."}), otlp_span(1)]
    parts = [protobuf(span) for span in spans]
    framed = b"".join(len(part).to_bytes(4) + part for part in parts)
    for data in (b"".join(parts), framed, gzip.compress(framed)):
        assert read_traces(data) == read(envelope(*spans))
    with pytest.raises(InvalidRequest, match="nor whole OTLP protobuf"):
        read_traces(parts[0][:-9])
    assert read_traces(b"\n" + json.dumps(envelope(*spans)).encode()) == read(envelope(*spans))
