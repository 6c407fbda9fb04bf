import json
import sys

import pytest
from typer.testing import CliRunner

from tripdemo.cli import app

COUNTING = """
from tripdemo import flow
from tripdemo.trace import Usage, span

calls = []

def paid(name, work):
    async def ask(n: int):
        calls.append((name, n))
        with span("chat", "model") as call:
            call.usage = Usage(input_tokens=9, output_tokens=1, cost_usd=0.01)
        return work(n)
    return flow.Agent(name, ask, output="n" if name in ("slow", "fast") else None, actor=name)

lax, strict = paid("lax", lambda n: 10), paid("strict", lambda n: min(10, 10 * n // (n != 13) / 6))
slow, fast = paid("slow", lambda n: n + 1), paid("fast", lambda n: n + 2)
reviser = flow.Adaptive("add", base=slow, enhanced=fast, when=flow.score_above(7))
panel = flow.Vote("panel", lax, strict)
loop = flow.Loop("loop", panel, reviser, until=flow.score_at_least(10), max_revisions=2)
workflow = flow.Workflow(loop, inputs=["n"])

def score(output):
    return output
"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TRIPDEMO_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "counting.py").write_text(COUNTING)
    yield tmp_path
    for name in ("counting", "judged"):
        sys.modules.pop(name, None)


@pytest.fixture
def measure(home):
    def invoke(*arguments, as_json=True):
        result = CliRunner().invoke(app, ["eval", *arguments, *["--json"] * as_json], catch_exceptions=False)
        return json.loads(result.stdout) if as_json else result

    return invoke
