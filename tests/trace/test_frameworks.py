"""Real LangGraph, OpenAI Agents SDK and Pydantic AI programs, which ask twice for a tool and then answer.

`frameworks/*.pb.gz` is what each one sent. To run the programs themselves, install
`frameworks/requirements.txt` in a venv, and name its Python in TRIPDEMO_TEST_FRAMEWORKS.
"""

import os
import sqlite3
from contextlib import closing

import pytest

from tests.support.frameworks import NAMES, PROGRAMS, guide, refusing, run_program
from tripdemo.importing import read_traces
from tripdemo.trace import Trace
from tripdemo.trace.events import EVENTS

PYTHON = os.environ.get("TRIPDEMO_TEST_FRAMEWORKS")
LOOPS = {
    "langgraph": ["think", "tools"],
    "openai_agents": ["turn"],
    "pydantic_ai": ["chat gpt-4.1-mini", "tools"],
}


def assert_read_rightly(name, trace):
    totals = trace.totals()
    assert (trace.ended.status, totals.model_calls, totals.input_tokens, totals.output_tokens) == (
        "ok",
        3,
        300,
        60,
    )
    assert totals.cost_usd == pytest.approx((300 * 0.4 + 60 * 1.6) / 1e6)
    assert [span.output for span in trace.walk() if span.started.kind == "chat"][-1] == "Yes, at noon."
    assert not [event for span in trace.walk() for event in span.events]
    nodes = [trace.started.topology]
    for node in nodes:
        nodes += node.children
    (loop,) = (node for node in nodes if node.kind == "loop")
    assert (loop.rule, [step.name for step in loop.children]) == ("3 times", LOOPS[name])
    (choice,) = (node for node in nodes if node.kind == "choice")
    assert [tool.name for tool in choice.children] == ["weather", "ferry"]


def newest(app):
    with closing(sqlite3.connect(app.home / "tripdemo.db")) as database:
        run_id, title, status = database.execute(
            "SELECT id, title, status FROM runs ORDER BY created DESC"
        ).fetchone()
    as_host = {"Authorization": f"Bearer {app.host_link.partition('=')[2]}"}
    trace = Trace(EVENTS.validate_python(app.http.get(f"/runs/{run_id}", headers=as_host).json()["events"]))
    return title, status, trace


@pytest.mark.parametrize("name", NAMES)
def test_what_they_sent(name):
    (events,) = read_traces((PROGRAMS / f"{name}.pb.gz").read_bytes())
    assert_read_rightly(name, Trace(events))


@pytest.mark.skipif(not PYTHON, reason="TRIPDEMO_TEST_FRAMEWORKS names no Python")
@pytest.mark.parametrize("model", [guide, refusing])
@pytest.mark.parametrize("name", NAMES)
def test_the_programs_themselves(app, name, model):
    ran = run_program(PYTHON, name, app.url, model)
    title, status, trace = newest(app)
    assert title.endswith(name)
    if model is guide:
        assert (ran.returncode, status) == (0, "ok")
        assert_read_rightly(name, trace)
    else:
        assert (ran.returncode, status, trace.ended.status) == (1, "failed", "failed")


@pytest.mark.skipif(not PYTHON, reason="TRIPDEMO_TEST_FRAMEWORKS names no Python")
def test_langgraphs_pause_for_a_person_is_no_failure(app):
    assert run_program(PYTHON, "langgraph_pausing", app.url).returncode == 0
    _, status, trace = newest(app)
    assert status == "ok"
    assert [span.status for span in trace.walk() if span.name == "approve"] == ["ok"]
    assert "failed" not in {span.status for span in trace.walk()}
