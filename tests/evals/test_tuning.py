import asyncio
import json
import sys
from pathlib import Path

import numpy as np
import pytest
from openpyxl import Workbook
from scipy import stats
from typer.testing import CliRunner

from benchmarks import tuning as benchmark
from tests.support.app import ROOT
from tripdemo import flow
from tripdemo.cli import app
from tripdemo.errors import InvalidRequest, ModelFailed, WiringError
from tripdemo.evals.stats import grouped_mean, share
from tripdemo.evals.tuning.findings import findings_of
from tripdemo.evals.tuning.study import Aim, Study, Tuner
from tripdemo.evals.tuning.table import in_table
from tripdemo.evals.tuning.votes import Votes

REFERENCE = ROOT.parent / "shared/reference/votes"
COSTS = ("--cost", "rough=1", "--cost", "fine=20", "--cost", "upside=2", "--cost", "noise=1")


@pytest.fixture
def tune(home):
    def invoke(*arguments, as_json=True):
        result = CliRunner().invoke(app, ["tune", *arguments, *["--json"] * as_json], catch_exceptions=False)
        return json.loads(result.stdout) if as_json else result

    return invoke


def table(rows=400, seed=0, gaps=0.0):
    """One judge is rough, one fine but on a scale of its own, one upside down, and one noise."""
    dice = np.random.default_rng(seed)
    label = dice.integers(1, 6, rows)
    columns = {
        "rough": label + 1 + dice.normal(0, 1, rows),
        "fine": 20 * (label + dice.normal(0, 0.5, rows)),
        "upside": 10 - label + dice.normal(0, 1, rows),
        "noise": dice.normal(3, 1, rows),
    }
    cells = [
        [None if dice.random() < gaps else round(float(x), 2) for x in column] for column in columns.values()
    ]
    return [["label", *columns], *(list(row) for row in zip(label.tolist(), *cells, strict=True))]


def save(rows, name="votes.csv", separator=","):
    text = (separator.join("" if cell is None else str(cell) for cell in row) for row in rows)
    Path(name).write_text("\n".join(text))
    return name


def test_it_keeps_the_useful_judges_and_its_file_scores_fresh_rows_on_the_labels_scale(tune):
    found = tune(save(table()), "--save", "tuned.json")
    assert (found["dropped"], found["weights"]["upside"] < 0, found["passMark"]) == (["noise"], True, None)
    tuned, (names, *fresh) = flow.Tuned.load("tuned.json"), table(seed=1)
    scores = [
        tuned([flow.CastVote(judge=n, score=x) for n, x in zip(names[1:], row[1:], strict=True)])
        for row in fresh
    ]
    labels, own = [row[0] for row in fresh], found["heldOut"]["panel"]
    error = np.mean(abs(np.array(scores) - labels))
    assert error == pytest.approx(own["error"]["value"], abs=0.05) and error < 0.35
    assert found["heldOut"]["bestJudge"]["label"] == "Best judge (fine)"
    assert any("beats the best single judge" in sentence for sentence in found["sentences"])


def test_noise_is_not_reported_as_skill_even_where_a_groups_rows_are_copies(tune):
    dice = np.random.default_rng(0)
    rows = [[f"g{at}", *dice.normal(size=13).round(2)] for at in range(25)]
    header = ["group", "label", *(f"j{at}" for at in range(12))]
    name = save([header, *(row for row in rows for _ in range(12))])
    grouped, leaky = (tune(name, *flags) for flags in (("--group", "group"), ()))
    assert (
        grouped["heldOut"]["panel"]["correlation"]["low"]
        < 0
        < leaky["heldOut"]["panel"]["correlation"]["low"]
    )
    assert "Tuning adds nothing" in grouped["sentences"][1] and "--group group" in " ".join(leaky["notes"])


