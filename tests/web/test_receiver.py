"""`POST /v1/traces`, through the routes of a runner in this process."""

import asyncio
import gzip
import json
import zlib
from contextlib import aclosing, asynccontextmanager

import httpx2
import pytest
from fastapi import FastAPI
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.support.traces import envelope, otlp_span, protobuf, read, recorded, spans_of, workflow
from tripdemo import workflows
from tripdemo.errors import Forbidden
from tripdemo.runs import Runner, Visitor, received, uploads
from tripdemo.settings import Settings
from tripdemo.store import received as table
from tripdemo.store import runs as stored_runs
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS
from tripdemo.trace.otlp import to_otlp
from tripdemo.web.api import documents, runs
from tripdemo.web.api.otlp import JSON, PROTOBUF
from tripdemo.web.server.visitors import Identity

ID = f"{1:032x}"
ROOT = otlp_span(1, name="agent", ms=(0, 30), attributes={"gen_ai.usage.input_tokens": 7})
STEP = otlp_span(2, 1, name="step", ms=(1, 20))
CALL = otlp_span(3, 2, name="ask", ms=(2, 9), attributes={"gen_ai.usage.input_tokens": 7})
HOST, AS_HOST = Visitor(host=True), {"Authorization": "Bearer the-hosts"}
AFAR = "198.51.100.7"


class Site:
    def __init__(self, runner):
        self.runner = runner
        self.app = Identity(FastAPI(routes=runs.routes(runner).routes), runner.settings, "the-hosts")

    async def ask(self, method, path, address="127.0.0.1", **how):
        transport = httpx2.ASGITransport(self.app, client=(address, 1))
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return await http.request(method, path, **{"headers": AS_HOST} | how)

    async def post(self, body, media=JSON, address="127.0.0.1", **headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()} | {"content-type": media}
        return await self.ask("POST", "/v1/traces", address, content=body, headers=headers)

    async def send(self, *spans, **how):
        return await self.post(json.dumps(envelope(*spans)), **how)

    async def trace(self, run_id=ID):
        reply = (await self.ask("GET", f"/runs/{run_id}")).json()
        return reply["status"], Trace(EVENTS.validate_python(reply["events"]))

    def listed(self, address="127.0.0.1", token=""):
        owners = self.runner.access.senders(HOST if address != AFAR else Visitor("ann"), token)
        return [run for owner in owners for run in self.runner.history.store.search([owner])[0]]


@asynccontextmanager
async def served(home, **settings):
    runner = Runner(Settings(home=home, **settings), workflows.entries())
    yield Site(runner)
    await runner.close()


@pytest.fixture
async def site(tmp_path):
    async with served(tmp_path, otlp_token="first-token, second-token") as started:
        yield started


def outline(trace):
    return [(span.name, span.parent and span.parent.name) for span in trace.walk()]


WHOLE = [("agent", None), ("step", "agent"), ("ask", "step")]


async def test_batches_merge_in_any_order_and_encoding(database):
    async with served(database._settings.home, database_url=database._settings.database_url) as site:
        reply = await site.post(gzip.compress(protobuf(CALL)), PROTOBUF, content_encoding="gzip")
        assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, PROTOBUF, b"")
        status, early = await site.trace()
        assert (status, outline(early), early.roots[0].events) == ("running", [("ask", None)], [])
        reply = await site.send(ROOT, CALL | {"fieldOfTomorrow": 1}, media=f"{JSON}; charset=utf-8")
        assert (reply.headers["content-type"], reply.json()) == (JSON, {})
        for _ in range(2):
            await site.post(zlib.compress(protobuf(STEP)), PROTOBUF, content_encoding="deflate")
        status, trace = await site.trace()
        assert (status, outline(trace), trace.totals().input_tokens) == ("ok", WHOLE, 7)
        assert trace.spans[early.roots[0].id].name == "ask"
        assert [(run.id, run.title, run.status) for run in site.listed()] == [(ID, "agent", "ok")]


async def test_senders_at_once_lose_nothing(site):
    spans = [otlp_span(n, n > 1 and 1, trace=t) for t in (1, 2) for n in range(1, 31)]
    await asyncio.gather(*(site.send(*spans[n::12]) for n in [*range(12), 3, 4]))
    assert [len((await site.trace(f"{t:032x}"))[1].spans) for t in (1, 2)] == [30, 30]


