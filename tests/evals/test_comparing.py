import signal
import sys

import pytest
from scipy import stats

from tripdemo.errors import InvalidRequest
from tripdemo.settings import load_settings
from tripdemo.store import Database
from tripdemo.store.runs import RunStore

RUN = ("run", "counting.py:workflow", "cases.csv")


def cases(home, *numbers):
    (home / "cases.csv").write_text("\n".join(["n", *map(str, numbers)]))


def calls():
    return sys.modules["counting"].calls


def test_the_usual_set_ups_come_free_and_their_differences_agree_with_scipy(home, measure):
    cases(home, 0, 1, 2, 3, 4, 5, 6, 7)
    found = measure(*RUN)
    expected = {
        "no-loop": [0, 1, 2, 3, 4, 5, 6, 7],
        "only-lax": [0, 1, 2, 3, 4, 5, 6, 7],
        "only-strict": [2, 3, 4, 5, 7, 7, 6, 7],
        "panel": [2, 3, 5, 7, 6, 7, 6, 7],
        "base": [2, 3, 4, 5, 6, 6, 6, 7],
        "enhanced": [4, 5, 6, 7, 6, 7, 6, 7],
    }
    rows = {row["setup"]: row for row in found["setups"]}
    assert {name: row["quality"]["value"] * 8 for name, row in rows.items()} == {
        k: sum(v) for k, v in expected.items()
    }
    assert [rows[name]["tokens"]["value"] for name in ("no-loop", "only-lax")] == [0, 10]
    assert rows["panel"]["passed"] == 5 and len(found["differences"]) == 9
    for difference in found["differences"][1:]:
        test = stats.ttest_rel(expected[difference["setup"]], expected[difference["against"]])
        assert (difference["quality"]["low"], difference["quality"]["high"]) == pytest.approx(
            test.confidence_interval()
        )
        assert (
            difference["withinNoise"]
            == (test.pvalue > 0.05)
            == ("within the noise" in difference["sentence"])
        )
    assert {difference["withinNoise"] for difference in found["differences"][1:]} == {True, False}


def test_a_failed_case_is_counted_shown_and_can_be_opened(home, measure):
    cases(home, 1, 13)
    found = measure(*RUN, "--setup", "Panel")
    [failure] = found["failures"]
    assert (found["setups"][0]["failed"], failure["where"]) == (1, "line 3") and "ZeroDivision" in failure[
        "error"
    ]
    database = Database(load_settings())
    assert RunStore(database, 1).heading(failure["runId"]).status == "failed"
    database.close()
    assert "1 run failed" in measure(*RUN, "--setup", "panel", as_json=False).stdout


def test_a_bad_row_is_named_before_anything_is_spent(home, measure):
    cases(home, 1, 2, "many")
    with pytest.raises(InvalidRequest, match=r"cases.csv, line 4: n: Input should be a valid integer"):
        measure(*RUN)
    assert calls() == []


def test_spending_stops_at_its_limit_and_goes_on_from_there(home, measure):
    cases(home, *range(20, 40))
    stopped = measure(*RUN, "--setup", "panel", "--max-cost", "0.11", "--concurrency", "8")
    assert (len(calls()), stopped["complete"]) == (10, False) and "limit" in stopped["stopped"]
    assert measure(*RUN, "--setup", "panel")["complete"] and len(calls()) == len(set(calls())) == 40


def test_ctrl_c_keeps_the_finished_runs(home, measure):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job ignores it

    class Interrupting(list):
        def append(self, call):
            super().append(call)
            if len(self) == 11:
                signal.raise_signal(signal.SIGINT)

    cases(home, 20)
    measure(*RUN, "--setup", "no-loop")
    cases(home, *range(20, 40))
    sys.modules["counting"].calls = Interrupting()
    assert measure(*RUN, "--setup", "panel", "--concurrency", "1", as_json=False).exit_code == 130
    assert measure(*RUN, "--setup", "panel")["complete"] and 40 <= len(calls()) <= 42


def test_an_edited_workflow_is_not_answered_with_earlier_results(home, measure):
    cases(home, 7)
    measure(*RUN, "--save", "saved.jsonl")
    measure(*RUN)
    (home / "counting.py").write_text(
        (home / "counting.py").read_text().replace("return output", "return -output")
    )
    del sys.modules["counting"]
    assert measure(*RUN)["setups"][0]["quality"]["value"] == -7
    with pytest.raises(InvalidRequest, match="another workflow"):
        measure(*RUN, "--save", "saved.jsonl")
    with pytest.raises(InvalidRequest, match="does not hold the results"):
        measure(*RUN, "--save", "cases.csv", "--fresh")


def test_a_scorer_reads_columns_and_the_verdict_and_another_workflow_can_be_a_set_up(home, measure):
    more = """
def near(made, goal: int, outcome=None):
    return {"score": made == goal, "size": made}
steps = flow.Ask("more", "?", reply=int), flow.Agent("a", lambda n, more: n + more)
other = flow.Workflow(flow.Sequence("s", *steps), inputs="n")
"""
    (home / "counting.py").write_text((home / "counting.py").read_text() + more)
    (home / "cases.csv").write_text("N;Goal;more\n7;7;1\n8;9;1\n9;10;1\n")
    found = measure(*RUN, "--score", "near", "--setup", "no-loop", "--setup", "counting.py:other")
    first, second = found["setups"]
    assert (first["quality"]["value"], second["quality"]["value"]) == pytest.approx((1 / 3, 2 / 3))
    assert (first["tokens"]["value"], first["measures"]["size"]["value"]) == (0, 8)