@pytest.mark.parametrize("aim", [Aim(4), Aim(4, max_error=0.1), Aim(3, pass_mark=3.2)])
@pytest.mark.parametrize("veto", [{}, {"rough": 3}])
async def test_the_real_cascade_and_vote_do_on_each_row_what_was_measured(home, aim, veto):
    costs = {"rough": 1, "fine": 20, "upside": 2, "noise": 1}
    votes = in_table(Path(save(table(500, gaps=0.1))), "label").on_terms(costs, veto, 2)
    tuner, rows = Tuner(Study(votes), aim), np.arange(60)
    tuned, climbed = flow.Tuned.model_validate_json(tuner.tuned.text()), tuner.ladder.run(rows)
    voted, asked = tuner.whole.by_blend(tuner.whole.panel, rows), []

    def judge(at, name):
        async def give(row):
            asked.append(at)
            if np.isnan(votes.scores[row, at]):
                raise ModelFailed("It abstains.")
            return float(votes.scores[row, at])

        return flow.Agent(name, give)

    async def verdict(step, row):
        asked.clear()
        try:
            return (await flow.Workflow(step, inputs="row").run({"row": int(row)})).output
        except ModelFailed:
            return None

    judges = [judge(at, name) for at, name in enumerate(votes.judges)]
    for row in rows:
        made = await verdict(flow.Cascade("c", *judges, sure=tuned), row)
        assert bool(made and tuned.passes(made)) == (
            climbed.passed[row] and (climbed.sure[row] or not aim.max_error)
        )
        assert not made or (made.sure, sorted(asked)) == (
            climbed.sure[row],
            list(np.flatnonzero(climbed.asked[row])),
        )
        made = await verdict(flow.Vote("v", *judges, strategy=tuned), row)
        assert bool(made and tuned.passes(made)) == voted.passed[row]
        assert not made or made.score == pytest.approx(voted.scores[row])
    assert len(set(climbed.asked.sum(axis=1))) > 1


def test_a_cascade_asks_the_dear_judge_only_when_in_doubt(tune):
    found = tune(save(table(1000)), "--good", "4", *COSTS)
    own, dearest = found["heldOut"]["cascade"], found["heldOut"]["dearestJudge"]
    assert found["cascade"][-1] == "fine" and own["asked"]["noise"] == 0
    assert own["cost"]["value"] < 0.5 * dearest["cost"]["value"] == 10
    assert own["right"]["value"] > dearest["right"]["value"] - 0.01


@pytest.mark.parametrize(
    ("rows", "kind"), [(300, {}), (500, {"flipped": 0.11}), (900, {"copies": 6, "graded": True})]
)
def test_the_promised_error_holds_in_nine_draws_of_ten(rows, kind):
    held, decided = benchmark.promised(rows, kind, 150)
    assert held >= 0.9 and (np.mean(decided) > 0.3) == ("flipped" not in kind)


def test_with_too_few_labels_it_promises_nothing_and_says_how_many_it_needs(tune):
    found = tune(save(table(30)), "--good", "4", "--max-error", "0.05", "--save", "tuned.json")
    needed = found["promise"]["labelsNeeded"]
    assert (
        not found["promise"]["promised"]
        and f"needs {needed:,} labels or more, and has 30" in found["sentences"][-1]
    )
    assert {rung.margin for rung in flow.Tuned.load("tuned.json").ladder} == {None}
    assert tune(save(table(10 * needed)), "--good", "4", "--max-error", "0.05")["promise"]["promised"]


VETOED = """
from tripdemo import flow
calls = []
PROMPT = "Rate it fairly."
def fair(n: int):
    calls.append(PROMPT)
    return n
judges = [flow.Agent("fair", fair), flow.Agent("odd", lambda n: 10 * (int(n) % 2))]
workflow = flow.Workflow(flow.Vote("panel", *judges, weights={"odd": 0}, veto={"odd": 5}), inputs="n")
"""


