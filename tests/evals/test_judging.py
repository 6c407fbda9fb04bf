import asyncio
import json
import random

import numpy as np
import pytest
from scipy import stats

from tripdemo import flow
from tripdemo.errors import InvalidRequest
from tripdemo.evals import ratings
from tripdemo.evals.rewiring import final_vote
from tripdemo.evals.rows import as_cell
from tripdemo.evals.stats import correlation
from tripdemo.loading import load_workflow
from tripdemo.trace import Trace

JUDGED = """
from tripdemo import flow
judges = [flow.Agent(key.upper(), lambda **row: next(iter(row.values())), inputs=[key]) for key in "abc"]
workflow = flow.Workflow(flow.Vote("panel", *judges), inputs=["a", "b", "c", "text"])
"""
JUDGES = ("judges", "judged.py:workflow", "rated.jsonl")


@pytest.fixture
def rows(home):
    """A case is good exactly when its lowest score is 4 or more."""
    dice = random.Random(1)
    made = [{key: dice.choice([1, 2, 6, 8, 9, 10]) for key in "abc"} for _ in range(60)]
    made = [row | {"text": "<b>x</b> " * row["a"], "human": {"all": min(row.values())}} for row in made]
    (home / "judged.py").write_text(JUDGED)
    (home / "rated.jsonl").write_text("\n".join(map(json.dumps, made)))
    return made


def test_the_figures_agree_with_scipy_and_the_best_strategy_is_found(rows, measure, home):
    found = measure(*JUDGES, "--label", "human.all", "--good", "4", "--report", "page.html")
    labels, scores = (
        [row["human"]["all"] for row in rows],
        {k.upper(): [row[k] for row in rows] for k in "abc"},
    )
    scores["panel"] = np.sum(list(scores.values()), axis=0) / 3
    assert found["spearman"] == pytest.approx(
        {k: stats.spearmanr(v, labels).statistic for k, v in scores.items()}
    )
    assert found["bias"] == pytest.approx({k: np.mean(v) - np.mean(labels) for k, v in scores.items()})
    assert found["agreement"]["A"]["B"] == pytest.approx(stats.spearmanr(scores["A"], scores["B"]).statistic)
    assert found["length"]["text"] == pytest.approx(found["spearman"]["A"])
    assert found["tuning"]["heldOut"]["lowest"]["right"]["value"] == 1
    assert any(
        "“Lowest” sorts more rightly, 100%, at a pass mark of 4." in each
        for each in found["tuning"]["sentences"]
    )
    assert found["worst"][0]["label"] <= 2 and found["worst"][0]["votes"]["panel"] > 6
    assert "<b>x" not in (home / "page.html").read_text()


def test_a_strategy_is_not_reported_on_the_cases_that_chose_it(rows, measure, home):
    dice = random.Random(2)
    noise = [{key: dice.random() * 10 for key in ("a", "b", "c", "label", "text")} for _ in range(40)]
    (home / "rated.jsonl").write_text(json.dumps(noise))
    held_out = measure(*JUDGES)["tuning"]["heldOut"]
    assert all(way["right"]["low"] < 0.5 for way in held_out.values() if way["right"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "has no column label.*--label"),
        (("--label", "human"), "line 1.*human.all"),
        (("--label", "text"), "a number"),
    ],
)
def test_labels_that_cannot_be_read_are_named(rows, measure, arguments, message):
    with pytest.raises(InvalidRequest, match=message):
        measure(*JUDGES, *arguments)


def test_the_interval_of_a_correlation_agrees_with_scipys_bootstrap_and_widens_for_groups():
    dice = np.random.default_rng(3)
    x = dice.normal(size=60)
    y = x + dice.normal(size=60)
    ours = correlation(list(x), list(y), list(map(str, range(60))))
    options = {"paired": True, "method": "percentile", "n_resamples": 1000, "rng": dice}
    theirs = stats.bootstrap(
        (x, y), lambda a, b: stats.spearmanr(a, b).statistic, **options
    ).confidence_interval
    assert (ours.low, ours.high) == pytest.approx(theirs, abs=0.04)
    copied = correlation(list(x) * 4, list(y) * 4, list(map(str, range(60))) * 4)
    assert copied.error == pytest.approx(ours.error) and correlation([1, 1], [1, 2], ["a", "b"]) is None


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_ratings_export_as_cases_that_measure_the_loops_judges(home, measure, database, form):

    trace = Trace(asyncio.run(load_workflow("counting.py:workflow").run({"n": 3})).events)
    for round, score in ((1, 5), (1, 1), (2, 2), (3, 5)):
        ratings.rate(database, "ann", trace, "loop", round, score)
    with pytest.raises(InvalidRequest, match="no such round"):
        ratings.rate(database, "ann", trace, "loop", 4, 3)
    assert [each["score"] for each in ratings.ratings_of(database, "ann", trace)] == [1, 2, 5]
    assert ratings.ratings_of(database, "bob", trace) == []
    (home / f"rated.{form}").write_text(ratings.as_cases(database, "ann", "loop", form))
    found = measure("judges", "counting.py:workflow", f"rated.{form}")
    assert found["spearman"] == {"lax": None, "strict": pytest.approx(1), "panel": pytest.approx(1)}
    assert found["bias"]["lax"] == pytest.approx(10 - (0 + 2.5 + 10) / 3)


@pytest.mark.parametrize("text", ["=1+1", "+1", "-x", "@SUM(A1)", "\t=1", " =1", "'=1", "a;=1"])
def test_an_exported_cell_stays_text(text):

    cell = as_cell(text)
    assert cell.removeprefix("'") == text and cell.lstrip()[0] not in "=+-@"


def test_a_judge_may_have_the_name_of_what_it_reads(database):
    panel = flow.Vote("panel", flow.Agent("goal", lambda goal, n: 10 - abs(goal - n)))
    loop = flow.Loop(
        "loop", panel, flow.Agent("add", lambda n: n + 1, output="n"), until=flow.score_at_least(10)
    )
    workflow = flow.Workflow(flow.Sequence("all", flow.Agent("goal", lambda: 1), loop), inputs="n")
    ratings.rate(database, "ann", Trace(asyncio.run(workflow.run({"n": 0})).events), "all/loop", 2, 5)
    case = json.loads(ratings.as_cases(database, "ann", "all", "jsonl"))
    assert {key: case[key] for key in final_vote(workflow)[0].inputs} == {"goal": 1, "n": 1}
