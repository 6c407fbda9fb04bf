import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.support.chat_server import ChatServer
from tests.support.restating import as_the_gate
from tripdemo import flow, gate
from tripdemo.models import Model


@pytest.fixture
def exported(monkeypatch):
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    return exporter.get_finished_spans


def family(spans):
    names = {span.context.span_id: span.name for span in spans}
    return sorted((span.name, span.parent and names[span.parent.span_id]) for span in spans)


@pytest.mark.parametrize("captures", [False, True])
async def test_a_gate_alone_joins_its_hosts_trace(exported, monkeypatch, captures):
    def lock(door: str):
        """Lock a door."""

    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", str(captures))
    with ChatServer(lambda body: as_the_gate(body, {"door": "garage"})) as server:
        guard = gate.AsAsked(Model.openai("m", base_url=server.url))
        with trace.get_tracer("host").start_as_current_span("request") as outer:
            assert (await guard(lock, {"door": "garage"}, "Lock the garage.")).allowed
            assert trace.get_current_span() is outer
    assert family(exported()) == [
        *[("chat m", "invoke_agent gate")] * 3,
        ("invoke_agent gate", "request"),
        ("request", None),
    ]
    assert exported()[0].attributes["gen_ai.usage.input_tokens"] == 100
    assert any("garage" in span.to_json() for span in exported()) == captures


async def test_a_panel_alone_holds_the_hosts_own_spans(exported):
    def strict(text):
        with trace.get_tracer("host").start_as_current_span("query"):
            return 4

    panel = flow.Vote("panel", flow.Agent("strict", strict), flow.Agent("kind", lambda text: 8))
    assert (await panel(text="A line")).score == 6
    assert family(exported()) == [
        ("invoke_agent kind", "invoke_workflow panel"),
        ("invoke_agent strict", "invoke_workflow panel"),
        ("invoke_workflow panel", None),
        ("query", "invoke_agent strict"),
    ]
    assert sorted(e.attributes["gen_ai.evaluation.score.value"] for s in exported() for e in s.events) == [
        4,
        8,
    ]


async def test_a_run_that_waits_ends_its_spans_and_opens_them_again(exported):
    workflow = flow.Workflow(
        flow.Sequence("all", flow.Ask("ask", "Well?"), flow.Agent("fail", lambda: 1 / 0))
    )
    waiting = await workflow.run()
    with pytest.raises(ZeroDivisionError):
        await workflow.resume(waiting.events, "yes")
    statuses = [span.attributes["tripdemo.status"] for span in exported()]
    assert statuses == ["waiting", "waiting", "ok", "failed", "failed"]
    assert not exported()[-1].status.is_ok