def test_a_workflows_judges_run_once_its_vetoes_count_and_another_prompt_is_refused(tune, measure, home):
    (home / "judged.py").write_text(VETOED)
    cases = save([["n", "label"], *([n % 10, "yes" if n % 10 >= 4 else "no"] for n in range(100))])
    found = tune("judged.py:workflow", cases, "--save", "tuned.json")
    # The scores sort every case rightly, but the veto holds back the even half of the good ones.
    assert (found["heldOut"]["panel"]["right"]["value"], found["costUnit"]) == (0.7, "seconds")
    assert found["heldOut"]["bestJudge"]["right"]["value"] == 1
    tune("judged.py:workflow", cases, "--max-error", "0.2")
    judged = sys.modules["judged"]
    assert len(judged.calls) == 100
    assert (
        measure("judges", "judged.py:workflow", cases)["tuning"]["heldOut"]["panel"]["right"]["value"] == 0.7
    )
    assert flow.Vote("again", *judged.judges, strategy=flow.Tuned.load("tuned.json")).veto == {"odd": 5}
    judged.PROMPT = "Rate it harshly."
    with pytest.raises(WiringError, match="fair has another prompt"):
        flow.Vote("again", *judged.judges, strategy=flow.Tuned.load("tuned.json"))


def test_a_table_gives_the_same_however_it_was_saved(tune):
    header, *rows = clean = table(60, gaps=0.1)
    wanted = tune(save(clean), "--good", "4")["heldOut"]
    book = Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Votes")
    for row in (
        ["Our votes"],
        [],
        ["id", "text", *header],
        *([at, f"case {at}", *r] for at, r in enumerate(rows)),
    ):
        sheet.append(row)
    book.save("votes.xlsx")
    commas = [[None if cell is None else str(cell).replace(".", ",") for cell in row] for row in rows]
    save([["Label", *header[1:]], [], *commas, [None, 1, 2, 3, 4]], "european.csv", ";")
    nested = ({"label": row[0], "n": 7, "votes": dict(zip(header[1:], row[1:], strict=True))} for row in rows)
    Path("votes.jsonl").write_text("\n".join(map(json.dumps, nested)))
    for name in ("votes.xlsx", "european.csv", "votes.jsonl"):
        assert tune(name, "--good", "4")["heldOut"] == wanted, name


@pytest.mark.parametrize(
    ("change", "flags", "message"),
    [
        (lambda rows: rows[4].__setitem__(2, "high"), (), "line 5: fine must be a number.*abstained"),
        (lambda rows: rows[4].__setitem__(2, "inf"), (), "line 5: fine must be a number"),
        (
            lambda rows: [row.__setitem__(0, 3) for row in rows[1:]],
            (),
            "line 2: label is 3 here, and in every other",
        ),
        (lambda rows: rows[0].__setitem__(2, "rough"), (), "line 1: more than one column is named rough"),
        (lambda rows: rows.__delitem__(slice(6, None)), (), "5 labelled rows. Tuning needs 8"),
        (list, ("--label", "stars"), "no column stars"),
        (list, ("--good", "9"), "run from 1 to 5, so --good 9 passes no case"),
        (list, ("--cost", "rough=1"), "none for fine, upside and noise"),
        (list, ("--cost", "smooth=1"), "names smooth, but the judges are"),
        (list, ("--cost", "rough"), "a judge and a number"),
        (list, ("--max-error", "10"), "between 0 and 1"),
        (list, ("--save", "votes.csv"), "not the input"),
    ],
)
def test_bad_input_is_named(tune, change, flags, message):
    change(rows := table(20))
    with pytest.raises(InvalidRequest, match=message):
        tune(save(rows), *flags)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_odd_little_tables_tune_without_a_warning_and_give_a_file_that_loads(seed):
    dice = np.random.default_rng(seed)
    rows, judges = dice.integers(8, 30), dice.integers(1, 5)
    scores = dice.integers(0, dice.choice([1, 2, 6], judges), (rows, judges)).astype(float)
    scores[1:][dice.random((rows - 1, judges)) < dice.choice([0, 0.3, 1], judges)] = np.nan
    labels = np.array([0, 1, *dice.integers(0, dice.choice([1, 2, 5]), rows - 2)], float)
    names = tuple("abcd"[:judges])
    costs = dict(zip(names, dice.choice([0, 1.0], judges), strict=True))
    votes = Votes("odd", names, scores, labels, [str(at % (2 + seed)) for at in range(rows)], costs)
    tuner = Tuner(Study(votes), Aim(1, max_error=0.3 if seed % 2 else None))
    assert flow.Tuned.model_validate_json(tuner.tuned.text()).judges.keys() == set(names)
    assert json.dumps(findings_of(tuner).model_dump(), allow_nan=False)