async def test_a_follower_sees_it_grow_even_after_its_root(site):
    await site.send(CALL)
    async with aclosing(site.runner.follow(ID, visitor=HOST)) as updates:
        assert not (await anext(updates)).done
        await site.send(ROOT)
        assert (await anext(updates)).trace.spans.keys() == {1, 2}
        await site.send(STEP)
        while outline((progress := await anext(updates)).trace) != WHOLE:
            pass
        assert progress.done


async def test_a_trace_whose_root_never_comes_is_not_ok(site, monkeypatch):
    await site.send(CALL)
    await site.send(otlp_span(1, 9, trace=2, flags=0x301))  # its parent is in another process
    monkeypatch.setattr(stored_runs, "_SENDERS_SILENCE", -1)
    assert [(await site.trace(f"{t:032x}"))[0] for t in (1, 2)] == ["interrupted", "ok"]


async def test_a_failed_root_fails_the_run(site):
    await site.send(ROOT | {"status": {"code": 2, "message": "No route."}})
    await site.send(STEP)
    assert [(await site.trace())[0], site.listed()[0].status] == ["failed", "failed"]


async def test_our_own_export_arrives_as_the_same_run(site):
    events = await recorded()
    for span in spans_of(to_otlp(events)):
        await site.send(span)
    assert (await site.runner.load(events[0].run_id, HOST)).events == events


async def test_whatever_was_stored_can_be_read(site):
    odd = {"name": "planTrip\0\ud83d", "startTimeUnixNano": str(2**64 - 1), "endTimeUnixNano": 0}
    deep = {"stringValue": "x"}
    for _ in range(25):
        deep = {"kvlistValue": {"values": [{"key": "k", "value": deep}]}}
    spans = [
        otlp_span(1, 2),
        otlp_span(2, 1),
        otlp_span(3) | odd | {"attributes": [{"key": "k", "value": deep}]},
    ]
    assert (await site.send(*spans)).json() == {}
    assert len((await site.trace())[1].spans) == 3
    assert [(await site.ask("GET", f"/runs/{ID}/{kind}")).status_code for kind in ("otlp", "report")] == [
        200
    ] * 2


async def test_bad_spans_are_refused_alone(site):
    bad = [STEP | {"traceId": "0" * 32}, STEP | {"spanId": "xyz"}, STEP | {"traceId": "ab"}, otlp_span(4, 4)]
    said = (await site.send(ROOT, *bad)).json()["partialSuccess"]
    assert said["rejectedSpans"] == "4"
    assert "trace id must be 16 bytes" in said["errorMessage"]
    reply = await site.post(protobuf(STEP, bad[0]), PROTOBUF)
    assert ExportTraceServiceResponse.FromString(reply.content).partial_success.rejected_spans == 1
    assert outline((await site.trace())[1]) == WHOLE[:2]


