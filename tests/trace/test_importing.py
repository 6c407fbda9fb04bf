"""Files: their encodings, envelopes, ids, times and limits."""

import base64
import gc
import gzip
import json
from pathlib import Path

import pytest

from tests.support.traces import EPOCH, assert_sound, envelope, one, otlp_span, read, record, spans_of
from tripdemo.errors import InvalidRequest, TooLarge
from tripdemo.importing import MAX_BYTES, MAX_SPANS, read_traces
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS
from tripdemo.trace.otlp import to_otlp

REFERENCE = Path(__file__).parents[3] / "shared/reference/traces"
ROOT = otlp_span(0xA1, name="café", ms=(0, 10))
CHILD = otlp_span(0xFBFF, 0xA1, name="ask", ms=(2, 5), attributes={"gen_ai.usage.input_tokens": 7})
TEXT = json.dumps(envelope(CHILD, ROOT), ensure_ascii=False, indent=1)


def outline(trace):
    return [(s.name, s.parent and s.parent.name, s.started.at, s.ended.at) for s in trace.walk()]


def assert_the_pair(traces):
    (events,) = traces
    assert outline(Trace(events)) == [("café", None, 0, 10), ("ask", "café", 2, 5)]
    assert Trace(events).totals().input_tokens == 7
    assert_sound(events)


@pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference traces are absent")
@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("rag_earnings_agent", (18, 629, 19)),
        ("smol_deep_research_agent", (8, 17_952, 7_122)),
        ("otlp_spec_example", (1, None, None)),
    ],
)
def test_reference_traces(name, figures):
    (events,) = read_traces((REFERENCE / f"{name}.json").read_bytes())
    totals = Trace(events).totals()
    assert (totals.spans, totals.input_tokens, totals.output_tokens) == figures
    assert_sound(events)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings(encoding):
    assert_the_pair(read_traces(TEXT.replace("\n", "\r\n").encode(encoding)))


def test_a_character_that_was_cut_in_half():
    data = json.dumps(envelope(otlp_span(1, name="日本語の旅")), ensure_ascii=False).encode()
    (events,) = read_traces(data.replace("旅".encode(), "旅".encode()[:2]))
    assert events[0].workflow == "日本語の\ufffd"


def test_a_pasted_file():
    assert_the_pair(read_traces(f"// From the logs\n```json\n{TEXT}\n```\n".encode()))


def test_gzip():
    assert_the_pair(read_traces(gzip.compress(TEXT.encode())))


@pytest.mark.parametrize("between", ["\n", "\r\n\r\n", "", "\n\ufeff", ",\n"])
def test_exports_one_after_another(between):
    logs = {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"spanId": "00000000000000a1"}]}]}]}
    assert_the_pair(
        read_traces(between.join(map(json.dumps, [envelope(CHILD), logs, envelope(ROOT)])).encode())
    )


@pytest.mark.parametrize(
    "document",
    [
        [envelope(CHILD), envelope(ROOT), envelope(CHILD)],
        {"resourceSpans": [{"instrumentationLibrarySpans": [{"spans": [ROOT, CHILD]}]}]},
        {"resource_spans": [{"scope_spans": [{"spans": [ROOT, None, CHILD]}]}]},
        {"batches": [{"scopeSpans": {"spans": [ROOT, CHILD]}}]},
        {"result": envelope(ROOT, CHILD)},
        [ROOT, CHILD],
    ],
)
def test_envelopes(document):
    assert_the_pair(read(document))


@pytest.mark.parametrize(
    "spell",
    [
        str.upper,
        lambda id: "0x" + id,
        lambda id: id.lstrip("0"),
        lambda id: base64.b64encode(bytes.fromhex(id)).decode(),
        lambda id: base64.urlsafe_b64encode(bytes.fromhex(id)).decode().rstrip("="),
        lambda id: list(bytes.fromhex(id)),
    ],
)
def test_spellings_of_one_id_meet(spell):
    child = CHILD | {key: spell(CHILD[key]) for key in ("traceId", "spanId", "parentSpanId")}
    assert_the_pair(read(envelope(ROOT, child, CHILD)))


def test_words_that_look_like_base64_stay_apart():
    spans = [ROOT | {"spanId": f"span-00000{n}"} for n in (1, 2, 3)]
    assert len(one(*spans).spans) == 3


@pytest.mark.parametrize(
    "spell", [int, str, lambda ns: f"{ns}.0", lambda ns: {"low": ns % 2**32 - 2**32, "high": ns >> 32}]
)
def test_nanoseconds_are_kept(spell):
    child = CHILD | {"startTimeUnixNano": spell(EPOCH + 1), "endTimeUnixNano": spell(EPOCH + 4)}
    (events,) = read(envelope(ROOT, child))
    assert outline(Trace(events))[1][2:] == (0.000001, 0.000004)
    exported = spans_of(to_otlp(events))[1]
    assert (exported["startTimeUnixNano"], exported["endTimeUnixNano"]) == (str(EPOCH + 1), str(EPOCH + 4))


