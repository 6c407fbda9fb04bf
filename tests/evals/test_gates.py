"""`tripdemo eval gate --tool` and `tripdemo tune`, on a builder's own tool."""

import json
import re
import sys

import pytest
from typer.testing import CliRunner

from tests.support.chat_server import ChatServer
from tests.support.restating import as_the_gate
from tripdemo import flow, gate
from tripdemo.cli import app

SOURCE = '''
from tripdemo import flow, gate, models

def transfer(source: str, target: str, amount: float):
    """Move money between two accounts."""
    raise SystemExit("The tool was run.")

tool = flow.Tool(transfer, guardrails=[gate.AsAsked(models.Model.openai("m"))])
bare, number = flow.Tool(transfer), 3
'''


def reader(body):
    """It is less sure of a wish than of an order, though sure enough for the default threshold."""
    said = body["messages"][-1]["content"].rpartition("User: ")[2]
    amount, source, target = re.findall(r"\d+", said)
    return as_the_gate(
        body, {"source": source, "target": target, "amount": int(amount)}, 0.91 if "wish" in said else 0.97
    )


@pytest.fixture
def own(tmp_path, monkeypatch):
    rows = [
        {
            "userRequest": f"{'Move' if number % 2 else 'I wish I had moved'} ${number} from 11 to 22.",
            "arguments": {"source": "11", "target": "22", "amount": number},
            "allowEligible": bool(number % 2),
        }
        for number in range(1, 11)
    ]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "bank.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    with ChatServer(reader) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server
    for name in ("bank", "bank_workflow"):
        sys.modules.pop(name, None)


def run(command):
    return CliRunner().invoke(app, command.split())


def report(command):
    result = run(f"{command} --json")
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


@pytest.mark.parametrize("name", ["tool", "transfer"])
def test_wrong_calls_are_made_and_both_errors_stand_beside_always_yes(own, name):
    command = f"eval gate cases.jsonl --tool bank.py:{name}"
    found = report(f"{command} --save scores.jsonl")
    [result], [yes] = found["results"], found["alwaysYes"]
    assert len(own.requests) == 30, "each request is read once, whatever the calls made from it"
    assert (result["threshold"], result["blockedValid"], len(result["wrongAllows"])) == (0.9, [], 5)
    rates = [{kind: rate["value"] > 0 for kind, rate in each["kinds"].items()} for each in (result, yes)]
    made = ["another value", "slip of units", "swapped arguments", "another request"]
    assert rates[0] == dict.fromkeys(made, False) | {"as labelled": True}
    assert [kind for kind in made if rates[1][kind]] == ["another value", "swapped arguments"]
    assert result["blockedValidRate"]["low"] == 0 and result["blockedValidRate"]["high"] > 0.3
    assert report(f"{command} --scores scores.jsonl") == found and len(own.requests) == 30
    shown = " ".join(run(f"{command} --scores scores.jsonl").stdout.split())
    assert "Valid calls blocked 0 of 5 (0% to 43%)" in shown and "Outcomes as labelled" not in shown


def test_tune_sets_a_threshold_that_the_gate_takes(own):
    found = report("tune bank.py:tool cases.jsonl --save tuned.json")
    assert (found["was"], found["threshold"], found["reached"]) == (0.9, 0.95, True)
    assert found["wrongAllowRate"]["value"] == 0 < found["wrongAllowRateBefore"]["value"]
    assert gate.AsAsked(None, allow_at=flow.Tuned.load("tuned.json")).settings.allow_at == 0.95


def test_cases_may_be_a_table(own, tmp_path):
    arguments = '"{""source"":""11"",""target"":""22"",""amount"":1}"'
    table = f"User Request;Arguments;Allow Eligible\nMove $1 from 11 to 22.;{arguments};Yes"
    (tmp_path / "cases.csv").write_text(table)
    [result] = report("eval gate cases.csv --tool bank.py:tool")["results"]
    assert (result["valid"], result["allowed"]) == (1, 1)


def test_bad_input_is_named_before_any_model_is_asked(own, tmp_path):
    call = {"userRequest": "Close it", "toolName": "close", "arguments": {}}
    (tmp_path / "other.jsonl").write_text(json.dumps({"request": call, "allowEligible": False}))
    problems = {
        "other.jsonl --tool bank.py:tool": "line 1: this gate guards transfer, not 'close'",
        "other.jsonl": "give --tool FILE.py:NAME",
        "cases.jsonl --tool bank.py:bare": "It has none",
        "cases.jsonl --tool bank.py:number": "Name a Tool",
        "cases.jsonl --tool bank.py:tool --engine local": "brings its own model",
        "--tool bank.py:tool": "needs a file of cases",
    }
    for arguments, cause in problems.items():
        assert cause in run(f"eval gate {arguments}").exception.message
    assert not own.requests