def test_the_intervals_agree_with_scipy_and_widen_for_groups():
    values, alone = np.random.default_rng(0).normal(size=200), np.arange(200)
    ours = grouped_mean(values, alone)
    assert (ours.low, ours.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert grouped_mean(values.repeat(3), alone.repeat(3)).error == pytest.approx(ours.error)
    for right in (170, 200):
        wilson, found = (
            stats.binomtest(right, 200).proportion_ci(method="wilson"),
            share(alone < right, alone),
        )
        assert (found.low, found.high) == pytest.approx(wilson, abs=0.002)


@pytest.mark.skipif(not REFERENCE.is_dir(), reason="The reference data is not here")
def test_on_real_models_votes_the_panel_and_the_cascade_pay():
    for name in benchmark.TABLES:
        ours, _, best_with_hindsight, error, plain_error, *_ = benchmark.panel_on(REFERENCE, name)
        assert ours > best_with_hindsight and error < plain_error
    right, _, sent, strongest, _ = benchmark.cascade_on(REFERENCE, None)
    assert right > strongest - 0.01 and sent <= 0.2


def test_a_cascades_judges_are_all_heard_when_it_is_tuned(tune, home):
    (home / "judged.py").write_text(
        "from tripdemo import flow\n"
        "judges = flow.Agent('a', lambda n: n), flow.Agent('b', lambda n: n / 2), flow.Ask('person', '?')\n"
        "workflow = flow.Workflow(flow.Cascade('c', *judges, sure=lambda score: score != 5), inputs='n')"
    )
    found = tune(
        "judged.py:workflow", save([["n", "label"], *([n % 10, int(n % 10 > 5)] for n in range(30))])
    )
    assert found["weights"].keys() == {"a", "b"} and found["rows"] == 30
    assert asyncio.run(sys.modules["judged"].workflow.run({"n": 5})).output == 2.5


@pytest.mark.parametrize("seed", range(30))
def test_where_one_label_is_rare_the_saved_mark_still_holds_back_the_worst(seed):
    dice = np.random.default_rng(seed)
    truth = np.append(dice.normal(size=197), [-2, -2.2, -2.4])
    scores = truth[:, None] + dice.normal(0, 0.4, (200, 3))
    votes = Votes("rare", tuple("abc"), scores, (truth > -1.75).astype(float), list(map(str, range(200))))
    tuned = Tuner(Study(votes), Aim()).tuned
    assert [tuned.passes(tuned(dict.fromkeys("abc", score))) for score in (-3, 0)] == [False, True]


def test_a_weaker_judge_is_kept_to_stand_in_for_one_that_often_abstains(tune):
    header, *rows = table()
    rows = [[label, rough, None if at % 5 < 2 else label] for at, (label, rough, *_) in enumerate(rows)]
    found = tune(save([header[:3], *rows]), "--save", "tuned.json")
    assert found["dropped"] == [] and found["gains"]["correlationOverBestJudge"]["low"] > 0
    assert flow.Tuned.load("tuned.json").quorum == 1


def test_too_few_groups_show_nothing_either_way(tune):
    header, *rows = table()
    found = tune(
        save([["g", *header], *([f"g{at % 4}", *row] for at, row in enumerate(rows))]), "--group", "g"
    )
    assert "With 4 groups there is no interval" in found["sentences"][1]


def test_a_vote_for_labels_is_refused_at_its_first_case(tune, home):
    (home / "judged.py").write_text(
        "from tripdemo import flow\n"
        "vote = flow.Vote('v', flow.Agent('a', lambda n: 'fine'), strategy=flow.majority)\n"
        "workflow = flow.Workflow(vote, inputs='n')"
    )
    with pytest.raises(InvalidRequest, match="votes for labels such as 'fine'"):
        tune("judged.py:workflow", save([["n", "label"], *([n, n] for n in range(10))]))
