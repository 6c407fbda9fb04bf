import sys

import pytest

from tripdemo.errors import InvalidRequest

DRAFTED = """
import itertools, time
from tripdemo import flow
from tripdemo.trace import Usage, span

calls, drafts = [], itertools.count()

def pay(name, usd):
    calls.append(name)
    with span("chat", name) as call:
        call.usage = Usage(input_tokens=1, output_tokens=1, cost_usd=usd)

def draft(n: int):
    pay("draft", 1)
    time.sleep(0.02)
    assert n != 13
    return n % 4 + next(drafts) / 1000

def base(x):
    pay("base", 1)
    return min(x + 3, 7)

def enhanced(x):
    pay("enhanced", 10)
    return min(x + 3, 9)

workers = {work.__name__: flow.Agent(work.__name__, work, output="x") for work in (base, enhanced)}
reviser = flow.Adaptive("revise", **workers, when=flow.score_above(4.5))
panel = flow.Vote("panel", flow.Agent("judge", lambda x: x))
loop = flow.Loop("loop", panel, reviser, until=flow.score_at_least(9))
workflow = flow.Workflow(flow.Sequence("all", flow.Agent("draft", draft, output="x"), loop), inputs="n")

def score(output):
    return output

def lower(output):
    return output - 1
"""
RUN = ("run", "judged.py:workflow", "cases.csv")


@pytest.fixture(autouse=True)
def files(home):
    (home / "judged.py").write_text(DRAFTED)
    (home / "cases.csv").write_text("n\n" + "\n".join(map(str, range(8))))


def test_it_says_whether_escalation_saves_money_and_the_set_ups_share_one_draft(measure):
    found = measure(*RUN, "--sweep", "1.5", "--sweep", "8")
    rows = {row["setup"]: row for row in found["setups"] + found["sweep"]}
    costs = {name: row["costUsd"]["value"] for name, row in rows.items()}
    assert costs == {"no-loop": 1, "loop": 15, "base": 4, "enhanced": 28.5, "at-1.5": 24, "at-8": 4}
    assert sys.modules["judged"].calls.count("draft") == 8
    assert all(row["seconds"]["value"] >= 0.02 for row in rows.values())  # a shared draft's time counts
    assert {(d["setup"], d["against"]) for d in found["differences"]} >= {
        ("loop", "base"),
        ("loop", "enhanced"),
    }
    assert (found["escalation"]["saves"], found["escalation"]["cheapestEqual"]) == (True, "loop")
    assert "Yes, as far as these cases show" in found["escalation"]["sentences"][0]
    assert "it takes 53% of the money" in found["escalation"]["sentences"][0]


def test_an_escalation_that_loses_quality_is_no_saving(measure, home):
    (home / "judged.py").write_text(DRAFTED.replace("score_above(4.5)", "score_above(7.5)"))
    found = measure(*RUN)
    assert [row["setup"] for row in found["sweep"]] == ["at-5.25", "at-6.75", "at-8.25"]
    assert (found["escalation"]["saves"], found["escalation"]["cheapestEqual"]) == (False, "at-6.75")


def test_an_interrupted_case_goes_on_from_the_same_draft(measure):
    assert not measure(*RUN, "--max-cost", "30", "--concurrency", "1")["complete"]
    assert measure(*RUN)["complete"] and sys.modules["judged"].calls.count("draft") == 8


@pytest.mark.parametrize(
    ("last", "least", "status"), [(8, "9", 0), (8, "9.1", 1), (13, "8.5", 1), (13, "8", 0), (13, "-1", 1)]
)
def test_fail_under_sets_the_exit_status_and_counts_failed_runs(measure, home, last, least, status):
    (home / "cases.csv").write_text("n\n" + "\n".join(map(str, [*range(8), last])))
    assert measure(*RUN, "--setup", "loop", "--fail-under", least, as_json=False).exit_code == status


def test_an_unfinished_experiment_does_not_pass_the_bar(measure):
    assert (
        measure(*RUN, "--setup", "loop", "--fail-under", "8", "--max-cost", "40", as_json=False).exit_code
        == 1
    )


def test_a_baseline_fails_a_worse_result_or_a_new_failure(measure, home):
    def against_the_baseline(*more):
        ran = measure(*RUN, "--setup", "loop", "--baseline", "base.jsonl", *more, as_json=False)
        return ran.exit_code, " ".join(ran.stderr.split())

    measure(*RUN, "--setup", "loop", "--save", "base.jsonl")
    assert against_the_baseline()[0] == 0
    status, said = against_the_baseline("--score", "lower", "--limit", "3")
    assert status == 1 and "is worse than the baseline by 1.00" in said
    (home / "judged.py").write_text(DRAFTED.replace("n != 13", "n != 3"))
    del sys.modules["judged"]
    status, said = against_the_baseline()
    assert status == 1 and "1 more failed run than the baseline" in said
    with pytest.raises(InvalidRequest, match="would replace the baseline"):
        against_the_baseline("--save", "base.jsonl")
    (home / "cases.csv").write_text("n\n99")
    with pytest.raises(InvalidRequest, match="no run of these cases"):
        against_the_baseline()


def test_a_draft_that_events_cannot_hold_is_shared_too(measure, home):
    odd = DRAFTED.replace("return n % 4 + next(drafts) / 1000", "return numpy.array([n % 4 + 0.5])")
    odd = odd.replace("lambda x: x", "lambda x: float(numpy.sum(x))").replace(
        "return output", "return numpy.sum(output)"
    )
    (home / "judged.py").write_text(f"import numpy{odd}")
    assert not measure(*RUN)["failures"] and sys.modules["judged"].calls.count("draft") == 8