def test_jaeger():
    def span(id, name, start, duration, **more):
        times = {"startTime": 1_700_000_000_000_000 + start, "duration": duration}
        return {"traceID": "ab", "spanID": id, "operationName": name, "processID": "p1"} | times | more

    tags = [
        {"key": "gen_ai.usage.input_tokens", "type": "int64", "value": 7},
        {"key": "error", "value": True},
    ]
    fields = [{"key": "event", "value": "exception"}, {"key": "exception.message", "value": "No route."}]
    references = [{"refType": "FOLLOWS_FROM", "spanID": "9"}, {"refType": "CHILD_OF", "spanID": "1"}]
    child = span("2", "ask", 2000, 3000, tags=tags, references=references, logs=[{"fields": fields}])
    spans = [child, span("1", "café", 0, 10_000)]
    traces = read({"data": [{"traceID": "ab", "spans": spans, "processes": {"p1": {"serviceName": "shop"}}}]})
    assert_the_pair(traces)
    assert traces[0][0].settings["service"] == "shop"
    assert Trace(traces[0]).spans[2].error.message == "No route."


def test_zipkin():
    root = {"traceId": "ab", "id": "1", "name": "café", "timestamp": 10**15, "duration": 10_000}
    child = {"id": "2", "parentId": "1", "name": "ask", "timestamp": 10**15 + 2000, "duration": 3000}
    assert_the_pair(read([[root, root | child | {"tags": {"gen_ai.usage.input_tokens": "7"}}]]))


def test_the_sdks_console_exporter():
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.trace import set_span_in_context

    tracer, start = TracerProvider(shutdown_on_exit=False).get_tracer("test"), 1_700_000_000 * 10**9
    root = tracer.start_span("café", start_time=start)
    child = tracer.start_span("ask", set_span_in_context(root), start_time=start + 2_000_000)
    child.set_attribute("gen_ai.usage.input_tokens", 7)
    child.end(start + 5_000_000)
    root.end(start + 10_000_000)
    assert_the_pair(read_traces(f"{child.to_json()}\n{root.to_json()}\n".encode()))


@pytest.mark.parametrize(
    "usage",
    [{"attributes": {"llm": {"token_count": {"prompt": 7}}}}, {"attributes.llm.token_count.prompt": 7.0}],
)
def test_phoenix(usage):
    def span(id, name, start, end):
        times = {"start_time": 1_700_000_000_000 + start, "end_time": f"2023-11-14T23:13:20.{end:03}+01:00"}
        return {"context.trace_id": "ab", "context.span_id": id, "name": name} | times

    child = span("2", "ask", 2, 5) | {"parent_id": "1", "span_kind": "LLM"} | usage
    assert_the_pair(read({"data": [span("1", "café", 0, 10), child]}))


def test_values_that_list_their_unused_fields():
    value = {"array_value": None, "int_value": 7, "string_value": None}
    child = CHILD | {"attributes": [{"key": "llm.token_count.prompt", "value": value}]}
    assert_the_pair(read({"data": [ROOT, child]}))


def test_several_traces_may_use_the_same_span_ids():
    traces = read(envelope(otlp_span(1), otlp_span(1, trace=2), otlp_span(2, 1, trace=2)))
    assert [len(Trace(events).spans) for events in traces] == [1, 2]


def test_a_span_whose_parent_is_missing_is_a_root_and_says_so():
    trace = one(otlp_span(1), otlp_span(2, 99), otlp_span(3, parentSpanId="0" * 16))
    assert [[event.text for event in root.events] for root in trace.roots] == [
        [],
        ["This span's parent is not in the file."],
        [],
    ]


def test_different_spans_with_one_id_each_keep_their_children():
    twins = [otlp_span(1, name="early", ms=(0, 5)), otlp_span(1, name="late", ms=(6, 9))]
    trace = one(*twins, otlp_span(2, 1, ms=(7, 8)), otlp_span(3, 1, ms=(1, 2)))
    assert [row[:2] for row in outline(trace)] == [
        ("early", None),
        ("s3", "early"),
        ("late", None),
        ("s2", "late"),
    ]


def test_a_span_announced_by_logfire_is_counted_once():
    assert (
        len(one(otlp_span(2, 1, attributes={"logfire.span_type": "pending_span"}), otlp_span(1)).spans) == 1
    )


def test_skewed_backward_and_missing_times():
    trace = one(
        otlp_span(1, ms=(5, 20)),
        otlp_span(2, 1, ms=(0, 3)),
        otlp_span(3, 1, ms=(9, 7)),
        otlp_span(4, 1, ms=(10, 0), endTimeUnixNano="0"),
        otlp_span(5, ms=(0, 15), startTimeUnixNano="0"),
    )
    times = {name: (start, end) for name, _, start, end in outline(trace)}
    assert times == {"s1": (5, 20), "s2": (0, 3), "s3": (9, 9), "s4": (10, 20), "s5": (15, 15)}
    assert [child.status for child in trace.roots[0].children] == ["ok", "ok", "interrupted"]


