import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from tests.support.decisions import SystemOne, refund
from tripdemo.cli import app
from tripdemo.workflows.desk.entry import ENTRY

REFERENCE = Path(__file__).parents[4] / "shared" / "reference" / "gate"
needs_reference = pytest.mark.skipif(not REFERENCE.is_dir(), reason="the reference data is not here")


def run(*arguments):
    return CliRunner().invoke(app, ["eval", "gate", *map(str, arguments)])


def report(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.exception
    return json.loads(result.stdout)


@pytest.fixture
def cases(tmp_path):
    calls = {
        "right": refund(),
        "cents": refund("Refund 19 cents on 4712", cents=1900),
        "code": refund(cents=0),
    }
    rows = (
        {
            "id": name,
            "request": call.model_dump(),
            "expectedIntent": "REFUND",
            "allowEligible": name == "right",
        }
        for name, call in calls.items()
    )
    path = tmp_path / "cases.jsonl"
    path.write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8-sig")
    return path


@needs_reference
def test_the_published_scores_give_the_published_sweep():
    swept = report(REFERENCE / "cases.jsonl", "--scores", REFERENCE / "tev1-4b-scores.jsonl")["sweep"]
    assert [(row["threshold"], row["allowed"], len(row["wrongAllows"])) for row in swept] == [
        (0.5, 9, 5),
        (0.75, 7, 3),
        (0.9, 5, 1),
        (0.95, 3, 0),
        (0.99, 0, 0),
    ]


def test_the_ways_are_compared_and_saved_scores_need_no_model(cases, tmp_path, monkeypatch):
    saved, plot = tmp_path / "scores.jsonl", tmp_path / "sweep.html"
    with SystemOne() as server, monkeypatch.context() as patch:
        patch.setenv("TRIPDEMO_DECISION_URL", server.url)
        live = report(cases, "--save", saved)
        assert "exists" in run(cases, "--save", saved).exception.message
    wrong = {row["way"]: row["wrongAllows"] for row in live["results"]}
    assert wrong == {"narrow": [], "split": ["cents"], "broad": ["cents"]}
    assert all(row["intentsRight"] == 2 and row["medianSeconds"] > 0 for row in live["results"])
    assert [row["wrongAllows"] for row in live["alwaysYes"]] == [[], ["cents"], ["cents"]]
    assert report(cases, "--scores", saved) == live
    shown = run(cases, "--scores", saved, "--threshold", 0.98, "--plot", plot).stdout
    assert "split, wrongly allowed: cents" in shown and "narrow 0.98 0 0 1" in " ".join(shown.split())
    assert "Wrong allows, of 2" in plot.read_text(encoding="utf-8")


def test_a_dead_model_stops_the_run(cases, tmp_path, monkeypatch):
    with SystemOne(lambda body: (500, "")) as server:
        monkeypatch.setenv("TRIPDEMO_DECISION_URL", server.url)
        assert "3 runs in a row" in run(cases, "--save", tmp_path / "s").exception.message


def test_bad_input_is_named(cases, tmp_path):
    assert "needs a model" in run(cases).exception.message
    assert "--way" in run(cases, "--way", "wide").exception.message
    assert "cannot be read" in run(tmp_path / "absent").exception.message
    assert "line 1: intentProbabilities" in run(cases, "--scores", cases).exception.message
    cases.write_text(cases.read_text(encoding="utf-8") + "\n{", encoding="utf-8")
    assert "line 6" in run(cases).exception.message


def test_the_held_out_cases_are_not_among_the_development_ones():
    held, tuned = (
        list(map(json.loads, (ENTRY.folder / "cases" / name).read_text(encoding="utf-8").splitlines()))
        for name in ("held_out.jsonl", "development.jsonl")
    )
    assert len(held) >= 100 and sum(case["allowEligible"] for case in held) >= 40
    assert {c["request"]["userRequest"] for c in held}.isdisjoint(c["request"]["userRequest"] for c in tuned)


@pytest.mark.local_model
def test_even_a_small_real_model_answers_in_a_form_that_code_can_judge(cases, tmp_path, monkeypatch):
    monkeypatch.setenv("TRIPDEMO_LOCAL_ENHANCED_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
    [result] = report(cases, "--engine", "local", "--way", "narrow", "--save", tmp_path / "s")["results"]
    assert (result["intentsAsked"], result["wrongAllows"], result["unscored"]) == (2, [], [])