@pytest.mark.parametrize(
    ("body", "media", "encoding", "status", "cause"),
    [
        (b"\xff\xff", PROTOBUF, "", 400, "not a protobuf"),
        (b'{"resourceSpans": [', JSON, "", 400, "line 1"),
        (b'{"resourceSpans": {}}', JSON, "", 400, "must be an array"),
        (b"{}", JSON, "gzip", 400, "not compressed"),
        (gzip.compress(b"{}")[:-4], JSON, "gzip", 400, "ends too early"),
        (b"{}", JSON, "br", 415, "Content-Encoding"),
        (b"{}", "text/plain", "", 415, "Content-Type"),
        (bytes(20 * 2**20 + 1), PROTOBUF, "", 413, "20 MB"),
        (gzip.compress(bytes(20 * 2**20 + 1), 1), PROTOBUF, "gzip", 413, "once unzipped"),
        (b"\n\x00" * 2_000_000 + b"\x00" * 1_000_001, PROTOBUF, "", 413, "small fields"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
async def test_a_failure_is_a_status_in_the_requests_type(site, body, media, encoding, status, cause):
    reply = await site.post(body, media, content_encoding=encoding)
    message = reply.json()["message"] if media == JSON else Status.FromString(reply.content).message
    assert reply.status_code == status
    assert cause in message


async def test_an_empty_request_succeeds(site):
    assert [(await site.post(b"", PROTOBUF)).status_code, (await site.post(b"{}")).status_code] == [200, 200]


async def test_only_loopback_sends_without_a_token(site, tmp_path):
    through = [{"x_forwarded_for": AFAR}, {"host": "demo.example"}]
    for how in [{"address": AFAR}, {"address": AFAR, "authorization": "Bearer wrong"}, *through]:
        assert (await site.send(ROOT, **how)).status_code == 401
    assert (await site.send(ROOT, address=AFAR, authorization="Bearer first-token")).status_code == 200
    assert [len(site.listed(AFAR, token)) for token in ("", "second-token", "first-token")] == [0, 0, 1]
    async with served(tmp_path) as closed:
        reply = await closed.send(ROOT, address=AFAR, authorization="Bearer ")
        assert reply.status_code == 403
        assert "TRIPDEMO_OTLP_TOKEN" in reply.json()["message"]


async def test_a_sender_cannot_alter_anothers_run(site):
    await site.send(ROOT, authorization="Bearer first-token")
    run = await site.runner.launch(workflow(), {"topic": "ferries"}, Visitor("someone"), None, "mine")
    for finished in (False, True):
        if finished:
            await run.result()
        for how in ({}, {"authorization": "Bearer second-token"}):
            reply = await site.send(STEP, STEP | {"traceId": run.id}, **how)
            assert reply.json()["partialSuccess"]["rejectedSpans"] == "2"
    assert outline((await site.trace())[1]) == WHOLE[:1]
    assert (await site.runner.load(run.id)).events == run.events


async def test_the_limits_of_a_trace_and_of_a_rate(site, monkeypatch):
    monkeypatch.setattr(table, "MAX_SPANS", 2)
    assert [(await site.send(ROOT, STEP)).json() for _ in range(2)] == [{}, {}]
    assert "may have" in (await site.send(CALL)).json()["partialSuccess"]["errorMessage"]
    monkeypatch.setitem(received.RATES, "spans", 0.01)
    await site.send(ROOT)
    reply = await site.send(ROOT)
    assert (reply.status_code, int(reply.headers["retry-after"]) > 0) == (429, True)
    assert (await site.send(otlp_span(1, trace=2), authorization="Bearer first-token")).json() == {}


async def test_a_lost_database_asks_for_a_retry(tmp_path):
    (tmp_path / "tripdemo.db").mkdir()
    async with served(tmp_path) as site:
        reply = await site.send(ROOT)
        assert (reply.status_code, reply.headers["retry-after"]) == (503, "2")


async def test_a_large_run_is_written_once_however_many_ask(site, monkeypatch):
    data = json.dumps(envelope(*(otlp_span(n, attributes={"words": "é" * 900}) for n in range(1, 1200))))
    (run_id,) = await uploads.import_traces(site.runner, data.encode(), "large.json", Visitor("someone"))
    loads, load, may_load = [], site.runner.load, asyncio.Event()

    async def held(run_id, visitor):
        loads.append(await may_load.wait())
        return await load(run_id, visitor)

    monkeypatch.setattr(site.runner, "load", held)
    asking = [asyncio.create_task(site.ask("GET", f"/runs/{run_id}/otlp")) for _ in range(9)]
    await asyncio.wait(asking, return_when=asyncio.FIRST_COMPLETED)
    may_load.set()
    replies = await asyncio.gather(*asking)
    statuses = sorted(reply.status_code for reply in replies)
    assert (statuses, len(loads)) == ([200] * documents.MOST_WAITING + [429], 1)
    events = (await load(run_id)).events
    assert read(next(reply for reply in replies if reply.is_success).json()) == [events]
    assert len((await site.trace(run_id))[1].spans) == 1199
    await site.runner.delete(run_id, Visitor("someone"))
    assert (await site.ask("GET", f"/runs/{run_id}/otlp")).status_code == 404


async def test_a_trace_opens_only_for_the_host_and_for_its_own_sender(site):
    await site.send(ROOT, address=AFAR, authorization="Bearer first-token")

    async def status(token):
        return (
            await site.ask("GET", f"/runs/{ID}", headers={"Authorization": f"Bearer {token}"})
        ).status_code

    assert [await status(each) for each in ("the-hosts", "first-token", "second-token", "x")] == [
        200,
        200,
        403,
        403,
    ]
    with pytest.raises(Forbidden, match="link that `tripdemo serve` printed"):
        await site.runner.load(ID, Visitor("ann"))
    assert site.listed(AFAR, "first-token") and await site.runner.load(ID, Visitor("ann"))


async def test_a_received_trace_is_found_by_its_spans_and_models(site):
    await site.send(otlp_span(2, 1, name="Rédacteur", attributes={"gen_ai.request.model": "tiny-7b"}))
    await site.send(*(otlp_span(n, 1, name=f"GET /orders/{n:040}") for n in range(3, 300)))
    await site.send(otlp_span(1, name="newsroom"))
    store = site.runner.history.store
    owners = [store.heading(f"{1:032x}").owner]
    found = [len(store.search(owners, text=text)[0]) for text in ("redacteur TINY newsroom", "large-70b")]
    assert found == [1, 0]
