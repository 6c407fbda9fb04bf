import copy
import json
from contextlib import suppress
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.traces import assert_sound, envelope, otlp_span, pairs, read, record
from tripdemo.errors import InvalidRequest, TooLarge
from tripdemo.importing import read_traces
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS
from tripdemo.trace.otlp import to_otlp

CALL = {
    "gen_ai.request.model": "m",
    "gen_ai.usage.input_tokens": 5,
    "gen_ai.input.messages": [{"role": "user", "parts": [{"content": "Hello"}]}],
    "llm.output_messages.0.message.content": "Hi",
}
EVENT = {"name": "exception", "timeUnixNano": "5", "attributes": pairs({"exception.message": "No."})}
JAEGER = {"spanID": "1", "operationName": "a", "startTime": 5, "duration": 1, "tags": [], "references": []}
RUN = record()
SAMPLES = [
    envelope(otlp_span(1, status={"code": 2}, events=[EVENT]), otlp_span(2, 1, attributes=CALL)),
    {"data": [{"spans": [JAEGER], "processes": {"p": {"serviceName": "s"}}}]},
    *(json.loads(path.read_text()) for path in sorted(Path(__file__).with_name("cases").glob("[lmtu]*"))),
    to_otlp(RUN[:8]),
    {"events": EVENTS.dump_python(RUN, mode="json")},
]
AWKWARD = st.sampled_from(["\ud800", "NaN", "1e99", "[{}]", "0000000000000001", 2**64, -1, 1e308, "\0"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | AWKWARD,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=4,
)


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


def assert_sound_or_refused(data):
    traces = []
    with suppress(InvalidRequest, TooLarge):
        traces = read_traces(data)
    for events in traces:
        assert_sound(events)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(
    st.integers(0, len(SAMPLES) - 1),
    st.lists(st.tuples(st.integers(0, 9999), VALUES), min_size=1, max_size=3),
)
def test_a_file_with_any_values_in_it_is_sound_or_refused(sample, changes):
    document = copy.deepcopy(SAMPLES[sample])
    found = list(places(document))
    for index, value in changes:
        holder, key = found[index % len(found)]
        holder[key] = value
    assert_sound_or_refused(json.dumps(document).encode())


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.integers(0, 1500), st.integers(0, 20), st.binary(max_size=8))
def test_a_file_with_any_bytes_in_it_is_sound_or_refused(at, cut, noise):
    data = json.dumps(SAMPLES[0]).encode()
    assert_sound_or_refused(data[:at] + noise + data[at + cut :])


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(0, 30)] * 4), min_size=1, max_size=20), st.randoms())
def test_any_forest_keeps_its_shape_and_tokens_however_it_is_shuffled_repeated_and_summed(rows, random):
    parents = {id: row[0] % id for id, row in enumerate(rows, 1)}
    tokens = {id: 0 if id in parents.values() else rows[id - 1][3] for id in parents}
    expected = sum(tokens.values())
    for id in reversed(parents):
        tokens[parents[id]] = tokens.get(parents[id], 0) + tokens[id]
    spans = [
        otlp_span(id, parent, ms=rows[id - 1][1:3], attributes={"llm.token_count.prompt": tokens[id]})
        for id, parent in parents.items()
    ]
    spans += random.choices(spans, k=3)
    random.shuffle(spans)
    (events,) = read([envelope(span) for span in spans])
    trace = Trace(events)
    shape = sorted((int(s.name[1:]), int(s.parent.name[1:]) if s.parent else 0) for s in trace.walk())
    assert shape == list(parents.items())
    assert trace.totals().input_tokens == expected
    assert_sound(events)
