import queue
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.traces import assert_sound, read, record, spans_of
from tripdemo.flow import Agent, Ask, Map, Route, Sequence, Workflow
from tripdemo.trace import Trace
from tripdemo.trace.otlp import otlp_listener, to_otlp

RUN_AND_EXIT = """
import sys
from tests.support.traces import record
from tripdemo.trace.otlp import otlp_listener
print(record(listeners=[otlp_listener(sys.argv[1])])[-1].status)
"""


@pytest.fixture
def collector():
    received = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.put((self.path, MessageToDict(ExportTraceServiceRequest.FromString(body))))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", received
        server.shutdown()


def gather(received, count):
    exports = []
    while sum(len(spans_of(export)) for export in exports) < count:
        path, export = received.get(timeout=30)
        assert path == "/v1/traces"
        exports.append(export)
    return exports


def run_and_exit(endpoint):
    command, root = [sys.executable, "-c", RUN_AND_EXIT, endpoint], Path(__file__).parents[2]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, check=True, timeout=120).stdout


@pytest.mark.parametrize("form", ["http://{}", "{}/v1/traces/"])
def test_a_collector_gets_the_same_spans_as_the_file(collector, form):
    address, received = collector
    events = record(threshold=10, listeners=[otlp_listener(form.format(address))])
    exports = gather(received, len(Trace(events).spans))
    assert read(exports) == [events]
    # The ids are the same too, or the two copies would be counted twice.
    assert read([*exports, to_otlp(events)]) == [events]


def test_what_is_queued_is_sent_at_exit(collector, monkeypatch):
    address, received = collector
    monkeypatch.setenv("OTEL_BSP_SCHEDULE_DELAY", "600000")
    assert run_and_exit(f"http://{address}") == "ok\n"
    (events,) = read(gather(received, 1))
    assert events[-1].status == "ok"


def test_a_collector_that_never_answers_holds_up_neither_run_nor_exit(monkeypatch):
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert run_and_exit(f"http://127.0.0.1:{silent.getsockname()[1]}") == "ok\n"
        silent.settimeout(1)
        silent.accept()[0].close()


def test_the_standard_variables(collector, monkeypatch):
    address, received = collector
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://{address}/not-this")
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", f"http://{address}/as/given")
    monkeypatch.setenv("OTEL_RESOURCE_ATTRIBUTES", "team=blue, service.name=ferry%20desk")
    events = record(listeners=[otlp_listener()])
    path, export = received.get(timeout=30)
    named = {"key": "service.name", "value": {"stringValue": "ferry desk"}}
    assert path == "/as/given"
    for document in (export, to_otlp(events)):
        assert named in document["resourceSpans"][0]["resource"]["attributes"]


async def test_a_run_that_waits_and_is_resumed(collector):
    address, received = collector
    flow = Workflow(
        Sequence(
            "post",
            Map(
                "each",
                Agent("size", lambda word: len(word), output="size"),
                over="words",
                item="word",
                output="sizes",
            ),
            Route(
                "triage",
                Agent("sort", lambda sizes: "long"),
                {"long": Ask("approve", "Send {sizes}?", reply=bool, output="approved")},
            ),
        ),
        inputs="words",
    )
    paused = (await flow.run({"words": ["a", "bb"]}, listeners=[otlp_listener(address)])).events
    assert_sound(list(paused))
    assert [span["status"] for span in spans_of(to_otlp(paused))] == [{}] * len(Trace(paused).spans)
    whole = list((await flow.resume(paused, answer=True, listeners=[otlp_listener(address, paused)])).events)
    assert_sound(whole)
    again = sum(event.type == "span_resumed" for event in whole)
    assert again
    assert read(gather(received, len(Trace(whole).spans) + again)) == [whole]