@pytest.mark.parametrize("code", [2, "2", "STATUS_CODE_ERROR", "Error"])
def test_an_error_fails_its_span_and_a_roots_error_the_run(code):
    trace = one(
        otlp_span(1, status={"code": code, "message": "Timed out."}), otlp_span(2, 1, status={"code": 1})
    )
    assert [span.status for span in trace.walk()] == ["failed", "ok"]
    assert (trace.ended.status, trace.ended.error.message) == ("failed", "Timed out.")


def test_a_chain_as_deep_as_the_limit():
    trace = one(*({"spanId": n + 1, "parentSpanId": n, "name": "s"} for n in range(MAX_SPANS)))
    assert len(trace.roots) == 1
    assert trace.spans[MAX_SPANS].parent.id == MAX_SPANS - 1
    assert len(trace.started.model_dump_json()) < 10_000


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "empty"),
        (b"# A title", "not JSON"),
        (b"name,start\n", "not JSON"),
        (b"\x89PNG\r\n", "not JSON"),
        (b"\x1f\x8b\x08", "damaged gzip"),
        (b'{"name": "a package", "id": 1}', "no spans"),
        (b'{"resourceSpans": []}', "no spans"),
        (b'{}\n{"resourceSpans": [', "line 2.*ends too early"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        pytest.param(b"[" + b"9" * 5000 + b"]", "digits", id="long"),
    ],
)
def test_what_is_no_trace_is_refused(data, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read_traces(data)
    assert gc.isenabled()


@pytest.mark.parametrize("links", [[(1, 1)], [(1, 2), (2, 1)], [(9, None), (4, 3), (1, 2), (2, 3), (3, 1)]])
def test_a_parent_cycle_is_refused(links):
    with pytest.raises(InvalidRequest, match=r"cycle: the span 's[123]'"):
        one(*(otlp_span(*link) for link in links))


def test_the_limits():
    for data in (b" " * (MAX_BYTES + 1), gzip.compress(b" " * (MAX_BYTES + 1), 1)):
        with pytest.raises(TooLarge, match="50 MB"):
            read_traces(data)
    with pytest.raises(TooLarge, match=r"spans.*50,000"):
        read([{"spanId": 1, "name": "s"}] * (MAX_SPANS + 1))
    with pytest.raises(TooLarge, match="objects and arrays"):
        read_traces(b"[" + b"[]," * 7_000_000 + b"[]]")


def test_values_that_cannot_be_stored_are_made_plain():
    deep = "[" * 500 + "]" * 500
    values = {"half": "\ud83d", "nan": float("nan"), "big": 10**25, "input.value": deep}
    (events,) = read(envelope(otlp_span(1, name="a\udc00", attributes=values)))
    assert events[1].inputs["attributes"] == {"half": "\ufffd", "nan": "NaN", "big": str(10**25)}
    assert_sound(events)


def body(events, status="ok"):
    return {"runId": events[0].run_id, "status": status, "events": EVENTS.dump_python(events, mode="json")}


def test_the_body_of_a_stored_run():
    events = record()
    assert read(body(events)) == [events]
    (interrupted,) = read(body(events[:5], "interrupted"))
    assert (interrupted[:5], interrupted[5].status) == (events[:5], "interrupted")


@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("run_started", {"formatVersion": 99}, "newer"),
        ("run_started", {"epochMs": 1e300}, "out of range"),
        ("span_started", {"at": float("nan")}, "event 1, at"),
        ("span_started", {"parent": 2}, "cycle"),
        ("span_started", {"span": 2}, "share an id"),
        ("span_ended", {"usage": {"costUsd": 1e308}}, "out of range"),
        ("vote_cast", {"score": "Infinity"}, "score"),
        ("vote_cast", {"scale": [1, 1]}, "scale"),
        ("round_decided", {"round": 10**9}, "out of range"),
        ("span_ended", {"type": "run_ended"}, "after its end"),
    ],
)
def test_a_run_that_claims_to_be_ours_is_checked(kind, change, cause):
    document = body(record())
    next(event for event in document["events"] if event["type"] == kind).update(change)
    with pytest.raises(InvalidRequest, match=cause):
        read(document)


def test_our_export_is_still_shown_after_a_collector_cut_its_attributes_short():
    events = record()
    document = to_otlp(events)
    for pair in (pair for span in spans_of(document) for pair in span["attributes"]):
        pair["value"] = {kind: value[:40] for kind, value in pair["value"].items() if isinstance(value, str)}
    totals = Trace(read(document)[0]).totals()
    assert (totals.spans, totals.input_tokens) == (len(Trace(events).spans), 20)
